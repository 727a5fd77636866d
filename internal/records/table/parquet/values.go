package parquet

import (
	"encoding/binary"

	"github.com/parquet-go/parquet-go/encoding/bytestreamsplit"
	"github.com/parquet-go/parquet-go/encoding/delta"
	"github.com/parquet-go/parquet-go/encoding/plain"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/format"
)

// values are a page's values, each as the little-endian bytes of its physical type.
type values struct {
	data []byte
	// width is the length of each, or 0 when offsets bound them.
	width   int
	offsets []uint32

	int32s []int32
	int64s []int64
}

func (v *values) at(i int) []byte {
	if v.width == 0 {
		return v.data[v.offsets[i]:v.offsets[i+1]]
	}
	return v.data[i*v.width : (i+1)*v.width]
}

func widthOf(e *format.SchemaElement) int {
	switch e.Type.V {
	case format.Boolean:
		return 1
	case format.Int32, format.Float:
		return 4
	case format.Int64, format.Double:
		return 8
	case format.Int96:
		return 12
	case format.FixedLenByteArray:
		return int(e.TypeLength.V)
	}
	return 0
}

// decode reads n values. Once it has succeeded, at cannot fail for any of them.
func (v *values) decode(e *format.SchemaElement, encoding format.Encoding, src []byte, n int) (err error) {
	v.width, v.data, v.offsets = widthOf(e), v.data[:0], v.offsets[:0]
	if err := checkDelta(encoding, src, n); err != nil {
		return err
	}
	switch kind := e.Type.V; {
	case kind == format.Boolean:
		err = v.decodeBooleans(encoding, src, n)
	case encoding == format.Plain && v.width > 0:
		v.data = append(v.data, src...)
	case encoding == format.Plain:
		v.data, v.offsets, err = new(plain.Encoding).DecodeByteArray(v.data, src, v.offsets)
	case encoding == format.DeltaLengthByteArray && v.width == 0:
		v.data, v.offsets, err = new(delta.LengthByteArrayEncoding).DecodeByteArray(v.data, src, v.offsets)
	case encoding == format.DeltaByteArray && v.width == 0:
		v.data, v.offsets, err = new(delta.ByteArrayEncoding).DecodeByteArray(v.data, src, v.offsets)
	case encoding == format.DeltaByteArray:
		v.data, err = new(delta.ByteArrayEncoding).DecodeFixedLenByteArray(v.data, src, v.width)
	case encoding == format.ByteStreamSplit && v.width > 0:
		v.data, err = new(bytestreamsplit.Encoding).DecodeFixedLenByteArray(v.data, src, v.width)
	case encoding == format.DeltaBinaryPacked && kind == format.Int32:
		if v.int32s, err = new(delta.BinaryPackedEncoding).DecodeInt32(v.int32s[:0], src); err == nil {
			v.data, err = binary.Append(v.data, binary.LittleEndian, v.int32s)
		}
	case encoding == format.DeltaBinaryPacked && kind == format.Int64:
		if v.int64s, err = new(delta.BinaryPackedEncoding).DecodeInt64(v.int64s[:0], src); err == nil {
			v.data, err = binary.Append(v.data, binary.LittleEndian, v.int64s)
		}
	default:
		return unsupported(encoding)
	}
	if err != nil || !v.holds(n) {
		return errDamaged
	}
	return nil
}

func (v *values) holds(n int) bool {
	if v.width > 0 || n == 0 {
		return len(v.data) >= n*v.width
	}
	for i := 0; i < n && n < len(v.offsets); i++ {
		if v.offsets[i] > v.offsets[i+1] {
			return false
		}
	}
	return n < len(v.offsets) && int(v.offsets[n]) <= len(v.data)
}

// decodeBooleans gives each a byte.
func (v *values) decodeBooleans(encoding format.Encoding, src []byte, n int) (err error) {
	if encoding == format.RLE {
		if src, err = cutRuns(src[4:], 1, n); err == nil {
			v.data, err = (&rle.Encoding{BitWidth: 1}).DecodeLevels(v.data, src)
		}
		return err
	}
	for i := 0; i < n && encoding == format.Plain; i++ {
		v.data = append(v.data, src[i/8]>>(i%8)&1)
	}
	return nil
}
