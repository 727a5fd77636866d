package probes

import (
	"maps"
	"math"
	"slices"
	"strconv"

	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/internal/codes"
	"github.com/accrual/accrual/internal/dates"
	"github.com/accrual/accrual/internal/recipe"
)

const (
	// maxEdgePatients share the edges of a feature that has more.
	maxEdgePatients = 16
	// maxRecords bounds those that are added to reach one bound.
	maxRecords = 200
	// usualFeatures is how many a random patient has records of.
	usualFeatures = 6
)

// charts makes patients. Its features are the recipe's, and then the cohort's.
type charts struct {
	*maker
	features []recipe.Feature
	fields   []*field
}

func (m *maker) patients() {
	c := &charts{maker: m, features: slices.Clone(m.recipe.Features)}
	cohort := map[string]recipe.Bound{}
	for _, condition := range m.recipe.Cohort {
		c.features = append(c.features, condition.Feature)
		cohort[condition.Feature.Columns()[0].Name] = recipe.Bound{AtLeast: condition.AtLeast, AtMost: condition.AtMost}
	}
	var subjects int
	c.fields, subjects = fieldsOf(c.features)
	c.patient(nil).DeathDate = day.AddDays(-1).String()
	c.patient(nil).BirthDate = ""
	for _, condition := range m.recipe.Cohort {
		// Any other condition is unmet by one of the patients below.
		if f := condition.Feature; f.Field != "" && f.Equals == nil {
			c.patient(map[string]recipe.Bound{f.Name: outside(condition.AtLeast, condition.AtMost)})
		}
	}
	c.edges()
	c.exceptions()
	c.noteRules()
	for _, aim := range m.aims() {
		c.random(aim, cohort)
	}
	for len(m.set.GetProbes()) < subjects {
		c.random(nil, cohort)
	}
}

// patient adds one with no records, whose fields are within the bounds.
func (c *charts) patient(bounds map[string]recipe.Bound) *accrualv1.Patient {
	n, age := len(c.set.GetProbes()), float64(18+c.IntN(70))
	p := &accrualv1.Patient{Id: c.id(), Attributes: map[string]string{}}
	for _, field := range c.fields {
		value, number := text(field.features, n), c.number(field.number)
		for _, f := range field.features {
			switch b, ok := bounds[f.Name]; {
			case !ok:
			case f.Equals == nil:
				number = within(b, number)
				if f.Field == recipe.Age {
					age = within(recipe.Bound{AtLeast: math.Ceil(b.AtLeast), AtMost: math.Floor(b.AtMost)}, age)
				}
			case b.AtLeast > 0:
				value = f.Equals[0]
			case b.AtMost < 1 && slices.Contains(f.Equals, value):
				value = other
			}
		}
		switch {
		case field.name == recipe.Age:
		case field.name == recipe.Sex:
			p.Sex = value
		case field.name == recipe.Language:
			p.Language = value
		case field.number != "":
			p.Attributes[field.name] = strconv.FormatFloat(number, 'f', -1, 64)
		default:
			p.Attributes[field.name] = value
		}
	}
	// The birthday is the day before or the day after.
	year := 2020 - int(min(max(age, 0), 120))
	p.BirthDate = pick(c.maker, []dates.Date{dates.Of(year, 2, 28), dates.Of(year-1, 3, 1)}).String()
	if c.recipe.Subject == recipe.Visit {
		p.Visits = []*accrualv1.Visit{{Id: p.GetId(), Date: day.String()}}
	}
	c.add(&accrualv1.Probe{Patient: p})
	return p
}

// record adds one that a feature counts, and returns it if it is an event. Date 0 is none.
func (c *charts) record(p *accrualv1.Patient, f *recipe.Feature, date dates.Date) *accrualv1.Event {
	switch {
	case f.ReadsEvents():
		e := &accrualv1.Event{Date: date.String()}
		if i := c.IntN(len(f.Codes) + len(f.Names)); i < len(f.Codes) {
			e.System, e.Code = string(f.Codes[i].System), c.counted(f, i)
		} else {
			e.Name = f.Names[i-len(f.Codes)]
		}
		if f.Value.IsResult() {
			if e.Value = new(c.number(f.Columns()[0].Name)); f.Units != nil {
				e.Unit = pick(c.maker, f.Units)
			}
		}
		p.Events = append(p.Events, e)
		return e
	case f.Terms.Terms != nil:
		write(p, date, sentence(plainly[pick(c.maker, f.Mentions)], pick(c.maker, f.Terms.Terms)))
	case f.Bags != nil:
		write(p, date, pick(c.maker, f.Bags)+".")
	case f.AllNotes:
		p.Notes = append(p.Notes, &accrualv1.Note{Date: date.String(), Text: "Synthetic."})
	case f.Group != nil:
		return c.record(p, &c.features[pick(c.maker, f.Group)], date)
	}
	return nil
}

// counted returns a code of the feature's ith pattern, and if it can, one that is no exception.
func (c *charts) counted(f *recipe.Feature, i int) string {
	own := f.Codes[i]
	for _, ending := range []string{"", "0", "1", "8", "9"} {
		if code := own.Example() + ending; own.Has(code) && !slices.ContainsFunc(f.Except, func(p codes.Pattern) bool { return p.Has(code) }) {
			return code
		}
	}
	return own.Example()
}

// edges gives each feature a record on each side of each end of each window, and an
// undated one. Each goes to another patient, so that a flag shows it too.
func (c *charts) edges() {
	var patients []*accrualv1.Patient
	for i := range c.features {
		f := &c.features[i]
		end := f.LookAhead.End(day)
		days := []dates.Date{end, end.AddDays(1), 0}
		for _, w := range f.Windows {
			if start := w.Start(day); !w.All() {
				days = append(days, start, start.AddDays(-1))
			}
		}
		for k, date := range days {
			if k == len(patients) && k < maxEdgePatients {
				patients = append(patients, c.patient(nil))
			}
			c.record(patients[k%maxEdgePatients], f, date)
		}
	}
}

// exceptions adds a patient with what the features pass over.
func (c *charts) exceptions() {
	p := c.patient(nil)
	for i := range c.features {
		f := &c.features[i]
		for _, pattern := range f.Except[:min(len(f.Except), maxRecords)] {
			p.Events = append(p.Events, &accrualv1.Event{System: string(pattern.System), Code: pattern.Example(), Date: day.String()})
		}
		for _, phrase := range f.Terms.Except[:min(len(f.Terms.Except), maxRecords)] {
			write(p, day, phrase+".")
		}
		if f.Units != nil {
			c.record(p, f, day).Unit = other
		}
	}
}

// random adds a patient with a few features, who meets the bounds if nothing else stands in the way.
func (c *charts) random(aim, cohort map[string]recipe.Bound) {
	bounds, barred := maps.Clone(cohort), map[int]bool{}
	maps.Copy(bounds, aim)
	p := c.patient(bounds)
	for i := range c.features {
		f := &c.features[i]
		for _, column := range f.Columns() {
			if b, ok := bounds[column.Name]; ok {
				c.reach(p, f, column.Kind, b)
				if !math.IsInf(b.AtMost, 0) || f.Value.IsResult() {
					for _, member := range append([]int{i}, f.Group...) {
						barred[member] = true
					}
				}
			}
		}
	}
	for i := range c.features {
		f := &c.features[i]
		// Most have every result, since not every stage takes a missing one.
		if !barred[i] && f.Value.IsResult() && len(c.set.GetProbes())%4 > 0 {
			c.record(p, f, day)
		}
		if barred[i] || f.Group != nil || c.IntN(max(len(c.features), 2*usualFeatures)) >= usualFeatures {
			continue
		}
		for range 1 + c.IntN(3) {
			date := day.AddDays(-pick(c.maker, []int{0, c.IntN(200), c.IntN(2500)}))
			if e := c.record(p, f, date); e.GetName() != "" {
				e.EndDate = date.AddDays(c.IntN(400)).String()
			}
		}
	}
}

// reach adds the fewest records that meet a bound.
func (c *charts) reach(p *accrualv1.Patient, f *recipe.Feature, kind recipe.Kind, b recipe.Bound) {
	if f.Value.IsResult() {
		e := c.record(p, f, day)
		*e.Value = within(b, e.GetValue())
		return
	}
	records := b.AtLeast
	if kind == recipe.LogCount {
		records = math.Expm1(records)
	}
	for i := 0; float64(i) < min(records, maxRecords); i++ {
		if f.Group != nil && records > 1 {
			c.record(p, &c.features[f.Group[i%len(f.Group)]], day)
		} else {
			c.record(p, f, day)
		}
	}
}
