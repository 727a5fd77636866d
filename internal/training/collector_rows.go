package training

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"

	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/internal/fault"
	"github.com/accrual/accrual/internal/numeric"
	"github.com/accrual/accrual/internal/pipeline"
	"github.com/accrual/accrual/internal/recipe"
)

func (in *collector) addRows(cohort int, t *accrualv1.Table) error {
	m, err := pipeline.TableMatrix(t, true)
	if err != nil {
		return err
	}
	if len(in.pools) > 0 {
		return fault.Invalid.Errorf("the recipe selects codes from patients' records, and the input is a ready table")
	}
	header, err := NewHeader(t.GetColumns())
	if err != nil {
		return err
	}
	reader := func(name string) func(row int) float64 {
		if column, ok := header[name]; ok {
			return func(row int) float64 { return m.At(row, column) }
		}
		return func(int) float64 { return math.NaN() }
	}
	age, female := reader("age"), reader("female")
	rows := make([]int, 0, m.Rows)
	first := len(in.arrivals)
	for row, id := range t.GetIds() {
		l := in.labels[cohort][id]
		if l == nil {
			continue
		}
		if err := in.arrive(cohort, l); err != nil {
			return err
		}
		l.age, l.sex = groupsOf(age(row), female(row), 1-female(row))
		l.bare, l.patient = l.patient == "", cmp.Or(l.patient, l.id)
		l.print, rows = hashText(l.patient), append(rows, row)
	}
	for _, v := range in.views {
		if err := v.addRows(t, m, header, rows, in.arrivals[first:]); err != nil {
			return err
		}
		if err := in.spend(len(rows) * len(v.columns)); err != nil {
			return err
		}
	}
	return nil
}

func (v *view) addRows(t *accrualv1.Table, m numeric.Matrix, header Header, rows []int, arrivals []arrival) error {
	if v.columns == nil {
		for _, name := range TableColumns(v.drafts, t.GetColumns()) {
			if identifier().MatchString(name) && !names(v.drafts, name) {
				return fault.Invalid.Errorf("the column %q looks like an identifier, which must not become a feature: call it patient_id, which keeps a patient's rows in one fold, or list the features under inputs", name)
			}
			v.columns = append(v.columns, recipe.Column{Name: strings.Clone(name)})
		}
	}
	read := make([]string, len(v.columns))
	for i, c := range v.columns {
		read[i] = c.Name
	}
	from, err := header.Find(read, v.recipe.Name)
	if err != nil {
		return err
	}
	if v.exposed && len(t.GetExposure()) != m.Rows {
		return fault.Invalid.Errorf("%s needs an exposure for each row", v.recipe.Name)
	}
	suspect := m.AnyOutOfRange()
	for i, row := range rows {
		for k := 0; suspect && k < len(from); k++ {
			if numeric.OutOfRange(m.At(row, from[k])) {
				return fault.Invalid.Errorf("the subject of %s: %q is infinite, or beyond ±3.4e38", arrivals[i].place(), v.columns[k].Name)
			}
		}
		if v.incomplete = append(v.incomplete, false); v.exposed {
			v.exposure = append(v.exposure, t.GetExposure()[row])
		}
	}
	v.arrived.add(m, rows, from)
	return nil
}

var identifier = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^(mrn|ssn|patient|pid|(medical.?record|nhs|patient|pat|person|subject|member|participant|record|encounter|enc|hadm|admission|stay).?(id|nbr|no|num|number|key))$`)
})

// names reports whether a stage asks for a column by its very name.
func names(drafts []Draft, column string) bool {
	return slices.ContainsFunc(drafts, func(d Draft) bool {
		return d.Recipe.Subject != recipe.Row || slices.ContainsFunc(d.Recipe.Stages, func(s recipe.Stage) bool { return slices.Contains(s.Inputs, column) })
	})
}
