package yamltree

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/accrual/accrual/internal/suggest"
)

// Decoder reads typed values from nodes and keeps the first fault. Its methods
// give the zero value for a nil node, which is an absent key.
type Decoder struct {
	// File is the name that each place begins with.
	File string
	Err  error
}

// Place gives the file and line of n, or the first line if n is nil.
func (d *Decoder) Place(n *Node) string {
	if n == nil {
		return d.File + ":1"
	}
	return fmt.Sprintf("%s:%d", d.File, max(1, n.Line))
}

// Fail records a fault at n, unless there is one already.
func (d *Decoder) Fail(n *Node, format string, args ...any) {
	if d.Err == nil {
		d.Err = fmt.Errorf("%s: %s", d.Place(n), fmt.Sprintf(format, args...))
	}
}

// Keys checks that n is a mapping with only the allowed keys.
func (d *Decoder) Keys(n *Node, what string, allowed ...string) {
	if n.Shape != Mapping {
		d.Fail(n, "%s must be a mapping, with keys among %s", what, strings.Join(allowed, ", "))
	}
	for _, key := range n.Keys {
		if d.Err == nil && !slices.Contains(allowed, key.Text) {
			d.Fail(key, "unknown key %.60q%s: %s takes %s", key.Text, suggest.Hint(key.Text, allowed), what, strings.Join(allowed, ", "))
		}
	}
}

// Text reads one value that is not blank, as it is written.
func (d *Decoder) Text(n *Node, what string) string {
	switch {
	case n == nil:
		return ""
	case n.Shape == Null || n.Shape == Scalar && strings.TrimSpace(n.Text) == "":
		d.Fail(n, "%s has no value: give one, or remove it", what)
	case n.Shape != Scalar:
		d.Fail(n, "%s must be a single value", what)
	}
	return n.Text
}

// Name reads text that check accepts.
func (d *Decoder) Name(n *Node, what string, check func(string) error) string {
	s := d.Text(n, what)
	if n != nil {
		if err := check(s); err != nil {
			d.Fail(n, "%s: %v", what, err)
		}
	}
	return s
}

// Required returns the value of a key that parent must have.
func (d *Decoder) Required(parent *Node, what, key string) *Node {
	n := parent.Get(key)
	if n == nil {
		d.Fail(parent, "%s has no %s: add one", what, key)
	}
	return n
}

// Choice reads one of the allowed words, in any letter case.
func (d *Decoder) Choice(n *Node, what string, allowed ...string) string {
	s := strings.ToLower(d.Text(n, what))
	if n != nil && !slices.Contains(allowed, s) {
		d.Fail(n, "%s cannot be %.60q%s: write %s", what, n.Text, suggest.Hint(s, allowed), strings.Join(allowed, " or "))
	}
	return s
}

// Number reads a finite number.
func (d *Decoder) Number(n *Node, what string) *float64 {
	if n == nil {
		return nil
	}
	v, err := strconv.ParseFloat(d.Text(n, what), 64)
	if err != nil || math.IsNaN(v) || math.IsInf(v, 0) {
		d.Fail(n, "%s must be a number such as 0.5, not %.60q", what, n.Text)
	}
	return &v
}

// List reads a list that is not empty. One value alone is a list of one.
func (d *Decoder) List(n *Node, what string) []*Node {
	switch {
	case n == nil:
		return nil
	case n.Shape == Scalar:
		return []*Node{n}
	case n.Shape == Mapping:
		d.Fail(n, "%s must be a list: begin each entry with a dash, or put them in [ ]", what)
		return nil
	case len(n.Items) == 0:
		d.Fail(n, "%s is empty: fill it, or remove it", what)
	}
	return n.Items
}

// Untyped gives n as nil, bool, int64, float64, string, []any or map[string]any.
func (n *Node) Untyped() any {
	switch n.Shape {
	case Null:
		return nil
	case List:
		values := make([]any, len(n.Items))
		for i, item := range n.Items {
			values[i] = item.Untyped()
		}
		return values
	case Mapping:
		values := make(map[string]any, len(n.Items))
		for i, item := range n.Items {
			values[n.Keys[i].Text] = item.Untyped()
		}
		return values
	}
	if !n.plain {
		return n.Text
	}
	if v, err := strconv.ParseInt(n.Text, 10, 64); err == nil {
		return v
	}
	if v, err := strconv.ParseFloat(n.Text, 64); err == nil && !math.IsNaN(v) && !math.IsInf(v, 0) {
		return v
	}
	if word := strings.ToLower(n.Text); word == "true" || word == "false" {
		return word == "true"
	}
	return n.Text
}
