// Package table reads tables as people and their tools save them: delimited text,
// Parquet and xlsx, gzipped or not. It also reads the numbers and dates in their
// cells. What a file leaves ambiguous is an error that names the place and the
// flag that settles it.
package table

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
)

// Options settle what a file may leave open.
type Options struct {
	// DateOrder is "dmy" or "mdy". Without one, the file's own dates settle it.
	DateOrder string
	// Decimal is "point" or "comma". Without one, the file's own numbers settle it.
	Decimal string
	// Encoding is a name such as windows-1252. The default is UTF-8, and a
	// byte-order mark overrides either.
	Encoding string
	// Private is for a table whose errors may be logged and whose cells may identify
	// a patient. No error then shows a cell, nor the header, which may be a first row.
	Private bool
	// Progress, if set, is called now and then with how many more bytes of the
	// file, as it is stored, have been read.
	Progress func(bytes int64)
}

// Check returns an error for an option that has no meaning.
func (o Options) Check() error {
	_, orderErr := dateOrder.choose(o.DateOrder)
	_, markErr := decimalMark.choose(o.Decimal)
	_, encodingErr := o.encoding()
	return cmp.Or(orderErr, markErr, encodingErr)
}

// Reader reads one table, row by row.
type Reader struct {
	// Header holds the columns' names.
	Header []string
	// Bare is how many rows of only separators came just before this row, or
	// before the end.
	Bare int

	// rows reads delimited text. For any other format typed is set, and restart
	// gives its rows anew.
	rows    scanner
	typed   typedRows
	restart func() (typedRows, error)
	// ask and unreadable are set for a format that reads only the columns in use.
	ask        func(column int) error
	unreadable map[int]bool

	source  Source
	options Options
	layout  layout
	input   *input
	// head is the top of a pipe: all of it that can be read again.
	head []byte
	// named is the number of columns up to the last that has a name.
	named   int
	columns [len(forms)]map[string]int
	// takenBy holds the name that each column has matched.
	takenBy []string

	conventions
	aside conventions
}

// Open tells a table's format by its content, and reads its header. The names that
// the caller expects tell the header from a title above it, and choose among a
// workbook's sheets.
func Open(source Source, o Options, expected []string) (*Reader, error) {
	if err := o.Check(); err != nil {
		return nil, err
	}
	r := &Reader{source: source, options: o}
	r.order, _ = dateOrder.choose(o.DateOrder)
	r.mark, _ = decimalMark.choose(o.Decimal)
	r.aside = r.conventions
	var err error
	if r.input, err = openInput(source, o.Progress); err != nil {
		return nil, err
	}
	switch r.input.format {
	case parquetFormat:
		err = r.openParquet()
	case workbookFormat:
		err = r.openWorkbook(expected)
	default:
		err = r.openDelimited(expected)
	}
	if err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

// ErrEmpty is the cause of Open's error for a file or sheet with nothing in it.
var ErrEmpty = errors.New("is empty: it needs a header that names its columns")

func (r *Reader) errEmpty() error { return fmt.Errorf("%s %w", r.source.Name, ErrEmpty) }

// Close releases the file.
func (r *Reader) Close() { r.input.close() }

// Titles is the number of rows with text above the header, which are skipped.
func (r *Reader) Titles() int { return r.layout.titles }

// Next moves to the next row that is not blank. After false, check Err.
func (r *Reader) Next() bool {
	if r.typed != nil {
		return r.nextTyped()
	}
	for r.Bare = 0; r.rows.scan(); {
		cells := r.rows.cells
		if blank(cells) {
			if len(cells) == len(r.Header) {
				r.Bare++
			}
			continue
		}
		if len(cells) == len(r.Header) && len(cells) == r.named {
			return true
		}
		switch {
		case len(cells) < r.named:
			r.rows.err = fmt.Errorf("the row has %d of the header's %d columns: complete it, or export the file again if it was cut short", len(cells), r.named)
		case len(cells) > len(r.Header) || !blank(cells[r.named:]):
			r.rows.err = fmt.Errorf("the row has %d columns, but the header names %d: put quotes around a value that contains %q", len(cells), r.named, r.layout.separator)
		}
		return r.rows.err == nil
	}
	return false
}

// Err returns what ended the rows early, if anything did.
func (r *Reader) Err() error {
	if r.typed != nil {
		return r.placed(r.Line(), r.typed.Err())
	}
	return r.placed(r.Line(), r.rows.err)
}

func (r *Reader) placed(line int, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", r.Place(line), err)
}

// Unended reports whether the last row read had no line end.
func (r *Reader) Unended() bool { return r.rows.unended }

// Cell returns a cell of this row, valid until Next. Column -1 is empty. So is a
// cell that cannot be read, which ends the rows with an error.
func (r *Reader) Cell(column int) []byte { return r.cell(column, (*Reader).otherCell) }

// cell takes its slow path as a parameter, which lets the compiler inline Cell.
func (r *Reader) cell(column int, other func(*Reader, int) []byte) []byte {
	if uint(column) < uint(len(r.rows.cells)) {
		return r.rows.cells[column]
	}
	return other(r, column)
}

func (r *Reader) otherCell(column int) []byte {
	if column < 0 || r.typed == nil {
		return nil
	}
	return r.typed.Cell(column)
}

// Line is the line on which this row begins, or its number in a sheet or a Parquet file.
func (r *Reader) Line() int {
	if r.typed != nil {
		return r.typed.Line()
	}
	return r.rows.line
}

// HeaderLine is the line on which the header begins. In Parquet it is 0.
func (r *Reader) HeaderLine() int { return r.layout.lines + 1 }

// Place returns FILE:LINE or FILE[SHEET]:ROW. Line 0 is the file as a whole.
func (r *Reader) Place(line int) string {
	if line == 0 {
		return r.source.Name
	}
	return fmt.Sprintf("%s:%d", r.source.Name, line)
}

// Fault returns an error for a cell of this row. The cause's text follows the
// cell's value in a sentence.
func (r *Reader) Fault(column int, cause error) error {
	// A cell that could not be read is empty, which is not its fault.
	if r.typed != nil && r.typed.Err() != nil {
		return r.Err()
	}
	if r.options.Private {
		return fmt.Errorf("%s: column %q: the value %w", r.Place(r.Line()), r.Header[column], cause)
	}
	return fmt.Errorf("%s: column %q: %.40q %w", r.Place(r.Line()), r.Header[column], r.Cell(column), cause)
}

func (r *Reader) headerErrorf(format string, args ...any) error {
	return errors.New(r.Place(r.HeaderLine()) + ": " + fmt.Sprintf(format, args...))
}

// List gives the first few of some names, for a message.
func List(names []string) string {
	const shown = 8
	var quoted []string
	for _, name := range names[:min(shown, len(names))] {
		quoted = append(quoted, fmt.Sprintf("%.40q", name))
	}
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(quoted, ", "), len(names)-shown)
	}
	return strings.Join(quoted, ", ")
}

var missingWords = [...]string{"NA", "N/A", "NaN", "NULL", "None", "#N/A", "<NA>", "NaT", `\N`, ".", "?"}

// Missing reports whether a cell is empty or a word for no value.
func Missing(cell []byte) bool {
	if len(cell) == 0 || len(cell) > 4 || cell[0]-'0' <= 9 {
		return len(cell) == 0
	}
	for _, word := range missingWords {
		if len(word) == len(cell) && strings.EqualFold(word, string(cell)) {
			return true
		}
	}
	return false
}
