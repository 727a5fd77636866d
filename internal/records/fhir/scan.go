package fhir

import (
	"errors"
	"fmt"
	"strings"
)

// The limits of one resource. A Bundle has none but its depth.
const (
	maxBytes  = 128 << 20
	maxValues = 4 << 20
	maxDepth  = 128
)

var (
	// errShort and errEntries are not faults: they ask for more bytes, and for a
	// Bundle's entries to be read one by one.
	errShort   = errors.New("the JSON is cut short: export or copy the file again")
	errEntries = errors.New("at the entries")

	errSize   = fmt.Errorf("the resource is larger than %d MiB", maxBytes>>20)
	errValues = fmt.Errorf("the resource has more than %d values", maxValues)
	errDepth  = fmt.Errorf("the JSON is nested more than %d deep", maxDepth)
)

// broken is a fault in the syntax.
type broken string

func (b broken) Error() string { return "the JSON is broken: " + string(b) }

// token is one JSON value, with its key if it is a member. The offsets are into
// the document's data, and those of a key leave out its quotes. With more than
// four fields, the compiler would not build it in registers.
type token struct {
	key        span
	start, end int32
	// next is the first token that is not part of this value.
	next node
}

type span struct{ from, to int32 }

// reopened is the start of an object that began in an earlier scan.
const reopened = -1

// scanner checks JSON and lists its tokens. Each step takes a place in data and
// returns the next, or halted once err is set.
type scanner struct {
	data   []byte
	stops  stops
	tokens []token
	// escaped is set if some string holds an escape.
	escaped bool

	depth, lines int
	// entriesDepth is where an "entry" ends the scan.
	entriesDepth int
	// outer is the key of the latest object or array at depth 2.
	outer span
	err   error
	place int
}

const halted = -1

// scan reads the JSON value at data[i]. It returns how far it came, and how many
// lines that is.
//
// It stops with errEntries before the array of an "entry" that lies in the
// value itself, or if wrapped in the value's "resource". To go on after the
// array, call it with open set to the number of objects that were left open.
func (s *scanner) scan(data []byte, stops stops, i int, wrapped bool, open int) (end, lines int, err error) {
	s.data, s.stops, s.tokens = data, stops, append(s.tokens[:0], token{})
	s.escaped, s.depth, s.lines, s.entriesDepth = false, open, 0, 1
	if wrapped {
		s.entriesDepth = 2
	}
	if open == 0 {
		i = s.value(i, span{})
	}
	for range open {
		s.tokens = append(s.tokens, token{start: reopened})
	}
	for ; open > 0 && i != halted; open-- {
		if i = s.separator(i, '}'); i != halted && data[i-1] == ',' {
			i = s.members(i)
		}
		s.tokens[open].next = node(len(s.tokens))
		s.depth--
	}
	if i == halted {
		return s.place, s.lines, s.err
	}
	return i, s.lines, nil
}

// at returns a byte, or 0 past the end.
func (s *scanner) at(i int) byte {
	if uint(i) < uint(len(s.data)) {
		return s.data[i]
	}
	return 0
}

func (s *scanner) halt(i int, err error) int {
	if s.place, s.err = i, err; i >= len(s.data) {
		s.place, s.err = len(s.data), errShort
	}
	return halted
}

func (s *scanner) space(i int) int {
	for c := s.at(i); isSpace(c); c = s.at(i) {
		s.lines += newline(c)
		i++
	}
	return i
}

func (s *scanner) value(i int, key span) (end int) {
	c := s.at(i)
	if c <= ' ' {
		i = s.space(i)
		c = s.at(i)
	}
	self := len(s.tokens)
	if self > maxValues {
		return s.halt(i, errValues)
	}
	s.tokens = append(s.tokens, token{key: key, start: int32(i)})
	switch c {
	case '"':
		end = s.stringEnd(s.stops.next(i + 1))
	case '{', '[':
		if s.depth == s.entriesDepth && c == '[' && s.is(key, "entry") && (s.depth == 1 || s.is(s.outer, "resource")) {
			s.tokens = s.tokens[:self]
			return s.halt(i, errEntries)
		}
		if s.depth++; s.depth == 2 {
			s.outer = key
		} else if s.depth > maxDepth {
			return s.halt(i, errDepth)
		}
		if end = i + 1; s.at(end) <= ' ' {
			end = s.space(end)
		}
		switch {
		case s.at(end) == c+2:
			end++
		case c == '{':
			end = s.members(end)
		default:
			end = s.elements(end)
		}
		s.depth--
	default:
		if i == len(s.data) {
			return s.halt(i, errShort)
		}
		var err error
		if end, err = literalEnd(s.data, i); err != nil {
			return s.halt(i, err)
		}
	}
	t := &s.tokens[self]
	t.end, t.next = int32(end), node(len(s.tokens))
	return end
}

func (s *scanner) is(key span, name string) bool { return string(s.data[key.from:key.to]) == name }

// members reads the rest of an object, from a name on.
func (s *scanner) members(i int) int {
	for {
		if s.at(i) != '"' {
			if i = s.space(i); s.at(i) != '"' {
				return s.halt(i, broken("a name in double quotes is missing"))
			}
		}
		end := s.stops.next(i + 1)
		if s.at(end) != '"' {
			if end = s.stringEnd(end) - 1; end < 0 {
				return halted
			}
		}
		key := span{int32(i + 1), int32(end)}
		if i = end + 1; s.at(i) != ':' {
			if i = s.space(i); s.at(i) != ':' {
				return s.halt(i, broken("a colon is missing"))
			}
		}
		// Most members are plain strings, which are worth doing without a call.
		if i, end = i+1, halted; s.at(i) == '"' {
			end = s.stops.next(i + 1)
		}
		if n := len(s.tokens); s.at(end) == '"' && n < cap(s.tokens) && n <= maxValues {
			s.tokens = s.tokens[:n+1]
			s.tokens[n] = token{key, int32(i), int32(end + 1), node(n + 1)}
			i = end + 1
		} else if i = s.value(i, key); i == halted {
			return halted
		}
		switch s.at(i) {
		case ',':
			i++
		case '}':
			return i + 1
		default:
			if i = s.separator(i, '}'); s.at(i-1) != ',' {
				return i
			}
		}
	}
}

// elements reads the rest of an array, from an element on.
func (s *scanner) elements(i int) int {
	for {
		if i = s.value(i, span{}); i == halted {
			return halted
		}
		if s.at(i) == ']' {
			return i + 1
		}
		if i = s.separator(i, ']'); s.at(i-1) != ',' {
			return i
		}
	}
}

// separator passes over a comma or the closing bracket.
func (s *scanner) separator(i int, closing byte) int {
	if i = s.space(i); s.at(i) != ',' && s.at(i) != closing {
		return s.halt(i, broken("a comma or a closing bracket is missing"))
	}
	return i + 1
}

// stringEnd reads the rest of a string, from its first stop on.
func (s *scanner) stringEnd(i int) int {
	for ; ; i = s.stops.next(i + 1) {
		switch c := s.at(i); {
		case c == '"':
			return i + 1
		case c == '\n' || c == '\r':
			return s.halt(i, broken("the line ends inside a string"))
		case c != '\\':
			return s.halt(i, broken("a string holds a control character"))
		}
		s.escaped = true
		allowed, length := `"\/bfnrt`, 1
		if s.at(i+1) == 'u' {
			allowed, length, i = "0123456789abcdefABCDEF", 4, i+1
		}
		for range length {
			if i++; strings.IndexByte(allowed, s.at(i)) < 0 {
				return s.halt(i, broken("a string holds a bad escape"))
			}
		}
	}
}

func isSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\r' || c == '\t' }

func newline(c byte) int {
	if c == '\n' {
		return 1
	}
	return 0
}

// literalEnd returns the end of a number, true, false or null. Such a value is
// never the last thing in a resource, so the end of b is too soon.
func literalEnd(b []byte, i int) (int, error) {
	for _, word := range [...]string{"true", "false", "null"} {
		if b[i] == word[0] && len(b)-i <= len(word) {
			return i, errShort
		} else if b[i] == word[0] && string(b[i:i+len(word)]) == word {
			return i + len(word), nil
		}
	}
	if b[i] == '-' {
		i++
	}
	end := digitsEnd(b, i)
	ok := end == i+1 || end > i && b[i] != '0'
	if ok && end < len(b) && b[end] == '.' {
		i, end = end+1, digitsEnd(b, end+1)
		ok = end > i
	}
	if ok && end < len(b) && b[end]|' ' == 'e' {
		if i = end + 1; i < len(b) && (b[i] == '+' || b[i] == '-') {
			i++
		}
		end = digitsEnd(b, i)
		ok = end > i
	}
	switch {
	case end == len(b):
		return end, errShort
	case !ok:
		return end, broken("a value is missing or misspelt")
	}
	return end, nil
}

func digitsEnd(b []byte, i int) int {
	for i < len(b) && b[i]-'0' <= 9 {
		i++
	}
	return i
}
