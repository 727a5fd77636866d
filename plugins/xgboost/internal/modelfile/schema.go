package modelfile

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// decoder is what JSON and UBJSON have in common.
type decoder interface {
	// Object and Array call back for each value, which the callback must read.
	Object(member func(key string) error) error
	Array(element func() error) error
	Text() (string, error)
	// Number and Numbers take a Boolean as 0 or 1.
	Number() (float64, error)
	// Numbers passes over an array of n numbers, which read can then store in a
	// dst of that length.
	Numbers() (n int, read func(dst []float64) error, err error)
	Skip() error
	// End reports an error if any data is left.
	End() error
}

// numbers is an array that takes no memory until it is read.
type numbers struct {
	length int
	read   func(dst []float64) error
}

// values reads the array into the memory of buffer, unless it is longer than limit.
func (a numbers) values(buffer []float64, limit int) ([]float64, error) {
	switch {
	case a.length > limit:
		return nil, fmt.Errorf("%d entries pass the limit of %d", a.length, limit)
	case a.length == 0:
		return buffer[:0], nil
	}
	buffer = slices.Grow(buffer[:0], a.length)[:a.length]
	return buffer, a.read(buffer)
}

// walk reads XGBoost's document schema into a file, in any order of keys.
type walk struct {
	decoder
	*file
	// tree is reused from one tree to the next.
	tree rawTree
	// categoryCount counts the stored categories of all features.
	categoryCount int
}

func (f *file) readDocument(d decoder) error {
	w := &walk{decoder: d, file: f}
	if err := w.root(true); err != nil {
		return err
	}
	if err := d.End(); err != nil {
		return err
	}
	switch {
	case f.Booster != "" && len(f.Version) > 0:
		return nil
	case f.unknownKey == "name" || f.unknownKey == "tree_info":
		return errors.New("it holds no XGBoost model, and may be LightGBM's dump_model output; " + saveInPython)
	}
	return errors.New(`it lacks "learner" or "version", so it is not a saved model; ` + saveInPython)
}

// object reads an object, and puts the key at fault into an error.
func (w *walk) object(member func(key string) error) error {
	seen := map[string]bool{}
	return w.Object(func(key string) error {
		if seen[key] || len(seen) == maxKeys {
			return fmt.Errorf("key %.40q is repeated, or passes the limit of %d keys", key, maxKeys)
		}
		seen[key] = true
		if err := member(key); err != nil {
			return fmt.Errorf("%s: %w", strings.Trim(fmt.Sprintf("%.40q", key), `"`), err)
		}
		return nil
	})
}

// unknown skips a value that no version known here writes.
func (w *walk) unknown(key string) error {
	if w.unknownKey == "" {
		w.unknownKey = key
	}
	return w.Skip()
}

func (w *walk) root(outermost bool) error {
	return w.object(func(key string) (err error) {
		switch {
		case key == "learner":
			return w.learner()
		case key == "version":
			if w.unknownKey == "name" { // LightGBM's is a string.
				return w.Skip()
			}
			if w.Version, err = w.wholes(3); err == nil && len(w.Version) != 3 {
				return errors.New("it is not three numbers")
			}
			return err
		case key == "Model" && outermost: // A snapshot, from serialize or xgb.serialize.
			return w.root(false)
		case key == "Config" && outermost:
			return w.Skip()
		}
		return w.unknown(key)
	})
}

func (w *walk) learner() error {
	return w.object(func(key string) (err error) {
		switch key {
		case "attributes":
			return w.object(func(name string) error {
				value, err := w.Text()
				return cmp.Or(err, w.setAttribute(name, value))
			})
		case "feature_names":
			w.Names = nil
			return w.perFeature(func() error {
				name, err := w.Text()
				w.Names = append(w.Names, name)
				return cmp.Or(err, w.keepText(len(name)))
			})
		case "feature_types":
			return w.Skip()
		case "gradient_booster":
			return w.booster(&w.Booster)
		case "learner_model_param":
			return w.learnerParams()
		case "objective":
			return w.object(func(key string) (err error) {
				if key != "name" {
					return w.Skip()
				}
				w.Objective, err = w.Text()
				return err
			})
		case "generic_param":
			return errors.New("this is the output of save_config, which holds no model; " + saveInPython)
		}
		return w.unknown(key)
	})
}

func (w *walk) learnerParams() error {
	return w.object(func(key string) error {
		switch key {
		case "base_score":
			return w.baseScore()
		case "num_feature":
			return w.param(&w.Features)
		case "num_class":
			return w.param(&w.classes)
		case "num_target":
			return w.param(&w.targets)
		case "boost_from_average":
			return w.Skip()
		}
		return w.unknown(key)
	})
}

// baseScore reads "5E-1" or, from XGBoost 3.1, "[5E-1,…]".
func (w *walk) baseScore() error {
	text, err := w.Text()
	if err != nil {
		return err
	}
	if strings.Count(text, ",") >= MaxOutputs {
		return fmt.Errorf("it passes the limit of %d values", MaxOutputs)
	}
	w.BaseScore = nil
	for item := range strings.SplitSeq(strings.Trim(text, "[]"), ",") {
		v, err := strconv.ParseFloat(strings.TrimSpace(item), 32)
		if err != nil {
			return fmt.Errorf("%.40q is not a number", item)
		}
		w.BaseScore = append(w.BaseScore, float32(v))
	}
	return nil
}

func (w *walk) booster(name *string) error {
	return w.object(func(key string) (err error) {
		switch {
		case key == "name":
			*name, err = w.Text()
		case key == "model":
			err = w.model()
		case key == "gbtree" && name == &w.Booster: // Dart wraps one.
			err = w.booster(new(string))
		case key == "weight_drop":
			w.treeWeights, err = w.floats(MaxTrees)
		default:
			err = w.unknown(key)
		}
		return err
	})
}

func (w *walk) model() error {
	return w.object(func(key string) (err error) {
		switch key {
		case "gbtree_model_param":
			err = w.object(func(key string) error {
				switch key {
				case "num_trees":
					return w.param(&w.treeCount)
				case "num_parallel_tree":
					return w.param(&w.parallel)
				}
				return w.unknown(key)
			})
		case "trees":
			err = w.Array(func() error {
				if err := w.readTree(); err != nil {
					return fmt.Errorf("tree %d: %w", len(w.stored), err)
				}
				return nil
			})
		case "tree_info":
			w.treeOutputs, err = w.wholes(MaxTrees)
		case "iteration_indptr":
			w.roundStarts, err = w.wholes(MaxTrees + 1)
		case "weight_drop": // Here in XGBoost 3.4, where gbtree has taken dart in.
			w.treeWeights, err = w.floats(MaxTrees)
		case "weights":
			w.Weights, err = w.floats(MaxCells + MaxOutputs)
		case "cats":
			err = w.categories()
		case "boosted_rounds":
			err = w.Skip()
		default:
			err = w.unknown(key)
		}
		return err
	})
}

func (w *walk) readTree() error {
	t := &w.tree
	t.reset()
	var arrays [arrayCount]numbers
	err := w.object(func(key string) (err error) {
		switch key {
		case "id":
			id, err := w.Number()
			if err == nil && id != float64(len(w.stored)) {
				return fmt.Errorf("%v is out of order", id)
			}
			return err
		case "tree_param":
			return w.object(func(key string) error {
				switch key {
				case "num_nodes":
					return w.param(&t.nodes)
				case "size_leaf_vector":
					return w.param(&t.leafSize)
				case "num_deleted", "num_feature":
					return w.Skip()
				}
				return w.unknown(key)
			})
		case "parents", "loss_changes":
			return w.Skip()
		}
		for i, name := range arrayNames {
			if key == name {
				arrays[i].length, arrays[i].read, err = w.Numbers()
				return err
			}
		}
		return w.unknown(key)
	})
	if err != nil {
		return err
	}
	if err := t.read(&arrays); err != nil {
		return err
	}
	return w.addTree(t)
}

// perFeature reads an array with an element for each feature.
func (w *walk) perFeature(element func() error) error {
	n := 0
	return w.Array(func() error {
		if n++; n > MaxFeatures {
			return fmt.Errorf("there are more than the limit of %d features", MaxFeatures)
		}
		return element()
	})
}

// param reads a count, which XGBoost writes as a string.
func (w *walk) param(dst *int) error {
	text, err := w.Text()
	if err != nil {
		return err
	}
	*dst, err = parseCount(text)
	return err
}

func parseCount(text string) (int, error) {
	n, err := strconv.ParseUint(text, 10, 31)
	if err != nil {
		return 0, fmt.Errorf("%.40q is not a count", text)
	}
	return int(n), nil
}

// list reads an array of up to limit numbers.
func (w *walk) list(limit int) ([]float64, error) {
	n, read, err := w.Numbers()
	if err != nil {
		return nil, err
	}
	return numbers{n, read}.values(nil, limit)
}

func (w *walk) floats(limit int) ([]float32, error) {
	list, err := w.list(limit)
	values := make([]float32, len(list))
	for i, v := range list {
		values[i] = float32(v)
	}
	return values, err
}

// wholes reads an array of counts or positions.
func (w *walk) wholes(limit int) ([]int, error) {
	list, err := w.list(limit)
	values := make([]int, len(list))
	for i, v := range list {
		if !within(v, math.MaxInt32) {
			return nil, fmt.Errorf("%v is not a count", v)
		}
		values[i] = int(v)
	}
	return values, err
}

// within reports whether v is a whole number from 0 up to, but not including, limit.
func within(v float64, limit int) bool {
	return v >= 0 && v < float64(limit) && v == float64(int(v))
}
