package mapping

import (
	"slices"
	"strings"

	"github.com/goccy/go-yaml/ast"

	"github.com/accrual/accrual/internal/codes"
	"github.com/accrual/accrual/internal/records/plain"
	"github.com/accrual/accrual/internal/suggest"
)

// Parse reads and checks a mapping. An error begins with its name and a line.
func Parse(name string, data []byte) (*Mapping, error) {
	d := &decoder{document: document{name: name}}
	root := d.parse(data)
	top := d.keyed(root, "a mapping", "patients", "visits", "events", "notes", "optional")
	for _, n := range d.list(top["optional"]) {
		d.optional = append(d.optional, d.word(n, "a column"))
	}
	m := &Mapping{name: name}
	for _, section := range plain.Sections {
		for _, n := range d.list(top[section.String()]) {
			m.entries[section] = append(m.entries[section], d.entry(section, n))
		}
	}
	if m.entries[plain.Patients] == nil {
		d.fail(root, "the mapping has no patients: say which files list them")
	}
	if d.err != nil {
		return nil, d.err
	}
	return m, nil
}

type decoder struct {
	document
	optional []string
}

func (d *decoder) entry(section plain.Section, n ast.Node) *entry {
	allowed := []string{"files", "columns", "values", "where", "unless"}
	if section == plain.Events {
		allowed = append(allowed, "system", "prefixes", "kind", "once_for")
	}
	keys := d.keyed(n, "an entry of "+section.String(), allowed...)
	e := &entry{Map: plain.Map{Columns: map[string]plain.Column{}, Values: map[string][]plain.Rule{}}}
	for _, file := range d.list(keys["files"]) {
		e.files = append(e.files, glob{plain.Pattern(strings.TrimPrefix(d.word(file, "a file"), "./")), d.place(file)})
	}
	if e.files == nil {
		d.fail(n, "an entry of %s has no files: name them", section)
	}
	for _, p := range d.pairs(keys["columns"], "columns") {
		e.Columns[d.standard(section, p)] = d.column(p.value)
	}
	for _, p := range d.pairs(keys["values"], "values") {
		name := d.standard(section, p)
		if name == "id" || name == "patient_id" || name == "text" {
			d.fail(p.key, "%s is read as it is written, and takes no values", name)
		}
		for _, rule := range d.pairs(p.value, "the values of a column") {
			text := d.text(rule.value, "a value")
			if section == plain.Events && name == "system" && text != "" {
				text = d.system(rule.value)
			}
			e.Values[name] = append(e.Values[name], plain.Rule{Pattern: plain.Pattern(rule.name), Text: text})
		}
	}
	e.Filter = append(d.tests(keys["where"], "where"), d.tests(keys["unless"], "unless")...)
	d.events(keys, &e.Map)
	return e
}

// events reads the keys that only an entry of events has.
func (d *decoder) events(keys map[string]ast.Node, m *plain.Map) {
	if n := keys["system"]; n != nil {
		m.System = d.system(n)
	}
	if n := keys["kind"]; n != nil {
		if m.Kind = plain.ParseKind(d.word(n, "kind")); m.Kind == codes.Other {
			d.fail(n, "kind must be %s", plain.KindWords)
		}
	}
	for _, p := range d.pairs(keys["prefixes"], "prefixes") {
		if !strings.ContainsAny(p.name, "*?") {
			p.name += "*"
		}
		m.Prefixes = append(m.Prefixes, plain.Rule{Pattern: plain.Pattern(p.name), Text: d.system(p.value)})
	}
	for _, n := range d.list(keys["once_for"]) {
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
		d.fail(p.key, "%s have no column %.60q%s: they have %s", section, p.name, suggest.Hint(p.name, known), strings.Join(known, ", "))
	}
	return p.name
}

func (d *decoder) column(n ast.Node) plain.Column {
	name := d.word(n, "a column")
	optional := slices.ContainsFunc(d.optional, func(other string) bool { return strings.EqualFold(name, other) })
	return plain.Column{Name: name, Place: d.place(n), Optional: optional}
}

func (d *decoder) system(n ast.Node) string {
	name := d.word(n, "a system")
	if !codes.ParseSystem(name).Named() {
		d.fail(n, "%.60q is not a code system%s: write one of %s, or for local codes a URI such as urn:local:lab",
			name, suggest.Hint(name, codes.Names()), strings.Join(codes.Names(), ", "))
	}
	return name
}

func (d *decoder) tests(n ast.Node, key string) (tests plain.Filter) {
	for _, p := range d.pairs(n, key) {
		test := plain.Test{Column: d.column(p.key), Not: key == "unless"}
		for _, value := range d.list(p.value) {
			test.Patterns = append(test.Patterns, plain.Pattern(d.text(value, "a value")))
		}
		tests = append(tests, test)
	}
	return tests
}
