package study

import (
	"context"
	"math"
	"slices"

	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/internal/fault"
	"github.com/accrual/accrual/internal/features"
	"github.com/accrual/accrual/internal/numeric"
	"github.com/accrual/accrual/internal/recipe"
	"github.com/accrual/accrual/server/api"
)

// GetChart returns all that a reviewer reads of one patient.
func (s *Service) GetChart(ctx context.Context, req *accrualv1.GetChartRequest) (_ *accrualv1.GetChartResponse, err error) {
	defer api.SetStatus(&err)
	s.reading.Add(1)
	defer s.reading.Add(-1)
	resp, detail := &accrualv1.GetChartResponse{}, &accrualv1.ChartDetail{}
	var d *definition
	var stored []record
	err = s.read(ctx, req.GetStudy(), reviewer, func(st *study) error {
		charts, err := st.chartsOf([]string{req.GetPatientId()}, 1)
		if err != nil {
			return err
		}
		shown, err := st.show(charts)
		if err != nil {
			return err
		}
		resp.Chart, resp.Detail, detail.History = shown[0], detail, charts[0].history
		if stored, err = st.records(true, `c.lot = $2`, charts[0].lot); err == nil {
			d, err = s.define(st)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	if d.Rows {
		t, err := d.table(stored, d.columns)
		if err != nil {
			return nil, err
		}
		detail.Row = &accrualv1.Row{Id: stored[0].patient, Features: map[string]float64{}}
		for i, value := range numeric.View[float64](t.GetFloat64()) {
			detail.Row.Features[d.columns[i]] = value
		}
	} else if list, err := patients(stored); err != nil {
		return nil, err
	} else {
		detail.Patient = list[0]
	}
	return resp, s.explain(ctx, d, stored, resp)
}

// explain adds the newest version's prediction. The record can be read without it, so a
// plugin that is down does not stop the review.
func (s *Service) explain(ctx context.Context, d *definition, stored []record, resp *accrualv1.GetChartResponse) error {
	var failure error
	if d.chosen != nil {
		scored, err := s.predict(ctx, d, d.chosen, stored, true)
		if kind := fault.KindOf(err); kind == fault.Invalid || kind == fault.Refused {
			scored, err = s.predict(ctx, d, d.chosen, stored, false) // Not every plugin explains.
		}
		if failure = err; err == nil {
			p := scored[0].Prediction
			if resp.Detail.Prediction = p; resp.GetChart().GetDecision() != accrualv1.Decision_DECISION_EXCLUDED {
				resultOf(stored[0].lot, scored[0]).show(resp.GetChart(), d.Chosen)
			}
			if p.Decision = resp.GetChart().GetDecision(); !d.Rows {
				resp.Detail.Counts = counts(d.chosen.recipe, p)
			}
		}
	}
	detail := resp.GetDetail()
	if detail.GetPrediction() == nil {
		detail.Prediction = &accrualv1.Prediction{Id: stored[0].patient, AsOf: stored[0].asOf}
	}
	p := detail.GetPrediction()
	if failure != nil {
		p.Warnings = append(p.Warnings, &accrualv1.Warning{Code: "no_reasons", Message: "the model cannot be reached: " + brief(failure)})
	}
	if d.Rows || p.GetEvidence() != nil {
		return ctx.Err()
	}
	plan := d.lead().plan
	job, err := plan.NewJob(features.Options{CompleteSystems: plan.Needs().Systems, Evidence: true})
	if err != nil {
		return err
	}
	subject := job.Patients([]*accrualv1.Patient{detail.GetPatient()}).Subjects[0]
	if p.Evidence = subject.Evidence; p.GetModel() == nil {
		p.Warnings = slices.Concat(p.GetWarnings(), subject.Warnings)
		if subject.Err != nil {
			p.Warnings = append(p.Warnings, &accrualv1.Warning{Code: "faulty_record", Message: subject.Err.Error()})
		}
	}
	return ctx.Err()
}

// counts gives the count behind each log count that a prediction explains.
func counts(r *recipe.Recipe, p *accrualv1.Prediction) map[string]uint32 {
	logged, out := map[string]bool{}, map[string]uint32{}
	for _, c := range r.Columns() {
		logged[c.Name] = c.Kind == recipe.LogCount
	}
	for _, e := range p.GetExplanations() {
		for _, c := range e.GetContributions() {
			if logged[c.GetFeature()] && c.Value != nil {
				out[c.GetFeature()] = uint32(math.Round(math.Expm1(c.GetValue())))
			}
		}
	}
	return out
}
