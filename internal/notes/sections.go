package notes

// A section is the stretch of a note that a heading, or a lead-in such as "She denies:", governs.
type section struct {
	assertion Assertion // Affirmed outside any
	filled    bool      // some text has followed the heading
	inline    bool      // it did so on the heading's own line
	listed    bool      // it holds a list, whose items may have empty lines between them
	named     bool      // a relative has been named, so "she" may be that relative
}

// enterSection updates the section for a new sentence. It returns the first token after a heading.
func (s *Scanner) enterSection(n *sentence) int {
	first := n.first
	if s.isItemNumber(first) && first+1 < n.end {
		if first++; s.tokens[first].word == ')' && first+1 < n.end {
			first++
		}
	}
	k, end := longestRule(&s.m.layout, s.tokens[:n.end], first)
	if k &= anyHeading; k != 0 {
		colon := end < n.end && s.tokens[end].word == ':'
		alone := end == n.end && (end == len(s.tokens) || s.tokens[end].flags&(afterLine|afterStop) == afterLine)
		if colon || alone || end < n.end && s.tokens[end].flags&(afterDash|afterTab) != 0 {
			if colon {
				end++
			}
			s.section = section{assertion: k.assertion(), filled: end < n.end, inline: end < n.end}
			s.section.named = s.section.assertion == SomeoneElse && s.allKinds(n)&relative != 0
			return end
		}
	}
	if s.section.assertion != Affirmed && s.leavesSection(n) {
		s.section = section{}
	}
	s.section.filled, s.section.listed = true, s.section.listed || s.tokens[n.first].flags&startsItem != 0
	return n.first
}

func (s *Scanner) allKinds(n *sentence) (all kinds) {
	s.findCues(n)
	for i := range s.cues {
		all |= s.cues[i].kinds
	}
	return all
}

// kindsNear gathers the cues that start at the sentence's first or second token.
func (s *Scanner) kindsNear(first int) (k kinds) {
	for i := 0; i < len(s.cues) && s.cues[i].first <= first+1; i++ {
		k |= s.cues[i].kinds
	}
	return k
}

func (s *Scanner) leavesSection(n *sentence) bool {
	f := s.tokens[n.first].flags
	if s.section.filled && f&afterBlank != 0 && (f&startsItem == 0 || !s.section.listed) {
		return true
	}
	all := s.allKinds(n)
	colon := s.labelEnd(n.first)
	if colon >= n.end {
		colon = 0
	}
	if s.section.assertion != SomeoneElse {
		// These sections are lists, so they end where prose or another field starts.
		return s.section.filled && f&startsItem == 0 && (s.section.inline || f&afterLine == 0 || colon != 0 || all&(patient|pronoun|clauseStart) != 0)
	}
	if all&(relative|someoneElseBefore|someoneElseAfter) != 0 {
		s.section.named = true
		return false
	}
	subject := s.kindsNear(n.first)
	if subject&patient != 0 || subject&pronoun != 0 && !s.section.named {
		return all&(informantAfter|negatedBefore) == 0 // "The patient has", but not "The patient reports"
	}
	if colon == 0 || f&startsItem != 0 || len(n.hits) > 0 && n.hits[0].first < colon || all&anyBefore != 0 && s.cues[0].first < colon {
		return false
	}
	answer := 0
	if colon+1 < n.end {
		_, answer = s.answerAt(colon + 1)
	}
	return answer == 0 // an unknown heading, unless it is a question of the family's form
}
