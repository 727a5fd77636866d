package api

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	pluginv1 "github.com/accrual/accrual/gen/accrual/plugin/v1"
	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/internal/fault"
	"github.com/accrual/accrual/internal/features"
	"github.com/accrual/accrual/internal/pipeline"
	"github.com/accrual/accrual/internal/recipe"
	"github.com/accrual/accrual/internal/records"
	"github.com/accrual/accrual/server/audit"
	"github.com/accrual/accrual/server/registry"
	"github.com/accrual/accrual/server/telemetry"
)

// errExcluded keeps a row from being scored, and reaches no caller.
var errExcluded = errors.New("excluded")

var imputed = &accrualv1.Warning{Code: "imputed", Message: "a missing value was filled in as in training, by default with the training median"}

var scaleNames = map[pluginv1.Link]string{
	pluginv1.Link_LINK_IDENTITY: "identity",
	pluginv1.Link_LINK_LOGIT:    "logit",
	pluginv1.Link_LINK_LOG:      "log",
	pluginv1.Link_LINK_SOFTMAX:  "softmax",
	pluginv1.Link_LINK_STEP:     "step",
}

// chunk is subjects whose features are known. Chunks may be scored concurrently.
type chunk struct {
	model   *registry.Entry
	input   pipeline.Input
	explain bool
	// ids and subjects are each empty, or have an entry for every row.
	ids      []string
	subjects []features.Subject
	// trial is nil unless the model has a shadow.
	trial *trial
	// gates is set by predict, for a model that has some.
	gates []*recipe.Gate
}

// score is the one way to a served model. No answer leaves without its audit entry.
func score(ctx context.Context, m *registry.Entry, in pipeline.Input, explain bool, patients []string) (pipeline.Result, error) {
	if err := audit.CallOf(ctx).Saw(m.Ref.GetDigest(), in.Matrix.Rows, patients); err != nil {
		return pipeline.Result{}, err
	}
	defer telemetry.Step(ctx, "score")()
	result, err := m.Score(ctx, in, explain)
	if err == nil && len(m.Outputs) == 1 {
		m.Scores.Add(result.Outputs, result.Errors)
	}
	return result, err
}

// patients lists the ids that stand for people. Those of ready rows may.
func (c *chunk) patients() (ids []string) {
	switch subject := c.model.Recipe.Subject; {
	case subject == recipe.Site:
	case subject != recipe.Visit || len(c.subjects) == 0:
		ids = c.ids
	default:
		for _, s := range c.subjects {
			ids = append(ids, s.PatientID)
		}
		ids = slices.Compact(ids)
	}
	return ids
}

// predict gives each row a prediction. Messages are allocated together, and
// point into the result.
func (c *chunk) predict(ctx context.Context) ([]*accrualv1.Prediction, error) {
	// A client cannot decode a response with such text in it, for any subject.
	for row, id := range c.ids {
		if !utf8.ValidString(id) {
			c.ids[row] = strings.ToValidUTF8(id, "\uFFFD")
			c.input.Fail(row, fault.Invalid.Errorf("the id is not valid UTF-8"))
		}
	}
	result, err := score(ctx, c.model, c.input, c.explain, c.patients())
	if err != nil {
		return nil, err
	}
	if c.trial != nil {
		c.trial.offer(c, result)
	}
	c.gates = result.Gates
	width := len(c.model.Outputs)
	predictions := pointers[accrualv1.Prediction](c.input.Matrix.Rows)
	asOf, asOfText := records.Date(0), ""
	for row, p := range predictions {
		p.Model = c.model.Ref
		if len(c.ids) > 0 {
			p.Id = c.ids[row]
		}
		incomplete := false
		if len(c.subjects) > 0 {
			s := &c.subjects[row]
			if s.AsOf != asOf {
				asOf, asOfText = s.AsOf, s.AsOf.String()
			}
			p.AsOf, p.PatientId, p.Warnings, p.Evidence, incomplete = asOfText, s.PatientID, s.Warnings, s.Evidence, s.Incomplete
		}
		switch err := result.Err(row); {
		case err == nil && width == 1:
			p.Score, p.Decision = &result.Outputs[row], c.model.Decide(&result, row, incomplete)
			p.Interval = c.model.Interval(&c.input, row, result.Outputs[row])
		case err == nil:
			p.Scores = result.Outputs[row*width : (row+1)*width : (row+1)*width]
		case errors.Is(err, errExcluded):
			p.Decision = accrualv1.Decision_DECISION_EXCLUDED
			continue
		default:
			s := toStatus(err)
			p.Error = &accrualv1.SubjectError{Code: uint32(s.Code()), Message: s.Message()}
			continue
		}
		gate := result.Gate(row)
		if result.Gates != nil {
			if p.DecidedBy = c.model.DecidedBy(gate); gate != nil {
				p.Gate = gate.Name
			}
		}
		if pipeline.Decides(gate) {
			continue
		}
		if result.Imputed != nil && result.Imputed[row] {
			p.Warnings = append(slices.Clip(p.Warnings), imputed)
		}
		if c.explain {
			p.Explanations = c.explanations(row, &result.Explanation)
		}
	}
	return predictions, nil
}

func (c *chunk) explanations(row int, all *pipeline.Explanation) []*accrualv1.Explanation {
	columns := c.model.Columns
	values := make([]float64, len(columns))
	for i := range values {
		values[i] = c.input.At(row, i)
	}
	explanations := pointers[accrualv1.Explanation](len(c.model.Outputs))
	for k, e := range explanations {
		line := all.Contributions[(row*len(explanations)+k)*(len(columns)+1):]
		e.Output, e.Bias, e.Scale, e.Exact = c.model.Outputs[k], line[len(columns)], scaleNames[all.Scale], all.Exact
		e.Contributions = pointers[accrualv1.Contribution](len(columns))
		for i, part := range e.GetContributions() {
			part.Feature, part.Contribution = columns[i], line[i]
			if !math.IsNaN(values[i]) {
				part.Value = &values[i]
			}
		}
	}
	return explanations
}

// pointers makes n values in one allocation.
func pointers[T any](n int) []*T {
	values, out := make([]T, n), make([]*T, n)
	for i := range out {
		out[i] = &values[i]
	}
	return out
}
