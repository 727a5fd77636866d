package xgboost

import (
	"fmt"
	"math"
	"strings"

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
// shows zeros is a witness for dense training.

// scale is how a column holds a count.
type scale struct{ value, count func(float64) float64 }

var (
	plainScale = scale{func(n float64) float64 { return n }, func(v float64) float64 { return v }}
	logScale   = scale{math.Log1p, math.Expm1}
)

const (
	// pad is a little more than the most that XGBoost adds to an outermost threshold.
	pad = 1.6e-5
	// smallCount parts counts, which have splits this low, from whole-number
	// measurements such as age, which have none and are never 0.
	smallCount = 6
)

// isOuter reports whether a split parts missing values from all others.
func (s scale) isOuter(n *trees.Node) bool {
	if n.MissingLeft {
		return n.Value <= 0 && (n.Value > -pad || n.Value <= -math.MaxFloat32)
	}
	largest := math.Round(s.count(n.Value / 2))
	excess := n.Value - float64(2*float32(s.value(largest)))
	return largest >= 1 && excess > 6e-7 && excess < pad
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

// split is a numeric split, with the training weight that took its default direction.
type split struct {
	*trees.Node
	defaultCover float64
}

// signs is what a column's splits show when they are read on one scale.
type signs struct {
	// foreign is a threshold that no count could give.
	foreign bool
	// zeros is a split between 0 and 1, and small a sign of counts below smallCount.
	zeros, small bool
	// outer and inner tell which kinds of split there are.
	outer, inner bool
	// cover is the training weight of all the splits.
	cover float64
	// Of the outer splits: whether a threshold is other than 0, which a column of
	// -1 and 1 gives too, and the training weight that was missing and present.
	padded           bool
	missing, present float64
	// Of the inner splits: their default directions, and a threshold between counts.
	left, right, midway bool
}

func (s scale) read(splits []split) (c signs) {
	for _, n := range splits {
		c.cover += n.Cover
		if s.isOuter(n.Node) {
			c.outer, c.padded = true, c.padded || n.Value != 0
			c.missing, c.present = c.missing+n.defaultCover, c.present+n.Cover-n.defaultCover
			c.small = c.small || !n.MissingLeft && s.count(n.Value/2) < smallCount
			continue
		}
		c.inner = true
		c.left, c.right = c.left || n.MissingLeft, c.right || !n.MissingLeft
		c.zeros = c.zeros || n.Value > pad && n.Value < s.value(1)+pad
		c.small = c.small || s.count(n.Value) < smallCount
		if !c.foreign {
			on, midway := s.place(n.Value)
			c.foreign, c.midway = n.Value < pad || !on && !midway, c.midway || midway
		}
	}
	return c
}

// readColumn returns a column's signs, and whether the recipe says that it is a
// count or a flag. Any other column is read on the scale that fits it.
func readColumn(splits []split, kind pluginv1.Kind) (c signs, known bool) {
	switch kind {
	case pluginv1.Kind_KIND_COUNT, pluginv1.Kind_KIND_FLAG:
		return plainScale.read(splits), true
	case pluginv1.Kind_KIND_LOG_COUNT:
		return logScale.read(splits), true
	}
	if c = plainScale.read(splits); c.foreign {
		c = logScale.read(splits)
	}
	return c, false
}

// checkDense refuses a model whose splits show that its zeros were missing.
func checkDense(file *modelfile.Model, inputs []*pluginv1.Input) error {
	splits := make([][]split, file.Features)
	var left, right, matters bool
	for _, t := range file.Trees {
		for i := range t.Nodes {
			if n := &t.Nodes[i]; n.Feature != trees.Leaf && !n.Categorical {
				child := n.Right
				if n.MissingLeft {
					child = n.Left
				}
				splits[n.Feature] = append(splits[n.Feature], split{n, t.Nodes[child].Cover})
				left, right = left || n.MissingLeft, right || !n.MissingLeft
				matters = matters || n.MissingLeft != (n.Value > 0)
			}
		}
	}
	if !matters {
		return nil // Zeros and missing values go the same way everywhere.
	}
	var (
		suspects  []string
		witnesses int
		certain   bool
	)
	for j, input := range bind(file, inputs) {
		c, known := readColumn(splits[j], input.GetKind())
		if !known && c.foreign {
			continue
		}
		turned := c.midway && c.right && (left || known) || !c.midway && c.left && right
		// Large counts differ from measurements only in being mostly absent.
		counts := known || c.small || c.padded && !c.inner || c.inner && c.missing > max(c.present, c.cover/20)
		switch {
		case c.zeros:
			witnesses++
		case (c.outer || turned) && counts:
			suspects = append(suspects, fmt.Sprintf("%.60q", input.GetName()))
			// A recipe's counts are never missing, so no witness can clear this one.
			certain = certain || known && c.outer
		}
	}
	if !certain && len(suspects) <= witnesses {
		return nil
	}
	const listed = 5
	names := strings.Join(suspects[:min(listed, len(suspects))], ", ")
	if len(suspects) > listed {
		names += fmt.Sprintf(" and %d more", len(suspects)-listed)
	}
	return &sdk.FieldError{Field: "zero_is_missing", Err: fmt.Errorf(
		"the splits on %s look like those of a model trained on a sparse matrix, where a zero is a missing value, and the file does not say; "+
			"write a model.yaml whose stage has `zero_is_missing: true` if it was (scipy.sparse, dgCMatrix, LIBSVM or missing=0), or `zero_is_missing: false` if not", names)}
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
