// Package intake is where the readers of every format meet. It numbers patients
// and concepts, finds the patient of each record, keeps the account, and passes
// on to a [Sink] what the model needs.
package intake

import (
	"context"
	"fmt"

	"github.com/accrual/accrual/internal/codes"
	"github.com/accrual/accrual/internal/dates"
)

// Intake takes one input's records: first every patient, then every visit, and
// then events and notes in any order. It is for one goroutine at a time, and
// keeps no argument but strings.
type Intake struct {
	Needs   Needs
	Account *Account
	// Names and Notes tell whether the model needs medications' names, and notes.
	Names, Notes bool

	ctx  context.Context
	sink Sink
	// place writes a line for an error, and public for the account.
	place, public func(line int) string

	patients, visits *index
	// origins holds the checksum of each patient, and visitSums of each visit.
	origins, visitSums []uint32

	concepts
	waiting

	noPatientID, repeated, orphanVisits, noVisitID, repeatedVisits, orphanNotes, undatedNotes *Tally
}

// New returns an intake for a format, which the account calls by this name.
func New(ctx context.Context, format string, needs Needs, sink Sink) *Intake {
	a := &Account{Format: format, systems: map[codes.System]bool{}}
	in := &Intake{
		Needs: needs, Account: a, ctx: ctx, sink: sink, patients: newIndex(), visits: newIndex(),
		noPatientID:    a.Tally("patient", "skipped %s with no id"),
		repeated:       a.Tally("patient", "skipped %s identical to an earlier one"),
		noVisitID:      a.Tally("visit", "skipped %s with no id"),
		repeatedVisits: a.Tally("visit", "skipped %s identical to an earlier one"),
		orphanVisits:   a.Tally("visit", orphanText),
		orphanNotes:    a.Tally("note", orphanText),
		undatedNotes:   a.Tally("note", undatedText),
	}
	if needs.Only != nil {
		needs.Only.Found = 0
		in.sink = &selecting{Sink: sink, Selection: needs.Only}
	}
	in.startConcepts()
	in.startEvents()
	return in
}

const (
	orphanText  = "skipped %s of patients who are not in the patient table; ids match as text, so 007 is not 7"
	undatedText = "counted %s with no date only in features over all time"
	// checkEvery is how many patients or visits come between looks at the context.
	checkEvery = 4096
)

// From says how to write the line numbers of the calls that follow, such as
// FILE:LINE. It must come before the first record.
func (in *Intake) From(place func(line int) string) error { return in.FromPrivate(place, place) }

// FromPrivate is From for places that may name a patient. The account uses public.
func (in *Intake) FromPrivate(place, public func(line int) string) error {
	err := in.Flush()
	in.place, in.public = place, public
	return err
}

// Count adds a record on a line of the current file to a tally.
func (in *Intake) Count(t *Tally, line int) { t.Add(in.public, line) }

// Patient adds a patient. sum is a checksum of all that the source says of the
// patient: a repeated id is skipped if its sum is the same, and is an error if not.
func (in *Intake) Patient(p *Patient, sum uint32, line int) error {
	if len(p.ID) == 0 {
		in.Count(in.noPatientID, line)
		return nil
	}
	if isNew, err := in.number(in.patients, &in.origins, p.ID, sum, line, in.repeated); !isNew {
		return err
	}
	in.Account.Patients++
	return in.sink.Patient(p)
}

// number gives an id the next number of its index, unless it has one.
func (in *Intake) number(ids *index, sums *[]uint32, id []byte, sum uint32, line int, repeated *Tally) (isNew bool, err error) {
	if earlier := ids.find(id, tagOf(id)); earlier >= 0 {
		if (*sums)[earlier] != sum {
			return false, fmt.Errorf("%s: an earlier %s has the same id, with other values: keep one", in.place(line), repeated.noun)
		}
		in.Count(repeated, line)
		return false, nil
	}
	if ids.count%checkEvery == 0 && in.ctx.Err() != nil {
		return false, in.ctx.Err()
	}
	if err := ids.add(id, ids.count); err != nil {
		return false, fmt.Errorf("%s: %w", in.place(line), err)
	}
	*sums = append(*sums, sum)
	return true, nil
}

// Find returns a patient's number, or -1.
func (in *Intake) Find(id []byte) int32 { return in.patients.find(id, tagOf(id)) }

// Visit adds a visit.
func (in *Intake) Visit(patientID, id []byte, date dates.Date, line int) error {
	patient := in.Find(patientID)
	switch {
	case len(id) == 0:
		in.Count(in.noVisitID, line)
		return nil
	case patient < 0:
		in.Count(in.orphanVisits, line)
		return nil
	}
	if isNew, err := in.number(in.visits, &in.visitSums, id, uint32(patient)*0x9e3779b1^uint32(date), line, in.repeatedVisits); !isNew {
		return err
	}
	in.Account.Visits++
	return in.sink.Visit(&Visit{Patient: patient, ID: id, Date: date})
}

// Note adds a note, whose text is plain UTF-8.
func (in *Intake) Note(patientID []byte, date dates.Date, text []byte, line int) error {
	patient := in.Find(patientID)
	if patient < 0 {
		in.Count(in.orphanNotes, line)
		return nil
	}
	if date == 0 {
		in.Count(in.undatedNotes, line)
	}
	if in.Account.Notes++; in.Account.Notes == 1 {
		in.Account.systems[codes.Notes] = true
	}
	if err := in.ctx.Err(); err != nil {
		return err
	}
	return in.sink.Note(&Note{Patient: patient, Date: date, Text: text})
}
