package notes

const (
	// A cue governs this many tokens after it, and as many again after each comma or conjunction.
	forwardReach = 12
	// A cue governs mentions that end within this many tokens before it.
	backwardReach = 6
	// The subject of a list's item has at most this many tokens.
	maxSubject = 4
	// A look back stops after this many cues, which keeps the time linear.
	maxLookBack = 64
)

// judge sets the assertions of one sentence's mentions.
func (s *Scanner) judge(n *sentence) {
	body := s.enterSection(n)
	leadIn := s.tokens[n.end-1].word == ':' && body < n.end
	if len(n.hits) == 0 && !leadIn {
		return
	}
	s.findCues(n)
	s.readForms(n)
	open := s.applyForward(n, body)
	s.applyBackward(n)
	s.applyNeighbours(n)
	if s.applyPeople(n) {
		open = SomeoneElse
	}
	if s.section.assertion == SomeoneElse {
		for i, h := range n.hits {
			if h.first >= body {
				n.mentions[i].Assertion = SomeoneElse
			}
		}
	} else if leadIn {
		s.section = section{assertion: open}
	}
}

// A scope is the stretch that a cue governs.
type scope struct {
	assertion Assertion
	opened    int  // the token after the cue
	renewed   int  // the token after the cue, or after the last comma or conjunction
	paused    bool // in an aside, until the next comma or "or"
	used      bool // it has reached a mention, so a colon no longer introduces its list
	short     bool // it ends at a comma
}

// applyForward applies the cues that come before their mentions. It returns the assertion that
// is still open at the end of the sentence.
func (s *Scanner) applyForward(n *sentence, body int) Assertion {
	var now, outside scope
	if s.section.assertion != SomeoneElse {
		now = scope{assertion: s.section.assertion, opened: body, renewed: body}
	}
	depth := 0
	for i := range s.cues {
		c := &s.cues[i]
		if c.first < body {
			continue
		}
		if c.first-now.renewed > forwardReach {
			now = scope{}
		}
		previous := &noCue
		if i > 0 {
			previous = &s.cues[i-1]
		}
		joined := previous.end == c.first && (previous.mark == ',' || previous.kinds&andWord != 0)
		switch {
		case c.mention >= 0:
			m := &n.mentions[c.mention]
			switch {
			case m.Assertion != Affirmed:
			case previous.mention >= 0 && previous.first == c.first:
				m.Assertion = n.mentions[previous.mention].Assertion
			case i > 0 && s.negatesNext(n, i-1):
				m.Assertion = Negated
			case previous.end == c.first && previous.mark == '?' && !s.asks(previous.first):
				m.Assertion = Uncertain
			case !now.paused:
				m.Assertion, now.used = now.assertion, true
			}
		case c.kinds&anyBefore != 0:
			// "No mass suspicious for cancer" stays negated; "no mass, possible cyst" does not.
			// Nor does "possible" in a list of risks end the list.
			a := (c.kinds & anyBefore).assertion()
			if now.assertion == Affirmed || now.paused || a == Negated && now.assertion == Uncertain || joined && (a == Negated || now.assertion == Negated) {
				now.assertion, now.short = a, c.kinds&shortScope != 0
			}
			now.opened, now.renewed, now.paused, now.used = c.end, c.end, c.kinds&aside != 0, false
		case c.mark == '(':
			if depth++; depth == 1 {
				outside = now
			}
		case c.mark == ')' && depth > 0:
			if depth--; depth == 0 {
				now, now.renewed = outside, c.end
			}
		case c.mark == ';', c.mark == ',' && now.short, c.mark == ':' && (now.used || c.first > now.opened+3) && !s.inClockTime(c.first):
			now = scope{}
		case c.kinds&scopeEnd != 0 && c.first > now.opened, joined && s.startsClause(i, now.assertion):
			now = scope{}
		case c.mark == ',' && now.assertion == Negated && s.leavesList(i, now):
			now = scope{}
		case c.kinds&aside != 0 && (now.assertion == Negated && c.first > now.opened || now.assertion == Uncertain && c.first > now.opened+1):
			now.paused = now.paused || !s.sharesObject(i, now)
		case c.joins():
			now.renewed, now.paused = c.end, now.paused && c.kinds&andWord != 0
		}
	}
	if now.paused {
		return Affirmed
	}
	return now.assertion
}

// startsClause reports that cue i, which follows a comma or "and", is not one more item of a list.
// An article or the like may be one: in a list of risks, or in "no mass, a cyst or an effusion".
func (s *Scanner) startsClause(i int, open Assertion) bool {
	if k := s.cues[i].kinds; k&phraseStart == 0 || open == Hypothetical {
		return k&(clauseStart|patient|pronoun) != 0
	}
	for j := i + 1; j < len(s.cues) && s.cues[j].first-s.cues[i].end <= forwardReach; j++ {
		if k := s.cues[j].kinds; k&(orWord|clauseStart|scopeEnd|anyBefore|affirmedAfter) != 0 {
			return k&orWord == 0
		}
	}
	return true
}

// leavesList reports that the item after the comma at cue i has its own predicate. A word such as
// "noted" is one in "no distress, cough noted", but ends the whole of "no rash, cough, fever noted".
func (s *Scanner) leavesList(i int, open scope) bool {
	if open.renewed == open.opened {
		return s.hasPredicate(i, affirmedAfter|itemPredicate)
	}
	return s.hasPredicate(i, affirmedAfter)
}

// negatesNext reports that cue i negates the mention after it, as in "non-smoker" and "negative
// Homans sign". In "CCP negative arthritis" it belongs to the word before.
func (s *Scanner) negatesNext(n *sentence, i int) bool {
	c := &s.cues[i]
	if c.kinds&negatedNext == 0 || i+1 == len(s.cues) || s.cues[i+1].mention < 0 {
		return false
	}
	gap := s.cues[i+1].first - c.end
	if c.kinds&negatedPrevious == 0 {
		return gap == 0
	}
	return gap <= 1 && (c.first == n.first || i > 0 && s.cues[i-1].end == c.first && s.cues[i-1].mention < 0)
}

// applyBackward applies the cues that come after their mentions.
func (s *Scanner) applyBackward(n *sentence) {
	for i := 1; i < len(s.cues); i++ {
		c, previous := &s.cues[i], &s.cues[i-1]
		adjacent := previous.mention >= 0 && previous.end == c.first
		switch {
		case c.kinds&anyAfter != 0 && (c.kinds&anyBefore == 0 || c.kinds&orWord != 0 || s.endsClause(n, i)) && !s.negatesNext(n, i):
			s.lookBack(n, i, (c.kinds & anyAfter).assertion())
		case adjacent && c.kinds&negatedPrevious != 0:
			s.assertBefore(n, i, Negated)
		case adjacent && c.mark == '?' && (c.end == n.end || s.asks(c.first) && s.tokens[c.end].flags&isMark != 0):
			s.assertBefore(n, i, Uncertain)
		case c.kinds&affirmedAfter != 0 && previous.mention >= 0 && c.first-previous.end <= 1:
			s.reaffirm(n, i)
		}
	}
}

// asks reports a question mark that is written against the word before it.
func (s *Scanner) asks(mark int) bool {
	return mark > 0 && s.tokens[mark-1].end == s.tokens[mark].start && s.tokens[mark-1].flags&isMark == 0
}

// endsClause reports that nothing follows cue i for it to govern.
func (s *Scanner) endsClause(n *sentence, i int) bool {
	if s.cues[i].end == n.end {
		return true
	}
	if i+1 == len(s.cues) || s.cues[i+1].first > s.cues[i].end {
		return false
	}
	next := &s.cues[i+1]
	// "Anemia, likely due to bleeding" doubts the cause and not the anemia.
	cause := s.cues[i].kinds&uncertainBefore != 0 && next.kinds&aside != 0
	return next.mark == ',' || next.mark == ';' || next.mark == ')' || next.kinds&(scopeEnd|andWord|aside) != 0 && !cause
}

// assertBefore sets the mentions that end where cue i starts.
func (s *Scanner) assertBefore(n *sentence, i int, a Assertion) {
	for j := i - 1; j >= 0 && s.cues[j].mention >= 0 && s.cues[j].end == s.cues[i].first; j-- {
		n.mentions[s.cues[j].mention].Assertion = a
	}
}

// reaffirm frees the subject of a new clause from an earlier cue: "No fever, asthma is stable".
// It leaves the last item of a list, as in "No fever, rash or asthma is present".
func (s *Scanner) reaffirm(n *sentence, i int) {
	j := i - 1
	for j >= 0 && s.cues[j].mention >= 0 {
		j--
	}
	if j >= 0 && (s.cues[j].mark == ',' || s.cues[j].kinds&andWord != 0) {
		for j++; j < i; j++ {
			n.mentions[s.cues[j].mention].Assertion = Affirmed
		}
	}
}

// lookBack applies cue i to the mention before it, and to the list that this mention ends.
func (s *Scanner) lookBack(n *sentence, i int, a Assertion) {
	from, list := s.cues[i].first, false
	for j := i - 1; j >= max(0, i-maxLookBack); j-- {
		c := &s.cues[j]
		switch {
		case from-c.end > backwardReach:
			return
		case c.mention >= 0:
			if m := &n.mentions[c.mention]; m.Assertion == Affirmed || a == SomeoneElse || a == Negated && m.Assertion == Uncertain {
				m.Assertion = a
			}
			from = c.first
		case c.kinds&(andWord|orWord) != 0:
			if c.end == s.cues[i].first || j > 0 && s.cues[j-1].mark == ',' && !s.inSeries(j-1) {
				return
			}
			from, list = c.first, true
		case c.mark == ',':
			if !list && (c.end != s.cues[i].first || !s.endsClause(n, i)) {
				return
			}
			from = c.first
		case c.end == s.cues[i].first && c.mark != ';':
		case c.mark == ';' || c.mark == ':' || c.kinds&(scopeEnd|clauseStart|pronoun|anyAfter|anyAnswer) != 0:
			return
		case c.kinds&aside != 0 && c.kinds&relativeClause != 0: // "asthma with a negative test"
			return
		}
	}
}

// inSeries reports that another comma comes shortly before the one at cue i, as in "a, b, and c".
func (s *Scanner) inSeries(i int) bool {
	for j := i - 1; j >= 0 && s.cues[i].first-s.cues[j].end <= backwardReach; j-- {
		if s.cues[j].mark == ',' {
			return true
		}
	}
	return false
}
