package features

import (
	"context"

	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/internal/codes"
	"github.com/accrual/accrual/internal/recipe"
	"github.com/accrual/accrual/internal/records"
)

// Read computes the features of a folder of records or a plan of sites, and
// emits them in chunks, each the receiver's to keep. Nothing of a folder is
// emitted unless Check passes. The account comes with an error too, which it
// may explain.
func (j *Job) Read(ctx context.Context, in *records.Input, emit func(*Table) error) (*records.Account, error) {
	if j.plan.subject == recipe.Site {
		return in.Sites(ctx, j.plan.needs, func(sites []*accrualv1.Site) error { return emit(j.Sites(sites)) })
	}
	sink := &fileSink{accumulator: j.newAccumulator(0), idBounds: []int{0}}
	account, err := in.Read(ctx, j.plan.needs, sink)
	if err != nil {
		return account, err
	}
	j.patients += len(sink.flags)
	for _, name := range account.Systems() {
		j.note(codes.System(name))
	}
	if err := j.Check(); err != nil {
		return account, err
	}
	for from, size := 0, records.ChunkRows(j.plan.width); from < len(sink.flags); from += size {
		if err := ctx.Err(); err != nil {
			return account, err
		}
		if err := emit(sink.table(from, sink.ids(from, min(from+size, len(sink.flags))))); err != nil {
			return account, err
		}
	}
	return account, nil
}

// fileSink feeds the accumulator from files, resolving each concept once.
type fileSink struct {
	accumulator
	// Patient i's id is idText[idBounds[i]:idBounds[i+1]], which leaves the
	// garbage collector no pointers to follow.
	idText   []byte
	idBounds []int
	concepts []concept
	// warmth keeps the loads that fetch rows from being optimised away.
	warmth byte
}

// Patient takes a patient whose fields the reader has checked.
func (s *fileSink) Patient(p *records.Patient) {
	_ = s.addPatient(p)
	s.idText, s.idBounds = grow(s.idText, len(p.ID)), grow(s.idBounds, 1)
	copy(s.idText[len(s.idText)-len(p.ID):], p.ID)
	s.idBounds[len(s.idBounds)-1] = len(s.idText)
}

func (s *fileSink) ids(from, to int) []string {
	bounds := s.idBounds[from : to+1]
	text, ids := string(s.idText[bounds[0]:bounds[to-from]]), make([]string, to-from)
	for i := range ids {
		ids[i] = text[bounds[i]-bounds[0] : bounds[i+1]-bounds[0]]
	}
	return ids
}

func (s *fileSink) Concept(c records.Concept) {
	var resolved resolver
	resolved.add(s.job.plan, c.Parsed)
	s.concepts = append(s.concepts, resolved.concept())
}

func (s *fileSink) Events(events []records.Event) {
	s.makeRows()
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
