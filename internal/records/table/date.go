package table

import (
	"bytes"

	"github.com/accrual/accrual/internal/dates"
)

// Dates names the columns that share one order of day and month.
func (r *Reader) Dates(columns ...int) { r.order.columns = present(columns) }

func present(columns []int) []int {
	var kept []int
	for _, column := range columns {
		if column >= 0 {
			kept = append(kept, column)
		}
	}
	return kept
}

// Date reads a cell of this row. A missing date is 0.
func (r *Reader) Date(column int) (dates.Date, error) {
	cell := r.Cell(column)
	if d := dates.ISO(cell); d != 0 {
		return d, nil
	}
	if Missing(cell) || bytes.HasPrefix(cell, []byte("0000-00-00")) {
		return 0, r.Err()
	}
	reading, err := dates.Spelt(cell)
	if err != nil {
		return 0, r.Fault(column, err)
	}
	return decide(r, &r.order, column, dateReadings(reading), func(cell []byte) readings[dates.Date] {
		reading, _ := dates.Spelt(cell)
		return dateReadings(reading)
	})
}

func dateReadings(d dates.Reading) readings[dates.Date] {
	return readings[dates.Date]{[2]dates.Date{d.DayFirst, d.MonthFirst}, [2]bool{d.DayFirst != 0, d.MonthFirst != 0}}
}
