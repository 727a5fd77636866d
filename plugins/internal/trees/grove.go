package trees

import (
	"fmt"
	"math"
	"slices"
)

const (
	// groveNodes is the size up to which trees share a grove.
	groveNodes = 512
	// coverTolerance is how far the covers of two children may be from adding
	// up to their parent's, as a share of the root's.
	coverTolerance = 1e-3
)

// grove holds the splits of a few trees of one output, level by level across
// them all, so that neighbouring forks do not wait for each other's results.
type grove struct {
	// forks begins with the roots.
	forks []fork
	roots int
	// turns holds what is needed to route rows through each fork.
	turns []turn
	// priors gives the beliefs. The first is 1, for every split whose feature
	// is new to its path.
	priors []float64
	rule   []quartet
}

// turn is the test of a fork, and its link to the nearest split above it that
// has the same feature.
type turn struct {
	test
	// side is 0 if the fork lies to the left of that split, and 1 if to the right.
	side uint8
	// earlier is that split's slot, or 0 if there is none.
	earlier uint32
}

// route finds the way that each of a tile's first rows takes at each fork, and
// leaves it in the fork's slot of routes, two bits a row.
func (g *grove) route(tile []int8, rows int, routes []uint64) {
	const everyRow = 0x5555555555555555
	routes[0] = everyRow * goesLeft
	for i, t := range g.turns {
		var right uint64
		column := tile[t.column:][:rows]
		for r := len(column) - 1; r >= 0; r-- {
			right = right<<2 + uint64(bit(column[r] > t.cut))
		}
		onPath := routes[t.earlier] >> (t.side & 1) & everyRow
		routes[i+1] = onPath + onPath&right
	}
}

// planter builds the groves of an ensemble.
type planter struct {
	e     *Ensemble
	tests [][]test
	// features lists the features that splits use, and shares is its inverse.
	features []int32
	shares   map[int32]int
	// latest holds, for each of those, its last split on the current path.
	latest []ancestor
	rules  map[int][]quartet

	// The rest describes the grove in hand.
	grove *grove
	// slots holds each node's slot, for the trees of the grove.
	slots [][]uint32
	// longest is the most features on one path.
	longest int
}

// ancestor is a split on the current path. The zero value is none.
type ancestor struct {
	slot uint32
	side uint8
	// prior is the probability that an unknown value of its feature follows the
	// path through it.
	prior float64
}

// plant builds the groves of the listed trees, and returns the sum of their
// expected leaves when no feature is known.
func (p *planter) plant(trees []int) (groves []grove, mean float64, err error) {
	for len(trees) > 0 {
		n, nodes := 1, len(p.e.Trees[trees[0]].Nodes)
		for ; n < len(trees) && nodes+len(p.e.Trees[trees[n]].Nodes) <= groveNodes; n++ {
			nodes += len(p.e.Trees[trees[n]].Nodes)
		}
		p.begin(trees[:n])
		for _, tree := range trees[:n] {
			treeMean, _, err := p.visit(place{tree: int32(tree)}, 0)
			if err != nil {
				return nil, 0, fmt.Errorf("tree %d: %w", tree, err)
			}
			mean += treeMean
		}
		if quartets := (p.longest + 7) / 8; quartets > 0 {
			if p.rules[quartets] == nil {
				p.rules[quartets] = gaussLegendre(quartets)
			}
			p.grove.rule, p.grove.priors = p.rules[quartets], slices.Clone(p.grove.priors)
			groves = append(groves, *p.grove)
		}
		trees = trees[n:]
	}
	return groves, mean, nil
}

// begin starts a grove, and gives the splits of its trees their slots.
func (p *planter) begin(trees []int) {
	var queue []place
	add := func(at place) {
		if p.e.Trees[at.tree].Nodes[at.node].Feature != Leaf {
			queue = append(queue, at)
			p.slots[at.tree][at.node] = uint32(len(queue))
		}
	}
	for _, tree := range trees {
		p.slots[tree] = make([]uint32, len(p.e.Trees[tree].Nodes))
		add(place{tree: int32(tree)})
	}
	roots := len(queue)
	for i := 0; i < len(queue); i++ {
		n := &p.e.Trees[queue[i].tree].Nodes[queue[i].node]
		add(place{queue[i].tree, n.Left})
		add(place{queue[i].tree, n.Right})
	}
	p.grove = &grove{forks: make([]fork, len(queue)), roots: roots, turns: make([]turn, len(queue)), priors: []float64{1}}
	p.longest = 0
}

// visit fills in the forks of a subtree whose path has used a number of
// distinct features. It returns the subtree's mean and its last leaf.
func (p *planter) visit(at place, distinct int) (mean, last float64, err error) {
	t, slots := &p.e.Trees[at.tree], p.slots[at.tree]
	n := &t.Nodes[at.node]
	if n.Feature == Leaf {
		p.longest = max(p.longest, distinct)
		value := float64(float32(n.Value))
		return value, value, nil
	}
	leftShare, err := t.leftShare(at.node)
	if err != nil {
		return 0, 0, fmt.Errorf("node %d: %w", at.node, err)
	}
	share, known := p.shares[n.Feature]
	if !known {
		share = len(p.features)
		p.shares[n.Feature] = share
		p.features, p.latest = append(p.features, n.Feature), append(p.latest, ancestor{})
	}

	g, slot, above := p.grove, slots[at.node], p.latest[share]
	f := &g.forks[slot-1]
	f.pull[goesLeft], f.pull[goesRight] = 1-leftShare, -leftShare
	f.left, f.right, f.share = slots[n.Left]*lanesBytes, slots[n.Right]*lanesBytes, uint32(share*lanesBytes)
	g.turns[slot-1] = turn{p.tests[at.tree][at.node], above.side, above.slot}
	prior := 1.0
	if above.slot == 0 {
		distinct++
	} else {
		prior, f.belief = above.prior, uint32(len(g.priors)*beliefBytes)
		g.priors = append(g.priors, prior)
	}

	p.latest[share] = ancestor{slot, 0, prior * leftShare}
	leftMean, leftLast, err := p.visit(place{at.tree, n.Left}, distinct)
	if err != nil {
		return 0, 0, err
	}
	p.latest[share] = ancestor{slot, 1, prior * (1 - leftShare)}
	mean, last, err = p.visit(place{at.tree, n.Right}, distinct)
	p.latest[share] = above
	f.gap = leftLast - last
	return leftShare*leftMean + (1-leftShare)*mean, last, err
}

// leftShare returns the share of a split's cover that went left. A split that
// no training row reached divides evenly, as in XGBoost.
func (t *Tree) leftShare(node int32) (float64, error) {
	n, root := &t.Nodes[node], t.Nodes[0].Cover
	left, right := t.Nodes[n.Left].Cover, t.Nodes[n.Right].Cover
	switch {
	case !(root > 0) || math.IsInf(root, 0):
		return 0, fmt.Errorf("the cover is %v, and explanations need the training weight of each node", root)
	case !(left >= 0 && right >= 0 && math.Abs(left+right-n.Cover) <= coverTolerance*root):
		return 0, fmt.Errorf("the covers of its children, %v and %v, are not two parts of its own, %v", left, right, n.Cover)
	case left+right == 0:
		return 0.5, nil
	}
	return left / (left + right), nil
}
