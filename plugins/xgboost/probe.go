package xgboost

import (
	"math"
	"math/rand/v2"

	"github.com/accrual/accrual/plugins/internal/trees"
)

// probeRows returns rows for comparing engines. Column j is missing, 0 or what
// value(j) draws. A wide model gets fewer rows, which bounds their memory.
func probeRows(features int, value func(random *rand.Rand, j int) float32) []float32 {
	const mostRows, mostCells = 131, 1 << 21 // An odd number leaves a batch kernel a remainder.
	random := rand.New(rand.NewPCG(1, 2))
	x := make([]float32, min(mostRows, mostCells/features)*features)
	for i := range x {
		// Every other row is complete, as an engine may have a path for those.
		switch draw := random.IntN(8); {
		case draw == 0 && i/features%2 == 1:
			x[i] = nan
		case draw > 1:
			x[i] = value(random, i%features)
		}
	}
	return x
}

func (f *forest) probe() ([]float32, []float64) {
	type place struct{ tree, node int32 }
	splits := make([][]place, f.Features)
	for i, t := range f.Trees {
		for j, n := range t.Nodes {
			if n.Feature != trees.Leaf {
				splits[n.Feature] = append(splits[n.Feature], place{int32(i), int32(j)})
			}
		}
	}
	return probeRows(f.Features, func(random *rand.Rand, j int) float32 {
		if len(splits[j]) == 0 {
			return 0
		}
		s := splits[j][random.IntN(len(splits[j]))]
		return nearSplit(random, &f.Trees[s.tree], s.node)
	}), f.rounding
}

// nearSplit draws a finite value on a split's threshold or one step from it; or
// one of its categories, a neighbour or an invalid one.
func nearSplit(random *rand.Rand, t *trees.Tree, node int32) float32 {
	n := &t.Nodes[node]
	v := float32(n.Value)
	if n.Categorical {
		if set := t.Sets[n.Set]; len(set) > 0 {
			v = float32(set[random.IntN(len(set))])
		}
		return [...]float32{v, v, v, v + 1, v - 1, v + 0.5, -0.5, 1 << 25}[random.IntN(8)]
	}
	v = math.Nextafter32(v, [...]float32{v, -math.MaxFloat32, math.MaxFloat32}[random.IntN(3)])
	return max(-math.MaxFloat32, min(v, math.MaxFloat32))
}

func (l *linear) probe() ([]float32, []float64) {
	tolerance := make([]float64, len(l.base))
	for k, base := range l.base {
		tolerance[k] = 1e-9 * math.Abs(base)
	}
	for i, w := range l.weights {
		tolerance[i%len(l.base)] += 1e-9 * math.Abs(float64(w))
	}
	return probeRows(l.features, func(random *rand.Rand, _ int) float32 { return 2*random.Float32() - 1 }), tolerance
}
