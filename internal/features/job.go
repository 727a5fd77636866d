package features

import (
	"context"
	"fmt"
	"slices"

	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/internal/codes"
	"github.com/accrual/accrual/internal/dates"
	"github.com/accrual/accrual/internal/recipe"
	"github.com/accrual/accrual/internal/records"
	"github.com/accrual/accrual/internal/suggest"
)

// Options hold for a whole job.
type Options struct {
	// AsOf is the date at which records are read. Zero is today.
	AsOf records.Date
	// CompleteSystems are sent in full, so that having no such code is a fact.
	CompleteSystems []string
}

// Job is one request, stream or file. It is for one goroutine at a time.
type Job struct {
	plan *Plan
	asOf dates.Date
	// starts holds the first day of each of the plan's windows.
	starts []dates.Date

	patients int
	// seen is the data that has come in a system that the model knows, and
	// foreign that which has come in another.
	seen, foreign dataSet
	found         map[codes.System]bool
}

// Table is the features of some subjects.
type Table struct {
	IDs []string
	// Values is row-major in the order of the recipe's Columns. NaN is missing,
	// as is the whole row of a subject with an error.
	Values []float64
	// Exposure holds each site's months, or NaN. It is nil for patients.
	Exposure []float64
	Subjects []Subject
}

// Subject is what is known of one row besides its numbers. It holds no
// identifier, code or date.
type Subject struct {
	// Err is a fault in the subject's message.
	Err error
	// Excluded is a patient who died before the as-of date.
	Excluded bool
	// Incomplete is a record that must get no negative decision.
	Incomplete bool
	Warnings   []*accrualv1.Warning
}

// NewJob starts a job.
func (p *Plan) NewJob(o Options) (*Job, error) {
	if o.AsOf == 0 {
		o.AsOf = dates.Today()
	}
	if o.AsOf.Partial() {
		return nil, fmt.Errorf("the as-of date %s is not a whole day: write it as YYYY-MM-DD", o.AsOf)
	}
	j := &Job{plan: p, asOf: o.AsOf, starts: make([]dates.Date, len(p.windows))}
	for i, w := range p.windows {
		j.starts[i] = w.Start(o.AsOf)
	}
	// Any text is accepted, since a file's account lists whatever the file has.
	// A misspelt system satisfies nothing, so the input is still refused.
	for _, name := range o.CompleteSystems {
		system := codes.ParseSystem(name)
		j.seen |= p.covers[system]
		j.note(system)
	}
	return j, nil
}

// AsOf returns the job's as-of date.
func (j *Job) AsOf() records.Date { return j.asOf }

// Read computes the features of a folder of records or a plan of sites, and
// emits them in chunks, each the receiver's to keep. Nothing of a folder is
// emitted unless Check passes. The account comes with an error too, which it
// may explain.
func (j *Job) Read(ctx context.Context, in *records.Input, emit func(*Table) error) (*records.Account, error) {
	if j.plan.subject == recipe.Site {
		return in.Sites(ctx, j.plan.needs, func(sites []*accrualv1.Site) error { return emit(j.Sites(sites)) })
	}
	sink := &fileSink{accumulator: j.newAccumulator(0)}
	account, err := in.Read(ctx, j.plan.needs, sink)
	if err != nil {
		return account, err
	}
	j.patients += len(sink.ids)
	for _, name := range account.Systems() {
		j.note(codes.System(name))
	}
	if err := j.Check(); err != nil {
		return account, err
	}
	for from, size := 0, records.ChunkRows(j.plan.width); from < len(sink.ids); from += size {
		if err := ctx.Err(); err != nil {
			return account, err
		}
		if err := emit(sink.table(from, min(from+size, len(sink.ids)))); err != nil {
			return account, err
		}
	}
	return account, nil
}

// fileSink feeds the accumulator from files, resolving each concept once.
type fileSink struct {
	accumulator
	concepts []concept
	// warmth keeps the loads that fetch rows from being optimised away.
	warmth byte
}

// Patient takes a patient whose fields the reader has checked.
func (s *fileSink) Patient(p *records.Patient) { _ = s.addPatient(p) }

func (s *fileSink) Concept(c records.Concept) {
	var resolved resolver
	resolved.add(s.job.plan, c.Parsed)
	s.concepts = append(s.concepts, resolved.concept())
}

func (s *fileSink) Events(events []records.Event) {
	// Touching every row first lets the cache misses overlap.
	var warmth byte
	for _, e := range events {
		row := s.row(int(e.Patient))
		warmth += row[0] + row[len(row)-1]
	}
	s.warmth = warmth
	for _, e := range events {
		s.addEvent(int(e.Patient), &s.concepts[e.Concept], e.Start, e.End)
	}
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
