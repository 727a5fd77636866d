package modelfile

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/accrual/accrual/plugins/internal/trees"
)

// Sizes of the C structs that the binary format is made of.
const (
	learnerSize = 136
	gbtreeSize  = 160
	linearSize  = 136
	treeSize    = 148
	nodeSize    = 20
	statSize    = 16
)

const (
	binaryMagic = "binf"
	// snapshotMagic opens what XGBoost 1.0 to 1.5 serialize: the length of a
	// binary model, that model, and its configuration as JSON.
	snapshotMagic = "CONFIG-offset:"
)

// isBinary recognises the binary format. Old files open with a bare float, so
// they are known by the length of the objective's name, which follows the header.
func isBinary(data []byte) bool {
	if bytes.HasPrefix(data, []byte(binaryMagic)) || bytes.HasPrefix(data, []byte(snapshotMagic)) {
		return true
	}
	if len(data) < learnerSize+8 {
		return false
	}
	const reserved = 64 // The header's last bytes, which are always 0.
	length := binary.LittleEndian.Uint64(data[learnerSize:])
	return length > 0 && length < 64 && bytes.Count(data[learnerSize-reserved:learnerSize], []byte{0}) == reserved
}

// record is a run of 32-bit fields. One that could not be read is all zeros.
type record []byte

func (r record) bits(field int) uint32 {
	if r == nil {
		return 0
	}
	return binary.LittleEndian.Uint32(r[4*field:])
}

func (r record) int(field int) int       { return int(int32(r.bits(field))) }
func (r record) float(field int) float32 { return math.Float32frombits(r.bits(field)) }

// cursor reads the binary format. Once it has failed, every read is empty.
type cursor struct {
	rest []byte
	err  error
}

// take reads n items of size bytes each.
func (c *cursor) take(n, size int) record {
	if c.err == nil && (n < 0 || n > len(c.rest)/size) {
		c.err = io.ErrUnexpectedEOF
	}
	if c.err != nil {
		return nil
	}
	r := c.rest[:n*size]
	c.rest = c.rest[n*size:]
	return r
}

// length reads the length of a string or vector.
func (c *cursor) length() int {
	r := c.take(1, 8)
	if r == nil {
		return 0
	}
	return int(min(binary.LittleEndian.Uint64(r), math.MaxInt32))
}

func (c *cursor) text() string { return string(c.take(c.length(), 1)) }

func (c *cursor) floats() []float32 {
	r := c.take(c.length(), 4)
	values := make([]float32, len(r)/4)
	for i := range values {
		values[i] = r.float(i)
	}
	return values
}

func (f *file) readBinary(data []byte) error {
	if rest, ok := bytes.CutPrefix(data, []byte(snapshotMagic)); ok {
		c := &cursor{rest: rest}
		if data = c.take(c.length(), 1); len(c.rest) == 0 || c.err != nil {
			return io.ErrUnexpectedEOF
		}
		d := newJSONDecoder(c.rest)
		if err := cmp.Or(d.Skip(), d.End()); err != nil {
			return fmt.Errorf("configuration: %w", err)
		}
	}
	c := &cursor{rest: bytes.TrimPrefix(data, []byte(binaryMagic))}
	header := c.take(1, learnerSize)
	f.BaseScore, f.Features, f.classes = []float32{header.float(0)}, header.int(1), header.int(2)
	hasAttributes, hasMetrics := header.int(3) != 0, header.int(4) != 0
	f.Version, f.targets = Version{header.int(5), header.int(6)}, header.int(7)
	f.Objective, f.Booster = c.text(), c.text()

	switch f.Booster {
	case "gblinear":
		c.take(1, linearSize)
		f.Weights = c.floats()
	case "gbtree", "dart":
		if err := f.readBinaryTrees(c); err != nil {
			return err
		}
	default:
		return c.err // assemble refuses the booster by name.
	}
	if hasAttributes {
		for n := c.length(); n > 0 && c.err == nil; n-- {
			if err := f.setAttribute(c.text(), c.text()); err != nil {
				return err
			}
		}
	}
	if f.Version.Before(1) && f.Objective == "count:poisson" {
		c.text() // max_delta_step
	}
	if f.Version.Before(1) && hasMetrics {
		for n := c.length(); n > 0 && c.err == nil; n-- {
			c.text()
		}
	}
	if c.err == nil && len(c.rest) > 0 {
		return fmt.Errorf("%d bytes follow the end of the model", len(c.rest))
	}
	return c.err
}

func (f *file) readBinaryTrees(c *cursor) error {
	header := c.take(1, gbtreeSize)
	// Before 1.6 the second field is the number of roots, which is 1.
	f.treeCount, f.parallel = header.int(0), header.int(1)
	var t rawTree
	for i := range f.treeCount {
		err := t.readBinary(c, f.Version)
		if err == nil {
			err = f.addTree(&t)
		}
		if err != nil {
			return fmt.Errorf("tree %d: %w", i, err)
		}
	}
	outputs := c.take(f.treeCount, 4)
	for i := range len(outputs) / 4 {
		f.treeOutputs = append(f.treeOutputs, outputs.int(i))
	}
	if f.Booster == "dart" && f.treeCount > 0 {
		f.treeWeights = c.floats()
	}
	return c.err
}

func (t *rawTree) readBinary(c *cursor, version Version) error {
	t.reset()
	header := c.take(1, treeSize)
	t.nodes = header.int(1)
	nodes, stats := c.take(t.nodes, nodeSize), c.take(t.nodes, statSize)
	switch roots, leafSize := header.int(0), header.int(5); {
	case c.err != nil:
		return c.err
	case t.nodes > trees.MaxTreeNodes:
		return t.sizeError()
	case roots != 1 && version.Before(1):
		return errors.New("trees with several roots are not supported")
	case leafSize > 1:
		return errors.New("vector leaves are not supported in the binary format")
	}
	add := func(array int, v float64) { t.arrays[array] = append(t.arrays[array], v) }
	for i := range t.nodes {
		n := nodes[i*nodeSize:]
		add(lefts, float64(n.int(1)))
		add(rights, float64(n.int(2)))
		add(features, float64(n.bits(3)&^(1<<31)))
		add(defaultLefts, float64(n.bits(3)>>31))
		add(conditions, float64(n.float(4)))
		add(hessians, float64(stats[i*statSize:].float(1)))
	}
	return nil
}
