package features

import (
	"context"
	"errors"
	"unsafe"

	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/internal/numeric/parallel"
	"github.com/accrual/accrual/internal/recipe"
	"github.com/accrual/accrual/internal/records"
	"github.com/accrual/accrual/internal/records/intake"
)

// ErrNoVisits refuses an input that would give a model of visits nothing to score.
var ErrNoVisits = errors.New("the recipe's subject is a visit, and the input has no visits")

// errCrowded stops a direct read before it has taken the memory for its counts.
var errCrowded = errors.New("the counts would take too much memory")

// crowded reports whether counting every subject at once would take much memory, and
// far more than the subjects themselves. Grouping them on disk takes twice the time.
var crowded = func(subjects, bytesEach int) bool { return bytesEach > 256 && subjects*bytesEach > 512<<20 }

// Read computes the features of patient records or a plan of sites, and emits
// them in chunks, each the receiver's to keep. Nothing of the records is emitted
// unless Check passes. The account comes with an error too, which it may explain.
// only is nil for every subject.
func (j *Job) Read(ctx context.Context, in *records.Input, only *intake.Selection, emit func(*Table) error) (*records.Account, error) {
	needs := j.plan.needs
	needs.Only = only
	switch {
	case j.plan.subject == recipe.Site:
		return in.Sites(ctx, needs, func(sites []*accrualv1.Site) error { return emit(j.Sites(sites)) })
	case j.evidence:
		return j.readGrouped(ctx, in, needs, emit) // Evidence needs a patient's records together.
	}
	sink := &fileSink{accumulator: j.newAccumulator()}
	account, err := in.Read(ctx, needs, sink)
	if err == nil {
		err = sink.open()
	}
	if sink.crowded {
		return j.readGrouped(ctx, in, needs, emit)
	} else if err != nil {
		return account, err
	}
	if err := sink.addWaiting(); err != nil {
		return account, err
	}
	j.patients += len(sink.people)
	j.complete(account.Systems())
	if err := j.checkInput(account); err != nil {
		return account, err
	}
	for from, size := 0, records.ChunkRows(j.plan.width); from < sink.subjects; from += size {
		if err := ctx.Err(); err != nil {
			return account, err
		}
		if err := emit(sink.table(from, min(from+size, sink.subjects))); err != nil {
			return account, err
		}
	}
	return account, nil
}

// readGrouped counts a batch of patients at a time, each with all of their records.
func (j *Job) readGrouped(ctx context.Context, in *records.Input, needs records.Needs, emit func(*Table) error) (*records.Account, error) {
	// Two units are then refused before anything is emitted, though one be the last patient's.
	needs.Measured = func(c *intake.Concept) { j.noteUnit(j.plan.resolve(c)) }
	return in.Patients(ctx, needs, func(batch []*accrualv1.Patient, account *records.Account) error {
		j.complete(account.Systems())
		t := j.Patients(batch)
		if err := j.checkInput(account); err != nil {
			return err
		}
		return emit(t)
	})
}

func (j *Job) checkInput(account *records.Account) error {
	if j.plan.subject == recipe.Visit && account.Visits == 0 {
		return ErrNoVisits
	}
	return j.Check()
}

// So many notes are scanned side by side.
const waitingBytes, waitingNotes = 2 << 20, 4096

// fileSink feeds the accumulator from files, resolving each concept once.
type fileSink struct {
	accumulator
	concepts conceptList
	// waiting are notes to be scanned, and text holds their texts.
	waiting []intake.Note
	text    []byte
	// warmth keeps the loads that fetch rows from being optimised away.
	warmth  byte
	crowded bool
}

// open seals the accumulator, unless its subjects are too many for their width.
func (s *fileSink) open() error {
	if s.subjects < 0 {
		subjects := len(s.people)
		if s.job.plan.subject == recipe.Visit {
			subjects = len(s.visits)
		}
		if s.crowded = crowded(subjects, s.stride+len(s.job.plan.results)*int(unsafe.Sizeof(result{}))); s.crowded {
			return errCrowded
		}
	}
	s.seal()
	return nil
}

func (s *fileSink) Patient(p *intake.Patient) error { return s.addPatient(s.job.plan, p) }

func (s *fileSink) Visit(v *intake.Visit) error {
	s.addVisit(v)
	return nil
}

func (s *fileSink) Concept(c *intake.Concept) { s.concepts.add(s.job.plan.resolve(c)) }

func (s *fileSink) Events(events []intake.Event) error {
	if err := s.open(); err != nil {
		return err
	}
	// Touching every row first lets the cache misses overlap.
	var warmth byte
	for i := range events {
		if from, to := s.subjectsOf(events[i].Patient); from < to {
			at := int(from) * s.stride
			warmth += s.rows[at] + s.rows[at+s.stride-1]
		}
	}
	s.warmth = warmth
	for i := range events {
		s.addEvent(s.concepts.all[events[i].Concept], &events[i])
	}
	return nil
}

func (s *fileSink) Note(n *intake.Note) error {
	if err := s.open(); err != nil {
		return err
	}
	if !s.scans(n) {
		return s.addNote(n, findings{})
	}
	s.text = append(s.text, n.Text...)
	s.waiting = append(s.waiting, intake.Note{Patient: n.Patient, Date: n.Date, Text: s.text[len(s.text)-len(n.Text):]})
	if len(s.text) < waitingBytes && len(s.waiting) < waitingNotes {
		return nil
	}
	return s.addWaiting()
}

// addWaiting scans on every core, since that is most of the work of reading notes. Messages
// keep to one: a server has other callers, and its limits fall on patients in their order.
func (s *fileSink) addWaiting() (err error) {
	found := make([]findings, len(s.waiting))
	parallel.For(len(found), func(i int) { found[i] = s.job.plan.scan(s.waiting[i].Text) })
	for i := 0; i < len(found) && err == nil; i++ {
		err = s.addNote(&s.waiting[i], found[i])
	}
	s.waiting, s.text = s.waiting[:0], s.text[:0]
	return err
}
