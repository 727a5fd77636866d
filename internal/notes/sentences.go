package notes

import "bytes"

const (
	maxLabelTokens       = 8
	maxAbbreviationParts = 4
	// A line of at least this many bytes may have been cut by wrapping.
	wrappedLineBytes = 50
)

// markSentences flags the tokens that start a sentence or an item of a list.
func (s *Scanner) markSentences() {
	tokens := s.tokens
	first, line := 0, 0 // where the current sentence and line start
	for i := 1; i < len(tokens); i++ {
		t := &tokens[i]
		if t.flags&(afterStop|afterLine|isMark) == 0 {
			continue
		}
		if t.flags&afterStop != 0 && (i-1 != first || !s.isItemNumber(first)) {
			t.flags |= s.breakAtStop(i)
		}
		if t.flags&afterLine != 0 {
			t.flags |= s.breakAtLine(i, first, line)
			line = i
		}
		if t.flags&(hardBreak|softBreak) != 0 {
			first = i
		}
		switch {
		case t.word == ':':
			if label := s.labelWithin(first, i); label > first {
				tokens[label].flags |= softBreak
				first = label
			}
		case t.word == '?' && i+1 < len(tokens) && tokens[i-1].end == t.start && tokens[i+1].start > t.end:
			if _, end := s.answerAt(i + 1); end == 0 && tokens[i+1].flags&isMark == 0 {
				tokens[i+1].flags |= hardBreak
				first = i + 1
			}
		}
	}
}

func (s *Scanner) breakAtStop(i int) flags {
	before, t := s.tokens[i-1], s.tokens[i]
	lower, initial := startsLower(s.written(i)), before.end-before.start == 1 && before.flags&isMark == 0 && !isDigit(s.text[before.start])
	glued := t.start == before.end+1
	switch {
	case t.word == ',' || t.word == ';' || t.word == ')' || t.word == ':':
		return 0
	case s.text[t.start-1] == '.' && !glued && s.text[t.start-2] == ' ' && isDigit(s.text[t.start]): // " .5 mg"
		return 0
	case s.followsAbbreviation(i, initial) && s.abbreviates(i), s.m.is(before.word, finalAbbreviation) && lower && !s.opensClause(i):
		return 0
	case initial && (glued && t.end-t.start <= 2 || !startsUpper(s.written(i)) && !s.opensClause(i)):
		return 0
	case initial || lower:
		return softBreak
	}
	return hardBreak
}

// followsAbbreviation reports an abbreviation, or a cue spelt in initials, before tokens[i].
func (s *Scanner) followsAbbreviation(i int, initial bool) bool {
	for from := i - 1; from >= 0 && from >= i-maxAbbreviationParts; from-- {
		layout, layoutEnd := longestRule(&s.m.layout, s.tokens[:i], from)
		if layout&abbreviation != 0 && layoutEnd == i {
			return true
		}
		if initial && from < i-1 {
			if k, end := longestRule(&s.m.cues, s.tokens[:i], from); k&anyBefore != 0 && end == i && s.tokens[i-1].flags&afterStop != 0 {
				return true
			}
		}
		if s.tokens[from].flags&afterStop == 0 {
			break
		}
	}
	return false
}

// abbreviates reports that the abbreviation before tokens[i] does not also end its sentence, as
// it does in "no MS. Asthma".
func (s *Scanner) abbreviates(i int) bool {
	short, word := s.written(i-1), s.written(i)
	if len(short) > 1 && inCapitals(short) && !inCapitals(word) {
		return false
	}
	return !startsUpper(word) || !s.opensClause(i)
}

func (s *Scanner) opensClause(i int) bool {
	k, _ := longestRule(&s.m.cues, s.tokens, i)
	return k&(negatedBefore|clauseStart|patient|pronoun) != 0
}

// breakAtLine tells a line that was wrapped from one that its writer ended.
func (s *Scanner) breakAtLine(i, first, line int) flags {
	before, t, word := s.tokens[i-1], s.tokens[i], s.written(i)
	cue, _ := longestRule(&s.m.cues, s.tokens, i)
	switch {
	case t.flags&afterDash != 0 || cue&(checked|unchecked) != 0 || s.isItemNumber(i):
		return hardBreak | startsItem
	case t.flags&afterBlank != 0:
		return hardBreak
	case before.word == ':':
		if _, end := s.answerAt(i); end != 0 {
			return 0
		}
		return hardBreak
	}
	if k, end := longestRule(&s.m.layout, s.tokens, i-1); k&anyHeading != 0 && end > i && end == s.labelEnd(i) && startsUpper(s.written(i-1)) {
		return 0 // a heading that was wrapped
	}
	if k, end := longestRule(&s.m.layout, s.tokens, line); k&anyHeading != 0 && end == i && line == first {
		return hardBreak
	}
	long := s.endsLongLine(i - 1)
	switch {
	case s.isAnswer(i - 1):
		return hardBreak
	case s.labelEnd(i) != 0 && (startsUpper(word) || !long):
		return softBreak
	case before.word == ',' || before.word == '(' || before.word == '/' || s.m.is(before.word, continuation) && (before.end-before.start > 1 || startsLower(s.written(i-1))):
		return 0
	case startsLower(word):
		if long || first < line || startsUpper(s.written(first)) || cue&(andWord|orWord) != 0 {
			return 0
		}
	case long && cue&(anyBefore|clauseStart|patient|pronoun|relative) == 0 && (!startsUpper(word) || inCapitals(word) || t.flags&isPossessor != 0):
		return 0
	}
	return softBreak
}

// isItemNumber reports the "2." or "2)" of a numbered list.
func (s *Scanner) isItemNumber(i int) bool {
	word := s.written(i)
	end := int(s.tokens[i].end)
	return len(word) <= 2 && isDigit(word[0]) && isDigit(word[len(word)-1]) && end < len(s.text) && (s.text[end] == '.' || s.text[end] == ')')
}

// labelEnd returns the colon that ends a few words starting at tokens[i], or 0.
func (s *Scanner) labelEnd(i int) int {
	for j := i + 1; j < min(len(s.tokens), i+maxLabelTokens+1); j++ {
		switch t := s.tokens[j]; {
		case t.flags&(afterLine|afterStop|hardBreak) != 0 || t.word == ';':
			return 0
		case t.word == ':' && !s.inClockTime(j):
			return j
		}
	}
	return 0
}

func (s *Scanner) inClockTime(colon int) bool {
	t := s.tokens[colon]
	return t.start > 0 && int(t.end) < len(s.text) && isDigit(s.text[t.start-1]) && isDigit(s.text[t.end])
}

// labelWithin finds a heading in running text, where line breaks were lost: a known one that
// starts with a capital, or any words in capitals. It returns first if there is none.
func (s *Scanner) labelWithin(first, colon int) int {
	from := max(first, colon-maxLabelTokens)
	capitals := colon
	for capitals > from && (inCapitals(s.written(capitals-1)) || s.tokens[capitals-1].word == '/') {
		capitals--
	}
	for i := from; i < colon; i++ {
		if k, end := longestRule(&s.m.layout, s.tokens[:colon], i); k&anyHeading != 0 && end == colon && (i == first || startsUpper(s.written(i))) {
			if i > first && s.m.is(s.tokens[i-1].word, continuation) && s.tokens[i-1].flags&isMark == 0 && (i < 2 || s.tokens[i-2].word != ':') {
				return first
			}
			return i
		}
	}
	if capitals > from && capitals < colon && (s.tokens[capitals-1].word == ',' && s.tokens[capitals-1].end == s.tokens[capitals].start) {
		return capitals
	}
	return first
}

// endsLongLine reports that tokens[i] stands far enough along its line for the line to wrap there.
func (s *Scanner) endsLongLine(i int) bool {
	end := s.tokens[i].end
	return end >= wrappedLineBytes && !bytes.ContainsAny(s.text[end-wrappedLineBytes:end], "\r\n")
}
