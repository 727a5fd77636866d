package recipe

import (
	"math"
	"path"
	"strings"

	"github.com/accrual/accrual/internal/codes"
	"github.com/accrual/accrual/internal/dates"
	"github.com/accrual/accrual/internal/yamltree"
)

// MaxBytes is the size of the largest recipe.
const MaxBytes = 1 << 20

var yamlKind = yamltree.Kind{Noun: "recipe", MaxBytes: MaxBytes, MaxKeys: 1000, MaxValues: 250_000}

type node = yamltree.Node

const null, list, mapping = yamltree.Null, yamltree.List, yamltree.Mapping

// decoder reads a recipe from its nodes.
type decoder struct {
	yamltree.Decoder
	read ReadFile
	// hierarchies holds those that the recipe loads.
	hierarchies codes.Hierarchies
	// entries counts the codes and terms so far.
	entries int
}

// count refuses a recipe whose lists have grown past the limit.
func (d *decoder) count(n *node, entries int) {
	if d.entries += entries; d.entries > maxEntries {
		d.Fail(n, "the features have more than %d codes, terms and group members", maxEntries)
	}
}

// file returns the name and contents of a file that the recipe names, or nil.
func (d *decoder) file(n *node, what string) (name string, data []byte) {
	if name = d.path(n, what); n == nil || d.Err != nil {
		return "", nil
	}
	data, err := d.read(name)
	if err != nil {
		d.Fail(n, "%s: %v", what, err)
	}
	return name, data
}

func (d *decoder) without(n *node, key string, others ...string) {
	for _, other := range others {
		if value := n.Get(other); value != nil {
			d.Fail(value, "%s does not go with %s: remove one", other, key)
		}
	}
}

func (d *decoder) window(n *node, what string) dates.Window {
	w, err := dates.ParseWindow(d.Text(n, what))
	if err != nil {
		d.Fail(n, "%v", err)
	}
	return w
}

// whole reads a whole number within bounds, or gives 0 for an absent one.
func (d *decoder) whole(n *node, what string, low, high int) int {
	v := d.Number(n, what)
	if v == nil {
		return 0
	}
	if *v != math.Trunc(*v) || *v < float64(low) || *v > float64(high) {
		d.Fail(n, "%s must be a whole number from %d to %d", what, low, high)
		return 0
	}
	return int(*v)
}

// limits reads at_least and at_most, and reports whether n has either.
func (d *decoder) limits(n *node, atLeast, atMost *float64) (given bool) {
	if v := d.Number(n.Get("at_least"), "at_least"); v != nil {
		*atLeast, given = *v, true
	}
	if v := d.Number(n.Get("at_most"), "at_most"); v != nil {
		*atMost, given = *v, true
	}
	return given
}

// path reads a path that stays below the recipe's folder on every system.
func (d *decoder) path(n *node, what string) string {
	if n == nil {
		return ""
	}
	p := path.Clean(strings.ReplaceAll(d.Text(n, what), `\`, "/"))
	if !IsLocal(p) {
		d.Fail(n, "%s %.200q must lie in the recipe's folder or below it: move it there, and give a relative path", what, n.Text)
	}
	return p
}
