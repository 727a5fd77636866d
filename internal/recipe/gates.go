package recipe

import (
	"math"
	"slices"
	"strings"
)

// Verdict is what a gate does with the subjects that it takes.
type Verdict string

// The verdicts.
const (
	Positive Verdict = "positive"
	Negative Verdict = "negative"
	// ToStages only names a group, and leaves its subjects to the stages.
	ToStages Verdict = "stages"
)

// Gate is a rule ahead of the stages. The first whose bounds all hold takes a subject.
type Gate struct {
	Name   string
	When   []Bound
	Decide Verdict
}

// Bounds gives each column one bound, where two patterns may both have matched it.
func (g *Gate) Bounds() map[string]Bound {
	bounds := map[string]Bound{}
	for _, b := range g.When {
		if other, ok := bounds[b.Column]; ok {
			b.AtLeast, b.AtMost = max(b.AtLeast, other.AtLeast), min(b.AtMost, other.AtMost)
		}
		bounds[b.Column] = b
	}
	return bounds
}

// Bound limits one column. A missing value is outside it.
type Bound struct {
	Column          string
	AtLeast, AtMost float64
}

const maxGates = 64

func (d *decoder) gates(n *node, r *Recipe, columns []string) (gates []Gate) {
	items := d.List(n, "gates")
	if len(items) > maxGates {
		d.Fail(n, "the recipe has more than %d gates", maxGates)
	}
	if n != nil && r.Task != Binary {
		d.Fail(n, "a gate decides between two classes, and so does not go with task %s", r.Task)
	}
	for i, item := range items {
		d.Keys(item, "a gate", "name", "when", "decide")
		g := Gate{
			Name:   d.Name(d.Required(item, "a gate", "name"), "a gate's name", checkText),
			When:   d.bounds(item.Get("when"), r, columns),
			Decide: Verdict(d.Choice(d.Required(item, "a gate", "decide"), "decide", string(Positive), string(Negative), string(ToStages))),
		}
		last := i == len(items)-1
		switch {
		case d.Err != nil:
			return nil
		case slices.ContainsFunc(gates, func(other Gate) bool { return other.Name == g.Name }) || r.Stage(g.Name) != nil:
			d.Fail(item, "a gate and another gate or stage are both named %q: rename one", g.Name)
		case g.When == nil && (!last || i == 0):
			d.Fail(item, "gate %q has no when, so it takes everyone who is left: put it after the others", g.Name)
		case len(r.Stages) == 0 && (g.Decide == ToStages || last && g.When != nil):
			d.Fail(item, "the recipe has no stages, so its gates must decide everyone: end with one such as {name: otherwise, decide: negative}")
		case len(r.Stages) > 0 && g.When == nil && !slices.ContainsFunc(append(gates, g), func(g Gate) bool { return g.Decide == ToStages }):
			d.Fail(item, "the gates decide everyone, and leave no one to the stages")
		}
		gates = append(gates, g)
	}
	return gates
}

func (d *decoder) bounds(n *node, r *Recipe, columns []string) (bounds []Bound) {
	if n == nil {
		return nil
	}
	if n.Shape != mapping || len(n.Keys) == 0 {
		d.Fail(n, "when must give each column a value or bounds, such as {age: {at_least: 18}, pregnant: 0}")
	}
	for i, key := range n.Keys {
		b := Bound{AtLeast: math.Inf(-1), AtMost: math.Inf(1)}
		if value := n.Items[i]; value.Shape != mapping {
			b.AtLeast = *d.Number(value, key.Text)
			b.AtMost = b.AtLeast
		} else if d.Keys(value, "a bound", "at_least", "at_most"); !d.limits(value, &b.AtLeast, &b.AtMost) {
			d.Fail(value, "%s needs at_least or at_most", key.Text)
		} else if b.AtLeast > b.AtMost {
			d.Fail(value, "at_least is above at_most, so the gate takes no one")
		}
		names := []string{d.Name(key, "a column", checkText)}
		if r.Subject != Row {
			var err error
			if names, err = Match(names, columns); err != nil {
				d.Fail(key, "%v", err)
			}
		} else if strings.ContainsAny(key.Text, "*?") || r.Stage(key.Text) != nil {
			d.Fail(key, "a gate on a ready table names each of its columns in full")
		}
		if d.count(key, len(names)); d.Err != nil {
			return nil
		}
		for _, b.Column = range names {
			bounds = append(bounds, b)
		}
	}
	return bounds
}
