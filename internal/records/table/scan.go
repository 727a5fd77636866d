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
	errSwallowed  = errors.New(`a quote opens a cell that takes in what looks like further rows: if the quote is part of the text, put the cell in quotes and write that one as ""`)
	errEncoding   = errors.New("the text is not UTF-8: save the file as UTF-8, or name its encoding, as in --encoding windows-1252")
	errNUL        = errors.New("the row holds a NUL byte: save the file as CSV in UTF-8, or name its encoding, as in --encoding utf-16le")
)

// scanner splits text into rows of trimmed cells without allocating. It stands
// in for encoding/csv, which allocates for each row and knows neither lone
// carriage returns nor a limit on a row's length.
type scanner struct {
	source    io.Reader
	separator byte
	// tabs is how many the header has, in a tab-separated file.
	tabs int
	// buf[pos:] is unread. Its capacity leaves room to load a word at any byte.
	buf []byte
	pos int
	eof bool

	// cells are valid until the next scan.
	cells [][]byte
	// unquoted holds the cells that had doubled quotes.
	unquoted []byte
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

// marksOf sets the high bit of each byte of a word that needs a decision: the
// separator, a byte up to the quote in ASCII order, or one beyond ASCII.
func marksOf(word, separators uint64) uint64 {
	other := word ^ separators
	return (word | ^(word&low + (0x80-'#')*ones) | ^(other&low + low | other)) & high
}

// split takes one row from the buffer, and reports whether all of it was there.
// It looks at eight bytes at a time, and leaves a row with any but the simplest
// quotes to splitQuoted.
func (s *scanner) split() bool {
	buf, cells, separator := s.buf, s.cells[:0], s.separator
	separators := uint64(separator) * ones
	start, plain := s.pos, true
words:
	for at := start; at < len(buf); at += wordSize {
		for marks := marksOf(binary.LittleEndian.Uint64(buf[at:at+wordSize]), separators); marks != 0; marks &= marks - 1 {
			i := at + bits.TrailingZeros64(marks)>>3
			if i >= len(buf) {
				break
			}
			switch c := buf[i]; {
			case c == separator:
				if len(cells) >= MaxColumns {
					s.err = errWideRow
					return false
				}
				cells, start = append(cells, buf[start:i]), i+1
			case c == '\n' || c == '\r':
				cells = append(cells, buf[start:i])
				s.cells = cells
				return s.finish(i, plain)
			case c == '"':
				end := s.simpleQuote(i)
				if i != start || end < 0 || len(cells) >= MaxColumns {
					return s.splitQuoted()
				}
				if cells, start = append(cells, buf[i+1:end]), end+2; buf[end+1] != separator {
					s.cells = cells
					return s.finish(end+1, plain)
				}
				at = start - wordSize
				continue words
			case c != ' ' || i == start || i+1 == len(buf) || s.endsCell(buf[i+1]):
				plain = false
			}
		}
	}
	cells = append(cells, buf[start:])
	s.cells = cells
	return s.finish(len(buf), plain)
}

// simpleQuote returns where the quote at open closes, if that ends a cell of
// printable ASCII with no spaces. Otherwise it returns -1.
func (s *scanner) simpleQuote(open int) int {
	buf := s.buf
	for at := open + 1; at < len(buf); at += wordSize {
		if marks := marksOf(binary.LittleEndian.Uint64(buf[at:at+wordSize]), 0); marks != 0 {
			if i := at + bits.TrailingZeros64(marks)>>3; i+1 < len(buf) && buf[i] == '"' && s.endsCell(buf[i+1]) {
				return i
			}
			break
		}
	}
	return -1
}

// splitQuoted is split for any row. A quote has a meaning only at the start of a cell.
func (s *scanner) splitQuoted() bool {
	buf := s.buf
	s.cells, s.unquoted = s.cells[:0], s.unquoted[:0]
	for i := s.pos; ; i++ {
		if len(s.cells) >= MaxColumns {
			s.err = errWideRow
			return false
		}
		i = s.skipSpaces(i)
		if start := i; i == len(buf) || buf[i] != '"' {
			for i < len(buf) && !s.endsCell(buf[i]) {
				i++
			}
			s.cells = append(s.cells, buf[start:i])
		} else {
			if i = s.takeQuoted(i); i < 0 {
				if s.eof {
					s.err = errOpenQuote
				}
				return false
			}
			if i = s.skipSpaces(i); i < len(buf) && !s.endsCell(buf[i]) {
				s.err = errAfterQuote
				return false
			}
		}
		if i == len(buf) || buf[i] != s.separator {
			row := buf[s.pos:i]
			if !s.finish(i, false) {
				return false
			}
			ends := lineEnds(row)
			if ends > 0 && s.tabs > 0 && s.swallowsRows(row) {
				s.err = errSwallowed
				return false
			}
			s.lines += ends
			return true
		}
	}
}

// swallowsRows reports whether a row of several lines is likelier to be several
// rows. Many programs write tab-separated text with no quoting, so a quote that
// begins one note and another that ends a later one would join them.
func (s *scanner) swallowsRows(row []byte) bool {
	isRow := func(line []byte) bool { return bytes.Count(line, []byte("\t")) == s.tabs }
	if isRow(row[:bytes.IndexAny(row, "\r\n")]) && isRow(row[bytes.LastIndexAny(row, "\r\n")+1:]) {
		return true
	}
	for _, cell := range s.cells {
		if end := bytes.IndexAny(cell, "\r\n"); end >= 0 && bytes.IndexByte(cell, '\t') >= 0 {
			for line := range bytes.FieldsFuncSeq(cell[end:], func(c rune) bool { return c == '\r' || c == '\n' }) {
				if isRow(line) {
					return true
				}
			}
		}
	}
	return false
}

// takeQuoted adds the cell whose quote opens at open, and returns the place after
// its closing quote, or -1 if the buffer has none.
func (s *scanner) takeQuoted(open int) int {
	buf, from := s.buf, len(s.unquoted)
	for start := open + 1; ; {
		length := bytes.IndexByte(buf[start:], '"')
		end := start + length
		switch {
		case length < 0:
			return -1
		case end+1 < len(buf) && buf[end+1] == '"':
			s.unquoted, start = append(s.unquoted, buf[start:end+1]...), end+2
			continue
		case start == open+1:
			s.cells = append(s.cells, buf[start:end])
		default:
			s.unquoted = append(s.unquoted, buf[start:end]...)
			s.cells = append(s.cells, s.unquoted[from:])
		}
		return end + 1
	}
}

func lineEnds(text []byte) int {
	n := bytes.Count(text, []byte("\n"))
	if returns := bytes.Count(text, []byte("\r")); returns > 0 {
		n += returns - bytes.Count(text, []byte("\r\n"))
	}
	return n
}

func (s *scanner) endsCell(c byte) bool { return c == s.separator || c == '\n' || c == '\r' }

func (s *scanner) skipSpaces(i int) int {
	for i < len(s.buf) && s.buf[i] == ' ' {
		i++
	}
	return i
}

// finish accepts the row whose line end, or the end of the buffer, is at end.
// A plain row is printable ASCII with no space at either end of a cell.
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
