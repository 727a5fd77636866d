//go:build !(mips || mips64 || ppc64 || s390x)

package numeric

import "unsafe"

// The wire form of numbers is little-endian, and so is the memory of every
// processor that this file builds for.

// Number is an element type with a packed form.
type Number interface {
	~int8 | ~int16 | ~int32 | ~int64 | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~float32 | ~float64
}

// View returns the whole numbers in b, sharing its memory. It returns nil when
// there are none.
func View[T Number](b []byte) []T {
	n := len(b) / int(unsafe.Sizeof(T(0)))
	if n == 0 {
		return nil
	}
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(b))), n)
}

// Bytes returns the packed form of values, sharing their memory.
func Bytes[T Number](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(T(0))))
}
