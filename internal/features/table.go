package features

import (
	"encoding/binary"
	"errors"
	"math"

	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/internal/dates"
)

// Table is the features of some subjects.
type Table struct {
	IDs []string
	// Values is row-major in the order of the recipe's Columns. NaN is missing,
	// as is the whole row of a subject with an error.
	Values []float64
	// Exposure holds each site's months, or NaN. It is nil for other subjects.
	Exposure []float64
	Subjects []Subject
}

// Subject is what is known of one row besides its numbers.
type Subject struct {
	// Err is a fault in the subject's record.
	Err error
	// Excluded is a subject that gets no score. A warning says why.
	Excluded bool
	// Incomplete is a record that must get no negative decision.
	Incomplete bool
	// AsOf is the date at which the record was read.
	AsOf     dates.Date
	Warnings []*accrualv1.Warning
	// PatientID is set for a visit.
	PatientID string
	Evidence  []*accrualv1.Evidence
}

var errUndatedVisit = errors.New("the visit has no date, from which its windows would run")

// table gives the features of the subjects from one number up to another.
func (a *accumulator) table(from, to int) *Table {
	plan, n := a.job.plan, to-from
	// The conditions' columns overhang each row, until it has been judged.
	t := &Table{IDs: make([]string, n), Values: make([]float64, n*plan.width+len(plan.cohort)), Subjects: make([]Subject, n)}
	for i := range n {
		subject, s := from+i, &t.Subjects[i]
		p, values := &a.people[a.patientOf(subject)], t.Values[i*plan.width:][:plan.width+len(plan.cohort)]
		t.IDs[i], s.AsOf = string(a.id(p.id)), a.frameAt(int32(subject)).asOf
		if a.firstVisit != nil {
			t.IDs[i], s.PatientID = string(a.id(a.visits[subject].id)), t.IDs[i]
			if a.visits[subject].date == 0 {
				t.fail(plan, i, errUndatedVisit)
				continue
			}
		}
		a.fill(values, subject, s.AsOf)
		a.judge(s, subject, values)
		clear(values[plan.width:])
	}
	t.Values = t.Values[:n*plan.width]
	return t
}

// fill takes values that are all 0.
func (a *accumulator) fill(values []float64, subject int, asOf dates.Date) {
	plan, patient := a.job.plan, a.patientOf(subject)
	for i, f := range plan.fields {
		if values[f.column] = a.fields[patient*len(plan.fields)+i]; f.field == plan.age {
			values[f.column] = a.age(subject, asOf)
		}
	}
	for slot, c := range plan.results {
		if values[c.column] = math.NaN(); a.results[subject*len(plan.results)+slot].when != 0 {
			values[c.column] = a.results[subject*len(plan.results)+slot].value
		}
	}
	row := a.rows[subject*a.stride:][:a.stride]
	counts, carried := row[firstCounter:], row[carriedAt] != 0
	for slot := 0; slot < len(counts); slot++ {
		// A wide recipe's counters are nearly all 0.
		for !carried && slot+8 < len(counts) && binary.LittleEndian.Uint64(counts[slot:]) == 0 {
			slot += 8
		}
		n := int(counts[slot])
		if carried {
			n = a.total(subject, int(firstCounter)+slot)
		}
		if n == 0 {
			continue
		}
		switch c := plan.counters[slot]; {
		case c.flags:
			values[c.column]++
		case c.log:
			values[c.column] = math.Log1p(float64(n))
		default:
			values[c.column] = float64(n)
		}
	}
}

// age takes an age with no birth date as that at the patient's as-of date, and so
// takes off the whole years since a visit.
func (a *accumulator) age(subject int, asOf dates.Date) float64 {
	switch p := &a.people[a.patientOf(subject)]; {
	case p.birth.First() > asOf:
		return math.NaN()
	case p.birth != 0:
		return float64(p.birth.YearsUntil(asOf))
	case a.firstVisit != nil:
		return max(0, p.age-float64(max(0, asOf.YearsUntil(a.job.lastDay(p)))))
	default:
		return p.age
	}
}

// lastDay is the date after which nothing of a patient's visits is read.
func (j *Job) lastDay(p *person) dates.Date {
	if p.asOf != 0 {
		return p.asOf
	}
	return j.AsOf()
}

func (t *Table) fail(p *Plan, subject int, err error) {
	t.Subjects[subject] = Subject{Err: err, PatientID: t.Subjects[subject].PatientID}
	for i := range p.width {
		t.Values[subject*p.width+i] = math.NaN()
	}
}
