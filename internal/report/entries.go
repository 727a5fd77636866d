package report

import (
	"slices"
	"strings"

	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/internal/report/plot"
)

// entry is a comparison's entry, with its names and its place in the charts.
type entry struct {
	*accrualv1.ComparisonEntry
	// name tells it from the others on the same cohorts.
	name string
	// pair names its cohorts.
	pair string
	// Its line is its recipe and first variant. Its other variants are its panel.
	line, panel string
	style       plot.Style
}

func (e entry) evaluation() *accrualv1.Evaluation { return e.GetAssessment().GetEvaluation() }

// ported reports whether it learnt at one cohort and was tested at another.
func (e entry) ported() bool {
	return !e.GetBaseline() && e.GetTrainedOn() != "" && e.GetTrainedOn() != e.GetTestedOn()
}

func variantNames(variants []*accrualv1.Variant) string {
	var names []string
	for _, v := range variants {
		names = append(names, v.GetAxis()+": "+v.GetName())
	}
	return strings.Join(names, ", ")
}

// nameEntries lists the models and then the baselines. A baseline learns
// nothing, so it is listed once for each cohort that it was tested on.
func nameEntries(c *accrualv1.Comparison) (entries []entry) {
	models := filter(c.GetEntries(), func(e *accrualv1.ComparisonEntry) bool { return !e.GetBaseline() })
	oneRecipe := len(groupBy(models, (*accrualv1.ComparisonEntry).GetRecipe)) == 1
	styles := map[string]plot.Style{}
	for _, given := range append(models, filter(c.GetEntries(), (*accrualv1.ComparisonEntry).GetBaseline)...) {
		e, recipe, variants := entry{ComparisonEntry: given, pair: given.GetTestedOn()}, given.GetRecipe(), given.GetVariants()
		first := min(len(variants), 1)
		switch {
		case e.GetBaseline():
			recipe, first = recipe+" (baseline)", len(variants)
		case oneRecipe && first > 0:
			recipe = ""
		}
		e.name, e.line, e.panel = join(", ", recipe, variantNames(variants)), join(", ", recipe, variantNames(variants[:first])), variantNames(variants[first:])
		if e.ported() {
			e.pair = e.GetTrainedOn() + " → " + e.GetTestedOn()
		}
		if e.GetBaseline() && slices.ContainsFunc(entries, func(other entry) bool { return other.name == e.name && other.pair == e.pair }) {
			continue
		}
		if _, seen := styles[e.line]; !seen {
			styles[e.line] = plot.Style(len(styles))
		}
		e.style = styles[e.line]
		entries = append(entries, e)
	}
	return entries
}

// withBaselines adds, to models tested on one cohort, the baselines tested there.
func withBaselines(models, all []entry) []entry {
	return slices.Concat(models, filter(all, func(e entry) bool { return e.GetBaseline() && e.GetTestedOn() == models[0].GetTestedOn() }))
}

func byPair(entries []entry) [][]entry {
	return groupBy(entries, func(e entry) string { return e.pair })
}

func byPanel(entries []entry) [][]entry {
	return groupBy(entries, func(e entry) [2]string { return [2]string{e.pair, e.panel} })
}

// sharedName names entries of one recipe by the variants that they all have.
func sharedName(entries []entry) string {
	shared := filter(entries[0].GetVariants(), func(v *accrualv1.Variant) bool {
		return !slices.ContainsFunc(entries, func(e entry) bool {
			return !slices.ContainsFunc(e.GetVariants(), func(w *accrualv1.Variant) bool { return w.GetAxis() == v.GetAxis() && w.GetName() == v.GetName() })
		})
	})
	return join(", ", entries[0].GetRecipe(), variantNames(shared))
}
