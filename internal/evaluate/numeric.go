package evaluate

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/internal/numeric"
)

// NumericMeasures begins with the measure that a brief evaluation has.
var NumericMeasures = []string{"spearman", "r2", "rmse", "mae", "top_30_auc", "bottom_30_auc"}

// Numeric evaluates predictions of counts or other numbers, over runs and
// resamples as [Binary] does.
func Numeric(ctx context.Context, runs []Run, o Options) (*accrualv1.Evaluation, error) {
	if err := o.settle(); err != nil {
		return nil, err
	}
	if err := checkRuns(runs, checkNumeric); err != nil {
		return nil, err
	}
	names := NumericMeasures
	if o.Brief {
		names = names[:1]
	}
	groups, patients := divide(runs, o)
	pairings := make([][]pairing, len(groups))
	for i, g := range groups {
		for _, subjects := range g.runs {
			if len(subjects) > 0 {
				pairings[i] = append(pairings[i], pair(subjects))
			}
		}
	}
	estimates, err := bootstrap(ctx, patients, len(groups)*len(names), o, func() statistic {
		var byLabel, byScore []float64
		mean := newMeans(len(names))
		return func(weights []uint8, figures []float64) {
			for _, ofGroup := range pairings {
				for _, p := range ofGroup {
					values := p.measure(weights, &byLabel, &byScore)
					for i := range names {
						mean.add(i, values[i])
					}
				}
				figures = mean.flush(figures)
			}
		}
	})
	if err != nil {
		return nil, err
	}
	for i, e := range estimates {
		result := groups[i/len(names)].result
		result.Measures = append(result.Measures, e.measure(names[i%len(names)]))
	}
	return nest(groups), nil
}

func checkNumeric(label, score float64) error {
	if !finite(label) || !finite(score) {
		return errors.New("the label or the score is not a finite number")
	}
	return nil
}

// pairing is one run's subjects in one group. A level numbers the distinct
// labels, or scores, from the lowest.
type pairing struct {
	rows []paired
	// labels holds each level's label, less the median, which keeps the sum of
	// squares exact for labels far from 0.
	labels      []float64
	scoreLevels int
	// The bottom group is the label levels under bottom, and the top group those
	// from top on.
	bottom, top int
}

type paired struct {
	patient, labelLevel, scoreLevel uint32
	residual                        float64
}

func pair(subjects []subject) pairing {
	labels := make([]float64, len(subjects))
	for i, s := range subjects {
		labels[i] = s.label
	}
	slices.Sort(labels)
	low, median, high := numeric.Quantile(labels, 0.3), numeric.Quantile(labels, 0.5), numeric.Quantile(labels, 0.7)
	p := pairing{labels: slices.Compact(labels)}
	for i, s := range slices.Backward(subjects) {
		if i == len(subjects)-1 || s.score != subjects[i+1].score {
			p.scoreLevels++
		}
		level, _ := slices.BinarySearch(p.labels, s.label)
		p.rows = append(p.rows, paired{s.patient, uint32(level), uint32(p.scoreLevels - 1), s.label - s.score})
	}
	// Ties join the group, unless it would then be everyone.
	p.top, _ = slices.BinarySearch(p.labels, high)
	p.bottom, _ = slices.BinarySearchFunc(p.labels, low, func(label, low float64) int { return cmp.Or(cmp.Compare(label, low), -1) })
	p.top, p.bottom = max(p.top, 1), min(p.bottom, len(p.labels)-1)
	for i := range p.labels {
		p.labels[i] -= median
	}
	return p
}

// measure returns a resample's values in the order of NumericMeasures.
func (p *pairing) measure(weights []uint8, labelBuffer, scoreBuffer *[]float64) [6]float64 {
	byLabel, byScore := zeros(labelBuffer, len(p.labels)), zeros(scoreBuffer, p.scoreLevels)
	var n, squared, absolute float64
	for _, r := range p.rows {
		w := asFloat[weights[r.patient]]
		byLabel[r.labelLevel] += w
		byScore[r.scoreLevel] += w
		n, squared, absolute = n+w, squared+w*r.residual*r.residual, absolute+w*math.Abs(r.residual)
	}
	var sum, sumOfSquares, nTop, nBottom float64
	for level, w := range byLabel {
		sum, sumOfSquares = sum+w*p.labels[level], sumOfSquares+w*p.labels[level]*p.labels[level]
		if level >= p.top {
			nTop += w
		}
		if level < p.bottom {
			nBottom += w
		}
	}
	labelSpread, scoreSpread := centreRanks(byLabel, n), centreRanks(byScore, n)
	var product, topRanks, bottomRanks float64
	for _, r := range p.rows {
		rank := asFloat[weights[r.patient]] * byScore[r.scoreLevel]
		product += rank * byLabel[r.labelLevel]
		if int(r.labelLevel) >= p.top {
			topRanks += rank
		}
		if int(r.labelLevel) < p.bottom {
			bottomRanks += rank
		}
	}
	r2 := math.NaN()
	if labelSpread > 0 {
		r2 = 1 - squared/(sumOfSquares-sum*sum/n)
	}
	// Ranks are halves, so their sums are exact: with one class, an AUC is 0/0.
	return [6]float64{
		product / math.Sqrt(labelSpread*scoreSpread), r2, math.Sqrt(squared / n), absolute / n,
		0.5 + topRanks/(nTop*(n-nTop)), 0.5 - bottomRanks/(nBottom*(n-nBottom)),
	}
}

// centreRanks turns each level's weight into its mid-rank less the mean rank,
// and returns their weighted sum of squares.
func centreRanks(levels []float64, n float64) (spread float64) {
	below := -n / 2
	for i, w := range levels {
		rank := below + w/2
		levels[i], below, spread = rank, below+w, spread+w*rank*rank
	}
	return spread
}

func zeros(buffer *[]float64, n int) []float64 {
	*buffer = slices.Grow((*buffer)[:0], n)[:n]
	clear(*buffer)
	return *buffer
}
