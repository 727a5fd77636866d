package features

import (
	"fmt"
	"strings"

	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/internal/dates"
	"github.com/accrual/accrual/internal/records/intake"
)

// Limits on an archive.
const (
	maxArchived     = 100_000_000
	maxConcepts     = 2_000_000
	maxConceptBytes = 256 << 20
)

// Archive keeps the coded events of messages, for features that can be chosen
// only once all have come. It has the rows that a job of its plan gives, and
// holds no id, name or text of theirs but codes.
type Archive struct {
	// subjects takes in patients and visits, and is never sealed.
	subjects accumulator
	// events holds those of each patient.
	events   [][]archivedEvent
	archived int

	keep     func(*intake.Concept) bool
	concepts []*intake.Concept
	known    map[string]archivedConcept
	keyBytes int

	key     []byte
	scratch []archivedEvent
}

type archivedEvent struct {
	concept    int32
	start, end dates.Date
}

type archivedConcept struct {
	// number is -1 for one that is not kept.
	number int32
	lasts  bool
}

// NewArchive returns an archive for the events of the concepts that keep accepts.
func (p *Plan) NewArchive(keep func(*intake.Concept) bool) *Archive {
	return &Archive{subjects: (&Job{plan: p}).newAccumulator(), keep: keep, known: map[string]archivedConcept{}}
}

// Concepts lists those that were kept. They must not be changed.
func (a *Archive) Concepts() []*intake.Concept { return a.concepts }

// Add takes more patients, and keeps nothing of the messages' memory. A patient
// whose own facts are at fault has rows with no events, since a job reports that
// fault. One in an event is an error, since a job that reads no events would not.
// After an error the archive is of no use.
func (a *Archive) Add(patients []*accrualv1.Patient) error {
	s := &a.subjects
	firstPatient, firstVisit := len(s.people), len(s.visits)
	faults := s.enrol(patients, nil)
	// Visits of one day have the same row, so no id is needed to order them.
	s.ids = s.ids[:0]
	for i := firstPatient; i < len(s.people); i++ {
		s.people[i].id = text{}
	}
	for i := firstVisit; i < len(s.visits); i++ {
		s.visits[i].id = text{}
	}
	for i, m := range patients {
		var events []archivedEvent
		if faults[i] == nil {
			if err := a.read(m); err != nil {
				return fmt.Errorf("patient %d of the input: %w", firstPatient+i+1, err)
			}
			events = append(events, a.scratch...)
		}
		a.events = append(a.events, events)
		if a.archived += len(events); a.archived > maxArchived {
			return fmt.Errorf("the patients have more than %d coded events: train on fewer patients or code systems", maxArchived)
		}
	}
	return nil
}

// Fault gives the error that Add would have for one patient's events, and keeps none of them.
func (a *Archive) Fault(patient *accrualv1.Patient) error { return a.read(patient) }

// read leaves the events that are kept in scratch.
func (a *Archive) read(m *accrualv1.Patient) error {
	a.scratch = a.scratch[:0]
	for i, e := range m.GetEvents() {
		if misshapen(e) {
			return errMisshapen(i)
		}
		c, err := a.conceptOf(e)
		if err != nil {
			return err
		}
		start, end, err := eventDates(i, e, c.lasts)
		if err != nil {
			return err
		}
		if c.number >= 0 {
			a.scratch = append(a.scratch, archivedEvent{c.number, start, end})
		}
	}
	if a.subjects.job.plan.needs.Visits && len(m.GetVisits())*len(a.scratch) > maxPairs {
		return fmt.Errorf("visits times events is over %d: send only the labelled visits", maxPairs)
	}
	return nil
}

func (a *Archive) conceptOf(m *accrualv1.Event) (archivedConcept, error) {
	// To a feature of codes, it matters only whether there is a name.
	name := ""
	if m.GetName() != "" {
		name = "unread"
	}
	a.key = conceptKey(a.key[:0], m, name, "")
	c, ok := a.known[string(a.key)]
	if ok {
		return c, nil
	}
	if a.keyBytes += len(a.key); len(a.known) == maxConcepts || a.keyBytes > maxConceptBytes {
		return c, fmt.Errorf("events are coded in more than %d ways, or %d MiB of them: check that their codes are codes", maxConcepts, maxConceptBytes>>20)
	}
	source := describe(m, name, "")
	for i, coding := range source.Codings {
		source.Codings[i] = intake.Coding{System: strings.Clone(coding.System), Code: strings.Clone(coding.Code)}
	}
	c = archivedConcept{number: -1, lasts: source.Lasts(source.Parse())}
	if a.keep(source) {
		c.number, a.concepts = int32(len(a.concepts)), append(a.concepts, source)
	}
	a.known[string(a.key)] = c
	return c, nil
}
