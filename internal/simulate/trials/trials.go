// Package trials simulates sites and the studies that they enrol for: first what
// is true of each site, then the claims, referrals and publications that hint at it.
package trials

import (
	"context"
	"math"
	"slices"

	"github.com/accrual/accrual/internal/dates"
	"github.com/accrual/accrual/internal/simulate/chart"
	"github.com/accrual/accrual/internal/simulate/scenario"
)

const (
	daysPerMonth, daysPerYear = dates.MeanMonth, 365.25
	// WindowYears is how long before the first study the other records begin.
	WindowYears = 2
	// A study's sites open over startUp days. In the planned one each enrols for plannedMonths.
	startUp, plannedMonths = 180, 18
)

// World is every site and study. The claims are drawn apart, so their number changes nothing here.
type World struct {
	*scenario.Sites
	Places  []Site
	Studies []Study
	// Planned is the study to come, with every site as a candidate.
	Planned Study

	seed        uint64
	first, asOf chart.Day
}

// Study is a trial whose enrolment is known site by site.
type Study struct {
	Indication, Phase *scenario.StudyKind
	Sponsor           string
	// Effect multiplies the rate of all its sites.
	Effect float64
	Rows   []Row
}

// Row is a site in a study.
type Row struct {
	Site   int
	Opened chart.Day
	Months float64
	// Rate is the true patients a month.
	Rate     float64
	Enrolled int
}

// StudySize is the mean number of sites in a study.
func StudySize(sites int) int { return min(sites/4, 100) }

// New simulates 10 sites or more, and studies that have ended by asOf.
func New(ctx context.Context, s *scenario.Sites, sites, studies int, seed uint64, asOf chart.Day) (*World, error) {
	w := &World{Sites: s, Places: make([]Site, sites), Studies: make([]Study, studies), seed: seed, asOf: asOf}
	w.first = asOf - chart.Day(float64(s.Years+WindowYears)*daysPerYear)
	for i := range w.Places {
		w.Places[i] = w.newSite(i)
	}
	w.schedule()
	for i := range w.Places {
		w.Places[i].indexTrials()
	}
	for i := range w.Studies {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		w.enrol(&w.Studies[i], w.dice(enrolling, i))
	}
	d := w.dice(planning, 0)
	w.Planned = Study{Indication: &s.Indications[0], Phase: &s.Phases[0], Sponsor: s.Sponsors[0]}
	for i := range w.Places {
		w.Planned.Rows = append(w.Planned.Rows, Row{Site: i, Opened: d.day(asOf+1, asOf+startUp), Months: plannedMonths})
	}
	w.enrol(&w.Planned, d)
	return w, nil
}

// schedule spreads the studies' ends evenly over the years, and gives each its
// sites. Sponsors favour those that do research.
func (w *World) schedule() {
	d, size := w.dice(scheduling, 0), StudySize(len(w.Places))
	share := func(k *scenario.StudyKind) float64 { return k.Share }
	indications, phases := newUrn(w.Indications, share), newUrn(w.Phases, share)
	favoured := newUrn(w.Places, func(s *Site) float64 { return math.Exp(0.5 * math.Tanh(s.academic)) })
	chosenBy, extra := make([]int, len(w.Places)), 0
	const longest = 30 * daysPerMonth
	firstEnd := float64(w.first) + WindowYears*daysPerYear + longest
	for i := range w.Studies {
		// Sizes vary in pairs, so that the number of rows is exact.
		if extra = -extra; i%2 == 0 {
			extra = min(len(w.Studies)-1-i, 1) * d.IntN(size/2+1)
		}
		// A week is spare, since calendar months differ in length.
		end := chart.Day(firstEnd + (float64(w.asOf-7)-firstEnd)*(float64(i)+d.Float64())/float64(len(w.Studies)))
		start := end - chart.Day(longest*(0.4+0.6*d.Float64()))
		study := Study{Indication: &w.Indications[indications.draw(d)], Phase: &w.Phases[phases.draw(d)], Sponsor: pick(d, w.Sponsors)}
		for len(study.Rows) < size+extra {
			at := favoured.draw(d)
			site := &w.Places[at]
			if chosenBy[at] == i+1 || site.joined > start {
				continue
			}
			chosenBy[at] = i + 1
			opened := d.day(start, start+startUp)
			study.Rows = append(study.Rows, Row{Site: at, Opened: opened, Months: math.Floor(10*float64(end-opened)/daysPerMonth) / 10})
			// A registry lists a site only after it has opened.
			site.Trials = append(site.Trials, Trial{Study: i, Start: d.day(opened+1, opened+30), End: end, Indication: study.Indication, Sponsor: study.Sponsor})
		}
		slices.SortFunc(study.Rows, func(a, b Row) int { return a.Site - b.Site })
		w.Studies[i] = study
	}
}

func (w *World) enrol(s *Study, d dice) {
	s.Effect = d.logNormal(0.25)
	for i := range s.Rows {
		r := &s.Rows[i]
		site := &w.Places[r.Site]
		years := w.years(r.Opened)
		r.Rate = s.Indication.Rate * s.Phase.Rate * s.Effect * site.advantage(r.Opened, years, s.Indication.Cohort) * site.qualityAt(years) * d.logNormal(0.4)
		// Now and then a site opens and never gets going.
		if d.chance(0.08) {
			r.Rate /= 10
		}
		r.Enrolled = d.poisson(r.Rate * r.Months)
	}
}

// years counts from the first record.
func (w *World) years(day chart.Day) float64 { return float64(day-w.first) / daysPerYear }

// Enrolments returns the day of each patient of a site in the planned study, in order.
func (w *World) Enrolments(r Row) []chart.Day {
	d, days := w.dice(arriving, r.Site), make([]chart.Day, r.Enrolled)
	closed := chart.DayOf(r.Opened.At(0).AddDate(0, plannedMonths, 0))
	for i := range days {
		days[i] = d.day(r.Opened, closed-1)
	}
	slices.Sort(days)
	return days
}
