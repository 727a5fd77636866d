package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/internal/evaluate"
)

// Assessment writes one model's results as an HTML page.
func Assessment(w io.Writer, a *accrualv1.Assessment) error {
	e := a.GetEvaluation()
	p := page{
		Title:    strings.TrimSpace("Evaluation of " + cmp.Or(a.GetModel().GetName(), "a model") + " " + a.GetModel().GetVersion()),
		Warnings: a.GetWarnings(),
		Lead:     []string{a.GetMethod(), strings.TrimSpace(headcount(e) + " " + intervalNote(e, "patients"))},
	}
	if digest := a.GetModel().GetDigest(); digest != "" {
		p.Lead = append(p.Lead, "Model "+digest)
	}
	if !isNumeric(e) {
		p.Sections = append(p.Sections, cutoffSection(a.GetCutoff(), e))
	}
	p.Sections = append(p.Sections, measuresSection(e), plotsSection(a), importanceSection(a), strataSection(e))
	return p.write(w)
}

func isNumeric(e *accrualv1.Evaluation) bool {
	return evaluate.Find(e, evaluate.NumericMeasures[0]) != nil
}

func headcount(e *accrualv1.Evaluation) string {
	text := "Subjects tested: " + count(e.GetSubjects()) + "."
	if e.GetPatients() != e.GetSubjects() {
		text += " Patients: " + count(e.GetPatients()) + "."
	}
	if !isNumeric(e) {
		text += " Positive labels: " + count(e.GetPositives()) + "."
	}
	return text
}

var cutoffMethods = map[string]string{
	"certified": "It was chosen on held-out scores, with a margin for chance.",
	"paper":     "It just reached the target on held-out scores, with no margin for chance.",
	"f1":        "It gave the best F1 on held-out scores.",
	"given":     "The recipe gives it.",
}

func cutoffSection(c *accrualv1.Cutoff, e *accrualv1.Evaluation) section {
	s := section{Title: "What the cutoff vouches for", Absent: "The model has no cutoff, so it vouches for no sensitivity."}
	if c == nil {
		return s
	}
	say := func(format string, args ...any) {
		s.Blocks = append(s.Blocks, block{Text: fmt.Sprintf(format, args...)})
	}
	say("The cutoff is a score of %s. %s", significant(c.GetScore()), cutoffMethods[c.GetMethod()])
	if c.CertifiedSensitivity == nil {
		say("No sensitivity is certified for it.")
	} else {
		say("With 95%% confidence, it finds at least %s of the eligible among new patients who are in its cohort and like the training ones. "+
			"Held-out positive patients behind that figure: %s. It does not carry over to another hospital.",
			evaluate.AtLeast(c.GetCertifiedSensitivity()), whole(c.GetPositives()))
	}
	switch {
	case c.Target == nil:
	case c.GetCertifiedSensitivity() >= c.GetTarget():
		say("That meets the target of %s.", percent(c.GetTarget()))
	case c.GetPositivesNeeded() > c.GetPositives():
		say("The target of %s is not certified. That takes %s positive patients, which is %s more.",
			percent(c.GetTarget()), whole(c.GetPositivesNeeded()), whole(c.GetPositivesNeeded()-c.GetPositives()))
	default:
		say("The target of %s is not certified.", percent(c.GetTarget()))
	}
	if _, _, high := evaluate.Figures(evaluate.Find(e, "sensitivity")); high < c.GetCertifiedSensitivity() {
		say("On these subjects its sensitivity is clearly lower, at %s. Certify it again on patients like them.",
			measureCell(evaluate.Find(e, "sensitivity")).Text)
	}
	return s
}

func measuresSection(e *accrualv1.Evaluation) section {
	shown := map[string]bool{"expected_error": true}
	line := func(names ...string) *table {
		for _, name := range names {
			shown[name] = true
		}
		return measureTable(nil, 0, []row{rowOf(e, names)}, measureCell)
	}
	blocks := slices.Concat(
		block{Title: "Scores"}.withTable(line(append([]string{"auc", "auprc", "brier", "log_loss", "prevalence"}, evaluate.NumericMeasures...)...)),
		block{Title: "At the model's own decisions"}.withTable(line(workloadNames...)),
		block{}.withTable(line(append([]string{"npv", "accuracy", "true_positives", "true_negatives"}, errorNames...)...)),
		targetBlock(e).withTable(line(targetNames...)),
		block{Title: "Each class as the target"}.withTable(classTable([]result{{"", e}})),
	)
	for _, class := range classes {
		line(class.names...)
	}
	var others []string
	for _, m := range e.GetMeasures() {
		if !shown[m.GetName()] {
			others = append(others, m.GetName())
		}
	}
	blocks = append(blocks, block{Title: "Other measures"}.withTable(line(others...))...)
	return section{"Measures", blocks, "There are no measures."}
}

func plotsSection(a *accrualv1.Assessment) section {
	e, s := a.GetEvaluation(), section{Title: "Plots"}
	var second []figure
	if !isNumeric(e) {
		s.Blocks = []block{{
			Text:    "The grey line is chance. A dot marks the model's own decisions, where it makes them.",
			Figures: curveFigures([]contender{{result: result{"", e}}}),
		}}
		second = append(second, calibrationFigure(e))
	}
	learning := figure{Title: "Learning curve", Text: "Not drawn: the model was not trained at several sizes."}
	if points := a.GetLearningCurve(); len(points) > 1 {
		first, last := points[0], points[len(points)-1]
		learning.Chart, learning.Text = learningChart(learning.Title, first, learningSeries("", 0, points)), "A curve that still rises would gain from more labels."
		if !isNumeric(e) {
			learning.Text += fmt.Sprintf(" The training sets hold from %s to %s positives.", count(first.GetPositives()), count(last.GetPositives()))
		}
	}
	s.Blocks = append(s.Blocks, block{Figures: append(second, learning)})
	return s
}

const importanceNote = "A contribution is how far a feature moves a subject's score, on the scale of the model's explanations. A coefficient applies to the feature as the model scales it."

func importanceSection(a *accrualv1.Assessment) section {
	s := section{Title: "Importance", Absent: "No importance was computed for this model."}
	if len(a.GetImportance()) > 0 {
		s.Blocks = []block{{Text: importanceNote, Figures: []figure{importanceFigure("", a.GetImportance())}}}
	}
	return s
}

var strataTitles = map[string]string{"sex": "sex", "age": "age group", evaluate.ByGate: "gate", "decided_by": "what decided"}

func strataSection(e *accrualv1.Evaluation) section {
	s, bys := section{Title: "Results by group"}, []string{"sex", "age", evaluate.ByGate}
	for _, stratum := range e.GetStrata() {
		if !slices.Contains(bys, stratum.GetBy()) {
			bys = append(bys, stratum.GetBy())
		}
	}
	header := []string{"Group", "Subjects", "Positives"}
	if isNumeric(e) {
		header = header[:2]
	}
	names := append([]string{"auc", "auprc", "brier", "sensitivity", "specificity", "ppv", "review_share", "eligible_lost"}, evaluate.NumericMeasures...)
	for _, by := range bys {
		var rows []row
		for _, stratum := range strataBy(e, by) {
			part := stratum.GetEvaluation()
			rows = append(rows, rowOf(part, names, []string{stratum.GetName(), count(part.GetSubjects()), count(part.GetPositives())}[:len(header)]...))
		}
		word := cmp.Or(strataTitles[by], by)
		b := block{Title: "By " + word, Table: measureTable(header, 1, rows, measureCell)}
		if by == evaluate.ByGate {
			b.Table = cmp.Or(gateTable(e), b.Table)
		}
		if b.Table == nil {
			b.Text = "These subjects were not divided by " + word + "."
		}
		s.Blocks = append(s.Blocks, b)
	}
	return s
}
