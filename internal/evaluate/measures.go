package evaluate

import (
	"math"

	"gonum.org/v1/gonum/mathext"
)

// scale is how a measure follows from a proportion.
type scale uint8

const (
	noProportion scale = iota
	proportion
	count
	hours
	// F1 is 2p/(1+p), where p is the share that is right among all but the
	// other class's correct ones.
	f1
	// An area is bounded only at 0 and 1, by the pairs of a positive and a
	// negative that share no patient.
	area
)

// needs is what the runs must have for a measure to be given.
type needs uint8

const (
	probabilities needs = 1 << iota
	decisions
)

// definition is a measure of a yes-or-no label.
type definition struct {
	name  string
	needs needs
	scale scale
	// among is the subjects that it is a proportion of.
	among Cells
	value func(t *tally) float64
}

func (t *tally) total() float64 { return t.positives + t.negatives }
func (t *tally) tn() float64    { return t.negatives - t.fp }
func (t *tally) fn() float64    { return t.positives - t.tp }

// counted scales a weight to the group's own size.
func (t *tally) counted(weight float64) float64 {
	if t.subjects == 0 {
		return weight
	}
	return weight * t.subjects / t.total()
}

func (t *tally) reviewAtTarget() float64 { return t.tpAtTarget + t.fpAtTarget }

// definitions begins with the AUC, which is all that a brief evaluation has.
var definitions = []definition{
	{"auc", 0, area, 0, func(t *tally) float64 { return t.auc }},
	{"auprc", 0, area, 0, func(t *tally) float64 { return t.auprc }},
	{"brier", probabilities, noProportion, 0, func(t *tally) float64 { return t.squared / t.total() }},
	{"log_loss", probabilities, noProportion, 0, func(t *tally) float64 { return t.log / t.total() }},
	{"prevalence", 0, proportion, Everyone, func(t *tally) float64 { return t.positives / t.total() }},

	{"sensitivity", decisions, proportion, Positives, func(t *tally) float64 { return t.tp / t.positives }},
	{"specificity", decisions, proportion, Negatives, func(t *tally) float64 { return t.tn() / t.negatives }},
	{"ppv", decisions, proportion, Flagged, func(t *tally) float64 { return t.tp / (t.tp + t.fp) }},
	{"npv", decisions, proportion, Everyone &^ Flagged, func(t *tally) float64 { return t.tn() / (t.tn() + t.fn()) }},
	{"f1", decisions, f1, Everyone &^ TrueNegative, func(t *tally) float64 { return 2 * t.tp / (2*t.tp + t.fp + t.fn()) }},
	{"accuracy", decisions, proportion, Everyone, func(t *tally) float64 { return (t.tp + t.tn()) / t.total() }},
	{"error_rate", decisions, proportion, Everyone, func(t *tally) float64 { return (t.fp + t.fn()) / t.total() }},
	{"true_positives", decisions, count, Everyone, func(t *tally) float64 { return t.counted(t.tp) }},
	{"true_negatives", decisions, count, Everyone, func(t *tally) float64 { return t.counted(t.tn()) }},
	{"false_positives", decisions, count, Everyone, func(t *tally) float64 { return t.counted(t.fp) }},
	{"false_negatives", decisions, count, Everyone, func(t *tally) float64 { return t.counted(t.fn()) }},
	{"false_positive_rate", decisions, proportion, Negatives, func(t *tally) float64 { return t.fp / t.negatives }},
	{"false_negative_rate", decisions, proportion, Positives, func(t *tally) float64 { return t.fn() / t.positives }},
	{"review_share", decisions, proportion, Everyone, func(t *tally) float64 { return (t.tp + t.fp) / t.total() }},
	{"review_count", decisions, count, Everyone, func(t *tally) float64 { return t.counted(t.tp + t.fp) }},
	{"hours_saved", decisions, hours, Everyone, func(t *tally) float64 { return t.counted(t.tn()+t.fn()) * t.hoursPerChart }},

	{"ppv_at_sensitivity", 0, proportion, Positives, func(t *tally) float64 { return t.tpAtTarget / t.reviewAtTarget() }},
	{"review_share_at_sensitivity", 0, proportion, Everyone, func(t *tally) float64 { return t.reviewAtTarget() / t.total() }},
	{"review_count_at_sensitivity", 0, count, Everyone, func(t *tally) float64 { return t.counted(t.reviewAtTarget()) }},
	// The target fixes this one, so a zero is no matter of chance.
	{"eligible_lost_at_sensitivity", 0, noProportion, 0, func(t *tally) float64 { return t.counted(t.positives - t.tpAtTarget) }},
	{"ineligible_spared_at_sensitivity", 0, proportion, Negatives, func(t *tally) float64 { return (t.negatives - t.fpAtTarget) / t.negatives }},
	{"hours_saved_at_sensitivity", 0, hours, Everyone, func(t *tally) float64 { return t.counted(t.total()-t.reviewAtTarget()) * t.hoursPerChart }},

	{"negative_auprc", 0, area, 0, func(t *tally) float64 { return t.negativeAUPRC }},
	{"negative_f1", decisions, f1, Everyone &^ TruePositive, func(t *tally) float64 { return 2 * t.tn() / (2*t.tn() + t.fp + t.fn()) }},
}

// derived lists the measures that are another under a second name, or the mean
// of two others.
var derived = []struct {
	name  string
	parts []string
}{
	{"negative_auc", []string{"auc"}},
	{"negative_recall", []string{"specificity"}},
	{"negative_precision", []string{"npv"}},
	{"negative_specificity", []string{"sensitivity"}},
	{"macro_auc", []string{"auc"}},
	{"macro_auprc", []string{"auprc", "negative_auprc"}},
	{"macro_f1", []string{"f1", "negative_f1"}},
	{"macro_recall", []string{"sensitivity", "specificity"}},
	{"macro_precision", []string{"ppv", "npv"}},
	{"macro_specificity", []string{"sensitivity", "specificity"}},
	{"eligible_lost", []string{"false_negatives"}},
	{"ineligible_spared", []string{"specificity"}},
}

// census counts a group's patients by the set of cells that their subjects fall
// in, over all runs.
type census [Everyone + 1]float64

func takeCensus(g group, patients int) (c census) {
	seen := make([]Cells, patients)
	for _, run := range g.runs {
		for _, s := range run {
			seen[s.patient] |= CellOf(s.label, s.flagged)
		}
	}
	for _, set := range seen {
		c[set]++
	}
	return c
}

// patients counts those with a subject in any of the cells.
func (c *census) patients(among Cells) (n float64) {
	for set, patients := range c {
		if Cells(set)&among != 0 {
			n += patients
		}
	}
	return n
}

// widen corrects an interval that has run into the end of its measure's range.
func (d definition) widen(e *estimate, c *census, subjects, hoursPerChart float64) {
	switch n := c.patients(d.among); d.scale {
	case proportion:
		e.widen(n, same, same)
	case count, hours:
		if d.scale == hours {
			subjects *= hoursPerChart
		}
		e.widen(n, func(v float64) float64 { return v / subjects }, func(p float64) float64 { return p * subjects })
	case f1:
		e.widen(n, func(v float64) float64 { return v / (2 - v) }, func(p float64) float64 { return 2 * p / (1 + p) })
	case area:
		if e.value == 0 || e.value == 1 {
			e.widen(min(c.patients(Positives), c.patients(Negatives)), same, same)
		}
	case noProportion:
	}
}

// widen makes an interval that is missing, or reaches 0 or 1, cover the exact
// (Clopper-Pearson) one for a proportion of that many patients. Resamples of 60
// patients who were all found are all perfect, which 60 patients cannot show.
func (e *estimate) widen(patients float64, toProportion, fromProportion func(float64) float64) {
	const slack = 1e-12
	if math.IsNaN(e.value) || toProportion(e.low) > slack && toProportion(e.high) < 1-slack {
		return
	}
	if math.IsNaN(e.low) {
		e.low, e.high = e.value, e.value
	}
	hits := min(max(toProportion(e.value), 0), 1) * patients
	low := min(e.low, fromProportion(lowerBound(hits, patients, 0.025)))
	high := max(e.high, fromProportion(1-lowerBound(patients-hits, patients, 0.025)))
	e.lowered, e.raised, e.low, e.high = e.low-low, high-e.high, low, high
}

func same(v float64) float64 { return v }

// lowerBound is the proportion under which so many hits have less than that chance.
func lowerBound(hits, trials, chance float64) float64 {
	if hits < 1e-6 {
		return 0
	}
	return mathext.InvRegIncBeta(hits, trials-hits+1, chance)
}
