package recipe

import (
	"fmt"
	"math"
)

const maxConditions = 64

func (d *decoder) cohort(n *node, r *Recipe) (conditions []Condition) {
	items := d.conditions(n)
	if len(items) > maxConditions {
		d.Fail(n, "the cohort has more than %d conditions", maxConditions)
	}
	for i, item := range items {
		d.Keys(item, "a condition", append([]string{"at_least", "at_most"}, featureKeys...)...)
		c := Condition{Feature: d.feature(item, fmt.Sprint("cohort ", i+1), r.Subject, r.Features), AtLeast: math.Inf(-1), AtMost: math.Inf(1)}
		bounded := d.limits(item, &c.AtLeast, &c.AtMost)
		switch columns := c.Feature.Columns(); {
		case len(columns) > 1:
			d.Fail(item, "a condition has one window at most")
		case c.AtLeast > c.AtMost:
			d.Fail(item, "at_least is above at_most, so no one is in the cohort")
		case c.AtLeast > 1 && columns[0].Kind == Flag:
			d.Fail(item, "this condition is 0 or 1, so no one is in the cohort: use value count")
		case bounded:
		case columns[0].Kind == Number:
			d.Fail(item, "a condition on a number needs at_least or at_most")
		default:
			c.AtLeast = math.SmallestNonzeroFloat64
		}
		conditions = append(conditions, c)
	}
	return conditions
}

// conditions takes one alone for a list of it.
func (d *decoder) conditions(n *node) []*node {
	if n != nil && n.Shape == mapping {
		return []*node{n}
	}
	return d.List(n, "cohort")
}

// speltCohort returns the conditions with each member of a group named in full.
func (r *Recipe) speltCohort() (conditions []*node) {
	for i, n := range new(decoder).conditions(r.root.Get("cohort")) {
		var names []string
		for _, member := range r.Cohort[i].Feature.Group {
			names = append(names, r.Features[member].Name)
		}
		if names != nil {
			n = n.Filter(func(key string) bool { return key != "group" }).Set("group", names)
		}
		conditions = append(conditions, n)
	}
	return conditions
}
