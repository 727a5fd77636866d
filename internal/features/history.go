package features

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/internal/dates"
	"github.com/accrual/accrual/internal/recipe"
)

// NewSite is the code of the warning on a site with no study that had ended.
const NewSite = "new_site"

const (
	// maxMonths bounds the length of an earlier study.
	maxMonths = 1200
	// minMonths keeps a rate finite.
	minMonths = 0.001
	// halfLife is the days in which a study's weight in an EWMA halves.
	halfLife = 12 * dates.MeanMonth
)

// Ended returns the day on which a site's enrolment was over: whole months by the
// calendar, and their fraction to the nearest day. It is never the opening day, so
// no study is its own history. A month or a year opens on its first day.
func Ended(opened dates.Date, months float64) dates.Date {
	if opened == 0 || !(months <= maxMonths) {
		return dates.Never
	}
	end := ended(midnight(opened), max(months, 0))
	return min(dates.Of(end.Year(), int(end.Month()), end.Day()), dates.Never)
}

func ended(opened time.Time, months float64) time.Time {
	whole, fraction := math.Modf(months)
	days := math.Round(fraction * dates.MeanMonth)
	if whole == 0 {
		days = max(days, 1)
	}
	return dates.AddMonths(opened, int(whole)).Add(time.Duration(days) * 24 * time.Hour)
}

func midnight(d dates.Date) time.Time {
	t, _ := time.Parse(time.DateOnly, d.First().String())
	return t
}

// historyColumn is one window of a history feature.
type historyColumn struct {
	column, yearsAgo int
	of               func(*earlier) float64
	value            recipe.Value
	window           dates.Window
}

var measures = map[string]func(*earlier) float64{
	recipe.Enrolled: func(e *earlier) float64 { return e.enrolled },
	recipe.Rate:     func(e *earlier) float64 { return e.enrolled / e.months },
	recipe.Rank:     func(e *earlier) float64 { return e.rank },
	recipe.Months:   func(e *earlier) float64 { return e.months },
	recipe.Studies:  func(*earlier) float64 { return 1 },
}

// layOutHistory returns the column that follows the feature's.
func (p *Plan) layOutHistory(f *recipe.Feature, column int) int {
	p.needs.History = true
	windows := f.Windows
	if len(windows) == 0 {
		windows = []dates.Window{{}}
	}
	for i, w := range windows {
		p.history = append(p.history, historyColumn{column + i, f.YearsAgo, measures[f.History], f.Value, w})
	}
	return column + len(windows)
}

// earlier is a study that ran from one day up to another.
type earlier struct {
	from, to               int64
	months, enrolled, rank float64
}

// history is one site's studies. It is reused from site to site.
type history struct {
	opened dates.Date
	start  time.Time
	// ended holds those that were over at opening, in the order of their ends.
	ended   []earlier
	studies map[string]int
	values  []float64
}

func (h *history) read(entries []*accrualv1.Enrolment, opened dates.Date) error {
	if opened == 0 {
		return errors.New("opened is empty, and the model reads the site's history up to that date: give it as YYYY-MM-DD")
	}
	h.opened, h.start, h.ended = opened.First(), midnight(opened), h.ended[:0]
	// Clearing a map takes as long as it ever was large.
	if h.studies == nil || len(h.studies) > 256 {
		h.studies = map[string]int{}
	}
	clear(h.studies)
	for i, m := range entries {
		e, err := readEnrolment(m)
		if err != nil {
			return fmt.Errorf("history[%d].%w", i, err)
		}
		if first, ok := h.studies[m.GetStudy()]; ok && m.GetStudy() != "" {
			return fmt.Errorf("history[%d] has the study of history[%d]: send each study once", i, first)
		}
		if h.studies[m.GetStudy()] = i; e.to <= dates.DayNumber(h.start) {
			h.ended = append(h.ended, e)
		}
	}
	// The order is total, so that not even rounding depends on the message's.
	slices.SortFunc(h.ended, func(a, b earlier) int {
		if a.to != b.to {
			return cmp.Compare(a.to, b.to)
		}
		return cmp.Or(cmp.Compare(a.from, b.from), cmp.Compare(a.months, b.months), cmp.Compare(a.enrolled, b.enrolled), cmp.Compare(a.rank, b.rank))
	})
	return nil
}

func readEnrolment(m *accrualv1.Enrolment) (earlier, error) {
	e := earlier{months: m.GetMonths(), enrolled: float64(m.GetEnrolled()), rank: math.NaN()}
	opened, ok := parseDate(m.GetOpened())
	switch {
	case !ok || opened == 0:
		return e, fmt.Errorf("opened %w", errDate)
	case !ValidMonths(e.months):
		return e, fmt.Errorf("months %w", ErrLength)
	case m.Rank != nil:
		if e.rank = m.GetRank(); !(e.rank >= 0 && e.rank <= 1) {
			return e, errors.New("rank is not from 0 to 1: correct it, or leave it unset")
		}
	}
	start := midnight(opened)
	e.from, e.to = dates.DayNumber(start), dates.DayNumber(ended(start, e.months))
	return e, nil
}

// ValidMonths reports whether a site can have enrolled for so long.
func ValidMonths(months float64) bool { return months >= minMonths && months <= maxMonths }

// ErrLength is the cause of a fault in a study's months. Its text follows the value.
var ErrLength = fmt.Errorf("is not a length of enrolment: give months from %v to %d", minMonths, maxMonths)

func (h *history) value(c *historyColumn) float64 {
	if c.yearsAgo > 0 {
		return h.inYear(c)
	}
	studies := h.ended
	if !c.window.All() {
		first, _ := slices.BinarySearchFunc(studies, dates.DayNumber(midnight(c.window.Start(h.opened))), func(e earlier, day int64) int { return cmp.Compare(e.to, day) })
		studies = studies[first:]
	}
	h.values = h.values[:0]
	var sum, weights float64
	var latest int64
	for i := range slices.Backward(studies) {
		v, weight := c.of(&studies[i]), 1.0
		if math.IsNaN(v) {
			continue
		}
		// Weights run from the latest study, so that they cannot all underflow.
		if h.values = append(h.values, v); len(h.values) == 1 {
			latest = studies[i].to
		} else if c.value == recipe.EWMA {
			weight = math.Exp2(float64(studies[i].to-latest) / halfLife)
		}
		sum, weights = sum+float64(weight*v), weights+weight
	}
	switch n := len(h.values); {
	case c.value == recipe.Present:
		return min(float64(n), 1)
	case c.value == recipe.Sum:
		return sum
	case n == 0:
		return math.NaN()
	case c.value == recipe.EWMA:
		return sum / weights
	default:
		slices.Sort(h.values)
		return (h.values[(n-1)/2] + h.values[n/2]) / 2
	}
}

// inYear spreads each study evenly over its days.
func (h *history) inYear(c *historyColumn) (sum float64) {
	if len(h.ended) == 0 {
		return 0
	}
	from, to := dates.DayNumber(dates.AddMonths(h.start, -12*c.yearsAgo)), dates.DayNumber(dates.AddMonths(h.start, -12*(c.yearsAgo-1)))
	for i := range h.ended {
		if e := &h.ended[i]; e.to > from && e.from < to {
			sum += c.of(e) * float64(min(e.to, to)-max(e.from, from)) / float64(e.to-e.from)
		}
	}
	return sum
}
