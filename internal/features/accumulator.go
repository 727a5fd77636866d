package features

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"github.com/accrual/accrual/internal/dates"
	"github.com/accrual/accrual/internal/recipe"
	"github.com/accrual/accrual/internal/records"
	"github.com/accrual/accrual/internal/records/huge"
	"github.com/accrual/accrual/internal/records/table"
)

// counter is the position in a patient's row of a byte that counts events.
type counter uint8

// A patient's row: two dataSets, the counters behind the warnings, and a
// counter for each of the plan's counts.
const (
	coveredAt = 0
	foreignAt = 4

	none counter = 0
)

// Of an event's problems, the one listed last here is reported.
const (
	noCode counter = foreignAt + 4 + iota
	noSystem
	unknownSystem
	malformed
	uncovered
	usable
	future
	undated
	partial
	firstCount
)

// The flags.
const (
	died = 1 << iota
	unborn
	carried
)

// accumulator sums up patients' events in any order. A count takes one byte,
// so that a patient's row fits a cache line or two; the rare count above 255
// carries into a map.
type accumulator struct {
	job *Job
	// flags holds a byte for each patient.
	flags []byte
	// fields holds a value for each of the plan's fields, for each patient.
	fields []float64
	rows   []byte
	stride int
	// carries counts in 256s, by position in rows.
	carries map[int]int
}

func (j *Job) newAccumulator(patients int) accumulator {
	stride := int(firstCount) + len(j.plan.counts)
	return accumulator{
		job: j, stride: stride, flags: make([]byte, 0, patients),
		fields: make([]float64, 0, patients*len(j.plan.fields)),
	}
}

func (a *accumulator) row(patient int) []byte { return a.rows[patient*a.stride:][:a.stride] }

// grow extends s with zeros, doubling where append would add only a quarter
// and so copy a large cohort many times.
func grow[T any](s []T, n int) []T {
	if len(s)+n > cap(s) {
		s = slices.Grow(s, len(s)+n)
	}
	return s[:len(s)+n]
}

// makeRows gives every patient so far a row. Patients mostly come before all
// events, so that the rows are allocated once.
func (a *accumulator) makeRows() {
	size := len(a.flags) * a.stride
	if size > cap(a.rows) {
		rows := huge.Make[byte](max(size, 2*cap(a.rows)))
		copy(rows, a.rows)
		a.rows = rows
	}
	a.rows = a.rows[:size]
}

// addPatient adds a patient, even when it returns an error.
func (a *accumulator) addPatient(p *records.Patient) error {
	plan, asOf, patient := a.job.plan, a.job.asOf, len(a.flags)
	a.flags, a.fields = append(a.flags, 0), grow(a.fields, len(plan.fields))
	values := a.fields[patient*len(plan.fields):]
	if p.Death != 0 && p.Death.First() < asOf {
		a.flags[patient] |= died
	}
	age := p.Age
	if plan.age >= 0 && p.Birth.First() > asOf {
		age = math.NaN()
		a.flags[patient] |= unborn
	} else if p.Birth != 0 {
		age = float64(p.Birth.YearsUntil(asOf))
	}
	for i := range plan.fields {
		switch f := &plan.fields[i]; {
		case f.field == plan.age:
			values[i] = age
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

// addEvent counts one event, after makeRows. Its end is dates.Never while it goes on.
func (a *accumulator) addEvent(patient int, c *concept, start, end dates.Date) {
	j, at := a.job, patient*a.stride
	j.seen |= c.covered
	j.foreign |= c.foreign
	if !c.lasts {
		end = 0
	}
	if start == 0 && end.First() <= j.asOf {
		start = end
	}
	first := start.First()
	if first > j.asOf {
		if c.covered != 0 {
			a.count(at, int(future))
		}
		return
	}
	if c.covered == 0 {
		if c.problem != none {
			a.count(at, int(c.problem))
			include(a.rows[at+foreignAt:], c.foreign)
		}
		return
	}
	a.count(at, int(usable))
	include(a.rows[at+coveredAt:], c.covered)
	if len(c.features) == 0 {
		return
	}

	// The event counts in a window that starts by last, and might belong in
	// one that starts by latest. An undated event has both at 0, where only a
	// window over all time starts.
	last, latest := first, start.Last()
	doubtful := latest > j.asOf
	if start != 0 && end != 0 {
		last = max(first, end.Last())
		latest = last
	}
	missed := false
	for _, f := range c.features {
		for i := j.plan.firstCount[f]; i < j.plan.firstCount[f+1]; i++ {
			if from := j.starts[j.plan.counts[i].window]; from <= last {
				a.count(at, int(firstCount)+int(i))
			} else {
				missed, doubtful = true, doubtful || from <= latest
			}
		}
	}
	if start == 0 && missed {
		a.count(at, int(undated))
	} else if doubtful {
		a.count(at, int(partial))
	}
}

func setAt(b []byte) dataSet { return dataSet(binary.LittleEndian.Uint32(b)) }

func include(b []byte, set dataSet) { binary.LittleEndian.PutUint32(b, uint32(setAt(b)|set)) }

// count adds one to a counter of the row that begins at at.
func (a *accumulator) count(at, counter int) {
	if a.rows[at+counter]++; a.rows[at+counter] == 0 {
		a.carry(at, counter)
	}
}

//go:noinline
func (a *accumulator) carry(at, counter int) {
	if a.carries == nil {
		a.carries = map[int]int{}
	}
	a.carries[at+counter]++
	a.flags[at/a.stride] |= carried
}

func (a *accumulator) total(patient, counter int) int {
	at := patient*a.stride + counter
	n := int(a.rows[at])
	if a.flags[patient]&carried != 0 {
		n += a.carries[at] << 8
	}
	return n
}

// table gives the features of the patients with these ids, the first of whom is
// number from.
func (a *accumulator) table(from int, ids []string) *Table {
	a.makeRows()
	plan, to := a.job.plan, from+len(ids)
	t := &Table{IDs: ids, Values: make([]float64, (to-from)*plan.width), Subjects: make([]Subject, to-from)}
	for patient := from; patient < to; patient++ {
		values := t.Values[(patient-from)*plan.width:][:plan.width]
		for i, f := range plan.fields {
			values[f.column] = a.fields[patient*len(plan.fields)+i]
		}
		for i, c := range plan.counts {
			switch n := a.total(patient, int(firstCount)+i); {
			case n == 0:
			case c.kind == recipe.Flag:
				values[c.column] = 1
			case c.kind == recipe.LogCount:
				values[c.column] = math.Log1p(float64(n))
			default:
				values[c.column] = float64(n)
			}
		}
		a.judge(&t.Subjects[patient-from], patient, values)
	}
	return t
}
