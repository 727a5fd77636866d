package features

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/internal/codes"
	"github.com/accrual/accrual/internal/dates"
	"github.com/accrual/accrual/internal/recipe"
	"github.com/accrual/accrual/internal/records"
	"github.com/accrual/accrual/internal/suggest"
)

// Patients computes one row for each message, whatever its id. It may be called
// again with more of a stream.
func (j *Job) Patients(patients []*accrualv1.Patient) *Table {
	if j.plan.subject != recipe.Patient {
		return refuseAll(j.plan, patients, "patients")
	}
	a := j.newAccumulator(len(patients))
	p := records.Patient{Fields: make([]string, len(j.plan.needs.Fields))}
	ids, faults := make([]string, len(patients)), make([]error, len(patients))
	// Every step runs, so that a faulty patient still has a row and still shows
	// which systems the caller sends.
	for i, m := range patients {
		ids[i], faults[i] = m.GetId(), cmp.Or(j.plan.readFacts(m, &p), a.addPatient(&p))
	}
	a.makeRows()
	for i, m := range patients {
		faults[i] = cmp.Or(faults[i], a.addEvents(i, m.GetEvents()))
	}
	t := a.table(0, ids)
	for i, err := range faults {
		if err != nil {
			t.fail(j.plan, i, err)
		} else {
			j.patients++
		}
	}
	return t
}

func (t *Table) fail(p *Plan, subject int, err error) {
	t.Subjects[subject] = Subject{Err: err}
	for i := range p.width {
		t.Values[subject*p.width+i] = math.NaN()
	}
}

// refuseAll answers for subjects of a kind that the plan does not read.
func refuseAll[M interface{ GetId() string }](p *Plan, messages []M, kind string) *Table {
	t := &Table{IDs: make([]string, len(messages)), Values: make([]float64, len(messages)*p.width), Subjects: make([]Subject, len(messages))}
	err := fmt.Errorf("the model scores %ss, not %s", p.subject, kind)
	for i, m := range messages {
		t.IDs[i] = m.GetId()
		t.fail(p, i, err)
	}
	return t
}

var errDate = errors.New("is not a date: write it as YYYY-MM-DD, YYYY-MM or YYYY, or leave it empty")

// parseDate reads a date of a message. An empty one is 0.
func parseDate(text string) (dates.Date, bool) {
	text = strings.TrimSpace(text)
	d := dates.ISO(text)
	return d, d != 0 || text == ""
}

func (p *Plan) readFacts(m *accrualv1.Patient, out *records.Patient) (err error) {
	var ok bool
	out.Age = math.NaN()
	if out.Birth, ok = parseDate(m.GetBirthDate()); !ok {
		return fmt.Errorf("birth_date %w", errDate)
	}
	if out.Death, ok = parseDate(m.GetDeathDate()); !ok {
		return fmt.Errorf("death_date %w", errDate)
	}
	if m != nil && m.Age != nil && out.Birth == 0 {
		if out.Age = m.GetAge(); !records.ValidAge(out.Age) {
			return fmt.Errorf("age %w", records.ErrAge)
		}
	}
	for i, name := range p.needs.Fields {
		switch name {
		case recipe.Age:
		case recipe.Sex:
			if out.Fields[i], err = codes.Sex(m.GetSex()); err != nil {
				return fmt.Errorf("sex %w", err)
			}
		case recipe.Language:
			out.Fields[i] = m.GetLanguage()
		default:
			if out.Fields[i], ok = m.GetAttributes()[name]; !ok {
				return absent("attributes", name, m.GetAttributes())
			}
		}
	}
	return nil
}

// maxCodings bounds an event's other codings, each of which is merged with the rest.
const maxCodings = 64

// addEvents adds a message's events, and returns the first fault among them.
func (a *accumulator) addEvents(patient int, events []*accrualv1.Event) (fault error) {
	j := a.job
	if len(j.plan.counts) == 0 {
		return nil
	}
	var buf [32]byte
	for i, e := range events {
		var r resolver
		add := func(system, text string) {
			code := codes.Parse(buf[:], system, text)
			r.add(j.plan, code)
			if j.seen |= r.merged.covered; code.Status.WellFormed() {
				j.note(code.System)
			}
		}
		add(e.GetSystem(), e.GetCode())
		others := e.GetAlsoCoded()
		for _, other := range others[:min(len(others), maxCodings)] {
			add(other.GetSystem(), other.GetCode())
		}
		c := r.concept()
		start, startOK := parseDate(e.GetDate())
		end, endOK := parseDate(e.GetEndDate())
		switch {
		case fault != nil:
		case len(others) > maxCodings:
			fault = fmt.Errorf("events[%d].also_coded has more than %d codings", i, maxCodings)
		case !startOK:
			fault = fmt.Errorf("events[%d].date %w", i, errDate)
		case !endOK:
			fault = fmt.Errorf("events[%d].end_date %w", i, errDate)
		case c.lasts && records.EndsEarly(start, end):
			fault = fmt.Errorf("events[%d].end_date %w", i, records.ErrEnd)
		case end == 0 && e.GetOngoing():
			a.addEvent(patient, &c, start, dates.Never)
		default:
			a.addEvent(patient, &c, start, end)
		}
	}
	return fault
}

// absent is the error for a key that a message lacks.
func absent[T any](where, key string, given map[string]T) error {
	const tried = 256
	var keys []string
	for k := range given {
		if keys = append(keys, k); len(keys) > tried {
			keys = nil
			break
		}
	}
	slices.Sort(keys)
	return fmt.Errorf("%s has no %q, which the model reads%s: send it, as empty text or NaN if it is unknown", where, key, suggest.Hint(key, keys))
}
