package features

import (
	"math"
	"strings"

	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/internal/codes"
)

// Within a plan, a warning's code always comes with the same message, so that
// warnings can be summed up by code.

// counted are the warnings that report a counter.
var counted = [...]struct {
	counter       counter
	code, message string
}{
	{uncovered, "uncovered_system", "events in a code system that the model does not cover were not counted"},
	{unknownSystem, "unknown_system", "events in a code system that is not known were not counted"},
	{noSystem, "no_system", "codes with no system were not counted: a system is never guessed"},
	{noCode, "no_code", "events with no code were not counted"},
	{malformed, "malformed_codes", "codes that do not fit their system were not counted"},
	{otherUnit, "other_unit", "laboratory results in another unit than the feature reads were not counted"},
	{undated, "undated_events", "matching events with no date were left out of every window but all"},
	{partial, "partial_dates", "matching events dated only by a month or year that crosses the edge of a window were placed on its first day"},
}

func (s *Subject) warn(code, message string, count int) {
	s.Warnings = append(s.Warnings, &accrualv1.Warning{Code: code, Message: message, Count: uint32(count)})
}

// OutsideCohort is the code of the warning on a subject that fails a condition
// of the recipe's cohort.
const OutsideCohort = "outside_cohort"

// judge says what the numbers of a subject leave out.
func (a *accumulator) judge(s *Subject, subject int, values []float64) {
	plan, p, row := a.job.plan, &a.people[a.patientOf(subject)], a.rows[subject*a.stride:]
	covered, lacking := setAt(row[coveredAt:]), a.job.lacking()
	// The record may hold what it seems not to, in a form that was not read.
	unread := lacking != 0 || setAt(row[foreignAt:])&^covered != 0
	switch s.Excluded = true; {
	case a.firstVisit != nil && s.AsOf > a.job.lastDay(p):
		s.warn("after_as_of", "the visit is after the as-of date", 0)
		return
	case plan.isOutside(values[plan.width:], unread):
		s.warn(OutsideCohort, "does not meet the conditions of the recipe's cohort", 0)
		// What was not counted may be the reason.
		a.warnUncounted(s, subject)
		return
	// A visit with the patient shows that a death with no date came later.
	case p.death != 0 && p.death.First() < s.AsOf || p.death == 0 && p.deceased && a.firstVisit == nil:
		s.warn("died", "died before the as-of date", 0)
		return
	}
	s.Excluded, s.Incomplete = false, unread
	unborn := plan.age >= 0 && p.birth.First() > s.AsOf
	if unborn {
		s.Incomplete = true
		s.warn("born_after_as_of", "born after the as-of date, so the age is missing", 0)
	}
	plan.warnMissing(s, values, !unborn)
	if len(plan.columns) == 0 {
		return
	}
	if covered == 0 {
		s.Incomplete = true
		s.warn("no_data", "no usable records up to the as-of date, so the patient cannot be ruled out", 0)
	}
	if lacking != 0 {
		plan.warnLacking(s, lacking)
	}
	a.warnUncounted(s, subject)
}

func (a *accumulator) warnUncounted(s *Subject, subject int) {
	for i := range counted {
		if n := a.total(subject, int(counted[i].counter)); n > 0 {
			s.warn(counted[i].code, counted[i].message, n)
		}
	}
	// Most of a patient's record lies after an early visit, and rightly so.
	if n := a.total(subject, int(future)); n > a.total(subject, int(usable)) && a.firstVisit == nil {
		s.warn("future_events", "most of the patient's records fall after the as-of date and were not counted: check that date, and whether the records' dates are shifted", n)
	}
}

// isOutside leaves a subject in the cohort where a value is missing, or where a
// count is too low and part of the record was unread.
func (p *Plan) isOutside(values []float64, unread bool) bool {
	for i := range p.cohort {
		if c := &p.cohort[i]; values[i] > c.AtMost || values[i] < c.AtLeast && (!unread || c.Feature.Field != "") {
			return true
		}
	}
	return false
}

func (p *Plan) warnMissing(s *Subject, values []float64, withAge bool) {
	age, others := false, 0
	for i := range p.fields {
		if f := &p.fields[i]; !math.IsNaN(values[f.column]) {
			continue
		} else if f.field == p.age {
			age = true
		} else {
			others++
		}
	}
	if age && withAge {
		s.warn("missing_age", "neither birth_date nor age is given, so the age is missing", 0)
	}
	if others > 0 {
		s.warn("missing_value", p.missingValue, others)
	}
}

func missingValueMessage(numbers []string) string {
	if len(numbers) > 4 {
		return "numbers that the model reads are empty, and were taken as missing"
	}
	return strings.Join(numbers, " or ") + " is empty, and was taken as missing"
}

func (p *Plan) warnLacking(s *Subject, lacking dataSet) {
	const advice = ": if there truly are none, name the system in --complete-systems (options.complete_systems in a request)"
	other := false
	for i, r := range p.required {
		switch {
		case lacking&(1<<i) == 0:
		case r.kind == codes.Other:
			other = true
		default:
			s.warn("no_"+strings.ReplaceAll(r.kind.String(), " ", "_"), "the input has shown no "+r.lack().String()+advice, 0)
		}
	}
	if other {
		s.warn("no_other_codes", "the input has shown no codes in one of the model's other systems"+advice, 0)
	}
}
