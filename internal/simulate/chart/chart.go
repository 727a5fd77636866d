// Package chart simulates one patient at a time: first what is true of them,
// then the imperfect records that a hospital makes of it. A chart depends only
// on the scenario, seed, hospital, as-of date and the patient's number. No
// arithmetic here differs between processors.
package chart

import (
	"time"

	"github.com/accrual/accrual/internal/dates"
	"github.com/accrual/accrual/internal/simulate/scenario"
)

const (
	// MaxPatients is the most that one hospital's ids can tell apart.
	MaxPatients = 99_999_999
	// DaysAfter is how long records go on after the as-of date.
	DaysAfter = 120

	maxVisits = 999
)

// Day counts days from 1 January 1970.
type Day int32

// Never is the day of something that does not happen.
const Never Day = 1 << 30

// DayOf returns the day of a midnight in UTC.
func DayOf(t time.Time) Day { return Day(dates.DayNumber(t)) }

// At returns the time so many seconds into the day, in UTC.
func (d Day) At(second int32) time.Time {
	return dates.Midnight(int64(d)).Add(time.Duration(second) * time.Second)
}

func years(n float64) Day { return Day(n * 365.25) }

// Patient is a person, with the span of their records.
type Patient struct {
	ID                        int64
	Birth, Death, First, Last Day
	Female                    bool
	Language                  string
}

// Sex returns female or male.
func (p *Patient) Sex() string {
	if p.Female {
		return "female"
	}
	return "male"
}

// Visit is an outpatient visit. A patient has at most one a day.
type Visit struct {
	ID, Patient int64
	Day         Day
	Second      int32
	Clinic      string
}

// Kind is a kind of event.
type Kind uint8

// The kinds of event.
const (
	Diagnosis Kind = iota
	Procedure
	Medication
	Result
)

// Event is a coded fact, or a medication that has only a name.
type Event struct {
	// Visit is 0 for a medication.
	Patient, Visit int64
	Concept        *scenario.Concept
	Name           string
	// Value and Second belong to a result, and End and Ongoing to a medication.
	Value    float64
	Day, End Day
	Second   int32
	Kind     Kind
	// Ongoing means that the order runs past the last day of all records.
	Ongoing bool
}

// Note is the note of a visit.
type Note struct {
	Visit
	Text string
}

// Label is the truth about a patient or visit.
type Label struct {
	ID   int64
	True bool
}

// Batch is the charts of some patients.
type Batch struct {
	Patients []Patient
	Visits   []Visit
	Events   []Event
	Notes    []Note
	// Labels has a list for each of the scenario's labels.
	Labels [][]Label
}

// Setting is all that the charts of one hospital depend on.
type Setting struct {
	Scenario *scenario.Scenario
	Hospital *scenario.Hospital
	Seed     uint64
	AsOf     Day
	NoNotes  bool
}

// End returns the last day on which anything is recorded.
func (s *Setting) End() Day { return s.AsOf + DaysAfter }

// Fill replaces b with the charts of the patients numbered from first, with
// their events and notes in a random order.
func (s *Setting) Fill(b *Batch, first, count int) {
	b.Patients, b.Visits, b.Events, b.Notes = b.Patients[:0], b.Visits[:0], b.Events[:0], b.Notes[:0]
	b.Labels = make([][]Label, len(s.Scenario.Labels))
	l := life{Setting: s, batch: b, dice: newDice(), switched: DayOf(s.Hospital.Switched)}
	w := writer{life: &l, dice: newDice()}
	for number := first; number < first+count; number++ {
		// Notes have their own dice, so that leaving them out changes nothing else.
		l.seed(s, number, 0)
		w.seed(s, number, 1)
		l.live(number)
		l.prescribe()
		l.schedule()
		for i := range l.visits {
			l.record(i)
			if !s.NoNotes {
				w.write(&l.visits[i])
			}
		}
		l.label()
	}
	l.seed(s, first, 2)
	shuffle(l.dice, b.Events)
	shuffle(l.dice, b.Notes)
}
