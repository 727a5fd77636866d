// Package numeric holds the packed matrix that travels from a request to a
// plugin, and the arithmetic that the server and the plugins share.
package numeric

import "math"

// Matrix is rows of numbers, one after another, in exactly one of Float32 and
// Float64. NaN is a missing value.
type Matrix struct {
	Rows, Cols int
	Float32    []float32
	Float64    []float64
}

// At returns one element.
func (m Matrix) At(row, col int) float64 {
	if m.Float64 != nil {
		return m.Float64[row*m.Cols+col]
	}
	return float64(m.Float32[row*m.Cols+col])
}

// Bytes returns the elements in their wire form, without copying them.
func (m Matrix) Bytes() []byte {
	if m.Float64 != nil {
		return Bytes(m.Float64)
	}
	return Bytes(m.Float32)
}

// Take returns a copy of the given rows.
func (m Matrix) Take(rows []int) Matrix {
	return Matrix{len(rows), m.Cols, TakeRows(m.Float32, m.Cols, rows), TakeRows(m.Float64, m.Cols, rows)}
}

// Take returns a copy of the values at the given places, or nil for nil.
func Take[T any, Place int | uint32](values []T, places []Place) []T {
	if values == nil {
		return nil
	}
	out := make([]T, len(places))
	for i, at := range places {
		out[i] = values[at]
	}
	return out
}

// TakeRows returns a copy of the given rows of values, or nil for nil.
func TakeRows[T any](values []T, width int, rows []int) []T {
	if values == nil {
		return nil
	}
	out := make([]T, 0, len(rows)*width)
	for _, r := range rows {
		out = append(out, values[r*width:(r+1)*width]...)
	}
	return out
}

// Narrow appends values to out as float32s. It reports false if that would change one.
func Narrow(out []float32, values []float64) (_ []float32, exact bool) {
	for _, v := range values {
		if float64(float32(v)) != v && !math.IsNaN(v) {
			return out, false
		}
		out = append(out, float32(v))
	}
	return out, true
}

// OutOfRange reports whether v is infinite, or would be as a float32.
func OutOfRange(v float64) bool { return math.Abs(v) > math.MaxFloat32 }

// AnyOutOfRange reports whether [OutOfRange] holds for an element.
func (m Matrix) AnyOutOfRange() bool {
	for _, v := range m.Float64 {
		if OutOfRange(v) {
			return true
		}
	}
	// This scan is on the path of every bulk request, so it takes two float32s
	// at a time. Subtracting 1 sets the top bit of a half only when the half is
	// 0 or the half below it was.
	const signless, infinity, one, top = 0x7fffffff7fffffff, 0x7f8000007f800000, 0x100000001, 0x8000000080000000
	var found uint64
	pairs := View[uint64](Bytes(m.Float32))
	for ; len(pairs) >= 4; pairs = pairs[4:] {
		found |= (pairs[0]&signless ^ infinity - one) | (pairs[1]&signless ^ infinity - one) |
			(pairs[2]&signless ^ infinity - one) | (pairs[3]&signless ^ infinity - one)
	}
	for _, v := range m.Float32[len(m.Float32)&^7:] {
		if OutOfRange(float64(v)) {
			return true
		}
	}
	return found&top != 0
}
