package table

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/accrual/accrual/internal/suggest"
)

// The header must lie within this much of the top of a file.
const (
	headBytes = 1 << 20
	headRows  = 50
)

// layout says how a file is split and where its header begins.
type layout struct {
	separator byte
	// offset, lines and titles are the bytes, the lines and the rows with text
	// that come before the header.
	offset, lines, titles int
}

// findLayout tries each separator on the top rows. The header is the row with
// the most expected names, then with the most words, then the first.
func findLayout(head []byte, expected []string) layout {
	keys := keysOf(expected)
	separators, top := []byte(",;\t|"), layout{separator: ','}
	if hint := bytes.TrimPrefix(head, []byte(`"`)); len(hint) > 5 && bytes.EqualFold(hint[:4], []byte("sep=")) && hint[4] < utf8.RuneSelf {
		if end := bytes.IndexAny(head, "\r\n"); end >= 5 && hint[4] != '"' {
			if bytes.HasPrefix(head[end:], []byte("\r\n")) {
				end++
			}
			separators, top = hint[4:5], layout{separator: hint[4], offset: end + 1, lines: 1}
		}
	}
	head = slices.Grow(head, wordSize)
	best, bestScore := top, []int{-1}
	for _, separator := range separators {
		s := scanner{separator: separator, buf: head, pos: top.offset, lines: top.lines, eof: true}
		for row := (layout{separator: separator}); row.titles < headRows; {
			row.offset, row.lines = s.pos, s.lines
			// A row in the wrong encoding may still be the header, or a title
			// above it. The fault is reported when the row is read.
			if s.err = nil; !s.scan() && s.pos == row.offset {
				break
			}
			if blank(s.cells) {
				continue
			}
			if score := headerScore(s.cells, keys, row.titles == 0); slices.Compare(score, bestScore) > 0 {
				best, bestScore = row, score
			}
			row.titles++
		}
	}
	return best
}

func keysOf(names []string) map[string]bool {
	keys := make(map[string]bool, len(names))
	for _, name := range names {
		keys[key(name)] = key(name) != ""
	}
	return keys
}

func headerScore(cells [][]byte, keys map[string]bool, first bool) []int {
	if cells[0] = bytes.TrimSpace(cells[0]); bytes.HasPrefix(cells[0], []byte("# ")) && len(cells) == 1 {
		return []int{0, -1}
	}
	expected, words := 0, 0
	for _, cell := range cells {
		if _, ok := plainNumber(cell); ok {
			continue
		}
		if r, _ := utf8.DecodeRune(cell); unicode.IsLetter(r) || r == '_' {
			words++
		}
		if len(cell) > 0 && keys[key(string(cell))] {
			expected++
		}
	}
	// A header of numbers, as pandas writes for a bare matrix, tells the
	// separator only by its width.
	if first {
		return []int{expected, words, len(cells)}
	}
	return []int{expected, words, 0}
}

// key is a name less its case, spaces and joining punctuation.
func key(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || r == '.' || unicode.IsSpace(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}

// forms are the ever looser ways in which a name matches a header's.
var forms = [...]func(string) string{strings.TrimSpace, strings.ToLower, key}

// twice marks a name that several columns have.
const twice = -2

func (r *Reader) setHeader(cells [][]byte) {
	for i, cell := range cells {
		r.Header = append(r.Header, string(bytes.TrimSpace(cell)))
		if len(cell) > 0 {
			r.named = i + 1
		}
	}
	for f, form := range forms {
		r.columns[f] = make(map[string]int, len(r.Header))
		for i, name := range r.Header {
			if _, ok := r.columns[f][form(name)]; ok {
				i = twice
			}
			r.columns[f][form(name)] = i
		}
	}
	r.takenBy = make([]string, len(r.Header))
}

// RepeatsHeader reports whether this row is the header again, as it is where files
// were joined. Each may have had a byte-order mark. Parquet has no such row.
func (r *Reader) RepeatsHeader() bool {
	if r.ask != nil {
		return false
	}
	for i := r.named - 1; i >= 0; i-- {
		cell := r.Cell(i)
		if i == 0 {
			if rest, marked := bytes.CutPrefix(cell, []byte("\ufeff")); marked {
				cell = bytes.Trim(rest, `"`)
			}
		}
		if len(cell) != len(r.Header[i]) || !strings.EqualFold(string(cell), r.Header[i]) {
			return false
		}
	}
	return true
}

// Columns returns the position of each name, or -1 where the table lacks it.
// A name matches exactly, or else without regard to case, or else to spaces,
// hyphens, points and underscores too. A column that one name matches is not
// given to another by a looser match.
func (r *Reader) Columns(names ...string) ([]int, error) { return r.match(names, len(forms)) }

// SpeltColumns is Columns for names in which punctuation matters, so that only
// case may differ.
func (r *Reader) SpeltColumns(names ...string) ([]int, error) { return r.match(names, len(forms)-1) }

func (r *Reader) match(names []string, depth int) ([]int, error) {
	positions := slices.Repeat([]int{-1}, len(names))
	for f, form := range forms[:depth] {
		for n, name := range names {
			i, ok := r.columns[f][form(name)]
			switch {
			case !ok || positions[n] >= 0 || form(name) == "":
			case i == twice:
				return nil, r.headerErrorf("more than one column is called %q: keep one", name)
			case f == 0 || r.takenBy[i] == "" || r.takenBy[i] == name:
				positions[n], r.takenBy[i] = i, name
			}
		}
	}
	for _, i := range positions {
		if i >= 0 && r.ask != nil {
			if err := r.ask(i); err != nil {
				return nil, r.placed(r.HeaderLine(), err)
			}
		}
	}
	return positions, nil
}

// Unused returns the positions of the named columns that Columns has not given
// out, less those that hold no plain values.
func (r *Reader) Unused() []int {
	var unused []int
	for i, name := range r.Header {
		if r.takenBy[i] == "" && name != "" && !r.unreadable[i] {
			unused = append(unused, i)
		}
	}
	return unused
}

// Names returns the names of columns.
func (r *Reader) Names(columns []int) []string {
	names := make([]string, len(columns))
	for n, i := range columns {
		names[n] = r.Header[i]
	}
	return names
}

// Lacks returns the error for a column that is needed and absent. The reason
// continues a sentence.
func (r *Reader) Lacks(name, reason string) error {
	if r.options.Private {
		return r.LacksUnlisted(name, reason)
	}
	hint := suggest.Hint(name, r.Names(r.Unused()))
	if i, ok := r.columns[len(forms)-1][key(name)]; ok && i >= 0 && r.takenBy[i] == "" {
		hint = fmt.Sprintf(" (did you mean %q?)", r.Header[i])
	} else if hint == "" {
		hint = "; the header has " + List(r.Header)
	}
	return r.headerErrorf("no column %q%s%s", name, reason, hint)
}

// LacksUnlisted is [Reader.Lacks] without the header, which may be a note or a subject's row.
func (r *Reader) LacksUnlisted(name, reason string) error {
	return r.headerErrorf("no column %q%s: the first row must name the columns", name, reason)
}
