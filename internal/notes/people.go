package notes

// nearby is how many tokens may stand between a relative and the word that gives their role.
const nearby = 2

// applyPeople marks the mentions that are about someone else, whatever else is said of them. It
// reports whether the sentence ends on that person.
func (s *Scanner) applyPeople(n *sentence) bool {
	other := false
	named := false // the subject is a relative, so a later verb is theirs
	reach := 0     // the last token that the person governs
	for i := range s.cues {
		c := &s.cues[i]
		if other = other && c.first <= reach; c.joins() || c.kinds&(relative|someoneElseBefore|relativeClause) != 0 {
			reach = c.end + forwardReach
		}
		if c.kinds&relative != 0 && s.tokens[c.end-1].flags&isPossessor != 0 {
			reach = c.end + backwardReach // "his wife's tablets"
		}
		joined := i > 0 && s.cues[i-1].end >= c.first-1 && (s.cues[i-1].joins() || s.cues[i-1].kinds&scopeEnd != 0)
		switch {
		case c.mention >= 0:
			if other {
				n.mentions[c.mention].Assertion = SomeoneElse
			}
		case c.kinds&someoneElseBefore != 0:
			other, named = true, false
		case c.kinds&relative != 0:
			before, after := s.kindsBefore(i), s.kindsAfter(i)
			switch {
			case before&informantBefore != 0:
				if after&relativeClause != 0 && after&aside == 0 { // "with her son, who has"
					other, named = true, true
				}
			case after&informantAfter != 0:
				other = false
			case before&relativeAfter != 0 || s.isTag(n, i):
				s.lookBack(n, s.tagStart(i), SomeoneElse)
			default:
				other, named = true, before&relativeClause == 0 || before&aside != 0 // not "whose mother"
			}
		case c.kinds&patient != 0 && s.tokens[c.end-1].flags&isPossessor == 0, c.mark == ';':
			other = false
		case c.kinds&pronoun != 0 && joined:
			other = false
		case c.kinds&clauseStart != 0 && !named && (c.kinds&scopeEnd != 0 || joined): // "a family history of gout presents with"
			other = false
		}
	}
	return other
}

// kindsBefore gathers the cues just before cue i, back to a mention or a mark.
func (s *Scanner) kindsBefore(i int) (k kinds) {
	for j := i - 1; j >= 0 && s.cues[i].first-s.cues[j].end <= nearby && s.cues[j].mention < 0 && s.cues[j].mark == 0; j-- {
		k |= s.cues[j].kinds
	}
	return k
}

// kindsAfter returns the kinds of the first cue after cue i other than a comma, if it is near.
func (s *Scanner) kindsAfter(i int) kinds {
	for j := i + 1; j < len(s.cues) && s.cues[j].first-s.cues[i].end < nearby; j++ {
		if s.cues[j].mark != ',' {
			return s.cues[j].kinds
		}
	}
	return 0
}

// tagStart returns the "in" of "in her mother", or i.
func (s *Scanner) tagStart(i int) int {
	for j := i - 1; j >= 0 && s.cues[i].first-s.cues[j].end <= nearby; j-- {
		if c := &s.cues[j]; c.kinds&relativeAfter != 0 || c.mark == '(' || c.mark == ':' {
			return j
		}
	}
	return i
}

// isTag reports a relative who is named after a finding: "Gout (father)", "Gout: father, aunt".
func (s *Scanner) isTag(n *sentence, i int) bool {
	c := &s.cues[i]
	parted := s.tagStart(i) < i || s.tokens[c.first].flags&(afterDash|afterTab) != 0 && c.first > n.first
	return parted && (s.endsClause(n, i) && s.kindsAfter(i)&relativeClause == 0 || i+1 == len(s.cues))
}
