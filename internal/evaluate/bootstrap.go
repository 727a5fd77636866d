package evaluate

import (
	"context"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync/atomic"

	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/internal/numeric"
	"github.com/accrual/accrual/internal/numeric/parallel"
)

// A statistic fills in figures from how often each patient was drawn, with NaN
// for one that is not defined. It may keep buffers: one goroutine calls it.
type statistic func(weights []uint8, figures []float64)

// estimate is a figure, its values in the resamples and its interval. Any of
// them may be NaN.
type estimate struct {
	value, low, high float64
	draws            []float64
	// lowered and raised are how far an exact bound moved the interval's ends.
	lowered, raised float64
}

// bootstrap estimates each of a statistic's figures. A resample has its own
// seed, so the results do not depend on which core draws it.
func bootstrap(ctx context.Context, patients, figures int, o Options, newStatistic func() statistic) ([]estimate, error) {
	estimates := make([]estimate, figures)
	observed := make([]float64, figures)
	newStatistic()(slices.Repeat([]uint8{1}, patients), observed)
	for i, v := range observed {
		estimates[i] = estimate{value: v, draws: make([]float64, o.Resamples)}
	}
	seeds, source := make([]rand.PCG, o.Resamples), rand.NewPCG(o.Seed, 0x9e3779b97f4a7c15)
	for i := range seeds {
		seeds[i].Seed(source.Uint64(), source.Uint64())
	}
	// A batch keeps two cores from writing draws to one cache line.
	const batch = 8
	var next atomic.Int64
	parallel.For(min(runtime.GOMAXPROCS(0), (o.Resamples+batch-1)/batch), func(int) {
		compute, weights, values := newStatistic(), make([]uint8, patients), make([]float64, figures)
		for first := 0; first < o.Resamples && ctx.Err() == nil; {
			first = int(next.Add(batch)) - batch
			for b := first; b < min(first+batch, o.Resamples); b++ {
				resample(seeds[b], weights)
				compute(weights, values)
				for i, v := range values {
					estimates[i].draws[b] = v
				}
			}
		}
	})
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	for i := range estimates {
		if patients == 1 {
			estimates[i].draws = nil // Each resample is the sample.
		}
		estimates[i].setInterval()
	}
	return estimates, nil
}

// resample draws as many patients as there are, with replacement. The chance
// that one is drawn 256 times is under 1 in 256 factorial.
func resample(source rand.PCG, weights []uint8) {
	clear(weights)
	n := uint64(len(weights))
	for range n / 2 {
		bits := source.Uint64()
		weights[(bits>>32)*n>>32]++
		weights[(bits&math.MaxUint32)*n>>32]++
	}
	if n%2 == 1 {
		weights[(source.Uint64()>>32)*n>>32]++
	}
}

// setInterval takes the percentiles of the draws that are defined. A figure
// that rests on one patient is undefined in a third of them, and gets no
// interval: the rest could not show how patients differ.
func (e *estimate) setInterval() {
	e.low, e.high = math.NaN(), math.NaN()
	defined := slices.DeleteFunc(slices.Clone(e.draws), math.IsNaN)
	if len(defined) > 0 && 5*len(defined) > 4*len(e.draws) && !math.IsNaN(e.value) {
		slices.Sort(defined)
		e.low, e.high = numeric.Quantile(defined, 0.025), numeric.Quantile(defined, 0.975)
	}
}

// weightedSum estimates a sum of figures. It is widened as its parts were.
func weightedSum(parts []estimate, weights []float64) estimate {
	sum := estimate{draws: make([]float64, len(parts[0].draws))}
	for i, part := range parts {
		sum.value += weights[i] * part.value
		sum.lowered += weights[i] * part.lowered
		sum.raised += weights[i] * part.raised
		for b, v := range part.draws {
			sum.draws[b] += weights[i] * v
		}
	}
	sum.setInterval()
	sum.low, sum.high = max(sum.low-sum.lowered, 0), min(sum.high+sum.raised, 1)
	return sum
}

func (e estimate) measure(name string) *accrualv1.Measure {
	optional := func(v float64) *float64 {
		if !finite(v) {
			return nil
		}
		return &v
	}
	return &accrualv1.Measure{Name: name, Value: optional(e.value), Low: optional(e.low), High: optional(e.high)}
}

// means averages figures over the runs in which they are defined.
type means struct{ sums, counts []float64 }

func newMeans(figures int) means {
	return means{make([]float64, figures), make([]float64, figures)}
}

func (m means) add(figure int, v float64) {
	if !math.IsNaN(v) {
		m.sums[figure] += v
		m.counts[figure]++
	}
}

// flush writes the means, starts afresh, and returns what is left of figures.
func (m means) flush(figures []float64) []float64 {
	for i, sum := range m.sums {
		figures[i] = sum / m.counts[i]
	}
	clear(m.sums)
	clear(m.counts)
	return figures[len(m.sums):]
}
