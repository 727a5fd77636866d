package xgboost

import (
	"fmt"
	"math"

	pluginv1 "github.com/accrual/accrual/gen/accrual/plugin/v1"
	"github.com/accrual/accrual/plugins/internal/trees"
	"github.com/accrual/accrual/plugins/sdk"
	"github.com/accrual/accrual/plugins/xgboost/internal/modelfile"
)

// In a sparse matrix a zero is a missing value, and the file does not say what
// the model was trained on. Its splits on counts and flags do:
//
//   - A column with no missing values always gets the same default direction:
//     left where thresholds lie midway between values (exact), and right where
//     they lie on values (approx and hist).
//   - A split of the missing values from all others has its threshold just
//     below 0, or just above twice the largest value.
//   - Only a column whose zeros were stored can be split between 0 and 1.
//
// A column that had missing values and shows no zeros is a suspect, and one that
// shows zeros is a witness for dense training. Counts that are suspects get the
// model refused. Any other suspect may as well be a laboratory value as a scaled
// count, so it is in doubt: the model loads, and refuses a zero there.

// scale is how a column holds a count.
type scale struct {
	value, count func(float64) float64
	// most is the largest count that stands well apart from its neighbours. Past
	// it, any threshold would be within rounding of some count's.
	most float64
}

var scales = [...]scale{
	plainScale: {func(n float64) float64 { return n }, func(v float64) float64 { return v }, 1 << 16},
	logScale:   {math.Log1p, math.Expm1, 1 << 9},
}

const (
	plainScale = iota
	logScale
)

const (
	// pad is a little more than the most that XGBoost adds to an outermost threshold.
	pad = 1.6e-5
	// smallCount parts counts, which have splits this low, from whole-number
	// measurements such as age, which have none and are never 0.
	smallCount = 6
	// tellingSplits is how many splits it takes for a column's missing values to show.
	tellingSplits = 8
)

// isOuter reports whether a split parts missing values from all others.
func (s scale) isOuter(n *trees.Node) bool {
	if n.MissingLeft {
		return n.Value <= 0 && (n.Value > -pad || n.Value <= -math.MaxFloat32)
	}
	largest := math.Round(s.count(n.Value / 2))
	excess := n.Value - float64(2*float32(s.value(largest)))
	return largest >= 1 && largest <= s.most && excess > 6e-7 && excess < pad
}

// place reports whether a threshold is on a count, or midway between two.
func (s scale) place(threshold float64) (on, midway bool) {
	near := func(v float64) bool { return math.Abs(threshold-v) < 1.2e-6+threshold*0x1p-22 }
	count := s.count(threshold)
	if near(s.value(math.Round(count))) {
		return true, false
	}
	// The two need not be neighbours, as a node may hold none of the counts between.
	const widestGap = 16
	for gap := 0.0; gap <= min(count, widestGap); gap++ {
		low := math.Floor(count) - gap
		high := math.Round(s.count(2*threshold - s.value(low)))
		if near((s.value(low) + s.value(high)) / 2) {
			return false, true
		}
	}
	return false, false
}

// signs is what a column's splits show when they are read on one scale.
type signs struct {
	// foreign is a threshold that no count could give, and vague one that is too
	// large to tell.
	foreign, vague bool
	// small is a sign of counts below smallCount, and zeros counts the splits between 0 and 1.
	small bool
	zeros int
	// beyond is an inner split above 1.
	beyond bool
	// outer and inner tell which kinds of split there are.
	outer, inner bool
	// Of the outer splits: whether a threshold is other than 0, which a column of
	// -1 and 1 gives too, and the training weight that was missing less that present.
	padded  bool
	absence float64
	// Of the inner splits: their default directions, and a threshold between counts.
	left, right, midway bool
}

// add reads a numeric split, whose lean is as in column.
func (c *signs) add(s *scale, n *trees.Node, lean float64) {
	// Once a column is foreign, nothing more is learnt from where its thresholds lie.
	if (n.MissingLeft || !c.foreign) && s.isOuter(n) {
		c.outer, c.padded, c.absence = true, c.padded || n.Value != 0, c.absence+lean
		c.small = c.small || !n.MissingLeft && s.count(n.Value/2) < smallCount
		return
	}
	c.inner = true
	c.left, c.right = c.left || n.MissingLeft, c.right || !n.MissingLeft
	if n.Value > pad && n.Value < s.value(1)+pad {
		c.zeros++
	}
	c.beyond = c.beyond || n.Value >= s.value(1)+pad
	if c.foreign {
		return
	}
	count := s.count(n.Value)
	if c.small = c.small || count < smallCount; count > s.most {
		c.vague = true
		return
	}
	on, midway := s.place(n.Value)
	c.foreign, c.midway = n.Value < pad || !on && !midway, c.midway || midway
}

// column is what the splits on one feature show.
type column struct {
	on [len(scales)]signs
	// matters is a split that sends a zero one way and a missing value the other.
	matters bool
	splits  int
	// varied is a threshold other than the first, and lean is the training weight
	// that took the default direction less the weight that did not.
	first, lean float64
	varied      bool
}

// add reads a numeric split of t.
func (c *column) add(t *trees.Tree, n *trees.Node) {
	lean := t.Nodes[n.Right].Cover - t.Nodes[n.Left].Cover
	if n.MissingLeft {
		lean = -lean
	}
	for k := range scales {
		c.on[k].add(&scales[k], n, lean)
	}
	if c.splits++; c.splits == 1 {
		c.first = n.Value
	}
	c.lean, c.varied = c.lean+lean, c.varied || n.Value != c.first
	c.matters = c.matters || n.MissingLeft != (n.Value > 0)
}

// signs returns the column's signs, and whether the recipe says that it is a
// count or a flag. Any other column is read on the scale that fits it.
func (c *column) signs(kind pluginv1.Kind) (s signs, known bool) {
	switch {
	case kind == pluginv1.Kind_KIND_COUNT || kind == pluginv1.Kind_KIND_FLAG:
		return c.on[plainScale], true
	case kind == pluginv1.Kind_KIND_LOG_COUNT:
		return c.on[logScale], true
	case c.on[plainScale].foreign && !c.on[logScale].foreign && !c.on[logScale].vague:
		return c.on[logScale], false
	}
	return c.on[plainScale], false
}

// readColumns also reports which default directions the model has.
func readColumns(file *modelfile.Model) (columns []column, left, right bool) {
	columns = make([]column, file.Features)
	for i := range file.Trees {
		t := &file.Trees[i]
		for j := range t.Nodes {
			if n := &t.Nodes[j]; n.Feature != trees.Leaf && !n.Categorical {
				columns[n.Feature].add(t, n)
				left, right = left || n.MissingLeft, right || !n.MissingLeft
			}
		}
	}
	return columns, left, right
}

// checkDense refuses a model whose splits show that its zeros were missing, and
// returns the columns for which they leave that in doubt.
func checkDense(file *modelfile.Model, inputs []*pluginv1.Input) (doubts, error) {
	columns, left, right := readColumns(file)
	var (
		// counts are the suspects that are counts. unclear are the columns where it
		// matters, other than sure witnesses and those that show that none was missing.
		counts, unclear doubts
		// Of the columns where it matters, other than witnesses.
		all, suspects int
		// A scaled flag is always split at one threshold. If these columns lean to
		// their default side, that may be an outer split, at twice a value not known.
		scaledFlags int
		lean        float64
		// proof counts the splits between 0 and 1 that no scaled count could give.
		witnesses, proof int
		certain          bool
	)
	for j, input := range bind(file, inputs) {
		c, known := columns[j].signs(input.GetKind())
		counted := known || !c.foreign && !c.vague
		gaps := c.outer || c.left && c.right
		if counted {
			gaps = c.outer || c.midway && c.right && (left || known) || !c.midway && c.left && right
		}
		d := doubt{j, input.GetName()}
		// A rare count divided by its largest value is split below 1 as well, but
		// never above it, and is mostly absent. Where its missing values always go
		// right, it looks like a flag that is mostly 1.
		mostlyOne := c.right && columns[j].lean > 0
		sure := known || c.beyond || !gaps && !mostlyOne
		if counted && c.zeros > 0 && (sure || c.absence <= 0) {
			if witnesses++; sure {
				proof += c.zeros
			} else if columns[j].matters {
				unclear = append(unclear, d)
			}
			continue
		}
		if gaps && counted && c.zeros == 0 && (known || c.small || c.padded && !c.inner) {
			counts = append(counts, d)
			// A recipe's counts are never missing, so no witness can clear this one.
			certain = certain || known && c.outer
		}
		if col := &columns[j]; col.matters {
			all++
			switch {
			case gaps:
				suspects++
			case col.splits > 1 && !col.varied:
				scaledFlags, lean = scaledFlags+1, lean+col.lean
			case col.splits >= tellingSplits:
				continue
			}
			unclear = append(unclear, d)
		}
	}
	switch {
	case all == 0:
		return nil, nil
	case certain || len(counts) > max(witnesses, suspects/2, 1):
		return nil, &sdk.FieldError{Field: "zero_is_missing", Err: fmt.Errorf(
			"the splits on %v look like those of a model trained on a sparse matrix, where a zero is a missing value, and the file does not say; %s", counts, declare)}
	case suspects == 0 && (!left || !right) && (lean <= 0 || scaledFlags <= max(all/2, 1)):
		return nil, nil // Nothing was missing.
	case proof >= max(suspects+scaledFlags, 1) || witnesses > suspects+scaledFlags:
		return nil, nil
	}
	return unclear, nil
}

// bind returns each feature's name and, where the recipe offers it, its kind.
func bind(file *modelfile.Model, inputs []*pluginv1.Input) []*pluginv1.Input {
	if len(file.Names) == 0 && len(inputs) == file.Features {
		return inputs
	}
	kinds := make(map[string]pluginv1.Kind, len(inputs))
	for _, input := range inputs {
		kinds[input.GetName()] = input.GetKind()
	}
	bound := make([]*pluginv1.Input, file.Features)
	for j := range bound {
		name := fmt.Sprintf("f%d", j)
		if len(file.Names) > 0 {
			name = file.Names[j]
		}
		bound[j] = &pluginv1.Input{Name: name, Kind: kinds[name]}
	}
	return bound
}
