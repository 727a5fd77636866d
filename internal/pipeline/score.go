package pipeline

import (
	"context"
	"math"

	"github.com/accrual/accrual/internal/fault"
	"github.com/accrual/accrual/internal/numeric"
	"github.com/accrual/accrual/internal/recipe"
)

// Result has an entry for every row of an input. That of a row with an error
// means nothing.
type Result struct {
	Scores
	// Explanation is over the model's Columns, when it was asked for.
	Explanation
	// Errors is nil when every row was scored.
	Errors []error
	// Gates holds the gate that took each row. It is nil for a model without any.
	Gates []*recipe.Gate
	// Imputed is nil, or marks the rows in which a missing value was filled in.
	Imputed []bool
}

// Gate returns the gate that took a row, or nil.
func (r *Result) Gate(row int) *recipe.Gate {
	if r.Gates == nil {
		return nil
	}
	return r.Gates[row]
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
	gates, err := m.admit(&in)
	if err != nil {
		return Result{}, err
	}
	result, err := m.runGood(ctx, in, explain)
	if err != nil {
		return Result{}, err
	}
	result.Imputed = m.imputed(&in)
	if result.Gates = gates; gates != nil {
		m.fillDecided(&result, explain)
	}
	return result, nil
}

// admit gives an error to each row that is not for the stages, and returns the
// gate that took each row.
func (m *Model) admit(in *Input) ([]*recipe.Gate, error) {
	if err := m.checkShape(in); err != nil {
		return nil, err
	}
	if m.exposureColumn >= 0 {
		in.Exposure = make([]float64, in.Matrix.Rows)
		for row := range in.Exposure {
			in.Exposure[row] = in.At(row, m.exposureColumn)
		}
	}
	m.checkRange(in)
	gates := m.gates.Route(in)
	for row, gate := range gates {
		if Decides(gate) {
			in.Fail(row, errDecided)
		}
	}
	m.checkRows(in)
	return gates, nil
}

// runGood runs the stages on the rows that have no error.
func (m *Model) runGood(ctx context.Context, in Input, explain bool) (Result, error) {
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
	result, err := m.run(ctx, Input{Matrix: in.Matrix.Take(good), Order: in.Order, Exposure: numeric.Take(in.Exposure, good)}, explain)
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

// call is what a stage is given.
type call struct {
	matrix   numeric.Matrix
	exposure []float64
}

func (s *stage) call(in *Input, earlier []Scores) call {
	c := call{matrix: s.matrix(in, earlier)}
	if s.info.GetTakesExposure() {
		c.exposure = in.Exposure
	}
	return c
}

// run scores rows that have passed their checks.
func (m *Model) run(ctx context.Context, in Input, explain bool) (result Result, err error) {
	scores := make([]Scores, 0, 4)
	var explanations []Explanation
	for _, s := range m.stages {
		c := s.call(&in, scores)
		got, err := s.scorer.Score(ctx, c.matrix, c.exposure)
		if err != nil {
			return Result{}, err
		}
		s.failNonFinite(&in, got.Outputs, "score")
		s.failNonFinite(&in, got.Margins, "margin")
		if scores = append(scores, got); !explain {
			continue
		}
		if s.explained {
			if result.Explanation, err = m.explainStage(ctx, s, &in, c, explanations); err != nil {
				return Result{}, err
			}
		}
		explanations = append(explanations, result.Explanation)
	}
	result.Scores, result.Errors = scores[len(scores)-1], in.Errors
	if m.weights == nil {
		return result, nil
	}
	if result.Scores = Sum(m.Recipe.Task, scores, m.final, m.weights, m.intercept); explain {
		result.Explanation, err = m.explainSum(explanations, scores)
	}
	return result, err
}

func (s *stage) failNonFinite(in *Input, values []float64, what string) {
	for i, v := range values {
		if !(math.Abs(v) <= math.MaxFloat64) {
			in.Fail(i/(len(values)/in.Matrix.Rows), fault.Internal.Errorf("plugin %s gave a %s of %v in stage %s", s.Plugin, what, v, s.Name))
		}
	}
}
