package recipe

import (
	"slices"
	"strings"

	"github.com/accrual/accrual/internal/codes"
	"github.com/accrual/accrual/internal/dates"
	"github.com/accrual/accrual/internal/suggest"
)

// The fields with a meaning of their own. Any other is an attribute or covariate.
const (
	Age      = "age"
	Sex      = "sex"
	Language = "language"
	Months   = "months"
	Study    = "study"
)

// Limits on features.
const (
	MaxColumns = 10_000
	// MaxSystems bounds the code systems of one recipe.
	MaxSystems = 24
)

func (d *decoder) features(n *node, subject Subject) []Feature {
	var features []Feature
	lines, systems := map[string]int{}, map[codes.System]bool{}
	for _, item := range d.list(n, "features") {
		f := d.feature(item, subject)
		for _, c := range f.Columns() {
			// Tables match columns without regard to case.
			name := strings.ToLower(c.Name)
			if name == "id" {
				d.fail(item, "a column cannot be called id, which names the subject: rename the feature")
			} else if line, ok := lines[name]; ok {
				d.fail(item, "the column %q is already defined on line %d: rename one", c.Name, line)
			}
			lines[name] = item.line
		}
		for _, p := range f.Codes {
			systems[p.System] = true
		}
		if len(lines) > MaxColumns {
			d.fail(item, "the features give more than %d columns", MaxColumns)
		}
		if len(systems) > MaxSystems {
			d.fail(item, "the features use more than %d code systems", MaxSystems)
		}
		if d.err != nil {
			return nil
		}
		features = append(features, f)
	}
	return features
}

func (d *decoder) feature(n *node, subject Subject) Feature {
	d.keys(n, "a feature", "name", "field", "equals", "codes", "except", "windows", "value")
	f := Feature{Name: d.name(d.required(n, "a feature", "name"), "a feature's name", checkText)}
	switch {
	case n.get("field") != nil:
		d.without(n, "field", "codes", "except", "windows", "value")
		d.field(n, &f, subject)
	case n.get("codes") == nil:
		d.fail(n, "feature %q needs a field or codes", f.Name)
	case subject != Patient:
		d.fail(n, "feature %q counts codes, which a %s does not have: use field", f.Name, subject)
	default:
		d.without(n, "codes", "equals")
		d.events(n, &f)
	}
	return f
}

func (d *decoder) without(n *node, key string, others ...string) {
	for _, other := range others {
		if value := n.get(other); value != nil {
			d.fail(value, "%s does not go with %s: remove one", other, key)
		}
	}
}

func (d *decoder) field(n *node, f *Feature, subject Subject) {
	field := n.get("field")
	f.Field = d.name(field, "field", checkText)
	numbers, texts, barred := []string{Age}, []string{Sex, Language}, []string{"id", "birth_date", "death_date"}
	if subject == Site {
		numbers, texts, barred = []string{Months}, []string{Study}, []string{"id", "opened"}
	}
	equals := d.list(n.get("equals"), "equals")
	switch name := strings.ToLower(f.Field); {
	case slices.Contains(barred, name):
		d.fail(field, "%s cannot be a feature", name)
	case slices.Contains(numbers, name) && equals != nil:
		d.fail(field, "%s is a number: remove equals", name)
	case slices.Contains(texts, name) && equals == nil:
		d.fail(field, "%s is text: add equals, with the value that counts as 1", name)
	case slices.Contains(numbers, name), slices.Contains(texts, name):
		f.Field = name
	}
	for _, item := range equals {
		text := d.name(item, "equals", checkText)
		if subject == Patient && f.Field == Sex {
			var err error
			if text, err = codes.Sex(text); err != nil {
				d.fail(item, "%q %v", item.text, err)
			}
		}
		f.Equals = append(f.Equals, text)
	}
}

var values = map[string]Kind{"": Count, "count": Count, "log_count": LogCount, "present": Flag}

func (d *decoder) events(n *node, f *Feature) {
	f.Codes = d.patterns(n.get("codes"), "codes")
	f.Except = d.patterns(n.get("except"), "except")
	read := map[codes.System]bool{}
	for _, p := range f.Codes {
		for _, system := range p.System.Covers() {
			read[system] = true
		}
	}
	for _, p := range f.Except {
		if !read[p.System] {
			d.fail(n.get("except"), "except names %s, but the feature has no codes of that system", p.System)
		}
	}
	for _, item := range d.list(n.get("windows"), "windows") {
		w, err := dates.ParseWindow(d.text(item, "a window"))
		if err != nil {
			d.fail(item, "%v", err)
		}
		f.Windows = append(f.Windows, w)
	}
	f.Value = values[d.choice(n.get("value"), "value", "count", "log_count", "present")]
}

func (d *decoder) patterns(n *node, what string) []codes.Pattern {
	if n == nil {
		return nil
	}
	if n.shape != mapping || len(n.keys) == 0 {
		d.fail(n, "%s must give a list for each system, such as {icd10: [M05, M06]}", what)
	}
	var patterns []codes.Pattern
	for i, key := range n.keys {
		system := codes.ParseSystem(key.text)
		if d.err == nil && !system.Named() {
			d.fail(key, "unknown code system %q%s: write a URI, or one of %s",
				key.text, suggest.Hint(key.text, codes.Names()), strings.Join(codes.Names(), ", "))
		}
		for _, item := range d.list(n.items[i], key.text) {
			p, err := codes.ParsePattern(system, d.text(item, "a code"))
			if err != nil {
				d.fail(item, "%v", err)
			}
			patterns = append(patterns, p)
		}
	}
	return patterns
}
