package api

import (
	"maps"
	"math"
	"slices"
	"strings"

	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/internal/bundle"
	"github.com/accrual/accrual/internal/fault"
	"github.com/accrual/accrual/internal/features"
	"github.com/accrual/accrual/internal/numeric"
	"github.com/accrual/accrual/internal/pipeline"
	"github.com/accrual/accrual/internal/recipe"
	"github.com/accrual/accrual/internal/records"
)

// session turns the subjects of one request, stream or file into chunks, under
// one model and one as-of date.
type session struct {
	model *pipeline.Model
	// byDigest tells that the caller named the model's exact contents, and so
	// knows the order of its features.
	byDigest bool
	options  *accrualv1.ScoreOptions
	asOf     records.Date
	// job is nil until a patient or a site arrives.
	job *features.Job
}

// subjects is what batch and stream requests share.
type subjects interface {
	GetPatients() []*accrualv1.Patient
	GetSites() []*accrualv1.Site
	GetRows() []*accrualv1.Row
	GetTable() *accrualv1.Table
}

func count(in subjects) int {
	return len(in.GetPatients()) + len(in.GetSites()) + len(in.GetRows()) + int(in.GetTable().GetRows())
}

func newSession(model *pipeline.Model, ref string, options *accrualv1.ScoreOptions) (s session, err error) {
	s = session{model: model, byDigest: strings.HasPrefix(ref, bundle.DigestPrefix), options: options}
	if options.GetAsOf() != "" {
		if s.asOf, err = records.ParseDate(options.GetAsOf()); err != nil {
			return s, fault.Invalid.Errorf("as_of: %w", err)
		}
	}
	return s, nil
}

// begin makes sure that the model scores this kind of subject, and has a job.
func (s *session) begin(subject recipe.Subject) (err error) {
	if want := s.model.Recipe.Subject; want != subject {
		return fault.Invalid.Errorf("model %s scores %ss, not %ss", s.model.Ref.GetName(), want, subject)
	}
	if s.job == nil {
		s.job, err = s.model.Plan.NewJob(features.Options{AsOf: s.asOf, CompleteSystems: s.options.GetCompleteSystems()})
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

func (s *session) chunk(in subjects) (*chunk, error) {
	n := count(in)
	if err := checkSize(s.model, n, s.options.GetExplain()); err != nil {
		return nil, err
	}
	switch {
	case in.GetTable() != nil && n == int(in.GetTable().GetRows()):
		return s.table(in.GetTable())
	case in.GetTable() != nil:
	case n == len(in.GetRows()):
		return s.rows(in.GetRows()), nil
	case n == len(in.GetPatients()):
		if err := s.begin(recipe.Patient); err != nil {
			return nil, err
		}
		return s.computed(s.job.Patients(in.GetPatients())), nil
	case n == len(in.GetSites()):
		if err := s.begin(recipe.Site); err != nil {
			return nil, err
		}
		return s.computed(s.job.Sites(in.GetSites())), nil
	}
	return nil, fault.Invalid.Errorf("a request holds only one of patients, sites, rows and table")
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
	if s.model.Recipe.Subject == recipe.Patient {
		c.asOf = s.job.AsOf().String()
	}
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

func (s *session) rows(rows []*accrualv1.Row) *chunk {
	m := s.model
	c := s.newChunk(make([]string, len(rows)), make([]float64, len(rows)*len(m.Columns)))
	if m.ExposureRequired() || m.Exposure != "" && slices.ContainsFunc(rows, func(r *accrualv1.Row) bool { return r.Exposure != nil }) {
		c.input.Exposure = slices.Repeat([]float64{math.NaN()}, len(rows))
	}
	// The search for a misspelt name is slow, and rows tend to share their fault.
	var lastNames []string
	var lastErr error
	for i, row := range rows {
		c.ids[i] = row.GetId()
		values, complete := c.input.Matrix.Float64[i*len(m.Columns):], len(row.GetFeatures()) == len(m.Columns)
		for j := 0; complete && j < len(m.Columns); j++ {
			values[j], complete = row.GetFeatures()[m.Columns[j]]
		}
		if !complete {
			if names := slices.Sorted(maps.Keys(row.GetFeatures())); lastErr == nil || !slices.Equal(names, lastNames) {
				lastNames = names
				_, lastErr = m.Order(names)
			}
			c.input.Fail(i, lastErr)
		}
		switch {
		case row.Exposure == nil:
		case c.input.Exposure == nil:
			c.input.Fail(i, m.NoExposure())
		default:
			c.input.Exposure[i] = row.GetExposure()
		}
	}
	return c
}

func (s *session) table(t *accrualv1.Table) (c *chunk, err error) {
	m, rows := s.model, int(t.GetRows())
	c = s.newChunk(t.GetIds(), numeric.View[float64](t.GetFloat64()))
	c.input.Matrix.Rows, c.input.Matrix.Float32, c.input.Exposure = rows, numeric.View[float32](t.GetFloat32()), t.GetExposure()
	if len(t.GetColumns()) > 0 {
		if c.input.Order, err = m.Order(t.GetColumns()); err != nil {
			return nil, err
		}
	} else if !s.byDigest && !m.Unnamed {
		return nil, fault.Invalid.Errorf("the table needs its columns, since a new version of model %s could order its features differently; or name the model by its digest", m.Ref.GetName())
	}
	if got := len(t.GetFloat32())*2 + len(t.GetFloat64()); got != 8*rows*len(m.Columns) {
		return nil, fault.Invalid.Errorf("the table has %g values, and %d rows of model %s's %d features are %d",
			float64(got)/8, rows, m.Ref.GetName(), len(m.Columns), rows*len(m.Columns))
	}
	if len(c.ids) != 0 && len(c.ids) != rows {
		return nil, fault.Invalid.Errorf("the table has %d ids for %d rows", len(c.ids), rows)
	}
	return c, nil
}
