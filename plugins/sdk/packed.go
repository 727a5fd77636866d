//go:build !(mips || mips64 || ppc64 || s390x)

package sdk

import (
	"fmt"
	"unsafe"

	pluginv1 "github.com/accrual/accrual/gen/accrual/plugin/v1"
)

// recast views memory as another element type. The wire form of numbers is
// little-endian, and so is every processor that this file builds for.
func recast[To, From byte | float32 | float64](s []From) []To {
	n := len(s) * int(unsafe.Sizeof(From(0))) / int(unsafe.Sizeof(To(0)))
	if n == 0 {
		return nil
	}
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(s))), n)
}

// unpack checks a matrix against its stated shape.
func unpack(m *pluginv1.Matrix, exposure []byte, columns int) (Batch, error) {
	b := Batch{Rows: int(m.GetRows()), Exposure: recast[float64](exposure)}
	if m.GetPrecision() == pluginv1.Precision_PRECISION_FLOAT32 {
		b.Float32 = recast[float32](m.GetValues())
	} else {
		b.Float64 = recast[float64](m.GetValues())
	}
	if n := len(b.Float32) + len(b.Float64); int(m.GetColumns()) != columns || n != b.Rows*columns {
		return Batch{}, fmt.Errorf("the matrix has %d values in %d columns, and %d rows of %d columns were expected",
			n, m.GetColumns(), b.Rows, columns)
	}
	if b.Exposure != nil && len(b.Exposure) != b.Rows {
		return Batch{}, fmt.Errorf("%d exposures for %d rows", len(b.Exposure), b.Rows)
	}
	return b, nil
}
