// Package features turns patients and sites into a matrix, as a recipe says.
// Messages and files feed one accumulator that takes events in any order, so
// the same record gives the same numbers however it arrives.
package features

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/accrual/accrual/internal/codes"
	"github.com/accrual/accrual/internal/dates"
	"github.com/accrual/accrual/internal/recipe"
	"github.com/accrual/accrual/internal/records"
)

// Plan is a recipe's features, compiled. It is immutable and may be shared.
type Plan struct {
	subject recipe.Subject
	width   int
	needs   records.Needs

	fields []fieldColumn
	// age is the position of age in needs.Fields, or -1.
	age int
	// missingValue is the message for an empty number other than age.
	missingValue string

	// counts are the columns that count events. Those of the matcher's set i
	// are counts[firstCount[i]:firstCount[i+1]].
	counts     []countColumn
	firstCount []int32
	windows    []dates.Window
	matcher    *codes.Matcher

	// required is the data that the features use, and covers the part of it that
	// each system supplies.
	required []requirement
	covers   map[codes.System]dataSet
	// ofKind gives the requirement for each kind that the features use.
	ofKind [codes.Laboratory + 1]dataSet
}

// fieldColumn is a column that reads the field needs.Fields[field].
type fieldColumn struct {
	column, field int
	// equals is nil for a number.
	equals []string
}

type countColumn struct {
	column int32
	// window is a position in Plan.windows.
	window int32
	kind   recipe.Kind
}

// Compile prepares the features of a recipe for patients or sites.
func Compile(r *recipe.Recipe) (*Plan, error) {
	if r.Subject != recipe.Patient && r.Subject != recipe.Site {
		return nil, fmt.Errorf("a recipe of subject %s has no features to compute: its input is a ready table", r.Subject)
	}
	p := &Plan{subject: r.Subject, firstCount: []int32{0}, covers: map[codes.System]dataSet{}}
	var sets []codes.Set
	fields, windows := map[string]int{}, map[dates.Window]int{}
	numbers := map[string]int{}
	for _, f := range r.Features {
		if f.Field != "" {
			column := fieldColumn{column: p.width, field: position(fields, &p.needs.Fields, f.Field)}
			for _, text := range f.Equals {
				column.equals = append(column.equals, plainText(text))
			}
			if column.equals == nil {
				position(numbers, &p.needs.Numbers, f.Field)
			}
			p.fields = append(p.fields, column)
			p.width++
			continue
		}
		for i, c := range f.Columns() {
			var window dates.Window
			if len(f.Windows) > 0 {
				window = f.Windows[i]
			}
			p.counts = append(p.counts, countColumn{int32(p.width), int32(position(windows, &p.windows, window)), c.Kind})
			p.width++
		}
		p.firstCount = append(p.firstCount, int32(len(p.counts)))
		sets = append(sets, codes.Set{Codes: f.Codes, Except: f.Except})
		p.require(f.Codes)
	}
	if len(p.needs.Systems) > recipe.MaxSystems {
		return nil, fmt.Errorf("the features use more than %d code systems", recipe.MaxSystems)
	}
	slices.Sort(p.needs.Systems)
	p.age = -1
	if r.Subject == recipe.Patient {
		p.age = slices.Index(p.needs.Fields, recipe.Age)
	}
	p.missingValue = missingValueMessage(slices.DeleteFunc(slices.Clone(p.needs.Numbers), func(name string) bool {
		return p.age >= 0 && name == recipe.Age
	}))
	var err error
	if p.matcher, err = codes.NewMatcher(sets); err != nil {
		return nil, err
	}
	return p, nil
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

// Needs tells what the features read.
func (p *Plan) Needs() records.Needs {
	return records.Needs{Fields: slices.Clone(p.needs.Fields), Numbers: slices.Clone(p.needs.Numbers), Systems: slices.Clone(p.needs.Systems)}
}

// plainText prepares text for equals. It gives accents and wide letters one
// form, and drops spaces around, a closing point, and the .0 that a whole
// number gains when its column passes through floating point.
func plainText(text string) string {
	text = strings.TrimSuffix(strings.TrimSpace(norm.NFKC.String(text)), ".")
	if whole, ok := strings.CutSuffix(text, ".0"); ok && whole != "" && strings.Trim(whole, "-0123456789") == "" {
		return whole
	}
	return text
}

// flag is 1 when text is one of those that the column asks for.
func (c *fieldColumn) flag(text string) float64 {
	text = plainText(text)
	for _, want := range c.equals {
		if strings.EqualFold(text, want) {
			return 1
		}
	}
	return 0
}
