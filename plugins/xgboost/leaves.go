package xgboost

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"math"
	"slices"
	"sync"

	"github.com/dmitryikh/leaves"

	"github.com/accrual/accrual/plugins/internal/trees"
)

// leavesEngine is the reference engine. leaves trusts its input and knows only
// the layout of XGBoost 0.90, so it is given nothing but bytes encoded here.
type leavesEngine struct {
	features int
	base     []float64
	// models holds one model for each output, or nil where it has no trees.
	// One model for all would need trees in rotation and a common base_score.
	models  []*leaves.Ensemble
	columns []leavesColumn
	// zeroIsMissing and missing tell what to give leaves for a missing value.
	zeroIsMissing bool
	missing       float64
	rows          sync.Pool
}

// leavesColumn is a column as leaves sees it: a feature or, as the layout has
// no categorical splits, 1 where that feature is in a set and 0 where it is not.
type leavesColumn struct {
	feature     int32
	categorical bool
	set         []uint32
}

func (e *leavesEngine) Kernel() string { return engineLeaves }

func (e *leavesEngine) Margins(x []float32, out []float64) {
	row, _ := e.rows.Get().(*[]float64)
	if row == nil {
		row = new(make([]float64, len(e.columns)))
	}
	defer e.rows.Put(row)
	for r := range len(x) / e.features {
		for j, c := range e.columns {
			(*row)[j] = e.value(c, x[r*e.features+int(c.feature)])
		}
		for k, model := range e.models {
			margin := out[r*len(e.base)+k:][:1]
			if margin[0] = 0; model != nil {
				// PredictSingle would allocate. Neither slice can be too short.
				_ = model.Predict(*row, 0, margin)
			}
			margin[0] += e.base[k]
		}
	}
}

func (e *leavesEngine) value(c leavesColumn, v float32) float64 {
	switch {
	case isNaN(v) || v == 0 && e.zeroIsMissing:
		return e.missing
	case !c.categorical:
		return float64(v)
	case v >= 0 && v < 1<<32:
		if _, found := slices.BinarySearch(c.set, uint32(v)); found {
			return 1
		}
	}
	return 0
}

func (f *forest) reference() (engine, error) {
	e := &leavesEngine{
		features: f.Features, base: f.Base, models: make([]*leaves.Ensemble, len(f.Base)),
		zeroIsMissing: f.ZeroIsMissing, missing: math.NaN(),
	}
	// Only the features in use get a column, and each distinct set gets one.
	plain, derived := make([]uint32, f.Features), map[string]uint32{}
	add := func(c leavesColumn) uint32 {
		e.columns = append(e.columns, c)
		return uint32(len(e.columns))
	}
	column := func(t *trees.Tree, n *trees.Node) uint32 {
		if !n.Categorical {
			if plain[n.Feature] == 0 {
				plain[n.Feature] = add(leavesColumn{feature: n.Feature})
			}
			return plain[n.Feature] - 1
		}
		key := string(layout(nil).words(uint32(n.Feature)).words(t.Sets[n.Set]...))
		if derived[key] == 0 {
			derived[key] = add(leavesColumn{n.Feature, true, t.Sets[n.Set]})
		}
		return derived[key] - 1
	}

	bodies, counts := make([]layout, len(f.Base)), make([]uint32, len(f.Base))
	for i := range f.Trees {
		t := &f.Trees[i]
		bodies[t.Output] = bodies[t.Output].tree(t, column)
		counts[t.Output]++
	}
	width := uint32(max(len(e.columns), 1))
	for k, body := range bodies {
		if counts[k] == 0 {
			continue
		}
		// num_trees, num_roots, num_feature, padding, num_output_group; and after the trees, their outputs.
		b := header("gbtree", width).record(160, counts[k], 1, width, 0, 0, 0, 1)
		b = append(b, body...).record(4 * int(counts[k]))
		var err error
		if e.models[k], err = leaves.XGEnsembleFromReader(b.reader(), false); err != nil {
			return nil, err
		}
	}
	return e, nil
}

func (l *linear) reference() (engine, error) {
	e := &leavesEngine{features: l.features, base: l.base}
	for j := range l.features {
		e.columns = append(e.columns, leavesColumn{feature: int32(j)})
	}
	width := uint32(l.features)
	for k := range l.base {
		// num_feature and num_output_group, then the number of weights in 64 bits.
		b := header("gblinear", width).record(136, width, 1).words(width+1, 0)
		for j := range l.features + 1 {
			b = b.words(math.Float32bits(l.weights[j*len(l.base)+k]))
		}
		model, err := leaves.XGBLinearFromReader(b.reader(), false)
		if err != nil {
			return nil, err
		}
		e.models = append(e.models, model)
	}
	return e, nil
}

// layout is a model in the binary layout of XGBoost 0.90.
type layout []byte

// header opens a model whose base_score is 0 and whose output is its margin.
func header(booster string, features uint32) layout {
	b := layout(nil).record(136, 0, features)
	for _, name := range []string{"reg:linear", booster} {
		b = append(b.words(uint32(len(name)), 0), name...)
	}
	return b
}

func (b layout) words(values ...uint32) layout {
	for _, v := range values {
		b = binary.LittleEndian.AppendUint32(b, v)
	}
	return b
}

// record appends a struct of size bytes that is zero after its first fields.
func (b layout) record(size int, fields ...uint32) layout {
	return append(b.words(fields...), make([]byte, size-4*len(fields))...)
}

func (b layout) tree(t *trees.Tree, column func(*trees.Tree, *trees.Node) uint32) layout {
	b = b.record(148, 1, uint32(len(t.Nodes)))
	for i := range t.Nodes {
		n := &t.Nodes[i]
		if n.Feature == trees.Leaf {
			b = b.words(0, math.MaxUint32, math.MaxUint32, 0, math.Float32bits(float32(n.Value)))
			continue
		}
		// leaves sends a value on the threshold left, and XGBoost right.
		split, threshold := column(t, n), math.Nextafter32(float32(n.Value), float32(math.Inf(-1)))
		if n.Categorical {
			threshold = 0.5
		}
		if n.MissingLeft {
			split |= 1 << 31
		}
		b = b.words(0, uint32(n.Left), uint32(n.Right), split, math.Float32bits(threshold))
	}
	return b.record(16 * len(t.Nodes)) // Statistics, which leaves drops.
}

func (b layout) reader() *bufio.Reader { return bufio.NewReader(bytes.NewReader(b)) }
