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
	"github.com/accrual/accrual/internal/records/intake"
	"github.com/accrual/accrual/internal/suggest"
)

// Limits on a batch of messages, whose cost is not bounded by its size, since
// each record is tried against each visit.
const (
	maxPairs    = 1 << 28
	maxDistinct = 1 << 22
	maxClues    = 1 << 20
)

// maxNoteBytes is also the longest row of a table.
const maxNoteBytes = 16 << 20

// spend charges a batch of messages for pairs of a subject and a record or
// mention, before they are tried. It returns an error once a limit is passed.
func (a *accumulator) spend(pairs int) error {
	const advice = "send fewer patients or visits at a time"
	switch {
	case !a.limited:
	case a.pairs+pairs > maxPairs:
		return fmt.Errorf("visits times records and mentions is over %d: %s", maxPairs, advice)
	case len(a.distinct) > maxDistinct:
		return fmt.Errorf("the request has over %d distinct codes, summed over subjects and columns: %s", maxDistinct, advice)
	case a.trail != nil && a.trail.listed > maxClues:
		return fmt.Errorf("the evidence would list over %d records: %s", maxClues, advice)
	}
	a.pairs += pairs
	return nil
}

// Patients computes one row for each message, whatever its id, or in a plan for
// visits one for each of its visits, by date. It may be called again with more of
// a stream.
func (j *Job) Patients(patients []*accrualv1.Patient) *Table { return j.Messages(patients, nil) }

// Origin is what reading a patient from another format found.
type Origin struct {
	// Err takes the place of the patient's features.
	Err      error
	Warnings []*accrualv1.Warning
}

// Messages is Patients with an origin for each, or for none.
func (j *Job) Messages(patients []*accrualv1.Patient, origins []Origin) *Table {
	if j.plan.subject == recipe.Site {
		return refuseAll(j.plan, patients, "patients")
	}
	a := j.newAccumulator()
	a.people, a.limited = make([]person, 0, len(patients)), true
	if j.evidence {
		a.trail = &trail{clues: map[[2]int32]*clues{}}
	}
	faults := a.enrol(patients, origins)
	a.seal()
	for i, m := range patients {
		from, to := a.subjectsOf(int32(i))
		if err := a.spend(int(to-from) * (len(m.GetEvents()) + len(m.GetNotes()))); err != nil {
			faults[i] = err
			continue
		}
		faults[i] = cmp.Or(faults[i], a.addEvents(int32(i), m.GetEvents()), a.addNotes(int32(i), m.GetNotes()))
	}
	t := a.table(0, a.subjects)
	for i, err := range faults {
		if err == nil {
			j.patients++
		}
		for subject, to := a.subjectsOf(int32(i)); subject < to; subject++ {
			s := &t.Subjects[subject]
			if err != nil {
				t.fail(j.plan, int(subject), err)
				continue
			}
			if origins != nil {
				s.Warnings = append(s.Warnings, origins[i].Warnings...)
			}
			if j.evidence && !s.Excluded && s.Err == nil {
				s.Evidence = a.trail.evidence(j.plan, subject, patients[i])
			}
		}
	}
	return t
}

// enrol adds messages' patients and visits, and returns the fault of each.
func (a *accumulator) enrol(patients []*accrualv1.Patient, origins []Origin) []error {
	plan := a.job.plan
	p := intake.Patient{Fields: make([]string, len(plan.needs.Fields))}
	faults := make([]error, len(patients))
	// Every step runs, so that a faulty patient still has a row and still shows
	// which systems the caller sends.
	for i, m := range patients {
		number := int32(len(a.people))
		faults[i] = cmp.Or(plan.readFacts(m, &p), a.addPatient(plan, &p), a.addVisits(number, m))
		if origins != nil && origins[i].Err != nil {
			faults[i] = origins[i].Err
		}
		// An error needs a subject to go with.
		if faults[i] != nil && plan.subject == recipe.Visit && len(m.GetVisits()) == 0 {
			a.addVisit(&intake.Visit{Patient: number})
		}
	}
	return faults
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

func (p *Plan) readFacts(m *accrualv1.Patient, out *intake.Patient) (err error) {
	var ok bool
	out.ID, out.Age, out.Deceased = append(out.ID[:0], m.GetId()...), math.NaN(), m.GetDeceased()
	if out.AsOf, ok = parseDate(m.GetAsOf()); !ok || out.AsOf.Partial() {
		return errors.New("as_of is not a day: write it as YYYY-MM-DD, or leave it empty")
	}
	if out.Birth, ok = parseDate(m.GetBirthDate()); !ok {
		return fmt.Errorf("birth_date %w", errDate)
	}
	if out.Death, ok = parseDate(m.GetDeathDate()); !ok {
		return fmt.Errorf("death_date %w", errDate)
	}
	if m != nil && m.Age != nil && out.Birth == 0 {
		if out.Age = m.GetAge(); !intake.ValidAge(out.Age) {
			return fmt.Errorf("age %w", intake.ErrAge)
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

func (a *accumulator) addVisits(patient int32, m *accrualv1.Patient) (fault error) {
	if a.job.plan.subject != recipe.Visit {
		return nil
	}
	for i, v := range m.GetVisits() {
		date, ok := parseDate(v.GetDate())
		if !ok && fault == nil {
			fault = fmt.Errorf("visits[%d].date %w", i, errDate)
		}
		a.addVisit(&intake.Visit{Patient: patient, ID: []byte(v.GetId()), Date: date})
	}
	return fault
}

func (a *accumulator) addNotes(patient int32, messages []*accrualv1.Note) error {
	if a.job.plan.ofKind[codes.Text] == 0 {
		return nil
	}
	n := intake.Note{Patient: patient}
	for i, m := range messages {
		var ok bool
		if n.Date, ok = parseDate(m.GetDate()); !ok {
			return fmt.Errorf("notes[%d].date %w", i, errDate)
		}
		if len(m.GetText()) > maxNoteBytes {
			return fmt.Errorf("notes[%d].text is over %d MiB: send it as several notes", i, maxNoteBytes>>20)
		}
		if a.trail != nil {
			a.trail.index = int32(i)
		}
		var found findings
		if a.scans(&n) {
			n.Text = append(n.Text[:0], m.GetText()...)
			found = a.job.plan.scan(n.Text)
		}
		if err := a.addNote(&n, found); err != nil {
			return err
		}
	}
	return nil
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
