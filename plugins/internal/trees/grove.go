package trees

import (
	"fmt"
	"math"
	"slices"
)

const (
	// groveNodes is the size up to which trees share a grove.
	groveNodes = 512
	// maxBreadth is the most quartets that one sweep covers.
	maxBreadth = 2
	// coverTolerance is how far the covers of two children may be from adding
	// up to their parent's, as a share of the root's.
	coverTolerance = 1e-3
)

// grove holds the splits of a few trees of one output, level by level across
// them all, so that neighbouring forks do not wait for each other's results.
type grove struct {
	// forks ends with the twigs, whose children are both leaves and which
	// therefore take less work. The forks before them are branches.
	forks    []fork
	branches int
	// roots lists the slots of the roots.
	roots []uint32
	// turns holds what is needed to route rows through each fork.
	turns []turn
	// priors gives the beliefs. The first is 1, for every split whose feature
	// is new to its path.
	priors []float64
	rule   []quartet
	// breadth is the number of quartets that one sweep covers. Slots and
	// beliefs have that many entries each, side by side.
	breadth int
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
	side uint32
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
		if p.longest > 0 {
			groves = append(groves, p.finish())
		}
		trees = trees[n:]
	}
	return groves, mean, nil
}

// begin starts a grove, and gives the splits of its trees their slots.
func (p *planter) begin(trees []int) {
	var branches, twigs []place
	add := func(at place) {
		switch nodes := p.e.Trees[at.tree].Nodes; {
		case nodes[at.node].Feature == Leaf:
		case nodes[nodes[at.node].Left].Feature == Leaf && nodes[nodes[at.node].Right].Feature == Leaf:
			twigs = append(twigs, at)
		default:
			branches = append(branches, at)
		}
	}
	for _, tree := range trees {
		p.slots[tree] = make([]uint32, len(p.e.Trees[tree].Nodes))
		add(place{tree: int32(tree)})
	}
	for i := 0; i < len(branches); i++ {
		n := &p.e.Trees[branches[i].tree].Nodes[branches[i].node]
		add(place{branches[i].tree, n.Left})
		add(place{branches[i].tree, n.Right})
	}
	splits := slices.Concat(branches, twigs)
	for i, at := range splits {
		p.slots[at.tree][at.node] = uint32(i + 1)
	}
	p.grove = &grove{forks: make([]fork, len(splits)), branches: len(branches), turns: make([]turn, len(splits)), priors: []float64{1}}
	for _, tree := range trees {
		if slot := p.slots[tree][0]; slot != 0 {
			p.grove.roots = append(p.grove.roots, slot)
		}
	}
	p.longest = 0
}

// finish gives the grove in hand the smallest rule that is exact for it, and
// turns the indexes in its forks into byte offsets.
func (p *planter) finish() grove {
	g := *p.grove
	quartets := (p.longest + 7) / 8
	g.breadth = min(quartets, maxBreadth)
	quartets = (quartets + g.breadth - 1) / g.breadth * g.breadth
	if p.rules[quartets] == nil {
		p.rules[quartets] = gaussLegendre(quartets)
	}
	g.rule = p.rules[quartets]
	for i := range g.forks {
		f := &g.forks[i]
		f.left *= uint32(g.breadth) * lanesBytes
		f.right *= uint32(g.breadth) * lanesBytes
		f.belief *= uint32(g.breadth) * beliefBytes
		f.share *= lanesBytes
	}
	return g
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
	f.left, f.right, f.share = slots[n.Left], slots[n.Right], uint32(share)
	g.turns[slot-1] = turn{p.tests[at.tree][at.node], above.slot, above.side}
	prior := 1.0
	if above.slot == 0 {
		distinct++
	} else {
		prior, f.belief = above.prior, uint32(len(g.priors))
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
