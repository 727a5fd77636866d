package report

import (
	"fmt"
	"slices"

	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/internal/evaluate"
)

// significance is the p under which a paired test shows a difference.
const significance = 0.05

// verdict is a sentence on how the model did beside a baseline.
type verdict struct {
	text string
	wins bool
}

// verdicts judges a test's last result, by its errors and by its ranking.
func verdicts(t *accrualv1.SiteTest) (all []verdict) {
	if len(t.GetResults()) == 0 {
		return nil
	}
	model := t.GetResults()[len(t.GetResults())-1]
	for _, b := range filter(t.GetResults(), func(r *accrualv1.SiteResult) bool { return r.GetBaseline() && r != model }) {
		say := func(wins bool, format string, args ...any) {
			verb := "does not beat"
			if wins {
				verb = "beats"
			}
			all = append(all, verdict{fmt.Sprintf("The model %s the baseline “%s” ", verb, b.GetName()) + fmt.Sprintf(format, args...), wins})
		}
		both := func(name string) (ours, theirs float64) {
			ours, _, _ = evaluate.Figures(evaluate.Find(model.GetTest(), name))
			theirs, _, _ = evaluate.Figures(evaluate.Find(b.GetTest(), name))
			return ours, theirs
		}
		ours, theirs := both("mae")
		errors := "MAE " + significant(ours) + " against " + significant(theirs)
		switch paired := pairedTest(model, b.GetName()); {
		case paired == nil && ours >= theirs:
			say(false, "on absolute error (%s).", errors)
		case paired == nil:
		case paired.GetDifference() < 0 && !(paired.GetP() < significance):
			say(false, "on absolute error by more than chance (%s, %s).", errors, pValue(paired.GetP()))
		default:
			say(paired.GetDifference() < 0, "on absolute error (%s, %s).", errors, pValue(paired.GetP()))
		}
		if ours, theirs := both("spearman"); ours <= theirs {
			say(false, "at ranking (Spearman correlation %s against %s).", decimal(ours), decimal(theirs))
		}
	}
	return all
}

// Verdicts says how a model of sites did beside each baseline, in its first test.
func Verdicts(v *accrualv1.SiteValidation) (all []*accrualv1.BaselineVerdict) {
	for _, test := range v.GetTests()[:min(1, len(v.GetTests()))] {
		for _, found := range verdicts(test) {
			all = append(all, &accrualv1.BaselineVerdict{Sentence: found.text, Beats: found.wins})
		}
	}
	return all
}

func unbeaten(v *accrualv1.SiteValidation) (warnings []string) {
	for _, test := range v.GetTests() {
		for _, lost := range filter(verdicts(test), func(v verdict) bool { return !v.wins }) {
			warnings = append(warnings, testTitle(test)+": t"+lost.text[1:])
		}
	}
	return warnings
}

func pairedTest(r *accrualv1.SiteResult, against string) *accrualv1.PairedTest {
	if i := slices.IndexFunc(r.GetErrors(), func(t *accrualv1.PairedTest) bool { return t.GetAgainst() == against }); i >= 0 {
		return r.GetErrors()[i]
	}
	return nil
}
