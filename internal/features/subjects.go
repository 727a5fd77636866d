package features

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/accrual/accrual/internal/dates"
	"github.com/accrual/accrual/internal/recipe"
	"github.com/accrual/accrual/internal/records/intake"
	"github.com/accrual/accrual/internal/records/table"
)

// roster is the patients and visits of an accumulator. It holds no pointer for
// any of them, which leaves the garbage collector nothing to follow.
type roster struct {
	people []person
	// fields holds a value for each of the plan's fields, for each patient.
	fields []float64
	// visits are the subjects of a plan for visits. Once they are sealed, those
	// of patient i are visits[firstVisit[i]:firstVisit[i+1]], by date.
	visits     []visit
	firstVisit []int32
	ids        []byte

	// frames holds the job's own first. frameOf gives each subject's, and is nil
	// when that is the one for all.
	frames  []frame
	frameOf []int32
}

type person struct {
	id                 text
	age                float64
	birth, death, asOf dates.Date
	deceased           bool
}

type visit struct {
	id      text
	patient int32
	date    dates.Date
}

// text is a place in roster.ids.
type text struct{ from, to int }

// frame is the days that each window covers at one as-of date.
type frame struct {
	asOf dates.Date
	// horizon is the last day that any window covers.
	horizon dates.Date
	spans   []span
}

func (f *frame) sees(day dates.Date) bool { return day.First() <= f.horizon }

type span struct{ from, to dates.Date }

// frame cuts every window off at limit.
func (p *Plan) frame(asOf, limit dates.Date) frame {
	f := frame{asOf: asOf, horizon: min(asOf, limit), spans: make([]span, len(p.windows))}
	for i, w := range p.windows {
		f.spans[i] = span{w.back.Start(asOf), min(w.ahead.End(asOf), limit)}
		f.horizon = max(f.horizon, f.spans[i].to)
	}
	return f
}

// grow extends s with zeros, doubling where append would add only a quarter
// and so copy a large cohort many times.
func grow[T any](s []T, n int) []T {
	if len(s)+n > cap(s) {
		s = slices.Grow(s, len(s)+n)
	}
	return s[:len(s)+n]
}

func (r *roster) keep(id []byte) text {
	r.ids = grow(r.ids, len(id))
	t := text{len(r.ids) - len(id), len(r.ids)}
	copy(r.ids[t.from:], id)
	return t
}

func (r *roster) id(t text) []byte { return r.ids[t.from:t.to] }

// addPatient adds a patient, even when it returns an error.
func (r *roster) addPatient(plan *Plan, p *intake.Patient) error {
	patient := len(r.people)
	r.people, r.fields = grow(r.people, 1), grow(r.fields, len(plan.fields))
	r.people[patient] = person{r.keep(p.ID), p.Age, p.Birth, p.Death, p.AsOf.First(), p.Deceased}
	values := r.fields[patient*len(plan.fields):]
	for i := range plan.fields {
		switch f := &plan.fields[i]; {
		case f.field == plan.age:
		// An empty text fails no condition of the cohort.
		case f.equals != nil && f.column >= plan.width && plainText(p.Fields[f.field]) == "":
			values[i] = math.NaN()
		case f.equals != nil:
			values[i] = f.flag(p.Fields[f.field])
		default:
			var ok bool
			if values[i], ok = table.ParseNumber(p.Fields[f.field]); !ok {
				return fmt.Errorf("attributes[%q] %w", plan.needs.Fields[f.field], table.ErrNumber)
			}
		}
	}
	return nil
}

func (r *roster) addVisit(v *intake.Visit) {
	r.visits = grow(r.visits, 1)
	r.visits[len(r.visits)-1] = visit{r.keep(v.ID), v.Patient, v.Date}
}

// seal numbers the subjects and gives each its frame. It returns how many there are.
func (r *roster) seal(j *Job) int {
	r.frames = j.frames[:1:1]
	var known map[[2]dates.Date]int32
	setFrame := func(subject, of int, asOf, limit dates.Date) {
		if known == nil {
			known, r.frameOf = map[[2]dates.Date]int32{}, make([]int32, of)
		}
		number, ok := known[[2]dates.Date{asOf, limit}]
		if !ok {
			number, r.frames = int32(len(r.frames)), append(r.frames, j.plan.frame(asOf, limit))
			known[[2]dates.Date{asOf, limit}] = number
		}
		r.frameOf[subject] = number
	}
	if j.plan.subject != recipe.Visit {
		for i := range r.people {
			if asOf := r.people[i].asOf; asOf != 0 {
				setFrame(i, len(r.people), asOf, dates.Never)
			}
		}
		return len(r.people)
	}

	slices.SortFunc(r.visits, func(a, b visit) int {
		if order := cmp.Or(cmp.Compare(a.patient, b.patient), cmp.Compare(a.date, b.date)); order != 0 {
			return order
		}
		return bytes.Compare(r.id(a.id), r.id(b.id))
	})
	r.firstVisit = make([]int32, len(r.people)+1)
	for i, v := range r.visits {
		r.firstVisit[v.patient+1]++
		if v.date != 0 {
			setFrame(i, len(r.visits), v.date.First(), j.lastDay(&r.people[v.patient]))
		}
	}
	for i := range r.people {
		r.firstVisit[i+1] += r.firstVisit[i]
	}
	return len(r.visits)
}

// subjectsOf returns the numbers from which and up to which a patient's subjects run.
func (r *roster) subjectsOf(patient int32) (from, to int32) {
	if r.firstVisit == nil {
		return patient, patient + 1
	}
	return r.firstVisit[patient], r.firstVisit[patient+1]
}

func (r *roster) patientOf(subject int) int {
	if r.firstVisit == nil {
		return subject
	}
	return int(r.visits[subject].patient)
}

func (r *roster) frameAt(subject int32) *frame {
	if r.frameOf == nil {
		return &r.frames[0]
	}
	return &r.frames[r.frameOf[subject]]
}
