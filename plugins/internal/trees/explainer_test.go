package trees_test

import (
	"math"
	"math/bits"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/accrual/accrual/plugins/internal/trees"
)

func explainer(t rapid.TB, e *trees.Ensemble, k trees.Kernel) *trees.Explainer {
	t.Helper()
	s, err := trees.NewExplainer(e, k)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// expected is the mean leaf below a node when only the features in the bit set
// known are.
func expected(e *trees.Ensemble, t *trees.Tree, at int32, row []float32, known int) float64 {
	n := &t.Nodes[at]
	switch {
	case n.Feature == trees.Leaf:
		return float64(float32(n.Value))
	case known>>n.Feature&1 == 1:
		return expected(e, t, child(e, t, n, row), row, known)
	}
	left, right := expected(e, t, n.Left, row, known), expected(e, t, n.Right, row, known)
	if n.Cover == 0 {
		return (left + right) / 2
	}
	return (left*t.Nodes[n.Left].Cover + right*t.Nodes[n.Right].Cover) / n.Cover
}

// shapley enumerates every coalition of features, by Shapley's definition.
func shapley(e *trees.Ensemble, row []float32) []float64 {
	factorial := func(n int) float64 { return math.Gamma(float64(n + 1)) }
	var out []float64
	for k, base := range e.Base {
		worth := make([]float64, 1<<e.Features)
		for known := range worth {
			for i := range e.Trees {
				if e.Trees[i].Output == k {
					worth[known] += expected(e, &e.Trees[i], 0, row, known)
				}
			}
		}
		for f := range e.Features {
			value := 0.0
			for known := range worth {
				if size := bits.OnesCount(uint(known)); known>>f&1 == 0 {
					value += factorial(size) * factorial(e.Features-size-1) * (worth[known|1<<f] - worth[known])
				}
			}
			out = append(out, value/factorial(e.Features))
		}
		out = append(out, float64(float32(base))+worth[0])
	}
	return out
}

func checkContributions(t rapid.TB, e *trees.Ensemble, row []float32, want []float64) {
	t.Helper()
	for _, k := range kernels {
		got := slices.Repeat([]float64{math.NaN()}, len(want))
		explainer(t, e, k).Contributions(row, got)
		for i := range want {
			if !(math.Abs(got[i]-want[i]) <= 1e-10) {
				t.Fatalf("kernel %d: contribution %d is %v, want %v", k, i, got[i], want[i])
			}
		}
	}
}

func TestContributionsAreShapleyValues(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		e, g := drawEnsemble(t, 7, 8, 8)
		row := g.rows(1)
		checkContributions(t, e, row, shapley(e, row))
	})
}

// A quadrature rule one size too small is exact up to 8 or 16 features.
func TestContributionsOfPathsWithManyFeatures(t *testing.T) {
	for _, features := range []int{8, 9, 16, 17} {
		e := &trees.Ensemble{Features: features, Base: []float64{0}, Trees: []trees.Tree{chain(features+3, features)}}
		for _, value := range []float32{-100, -5.5, 1} {
			row := slices.Repeat([]float32{value}, features)
			checkContributions(t, e, row, shapley(e, row))
		}
	}
}

// A tree that gives 1 only when all its features pass, each of which half the
// cover does, treats them alike: they share 1 less the mean equally.
func TestContributionsOfTheDeepestTree(t *testing.T) {
	const n = trees.MaxDepth
	tree := chain(n, n)
	for i := range tree.Nodes {
		node := &tree.Nodes[i]
		node.Cover = math.Ldexp(1, -(i+1)/2)
		if node.Feature == trees.Leaf {
			node.Value = float64(i / (2 * n))
		}
	}
	e := &trees.Ensemble{Features: n, Base: []float64{0}, Trees: []trees.Tree{tree}}
	checkContributions(t, e, slices.Repeat([]float32{-n}, n), append(slices.Repeat([]float64{1.0 / n}, n), 0))
}

func TestContributionsAddUpAndIgnoreTheBatch(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		e, g := drawEnsemble(t, 30, 10, 5)
		rows, width := 1+g.IntN(70), e.Features+1
		x, results := g.rows(rows), len(e.Base)*width
		margins := naiveMargins(e, x, rows)
		s := explainer(t, e, pick(g, kernels))
		batch, alone := make([]float64, rows*results), make([]float64, results)
		s.Contributions(x, batch)
		for r := range rows {
			s.Contributions(x[r*e.Features:][:e.Features], alone)
			sameBits(t, "a row alone", alone, batch[r*results:][:results])
		}
		for i, margin := range margins {
			sum := 0.0
			for _, v := range batch[i*width:][:width] {
				sum += v
			}
			// Leaves reach some thousands, and the margin adds them in float32.
			if !(math.Abs(sum-margin) <= 1e-3) {
				t.Fatalf("contributions add up to %v, and margin %d is %v", sum, i, margin)
			}
		}
	})
}

func TestNewExplainerRefusesUselessCovers(t *testing.T) {
	for _, c := range []struct {
		covers [5]float64
		want   string
	}{
		{[5]float64{}, "tree 1: node 0: the cover is 0"},
		{[5]float64{math.Inf(1), 1, 2, 1, 1}, "tree 1: node 0: the cover is +Inf"},
		{[5]float64{math.NaN(), 1, 2, 1, 1}, "tree 1: node 0: the cover is NaN"},
		{[5]float64{3, 1, 2, 3, -1}, "tree 1: node 2: the covers of its children"},
		{[5]float64{3, 1, 2, 1, math.NaN()}, "tree 1: node 2: the covers of its children"},
		{[5]float64{3, 1, 2, 2, 2}, "tree 1: node 2: the covers of its children"},
	} {
		e := &trees.Ensemble{Features: 1, Base: []float64{0}, Trees: []trees.Tree{chain(1, 1), chain(2, 1)}}
		for i, cover := range c.covers {
			e.Trees[1].Nodes[i].Cover = cover
		}
		if _, err := trees.NewExplainer(e, trees.Best); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("covers %v: got %v, want %q", c.covers, err, c.want)
		}
		compile(t, e, trees.Best)
	}
}
