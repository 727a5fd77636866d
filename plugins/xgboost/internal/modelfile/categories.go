package modelfile

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/accrual/accrual/plugins/internal/trees"
)

// Categories lists a feature's categories in the order of their codes. At most
// one list is set, and only XGBoost 3.1 and later store either.
type Categories struct {
	Labels []string
	Levels []float64
}

// unsignedBits gives the width of each unsigned type of category, which XGBoost
// stores as the signed number with the same bits.
var unsignedBits = map[float64]int{12: 16, 14: 32, 16: 64}

var errCategories = fmt.Errorf("the features together have more than the limit of %d categories", MaxCategories)

func (w *walk) categories() error {
	return w.object(func(key string) error {
		switch key {
		case "enc":
			w.Categories = nil
			return w.perFeature(func() error {
				c, err := w.featureCategories()
				if err != nil {
					return fmt.Errorf("feature %d: %w", len(w.Categories), err)
				}
				w.Categories = append(w.Categories, c)
				return nil
			})
		case "feature_segments", "sorted_idx":
			return w.Skip()
		}
		return w.unknown(key)
	})
}

func (w *walk) featureCategories() (c Categories, err error) {
	var (
		offsets []int
		stored  numbers
		kind    float64
	)
	err = w.object(func(key string) (err error) {
		switch key {
		case "offsets":
			offsets, err = w.wholes(MaxCategories + 1)
		case "values":
			stored.length, stored.read, err = w.Numbers()
		case "type":
			kind, err = w.Number()
		default:
			err = w.unknown(key)
		}
		return err
	})
	count := stored.length
	if err == nil && len(offsets) > 0 {
		count, err = len(offsets)-1, w.keepText(stored.length)
	}
	if err != nil {
		return c, err
	}
	if w.categoryCount += count; w.categoryCount > MaxCategories {
		return c, errCategories
	}
	values, err := stored.values(nil, MaxText)
	switch {
	case err != nil:
	case len(offsets) > 0:
		c.Labels, err = labels(offsets, values)
	default:
		c.Levels, err = levels(values, unsignedBits[kind])
	}
	return c, err
}

// checkCodes holds the codes in splits to the limit on categories, as an engine
// keeps an entry for each. A feature has as many as its largest code implies.
func (f *file) checkCodes() error {
	counts, total := map[int32]int{}, 0
	for _, t := range f.Trees {
		for i := 0; len(t.Sets) > 0 && i < len(t.Nodes); i++ {
			if n := &t.Nodes[i]; n.Feature != trees.Leaf && n.Categorical && len(t.Sets[n.Set]) > 0 {
				set := t.Sets[n.Set]
				more := max(int(set[len(set)-1])+1-counts[n.Feature], 0)
				counts[n.Feature] += more
				if total += more; total > MaxCategories {
					return errCategories
				}
			}
		}
	}
	return nil
}

// labels cuts the bytes in values at offsets.
func labels(offsets []int, values []float64) ([]string, error) {
	raw := make([]byte, len(values))
	for i, v := range values {
		raw[i] = byte(int(v))
	}
	text := string(raw)
	if offsets[0] != 0 || offsets[len(offsets)-1] != len(text) {
		return nil, errors.New("the categories' offsets do not span their text")
	}
	list := make([]string, 0, len(offsets)-1)
	for i, end := range offsets[1:] {
		if end < offsets[i] || end > len(text) {
			return nil, errors.New("the categories' offsets are out of order")
		}
		list = append(list, text[offsets[i]:end])
	}
	return list, nil
}

func (f *file) checkLabels() error {
	for j, c := range f.Categories {
		seen := map[string]bool{}
		for i, label := range c.Labels {
			// XGBoost 3.2 cuts the bytes at offsets that count characters.
			if f.Version.Before(3, 4) && strings.ContainsFunc(label, func(r rune) bool { return r >= utf8.RuneSelf }) {
				return fmt.Errorf("feature %d: XGBoost %v can garble categories that are not ASCII; fit the model with 3.4 or later", j, f.Version)
			}
			if seen[label] || !utf8.ValidString(label) {
				return fmt.Errorf("feature %d: category %d is repeated or is not UTF-8", j, i)
			}
			seen[label] = true
		}
	}
	return nil
}

func levels(values []float64, unsignedBits int) ([]float64, error) {
	seen := map[float64]bool{}
	for i, v := range values {
		if v < 0 && unsignedBits > 0 {
			v += math.Ldexp(1, unsignedBits)
		}
		if seen[v] || !(math.Abs(v) < 1<<53) {
			return nil, fmt.Errorf("category %d is repeated, or too large to tell from its neighbours", i)
		}
		seen[v], values[i] = true, v
	}
	return values, nil
}
