package table

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"unicode/utf8"

	"github.com/accrual/accrual/internal/records/table/cell"
)

// Limits on a table.
const (
	MaxRowBytes = cell.MaxRowBytes
	MaxColumns  = 100_000
)

var (
	errLongRow    = fmt.Errorf("%w: look for a quote that is never closed", cell.ErrLongRow)
	errWideRow    = fmt.Errorf("the row has more than %d columns", MaxColumns)
	errOpenQuote  = errors.New("a quote is never closed: the file may be cut short")
	errAfterQuote = errors.New(`text follows a closing quote: write a quote within quotes as ""`)
	errEncoding   = errors.New("the text is not UTF-8: save the file as UTF-8, or name its encoding, as in --encoding windows-1252")
	errNUL        = errors.New("the row holds a NUL byte: save the file as CSV in UTF-8, or name its encoding, as in --encoding utf-16le")
)

// scanner splits text into rows of trimmed cells without allocating. It stands
// in for encoding/csv, which allocates for each row and knows neither lone
// carriage returns nor a limit on a row's length.
type scanner struct {
	source    io.Reader
	separator byte
	// buf[pos:] is unread. Its capacity leaves room to load a word at any byte.
	buf []byte
	pos int
	eof bool

	// cells are valid until the next scan.
	cells [][]byte
	// line is where the row begins, and lines how many have been passed.
	line, lines int
	// unended is set by a row that stops without a line end.
	unended bool
	err     error
}

const (
	wordSize   = 8
	bufferSize = 256 << 10
)

// scan reads the next row, which may be blank.
func (s *scanner) scan() bool {
	s.line = s.lines + 1
	for s.err == nil {
		if s.pos < len(s.buf) && s.split() {
			return true
		}
		if s.eof || s.err != nil {
			break
		}
		s.fill()
	}
	return false
}

// fill reads until the buffer is full, so that a long row is split again only
// when the buffer has doubled.
func (s *scanner) fill() {
	rest := s.buf[s.pos:]
	if len(rest) >= MaxRowBytes {
		s.err = errLongRow
		return
	}
	if size := min(MaxRowBytes, max(bufferSize, 2*len(rest))); cap(s.buf) < size+wordSize {
		s.buf = make([]byte, size+wordSize)
	}
	s.buf = s.buf[:cap(s.buf)-wordSize]
	// io.ReadFull would make the end look like a source that was cut short.
	var err error
	filled := copy(s.buf, rest)
	for n := 0; filled < len(s.buf) && err == nil; filled += n {
		n, err = s.source.Read(s.buf[filled:])
	}
	s.buf, s.pos = s.buf[:filled], 0
	if s.eof = errors.Is(err, io.EOF); !s.eof {
		s.err = err
	}
}

const (
	ones = 0x0101010101010101
	low  = 0x7f * ones
	high = 0x80 * ones
)

// split takes one row from the buffer, and reports whether all of it was there.
// It looks at eight bytes at a time for the few that need a decision:
// separators, bytes up to the quote in ASCII order, and bytes beyond ASCII.
func (s *scanner) split() bool {
	buf, cells := s.buf, s.cells[:0]
	separators := uint64(s.separator) * ones
	start, plain := s.pos, true
	for at := start; at < len(buf); at += wordSize {
		word := binary.LittleEndian.Uint64(buf[at : at+wordSize])
		other := word ^ separators
		marks := (word | ^(word&low + (0x80-'#')*ones) | ^(other&low + low | other)) & high
		for ; marks != 0; marks &= marks - 1 {
			i := at + bits.TrailingZeros64(marks)>>3
			if i >= len(buf) {
				break
			}
			switch buf[i] {
			case s.separator:
				if len(cells) >= MaxColumns {
					s.err = errWideRow
					return false
				}
				cells, start = append(cells, buf[start:i]), i+1
			case '\n', '\r':
				cells = append(cells, buf[start:i])
				s.cells = cells
				return s.finish(i, plain)
			case '"':
				return s.splitQuoted()
			default:
				plain = false
			}
		}
	}
	cells = append(cells, buf[start:])
	s.cells = cells
	return s.finish(len(buf), plain)
}

// splitQuoted is split for a row with a quote in it. A quote has a meaning only
// at the start of a cell.
func (s *scanner) splitQuoted() bool {
	buf, lines := s.buf, 0
	s.cells = s.cells[:0]
	for i := s.pos; ; i++ {
		if len(s.cells) >= MaxColumns {
			s.err = errWideRow
			return false
		}
		i = s.skipSpaces(i)
		start := i
		if i == len(buf) || buf[i] != '"' {
			for i < len(buf) && !s.endsCell(buf[i]) {
				i++
			}
			s.cells = append(s.cells, buf[start:i])
		} else {
			doubled := false
			for i++; i < len(buf) && (buf[i] != '"' || i+1 < len(buf) && buf[i+1] == '"'); i++ {
				if buf[i] == '"' {
					doubled = true
					i++
				} else if buf[i] == '\n' || buf[i] == '\r' && (i+1 == len(buf) || buf[i+1] != '\n') {
					lines++
				}
			}
			if i == len(buf) {
				if s.eof {
					s.err = errOpenQuote
				}
				return false
			}
			cell := buf[start+1 : i]
			if doubled {
				cell = bytes.ReplaceAll(cell, []byte(`""`), []byte(`"`))
			}
			s.cells = append(s.cells, cell)
			if i = s.skipSpaces(i + 1); i < len(buf) && !s.endsCell(buf[i]) {
				s.err = errAfterQuote
				return false
			}
		}
		if i == len(buf) || buf[i] != s.separator {
			if !s.finish(i, false) {
				return false
			}
			s.lines += lines
			return true
		}
	}
}

func (s *scanner) endsCell(c byte) bool { return c == s.separator || c == '\n' || c == '\r' }

func (s *scanner) skipSpaces(i int) int {
	for i < len(s.buf) && s.buf[i] == ' ' {
		i++
	}
	return i
}

// finish accepts the row whose line end, or the end of the buffer, is at end.
// A plain row is printable ASCII with no spaces.
func (s *scanner) finish(end int, plain bool) bool {
	next := end + 1
	if end == len(s.buf) || s.buf[end] == '\r' {
		if next >= len(s.buf) && !s.eof {
			return false
		}
		if next < len(s.buf) && s.buf[next] == '\n' {
			next++
		}
	}
	if !plain {
		if row := s.buf[s.pos:end]; bytes.IndexByte(row, 0) >= 0 {
			s.err = errNUL
		} else if !utf8.Valid(row) {
			s.err = errEncoding
		}
		for i, cell := range s.cells {
			s.cells[i] = bytes.TrimSpace(cell)
		}
	}
	s.pos, s.unended = min(next, len(s.buf)), end == len(s.buf)
	s.lines++
	return s.err == nil
}

func blank(cells [][]byte) bool {
	for _, cell := range cells {
		if len(cell) > 0 {
			return false
		}
	}
	return true
}
