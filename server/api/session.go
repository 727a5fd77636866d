package api

import (
	"context"
	"runtime"
	"strings"

	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/internal/bundle"
	"github.com/accrual/accrual/internal/fault"
	"github.com/accrual/accrual/internal/features"
	"github.com/accrual/accrual/internal/numeric"
	"github.com/accrual/accrual/internal/pipeline"
	"github.com/accrual/accrual/internal/recipe"
	"github.com/accrual/accrual/internal/records"
	"github.com/accrual/accrual/server/registry"
	"github.com/accrual/accrual/server/telemetry"
)

// session turns the subjects of one request, stream or file into chunks, under
// one model and one as-of date.
type session struct {
	model *registry.Entry
	// known tells that the caller has fixed the model's exact contents, and so
	// knows the order of its features. versioned tells that it named a version.
	known, versioned bool
	// described tells that the caller read the model's summary before it sent any subject.
	described bool
	options   *accrualv1.ScoreOptions
	asOf      records.Date
	// job is nil until a patient or a site arrives.
	job *features.Job
}

// subjects is what batch and stream requests share.
type subjects interface {
	GetPatients() []*accrualv1.Patient
	GetFhirBundles() []string
	GetSites() []*accrualv1.Site
	GetRows() []*accrualv1.Row
	GetTable() *accrualv1.Table
}

func count(in subjects) int {
	return len(in.GetPatients()) + len(in.GetFhirBundles()) + len(in.GetSites()) + len(in.GetRows()) + int(in.GetTable().GetRows())
}

func newSession(model *registry.Entry, ref string, options *accrualv1.ScoreOptions) (s session, err error) {
	s = session{model: model, known: strings.HasPrefix(ref, bundle.DigestPrefix), versioned: strings.Contains(ref, "@"), options: options}
	s.asOf, err = records.ParseAsOf(options.GetAsOf())
	return s, err
}

// begin makes sure that the model scores this kind of subject, and has a job.
func (s *session) begin(subject recipe.Subject) (err error) {
	if want := s.model.Recipe.Subject; want != subject && (want != recipe.Visit || subject != recipe.Patient) {
		return fault.Invalid.Errorf("model %s scores %ss, not %ss", s.model.Ref.GetName(), want, subject)
	}
	if s.job == nil {
		s.job, err = s.model.Plan.NewJob(features.Options{AsOf: s.asOf, CompleteSystems: s.options.GetCompleteSystems(), Evidence: s.options.GetEvidence()})
	}
	return fault.Invalid.Wrap(err)
}

// checkCoverage refuses patients that wholly lack a kind of data.
func (s *session) checkCoverage() error {
	if s.job == nil {
		return nil
	}
	return fault.Refused.Wrap(s.job.Check())
}

// bulkTurns leaves a core to small requests while large ones become features.
var bulkTurns = make(chan struct{}, max(1, runtime.GOMAXPROCS(0)-1))

// isBulk reports whether the features would take more than about a millisecond.
func isBulk(in subjects) bool {
	const eventBytes, bulkBytes = 16, 64 << 10
	work := 4 * eventBytes * count(in)
	if in.GetTable() != nil {
		return false
	}
	for _, text := range in.GetFhirBundles() {
		work += len(text) / 4
	}
	for _, p := range in.GetPatients() {
		work += eventBytes * len(p.GetEvents()) * max(1, len(p.GetVisits())/4)
		for _, n := range p.GetNotes() {
			work += len(n.GetText())
		}
	}
	return work > bulkBytes && count(in) > 1
}

func (s *session) chunk(ctx context.Context, in subjects) (*chunk, error) {
	if err := checkSize(s.model.Model, count(in), s.options.GetExplain()); err != nil {
		return nil, err
	}
	defer telemetry.Step(ctx, "features")()
	if isBulk(in) {
		select {
		case bulkTurns <- struct{}{}:
			defer func() { <-bulkTurns }()
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	c, err := s.convert(ctx, in)
	if err == nil {
		c.trial = s.trial(in)
	}
	return c, err
}

func (s *session) convert(ctx context.Context, in subjects) (*chunk, error) {
	switch n := count(in); {
	case in.GetTable() != nil && n == int(in.GetTable().GetRows()):
		return s.table(in.GetTable())
	case in.GetTable() != nil:
	case n == len(in.GetRows()):
		return s.rows(in.GetRows()), nil
	case n == len(in.GetPatients()):
		return s.patients(in.GetPatients(), nil)
	case n == len(in.GetFhirBundles()):
		return s.bundles(ctx, in.GetFhirBundles())
	case n == len(in.GetSites()):
		if err := s.begin(recipe.Site); err != nil {
			return nil, err
		}
		return s.computed(s.job.Sites(in.GetSites())), nil
	}
	return nil, fault.Invalid.Errorf("a request holds only one of patients, fhir_bundles, sites, rows and table")
}

func (s *session) patients(patients []*accrualv1.Patient, origins []features.Origin) (*chunk, error) {
	if err := s.begin(recipe.Patient); err != nil {
		return nil, err
	}
	if s.model.Recipe.Subject == recipe.Visit {
		visits := 0
		for _, p := range patients {
			visits += len(p.GetVisits())
		}
		if err := checkSize(s.model.Model, visits, s.options.GetExplain()); err != nil {
			return nil, err
		}
	}
	return s.computed(s.job.Messages(patients, origins)), nil
}

func (s *session) bundles(ctx context.Context, bundles []string) (*chunk, error) {
	if err := s.begin(recipe.Patient); err != nil {
		return nil, err
	}
	patients, origins := make([]*accrualv1.Patient, len(bundles)), make([]features.Origin, len(bundles))
	for i, text := range bundles {
		var account *records.Account
		if patients[i], account, origins[i].Err = records.FromBundle(ctx, []byte(text), s.model.Plan.Needs()); ctx.Err() != nil {
			return nil, ctx.Err()
		}
		for _, line := range account.Warnings() {
			origins[i].Warnings = append(origins[i].Warnings, &accrualv1.Warning{Code: "fhir", Message: line})
		}
	}
	return s.patients(patients, origins)
}

func checkSize(m *pipeline.Model, subjects int, explain bool) error {
	if limit := SubjectLimit(len(m.Columns), len(m.Outputs), explain); subjects > limit {
		return fault.Invalid.Errorf("the request has %d subjects, and the limit for this model and these options is %d; send several, or use a stream", subjects, limit)
	}
	return nil
}

func (s *session) newChunk(ids []string, values []float64) *chunk {
	return &chunk{
		model: s.model, explain: s.options.GetExplain(), ids: ids,
		input: pipeline.Input{Matrix: numeric.Matrix{Rows: len(ids), Cols: len(s.model.Columns), Float64: values}},
	}
}

// computed takes the features of patients or sites.
func (s *session) computed(t *features.Table) *chunk {
	c := s.newChunk(t.IDs, t.Values)
	c.subjects = t.Subjects
	if s.model.Exposure != "" {
		c.input.Exposure = t.Exposure
	}
	for i := range t.Subjects {
		if subject := &t.Subjects[i]; subject.Err != nil {
			c.input.Fail(i, fault.Invalid.Wrap(subject.Err))
		} else if subject.Excluded {
			c.input.Fail(i, errExcluded)
		}
	}
	return c
}
