package recipe

import (
	"cmp"
	"errors"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/accrual/accrual/internal/codes"
	"github.com/accrual/accrual/internal/records/table"
	"github.com/accrual/accrual/internal/suggest"
)

// events reads the keys of a feature that matches coded events and medications.
func (d *decoder) events(n *node, f *Feature) {
	level := d.level(n.Get("level"))
	f.Codes = append(d.patterns(n.Get("codes"), "codes", level), d.codeList(n, level)...)
	f.Except = d.patterns(n.Get("except"), "except", codes.CodeLevel)
	read := map[codes.System]bool{}
	for _, p := range f.Codes {
		for _, system := range p.System.Covers() {
			read[system] = true
		}
	}
	for _, p := range f.Except {
		if !read[p.System] {
			d.Fail(n.Get("except"), "except names %s, but the feature has no codes of that system", p.System)
		}
	}
	for _, item := range d.List(n.Get("names"), "names") {
		f.Names = append(f.Names, d.Name(item, "a medication's name", checkWords))
	}
	for _, item := range d.List(n.Get("units"), "units") {
		f.Units = append(f.Units, d.Name(item, "a unit", checkText))
	}
}

func (d *decoder) level(n *node) codes.Level {
	level := codes.ParseLevel(d.Choice(n, "level", codes.Levels()...))
	return level
}

func checkWords(text string) error {
	// Names are matched in this form, in which a few letters become marks.
	if !strings.ContainsFunc(norm.NFKD.String(text), unicode.IsLetter) {
		return errors.New("it has no letter")
	}
	return checkText(text)
}

func (d *decoder) system(n *node) codes.System {
	system := codes.ParseSystem(d.Text(n, "system"))
	if d.Err == nil && !system.Named() {
		d.Fail(n, "unknown code system %q%s: write a URI, or one of %s",
			n.Text, suggest.Hint(n.Text, codes.Names()), strings.Join(codes.Names(), ", "))
	}
	return system
}

func (d *decoder) patterns(n *node, what string, level codes.Level) (patterns []codes.Pattern) {
	if n == nil {
		return nil
	}
	if n.Shape != mapping || len(n.Keys) == 0 {
		d.Fail(n, "%s must give a list for each system, such as {icd10: [M05, M06]}", what)
	}
	for i, key := range n.Keys {
		system := d.system(key)
		for _, item := range d.List(n.Items[i], key.Text) {
			text := d.Text(item, "a code")
			if d.Err != nil {
				return nil
			}
			found, err := d.hierarchies.Patterns(system, text, level)
			if err != nil {
				d.Fail(item, "%v", err)
			}
			d.count(item, len(found))
			patterns = append(patterns, found...)
		}
	}
	return patterns
}

func (d *decoder) codeList(feature *node, level codes.Level) (patterns []codes.Pattern) {
	n := feature.Get("code_list")
	var fallback codes.System
	if given := feature.Get("system"); given != nil {
		if fallback = d.system(given); n == nil {
			d.Fail(given, "system goes only with code_list")
		}
	}
	name, data := d.file(n, "code_list")
	if n == nil || d.Err != nil {
		return nil
	}
	entries, err := codes.ReadList(name, data)
	if err != nil {
		d.Fail(n, "%v", err)
	}
	for _, e := range entries {
		system := cmp.Or(e.System, fallback)
		if !system.Named() {
			d.Fail(n, "%s:%d: the code has no known system: fill the file's system column, or give the feature a system", name, e.Line)
		}
		if d.Err != nil {
			return nil
		}
		found, err := d.hierarchies.Patterns(system, e.Code, level)
		if err != nil {
			d.Fail(n, "%s:%d: %v", name, e.Line, err)
		}
		d.count(n, len(found))
		patterns = append(patterns, found...)
	}
	return patterns
}

func (d *decoder) loadHierarchies(n *node) {
	if n == nil {
		return
	}
	if n.Shape != mapping {
		d.Fail(n, "hierarchies must give a file for each system, such as {ops: groups.csv}")
	}
	for i, key := range n.Keys {
		system := d.system(key)
		if name, data := d.file(n.Items[i], "a hierarchy"); d.Err == nil {
			if err := d.hierarchies.Load(system, name, data); err != nil {
				d.Fail(key, "%v", err)
			}
		}
	}
}

func (d *decoder) codeMap(n *node) codes.Map {
	name, data := d.file(n, "code_map")
	if n == nil || d.Err != nil {
		return nil
	}
	m, err := codes.ReadMap(name, data, table.Options{})
	if err != nil {
		d.Fail(n, "%v", err)
	}
	return m
}
