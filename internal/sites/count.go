package sites

import (
	"math"

	"gonum.org/v1/gonum/mathext"
)

const (
	// Level is the chance that an interval aims to hold.
	Level = 0.9
	tail  = (1 - Level) / 2
	// leastLevel is as far as an interval falls short in order to come closer to Level.
	leastLevel = 0.85
	// Above this mean, one patient more or less hardly changes a chance.
	smoothMean = 300
)

// gap is log E[X] − E[log X] for a gamma X of this shape, to within 2%. The gaps
// of independent factors add, and the gamma nearest their product has the sum.
func gap(shape float64) float64 { return (3*shape + 1) / (shape * (6*shape + 1)) }

// shapeOf is the inverse of gap.
func shapeOf(gap float64) float64 { return (3 - gap + math.Sqrt((gap-3)*(gap-3)+24*gap)) / (12 * gap) }

// count is a negative binomial: Poisson, with a mean that is gamma.
type count struct{ mean, shape float64 }

// atMost is the chance of n or fewer.
func (c count) atMost(n float64) float64 {
	if c.mean == 0 {
		return 1
	}
	return mathext.RegIncBeta(c.shape, n+1, c.shape/(c.shape+c.mean))
}

// interval leaves at most 5% below it, and ends where its chance is nearest 90%.
// Equal tails would hold far more, since a small count's chance of 0 alone passes 5%.
func (c count) interval() (low, high float64) {
	if !(c.mean > 0) {
		return 0, 0
	}
	if c.mean > smoothMean {
		shape := 1 / (1/c.shape + 1/c.mean)
		quantile := func(p float64) float64 {
			return min(math.Round(mathext.GammaIncRegInv(shape, p)/shape*min(c.mean, math.MaxFloat64)), math.MaxFloat64)
		}
		return quantile(tail), quantile(1 - tail)
	}
	odds := c.mean / (c.mean + c.shape)
	chance := math.Exp(-c.shape * math.Log1p(c.mean/c.shape))
	next := func(n float64) { chance *= odds * (c.shape + n) / (n + 1) }
	for below := chance; below <= tail; below += chance {
		next(low)
		low++
	}
	high = low
	for held := chance; held < Level; held += chance {
		if next(high); held >= leastLevel && Level-held < held+chance-Level {
			break
		}
		high++
	}
	return low, high
}
