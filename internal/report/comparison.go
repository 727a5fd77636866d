package report

import (
	"io"
	"slices"
	"strings"

	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/internal/evaluate"
	"github.com/accrual/accrual/internal/report/plot"
)

// Comparison writes several recipes' results as an HTML page.
func Comparison(w io.Writer, c *accrualv1.Comparison) error {
	entries := nameEntries(c)
	var recipes []string
	for _, group := range groupBy(entries, entry.GetRecipe) {
		recipes = append(recipes, group[0].GetRecipe())
	}
	p := page{Title: join(" of ", "Comparison", strings.Join(recipes, ", ")), Warnings: allWarnings(c, entries), Lead: []string{c.GetMethod()}}
	if len(entries) > 0 {
		p.Lead = append(p.Lead, intervalNote(entries[0].evaluation(), "patients"))
	}
	p.Sections = []section{
		cohortsSection(c.GetCohorts()),
		{"Models and baselines", resultBlocks(entries, false), "No model was trained and tested on one cohort."},
		{"Trained on one cohort, tested on another", resultBlocks(entries, true), "No model was tested on a second cohort."},
		{"Training size", learningBlocks(entries), "No model was trained at several sizes."},
		{"Selected codes", selectedBlocks(entries), "No recipe selects its own codes."},
		{"Curves", curveBlocks(entries), "No model has curves."},
		{"Each class as the target", classBlocks(entries), "No model has measures for each class."},
		{"Errors by gate", gateBlocks(entries), "No model has both gates and decisions."},
		{"Importance", importanceBlocks(entries), "No importance was computed."},
	}
	return p.write(w)
}

// allWarnings gives each warning once, with the entries that it concerns.
func allWarnings(c *accrualv1.Comparison, entries []entry) []string {
	type warning struct{ text, entry string }
	var found []warning
	for _, e := range entries {
		for _, text := range e.GetAssessment().GetWarnings() {
			if !slices.Contains(c.GetWarnings(), text) {
				found = append(found, warning{text, join("; ", e.name, e.pair)})
			}
		}
	}
	warnings := slices.Clone(c.GetWarnings())
	for _, same := range groupBy(found, func(w warning) string { return w.text }) {
		scope := same[0].entry
		if len(same) > 1 {
			scope += ", and " + whole(len(same)-1) + " more"
		}
		warnings = append(warnings, same[0].text+" ("+scope+")")
	}
	return warnings
}

func cohortsSection(cohorts []*accrualv1.Cohort) section {
	sizes := &table{Header: []string{"Cohort", "Subjects", "Patients", "Positives", "Prevalence"}, Headings: 1}
	volumes := &table{Header: []string{"Cohort", "Level", "Distinct codes", "Cells filled", "Without a diagnosis", "Without a procedure"}, Headings: 2}
	for _, c := range cohorts {
		sizes.Rows = append(sizes.Rows, texts(c.GetName(), whole(c.GetSubjects()), whole(c.GetPatients()), whole(c.GetPositives()),
			percent(float64(c.GetPositives())/float64(c.GetSubjects()))))
		for _, v := range c.GetCodes() {
			volumes.Rows = append(volumes.Rows, texts(c.GetName(), v.GetLevel(), whole(v.GetCodes()), percent(v.GetFilled()),
				whole(v.GetWithoutDiagnoses()), whole(v.GetWithoutProcedures())))
		}
	}
	s := section{Title: "Cohorts", Absent: "No cohort is described."}
	if sizes.Rows != nil {
		s.Blocks = append(s.Blocks, block{Table: sizes})
	}
	if volumes.Rows != nil {
		s.Blocks = append(s.Blocks, block{Title: "Codes to select from", Table: volumes})
	}
	return s
}

func entryTable(entries []entry, names []string, render func(*accrualv1.Measure) cell) *table {
	var rows []row
	for _, e := range entries {
		rows = append(rows, rowOf(e.evaluation(), names, e.name))
	}
	return measureTable([]string{"Model"}, 1, rows, render)
}

func resultBlocks(entries []entry, ported bool) (blocks []block) {
	for _, pair := range byPair(filter(entries, func(e entry) bool { return e.ported() == ported })) {
		if ported {
			pair = withBaselines(pair, entries)
		}
		own := block{Title: pair[0].pair, Text: headcount(pair[0].evaluation()) + " Each model is at its largest training size, and makes its own decisions."}
		blocks = append(blocks, own.withTable(entryTable(pair, slices.Concat([]string{"auc"}, workloadNames, evaluate.NumericMeasures), measureCell))...)
		models := filter(pair, func(e entry) bool { return !e.GetBaseline() })
		for _, same := range groupBy(models, func(e entry) float64 { return e.evaluation().GetTargetSensitivity() }) {
			b := targetBlock(same[0].evaluation())
			b.Title = join(" · ", same[0].pair, b.Title)
			blocks = append(blocks, b.withTable(entryTable(same, targetNames, measureCell))...)
		}
	}
	return blocks
}

// learningBlocks gives all panels the same axes, so that they can be compared.
func learningBlocks(entries []entry) []block {
	entries = filter(entries, func(e entry) bool { return !e.GetBaseline() && len(e.GetAssessment().GetLearningCurve()) > 0 })
	if !slices.ContainsFunc(entries, func(e entry) bool { return len(e.GetAssessment().GetLearningCurve()) > 1 }) {
		return nil
	}
	b := block{Text: "Whiskers are 95% intervals. Lines are moved a little sideways so that they do not hide each other."}
	all := learningChart("", entries[0].GetAssessment().GetLearningCurve()[0])
	for _, panel := range byPanel(entries) {
		chart := &plot.Chart{Title: join(" · ", panel[0].pair, panel[0].panel)}
		for _, e := range panel {
			chart.Series = append(chart.Series, learningSeries(e.line, e.style, e.GetAssessment().GetLearningCurve()))
		}
		all.Series, b.Figures = append(all.Series, chart.Series...), append(b.Figures, figure{Title: chart.Title, Chart: chart})
	}
	fitted := all.Fit()
	for _, f := range b.Figures {
		f.Chart.X, f.Chart.Y = fitted.X, fitted.Y
	}
	b.Legend = legend(all.Series)
	return []block{b}
}

// selectedBlocks lists a selection once for all the learners that share it.
func selectedBlocks(entries []entry) []block {
	t := &table{Header: []string{"Trained on", "Model", "Codes, best first"}, Headings: 3}
	entries = filter(entries, func(e entry) bool { return len(e.GetSelected()) > 0 })
	for _, same := range groupBy(entries, func(e entry) [3]string {
		return [3]string{e.GetTrainedOn(), e.GetRecipe(), strings.Join(e.GetSelected(), ", ")}
	}) {
		t.Rows = append(t.Rows, texts(same[0].GetTrainedOn(), sharedName(same), strings.Join(same[0].GetSelected(), ", ")))
	}
	if t.Rows == nil {
		return nil
	}
	return []block{{Text: "These are from the first split, at the largest training size.", Table: t}}
}

func curveBlocks(entries []entry) (blocks []block) {
	for _, panel := range byPanel(filter(entries, func(e entry) bool { return !e.GetBaseline() && len(e.evaluation().GetCurves()) > 0 })) {
		b := block{Title: join(" · ", panel[0].pair, panel[0].panel)}
		var contenders []contender
		for _, e := range withBaselines(panel, entries) {
			c := contender{result{e.line, e.evaluation()}, e.style, e.GetBaseline()}
			contenders, b.Legend = append(contenders, c), append(b.Legend, c.series())
		}
		b.Figures = curveFigures(contenders)
		blocks = append(blocks, b)
	}
	if blocks == nil {
		return nil
	}
	return append([]block{{Text: "The grey line is chance. A marker shows a model's own decisions, where it makes them."}}, blocks...)
}

// classBlocks covers all subjects, and then those whom the gates left to the stages.
func classBlocks(entries []entry) (blocks []block) {
	for _, pair := range byPair(entries) {
		var all, hard []result
		for _, e := range pair {
			all = append(all, result{e.name, e.evaluation()})
			for _, s := range strataBy(e.evaluation(), "decided_by") {
				if s.GetName() == "stages" && s.GetEvaluation().GetSubjects() < e.evaluation().GetSubjects() {
					hard = append(hard, result{e.name, s.GetEvaluation()})
				}
			}
		}
		blocks = slices.Concat(blocks, classViews(join(" · ", pair[0].pair, "All subjects"), all), classViews(join(" · ", pair[0].pair, "Subjects that no gate decided"), hard))
	}
	return blocks
}

func classViews(title string, results []result) []block {
	var rows []row
	for _, r := range results {
		rows = append(rows, rowOf(r.Evaluation, macroNames, r.name, count(r.GetSubjects())))
	}
	return slices.Concat(
		block{Title: title, Text: "Macro averages, on bars from 0 to 1."}.withTable(measureTable([]string{"Model", "Subjects"}, 1, rows, barCell)),
		block{}.withTable(classTable(results)),
	)
}

func gateBlocks(entries []entry) (blocks []block) {
	for _, e := range slices.Concat(byPair(entries)...) {
		if len(strataBy(e.evaluation(), evaluate.ByGate)) > 1 || evaluate.Find(e.evaluation(), "expected_error") != nil {
			blocks = append(blocks, block{Title: join(" · ", e.pair, e.name)}.withTable(gateTable(e.evaluation()))...)
		}
	}
	return blocks
}

func importanceBlocks(entries []entry) []block {
	b := block{Text: importanceNote}
	for _, e := range entries {
		if features := e.GetAssessment().GetImportance(); len(features) > 0 {
			b.Figures = append(b.Figures, importanceFigure(join(" · ", e.pair, e.name), features))
		}
	}
	if b.Figures == nil {
		return nil
	}
	return []block{b}
}
