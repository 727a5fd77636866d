package api

import (
	"context"
	"sync/atomic"

	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/internal/fault"
	"github.com/accrual/accrual/internal/features"
	"github.com/accrual/accrual/internal/pipeline"
	"github.com/accrual/accrual/internal/recipe"
	"github.com/accrual/accrual/internal/records"
)

// SubjectOf tells how a model reads files. One table is a plan of sites for a
// site model, and ready rows for any other.
func SubjectOf(model *accrualv1.Model, in *records.Input) (recipe.Subject, error) {
	switch subject := model.GetSubject(); {
	case subject == accrualv1.Subject_SUBJECT_SITE:
		return recipe.Site, nil
	case in.IsTable():
		return recipe.Row, nil
	case subject == accrualv1.Subject_SUBJECT_PATIENT:
		return recipe.Patient, nil
	default:
		return "", fault.Invalid.Errorf("model %s has no recipe that turns records into features: give it one table of its features, or a model.yaml", model.GetName())
	}
}

// ScoreFiles is ScoreStream for a caller in this process, which has no need to
// group records into messages. The account may be nil after an error.
func (s *Scoring) ScoreFiles(ctx context.Context, ref string, options *accrualv1.ScoreOptions, in *records.Input, emit func([]*accrualv1.Prediction) error) (*records.Account, error) {
	entry, err := s.Registry.Acquire(ctx, ref)
	if err != nil {
		return nil, err
	}
	defer entry.Release()
	session, err := newSession(entry.Model, ref, options)
	if err != nil {
		return nil, err
	}
	var account atomic.Pointer[records.Account]
	err = predictInOrder(ctx, func(ctx context.Context, submit func(*chunk) error) error {
		read, err := session.read(ctx, in, submit)
		account.Store(read)
		return err
	}, emit)
	return account.Load(), err
}

func (s *session) read(ctx context.Context, in *records.Input, submit func(*chunk) error) (*records.Account, error) {
	summary := s.model.Summary()
	subject, err := SubjectOf(summary, in)
	if err != nil {
		return nil, err
	}
	if subject == recipe.Row {
		return in.Rows(ctx, pipeline.RowSpec(summary), func(rows *records.Rows) error {
			c := s.newChunk(rows.IDs, rows.Values)
			c.input.Exposure = rows.Exposure
			return submit(c)
		})
	}
	if err := s.begin(subject); err != nil {
		return nil, err
	}
	return s.job.Read(ctx, in, func(t *features.Table) error { return submit(s.computed(t)) })
}
