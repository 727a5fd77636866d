package pipeline

import (
	"context"
	"fmt"
	"slices"

	"github.com/accrual/accrual/internal/numeric"
	"github.com/accrual/accrual/internal/records"
)

// referenceTolerance is a share of the author's score, or of 1 if that is more.
const referenceTolerance = 1e-5

// checkReference scores a ready table and compares the author's scores in it.
func (m *Model) checkReference(ctx context.Context, name string, data []byte) error {
	spec := RowSpec(m.Summary())
	// An error here is logged, and the table may be patients' rows.
	spec.Columns, spec.Private = slices.Concat(m.Columns, m.Outputs), true
	rows, err := records.ReadRows(name, data, spec)
	if err != nil {
		return err
	}
	if len(rows.IDs) == 0 {
		return fmt.Errorf("%s: the reference table has no rows", name)
	}
	table := numeric.Matrix{Rows: len(rows.IDs), Cols: len(spec.Columns), Float64: rows.Values}
	order := make([]int, len(m.Columns))
	for i := range order {
		order[i] = i
	}
	result, err := m.Score(ctx, Input{Matrix: table, Order: order, Exposure: rows.Exposure}, false)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	for row := range table.Rows {
		if err := result.Err(row); err != nil {
			return fmt.Errorf("%s: row %d: %w", name, row+1, err)
		}
		for k, output := range m.Outputs {
			got, want := result.Outputs[row*len(m.Outputs)+k], table.At(row, len(m.Columns)+k)
			if !near(got, want, referenceTolerance, 1) {
				return fmt.Errorf("%s: row %d: %s is %.8g here and %.8g in the reference; check the stage's file, inputs and zero_is_missing",
					name, row+1, output, got, want)
			}
		}
	}
	return nil
}
