package plot

import (
	"math"
	"strconv"

	"github.com/accrual/accrual/internal/dates"
)

// Axis is a scale from Min to Max.
type Axis struct {
	Label string
	// With Min and Max equal, a chart fits them to its series.
	Min, Max float64
	// Log spaces ratios evenly, and leaves out values of 0 and less.
	Log bool
	// Percent writes a share of 0.2 as 20%.
	Percent bool
	// Dates takes values from [Day], and marks months or years.
	Dates bool
}

// shows keeps magnitudes far enough from overflow that spans and steps are finite.
func (a Axis) shows(v float64) bool {
	return math.Abs(v) < 1e100 && (!a.Log || v > 1e-100)
}

// Fit returns the axis with a range that covers the values. Charts that share
// the result can be compared by eye.
func (a Axis) Fit(values ...[]float64) Axis {
	low, high := math.Inf(1), math.Inf(-1)
	for _, list := range values {
		for _, v := range list {
			if a.shows(v) {
				low, high = min(low, v), max(high, v)
			}
		}
	}
	if low > high {
		low, high = 1, 1
	}
	if a.Dates {
		margin := max((high-low)/100, 1)
		a.Min, a.Max = low-margin, high+margin
		return a
	}
	if a.Log {
		margin := max(math.Pow(high/low, 0.05), 1.1)
		a.Min, a.Max = low/margin, high*margin
		return a
	}
	if size := max(math.Abs(low), 1e-90); high-low < size*1e-6 {
		if low == 0 {
			size = 10
		}
		low, high = low-size/10, high+size/10
	}
	step := roundStep(high - low)
	a.Min, a.Max = math.Floor(low/step+1e-9)*step, math.Ceil(high/step-1e-9)*step
	return a
}

// roundStep is 1, 2 or 5 times a power of ten, and divides the span into at most 7.
func roundStep(span float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(span/7)))
	for _, m := range []float64{1, 2, 5} {
		if span/(m*power) <= 7 {
			return m * power
		}
	}
	return 10 * power
}

// place is 0 at Min and 1 at Max, and stops there.
func (a Axis) place(v float64) float64 {
	share := (v - a.Min) / (a.Max - a.Min)
	if a.Log {
		share = math.Log(v/a.Min) / math.Log(a.Max/a.Min)
	}
	if !(share > 0) {
		return 0
	}
	return min(share, 1)
}

func (a Axis) ticks() (ticks []float64) {
	if a.Dates {
		return a.dateTicks()
	}
	if decades := math.Log10(a.Max / a.Min); a.Log && decades >= 0.8 {
		multiples := []float64{1, 2, 5}
		if decades > 2.5 {
			multiples = multiples[:1]
		}
		for e := math.Floor(math.Log10(a.Min)); e < 101; e += math.Ceil(decades / 7) {
			for _, m := range multiples {
				if v := m * math.Pow(10, e); v >= a.Min && v <= a.Max {
					ticks = append(ticks, v)
				}
			}
		}
		return ticks
	}
	step := roundStep(a.Max - a.Min)
	for i := range 9 {
		if v := (math.Ceil(a.Min/step-1e-9) + float64(i)) * step; v <= a.Max+step*1e-9 {
			ticks = append(ticks, v)
		}
	}
	return ticks
}

func (a Axis) tickLabel(v float64) string {
	if a.Dates {
		_, layout := a.calendar()
		return dates.Midnight(int64(v)).Format(layout)
	}
	if a.Percent {
		return strconv.FormatFloat(100*v, 'g', 7, 64) + "%"
	}
	return strconv.FormatFloat(v, 'g', 7, 64)
}
