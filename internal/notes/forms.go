package notes

// readForms applies the answers and check boxes of a template, and takes their other meanings
// from them: the "no" of "Fever: no" does not negate what follows.
func (s *Scanner) readForms(n *sentence) {
	field := 0                          // the first cue of the current field
	question, asked, option := 0, 0, -2 // the cues of a question with options, and its last option
	boxes, boxLeads := false, false
	for i := range s.cues {
		c := &s.cues[i]
		previous := &noCue
		if i > 0 && s.cues[i-1].end == c.first {
			previous = &s.cues[i-1]
		}
		switch {
		case c.kinds&(checked|unchecked) != 0:
			a := Affirmed
			if c.kinds&unchecked != 0 {
				a = Negated
			}
			c.kinds = scopeEnd
			if i+1 < len(s.cues) && s.cues[i+1].first == c.end && s.cues[i+1].kinds&anyAnswer != 0 && !s.leadsMention(i+1) {
				// "Asthma: [ ] yes [x] no". With no box checked, the answer is not known.
				if option != i-1 {
					question, asked = field, i
					s.answer(n, question, asked, Uncertain)
				}
				if a == Affirmed {
					s.answer(n, question, asked, (s.cues[i+1].kinds & anyAnswer).assertion())
					question = asked
				}
				s.cues[i+1].kinds, field, option = scopeEnd, i, i+1
				continue
			}
			if !boxes {
				boxes, boxLeads = true, c.first == n.first || previous.mark == ':' && c.end < n.end || previous.mark == ',' || previous == &noCue && s.leadsMention(i)
			}
			if !boxLeads {
				s.answer(n, max(field, s.lastComma(i)), i, a)
			} else if a == Negated {
				c.kinds = negatedBefore
			}
			field = i
		case c.kinds&anyAnswer != 0:
			if k, end := s.answerAt(c.first); end == c.end && c.first > n.first && s.followsQuestion(c.first) {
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

// isAnswer reports that tokens[i] is the whole of an answer in a form.
func (s *Scanner) isAnswer(i int) bool {
	if !s.followsQuestion(i) {
		return false
	}
	k, _ := s.answerAt(i)
	return k != 0
}

func (s *Scanner) followsQuestion(i int) bool {
	if i == 0 {
		return false
	}
	mark := s.tokens[i-1].word
	return mark == ':' || mark == '?' || mark == '=' || s.tokens[i].flags&(afterDash|afterTab) != 0
}

// answerAt returns the kinds and end of a form's answer at tokens[i]: "no" in "Fever: no", but not
// in "Lungs: no wheezes". The end is 0 if there is none.
func (s *Scanner) answerAt(i int) (kinds, int) {
	k, end := longestRule(&s.m.cues, s.tokens, i)
	if k&anyAnswer == 0 {
		return 0, 0
	}
	if end < len(s.tokens) {
		next := s.tokens[end]
		closed := next.flags&(afterStop|afterTab|afterDash|afterBlank) != 0 || next.flags&isMark != 0 && next.word != '/' && next.word != ':'
		opening, _ := longestRule(&s.m.cues, s.tokens[:i+1], i)
		if k |= opening & negatedBefore; k&negatedBefore == 0 { // "none since May", "negative in 2019"
			following, _ := longestRule(&s.m.cues, s.tokens, end)
			closed = closed || following&(aside|relativeAfter) != 0 && !isDigit(s.text[s.tokens[i].start])
		}
		label := s.labelEnd(end)
		wrapped := label == 0 && k&negatedBefore != 0 && startsLower(s.written(end)) && (s.endsLongLine(end-1) || startsUpper(s.written(i)))
		if !closed && (next.flags&afterLine == 0 || wrapped) && (label == 0 || label > end+3 || !s.closesLabel(end, label)) {
			return 0, 0
		}
	}
	return k & anyAnswer, end
}

// closesLabel tells "Fever: no Cough: yes" from "Lungs: no wheezes Heart: regular".
func (s *Scanner) closesLabel(first, colon int) bool {
	return colon == first+1 || startsUpper(s.written(first))
}
