package evaluate

import (
	"slices"
	"sort"

	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
)

const (
	// curveSteps divides a curve's x axis evenly. Runs can then be averaged, and
	// no point is a subject's.
	curveSteps = 200
	maxBins    = 10
)

// rankingCurves returns the mean curves of the runs that have both classes.
func rankingCurves(rankings []*ranking, patients int) []*accrualv1.Curve {
	roc, pr, workload := evenCurve("roc"), evenCurve("precision_recall"), evenCurve("workload")
	curves := []*accrualv1.Curve{roc, pr, workload}
	ones := slices.Repeat([]uint8{1}, patients)
	var sums running
	var t tally
	var runs float64
	for _, r := range rankings {
		if r.tally(ones, &sums, &t); t.positives == 0 || t.negatives == 0 {
			continue
		}
		runs++
		for i, x := range roc.GetX() {
			roc.Y[i] += r.found(x*t.negatives, 0) / t.positives
			workload.Y[i] += r.found(x*t.total(), 1) / t.positives
			s := r.reach(&sums, enough(t.positives, x))
			pr.Y[i] += float64(s.through) / float64(s.through+s.otherThrough)
		}
	}
	if runs == 0 {
		return nil
	}
	for _, c := range curves {
		for i := range c.Y {
			c.Y[i] /= runs
		}
	}
	roc.X, roc.Y = slices.Insert(roc.X, 0, 0), slices.Insert(roc.Y, 0, 0)
	return curves
}

func evenCurve(name string) *accrualv1.Curve {
	c := &accrualv1.Curve{Name: name, X: make([]float64, curveSteps+1), Y: make([]float64, curveSteps+1)}
	for i := range c.X {
		c.X[i] = float64(i) / curveSteps
	}
	return c
}

// found is how many positives are met, from the highest score down, within a
// budget. A negative costs 1 of it and a positive costs price. Tied subjects
// are met in random order, which on average is a straight line.
func (r *ranking) found(budget, price float64) float64 {
	steps := r.classes[1].steps
	spent := func(s step) float64 { return float64(s.otherThrough) + price*float64(s.through) }
	i := sort.Search(len(steps), func(i int) bool { return spent(steps[i]) > budget+1e-7 })
	var before float64
	if i > 0 {
		before = float64(steps[i-1].through)
	}
	if i == len(steps) {
		return before
	}
	start := float64(steps[i].otherAbove) + price*before
	if budget <= start {
		return before
	}
	return before + (float64(steps[i].through)-before)*(budget-start)/(spent(steps[i])-start)
}

// bin is the subjects of all runs within a range of scores.
type bin struct {
	meanScore, patients float64
	// spans gives its subjects' places in each class of each run.
	spans [][2]struct{ start, end int }
}

func (b *bin) weigh(run int, sums *running) (positives, all float64) {
	var weights [2]float64
	for k, span := range b.spans[run] {
		weights[k] = float64(sums[k][span.end] - sums[k][span.start])
	}
	return weights[1], weights[0] + weights[1]
}

// quantileBins cuts the scores of all runs at their deciles, lowest first. Ties
// stay together, and a bin with too few patients joins its neighbour.
func quantileBins(runs [][]subject, patients int) []bin {
	var pooled []subject
	for _, run := range runs {
		pooled = append(pooled, run...)
	}
	sortByScore(pooled)
	slices.Reverse(pooled)
	var bins []bin
	var floors []float64
	lastBin := make([]uint8, patients)
	var sum, rows, distinct float64
	end := len(pooled)
	for decile := maxBins - 1; decile >= 0; decile-- {
		edge := pooled[decile*(len(pooled)-1)/maxBins].score
		for ; end > 0 && (decile == 0 || pooled[end-1].score > edge); end-- {
			s := pooled[end-1]
			if sum, rows = sum+s.score, rows+1; lastBin[s.patient] != uint8(len(bins)+1) {
				lastBin[s.patient] = uint8(len(bins) + 1)
				distinct++
			}
		}
		if distinct >= FewestPatients && (end == 0 || hasPatients(pooled[:end], FewestPatients)) {
			bins, floors = append(bins, bin{meanScore: sum / rows, patients: distinct}), append(floors, pooled[end].score)
			sum, rows, distinct = 0, 0, 0
		}
	}
	for _, run := range runs {
		var spans [2]struct{ start, end int }
		for i, floor := range floors {
			spans[0].start, spans[1].start = spans[0].end, spans[1].end
			for ; len(run) > 0 && run[0].score >= floor; run = run[1:] {
				spans[int(run[0].label)].end++
			}
			bins[i].spans = append(bins[i].spans, spans)
		}
	}
	slices.Reverse(bins)
	return bins
}

func hasPatients(subjects []subject, want int) bool {
	seen := map[uint32]bool{}
	for _, s := range subjects {
		if seen[s.patient] = true; len(seen) == want {
			return true
		}
	}
	return false
}

func calibrationCurve(bins []bin, estimates []estimate) *accrualv1.Curve {
	c := &accrualv1.Curve{Name: "calibration"}
	for i, b := range bins {
		e := estimates[i]
		e.widen(b.patients, same, same)
		c.X, c.Y, c.Low, c.High = append(c.X, b.meanScore), append(c.Y, e.value), append(c.Low, e.low), append(c.High, e.high)
	}
	return c
}
