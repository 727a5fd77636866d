package recipe

import (
	"cmp"
	"errors"
	"strings"
	"unicode"

	"github.com/accrual/accrual/internal/codes"
	"github.com/accrual/accrual/internal/suggest"
)

// events reads the keys of a feature that matches coded events and medications.
func (d *decoder) events(n *node, f *Feature) {
	level, _ := codes.ParseLevel(cmp.Or(d.choice(n.get("level"), "level", "code", "category", "block"), "code"))
	f.Codes = append(d.patterns(n.get("codes"), "codes", level), d.codeList(n, level)...)
	f.Except = d.patterns(n.get("except"), "except", codes.CodeLevel)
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
	for _, item := range d.list(n.get("names"), "names") {
		f.Names = append(f.Names, d.name(item, "a medication's name", checkWords))
	}
	for _, item := range d.list(n.get("units"), "units") {
		f.Units = append(f.Units, d.name(item, "a unit", checkText))
	}
}

func checkWords(text string) error {
	if !strings.ContainsFunc(text, unicode.IsLetter) {
		return errors.New("it has no letter")
	}
	return checkText(text)
}

func (d *decoder) system(n *node) codes.System {
	system := codes.ParseSystem(d.text(n, "system"))
	if d.err == nil && !system.Named() {
		d.fail(n, "unknown code system %q%s: write a URI, or one of %s",
			n.text, suggest.Hint(n.text, codes.Names()), strings.Join(codes.Names(), ", "))
	}
	return system
}

func (d *decoder) patterns(n *node, what string, level codes.Level) (patterns []codes.Pattern) {
	if n == nil {
		return nil
	}
	if n.shape != mapping || len(n.keys) == 0 {
		d.fail(n, "%s must give a list for each system, such as {icd10: [M05, M06]}", what)
	}
	for i, key := range n.keys {
		system := d.system(key)
		for _, item := range d.list(n.items[i], key.text) {
			text := d.text(item, "a code")
			if d.err != nil {
				return nil
			}
			found, err := d.hierarchies.Patterns(system, text, level)
			if err != nil {
				d.fail(item, "%v", err)
			}
			d.count(item, len(found))
			patterns = append(patterns, found...)
		}
	}
	return patterns
}

func (d *decoder) codeList(feature *node, level codes.Level) (patterns []codes.Pattern) {
	n := feature.get("code_list")
	var fallback codes.System
	if given := feature.get("system"); given != nil {
		if fallback = d.system(given); n == nil {
			d.fail(given, "system goes only with code_list")
		}
	}
	name, data := d.file(n, "code_list")
	if n == nil || d.err != nil {
		return nil
	}
	entries, err := codes.ReadList(name, data)
	if err != nil {
		d.fail(n, "%v", err)
	} else if len(entries) == 0 {
		d.fail(n, "%s lists no codes", name)
	}
	for _, e := range entries {
		system := cmp.Or(e.System, fallback)
		if !system.Named() {
			d.fail(n, "%s:%d: the code has no known system: fill the file's system column, or give the feature a system", name, e.Line)
		}
		if d.err != nil {
			return nil
		}
		found, err := d.hierarchies.Patterns(system, e.Code, level)
		if err != nil {
			d.fail(n, "%s:%d: %v", name, e.Line, err)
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
	if n.shape != mapping {
		d.fail(n, "hierarchies must give a file for each system, such as {ops: groups.csv}")
	}
	for i, key := range n.keys {
		system := d.system(key)
		if name, data := d.file(n.items[i], "a hierarchy"); d.err == nil {
			if err := d.hierarchies.Load(system, name, data); err != nil {
				d.fail(key, "%v", err)
			}
		}
	}
}
