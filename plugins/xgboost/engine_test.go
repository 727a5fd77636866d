package xgboost

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/accrual/accrual/plugins/internal/trees"
	"github.com/accrual/accrual/plugins/xgboost/internal/modelfile"
)

// awkward values serve as both thresholds and inputs, so that the two often meet.
var awkward = []float32{
	0, float32(math.Copysign(0, -1)), 1e-45, -1e-45, 1e-36, 0.1, 0.5, -0.5, 1, -1, 2, 2.5, 3, 31, 32, 64,
	math.Nextafter32(1, 0), math.Nextafter32(1, 2), 1 << 24, 1 << 32, math.MaxFloat32, -math.MaxFloat32,
}

// grow appends a random subtree. Its leaves are whole numbers, so sums are exact.
func grow(random *rand.Rand, t *trees.Tree, features, depth int) int32 {
	at := len(t.Nodes)
	t.Nodes = append(t.Nodes, trees.Node{Feature: trees.Leaf, Value: float64(random.IntN(2001) - 1000)})
	if depth == 0 || random.IntN(5) == 0 {
		return int32(at)
	}
	n := trees.Node{Feature: int32(random.IntN(features)), Value: float64(awkward[random.IntN(len(awkward))]), MissingLeft: random.IntN(2) == 0}
	if random.IntN(4) == 0 {
		n.Categorical, n.Set = true, int32(len(t.Sets))
		t.Sets = append(t.Sets, slices.DeleteFunc([]uint32{0, 1, 2, 3, 31, 32, 64, 1<<24 - 1}, func(uint32) bool { return random.IntN(2) == 0 }))
	}
	n.Left, n.Right = grow(random, t, features, depth-1), grow(random, t, features, depth-1)
	t.Nodes[at] = n
	return int32(at)
}

func TestEnginesAgreeOnRandomModels(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		file := &modelfile.Model{Features: 1 + random.IntN(12), Trees: make([]trees.Tree, random.IntN(30))}
		if seed%100 == 0 {
			file.Trees = make([]trees.Tree, 1000) // leaves takes these in several parts.
		}
		base := []float64{3, -7, 0}[:1+random.IntN(3)]
		for i := range file.Trees {
			file.Trees[i].Output = random.IntN(len(base))
			grow(random, &file.Trees[i], file.Features, random.IntN(11))
		}
		rows := 1 + random.IntN(150)
		x, values := make([]float32, rows*file.Features), append([]float32{nan}, awkward...)[random.IntN(2):]
		for i := range x {
			x[i] = values[random.IntN(len(values))]
		}
		for _, name := range []string{engineAuto, engineGo} {
			f := must(newForest(file, base, stage{engine: name, zeroIsMissing: seed%3 == 0}))
			got, want := dirty(rows*len(base)), dirty(rows*len(base))
			must(f.reference()).Margins(x, want)
			must(f.tuned()).Margins(x, got)
			if !slices.Equal(got, want) {
				t.Fatalf("seed %d: the %s engine gave %v, and leaves %v", seed, name, got, want)
			}
		}
	}
}

// faulty is a forest whose tuned engine is built from altered splits.
type faulty struct {
	*forest
	alter func(*trees.Node)
}

func (f faulty) tuned() (engine, error) {
	e := f.Ensemble
	e.Trees = slices.Clone(e.Trees)
	for i := range e.Trees {
		e.Trees[i].Nodes = slices.Clone(e.Trees[i].Nodes)
		for j := range e.Trees[i].Nodes {
			if n := &e.Trees[i].Nodes[j]; n.Feature != trees.Leaf {
				f.alter(n)
			}
		}
	}
	return trees.Compile(&e, trees.Best)
}

func TestAFaultyEngineNeverTakesOver(t *testing.T) {
	step := func(toward float32) func(*trees.Node) {
		return func(n *trees.Node) { n.Value = float64(math.Nextafter32(float32(n.Value), toward)) }
	}
	f := find("3.4.2/categories.ubj")
	for name, alter := range map[string]func(*trees.Node){
		"thresholds a step high": step(math.MaxFloat32),
		"thresholds a step low":  step(-math.MaxFloat32),
		"missing always left":    func(n *trees.Node) { n.MissingLeft = true },
		"the wrong categories":   func(n *trees.Node) { n.Set = 0 },
	} {
		m := load(t, f.source(engineAuto)).(*model)
		m.booster = faulty{m.booster.(*forest), alter}
		if err := m.chooseEngine(t.Context(), engineAuto); err != nil {
			t.Fatal(err)
		}
		if m.info.Engine != "leaves" || !strings.Contains(m.info.Details["engine_fallback"], "probe row") {
			t.Errorf("%s: engine %s, details %v", name, m.info.Engine, m.info.Details)
		}
		outputs, _ := score(t, m, f.batch(m))
		wantClose(t, name, outputs, f.Scores)
	}
}
