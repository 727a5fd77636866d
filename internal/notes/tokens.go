package notes

import (
	"encoding/binary"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// A token is a word or a mark. Spaces, hyphens, quotes and full stops make no token: they leave
// flags on the next one.
type token struct {
	start, end int32
	word       int32 // an ASCII mark's own value, a number from the lexicon, or 0 if unknown
	stem       int32 // the number of a stem that some bag has, or less than 1
	flags      flags
}

type flags uint16

const (
	afterStop   flags = 1 << iota // a full stop or an exclamation mark
	afterLine                     // a line break
	afterBlank                    // an empty line
	afterDash                     // a bullet, or a dash that follows a space
	afterTab                      // a tab or a table's bar
	isMark                        // the token is not a word
	isPossessor                   // the word ends in 's
	hardBreak                     // a sentence starts here
	softBreak                     // a sentence starts here, unless a term runs across
	startsItem                    // an item of a list starts here
)

const (
	firstWord    = utf8.RuneSelf // lower numbers are the ASCII marks
	maxWordBytes = 100           // a longer word matches nothing
)

// A lexer cuts text into tokens. Notes and phrases pass through the same one.
type lexer struct {
	words  *lexicon
	learn  bool       // give unknown words a number, and keep their spelling
	spelt  []string   // when learning, each token's folded text
	stems  *stemCache // nil without bags
	tokens []token
	folded []byte
	normal []byte
	iter   norm.Iter
}

func isAlphanumeric(c byte) bool { return c|0x20-'a' < 26 || isDigit(c) }
func isDigit(c byte) bool        { return c-'0' < 10 }

func (l *lexer) split(text []byte) {
	l.tokens, l.spelt = l.tokens[:0], l.spelt[:0]
	var pending flags
	for i := 0; i < len(text); {
		c := text[i]
		if isAlphanumeric(c) {
			if end := l.plainWords(text, i, pending); end > i {
				i, pending = end, 0
				continue
			}
		}
		r, size := rune(c), 1
		if c >= utf8.RuneSelf {
			r, size = utf8.DecodeRune(text[i:])
			r = plainRune(r)
		}
		switch r {
		case ' ', '"', '\'', '`', '_':
		case '.', '!':
			pending |= afterStop
		case '\t', '|':
			pending |= afterTab
		case '\r', '\n', '\f', '\v':
			if r == '\r' && i+1 < len(text) && (text[i+1] == '\n' || text[i+1] == '\r' && i+2 < len(text) && text[i+2] == '\n') {
				break
			}
			if pending&afterLine != 0 {
				pending |= afterBlank
			}
			pending = pending&^afterDash | afterLine
		case '-', '*':
			if i == 0 || text[i-1] <= ' ' || text[i-1] == '-' || i+size < len(text) && text[i+size] == ' ' || r == '*' {
				pending |= afterDash
			}
		default:
			switch {
			case r < ' ':
			case r == '#' && (pending&afterLine != 0 || len(l.tokens) == 0):
				pending |= afterDash
			case r == ',' && l.strayComma(text, i, pending):
			case isWordRune(r) || standsAlone(r):
				i, pending = l.anyWord(text, i, pending), 0
				continue
			case r < utf8.RuneSelf:
				l.tokens = append(l.tokens, token{start: int32(i), end: int32(i + size), word: r, flags: pending | isMark})
				if pending = 0; l.learn {
					l.spelt = append(l.spelt, string(r))
				}
			default:
				l.emit(text[i:i+size], i, i+size, pending|isMark)
				pending = 0
			}
		}
		i += size
	}
}

// strayComma reports whether the comma at i stands where an export replaced a line break.
func (l *lexer) strayComma(text []byte, i int, pending flags) bool {
	if len(l.tokens) == 0 {
		return false
	}
	last := l.tokens[len(l.tokens)-1]
	glued := i+1 < len(text) && text[i+1] > ' '
	return last.word == ':' || pending&afterStop != 0 && (glued || text[i-1] == ' ' || last.end-last.start > 3)
}

// plainWords is the fast path of anyWord. It takes short ASCII words with single spaces between
// them, and returns where it stopped.
func (l *lexer) plainWords(text []byte, i int, pending flags) int {
	const fold = 0x2020202020202020
	for !l.learn && i+keyBytes+2 <= len(text) {
		window := text[i : i+keyBytes+2]
		lo, hi := binary.LittleEndian.Uint64(window), binary.LittleEndian.Uint64(window[8:])
		loMask, hiMask, n := wordMasks(lo, hi)
		if n == 0 || n == keyBytes {
			break
		}
		after := window[n]
		if after != ' ' && (after >= utf8.RuneSelf || after == '\'' || after == '.' && isDigit(window[n+1]) || after == '-' && window[n+1] <= ' ') {
			break
		}
		k := key{(lo | fold) & loMask, (hi | fold) & hiMask}
		var stem int32
		if l.stems != nil {
			if stem = l.stems.seen.find(k).value; stem == 0 {
				break
			}
		}
		l.tokens = append(l.tokens, token{})
		t := &l.tokens[len(l.tokens)-1]
		t.start, t.end, t.word, t.stem, t.flags = int32(i), int32(i+n), l.words.find(k).value, stem, pending
		if i, pending = i+n, 0; after != ' ' {
			break
		}
		i++
	}
	return i
}

// anyWord takes the word at start, in any script, and returns its end.
func (l *lexer) anyWord(text []byte, start int, pending flags) int {
	l.folded = l.folded[:0]
	end := l.fold(text, start)
	if rest := afterWrappedHyphen(text, end); rest > end && !l.learn {
		half := len(l.folded)
		if whole := l.fold(text, rest); whole > rest && l.words.get(l.normalised()) != 0 {
			end = whole
		} else {
			l.folded = l.folded[:half]
		}
	}
	switch letter, after := contraction(text, end); {
	case letter == 's':
		end, pending = after, pending|isPossessor
	case letter == 't' && len(l.folded) > 1 && text[end-1]|0x20 == 'n':
		l.folded = l.folded[:len(l.folded)-1]
		l.emit(l.normalised(), start, end-1, pending)
		l.folded = append(l.folded[:0], "not"...)
		start, end, pending = end-1, after, 0
	}
	l.emit(l.normalised(), start, end, pending)
	return end
}

// fold appends the word at start to l.folded in lower case, and returns its end.
func (l *lexer) fold(text []byte, start int) int {
	i, alone := start, false
	for i < len(text) {
		r, size := utf8.DecodeRune(text[i:])
		switch {
		case isInvisible(r):
			i += size
			continue
		case r == '.' && i > start && isDigit(text[i-1]) && i+1 < len(text) && isDigit(text[i+1]):
		case i == start && standsAlone(r):
			alone = true
		case !isWordRune(r) || alone && !unicode.IsMark(r):
			return i
		}
		if len(l.folded) <= maxWordBytes {
			l.folded = appendFolded(l.folded, r)
		}
		i += size
	}
	return i
}

// normalised returns l.folded with accents composed and ligatures and wide letters made plain.
func (l *lexer) normalised() []byte {
	if norm.NFKC.QuickSpan(l.folded) == len(l.folded) {
		return l.folded
	}
	l.normal = l.normal[:0]
	for l.iter.Init(norm.NFKC, l.folded); !l.iter.Done(); {
		l.normal = append(l.normal, l.iter.Next()...)
	}
	return l.normal
}

func (l *lexer) emit(word []byte, start, end int, f flags) {
	t := token{start: int32(start), end: int32(end), flags: f}
	if l.learn {
		t.word, l.spelt = l.intern(word), append(l.spelt, string(word))
	} else if len(word) <= maxWordBytes {
		if t.word = l.words.get(word); l.stems != nil && f&isMark == 0 {
			t.stem = l.stems.number(word)
		}
	}
	l.tokens = append(l.tokens, t)
}

func (l *lexer) intern(word []byte) int32 {
	number := l.words.get(word)
	if number == 0 {
		number = int32(firstWord + l.words.count)
		l.words.put(word, number)
	}
	return number
}

// afterWrappedHyphen returns the start of the next line's text if a hyphen at i ends the line.
func afterWrappedHyphen(text []byte, i int) int {
	if i >= len(text) || text[i] != '-' {
		return i
	}
	j, lines := i+1, 0
	for ; j < len(text) && text[j] <= ' '; j++ {
		if text[j] == '\n' {
			lines++
		}
	}
	if lines != 1 {
		return i
	}
	return j
}

// contraction returns the single letter that follows an apostrophe at i, and its end.
func contraction(text []byte, i int) (letter byte, end int) {
	r, size := utf8.DecodeRune(text[i:])
	if i += size; plainRune(r) != '\'' || i >= len(text) {
		return 0, 0
	}
	if next, _ := utf8.DecodeRune(text[i+1:]); isWordRune(next) {
		return 0, 0
	}
	return text[i] | 0x20, i + 1
}
