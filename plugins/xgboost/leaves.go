package xgboost

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"math"
	"runtime"
	"slices"
	"sync"

	"github.com/dmitryikh/leaves"
	"golang.org/x/sync/errgroup"

	"github.com/accrual/accrual/plugins/internal/trees"
)

// leavesEngine is the reference engine. leaves trusts its input and knows only
// the layout of XGBoost 0.90, so it is given nothing but bytes encoded here.
type leavesEngine struct {
	features int
	base     []float64
	// parts add up to the margins. One model for all outputs would need trees in
	// rotation and a common base_score.
	parts   []leavesPart
	columns []leavesColumn
	// zeroIsMissing and missing tell what to give leaves for a missing value.
	zeroIsMissing bool
	missing       float64
	rows          sync.Pool
}

// leavesPart is a model of some or all of one output.
type leavesPart struct {
	output int
	model  *leaves.Ensemble
}

// partNodes is the size at which a part is full. leaves reads slowly and with
// much garbage, so a large model goes to it in parts, on every core.
const partNodes = 1 << 13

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
		margins := out[r*len(e.base):][:len(e.base)]
		copy(margins, e.base)
		for _, part := range e.parts {
			margin := margins[part.output:][:1]
			before := margin[0]
			// PredictSingle would allocate. Neither slice can be too short.
			_ = part.model.Predict(*row, 0, margin)
			margin[0] += before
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
	e := &leavesEngine{features: f.Features, base: f.Base, zeroIsMissing: f.ZeroIsMissing, missing: math.NaN()}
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

	var groups [][]*trees.Tree
	open, room := make([]int, len(f.Base)), make([]int, len(f.Base))
	for i := range f.Trees {
		t := &f.Trees[i]
		for j := range t.Nodes {
			if n := &t.Nodes[j]; n.Feature != trees.Leaf {
				column(t, n) // Once every split has its column, this only reads.
			}
		}
		if room[t.Output] <= 0 {
			open[t.Output], room[t.Output], groups = len(groups), partNodes, append(groups, nil)
		}
		groups[open[t.Output]] = append(groups[open[t.Output]], t)
		room[t.Output] -= len(t.Nodes)
	}

	width := uint32(max(len(e.columns), 1))
	e.parts = make([]leavesPart, len(groups))
	workers := min(runtime.GOMAXPROCS(0), len(groups))
	var loading errgroup.Group
	for first := range workers {
		loading.Go(func() (err error) {
			var b layout
			for i := first; i < len(groups) && err == nil; i += workers {
				b = b[:0].gbtree(groups[i], width, column)
				e.parts[i].output = groups[i][0].Output
				e.parts[i].model, err = leaves.XGEnsembleFromReader(b.reader(), false)
			}
			return err
		})
	}
	return e, loading.Wait()
}

func (l *linear) reference() (engine, error) {
	e := &leavesEngine{features: l.features, base: l.base}
	for j := range l.features {
		e.columns = append(e.columns, leavesColumn{feature: int32(j)})
	}
	width := uint32(l.features)
	for k := range l.base {
		// num_feature and num_output_group, then the number of weights in 64 bits.
		b := layout(nil).header("gblinear", width).record(136, width, 1).words(width+1, 0)
		for j := range l.features + 1 {
			b = b.words(math.Float32bits(l.weights[j*len(l.base)+k]))
		}
		model, err := leaves.XGBLinearFromReader(b.reader(), false)
		if err != nil {
			return nil, err
		}
		e.parts = append(e.parts, leavesPart{k, model})
	}
	return e, nil
}

// layout is a model in the binary layout of XGBoost 0.90.
type layout []byte

// header opens a model whose base_score is 0 and whose output is its margin.
func (b layout) header(booster string, features uint32) layout {
	b = b.record(136, 0, features)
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

func (b layout) gbtree(group []*trees.Tree, width uint32, column func(*trees.Tree, *trees.Node) uint32) layout {
	// num_trees, num_roots, num_feature, padding, num_output_group; and after the trees, their outputs.
	b = b.header("gbtree", width).record(160, uint32(len(group)), 1, width, 0, 0, 0, 1)
	for _, t := range group {
		b = b.tree(t, column)
	}
	return b.record(4 * len(group))
}

func (b layout) tree(t *trees.Tree, column func(*trees.Tree, *trees.Node) uint32) layout {
	b = slices.Grow(b, 148+36*len(t.Nodes)).record(148, 1, uint32(len(t.Nodes)))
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
