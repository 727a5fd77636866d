// Package tables writes the simulator's files: typed rows as CSV, TSV, Parquet
// or xlsx, and plain streams, each gzipped or not.
package tables

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"
)

// File is a new private file with a buffer.
type File struct {
	*bufio.Writer
	// Path is where it lies.
	Path string
	// closers is in the order of closing.
	closers []io.Closer
}

// Create makes a file that must not exist. Compressed, its name gains ".gz".
func Create(path string, compressed bool) (*File, error) {
	if compressed {
		path += ".gz"
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, err
	}
	const size = 256 << 10
	if compressed {
		zipper := gzip.NewWriter(file)
		return &File{bufio.NewWriterSize(zipper, size), path, []io.Closer{zipper, file}}, nil
	}
	return &File{bufio.NewWriterSize(file, size), path, []io.Closer{file}}, nil
}

// Close reports any write that failed, too.
func (f *File) Close() error {
	err := f.Flush()
	for _, closer := range f.closers {
		err = errors.Join(err, closer.Close())
	}
	return err
}

type kind int

const (
	text kind = iota
	integer
	number
	boolean
	date
	datetime
	// moment is a date, with a time unless that is midnight.
	moment
)

type column struct {
	name string
	kind kind
	// fixed is the value of every row, if the caller gives none.
	fixed *Cell
}

// Cell is a value of its column's type. The zero Cell is empty.
type Cell struct {
	text    string
	integer int64
	number  float64
	set     bool
}

// Text returns a cell of text, which is empty for "".
func Text(s string) Cell { return Cell{text: s, set: s != ""} }

// Int returns a cell for an int column.
func Int[T ~int | ~int64](n T) Cell { return Cell{integer: int64(n), set: true} }

// Number returns a cell for a number column.
func Number(x float64) Cell { return Cell{number: x, set: true} }

// Bool returns a cell for a bool column.
func Bool(b bool) Cell {
	if b {
		return Int(1)
	}
	return Int(0)
}

// Time returns a cell for a date, datetime or moment column.
func Time(t time.Time) Cell { return Int(t.Unix()) }

func (c *Cell) time() time.Time { return time.Unix(c.integer, 0).UTC() }

const secondsPerDay = 24 * 60 * 60

// timed reports whether a cell shows a time of day.
func (c *Cell) timed(k kind) bool {
	return k == datetime || k == moment && c.integer%secondsPerDay != 0
}

// encoder writes rows in one file format.
type encoder interface {
	write(row []Cell) error
	// finish completes the file, and must be called even after an error.
	finish(complete bool) error
}

// Table is a table being written.
type Table struct {
	file    *File
	encoder encoder
	row     []Cell
	// given holds the columns that Write fills.
	given []int
	err   error
}

// Formats returns the names of the file formats, which are their extensions too.
func Formats() []string { return []string{"csv", "tsv", "parquet", "xlsx"} }

// New starts the table path.format. Its columns are words of the form
// name[:type][=[value]], where the types are text (the default), int, number,
// bool, date, datetime and moment. A column with = is the same in every row:
// empty, or the int given.
func New(path, format string, compressed bool, columns string) (*Table, error) {
	t := &Table{}
	parsed, err := parseColumns(columns)
	if err != nil {
		return nil, err
	}
	t.row = make([]Cell, len(parsed))
	for i, c := range parsed {
		if c.fixed == nil {
			t.given = append(t.given, i)
		} else {
			t.row[i] = *c.fixed
		}
	}
	if t.file, err = Create(path+"."+format, compressed); err != nil {
		return nil, err
	}
	switch format {
	case "parquet":
		t.encoder = newParquet(t.file, parsed)
	case "xlsx":
		t.encoder, t.err = newSheet(t.file, parsed)
	case "tsv":
		t.encoder = newDelimited(t.file, parsed, '\t')
	default:
		t.encoder = newDelimited(t.file, parsed, ',')
	}
	return t, nil
}

func parseColumns(words string) (columns []column, err error) {
	kinds := map[string]kind{"": text, "int": integer, "number": number, "bool": boolean, "date": date, "datetime": datetime, "moment": moment}
	for word := range strings.FieldsSeq(words) {
		head, value, fixed := strings.Cut(word, "=")
		name, typeName, _ := strings.Cut(head, ":")
		k, known := kinds[typeName]
		c := column{name: name, kind: k}
		if fixed {
			c.fixed = &Cell{set: value != ""}
		}
		if value != "" {
			c.fixed.integer, err = strconv.ParseInt(value, 10, 64)
		}
		if !known || err != nil {
			return nil, fmt.Errorf("cannot read the column %q", word)
		}
		columns = append(columns, c)
	}
	return columns, nil
}

// Write adds a row, given a cell for each column that is not fixed. After an
// error it does nothing.
func (t *Table) Write(cells ...Cell) {
	if t.err != nil {
		return
	}
	if len(cells) != len(t.given) {
		t.err = fmt.Errorf("a row has %d cells for %d columns", len(cells), len(t.given))
		return
	}
	for i, at := range t.given {
		t.row[at] = cells[i]
	}
	t.err = t.encoder.write(t.row)
}

// Path returns where the table lies.
func (t *Table) Path() string { return t.file.Path }

// Err returns the first error in writing.
func (t *Table) Err() error {
	if t.err != nil {
		return fmt.Errorf("%s: %w", t.Path(), t.err)
	}
	return nil
}

// Close releases the table. Unless complete is set, its file may be left unfinished.
func (t *Table) Close(complete bool) error {
	t.err = errors.Join(t.err, t.encoder.finish(complete && t.err == nil), t.file.Close())
	return t.Err()
}
