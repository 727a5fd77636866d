// Package cell holds what the typed table formats share: the text that stands for
// a number or a time, and the limit on a row.
package cell

import (
	"fmt"
	"math"
	"strconv"
	"time"
)

// MaxRowBytes bounds the text of a row.
const MaxRowBytes = 16 << 20

// ErrLongRow is the error for a row over MaxRowBytes.
var ErrLongRow = fmt.Errorf("the row is longer than %d MiB", MaxRowBytes>>20)

// AppendFloat writes a whole number exactly, and any other with the fewest digits
// that tell it from its neighbours of that many bits. NaN is no text.
func AppendFloat(dst []byte, v float64, bits int) []byte {
	switch size := math.Abs(v); {
	case math.IsNaN(v):
		return dst
	case size < 1<<63 && v == math.Trunc(v):
		return strconv.AppendInt(dst, int64(v), 10)
	case size < 1e-7 || size >= 1<<63:
		return strconv.AppendFloat(dst, v, 'e', -1, bits)
	}
	return strconv.AppendFloat(dst, v, 'f', -1, bits)
}

// AppendDate writes the day, as 2019-03-04.
func AppendDate(dst []byte, t time.Time) []byte {
	year, month, day := t.Date()
	if year < 0 || year > 9999 {
		return t.AppendFormat(dst, time.DateOnly)
	}
	dst = appendPair(appendPair(dst, year/100), year%100)
	return appendPair(append(appendPair(append(dst, '-'), int(month)), '-'), day)
}

// AppendClock writes the time of day, as 10:30:00 or 10:30:00.25.
func AppendClock(dst []byte, t time.Time) []byte {
	hour, minute, second := t.Clock()
	dst = appendPair(append(appendPair(append(appendPair(dst, hour), ':'), minute), ':'), second)
	if t.Nanosecond() != 0 {
		dst = t.AppendFormat(dst, ".999999999")
	}
	return dst
}

// AppendTime writes the day and the time of day.
func AppendTime(dst []byte, t time.Time) []byte {
	return AppendClock(append(AppendDate(dst, t), ' '), t)
}

func appendPair(dst []byte, n int) []byte { return append(dst, byte('0'+n/10), byte('0'+n%10)) }
