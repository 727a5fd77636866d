package sites

import (
	"cmp"
	"math"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/internal/dates"
	"github.com/accrual/accrual/internal/fault"
)

// MaxSites is the most sites in one forecast.
const MaxSites = 100_000

const (
	// maxMonths is how far a forecast looks. What comes later counts as never.
	maxMonths   = 1200
	maxRate     = 1e6
	maxEnrolled = 1e9
	lastYear    = 9000

	defaultConfidence = 0.8
	// maxConfidence leaves enough simulated futures on its far side to measure it.
	maxConfidence = 0.99
)

// Planned is a site that a trial would open, or has.
type Planned struct {
	Site   string
	Opened dates.Date
	// Months is 0 for a site that enrols until the trial fills.
	Months float64
	// Rate is the model's patients a month. Evidence is as in [Observation].
	Rate, Evidence float64
	// Enrolled is its count at the options' as_of, or -1 when none is given.
	Enrolled int
}

// PlannedOf takes all but the rate and the evidence, which are a model's to give.
func PlannedOf(s *accrualv1.Site) Planned {
	p := Planned{Site: s.GetId(), Opened: dates.ISO(strings.TrimSpace(s.GetOpened())).First(), Months: s.GetMonths(), Enrolled: -1}
	if s.Enrolled != nil {
		p.Enrolled = int(s.GetEnrolled())
	}
	return p
}

// Check finds the faults of a forecast's request that no model would mend, so that
// none is trained in vain.
func Check(sites []*accrualv1.Site, o *accrualv1.ForecastOptions) error {
	planned := make([]Planned, len(sites))
	for i, s := range sites {
		planned[i] = PlannedOf(s)
	}
	_, err := Spread{}.newPlan(planned, o)
	return err
}

// plan is a checked request. Its times are days since 1970, so a day runs from
// its number to the next, and a deadline or an as-of date stands for its day's end.
type plan struct {
	options *accrualv1.ForecastOptions
	sites   []site
	// start is as_of, or else the first opening. Nothing before it is simulated, nor after horizon.
	start, horizon float64
	// deadline is NaN when there is none, so that every comparison with it fails.
	deadline float64
	enrolled float64
}

type site struct {
	Planned
	// closes is +Inf for a site with no months.
	opens, closes float64
	// monthsADay makes the days from opens to closes come to exactly Months.
	monthsADay float64
	// open tells whether it had opened by as_of. Only then are elapsed months and enrolled above 0.
	open              bool
	elapsed, enrolled float64
	// alone marks a site whose count refutes its planned rate. See [plan.setAside].
	alone   bool
	novelty float64
}

// months is how long the site enrols between two times.
func (s *site) months(from, to float64) float64 {
	if from <= s.opens && to >= s.closes {
		return s.Months
	}
	return max(min(to, s.closes)-max(from, s.opens), 0) * s.monthsADay
}

func dayOf(d dates.Date) (day float64, ok bool) {
	t, err := time.Parse(time.DateOnly, d.String())
	return float64(dates.DayNumber(t)), err == nil && d > 0 && d < dates.Of(lastYear+1, 0, 0)
}

// dateBy returns the day that has ended, or is under way, at a time.
func dateBy(at float64) string { return dates.Midnight(int64(math.Ceil(at) - 1)).Format(time.DateOnly) }

// after adds calendar months to a day, and a fraction of one as part of a mean month.
func after(day, months float64) float64 {
	whole, fraction := math.Modf(months)
	return float64(dates.DayNumber(dates.AddMonths(dates.Midnight(int64(day)), int(whole)))) + fraction*dates.MeanMonth
}

// endOf returns the end of an option's day, or NaN if it is empty.
func endOf(option, text string) (float64, error) {
	if text == "" {
		return math.NaN(), nil
	}
	date := dates.ISO(text)
	day, ok := dayOf(date)
	if !ok || date.String() != text {
		return 0, fault.Invalid.Errorf("%s must be a day written as YYYY-MM-DD, by the year %d, not %.40q", option, lastYear, text)
	}
	return day + 1, nil
}

func (s Spread) newPlan(sites []Planned, given *accrualv1.ForecastOptions) (*plan, error) {
	o := new(accrualv1.ForecastOptions)
	proto.Merge(o, given)
	o.Confidence = cmp.Or(o.GetConfidence(), defaultConfidence)
	asOf, asOfErr := endOf("as_of", o.GetAsOf())
	deadline, deadlineErr := endOf("the deadline", o.GetDeadline())
	switch {
	case asOfErr != nil || deadlineErr != nil:
		return nil, cmp.Or(asOfErr, deadlineErr)
	case len(sites) == 0 || len(sites) > MaxSites:
		return nil, fault.Invalid.Errorf("a forecast takes from 1 to %d sites, not %d", MaxSites, len(sites))
	case o.GetDeadline() != "" && o.GetTarget() == 0:
		return nil, fault.Invalid.Errorf("a deadline needs a target: give the number of patients that the trial needs")
	case o.GetConfidence() < 0 || !(o.GetConfidence() <= maxConfidence):
		return nil, fault.Invalid.Errorf("the confidence must be above 0 and at most %v, not %v", maxConfidence, o.GetConfidence())
	}
	p := &plan{options: o, sites: make([]site, len(sites)), start: math.Inf(1), deadline: deadline}
	seen := make(map[string]bool, len(sites))
	for i, planned := range sites {
		if seen[planned.Site] && planned.Site != "" {
			return nil, fault.Invalid.Errorf("site %.100q is in the plan twice: keep one row for it", planned.Site)
		}
		seen[planned.Site] = true
		next := &p.sites[i]
		next.Planned, next.novelty = planned, s.novelty(planned.Evidence)
		if err := next.place(asOf); err != nil {
			return nil, fault.Invalid.Errorf("site %.100q (number %d of the plan) %w", planned.Site, i+1, err)
		}
		p.start, p.enrolled = min(p.start, next.opens), p.enrolled+next.enrolled
	}
	if o.GetAsOf() != "" {
		p.start = asOf
	}
	if p.horizon = after(p.start, maxMonths); deadline > p.horizon {
		return nil, fault.Invalid.Errorf("the deadline %s is more than %d years after the forecast's start, %s: check both", o.GetDeadline(), maxMonths/12, dateBy(p.start))
	}
	return p, nil
}

// place checks the site and sets its times. An error's text follows the site's name in a sentence.
func (s *site) place(asOf float64) error {
	var dated bool
	s.opens, dated = dayOf(s.Opened.First())
	s.open = s.opens < asOf
	switch refuse := fault.Invalid.Errorf; {
	case !dated:
		return refuse("needs an opening date, by the year %d", lastYear)
	case s.Months != 0 && !within(s.Months, 1e-3, maxMonths):
		return refuse("has %v months: give from 0.001 to %d, or none to keep it open", s.Months, maxMonths)
	case !within(s.Rate, 0, maxRate):
		return refuse("has a rate of %v a month, which must be from 0 to %.0f: check its covariates and history", s.Rate, maxRate)
	case !within(s.Evidence, 0, math.MaxFloat64):
		return refuse("has %v months of history, which must be 0 or more", s.Evidence)
	case s.Enrolled < -1 || s.Enrolled > maxEnrolled:
		return refuse("has enrolled %d, which must be from 0 to %.0f", s.Enrolled, maxEnrolled)
	case s.Enrolled >= 0 && math.IsNaN(asOf):
		return refuse("has an enrolled count: give as_of, the last day that it counts")
	case s.Enrolled > 0 && !s.open:
		return refuse("has enrolled %d, but opens on %v, after as_of: correct one of them", s.Enrolled, s.Opened)
	case s.Enrolled < 0 && s.open:
		return refuse("had opened by as_of, and has no enrolled count: give it, even if it is 0, or move its opening date")
	}
	s.closes, s.monthsADay = math.Inf(1), 1/dates.MeanMonth
	if s.Months > 0 {
		s.closes = after(s.opens, s.Months)
		s.monthsADay = s.Months / (s.closes - s.opens)
	}
	if s.open {
		s.elapsed, s.enrolled = s.months(s.opens, asOf), float64(s.Enrolled)
	}
	return nil
}
