package api

import (
	"context"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/internal/fault"
	"github.com/accrual/accrual/internal/recipe"
	"github.com/accrual/accrual/server/registry"
)

// Scoring implements accrual.v1.ScoringService.
type Scoring struct {
	accrualv1.UnimplementedScoringServiceServer
	Registry *registry.Registry
}

// Score is a batch of one, whose error is the call's.
func (s *Scoring) Score(ctx context.Context, req *accrualv1.ScoreRequest) (_ *accrualv1.ScoreResponse, err error) {
	defer SetStatus(&err)
	batch := &accrualv1.ScoreBatchRequest{Model: req.GetModel(), Options: req.GetOptions()}
	switch {
	case req.GetPatient() != nil:
		batch.Patients = []*accrualv1.Patient{req.GetPatient()}
	case req.GetFhirBundle() != "":
		batch.FhirBundles = []string{req.GetFhirBundle()}
	case req.GetSite() != nil:
		batch.Sites = []*accrualv1.Site{req.GetSite()}
	case req.GetRow() != nil:
		batch.Rows = []*accrualv1.Row{req.GetRow()}
	default:
		return nil, fault.Invalid.Errorf("the request holds no patient, fhir_bundle, site or row")
	}
	predictions, err := s.score(ctx, batch)
	if err != nil {
		return nil, err
	}
	if len(predictions) != 1 {
		return nil, fault.Invalid.Errorf("the model scores visits, and the patient has %d: send one, or use ScoreBatch", len(predictions))
	}
	if failure := predictions[0].GetError(); failure != nil {
		return nil, status.Error(codes.Code(failure.GetCode()), failure.GetMessage())
	}
	return &accrualv1.ScoreResponse{Prediction: predictions[0]}, nil
}

// ScoreBatch answers for each subject, in order.
func (s *Scoring) ScoreBatch(ctx context.Context, req *accrualv1.ScoreBatchRequest) (_ *accrualv1.ScoreBatchResponse, err error) {
	defer SetStatus(&err)
	predictions, err := s.score(ctx, req)
	if err != nil {
		return nil, err
	}
	return &accrualv1.ScoreBatchResponse{Predictions: predictions}, nil
}

func (s *Scoring) score(ctx context.Context, req *accrualv1.ScoreBatchRequest) ([]*accrualv1.Prediction, error) {
	entry, err := s.Registry.Acquire(ctx, req.GetModel())
	if err != nil {
		return nil, err
	}
	defer entry.Release()
	c, err := wholeChunk(ctx, entry, req)
	if err != nil {
		return nil, err
	}
	return c.predict(ctx)
}

// Scored is a prediction, with what it takes to decide it at another cutoff.
type Scored struct {
	Prediction *accrualv1.Prediction
	// Gate is nil unless one took the subject.
	Gate *recipe.Gate
	// Incomplete is a record that must get no negative decision.
	Incomplete bool
}

// Predict scores a batch with a model that the caller holds.
func Predict(ctx context.Context, entry *registry.Entry, req *accrualv1.ScoreBatchRequest) ([]Scored, error) {
	c, err := wholeChunk(ctx, entry, req)
	if err != nil {
		return nil, err
	}
	predictions, err := c.predict(ctx)
	scored := make([]Scored, len(predictions))
	for row, p := range predictions {
		scored[row] = Scored{Prediction: p, Incomplete: len(c.subjects) > 0 && c.subjects[row].Incomplete}
		if c.gates != nil {
			scored[row].Gate = c.gates[row]
		}
	}
	return scored, err
}

// wholeChunk is for a batch that no other follows.
func wholeChunk(ctx context.Context, entry *registry.Entry, req *accrualv1.ScoreBatchRequest) (*chunk, error) {
	session, err := newSession(entry, req.GetModel(), req.GetOptions())
	if err != nil {
		return nil, err
	}
	c, err := session.chunk(ctx, req)
	if err != nil {
		return nil, err
	}
	return c, session.checkCoverage()
}
