package features

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/accrual/accrual/internal/codes"
	"github.com/accrual/accrual/internal/recipe"
)

// dataSet has a bit for each of a plan's requirements. A recipe's limit on
// systems keeps them within 31.
type dataSet uint32

// requirement is a kind of data that the features use, and the systems in
// which they know it.
type requirement struct {
	kind    codes.Kind
	systems []string
}

// require records what a feature uses. A general system takes the kinds of the
// systems beside it. Alone it takes its usual kind, or failing that is a
// requirement of its own.
func (p *Plan) require(f *recipe.Feature) {
	var systems []codes.System
	for _, pattern := range f.Codes {
		if !slices.Contains(systems, pattern.System) {
			systems = append(systems, pattern.System)
		}
	}
	switch {
	case f.Group != nil:
		return
	case f.Names != nil:
		systems = append(systems, codes.Name)
	case systems == nil:
		systems = append(systems, codes.Notes)
	}
	var used dataSet
	for _, system := range systems {
		if !system.General() {
			used |= p.requireKind(system.Kind())
		}
	}
	alone := used == 0
	for _, system := range systems {
		if used == 0 && system.Kind() != codes.Other {
			used = p.requireKind(system.Kind())
		}
	}
	for _, system := range systems {
		if used == 0 {
			used = p.covers[system]
		}
	}
	if used == 0 {
		used = p.addRequirement(codes.Other)
	}
	for _, system := range systems {
		supplies := used
		if !system.General() {
			supplies = p.ofKind[system.Kind()]
		}
		for _, covered := range system.Covers() {
			p.covers[covered] |= supplies
		}
		if alone {
			p.anyKind[system] |= supplies
		}
		for i := range p.required {
			if r := &p.required[i]; supplies&(1<<i) != 0 && !slices.Contains(r.systems, string(system)) {
				r.systems = append(r.systems, string(system))
			}
		}
		if !slices.Contains(p.needs.Systems, string(system)) {
			p.needs.Systems = append(p.needs.Systems, string(system))
		}
	}
}

// readable is part of every dataSet that an event in one of the model's systems
// supplies, even if that meets no requirement.
const readable dataSet = 1 << 31

// supplies returns the requirements that an event in a system meets. Its kind,
// where the source tells it, keeps SNOMED diagnoses from passing for medications.
func (p *Plan) supplies(system codes.System, kind codes.Kind) dataSet {
	all := p.covers[system]
	if all == 0 {
		return 0
	}
	for i := 0; i < len(p.required) && kind != codes.Other && system.General(); i++ {
		if p.required[i].kind != kind {
			all &^= 1 << i &^ p.anyKind[system]
		}
	}
	return all | readable
}

// requireForms keeps a feature that lists medications only by code from being
// satisfied by names that another feature reads, and the reverse.
func (p *Plan) requireForms() {
	var coded, named []codes.System
	anyCoded, anyNamed := false, false
	for _, f := range p.features {
		var own []codes.System
		for _, pattern := range f.Codes {
			if !slices.Contains(own, pattern.System) {
				own = append(own, pattern.System)
			}
		}
		drugs := slices.ContainsFunc(own, func(s codes.System) bool { return s.Kind() == codes.Medications })
		anyCoded, anyNamed = anyCoded || drugs || f.Names != nil && own != nil, anyNamed || f.Names != nil
		if f.Names == nil && drugs {
			coded = append(coded, slices.DeleteFunc(own, func(s codes.System) bool { return s.Kind() != codes.Medications && !s.General() })...)
		} else if f.Names != nil && own == nil {
			named = []codes.System{codes.Name}
		}
	}
	slices.Sort(coded)
	for _, systems := range [][]codes.System{slices.Compact(coded), named} {
		if systems == nil || !anyCoded || !anyNamed {
			continue
		}
		form := p.addRequirement(codes.Medications)
		p.forms |= form
		r := &p.required[len(p.required)-1]
		for _, system := range systems {
			p.covers[system] |= form
			r.systems = append(r.systems, string(system))
		}
	}
}

func (p *Plan) requireKind(kind codes.Kind) dataSet {
	if p.ofKind[kind] == 0 {
		p.ofKind[kind] = p.addRequirement(kind)
	}
	return p.ofKind[kind]
}

func (p *Plan) addRequirement(kind codes.Kind) dataSet {
	p.required = append(p.required, requirement{kind: kind})
	return 1 << (len(p.required) - 1)
}

// lacking returns the requirements that the job has seen nothing of.
func (j *Job) lacking() dataSet {
	lacking := dataSet(1<<len(j.plan.required)-1) &^ j.seen
	if lacking&j.plan.ofKind[codes.Medications] != 0 {
		return lacking &^ j.plan.forms
	}
	return lacking
}

// Lack is a kind of data that a model uses and an input does not have.
type Lack struct {
	// Kind is in words, such as "diagnoses".
	Kind string
	// Systems are those in which the model knows it.
	Systems []string
}

func (l Lack) String() string {
	if l.Kind == codes.Text.String() {
		return l.Kind
	}
	return l.Kind + " in " + strings.Join(l.Systems, " or ")
}

func (r requirement) lack() Lack {
	if r.kind == codes.Other {
		return Lack{"codes", slices.Clone(r.systems)}
	}
	return Lack{r.kind.String(), slices.Clone(r.systems)}
}

// LackingError refuses an input that would otherwise be scored as healthy.
type LackingError struct {
	Lacks []Lack
	// Found lists the systems that the input has.
	Found []string
}

func (e *LackingError) Error() string {
	var lacks []string
	for _, l := range e.Lacks {
		lacks = append(lacks, l.String())
	}
	found := "no usable codes"
	if len(e.Found) > 0 {
		found = "only " + strings.Join(e.Found, ", ")
	}
	return fmt.Sprintf("the model uses %s, but the input has %s: supply that data, or if these patients truly have none, "+
		"name the system in --complete-systems (options.complete_systems in a request)", strings.Join(lacks, " and "), found)
}

// Check returns a *LackingError when all that the job has seen wholly lacks a
// kind of data that the model uses. One patient may simply have none, and is
// refused only for having it solely in systems that the model does not know. It
// also refuses results of one feature in two units.
func (j *Job) Check() error {
	if j.mixed != nil {
		return j.mixed
	}
	lacking := j.lacking()
	if j.patients == 1 {
		lacking &= j.foreign
	}
	if lacking == 0 || j.patients == 0 {
		return nil
	}
	e := &LackingError{}
	for i, r := range j.plan.required {
		if lacking&(1<<i) != 0 {
			e.Lacks = append(e.Lacks, r.lack())
		}
	}
	for _, system := range slices.Sorted(maps.Keys(j.found)) {
		e.Found = append(e.Found, string(system))
	}
	return e
}

// maxFound bounds the systems that a refusal lists.
const maxFound = 16

// note remembers a system for the message of a refusal. A text that is not
// known as a system is left out, since a shifted column could put anything there.
func (j *Job) note(system codes.System) {
	if j.lacking() == 0 || len(j.found) >= maxFound || j.found[system] {
		return
	}
	if !system.BuiltIn() && (len(system) > 128 || !strings.HasPrefix(string(system), "http") && !strings.HasPrefix(string(system), "urn:oid:")) {
		system = "systems with unknown names"
	}
	if j.found == nil {
		j.found = map[codes.System]bool{}
	}
	j.found[system] = true
}
