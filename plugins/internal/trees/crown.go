package trees

import (
	"encoding/binary"
	"math"
)

const (
	// crownLevels is the most levels of a tree that a crown holds. Each level
	// costs twice the one before, and beyond this a walk is cheaper.
	crownLevels = 6
	crownExits  = 1 << crownLevels
	// deep is the height of a run whose trees go on below their crowns.
	deep = crownLevels + 1
	// runBytes bounds the memory that a run reads, so that it stays in the
	// first-level cache from one tile to the next.
	runBytes = 16 << 10
	// stepBytes is the size of a step, and about that of a node in a crown.
	stepBytes = 8
)

// crown is the top of a tree, padded to a complete one, which vector code
// descends for a whole tile at once. At each level it blends the columns of the
// level's nodes by the turns taken so far, and looks up each row's cut with a
// byte shuffle. Nodes are numbered as in a heap: the root is 1, and the children
// of n are 2n and 2n+1.
type crown struct {
	columns [crownExits]uint32
	// cuts holds a table for levels 0 to 3, one for level 4 and two for level 5.
	cuts [crownExits]int8
	// exits holds what lies below the last level. In a deep run, that is the
	// index of a node to walk on from, in four bytes. In any other it is a
	// leaf's value, with each of its four bytes in tables of its own.
	exits [4 * crownExits]byte
	// below counts the levels of the tree under the crown.
	below uint32
	_     [60]byte // fills the last cache line
}

// run is a group of consecutive trees of one output that share a routine.
type run struct {
	// height is the number of levels in each crown, or deep.
	height int
	crowns []crown
}

// newRuns builds the crowns of one output's trees.
func newRuns(l layout, trees []span) []run {
	var runs []run
	crowns := make([]crown, len(trees))
	first, bytes := 0, 0
	for i, t := range trees {
		height := min(max(t.depth, 1), deep)
		size := stepBytes << height
		if height == deep {
			crowns[i].below = uint32(t.depth - crownLevels)
			size += t.size * stepBytes
		}
		crowns[i].fill(l, height, 0, 1, t.root)
		if bytes += size; i == 0 || height != runs[len(runs)-1].height || bytes > runBytes {
			runs = append(runs, run{height: height})
			first, bytes = i, size
		}
		runs[len(runs)-1].crowns = crowns[first : i+1]
	}
	return runs
}

// fill copies the subtree at node into the crown at the given level and heap
// number. A leaf above the last level is repeated on both sides.
func (c *crown) fill(l layout, height, level, number int, node uint32) {
	// A shuffle tells 16 entries apart, by the first four turns. Later turns
	// choose among tables.
	later := max(level-4, 0)
	slot := number&(1<<later-1)*16 + number>>later&15
	switch level {
	case height:
		for i := range 4 {
			c.exits[i*crownExits+slot] = byte(math.Float32bits(l.leaves[node]) >> (8 * i))
		}
	case crownLevels:
		binary.LittleEndian.PutUint32(c.exits[4*(number-crownExits):], node)
	default:
		t, jump := l.nodes[node].parts()
		c.columns[number], c.cuts[16*max(level-3, 0)+slot] = t.column, t.cut
		c.fill(l, height, level+1, 2*number, node+jump)
		c.fill(l, height, level+1, 2*number+1, node+jump+min(jump, 1))
	}
}

// crossover returns the fewest rows in a tile for which crowns, which cost the
// same for one row as for all, beat a walk. The weights are cycles, fitted to
// timings on AMD Zen 3.
func crossover(trees []span) int {
	tile, row := 0.0, 1.0
	for _, t := range trees {
		tile += 8 + 0.9*float64(int(1)<<min(t.depth, crownLevels))
		if t.depth > crownLevels {
			tile += tileRows * (2 + 1.6*float64(t.depth-crownLevels))
		}
		row += 3 + 1.6*float64(t.depth)
	}
	return min(max(int(math.Round(tile/row)), 1), tileRows)
}
