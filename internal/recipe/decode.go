package recipe

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/accrual/accrual/internal/codes"
	"github.com/accrual/accrual/internal/suggest"
)

// decoder reads typed values from nodes and keeps the first fault. Its methods
// give the zero value for a nil node, which is an absent key.
type decoder struct {
	err  error
	read ReadFile
	// hierarchies holds those that the recipe loads.
	hierarchies codes.Hierarchies
	// entries counts the codes and terms so far.
	entries int
}

func (d *decoder) fail(n *node, format string, args ...any) {
	if d.err == nil {
		d.err = errorAt(n.line, format, args...)
	}
}

// keys checks that n is a mapping with only the allowed keys.
func (d *decoder) keys(n *node, what string, allowed ...string) {
	if n.shape != mapping {
		d.fail(n, "%s must be a mapping, with keys among %s", what, strings.Join(allowed, ", "))
	}
	for _, key := range n.keys {
		if d.err == nil && !slices.Contains(allowed, key.text) {
			d.fail(key, "unknown key %q%s: %s takes %s", key.text, suggest.Hint(key.text, allowed), what, strings.Join(allowed, ", "))
		}
	}
}

func (d *decoder) text(n *node, what string) string {
	switch {
	case n == nil:
		return ""
	case n.shape == null || n.shape == scalar && strings.TrimSpace(n.text) == "":
		d.fail(n, "%s has no value: give one, or remove it", what)
	case n.shape != scalar:
		d.fail(n, "%s must be a single value", what)
	}
	return n.text
}

// name reads text that check accepts.
func (d *decoder) name(n *node, what string, check func(string) error) string {
	s := d.text(n, what)
	if n != nil {
		if err := check(s); err != nil {
			d.fail(n, "%s: %v", what, err)
		}
	}
	return s
}

// required returns the value of a key that parent must have.
func (d *decoder) required(parent *node, what, key string) *node {
	n := parent.get(key)
	if n == nil {
		d.fail(parent, "%s has no %s: add one", what, key)
	}
	return n
}

// choice reads one of the allowed words, in any letter case.
func (d *decoder) choice(n *node, what string, allowed ...string) string {
	s := strings.ToLower(d.text(n, what))
	if n != nil && !slices.Contains(allowed, s) {
		d.fail(n, "%s cannot be %.60q%s: write %s", what, n.text, suggest.Hint(s, allowed), strings.Join(allowed, " or "))
	}
	return s
}

func (d *decoder) number(n *node, what string) *float64 {
	if n == nil {
		return nil
	}
	v, err := strconv.ParseFloat(d.text(n, what), 64)
	if err != nil || math.IsNaN(v) || math.IsInf(v, 0) {
		d.fail(n, "%s must be a number such as 0.5, not %.60q", what, n.text)
	}
	return &v
}

// list reads a list that is not empty. One value alone is a list of one.
func (d *decoder) list(n *node, what string) []*node {
	switch {
	case n == nil:
		return nil
	case n.shape == scalar:
		return []*node{n}
	case n.shape == mapping:
		d.fail(n, "%s must be a list: begin each entry with a dash, or put them in [ ]", what)
		return nil
	case len(n.items) == 0:
		d.fail(n, "%s is empty: fill it, or remove it", what)
	}
	return n.items
}

// untyped gives n as nil, bool, int64, float64, string, []any or map[string]any.
func (n *node) untyped() any {
	switch n.shape {
	case null:
		return nil
	case list:
		values := make([]any, len(n.items))
		for i, item := range n.items {
			values[i] = item.untyped()
		}
		return values
	case mapping:
		values := make(map[string]any, len(n.items))
		for i, item := range n.items {
			values[n.keys[i].text] = item.untyped()
		}
		return values
	}
	if !n.plain {
		return n.text
	}
	if v, err := strconv.ParseInt(n.text, 10, 64); err == nil {
		return v
	}
	if v, err := strconv.ParseFloat(n.text, 64); err == nil && !math.IsNaN(v) && !math.IsInf(v, 0) {
		return v
	}
	if word := strings.ToLower(n.text); word == "true" || word == "false" {
		return word == "true"
	}
	return n.text
}
