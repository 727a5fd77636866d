// Package features turns patients, visits and sites into a matrix, as a recipe
// says. Messages and files feed one accumulator that takes records in any order,
// so the same record gives the same numbers however it arrives.
package features

import (
	"fmt"
	"slices"
	"sync"

	"github.com/accrual/accrual/internal/codes"
	"github.com/accrual/accrual/internal/dates"
	"github.com/accrual/accrual/internal/notes"
	"github.com/accrual/accrual/internal/recipe"
	"github.com/accrual/accrual/internal/records"
)

// Plan is a recipe's features, compiled. It may be shared.
type Plan struct {
	subject recipe.Subject
	// features are the recipe's, and then its cohort's.
	features []recipe.Feature
	cohort   []recipe.Condition
	// width is the recipe's columns. A column for each condition follows them.
	width int
	needs records.Needs

	fields []fieldColumn
	// age is the position of age in needs.Fields, or -1.
	age int
	// missingValue is the message for an empty number other than age.
	missingValue string

	history []historyColumn

	// tallies holds, for each feature, what a record that it matches adds to.
	tallies [][]tally
	columns []tallyColumn
	// counters and results give the column that each of a subject's serves.
	counters, results []tallyColumn
	windows           []window

	matcher *codes.Matcher
	names   nameMatcher
	// groups lists, for each feature, the groups that take in its events.
	groups   [][]int32
	concepts conceptCache
	codeMap  codeMap

	// termFeatures and bagFeatures give the feature of each of the text's sets.
	termFeatures, bagFeatures, noteFeatures []int32
	// scanners holds *notes.Scanner, and has no New unless a feature has sets.
	scanners sync.Pool

	// required is the data that the features use, and covers the part of it that
	// each system supplies.
	required []requirement
	covers   map[codes.System]dataSet
	// anyKind is the part of covers that a general system supplies with no other
	// beside it to tell its kind.
	anyKind map[codes.System]dataSet
	// ofKind gives the requirement for each kind that the features use.
	ofKind [codes.Text + 1]dataSet
	// forms are the requirements for medications by code alone and by name alone.
	forms dataSet
}

type window struct{ back, ahead dates.Window }

// tally is a sum over one window.
type tally struct {
	// window is a position in Plan.windows, and slot one among a subject's
	// counters or results.
	window, slot int32
	// owner is the feature whose column it serves.
	owner int32
	op    op
}

type op uint8

const (
	countAll op = iota
	countDistinct
	keepLast
	keepLowest
	keepHighest
)

var ops = map[recipe.Value]op{recipe.DistinctCodes: countDistinct, recipe.Last: keepLast, recipe.Lowest: keepLowest, recipe.Highest: keepHighest}

// tallyColumn is a column that reads a run of slots, from slot on.
type tallyColumn struct {
	column, slot int32
	log          bool
	// flags counts the slots that are not 0.
	flags bool
}

// Compile prepares the features of a recipe for patients, visits or sites.
func Compile(r *recipe.Recipe) (_ *Plan, err error) {
	if r.Subject == recipe.Row {
		return nil, fmt.Errorf("a recipe of subject %s has no features to compute: its input is a ready table", r.Subject)
	}
	p := &Plan{subject: r.Subject, features: slices.Clone(r.Features), cohort: r.Cohort, width: len(r.Columns()), covers: map[codes.System]dataSet{}, anyKind: map[codes.System]dataSet{}}
	for _, c := range r.Cohort {
		p.features = append(p.features, c.Feature)
	}
	p.needs.Visits = r.Subject == recipe.Visit
	p.layOut()
	if len(p.needs.Systems) > recipe.MaxSystems {
		return nil, fmt.Errorf("the features use more than %d code systems", recipe.MaxSystems)
	}
	p.requireForms()
	slices.Sort(p.needs.Systems)
	p.compileMap(r.CodeMap)
	p.age = -1
	if r.Subject != recipe.Site {
		p.age = slices.Index(p.needs.Fields, recipe.Age)
	}
	mayBeMissing := slices.Clone(p.needs.Numbers)
	for _, c := range r.Cohort {
		if c.Feature.Field != "" && !slices.Contains(mayBeMissing, c.Feature.Field) {
			mayBeMissing = append(mayBeMissing, c.Feature.Field)
		}
	}
	p.missingValue = missingValueMessage(slices.DeleteFunc(mayBeMissing, func(name string) bool {
		return p.age >= 0 && name == recipe.Age
	}))

	sets := make([]codes.Set, len(p.features))
	for i, f := range p.features {
		sets[i] = codes.Set{Codes: f.Codes, Except: f.Except}
		p.names.add(int32(i), f.Names)
	}
	if p.matcher, err = codes.NewMatcher(sets); err != nil {
		return nil, err
	}
	return p, p.compileText(r.Notes)
}

// layOut gives every column its source.
func (p *Plan) layOut() {
	p.tallies, p.groups = make([][]tally, len(p.features)), make([][]int32, len(p.features))
	fields, numbers, windows := map[string]int{}, map[string]int{}, map[window]int{}
	column := 0
	for i, f := range p.features {
		if f.Field != "" {
			c := fieldColumn{column: column, field: position(fields, &p.needs.Fields, f.Field)}
			for _, text := range f.Equals {
				c.equals = append(c.equals, plainText(text))
			}
			if c.equals == nil {
				position(numbers, &p.needs.Numbers, f.Field)
			}
			p.fields = append(p.fields, c)
			column++
			continue
		}
		if f.History != "" {
			column = p.layOutHistory(&f, column)
			continue
		}
		p.require(&f)
		// Distinct features need a counter for each member. Any other group is a
		// feature that matches what its members do.
		sources := []int{i}
		if f.Value == recipe.DistinctFeatures {
			sources = f.Group
		} else {
			for _, member := range f.Group {
				p.groups[member] = append(p.groups[member], int32(i))
			}
		}
		slots := &p.counters
		if f.Value.IsResult() {
			slots, p.needs.Values = &p.results, true
		}
		for k := range max(1, len(f.Windows)) {
			w := window{ahead: f.LookAhead}
			if len(f.Windows) > 0 {
				w.back = f.Windows[k]
			}
			c := tallyColumn{
				column: int32(column), slot: int32(len(*slots)),
				log: f.Value == recipe.ValueLogCount, flags: f.Value == recipe.Present || f.Value == recipe.DistinctFeatures,
			}
			p.columns = append(p.columns, c)
			column++
			for _, source := range sources {
				p.tallies[source] = append(p.tallies[source], tally{int32(position(windows, &p.windows, w)), int32(len(*slots)), int32(i), ops[f.Value]})
				*slots = append(*slots, c)
			}
		}
	}
}

func (p *Plan) compileText(o notes.Options) error {
	var terms []notes.TermSet
	var bags []notes.BagSet
	for i, f := range p.features {
		switch {
		case f.Terms.Terms != nil:
			terms, p.termFeatures = append(terms, f.Terms), append(p.termFeatures, int32(i))
		case f.Bags != nil:
			bags, p.bagFeatures = append(bags, notes.BagSet{Bags: f.Bags}), append(p.bagFeatures, int32(i))
		case f.AllNotes:
			p.noteFeatures = append(p.noteFeatures, int32(i))
		}
	}
	if terms == nil && bags == nil {
		return nil
	}
	matcher, err := notes.Compile(o, terms, bags)
	p.scanners.New = func() any { return matcher.NewScanner() }
	return err
}

// position returns where value lies in list, appending it if it is new.
func position[T comparable](index map[T]int, list *[]T, value T) int {
	i, ok := index[value]
	if !ok {
		i, index[value] = len(*list), len(*list)
		*list = append(*list, value)
	}
	return i
}

// Needs tells what the features read. Its slices must not be changed.
func (p *Plan) Needs() records.Needs { return p.needs }
