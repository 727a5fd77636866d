package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"github.com/accrual/accrual/internal/records/table/cell"
)

// textFormat writes the values of one type.
type textFormat struct {
	// write is nil for a value that is text already.
	write  func(dst, value []byte) []byte
	number bool
}

var (
	errEncoding = errors.New("the text is not UTF-8: export the column as a string")
	errType     = errors.New("has a type that is not text, a number, a boolean, a date or a time: export it as one of these")
)

// text returns the text of a value, which it may write in buf.
func (f textFormat) text(buf *[]byte, v *values, i int) ([]byte, error) {
	value := v.at(i)
	if f.write != nil {
		*buf = f.write((*buf)[:0], value)
		return *buf, nil
	}
	if !utf8.Valid(value) {
		return nil, errEncoding
	}
	return bytes.TrimSpace(value), nil
}

func unsigned(value []byte) uint64 {
	if len(value) == 4 {
		return uint64(binary.LittleEndian.Uint32(value))
	}
	return binary.LittleEndian.Uint64(value)
}

func signed(value []byte) int64 {
	if len(value) == 4 {
		return int64(int32(unsigned(value)))
	}
	return int64(unsigned(value))
}

// logicalType also knows the annotations of older writers.
func logicalType(e *format.SchemaElement) format.LogicalTypeValue {
	if e.LogicalType.Value != nil || !e.ConvertedType.Valid {
		return e.LogicalType.Value
	}
	milli, micro := format.TimeUnit{Value: new(format.MilliSeconds)}, format.TimeUnit{Value: new(format.MicroSeconds)}
	switch e.ConvertedType.V {
	case deprecated.Decimal:
		return &format.DecimalType{Scale: e.Scale.V}
	case deprecated.Date:
		return new(format.DateType)
	case deprecated.TimeMillis:
		return &format.TimeType{Unit: milli}
	case deprecated.TimeMicros:
		return &format.TimeType{Unit: micro}
	case deprecated.TimestampMillis:
		return &format.TimestampType{Unit: milli}
	case deprecated.TimestampMicros:
		return &format.TimestampType{Unit: micro}
	case deprecated.Uint32, deprecated.Uint64:
		return new(format.IntType)
	case deprecated.Bson, deprecated.Interval:
		return new(format.BsonType)
	}
	return nil
}

const secondsPerDay = 24 * 60 * 60

// formatOf chooses how to write a column. Its timestamps are written in zone.
func formatOf(e *format.SchemaElement, zone string) (f textFormat, err error) {
	kind, width := e.Type.V, widthOf(e)
	integer := kind == format.Int32 || kind == format.Int64
	location, err := locationOf(zone)
	if err != nil {
		return f, err
	}
	// Each case below that does not fit its physical type leaves write nil.
	switch t := logicalType(e).(type) {
	case *format.DecimalType:
		if t.Scale >= 0 && t.Scale <= 100 && (integer || kind == format.ByteArray || kind == format.FixedLenByteArray && width > 0) {
			return textFormat{func(dst, v []byte) []byte { return appendDecimal(dst, v, integer, int(t.Scale)) }, true}, nil
		}
	case *format.DateType:
		if integer {
			f.write = func(dst, v []byte) []byte { return cell.AppendDate(dst, time.Unix(signed(v)*secondsPerDay, 0).UTC()) }
		}
	case *format.TimeType:
		if integer {
			f.write = func(dst, v []byte) []byte { return cell.AppendClock(dst, instant(signed(v), t.Unit).UTC()) }
		}
	case *format.TimestampType:
		if integer {
			f.write = func(dst, v []byte) []byte { return cell.AppendTime(dst, instant(signed(v), t.Unit).In(location)) }
		}
	case *format.UUIDType:
		if width == 16 {
			f.write = func(dst, v []byte) []byte {
				return fmt.Appendf(dst, "%x-%x-%x-%x-%x", v[:4], v[4:6], v[6:8], v[8:10], v[10:])
			}
		}
	case *format.IntType:
		if integer && !t.IsSigned {
			return textFormat{func(dst, v []byte) []byte { return strconv.AppendUint(dst, unsigned(v), 10) }, true}, nil
		}
		return physicalFormat(e, location)
	case nil, *format.StringType, *format.EnumType, *format.JsonType, *format.NullType:
		return physicalFormat(e, location)
	}
	if f.write == nil {
		return f, errType
	}
	return f, nil
}

func physicalFormat(e *format.SchemaElement, location *time.Location) (f textFormat, err error) {
	switch e.Type.V {
	case format.Boolean:
		f.write = func(dst, v []byte) []byte { return strconv.AppendBool(dst, v[0] != 0) }
	case format.Int32, format.Int64:
		f = textFormat{func(dst, v []byte) []byte { return strconv.AppendInt(dst, signed(v), 10) }, true}
	case format.Float:
		f = textFormat{func(dst, v []byte) []byte {
			return cell.AppendFloat(dst, float64(math.Float32frombits(uint32(unsigned(v)))), 32)
		}, true}
	case format.Double:
		f = textFormat{func(dst, v []byte) []byte { return cell.AppendFloat(dst, math.Float64frombits(unsigned(v)), 64) }, true}
	case format.Int96:
		// Nanoseconds of the day, and then the Julian day.
		const unixEpoch = 2440588
		f.write = func(dst, v []byte) []byte {
			return cell.AppendTime(dst, time.Unix((signed(v[8:])-unixEpoch)*secondsPerDay, signed(v[:8])).In(location))
		}
	case format.ByteArray:
	default:
		if widthOf(e) <= 0 {
			err = errType
		}
	}
	return f, err
}

func instant(n int64, unit format.TimeUnit) time.Time {
	switch unit.Value.(type) {
	case *format.MilliSeconds:
		return time.UnixMilli(n)
	case *format.MicroSeconds:
		return time.UnixMicro(n)
	}
	return time.Unix(0, n)
}

// appendDecimal writes every digit but the zeros that end a fraction. A value
// that is not an integer's is big-endian, in two's complement.
func appendDecimal(dst, value []byte, integer bool, scale int) []byte {
	const widest = 64
	first := len(dst)
	switch {
	case integer:
		dst = strconv.AppendInt(dst, signed(value), 10)
	case len(value) > widest:
		return append(dst, "Inf"...)
	default:
		n := new(big.Int).SetBytes(value)
		if len(value) > 0 && value[0] >= 0x80 {
			n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(value))))
		}
		dst = n.Append(dst, 10)
	}
	if dst[first] == '-' {
		first++
	}
	for len(dst)-first <= scale {
		dst = slices.Insert(dst, first, '0')
	}
	dst = slices.Insert(dst, len(dst)-scale, '.')
	return bytes.TrimSuffix(bytes.TrimRight(dst, "0"), []byte("."))
}
