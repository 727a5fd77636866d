package parquet

import (
	"fmt"

	"github.com/accrual/accrual/internal/records/table/cell"
)

// Rows moves through a file. It reads a column only once that is asked for.
type Rows struct {
	file *File
	// columns has an entry for each field, and asked those that are not nil.
	columns, asked []*column
	group          int
	// inGroup and line count from 1, in the row group and in the file.
	inGroup int64
	line    int
	err     error
}

// Rows starts before the first row.
func (f *File) Rows() *Rows { return &Rows{file: f, columns: make([]*column, len(f.Fields))} }

// Next moves to the next row. After false, check Err.
func (r *Rows) Next() bool {
	groups := r.file.groups
	for r.group < len(groups) && r.inGroup == groups[r.group].NumRows {
		r.group, r.inGroup = r.group+1, 0
	}
	if r.group == len(groups) || r.err != nil {
		return false
	}
	r.inGroup++
	r.line++
	size := 0
	for _, c := range r.asked {
		r.advance(c, r.inGroup == 1)
		size += len(c.cell)
	}
	if size > cell.MaxRowBytes {
		r.err = cell.ErrLongRow
	}
	return r.err == nil
}

func (r *Rows) advance(c *column, first bool) {
	var err error
	if first {
		err = c.start(&r.file.groups[r.group])
	}
	if err == nil {
		err = c.next()
	}
	if err != nil && r.err == nil {
		c.cell, r.err = nil, fmt.Errorf("column %q: %w", c.field.Name, err)
	}
}

// Ask has a column read from this row on.
func (r *Rows) Ask(i int) error {
	field := &r.file.Fields[i]
	if field.Unreadable != nil {
		return fmt.Errorf("column %q %w", field.Name, field.Unreadable)
	}
	if r.columns[i] == nil {
		c := &column{file: r.file, field: field}
		r.columns[i], r.asked = c, append(r.asked, c)
		for row := int64(0); row < r.inGroup && r.err == nil; row++ {
			r.advance(c, row == 0)
		}
	}
	return nil
}

// Cell returns a cell's text, which is valid until Next. A null has none.
func (r *Rows) Cell(i int) []byte {
	if r.columns[i] == nil {
		if err := r.Ask(i); err != nil {
			r.err = err
			return nil
		}
	}
	return r.columns[i].cell
}

// IsNumber reports whether a column holds numbers.
func (r *Rows) IsNumber(i int) bool { return r.file.Fields[i].Number }

// Line is the number of this row, from 1.
func (r *Rows) Line() int { return r.line }

// Err returns what ended the rows early, if anything did.
func (r *Rows) Err() error { return r.err }
