package mapping

import (
	"cmp"
	"slices"
	"strings"

	"github.com/accrual/accrual/internal/codes"
	"github.com/accrual/accrual/internal/records/plain"
	"github.com/accrual/accrual/internal/suggest"
	"github.com/accrual/accrual/internal/yamltree"
)

const maxBytes = 64 << 10

// A column's values may be as many as the file has room for.
var yamlKind = yamltree.Kind{Noun: "mapping", MaxBytes: maxBytes, MaxKeys: maxBytes, MaxValues: 100_000}

type node = yamltree.Node

// Parse reads and checks a mapping. An error begins with its name and a line.
func Parse(name string, data []byte) (*Mapping, error) {
	d := &decoder{Decoder: yamltree.Decoder{File: name}}
	root := cmp.Or(d.Read(yamlKind, data, nil), &node{Shape: yamltree.Mapping})
	d.Keys(root, "a mapping", "patients", "visits", "events", "notes", "optional")
	for _, n := range d.list(root.Get("optional")) {
		d.optional = append(d.optional, d.word(n, "a column"))
	}
	m := &Mapping{name: name}
	for _, section := range plain.Sections {
		for _, n := range d.list(root.Get(section.String())) {
			m.entries[section] = append(m.entries[section], d.entry(section, n))
		}
	}
	if m.entries[plain.Patients] == nil {
		d.Fail(root, "the mapping has no patients: say which files list them")
	}
	if d.Err != nil {
		return nil, d.Err
	}
	return m, nil
}

type decoder struct {
	yamltree.Decoder
	optional []string
}

func (d *decoder) entry(section plain.Section, n *node) *entry {
	allowed := []string{"files", "columns", "values", "where", "unless"}
	if section == plain.Events {
		allowed = append(allowed, "system", "prefixes", "kind", "once_for")
	}
	d.Keys(n, "an entry of "+section.String(), allowed...)
	e := &entry{Map: plain.Map{Columns: map[string]plain.Column{}, Values: map[string][]plain.Rule{}}}
	for _, file := range d.list(n.Get("files")) {
		e.files = append(e.files, glob{plain.Pattern(strings.TrimPrefix(d.word(file, "a file"), "./")), d.Place(file)})
	}
	if e.files == nil {
		d.Fail(n, "an entry of %s has no files: name them", section)
	}
	for _, p := range d.pairs(n.Get("columns"), "columns") {
		e.Columns[d.standard(section, p)] = d.column(p.value)
	}
	for _, p := range d.pairs(n.Get("values"), "values") {
		name := d.standard(section, p)
		if name == "id" || name == "patient_id" || name == "text" {
			d.Fail(p.key, "%s is read as it is written, and takes no values", name)
		}
		for _, rule := range d.pairs(p.value, "the values of a column") {
			text := d.text(rule.value, "a value")
			if section == plain.Events && name == "system" && text != "" {
				text = d.system(rule.value)
			}
			e.Values[name] = append(e.Values[name], plain.Rule{Pattern: plain.Pattern(rule.name), Text: text})
		}
	}
	e.Filter = append(d.tests(n.Get("where"), "where"), d.tests(n.Get("unless"), "unless")...)
	d.events(n, &e.Map)
	return e
}

// events reads the keys that only an entry of events has.
func (d *decoder) events(parent *node, m *plain.Map) {
	if n := parent.Get("system"); n != nil {
		m.System = d.system(n)
	}
	if n := parent.Get("kind"); n != nil {
		if m.Kind = plain.ParseKind(d.word(n, "kind")); m.Kind == codes.Other {
			d.Fail(n, "kind must be %s", plain.KindWords)
		}
	}
	for _, p := range d.pairs(parent.Get("prefixes"), "prefixes") {
		if !strings.ContainsAny(p.name, "*?") {
			p.name += "*"
		}
		m.Prefixes = append(m.Prefixes, plain.Rule{Pattern: plain.Pattern(p.name), Text: d.system(p.value)})
	}
	for _, n := range d.list(parent.Get("once_for")) {
		m.Once = append(m.Once, d.column(n))
	}
}

// standard reads a key that names a standard column.
func (d *decoder) standard(section plain.Section, p pair) string {
	known := section.Columns()
	if name := strings.ToLower(p.name); slices.Contains(known, name) {
		return name
	}
	// Patients have attributes of any name, but a slip must not hide their deaths.
	if section != plain.Patients || suggest.Nearest(p.name, []string{"death_date", "deceased"}) != "" {
		d.Fail(p.key, "%s have no column %.60q%s: they have %s", section, p.name, suggest.Hint(p.name, known), strings.Join(known, ", "))
	}
	return p.name
}

func (d *decoder) column(n *node) plain.Column {
	name := d.word(n, "a column")
	optional := slices.ContainsFunc(d.optional, func(other string) bool { return strings.EqualFold(name, other) })
	return plain.Column{Name: name, Place: d.Place(n), Optional: optional}
}

func (d *decoder) system(n *node) string {
	name := d.word(n, "a system")
	if !codes.ParseSystem(name).Named() {
		d.Fail(n, "%.60q is not a code system%s: write one of %s, or for local codes a URI such as urn:local:lab",
			name, suggest.Hint(name, codes.Names()), strings.Join(codes.Names(), ", "))
	}
	return name
}

func (d *decoder) tests(n *node, key string) (tests plain.Filter) {
	for _, p := range d.pairs(n, key) {
		test := plain.Test{Column: d.column(p.key), Not: key == "unless"}
		for _, value := range d.list(p.value) {
			test.Patterns = append(test.Patterns, plain.Pattern(d.text(value, "a value")))
		}
		tests = append(tests, test)
	}
	return tests
}

// text reads one value, which may be empty.
func (d *decoder) text(n *node, what string) string {
	if n.Shape == yamltree.List || n.Shape == yamltree.Mapping {
		d.Fail(n, "%s must be a single value: put quotes around text with any of : * @ , #", what)
	}
	return strings.TrimSpace(n.Text)
}

// word is text that is not empty.
func (d *decoder) word(n *node, what string) string {
	text := d.text(n, what)
	if text == "" {
		d.Fail(n, "%s has no name: give one", what)
	}
	return text
}

// list takes an entry or an empty value, too, as a list of one.
func (d *decoder) list(n *node) []*node {
	if n == nil || d.Err != nil {
		return nil
	} else if n.Shape != yamltree.List {
		return []*node{n}
	}
	return d.List(n, "the list")
}

type pair struct {
	name       string
	key, value *node
}

func (d *decoder) pairs(n *node, what string) (pairs []pair) {
	if n == nil || d.Err != nil {
		return nil
	} else if n.Shape != yamltree.Mapping {
		d.Fail(n, "%s must be pairs of the form key: value", what)
	}
	for i, key := range n.Keys {
		pairs = append(pairs, pair{d.text(key, "a key"), key, n.Items[i]})
	}
	return pairs
}
