package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/internal/evaluate"
	"github.com/accrual/accrual/internal/report/plot"
)

const (
	atTarget    = "_at_sensitivity"
	topFeatures = 20
)

// The columns of the tables of measures.
var (
	workloadNames = []string{"sensitivity", "ppv", "review_share", "review_count", "eligible_lost", "ineligible_spared", "hours_saved"}
	errorNames    = []string{"false_positives", "false_positive_rate", "false_negatives", "false_negative_rate", "error_rate"}
	targetNames   = []string{
		"ppv" + atTarget, "review_share" + atTarget, "review_count" + atTarget,
		"eligible_lost" + atTarget, "ineligible_spared" + atTarget, "hours_saved" + atTarget,
	}
	macroNames = []string{"macro_auc", "macro_auprc", "macro_f1", "macro_recall", "macro_precision", "macro_specificity"}
	classes    = []struct {
		label string
		names []string
	}{
		{"Macro average", macroNames},
		{"Positive", []string{"auc", "auprc", "f1", "sensitivity", "ppv", "specificity"}},
		{"Negative", []string{"negative_auc", "negative_auprc", "negative_f1", "negative_recall", "negative_precision", "negative_specificity"}},
	}
)

// row is a table's first cells, and the measures that follow them.
type row struct {
	cells    []cell
	measures []*accrualv1.Measure
}

func rowOf(e *accrualv1.Evaluation, names []string, first ...string) row {
	r := row{cells: texts(first...)}
	for _, name := range names {
		r.measures = append(r.measures, evaluate.Find(e, name))
	}
	return r
}

// measureTable leaves out each measure that no row has, and is nil if that is
// all of them. It heads a column by the first row that has it.
func measureTable(header []string, headings int, rows []row, render func(*accrualv1.Measure) cell) *table {
	t := &table{Header: slices.Clone(header), Headings: headings}
	for _, r := range rows {
		t.Rows = append(t.Rows, r.cells)
	}
	for column := 0; len(rows) > 0 && column < len(rows[0].measures); column++ {
		first := slices.IndexFunc(rows, func(r row) bool { return r.measures[column] != nil })
		if first < 0 {
			continue
		}
		t.Header = append(t.Header, wordingOf(rows[first].measures[column].GetName()).label)
		for i, r := range rows {
			t.Rows[i] = append(t.Rows[i], render(r.measures[column]))
		}
	}
	if len(t.Header) == len(header) {
		return nil
	}
	return t
}

// barCell draws a measure between 0 and 1.
func barCell(m *accrualv1.Measure) cell {
	bar := plot.Bar{Axis: plot.Axis{Max: 1}}
	bar.Value, bar.Low, bar.High = evaluate.Figures(m)
	return cell{Bar: bar.SVG(), Text: measureCell(m).Text}
}

// result is an evaluation under the name that it has in a table.
type result struct {
	name string
	*accrualv1.Evaluation
}

// classTable has each class and their average, with a column of names if the
// results have them.
func classTable(results []result) *table {
	results = filter(results, func(r result) bool { return evaluate.Find(r.Evaluation, macroNames[0]) != nil })
	header := []string{"Class", "Model"}
	if len(results) == 1 && results[0].name == "" {
		header = header[:1]
	}
	var rows []row
	for _, class := range classes {
		for _, r := range results {
			rows = append(rows, rowOf(r.Evaluation, class.names, []string{class.label, r.name}[:len(header)]...))
		}
	}
	return measureTable(header, len(header), rows, measureCell)
}

func strataBy(e *accrualv1.Evaluation, by string) []*accrualv1.Stratum {
	return filter(e.GetStrata(), func(s *accrualv1.Stratum) bool { return s.GetBy() == by })
}

// gateTable has the errors in each gate's group, and then in a population that
// has those groups in other shares.
func gateTable(e *accrualv1.Evaluation) *table {
	header, expected := []string{"Gate", "Subjects", "Positives", "Share of the population"}, evaluate.Find(e, "expected_error")
	if expected == nil {
		header = header[:3]
	}
	var rows []row
	for _, s := range strataBy(e, evaluate.ByGate) {
		first := []string{s.GetName(), count(s.GetEvaluation().GetSubjects()), count(s.GetEvaluation().GetPositives()), percent(s.GetPopulationShare())}
		rows = append(rows, rowOf(s.GetEvaluation(), errorNames, first[:len(header)]...))
	}
	if len(rows) == 0 {
		return nil
	}
	rows = append(rows, rowOf(e, errorNames, []string{"All", count(e.GetSubjects()), count(e.GetPositives()), ""}[:len(header)]...))
	if expected != nil {
		last := rowOf(nil, errorNames, "Expected in the population", "", "", "")
		last.measures[len(errorNames)-1] = expected
		rows = append(rows, last)
	}
	return measureTable(header, 1, rows, measureCell)
}

// importanceFigure has the features that matter most, with bars.
func importanceFigure(title string, features []*accrualv1.Importance) figure {
	f := figure{Title: title, Table: &table{Header: []string{"Feature", "Mean absolute contribution"}, Headings: 1}}
	features, f.Text = first(features, topFeatures, "features")
	var sizes, coefficients []float64
	for _, feature := range features {
		sizes, coefficients = append(sizes, feature.GetMeanAbsoluteContribution()), append(coefficients, *cmp.Or(feature.Coefficient, new(math.NaN())))
	}
	columns := [][]float64{sizes}
	if slices.ContainsFunc(coefficients, func(v float64) bool { return !math.IsNaN(v) }) {
		f.Table.Header, columns = append(f.Table.Header, "Coefficient"), append(columns, coefficients)
	}
	for i, feature := range features {
		cells := texts(feature.GetFeature())
		for _, values := range columns {
			bar := plot.Bar{Axis: plot.Axis{}.Fit(values, []float64{0}), Value: values[i]}
			if bar.Value < 0 {
				bar.Style = 1
			}
			cells = append(cells, cell{Bar: bar.SVG(), Text: significant(bar.Value)})
		}
		f.Table.Rows = append(f.Table.Rows, cells)
	}
	return f
}

// intervalNote says how an evaluation's figures are to be read.
func intervalNote(e *accrualv1.Evaluation, resampled string) string {
	var notes []string
	if e.GetRuns() > 1 {
		notes = append(notes, fmt.Sprintf("Counts and measures are means over %d test sets.", e.GetRuns()))
	}
	if e.GetResamples() > 0 {
		notes = append(notes, fmt.Sprintf("Under each figure is its 95%% interval, from %s bootstrap resamples of %s. A dash marks a figure that is not defined.", whole(e.GetResamples()), resampled))
	}
	if e.GetMinutesPerChart() > 0 {
		notes = append(notes, fmt.Sprintf("Hours saved assume %g minutes a chart.", e.GetMinutesPerChart()))
	}
	return strings.Join(notes, " ")
}

// targetBlock introduces the measures of targetNames.
func targetBlock(e *accrualv1.Evaluation) block {
	return block{
		Title: "At " + percent(e.GetTargetSensitivity()) + " sensitivity on the test set",
		Text:  "This cutoff is chosen with the test labels in hand. It compares rankings, and promises nothing for new patients.",
	}
}
