package pipeline

import (
	"context"
	"math"
	"slices"

	pluginv1 "github.com/accrual/accrual/gen/accrual/plugin/v1"
	"github.com/accrual/accrual/internal/fault"
	"github.com/accrual/accrual/internal/numeric"
)

// Result has an entry for every row of an input. That of a row with an error
// means nothing.
type Result struct {
	Scores
	// Explanation is over the model's Columns, when it was asked for.
	Explanation
	// Errors is nil when every row was scored.
	Errors []error
}

// Err returns the reason why a row has no score, or nil.
func (r *Result) Err(row int) error {
	if r.Errors == nil {
		return nil
	}
	return r.Errors[row]
}

// Score scores the good rows of in, and gives each bad one its own error.
func (m *Model) Score(ctx context.Context, in Input, explain bool) (Result, error) {
	if in.Matrix.Rows == 0 {
		return Result{}, nil
	}
	if err := m.checkShape(&in); err != nil {
		return Result{}, err
	}
	if m.exposureColumn >= 0 {
		in.Exposure = make([]float64, in.Matrix.Rows)
		for row := range in.Exposure {
			in.Exposure[row] = in.At(row, m.exposureColumn)
		}
	}
	m.checkRows(&in)
	if in.Errors == nil {
		return m.run(ctx, in, explain)
	}

	var good []int
	for row, err := range in.Errors {
		if err == nil {
			good = append(good, row)
		}
	}
	if good == nil {
		return Result{Errors: in.Errors}, nil
	}
	result, err := m.run(ctx, Input{Matrix: in.Matrix.Take(good), Order: in.Order, Exposure: numeric.TakeRows(in.Exposure, 1, good)}, explain)
	if err != nil {
		return Result{}, err
	}
	for i, err := range result.Errors {
		in.Errors[good[i]] = err
	}
	result.Errors = in.Errors
	for _, values := range []*[]float64{&result.Outputs, &result.Margins, &result.Contributions} {
		*values = spread(*values, good, in.Matrix.Rows)
	}
	return result, nil
}

// spread puts row i of values at rows[i] of a table of n rows.
func spread(values []float64, rows []int, n int) []float64 {
	width := len(values) / len(rows)
	out := make([]float64, n*width)
	for i, row := range rows {
		copy(out[row*width:], values[i*width:(i+1)*width])
	}
	return out
}

// run scores rows that have passed their checks.
func (m *Model) run(ctx context.Context, in Input, explain bool) (Result, error) {
	var result Result
	scores := make([]Scores, 0, 4)
	for i, s := range m.stages {
		matrix, exposure := s.matrix(&in, scores), in.Exposure
		if !s.info.GetTakesExposure() {
			exposure = nil
		}
		got, err := s.scorer.Score(ctx, matrix, exposure)
		if err != nil {
			return Result{}, err
		}
		s.failNonFinite(&in, got.Outputs, "score")
		s.failNonFinite(&in, got.Margins, "margin")
		scores = append(scores, got)
		if explain && (m.Recipe.Blend != "" || i == len(m.stages)-1) {
			if err := m.explainStage(ctx, s, &in, matrix, exposure, &result.Explanation); err != nil {
				return Result{}, err
			}
		}
	}
	result.Scores, result.Errors = scores[len(scores)-1], in.Errors
	if m.Recipe.Blend != "" {
		result.Scores = logitMean(scores)
	}
	return result, nil
}

func logitMean(stages []Scores) Scores {
	rows := len(stages[0].Margins)
	out := Scores{Outputs: make([]float64, rows), Margins: make([]float64, rows)}
	for row := range rows {
		for _, s := range stages {
			out.Margins[row] += s.Margins[row] / float64(len(stages))
		}
		out.Outputs[row] = numeric.Expit(out.Margins[row])
	}
	return out
}

// explainStage adds a stage's share to the model's explanation. A mean of
// margins has the mean of their Shapley values.
func (m *Model) explainStage(ctx context.Context, s *stage, in *Input, matrix numeric.Matrix, exposure []float64, total *Explanation) error {
	if slices.Min(s.sources) < 0 {
		return fault.Refused.Errorf("stage %s reads another stage's score, so its contributions cannot be given by feature", s.Name)
	}
	got, err := s.scorer.Explain(ctx, matrix, exposure)
	if err != nil {
		return err
	}
	s.failNonFinite(in, got.Contributions, "contribution")
	share := 1.0
	if m.Recipe.Blend != "" {
		if got.Scale != pluginv1.Link_LINK_LOGIT {
			return fault.Refused.Errorf("stage %s is not explained on the logit scale, so it cannot be explained in a blend", s.Name)
		}
		share /= float64(len(m.stages))
	} else if s.direct {
		*total = got
		return nil
	}
	from, to := len(s.sources)+1, len(m.Columns)+1
	lines := len(got.Contributions) / from
	if total.Contributions == nil {
		*total = Explanation{Contributions: make([]float64, lines*to), Scale: got.Scale, Exact: true}
	}
	total.Exact = total.Exact && got.Exact
	for line := range lines {
		part, sum := got.Contributions[line*from:][:from], total.Contributions[line*to:][:to]
		for i, source := range s.sources {
			sum[source] += share * part[i]
		}
		sum[to-1] += share * part[from-1]
	}
	return nil
}

func (s *stage) failNonFinite(in *Input, values []float64, what string) {
	for i, v := range values {
		if !(math.Abs(v) <= math.MaxFloat64) {
			in.Fail(i/(len(values)/in.Matrix.Rows), fault.Internal.Errorf("plugin %s gave a %s of %v in stage %s", s.Plugin, what, v, s.Name))
		}
	}
}

// matrix lays out the stage's columns in its precision. It copies nothing when
// the input has that layout already.
func (s *stage) matrix(in *Input, earlier []Scores) numeric.Matrix {
	out := numeric.Matrix{Rows: in.Matrix.Rows, Cols: len(s.sources)}
	single := s.info.GetPrecision() == pluginv1.Precision_PRECISION_FLOAT32
	switch {
	case s.direct && in.Order == nil && single == (in.Matrix.Float64 == nil):
		return in.Matrix
	case single:
		out.Float32 = gather[float32](s, in, earlier)
	default:
		out.Float64 = gather[float64](s, in, earlier)
	}
	return out
}

func gather[T float32 | float64](s *stage, in *Input, earlier []Scores) []T {
	width := len(s.sources)
	// A column that an earlier stage supplies is first filled from column 0.
	from := make([]int, width)
	for i, source := range s.sources {
		if source >= 0 && in.Order != nil {
			source = in.Order[source]
		}
		from[i] = max(source, 0)
	}
	out := make([]T, in.Matrix.Rows*width)
	if in.Matrix.Float64 != nil {
		pick(out, in.Matrix.Float64, in.Matrix.Cols, from)
	} else {
		pick(out, in.Matrix.Float32, in.Matrix.Cols, from)
	}
	for i, source := range s.sources {
		if source < 0 {
			for row, score := range earlier[^source].Outputs {
				if !math.IsNaN(score) && !numeric.OutOfRange(score) {
					out[row*width+i] = T(score)
				} else {
					in.Fail(row, fault.Internal.Errorf("an input of stage %s is out of range", s.Name))
					out[row*width+i] = 0
				}
			}
		}
	}
	for i, positions := range s.categories {
		for at := i; at < len(out); at += width {
			if position, ok := positions[float32(out[at])]; ok {
				out[at] = T(position)
			}
		}
	}
	return out
}

func pick[To, From float32 | float64](out []To, values []From, width int, from []int) {
	for ; len(out) > 0; out, values = out[len(from):], values[width:] {
		for i, column := range from {
			out[i] = To(values[column])
		}
	}
}
