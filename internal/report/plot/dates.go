package plot

import (
	"math"
	"time"

	"github.com/accrual/accrual/internal/dates"
)

// Day is a YYYY-MM-DD date's value on an axis of dates, or NaN for other text.
func Day(date string) float64 {
	t, err := time.Parse(time.DateOnly, date)
	if err != nil {
		return math.NaN()
	}
	return float64(dates.DayNumber(t))
}

// calendar returns the months between ticks, or 0 for days, and how a tick is written.
func (a Axis) calendar() (months int, layout string) {
	span := (a.Max - a.Min) / dates.MeanMonth
	if span < 2.5 {
		return 0, time.DateOnly
	}
	for _, step := range []int{1, 2, 3, 6} {
		if span <= 7*float64(step) {
			return step, "Jan 2006"
		}
	}
	return 12 * max(int(roundStep(span/12)), 1), "2006"
}

// dateTicks fall on the first of a month or a year, unless the axis is too short for that.
func (a Axis) dateTicks() (ticks []float64) {
	step, _ := a.calendar()
	start := dates.Midnight(int64(a.Min))
	for i := range 9 {
		v := math.Ceil(a.Min) + float64(i)*math.Ceil((a.Max-a.Min)/5)
		if step > 0 {
			month := ((12*start.Year()+int(start.Month())-1)/step + i) * step
			v = float64(dates.DayNumber(time.Date(0, time.Month(month+1), 1, 0, 0, 0, 0, time.UTC)))
		}
		if v >= a.Min && v <= a.Max {
			ticks = append(ticks, v)
		}
	}
	return ticks
}
