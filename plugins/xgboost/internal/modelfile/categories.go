package modelfile

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"unicode/utf8"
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
		values  []float64
		kind    float64
	)
	err = w.object(func(key string) (err error) {
		switch key {
		case "offsets":
			offsets, err = w.wholes()
		case "values":
			values, err = w.Numbers(nil)
		case "type":
			kind, err = w.Number()
		default:
			err = w.unknown(key)
		}
		return err
	})
	switch {
	case err != nil:
	case len(offsets) > 0:
		c.Labels, err = labels(offsets, values)
	default:
		c.Levels, err = levels(values, unsignedBits[kind])
	}
	return c, err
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
	var list []string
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
