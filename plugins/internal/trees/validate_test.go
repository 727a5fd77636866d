package trees_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/accrual/accrual/plugins/internal/trees"
)

func TestInvalidEnsemblesAreRefused(t *testing.T) {
	type ensemble = trees.Ensemble
	type tree = trees.Tree
	for want, damage := range map[string]func(*ensemble, *tree){
		"the number of features, -1,":          func(e *ensemble, _ *tree) { e.Features = -1 },
		"no output":                            func(e *ensemble, _ *tree) { e.Base = nil },
		"output 0: base margin NaN":            func(e *ensemble, _ *tree) { e.Base[0] = math.NaN() },
		"tree 1: output 1 is not":              func(_ *ensemble, t *tree) { t.Output = 1 },
		"tree 1: output -1 is not":             func(_ *ensemble, t *tree) { t.Output = -1 },
		"tree 1: it has no nodes":              func(_ *ensemble, t *tree) { t.Nodes = nil },
		"tree 1: it has 4194305 nodes":         func(_ *ensemble, t *tree) { t.Nodes = make([]trees.Node, trees.MaxTreeNodes+1) },
		"tree 1: category set 0 is not in":     func(_ *ensemble, t *tree) { t.Sets = [][]uint32{{2, 1}} },
		"tree 1: node 2: feature 2 is not":     func(_ *ensemble, t *tree) { t.Nodes[2].Feature = 2 },
		"tree 1: node 2: feature -2 is not":    func(_ *ensemble, t *tree) { t.Nodes[2].Feature = -2 },
		"tree 1: node 2: category set 0 is":    func(_ *ensemble, t *tree) { t.Nodes[2].Categorical = true },
		"tree 1: node 2: category set -1 is":   func(_ *ensemble, t *tree) { t.Nodes[2].Categorical, t.Nodes[2].Set = true, -1 },
		"tree 1: node 2: the threshold is NaN": func(_ *ensemble, t *tree) { t.Nodes[2].Value = math.NaN() },
		"tree 1: node 2: child 5 is not":       func(_ *ensemble, t *tree) { t.Nodes[2].Left = 5 },
		"tree 1: node 2: child -1 is not":      func(_ *ensemble, t *tree) { t.Nodes[2].Right = -1 },
		"tree 1: node 2: child 0 is reached":   func(_ *ensemble, t *tree) { t.Nodes[2].Left = 0 },
		"tree 1: node 2: child 4 is reached":   func(_ *ensemble, t *tree) { t.Nodes[2].Right = 4 },
		"tree 1: node 0: child 1 is reached":   func(_ *ensemble, t *tree) { t.Nodes[2].Right = 1 },
		"tree 1: node 3: leaf value NaN":       func(_ *ensemble, t *tree) { t.Nodes[3].Value = math.NaN() },
		"tree 1: node 3: leaf value -1e+39":    func(_ *ensemble, t *tree) { t.Nodes[3].Value = -1e39 },
		"tree 1: node 1024: the tree is deep":  func(_ *ensemble, t *tree) { *t = chain(trees.MaxDepth+1, 2) },
		"the model has 131200000 nodes":        func(e *ensemble, _ *tree) { e.Trees = slices.Repeat([]tree{chain(512, 2)}, 128_000) },
	} {
		e := &ensemble{Features: 2, Base: []float64{0}, Trees: []tree{chain(1, 2), chain(2, 2)}}
		damage(e, &e.Trees[1])
		_, compileErr := trees.Compile(e, trees.Best)
		_, explainerErr := trees.NewExplainer(e, trees.Best)
		for _, err := range []error{e.Validate(), compileErr, explainerErr} {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		}
	}
}
