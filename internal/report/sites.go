package report

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/internal/report/plot"
	"github.com/accrual/accrual/internal/results"
)

// These keep the page small however many sites there are.
const topSites, mostWarnings, mostDependences = 30, 10, 24

var testTitles = map[string]string{"forward": "Forward in time", "by_site": "Held-out sites"}

// Sites writes a model's validation, its ranking with the best first, and a
// forecast as an HTML page. It leaves out each of them that is nil.
func Sites(w io.Writer, v *accrualv1.SiteValidation, ranking []*accrualv1.Prediction, f *accrualv1.Forecast) error {
	model := cmp.Or(v.GetModel(), f.GetModel())
	for _, p := range ranking {
		model = cmp.Or(model, p.GetModel())
	}
	p := page{
		Title:    "Trial sites",
		Warnings: slices.Concat(v.GetWarnings(), unbeaten(v), rankingWarnings(ranking), forecastWarnings(f)),
	}
	if v != nil {
		p.Lead = append(p.Lead, history(v))
	}
	if name := join(", ", join("@", model.GetName(), model.GetVersion()), model.GetDigest()); name != "" {
		p.Lead = append(p.Lead, "Model "+name)
	}
	if f != nil {
		p.Sections = append(p.Sections, forecastSections(f)...)
	}
	if ranking != nil {
		p.Sections = append(p.Sections, rankingSection(ranking))
	}
	if v != nil {
		for _, test := range v.GetTests() {
			p.Sections = append(p.Sections, testSection(test))
		}
		if len(v.GetTests()) == 0 {
			p.Sections = append(p.Sections, section{Title: "Tests", Absent: "The model was not tested on held-out rows."})
		}
		p.Sections = append(p.Sections, covariatesSection(v))
	}
	return p.write(w)
}

func history(v *accrualv1.SiteValidation) string {
	text := fmt.Sprintf("Rows of history: %s. Sites: %s. Studies: %s.", whole(v.GetRows()), whole(v.GetSites()), whole(v.GetStudies()))
	var stages []string
	for _, name := range slices.Sorted(maps.Keys(v.GetWeights())) {
		stages = append(stages, name+" "+percent(v.GetWeights()[name]))
	}
	if stages != nil {
		text += " Weights in the model: " + strings.Join(stages, ", ") + "."
	}
	return text
}

func testTitle(t *accrualv1.SiteTest) string { return cmp.Or(testTitles[t.GetName()], t.GetName()) }

func testSection(t *accrualv1.SiteTest) section {
	s := section{Title: testTitle(t), Absent: join(" ", t.GetMethod(), "It has no results.")}
	if len(t.GetResults()) == 0 {
		return s
	}
	var tested, trained []row
	kept := &table{Header: []string{"Model", "Covariates"}, Headings: 2}
	for _, r := range t.GetResults() {
		name := r.GetName()
		if r.GetBaseline() && !strings.Contains(name, "baseline") {
			name += " (baseline)"
		}
		line := rowOf(r.GetTest(), results.SiteMeasures, name)
		if line.measures = append(line.measures, nil); r.Coverage != nil {
			line.measures[len(line.measures)-1] = &accrualv1.Measure{Name: "interval_coverage", Value: r.Coverage}
		}
		tested = append(tested, line)
		if r.GetTrain() != nil {
			trained = append(trained, rowOf(r.GetTrain(), results.SiteMeasures, name))
		}
		if len(r.GetKept()) > 0 {
			kept.Rows = append(kept.Rows, texts(name, strings.Join(r.GetKept(), ", ")))
		}
	}
	e := t.GetResults()[len(t.GetResults())-1].GetTest()
	s.Blocks = []block{{
		Text:  join(" ", t.GetMethod(), "Rows tested: "+count(e.GetSubjects())+". The last line is the model itself.", intervalNote(e, "sites")),
		Table: measureTable([]string{"Model"}, 1, tested, measureCell),
	}}
	for _, v := range verdicts(t) {
		s.Blocks = append(s.Blocks, block{Text: v.text})
	}
	s.Blocks = slices.Concat(s.Blocks,
		block{
			Title: "Paired tests",
			Text:  "Each line's mean absolute error less each column's, with a two-sided paired t-test. Under 0, the line is the better.",
		}.withTable(pairedTable(t.GetResults())),
		block{Title: "On the training rows"}.withTable(measureTable([]string{"Model"}, 1, trained, measureCell)))
	if kept.Rows != nil {
		s.Blocks = append(s.Blocks, block{Title: "Covariates kept", Table: kept})
	}
	return s
}

func pairedTable(all []*accrualv1.SiteResult) *table {
	lines := filter(all, func(r *accrualv1.SiteResult) bool { return len(r.GetErrors()) > 0 })
	if len(lines) == 0 {
		return nil
	}
	t := &table{Header: []string{"Model"}, Headings: 1}
	for _, other := range all[:len(all)-1] {
		t.Header = append(t.Header, other.GetName())
	}
	for _, r := range lines {
		cells := texts(r.GetName())
		for _, other := range t.Header[1:] {
			var c cell
			if paired := pairedTest(r, other); paired != nil {
				c = cell{Text: significant(paired.GetDifference()), Interval: pValue(paired.GetP())}
			}
			cells = append(cells, c)
		}
		t.Rows = append(t.Rows, cells)
	}
	return t
}

// covariatesSection gives the dependence plots one scale, so that they can be compared.
func covariatesSection(v *accrualv1.SiteValidation) section {
	s := section{Title: "Covariates", Absent: "No importance was computed for this model."}
	if len(v.GetImportance()) > 0 {
		s.Blocks = []block{{
			Title:   "Importance",
			Text:    "A contribution is how far a covariate moves the log of a site's expected enrolment: 0.1 is about 10% more, and 0.7 twice as many.",
			Figures: []figure{importanceFigure("", v.GetImportance())},
		}}
	}
	shown, note := first(v.GetDependence(), mostDependences, "covariates")
	b := block{Title: "Dependence", Text: join(" ", "Training rows are grouped by a covariate's value. The line is their mean contribution, and the band holds 90% of them. "+
		"It shows what the model learned, not what a change at a site would cause.", note)}
	values := [][]float64{{0}}
	for _, d := range shown {
		values = append(values, d.GetCurve().GetY(), d.GetCurve().GetLow(), d.GetCurve().GetHigh())
	}
	y := plot.Axis{Label: "Contribution to log enrolment"}.Fit(values...)
	for _, d := range shown {
		c := d.GetCurve()
		x := plot.Axis{Label: "Value"}.Fit(c.GetX())
		b.Figures = append(b.Figures, figure{Title: d.GetFeature(), Chart: &plot.Chart{Title: "Dependence on " + d.GetFeature(), X: x, Y: y, Series: []plot.Series{
			{Style: plot.Reference, Marks: plot.Line, X: []float64{x.Min, x.Max}, Y: []float64{0, 0}},
			{Marks: plot.Line | plot.Points | plot.Band, X: c.GetX(), Y: c.GetY(), Low: c.GetLow(), High: c.GetHigh()},
		}}})
	}
	if b.Figures != nil {
		s.Blocks = append(s.Blocks, b)
	}
	return s
}
