package parquet

import (
	"encoding/binary"

	"github.com/parquet-go/parquet-go/encoding/delta"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// The decoders allocate for each count that they meet. These checks hold the
// counts to what the bytes, or the page's header, can account for.

// cursor passes over bytes. Once it has failed, it has none left.
type cursor struct {
	rest   []byte
	failed bool
}

func (c *cursor) fail() { c.rest, c.failed = nil, true }

func (c *cursor) take(n uint64) []byte {
	if n > uint64(len(c.rest)) {
		c.fail()
		return nil
	}
	taken := c.rest[:n]
	c.rest = c.rest[n:]
	return taken
}

func (c *cursor) byte() byte {
	if b := c.take(1); b != nil {
		return b[0]
	}
	return 0
}

func (c *cursor) varint() uint64 {
	v, n := binary.Uvarint(c.rest)
	if n <= 0 {
		c.fail()
		return 0
	}
	c.rest = c.rest[n:]
	return v
}

// decodeThrift decodes the struct that begins data, and returns its length.
func decodeThrift(data []byte, v any) (int, error) {
	c := cursor{rest: data}
	c.skipThrift(thriftStruct, 0)
	n := len(data) - len(c.rest)
	if c.failed || thrift.Unmarshal(new(thrift.CompactProtocol), data[:n], v) != nil {
		return 0, errDamaged
	}
	return n, nil
}

// The types of Thrift's compact protocol. Parquet has no maps.
const (
	thriftTrue = iota + 1
	thriftFalse
	thriftByte
	thriftInt16
	thriftInt32
	thriftInt64
	thriftDouble
	thriftBinary
	thriftList
	thriftSet
	_
	thriftStruct
)

func (c *cursor) skipThrift(kind byte, depth int) {
	if depth > 32 {
		c.fail()
	}
	switch kind {
	case thriftTrue, thriftFalse, thriftByte:
		c.take(1)
	case thriftInt16, thriftInt32, thriftInt64:
		c.varint()
	case thriftDouble:
		c.take(8)
	case thriftBinary:
		c.take(c.varint())
	case thriftList, thriftSet:
		head := c.byte()
		n := uint64(head >> 4)
		if n == 15 {
			n = c.varint()
		}
		for ; n > 0 && !c.failed; n-- {
			// No list of Parquet's holds empty structs, each of which would take
			// hundreds of bytes in memory for one in the file.
			if head&15 == thriftStruct && len(c.rest) > 0 && c.rest[0] == 0 {
				c.fail()
			}
			c.skipThrift(head&15, depth+1)
		}
	case thriftStruct:
		for head := c.byte(); head != 0; head = c.byte() {
			if head>>4 == 0 {
				c.varint()
			}
			// A field's type is also its value if it is a boolean.
			if head&15 != thriftTrue && head&15 != thriftFalse {
				c.skipThrift(head&15, depth+1)
			}
		}
	default:
		c.fail()
	}
}

// cutRuns returns the runs that hold the first n values of the RLE encoding.
func cutRuns(data []byte, width, n int) ([]byte, error) {
	// A writer may pad its last run of packed values to a whole block.
	const padding = 1 << 12
	c := cursor{rest: data}
	for n > 0 && !c.failed {
		head := c.varint()
		count, size := min(head>>1, 2*maxPageValues), uint64(width+7)/8
		if head&1 == 1 {
			count, size = 8*count, count*uint64(width)
		}
		c.take(size)
		n -= int(count)
	}
	if c.failed || n < -padding || width > 32 {
		return nil, errDamaged
	}
	return data[:len(data)-len(c.rest)], nil
}

// skipDelta passes over n integers in the delta encoding.
func (c *cursor) skipDelta(n int) {
	block, parts, count := c.varint(), c.varint(), c.varint()
	if c.varint(); count != uint64(n) || parts == 0 || parts > block || block > 1<<16 {
		c.fail()
	}
	for left := n - 1; left > 0 && !c.failed; {
		c.varint()
		for _, width := range c.take(parts) {
			if left > 0 {
				// The last part's padding may be left out.
				c.take(min(uint64(width)*(block/parts)/8, uint64(len(c.rest))))
				left -= int(block / parts)
			}
		}
	}
}

// checkDelta checks a page of n values, if it has one of the delta encodings.
func checkDelta(encoding format.Encoding, data []byte, n int) error {
	c := cursor{rest: data}
	switch encoding {
	case format.DeltaBinaryPacked, format.DeltaLengthByteArray:
		c.skipDelta(n)
	case format.DeltaByteArray:
		// The lengths of the prefixes that values share, then those of the rest.
		for total, pass := 0, 0; pass < 2; pass++ {
			from := c.rest
			if c.skipDelta(n); c.failed {
				break
			}
			lengths, err := new(delta.BinaryPackedEncoding).DecodeInt32(nil, from)
			for _, length := range lengths {
				total += int(uint32(length))
			}
			if err != nil || total > maxPageBytes {
				return errLargePage
			}
		}
	}
	if c.failed {
		return errDamaged
	}
	return nil
}
