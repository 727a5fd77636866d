package fhir

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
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

	errSyntax = errors.New("the JSON is broken")
	errSize   = fmt.Errorf("the resource is larger than %d MiB", maxBytes>>20)
	errValues = fmt.Errorf("the resource has more than %d values", maxValues)
	errDepth  = fmt.Errorf("the JSON is nested more than %d deep", maxDepth)
)

func broken(cause string) error { return fmt.Errorf("%w: %s", errSyntax, cause) }

// token is one JSON value, with its key if it is a member. The offsets are into
// the document's data, and those of a key leave out its quotes. With more than
// four fields, the compiler would not build it in registers.
type token struct {
	key        span
	start, end int32
	// next is the first token that is not part of this value. While the value is
	// still being scanned, it is its parent.
	next node
}

type span struct{ from, to int32 }

// scan checks the JSON value at the start of data and lists its tokens. It
// returns how far it came, and how many lines that is.
//
// It stops with errEntries before the array of an "entry" that lies in the
// value itself, or if wrapped in the value's "resource". To go on after the
// array, call it with open set to the number of objects that were left open.
func (d *document) scan(data []byte, wrapped bool, open int) (i, lines int, err error) {
	var (
		key, keyEnd, end int
		parent           node
		inObject         bool
		depth            int
	)
	d.data, d.escaped, d.scratch = data, false, d.scratch[:0]
	t := d.tokens[:0]
	t = append(t, token{})
	if open > 0 {
		for ; depth < open; depth++ {
			t, parent = append(t, token{start: reopened, next: parent}), node(len(t))
		}
		inObject = true
		goto after
	}

value:
	if i >= len(data) {
		goto short
	}
	switch c := data[i]; c {
	case '"':
		if end = plainEnd(data, i+1); end >= len(data) || data[end] != '"' {
			d.escaped = true
			if end, err = stringEnd(data, end); err != nil {
				goto done
			}
		}
		end++
	case '{', '[':
		if c == '[' && keyEnd-key == len("entry") && inObject && string(data[key:keyEnd]) == "entry" {
			if p := &t[parent]; !wrapped && depth == 1 || wrapped && depth == 2 && string(data[p.key.from:p.key.to]) == "resource" {
				for parent != 0 {
					t[parent].next, parent = node(len(t)), t[parent].next
				}
				err = errEntries
				goto done
			}
		}
		if depth++; depth > maxDepth {
			err = errDepth
			goto done
		}
		t, parent = append(t, token{span{int32(key), int32(keyEnd)}, int32(i), 0, parent}), node(len(t))
		inObject = c == '{'
		for i++; i < len(data) && data[i] <= ' ' && isSpace(data[i]); i++ {
			lines += newline(data[i])
		}
		if i < len(data) && data[i] == c+2 {
			goto after
		}
		goto element
	case ' ', '\t', '\r', '\n':
		i, lines = i+1, lines+newline(c)
		goto value
	default:
		if end, err = literalEnd(data, i); err != nil {
			goto done
		}
	}
	t = append(t, token{span{int32(key), int32(keyEnd)}, int32(i), int32(end), node(len(t) + 1)})
	if i = end; parent == 0 {
		goto done
	}

after:
	if i >= len(data) {
		goto short
	}
	switch c := data[i]; {
	case c == ',':
		i++
	case c == '}' && inObject, c == ']' && !inObject:
		i++
		depth--
		p := &t[parent]
		if p.end, p.next, parent = int32(i), node(len(t)), p.next; parent == 0 {
			goto done
		}
		start := t[parent].start
		inObject = start == reopened || data[start] == '{'
		goto after
	case isSpace(c):
		i, lines = i+1, lines+newline(c)
		goto after
	default:
		err = broken("a comma or a closing bracket is missing")
		goto done
	}

element:
	if len(t) > maxValues {
		err = errValues
		goto done
	}
	if !inObject {
		key, keyEnd = 0, 0
		goto value
	}
	for ; i < len(data) && data[i] != '"'; i++ {
		if !isSpace(data[i]) {
			err = broken("a name in double quotes is missing")
			goto done
		}
		lines += newline(data[i])
	}
	key = i + 1
	if keyEnd = plainEnd(data, key); keyEnd >= len(data) || data[keyEnd] != '"' {
		d.escaped = true
		if keyEnd, err = stringEnd(data, keyEnd); err != nil {
			goto done
		}
	}
	for i = keyEnd + 1; i < len(data); i++ {
		if data[i] == ':' {
			i++
			goto value
		}
		if !isSpace(data[i]) {
			err = broken("a colon is missing")
			goto done
		}
		lines += newline(data[i])
	}

short:
	err = errShort
done:
	d.tokens = t
	return i, lines, err
}

// reopened is the start of an object that began in an earlier scan.
const reopened = -1

func isSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\r' || c == '\t' }

func newline(c byte) int {
	if c == '\n' {
		return 1
	}
	return 0
}

// plainEnd passes over plain text, eight bytes at a time. It stops at a quote, a
// backslash or a control character, or near the end of b.
func plainEnd(b []byte, i int) int {
	const each = 0x0101010101010101
	for ; i <= len(b)-8; i += 8 {
		x := binary.LittleEndian.Uint64(b[i : i+8 : i+8])
		// Flipping bit 1 puts the quote next to the control characters.
		if x = (((x ^ 2*each) - 0x21*each) | ((x ^ '\\'*each) - each)) &^ x & (0x80 * each); x != 0 {
			return i + bits.TrailingZeros64(x)>>3
		}
	}
	return i
}

// stringEnd returns the place of the quote that closes a string.
func stringEnd(b []byte, i int) (int, error) {
	for ; i < len(b); i = plainEnd(b, i+1) {
		switch c := b[i]; {
		case c == '"':
			return i, nil
		case c == '\n' || c == '\r':
			return i, broken("the line ends inside a string")
		case c < ' ':
			return i, broken("a string holds a control character")
		case c != '\\':
		case i+1 == len(b):
			return i, errShort
		case b[i+1] == 'u':
			if i+5 >= len(b) {
				return i, errShort
			}
			if len(strings.Trim(string(b[i+2:i+6]), "0123456789abcdefABCDEF")) > 0 {
				return i, broken("a string holds a bad escape")
			}
			i += 5
		case strings.IndexByte(`"\/bfnrt`, b[i+1]) >= 0:
			i++
		default:
			return i, broken("a string holds a bad escape")
		}
	}
	return i, errShort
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
