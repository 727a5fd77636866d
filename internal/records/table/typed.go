package table

import (
	"fmt"

	"github.com/accrual/accrual/internal/records/table/parquet"
)

// typedRows are the rows of a format whose cells have types. Cell gives a date
// as ISO 8601 and a number with a decimal point, so that neither is ambiguous.
type typedRows interface {
	Next() bool
	Cell(column int) []byte
	IsNumber(column int) bool
	Line() int
	Err() error
}

func (r *Reader) openParquet() error {
	data, size, err := r.input.random()
	var file *parquet.File
	if err == nil {
		file, err = parquet.Open(data, size)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", r.source.Name, err)
	}
	if len(file.Fields) == 0 {
		return r.errEmpty()
	}
	rows := file.Rows()
	r.typed, r.ask, r.layout.lines = rows, rows.Ask, -1
	r.restart = func() (typedRows, error) { return file.Rows(), nil }
	names := make([][]byte, len(file.Fields))
	r.unreadable = map[int]bool{}
	for i, field := range file.Fields {
		names[i], r.unreadable[i] = []byte(field.Name), field.Unreadable != nil
	}
	r.setHeader(names)
	return nil
}

func (r *Reader) nextTyped() bool {
	previous := r.typed.Line()
	if r.Bare = 0; !r.typed.Next() {
		r.input.meter.finish()
		return false
	}
	r.Bare = r.typed.Line() - previous - 1
	return true
}

// rereadTyped is reread for typed rows. A cell that is a number says nothing of
// how the text beside it is written, and is left empty.
func (r *Reader) rereadTyped(columns []int, visit func(line int, cells [][]byte) bool) error {
	rows, err := r.restart()
	if err != nil {
		return err
	}
	cells := make([][]byte, len(r.Header))
	for rows.Next() {
		for _, i := range columns {
			if cells[i] = nil; !rows.IsNumber(i) {
				cells[i] = rows.Cell(i)
			}
		}
		if !visit(rows.Line(), cells) {
			return nil
		}
	}
	return r.placed(rows.Line(), rows.Err())
}
