package client

import (
	"encoding/binary"
	"fmt"
	"math"

	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
)

// NewTable packs values, which hold one row after another in the order of
// columns. NaN is a missing value.
func NewTable[T float32 | float64](columns []string, values []T) (*accrualv1.Table, error) {
	if len(columns) == 0 || len(values)%len(columns) != 0 {
		return nil, fmt.Errorf("%d values do not make whole rows of %d columns", len(values), len(columns))
	}
	table := &accrualv1.Table{Columns: columns, Rows: uint32(len(values) / len(columns))}
	switch values := any(values).(type) {
	case []float32:
		packed := make([]byte, 0, 4*len(values))
		for _, v := range values {
			packed = binary.LittleEndian.AppendUint32(packed, math.Float32bits(v))
		}
		table.Values = &accrualv1.Table_Float32{Float32: packed}
	case []float64:
		packed := make([]byte, 0, 8*len(values))
		for _, v := range values {
			packed = binary.LittleEndian.AppendUint64(packed, math.Float64bits(v))
		}
		table.Values = &accrualv1.Table_Float64{Float64: packed}
	}
	return table, nil
}
