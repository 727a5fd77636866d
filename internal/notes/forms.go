package notes

// readForms applies the answers and check boxes of a template, and takes their other meanings
// from them: the "no" of "Fever: no" does not negate what follows.
func (s *Scanner) readForms(n *sentence) {
	field := 0 // the first cue of the current field
	boxes, boxLeads := false, false
	for i := range s.cues {
		c := &s.cues[i]
		var previous cue
		if i > 0 && s.cues[i-1].end == c.first {
			previous = s.cues[i-1]
		}
		switch {
		case c.kinds&(checked|unchecked) != 0:
			a := Affirmed
			if c.kinds&unchecked != 0 {
				a = Negated
			}
			c.kinds = scopeEnd
			if i+1 < len(s.cues) && s.cues[i+1].first == c.end && s.cues[i+1].kinds&anyAnswer != 0 && !s.leadsMention(i+1) {
				if a == Affirmed { // "Asthma: [ ] yes [x] no"
					s.answer(n, field, i, (s.cues[i+1].kinds & anyAnswer).assertion())
					field = i
				}
				s.cues[i+1].kinds = scopeEnd
				continue
			}
			if !boxes {
				boxes, boxLeads = true, c.first == n.first || previous.mark == ':' && c.end < n.end || previous.mark == ',' || previous.end == 0 && s.leadsMention(i)
			}
			if !boxLeads {
				s.answer(n, max(field, s.lastComma(i)), i, a)
			} else if a == Negated {
				c.kinds = negatedBefore
			}
			field = i
		case c.kinds&anyAnswer != 0:
			parted := previous.mark == ':' || previous.mark == '?' || previous.mark == '=' || s.tokens[c.first].flags&(afterDash|afterTab) != 0
			if k, end := s.answerAt(c.first); parted && end == c.end && c.first > n.first {
				s.answer(n, field, i, k.assertion())
				c.kinds, field = scopeEnd, i
			}
		case c.mark == ';':
			field = i
		case c.mark == ':' && i+1 < len(s.cues) && s.cues[i+1].kinds&(anyAnswer|checked|unchecked) == 0:
			field = i
		}
	}
}

func (s *Scanner) leadsMention(i int) bool {
	return i+1 < len(s.cues) && s.cues[i+1].mention >= 0 && s.cues[i+1].first == s.cues[i].end && s.labelEnd(s.cues[i].end) == 0
}

func (s *Scanner) lastComma(i int) int {
	for j := i - 1; j >= max(0, i-maxLookBack); j-- {
		if s.cues[j].mark == ',' {
			return j
		}
	}
	return 0
}

// answer sets the mentions of the question that lies between two cues.
func (s *Scanner) answer(n *sentence, from, to int, a Assertion) {
	for i := to - 1; i >= from; i-- {
		c := &s.cues[i]
		if c.mention >= 0 {
			n.mentions[c.mention].Assertion = a
		} else if c.mark == ',' && i > from && s.cues[from].mark == ':' {
			return // "Diagnosis: asthma, smoker: no"
		}
		c.kinds &^= anyBefore // "Any concern for asthma? Yes"
	}
}
