package trees_test

import (
	"flag"
	"math"
	"os"
	"runtime"
	"slices"
	"sync"
	"testing"

	"golang.org/x/sys/cpu"
	"pgregory.net/rapid"

	"github.com/accrual/accrual/plugins/internal/trees"
)

func TestMain(m *testing.M) {
	// These are defaults: the command line is parsed later.
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "300", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

func naiveMargins(e *trees.Ensemble, x []float32, rows int) []float64 {
	var out []float64
	for r := range rows {
		for k, base := range e.Base {
			sum := float32(base)
			for i := range e.Trees {
				if t := &e.Trees[i]; t.Output == k {
					n := &t.Nodes[0]
					for n.Feature != trees.Leaf {
						n = &t.Nodes[child(e, t, n, x[r*e.Features:])]
					}
					sum += float32(n.Value)
				}
			}
			out = append(out, float64(sum))
		}
	}
	return out
}

func compile(t rapid.TB, e *trees.Ensemble, k trees.Kernel) *trees.Engine {
	t.Helper()
	g, err := trees.Compile(e, k)
	if err != nil {
		t.Fatal(err)
	}
	return g
}

func sameBits(t rapid.TB, what string, got, want []float64) {
	t.Helper()
	for i := range want {
		if math.Float64bits(got[i]) != math.Float64bits(want[i]) {
			t.Errorf("%s: value %d of %d is %v, want %v", what, i, len(want), got[i], want[i])
			return
		}
	}
}

// checkMargins holds both kernels to the naive walk, on the first rows of x in
// batches of each size.
func checkMargins(t rapid.TB, e *trees.Ensemble, x []float32, sizes ...int) {
	t.Helper()
	want, before := naiveMargins(e, x, slices.Max(sizes)), slices.Clone(x)
	for _, k := range kernels {
		g := compile(t, e, k)
		for _, rows := range sizes {
			got := slices.Repeat([]float64{math.NaN()}, rows*len(e.Base))
			g.Margins(x[:rows*e.Features], got)
			sameBits(t, g.Kernel(), got, want[:len(got)])
		}
	}
	if !slices.EqualFunc(x, before, func(a, b float32) bool { return math.Float32bits(a) == math.Float32bits(b) }) {
		t.Errorf("the rows were modified")
	}
}

func TestMarginsEqualANaiveWalk(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		e, g := drawEnsemble(t, 12, 10, 24)
		rows := pick(g, []int{31, 32, 33, 64 + g.IntN(64), 1024 + g.IntN(64)})
		checkMargins(t, e, g.rows(rows), rows, 0, 1, g.IntN(32), g.IntN(rows))
	})
}

func TestEveryThresholdIsToldApart(t *testing.T) {
	for _, n := range []int{1, 7, 8, 15, 16, 31, 32, 253, 254, 255, 508, 509} {
		e := &trees.Ensemble{Features: 1, Base: []float64{0}}
		x := []float32{float32(math.NaN()), -1}
		for i := range 2 * n {
			e.Trees = append(e.Trees, trees.Tree{Nodes: []trees.Node{
				{Left: 1, Right: 2, Value: float64(i / 2), MissingLeft: i%2 == 0},
				{Feature: trees.Leaf},
				{Feature: trees.Leaf, Value: float64(1 + i)},
			}})
			x = append(x, float32(i)/2)
		}
		checkMargins(t, e, x, len(x))
	}
}

func TestEverySetIsToldApart(t *testing.T) {
	e := &trees.Ensemble{Features: 1, Base: []float64{0}}
	x := []float32{float32(math.NaN())}
	for i := range uint32(300) {
		e.Trees = append(e.Trees, trees.Tree{Sets: [][]uint32{{i % 7, i + 7, i + 150}}, Nodes: []trees.Node{
			{Left: 1, Right: 2, Categorical: true, MissingLeft: i < 70 || i%3 == 0},
			{Feature: trees.Leaf},
			{Feature: trees.Leaf, Value: float64(1 + i)},
		}})
		x = append(x, float32(i*13%460))
	}
	checkMargins(t, e, x, len(x))
}

func TestMarginsOfExtremeShapes(t *testing.T) {
	negativeZero := math.Copysign(0, -1)
	many := &trees.Ensemble{Features: 5000, Base: []float64{0}}
	for f := range many.Features {
		many.Trees = append(many.Trees, chain(1, 1))
		many.Trees[f].Nodes[0].Feature = int32(f)
	}
	for name, e := range map[string]*trees.Ensemble{
		"no features":   {Base: []float64{2}, Trees: []trees.Tree{chain(0, 1), chain(0, 1)}},
		"negative zero": {Base: []float64{negativeZero}, Trees: []trees.Tree{{Nodes: []trees.Node{{Feature: trees.Leaf, Value: negativeZero}}}}},
		"deepest chain": {Features: 1, Base: []float64{0}, Trees: []trees.Tree{chain(trees.MaxDepth, 1), chain(2, 1)}},
		"many features": many,
	} {
		t.Run(name, func(t *testing.T) {
			x := make([]float32, 70*e.Features)
			for i := range x {
				x[i] = float32(200 - i*37%801)
			}
			checkMargins(t, e, x, 70, 1)
		})
	}
}

func TestKernelNames(t *testing.T) {
	e := &trees.Ensemble{Base: []float64{0}}
	best := "go"
	if runtime.GOARCH == "amd64" && cpu.X86.HasAVX2 {
		best = "avx2"
	}
	if got := compile(t, e, trees.Best).Kernel(); got != best {
		t.Errorf("Best is %q, want %q", got, best)
	}
	if got := compile(t, e, trees.Portable).Kernel(); got != "go" {
		t.Errorf("Portable is %q, want go", got)
	}
}

// call is Margins or Contributions, with the values that it gives for a row.
type call struct {
	run     func(x []float32, out []float64)
	results int
}

func calls(t rapid.TB, e *trees.Ensemble) []call {
	var all []call
	for _, k := range kernels {
		all = append(all,
			call{compile(t, e, k).Margins, len(e.Base)},
			call{explainer(t, e, k).Contributions, len(e.Base) * (e.Features + 1)})
	}
	return all
}

func TestCallsShareNothingWithTheEnsembleOrEachOther(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const rows = 40
		e, g := drawEnsemble(t, 5, 4, 6)
		x, all := g.rows(rows), calls(t, e)
		wants := make([][]float64, len(all))
		for i, c := range all {
			wants[i] = make([]float64, rows*c.results)
			c.run(x, wants[i])
		}
		clear(e.Base)
		for _, tree := range e.Trees {
			clear(tree.Nodes)
			for _, set := range tree.Sets {
				clear(set)
			}
		}
		var callers sync.WaitGroup
		for i, c := range all {
			for _, first := range []int{0, 7, 39} {
				callers.Go(func() {
					got := make([]float64, (rows-first)*c.results)
					c.run(x[first*e.Features:], got)
					sameBits(t, "a concurrent call", got, wants[i][first*c.results:])
				})
			}
		}
		callers.Wait()
	})
}

func TestWarmCallsDoNotAllocate(t *testing.T) {
	e := &trees.Ensemble{Features: 3, Base: []float64{0}, Trees: []trees.Tree{chain(9, 3), chain(3, 3)}}
	for i, c := range calls(t, e) {
		x, out := make([]float32, 33*e.Features), make([]float64, 33*c.results)
		// The race detector empties pools at random, so take the least.
		least := math.Inf(1)
		for range 20 {
			least = min(least, testing.AllocsPerRun(1, func() { c.run(x, out) }))
		}
		if least != 0 {
			t.Errorf("call %d allocates %v times", i, least)
		}
	}
}

func TestLengthsThatDisagreePanic(t *testing.T) {
	e := &trees.Ensemble{Features: 3, Base: []float64{0, 0}, Trees: []trees.Tree{chain(3, 3)}}
	for i, c := range calls(t, e) {
		for _, lengths := range [][2]int{{5, 2 * c.results}, {7, 2 * c.results}, {6, 2*c.results + 1}} {
			func() {
				defer func() {
					if recover() == nil {
						t.Errorf("call %d accepted lengths %v", i, lengths)
					}
				}()
				c.run(make([]float32, lengths[0], 9), make([]float64, lengths[1]))
			}()
		}
	}
}

func TestMemoryFollowsTheNodes(t *testing.T) {
	sets := chain(30, 1)
	sets.Sets = [][]uint32{{16_000_000, math.MaxUint32}}
	for i := range sets.Nodes {
		sets.Nodes[i].Categorical = true
	}
	e := &trees.Ensemble{Features: 1 << 30, Base: []float64{0}, Trees: []trees.Tree{chain(30, 30), sets}}
	e.Trees[0].Nodes[0].Feature = 1<<30 - 1
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	calls(t, e)
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; used > 256<<10 {
		t.Errorf("122 nodes took %d bytes", used)
	}
}
