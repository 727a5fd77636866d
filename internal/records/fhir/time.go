package fhir

import (
	"cmp"
	"errors"
	"math"
	"time"

	"github.com/accrual/accrual/internal/dates"
	"github.com/accrual/accrual/internal/records/cells"
	"github.com/accrual/accrual/internal/records/intake"
)

var errDate = errors.New("is not a date: write it as 2019-03-04, 2019-03, 2019 or 2019-03-04T10:30:00Z")

// date reads a date, a dateTime or an instant. An absent one is 0.
func (r *reader) date(n node) dates.Date {
	if n == 0 {
		return 0
	}
	date := dates.ISO(r.text(n))
	switch {
	case date != 0 || string(r.raw(n)) == `""`:
	// A placeholder for a death leaves open whether the patient died.
	case cells.IsAncient(r.text(n)) && string(r.key(n)) != "deceasedDateTime":
		r.count("date", cells.Ancient, r.began)
	default:
		r.refuse(n, errDate)
	}
	return date
}

// firstDate returns the first of some dates that is there, and its node.
func (r *reader) firstDate(nodes ...node) (dates.Date, node) {
	for _, n := range nodes {
		if date := r.date(n); date != 0 {
			return date, n
		}
	}
	return 0, 0
}

// moment returns the date of something that happens at one time.
func (r *reader) moment(res *resource) (dates.Date, node) {
	if date, n := r.firstDate(res.when, r.get(res.period, "start")); date != 0 {
		return date, n
	}
	timing := r.first(r.get(r.get(res.self, "effectiveTiming"), "event"))
	asserted := r.get(r.extension(res.extension, "/condition-assertedDate"), "valueDateTime")
	return r.firstDate(r.get(res.period, "end"), timing, asserted, res.recorded)
}

func (r *reader) span(period node) (start, end dates.Date) {
	if period == 0 {
		return 0, 0
	}
	start, end = r.date(r.get(period, "start")), r.date(r.get(period, "end"))
	if intake.EndsEarly(start, end) {
		// An order that is stopped before it begins is exported so.
		r.count("period", "took the first day alone of %s with an end before the start", r.began)
		return start, start
	}
	return start, end
}

// course returns the first and the last day of a medication. The last is 0 for
// one that ends on its date.
func (r *reader) course(res *resource) (start, end dates.Date) {
	start, end = r.span(res.period)
	dosedFrom, dosedTo, dosedDays := r.dosing(res.dosage)
	validFrom, validTo := r.span(r.get(res.dispense, "validityPeriod"))
	if start = cmp.Or(r.date(res.when), start, dosedFrom); start == 0 {
		start = cmp.Or(r.date(res.recorded), validFrom)
	}
	if end = cmp.Or(end, dosedTo, lastDay(start, dosedDays), validTo); intake.EndsEarly(start, end) {
		// It was written down after it had ended.
		return end, end
	}
	switch {
	case end != 0:
		return start, end
	case string(r.text(res.status)) == "active",
		string(r.text(res.status)) == "in-progress" && string(r.text(res.resourceType)) == "MedicationAdministration" && res.period != 0:
		return start, dates.Never
	}
	refills, _ := r.number(r.get(res.dispense, "numberOfRepeatsAllowed"))
	return start, lastDay(start, r.days(cmp.Or(res.supply, r.get(res.dispense, "expectedSupplyDuration")))*(1+refills))
}

// dosing returns the bounds of a list of dosage instructions: dates, or a number
// of days. It has no end if any instruction is left open.
func (r *reader) dosing(list node) (start, end dates.Date, days float64) {
	var (
		open     bool
		step     string
		stepDays float64
	)
	for dosage := range r.each(list) {
		repeat := r.get(r.get(dosage, "timing"), "repeat")
		from, to := r.span(r.get(repeat, "boundsPeriod"))
		length := r.days(r.get(repeat, "boundsDuration"))
		if from != 0 && (start == 0 || from < start) {
			start = from
		}
		if to.Last() > end.Last() {
			end = to
		}
		open = open || to == 0 && length == 0 && repeat != 0
		// Instructions with one sequence number run side by side, and others in turn.
		if length > 0 {
			if sequence := string(r.field(dosage, "sequence")); sequence != step {
				step, days, stepDays = sequence, days+stepDays, 0
			}
			stepDays = max(stepDays, length)
		}
	}
	if open {
		return start, 0, 0
	}
	return start, end, days + stepDays
}

// days returns the length of a Duration, or 0 if it has none in a known unit.
func (r *reader) days(duration node) float64 {
	value, ok := r.number(r.get(duration, "value"))
	if !ok {
		return 0
	}
	switch string(either(r.field(duration, "code"), r.field(duration, "unit"))) {
	case "", "d", "day", "days", "Day", "Days":
		return value
	case "h", "hour", "hours":
		return value / 24
	case "wk", "week", "weeks":
		return value * 7
	case "mo", "month", "months":
		return value * 365.25 / 12
	case "a", "year", "years":
		return value * 365.25
	}
	return 0
}

// lastDay returns the last of so many days from start, or 0 without either.
func lastDay(start dates.Date, days float64) dates.Date {
	if start == 0 || !(days > 0) {
		return 0
	}
	const centuries = 100_000
	first, _ := time.Parse(time.DateOnly, start.Last().String())
	year, month, day := first.AddDate(0, 0, int(max(1, math.Round(min(days, centuries))))-1).Date()
	return min(dates.Of(year, int(month), day), dates.Never)
}

// instant returns a time in microseconds since the year 0, or 0 if it is absent.
// One with no offset is taken as UTC.
func (r *reader) instant(n node) uint64 {
	date := r.date(n)
	if date == 0 {
		return 0
	}
	var t time.Time
	if text := r.text(n); t.UnmarshalText(text) != nil {
		t, _ = time.Parse(time.DateOnly, date.First().String())
		t = t.Add(time.Duration(dates.Clock(text)) * time.Second)
	}
	return uint64(t.UnixMicro() - time.Time{}.UnixMicro())
}
