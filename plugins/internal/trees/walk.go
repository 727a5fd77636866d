package trees

import "math"

// step is a node laid out for a walk with no branch: a row moves on by
// (next + its byte in column) >> 8 nodes, so that passing the cut carries it
// from the left child to the right one beside it. A leaf never moves a row.
type step struct {
	column uint32
	next   int32
}

// newStep returns the step of a split whose left child lies jump nodes on.
func newStep(t test, jump int) step {
	return step{t.column, int32(jump<<8 + 255 - int(t.cut))}
}

// parts undoes newStep. A leaf's jump is 0.
func (s step) parts() (t test, jump uint32) {
	return test{s.column, int8(255 - s.next)}, uint32(s.next-128) >> 8
}

var leafStep = newStep(test{cut: math.MaxInt8}, 0)

// layout holds the nodes of all trees. Node 0 is a leaf of -0, which changes no
// sum and so can stand in for a tree.
type layout struct {
	nodes []step
	// leaves holds the value of each node that is a leaf.
	leaves []float32
}

// span locates one tree in a layout.
type span struct {
	root        uint32
	size, depth int
}

// newLayout lays out the trees of a valid ensemble.
func newLayout(e *Ensemble, tests [][]test) (layout, []span) {
	total := 1 + e.nodeCount()
	l := layout{nodes: make([]step, 1, total), leaves: make([]float32, total)}
	l.nodes[0], l.leaves[0] = leafStep, float32(math.Copysign(0, -1))
	spans := make([]span, len(e.Trees))
	var queue []int32
	for i := range e.Trees {
		queue = e.Trees[i].breadthFirst(queue)
		spans[i] = span{root: uint32(len(l.nodes)), size: len(queue)}
		nextChild, levelEnd := 1, 1
		for at, n := range queue {
			if at == levelEnd {
				spans[i].depth++
				levelEnd = nextChild
			}
			if node := &e.Trees[i].Nodes[n]; node.Feature == Leaf {
				l.leaves[len(l.nodes)] = float32(node.Value)
				l.nodes = append(l.nodes, leafStep)
			} else {
				l.nodes = append(l.nodes, newStep(tests[i][n], nextChild-at))
				nextChild += 2
			}
		}
	}
	return l, spans
}

// octetTrees is the number of trees that one row walks side by side, so that
// their loads overlap.
const octetTrees = 8

// octet is a group of consecutive trees of one output.
type octet struct {
	roots [octetTrees]uint32
	// depth is that of the deepest tree, and at least 1.
	depth uint32
}

func newOctet(trees []span) octet {
	o := octet{depth: 1}
	for i, t := range trees {
		o.roots[i], o.depth = t.root, max(o.depth, uint32(t.depth))
	}
	return o
}

// walkGo adds the leaves of o to the sums of the first rows of a tile.
func walkGo(o *octet, nodes []step, leaves []float32, tile []byte, sums []float32) {
	for r, sum := range sums {
		row := tile[r:]
		down := func(at uint32) uint32 {
			n := nodes[at]
			return at + uint32(n.next+int32(int8(row[n.column])))>>8
		}
		at := o.roots
		for range o.depth {
			at[0], at[1], at[2], at[3] = down(at[0]), down(at[1]), down(at[2]), down(at[3])
			at[4], at[5], at[6], at[7] = down(at[4]), down(at[5]), down(at[6]), down(at[7])
		}
		for _, leaf := range &at {
			sum += leaves[leaf]
		}
		sums[r] = sum
	}
}
