package report

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"

	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/internal/evaluate"
	"github.com/accrual/accrual/internal/report/plot"
)

// Pooled writes hospitals' results as an HTML page, with a forest plot of each measure.
func Pooled(w io.Writer, pooled *accrualv1.PooledResult) error {
	sites := &table{Header: []string{"Site", "Model", "Subjects", "Positives", "Number to review", "Eligible lost"}, Headings: 2}
	known := func(n *uint32) string {
		if n == nil {
			return undefined
		}
		return whole(*n)
	}
	for _, r := range pooled.GetResults() {
		missed := known(r.Missed)
		if r.GetFewMissed() {
			missed = "10 or fewer"
		}
		sites.Rows = append(sites.Rows, texts(r.GetSite(), r.GetModel().GetName()+"@"+r.GetModel().GetVersion(), known(r.Subjects), known(r.Positives), known(r.Flagged), missed))
	}
	p := page{
		Title: fmt.Sprintf("Results of %d sites", len(pooled.GetResults())), Warnings: pooled.GetWarnings(),
		Lead: []string{"Each measure is pooled by a random-effects meta-analysis on the logit scale. Intervals are 95%. " +
			"A square is a site, with its weight as the area, and a diamond is them all."},
		Sections: []section{{Title: "Sites", Blocks: []block{{Table: sites}}}},
	}
	for _, m := range pooled.GetMeasures() {
		p.Sections = append(p.Sections, section{Title: wordingOf(m.GetName()).label, Blocks: []block{forest(pooled.GetResults(), m)}})
	}
	return p.write(w)
}

func forest(results []*accrualv1.HospitalResult, m *accrualv1.PooledMeasure) block {
	measure := func(e *accrualv1.Estimate) *accrualv1.Measure {
		e = cmp.Or(e, &accrualv1.Estimate{})
		return &accrualv1.Measure{Name: m.GetName(), Value: e.Value, Low: e.Low, High: e.High}
	}
	var ends []float64
	for _, e := range append([]*accrualv1.Estimate{m.GetPooled()}, m.GetSites()...) {
		value, low, high := evaluate.Figures(measure(e))
		ends = append(ends, value, low, high)
	}
	axis := plot.Axis{Percent: m.GetName() != "auc"}.Fit(ends)
	t := &table{Header: []string{"Site", "", wordingOf(m.GetName()).label, "Weight"}, Headings: 1}
	add := func(name string, e *accrualv1.Estimate, weight float64, weightText string) {
		mark, figures := plot.Estimate{Axis: axis, Weight: weight, Pooled: ends[0]}, measureCell(measure(e))
		if mark.Value, mark.Low, mark.High = evaluate.Figures(measure(e)); math.IsNaN(mark.Value) {
			figures.Text = "suppressed"
		} else if e.GetAtLeast() {
			figures.Text = "at least " + figures.Text
		}
		t.Rows = append(t.Rows, []cell{{Text: name}, {Bar: mark.SVG()}, figures, {Text: weightText}})
	}
	for i, e := range m.GetSites() {
		if e.Weight == nil {
			add(results[i].GetSite(), e, 1/float64(len(results)), undefined)
		} else {
			add(results[i].GetSite(), e, e.GetWeight(), percent(e.GetWeight()))
		}
	}
	b := block{Table: t, Text: "Not pooled, since a site suppresses it."}
	if m.GetPooled() != nil {
		add("Pooled", m.GetPooled(), 0, "")
		b.Text = fmt.Sprintf("Heterogeneity: I² = %s, τ² = %s, Q = %s, p = %.2g.", percent(m.GetISquared()), significant(m.GetTauSquared()), significant(m.GetQ()), m.GetP())
	}
	if slices.ContainsFunc(ends, func(v float64) bool { return !math.IsNaN(v) }) {
		t.Rows = append(t.Rows, []cell{{}, {Bar: axis.ForestScale()}, {}, {}})
	}
	return b
}
