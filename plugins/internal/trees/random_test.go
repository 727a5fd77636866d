package trees_test

import (
	"math"
	"math/rand/v2"
	"slices"

	"pgregory.net/rapid"

	"github.com/accrual/accrual/plugins/internal/trees"
)

var kernels = []trees.Kernel{trees.Best, trees.Portable}

// awkward holds the values at which comparisons go wrong. Some are no float32.
var awkward = []float64{
	0, math.Copysign(0, -1), 1, -1, 2, 3, 0.5, -0.5, 2.5, 0.1, -0.1, 1 << 24, 1 << 32,
	math.SmallestNonzeroFloat32, -math.SmallestNonzeroFloat32, 1e-60, -1e-60,
	math.MaxFloat32, -math.MaxFloat32, 1e300, -1e300, math.Inf(1), math.Inf(-1),
}

var categories = []uint32{0, 1, 2, 3, 7, 255, 256, 1 << 24, math.MaxUint32}

// grower makes a random ensemble and rows for it. rapid draws its shape, and a
// seed for the rest.
type grower struct {
	*rand.Rand
	features, depth int
	// leafChance ends a branch early, setChance makes a split categorical, and
	// awkwardChance takes a threshold from awkward.
	leafChance, setChance, awkwardChance float64
	// thresholds holds each feature's thresholds so far.
	thresholds [][]float64
}

func drawEnsemble(t *rapid.T, maxFeatures, maxDepth, maxTrees int) (*trees.Ensemble, *grower) {
	g := &grower{
		Rand:          rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0)),
		features:      rapid.IntRange(1, maxFeatures).Draw(t, "features"),
		leafChance:    rapid.SampledFrom([]float64{0, 0.1, 0.3}).Draw(t, "leafChance"),
		setChance:     rapid.SampledFrom([]float64{0, 0.2}).Draw(t, "setChance"),
		awkwardChance: rapid.SampledFrom([]float64{0.05, 0.5, 1}).Draw(t, "awkwardChance"),
	}
	g.depth = g.IntN(maxDepth + 1)
	g.thresholds = make([][]float64, g.features)
	e := &trees.Ensemble{Features: g.features, ZeroIsMissing: rapid.Bool().Draw(t, "zeroIsMissing")}
	for range rapid.IntRange(1, 3).Draw(t, "outputs") {
		e.Base = append(e.Base, g.NormFloat64())
	}
	for range g.IntN(maxTrees + 1) {
		tree := trees.Tree{Output: g.IntN(len(e.Base))}
		g.grow(&tree, g.depth, 1000)
		e.Trees = append(e.Trees, tree)
	}
	return e, g
}

func (g *grower) grow(t *trees.Tree, depth int, cover float64) int32 {
	at := int32(len(t.Nodes))
	t.Nodes = append(t.Nodes, trees.Node{Feature: trees.Leaf, Value: g.NormFloat64() * math.Pow(10, float64(g.IntN(7)-3)), Cover: cover})
	if depth == 0 || g.Float64() < g.leafChance {
		return at
	}
	if g.IntN(10) == 0 {
		// No path reaches this node, so nothing in it matters.
		t.Nodes = append(t.Nodes, trees.Node{Feature: 1 << 30, Left: -7, Value: math.NaN(), Cover: -1})
	}
	n := trees.Node{Feature: int32(g.IntN(g.features)), Value: g.NormFloat64(), Cover: cover, MissingLeft: g.IntN(2) == 0}
	if g.Float64() < g.awkwardChance {
		n.Value = pick(g, awkward)
	}
	g.thresholds[n.Feature] = append(g.thresholds[n.Feature], n.Value)
	if g.Float64() < g.setChance {
		if len(t.Sets) == 0 || g.IntN(2) == 0 {
			t.Sets = append(t.Sets, slices.DeleteFunc(slices.Clone(categories), func(uint32) bool { return g.IntN(2) == 0 }))
		}
		n.Categorical, n.Set = true, int32(g.IntN(len(t.Sets)))
	}
	share := pick(g, []float64{0, 1, 1e-6, g.Float64(), g.Float64(), g.Float64(), g.Float64(), g.Float64()})
	n.Right = g.grow(t, depth-1, cover*(1-share))
	n.Left = g.grow(t, depth-1, cover*share)
	t.Nodes[at] = n
	return at
}

// rows returns values that are mostly on, or one step from, a threshold.
func (g *grower) rows(n int) []float32 {
	// The offset keeps the rows from being aligned.
	x := make([]float32, 1+n*g.features)[1:]
	for i := range x {
		switch kind, thresholds := g.IntN(10), g.thresholds[i%g.features]; {
		case kind == 0:
			x[i] = math.Float32frombits(0x7fc00000 | g.Uint32())
		case kind == 1:
			x[i] = float32(pick(g, categories))
		case kind == 2 || len(thresholds) == 0:
			x[i] = float32(pick(g, awkward))
		default:
			v := float32(pick(g, thresholds))
			x[i] = math.Nextafter32(v, pick(g, []float32{v, float32(math.Inf(1)), float32(math.Inf(-1))}))
		}
	}
	return x
}

func pick[T any](g *grower, from []T) T { return from[g.IntN(len(from))] }

// child follows the documented meaning of a Node.
func child(e *trees.Ensemble, t *trees.Tree, n *trees.Node, row []float32) int32 {
	v := float64(row[n.Feature])
	left := v < n.Value
	switch {
	case math.IsNaN(v) || v == 0 && e.ZeroIsMissing:
		left = n.MissingLeft
	case n.Categorical:
		left = v < 0 || !slices.ContainsFunc(t.Sets[n.Set], func(c uint32) bool { return float64(c) == math.Trunc(v) })
	}
	if left {
		return n.Left
	}
	return n.Right
}

// chain returns a tree whose split i sends values of feature i%features below
// -i to the next split, and all others to a leaf of i.
func chain(depth, features int) trees.Tree {
	var t trees.Tree
	for i := range depth {
		t.Nodes = append(t.Nodes,
			trees.Node{Feature: int32(i % features), Left: int32(2*i + 2), Right: int32(2*i + 1), Value: float64(-i), Cover: float64(depth - i + 1)},
			trees.Node{Feature: trees.Leaf, Value: float64(i), Cover: 1})
	}
	t.Nodes = append(t.Nodes, trees.Node{Feature: trees.Leaf, Value: float64(depth), Cover: 1})
	return t
}
