package trees

import "slices"

// tileRows is the number of rows in a tile: one byte each in a vector register.
const tileRows = 32

// scalesPerCall keeps a call into assembly, which the Go scheduler cannot
// interrupt, to some tens of microseconds.
const scalesPerCall = 1024

// test is a split as the kernels see it: row r of a tile goes right when
// int8(tile[column+r]) > cut.
type test struct {
	column uint32
	cut    int8
}

// encoder turns rows into tiles. A tile is a list of columns of tileRows bytes,
// chosen so that every split, whatever it does with missing values or
// categories, is one test. Nothing beyond the encoder sees a feature's value,
// so rows of another precision need only another way to fill a tile.
type encoder struct {
	routines      *routines
	width         int
	zeroIsMissing bool
	// size is the length of a tile. Its first column takes the bytes that no
	// test needs.
	size int

	scales [sizeClasses][]scale
	keys   []float32

	categoricals []categorical
}

// place is the position of a node in an Ensemble.
type place struct{ tree, node int32 }

// newEncoder builds the encoder of a valid ensemble. It also returns the test
// of each split that can be reached, by tree and node.
func newEncoder(e *Ensemble, r *routines) (*encoder, [][]test) {
	tests := make([][]test, len(e.Trees))
	var numeric, categorical []place
	var queue []int32
	for i := range e.Trees {
		nodes := e.Trees[i].Nodes
		tests[i] = make([]test, len(nodes))
		queue = e.Trees[i].breadthFirst(queue)
		for _, n := range queue {
			switch {
			case nodes[n].Feature == Leaf:
			case nodes[n].Categorical:
				categorical = append(categorical, place{int32(i), n})
			default:
				numeric = append(numeric, place{int32(i), n})
			}
		}
	}
	c := &encoder{routines: r, width: e.Features, zeroIsMissing: e.ZeroIsMissing, size: tileRows}
	c.addScales(e, numeric, tests)
	c.addCategoricals(e, categorical, tests)
	return c, tests
}

func (c *encoder) addColumn() uint32 {
	c.size += tileRows
	return uint32(c.size - tileRows)
}

// encode writes 1 to tileRows rows from the start of x into tile. The bytes of
// the tile's other rows are arbitrary, which is safe: any byte passes or fails
// a test.
func (c *encoder) encode(x []float32, rows int, tile []byte) {
	x, tile = x[:rows*c.width], tile[:c.size]
	for class, scales := range c.scales {
		for part := range slices.Chunk(scales, scalesPerCall) {
			c.routines.rank[class](part, c.keys, x, c.width, rows, c.zeroIsMissing, tile)
		}
	}
	for i := range c.categoricals {
		c.categoricals[i].mark(x, c.width, rows, c.zeroIsMissing, tile)
	}
}

// breadthFirst lists the nodes that the root reaches, level by level with
// siblings side by side. It reuses the memory of queue.
func (t *Tree) breadthFirst(queue []int32) []int32 {
	queue = append(queue[:0], 0)
	for i := 0; i < len(queue); i++ {
		if n := &t.Nodes[queue[i]]; n.Feature != Leaf {
			queue = append(queue, n.Left, n.Right)
		}
	}
	return queue
}

// treesByOutput lists the trees of each output, in order.
func (e *Ensemble) treesByOutput() [][]int {
	lists := make([][]int, len(e.Base))
	for i, t := range e.Trees {
		lists[t.Output] = append(lists[t.Output], i)
	}
	return lists
}

// rowCount returns the number of rows in a call that takes width values and
// gives results values for each. It panics if x and out disagree.
func rowCount(x []float32, width int, out []float64, results int) int {
	rows := len(out) / results
	if len(out) != rows*results || len(x) != rows*width {
		panic("trees: x and out do not hold the same number of whole rows")
	}
	return rows
}

// bit is 1 for true. It compiles to no branch.
func bit(b bool) int {
	if b {
		return 1
	}
	return 0
}
