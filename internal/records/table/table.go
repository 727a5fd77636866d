// Package table reads delimited text as people and spreadsheets save it, and
// the numbers and dates in its cells. What a file leaves ambiguous is an error
// that names the place and the flag that settles it.
package table

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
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
	// Progress, if set, is called now and then with how many more bytes of the
	// file, as it is stored, have been read.
	Progress func(bytes int64)
}

// Check returns an error for an option that has no meaning.
func (o Options) Check() error {
	_, orderErr := dateOrder.choose(o.DateOrder)
	_, markErr := decimalMark.choose(o.Decimal)
	_, encodingErr := o.decoder()
	return cmp.Or(orderErr, markErr, encodingErr)
}

func (o Options) decoder() (transform.Transformer, error) {
	encoding, err := htmlindex.Get(cmp.Or(o.Encoding, "utf-8"))
	if err != nil {
		return nil, fmt.Errorf("--encoding %q is not known: use a name such as utf-8, utf-16le, windows-1252 or latin1", o.Encoding)
	}
	if encoding == unicode.UTF8 {
		// The decoder would replace bad bytes, and so could merge two ids. The
		// scanner refuses them instead.
		return unicode.BOMOverride(transform.Nop), nil
	}
	return unicode.BOMOverride(encoding.NewDecoder()), nil
}

// Reader reads one table, row by row.
type Reader struct {
	// Header holds the columns' names.
	Header []string
	// Bare is how many rows of only separators came just before this row, or
	// before the end.
	Bare int

	rows    scanner
	source  Source
	options Options
	layout  layout
	file    io.Closer
	// head is the top of a pipe: all of it that can be read again.
	head []byte
	// named is the number of columns up to the last that has a name.
	named   int
	columns [len(forms)]map[string]int
	// takenBy holds the name that each column has matched.
	takenBy []string

	order, mark convention
}

// Open reads a table's header. The names that the caller expects tell the
// header from a title above it.
func Open(source Source, o Options, expected []string) (*Reader, error) {
	if err := o.Check(); err != nil {
		return nil, err
	}
	r := &Reader{source: source, options: o}
	r.order, _ = dateOrder.choose(o.DateOrder)
	r.mark, _ = decimalMark.choose(o.Decimal)
	text, file, err := r.open()
	if err != nil {
		return nil, err
	}
	r.file = file
	if err := r.readHeader(text, expected); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

func (r *Reader) open() (io.Reader, io.Closer, error) {
	decoder, err := r.options.decoder()
	if err != nil {
		return nil, nil, err
	}
	file, err := r.source.Open()
	if err != nil {
		return nil, nil, err
	}
	return transform.NewReader(bufio.NewReaderSize(file, 64<<10), decoder), file, nil
}

func (r *Reader) readHeader(text io.Reader, expected []string) error {
	head, err := io.ReadAll(io.LimitReader(text, headBytes))
	if err != nil {
		return fmt.Errorf("%s: %w", r.source.Name, err)
	}
	for magic, format := range map[string]string{"PK\x03\x04": "a workbook or zip file", "\x1f\x8b": "compressed", "PAR1\x15": "Parquet", "\xd0\xcf\x11\xe0": "a workbook"} {
		if bytes.HasPrefix(head, []byte(magic)) {
			return fmt.Errorf("%s is %s: save the table as CSV", r.source.Name, format)
		}
	}
	whole := head
	if len(head) == headBytes {
		whole = head[:bytes.LastIndexAny(head, "\r\n")+1]
		if len(whole) == 0 {
			return fmt.Errorf("%s:1: no header ends within the first %d MiB", r.source.Name, headBytes>>20)
		}
	}
	r.layout = findLayout(whole[:len(whole):len(whole)], expected)
	if r.source.Pipe {
		r.head = whole
	}
	r.rows = scanner{source: io.MultiReader(bytes.NewReader(head[r.layout.offset:]), text), separator: r.layout.separator, lines: r.layout.lines}
	if !r.rows.scan() || blank(r.rows.cells) {
		return cmp.Or(r.Err(), fmt.Errorf("%s is empty: it needs a header that names its columns", r.source.Name))
	}
	for i, cell := range r.rows.cells {
		r.Header = append(r.Header, string(cell))
		if len(cell) > 0 {
			r.named = i + 1
		}
	}
	r.indexHeader()
	return nil
}

// Close releases the file.
func (r *Reader) Close() { _ = r.file.Close() }

// Titles is the number of rows with text above the header, which are skipped.
func (r *Reader) Titles() int { return r.layout.titles }

// Next moves to the next row that is not blank. After false, check Err.
func (r *Reader) Next() bool {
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
	if r.rows.err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", r.Place(r.Line()), r.rows.err)
}

// Unended reports whether the last row read had no line end.
func (r *Reader) Unended() bool { return r.rows.unended }

// Cell returns a cell of this row, valid until Next. Column -1 is empty.
func (r *Reader) Cell(column int) []byte {
	if column < 0 {
		return nil
	}
	return r.rows.cells[column]
}

// Line is the line on which this row begins.
func (r *Reader) Line() int { return r.rows.line }

// HeaderLine is the line on which the header begins.
func (r *Reader) HeaderLine() int { return r.layout.lines + 1 }

// Place returns FILE:LINE.
func (r *Reader) Place(line int) string { return fmt.Sprintf("%s:%d", r.source.Name, line) }

// Fault returns an error for a cell of this row. The cause's text follows the
// cell's value in a sentence.
func (r *Reader) Fault(column int, cause error) error {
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
