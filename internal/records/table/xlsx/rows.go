package xlsx

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"

	"github.com/accrual/accrual/internal/records/table/cell"
)

// The size of a sheet.
const (
	maxColumns = 1 << 14
	maxRows    = 1 << 20
)

// Rows moves through the rows of a sheet that hold something.
type Rows struct {
	book   *Workbook
	stream *stream
	line   int
	// cells has an entry for each column so far, and filled lists this row's in order.
	cells  []value
	filled []int
	text   []byte
	err    error
}

type value struct {
	text   []byte
	number bool
	// unsaved marks a formula whose result is not in the file.
	unsaved bool
}

// Rows starts before a sheet's first row.
func (w *Workbook) Rows(sheet Sheet) (*Rows, error) {
	if !w.loaded {
		if err := cmp.Or(w.readStyles(), w.readShared()); err != nil {
			return nil, err
		}
		w.loaded = true
	}
	s, err := w.stream(sheet.part, maxSheetBytes)
	if err != nil {
		return nil, err
	}
	return &Rows{book: w, stream: s}, nil
}

// Next moves to the next row. After false, check Err.
func (r *Rows) Next() bool {
	for _, i := range r.filled {
		r.cells[i] = value{}
	}
	for r.filled = r.filled[:0]; r.err == nil && len(r.filled) == 0; {
		start, err := r.stream.find("row")
		if errors.Is(err, io.EOF) {
			return false
		}
		if r.err = err; err == nil {
			r.err = r.readRow(start)
		}
	}
	return r.err == nil
}

func attribute(e xml.StartElement, name string) string {
	for _, a := range e.Attr {
		if a.Name.Local == name && a.Name.Space == "" {
			return a.Value
		}
	}
	return ""
}

func (r *Rows) readRow(start xml.StartElement) error {
	r.line++
	if number := attribute(start, "r"); number != "" {
		n, err := strconv.Atoi(number)
		if err != nil || n < r.line {
			return errDamaged
		}
		r.line = n
	}
	if r.line > maxRows {
		return fmt.Errorf("the sheet has more than %d rows: save the table as CSV or Parquet", maxRows)
	}
	r.text = r.text[:0]
	for column, size := -1, 0; ; {
		token, err := r.stream.within()
		if end, ok := token.(xml.EndElement); err != nil || ok && end.Name.Local == "row" {
			return err
		}
		c, ok := token.(xml.StartElement)
		if !ok || c.Name.Local != "c" {
			continue
		}
		previous := column
		if column = columnOf(attribute(c, "r"), previous+1); column <= previous || column >= maxColumns {
			return errDamaged
		}
		v, err := r.readCell(c)
		if err != nil {
			return err
		}
		if size += len(v.text); size > cell.MaxRowBytes {
			return cell.ErrLongRow
		}
		if len(v.text) > 0 || v.unsaved {
			r.cells = append(r.cells, make([]value, max(0, column+1-len(r.cells)))...)
			r.cells[column], r.filled = v, append(r.filled, column)
		}
	}
}

// columnOf reads the letters of a reference such as AB12, which may be left out.
func columnOf(reference string, otherwise int) int {
	n := 0
	for i := 0; i < len(reference) && reference[i]|' '-'a' < 26 && n <= maxColumns; i++ {
		n = 26*n + int(reference[i]|' '-'a') + 1
	}
	if n == 0 {
		return otherwise
	}
	return n - 1
}

func (r *Rows) readCell(c xml.StartElement) (v value, err error) {
	from, kind, formula := len(r.text), attribute(c, "t"), false
	if r.text, formula, err = r.stream.content(r.text, "c"); err != nil {
		return v, err
	}
	stored := bytes.TrimSpace(r.text[from:])
	switch {
	case len(stored) == 0:
		v.unsaved = formula && kind != "str" && kind != "inlineStr"
	case kind == "s":
		shared := &r.book.shared
		n, err := strconv.Atoi(string(stored))
		if err != nil || n < 0 || n >= len(shared.ends)-1 {
			return v, errDamaged
		}
		v.text = shared.data[shared.ends[n]:shared.ends[n+1]]
	case kind == "b":
		r.text = strconv.AppendBool(r.text[:from], string(stored) == "1" || string(stored) == "true")
		v.text = r.text[from:]
	case kind == "" || kind == "n":
		return r.readNumber(string(stored), attribute(c, "s")), nil
	default:
		v.text = bytes.TrimSpace(unescape(stored))
	}
	return v, nil
}

func (r *Rows) readNumber(stored, styleNumber string) value {
	var s style
	if n, _ := strconv.Atoi(styleNumber); n >= 0 && n < len(r.book.styles) {
		s = r.book.styles[n]
	}
	from, number := len(r.text), false
	switch v, err := strconv.ParseFloat(stored, 64); {
	case err != nil || math.IsNaN(v):
		r.text = append(r.text, stored...)
	case (s.date || s.clock) && math.Abs(v) < lastSerial:
		r.text = s.appendSerial(r.text, v, r.book.from1904)
	default:
		r.text, number = s.appendNumber(r.text, stored, v), true
	}
	return value{text: r.text[from:], number: number}
}

// Span returns this row's first column that holds something, and one past its last.
func (r *Rows) Span() (from, to int) { return r.filled[0], r.filled[len(r.filled)-1] + 1 }

// Peek returns a cell's text, which is valid until Next.
func (r *Rows) Peek(i int) []byte {
	if i >= len(r.cells) {
		return nil
	}
	return r.cells[i].text
}

// Cell is Peek for a cell whose value is needed. A formula with no result ends the rows.
func (r *Rows) Cell(i int) []byte {
	if i < len(r.cells) && r.cells[i].unsaved && r.err == nil {
		r.err = fmt.Errorf("column %d holds a formula whose result was never saved: open the workbook in a spreadsheet and save it", i+1)
	}
	return r.Peek(i)
}

// IsNumber reports whether a cell holds a number, which is written with a decimal point.
func (r *Rows) IsNumber(i int) bool { return i < len(r.cells) && r.cells[i].number }

// Line is the number that the spreadsheet shows for this row.
func (r *Rows) Line() int { return r.line }

// Err returns what ended the rows early, if anything did.
func (r *Rows) Err() error { return r.err }
