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
	{undated, "undated_events", "matching events with no date were left out of every window but all"},
	{partial, "partial_dates", "matching events dated only by a month or year that crosses the edge of a window were placed on its first day"},
}

func (s *Subject) warn(code, message string, count int) {
	s.Warnings = append(s.Warnings, &accrualv1.Warning{Code: code, Message: message, Count: uint32(count)})
}

// judge says what the numbers of a patient leave out.
func (a *accumulator) judge(s *Subject, patient int, values []float64) {
	plan, flags, row := a.job.plan, a.flags[patient], a.row(patient)
	if flags&died != 0 {
		s.Excluded = true
		s.warn("died", "died before the as-of date", 0)
		return
	}
	if flags&unborn != 0 {
		s.Incomplete = true
		s.warn("born_after_as_of", "born after the as-of date, so the age is missing", 0)
	}
	plan.warnMissing(s, values, flags&unborn == 0)
	if len(plan.counts) == 0 {
		return
	}
	covered := setAt(row[coveredAt:])
	if covered == 0 {
		s.Incomplete = true
		s.warn("no_data", "no usable events up to the as-of date, so the patient cannot be ruled out", 0)
	}
	if lacking := a.job.lacking(); lacking != 0 {
		s.Incomplete = true
		plan.warnLacking(s, lacking)
	}
	if setAt(row[foreignAt:])&^covered != 0 {
		s.Incomplete = true
	}
	for i := range counted {
		if n := a.total(patient, int(counted[i].counter)); n > 0 {
			s.warn(counted[i].code, counted[i].message, n)
		}
	}
	if n := a.total(patient, int(future)); n > a.total(patient, int(usable)) {
		s.warn("future_events", "most events fall after the as-of date and were not counted: check that date, and whether the records' dates are shifted", n)
	}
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
