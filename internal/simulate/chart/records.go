package chart

import (
	"cmp"
	"math"
	"slices"

	"github.com/accrual/accrual/internal/simulate/scenario"
)

// workUpVisits is how many visits it takes to rule out a suspected condition.
const workUpVisits = 2

// visit is a visit with the illness that it is for.
type visit struct {
	Visit
	reason *illness
}

type result struct {
	*scenario.Test
	value float64
}

// here reports whether this hospital cares for the illness.
func (ill *illness) here() bool { return !ill.elsewhere && !ill.unrecorded }

// workingUp reports whether the latest visit still had a look-alike in question.
func (ill *illness) workingUp() bool { return ill.suspected != nil && ill.seen <= workUpVisits }

// prescribe records each course as orders that follow one another.
func (l *life) prescribe() {
	h := l.Hospital
	for _, c := range l.courses {
		if !l.illnesses[c.illness].here() || l.chance(h.MissedDrugs) {
			continue
		}
		order := Event{Kind: Medication, Patient: l.ID, Concept: c.Concept, Name: c.Concept.Title}
		if l.chance(h.NameOnly) {
			order.Concept, order.Name = nil, pick(l.dice, c.Orders)
		}
		// Nobody cancels a stale order, so it outlasts the course.
		stale := l.chance(h.StaleOrders)
		for order.Day = max(c.start, l.First+l.day(0, 30)); order.Day <= min(c.end, l.Last); order.Day = order.End + 1 {
			order.End = min(order.Day+Day(h.OrderDays)-1, l.Death)
			if !stale {
				order.End = min(order.End, c.end)
			}
			order.Ongoing = order.End > l.End()
			l.batch.Events = append(l.batch.Events, order)
		}
	}
}

// schedule draws the visits, in the order of their days.
func (l *life) schedule() {
	l.visits = l.visits[:0]
	keenness := l.Hospital.Visits * float64(30+l.IntN(141)) / 100
	for i := range l.illnesses {
		ill := &l.illnesses[i]
		if ill.Visits == 0 || !ill.here() {
			continue
		}
		gap := Day(min(365/(ill.Visits*keenness), 1e6)) + 1
		day := l.day(ill.start, min(ill.end, ill.start+14))
		if day < l.First {
			day = l.First + l.day(0, gap)
		}
		for ; day <= min(ill.end, l.Last); day += l.day(gap/4+1, gap*7/4) {
			l.visits = append(l.visits, visit{Visit{Patient: l.ID, Day: day, Clinic: ill.Clinic}, ill})
		}
	}
	slices.SortStableFunc(l.visits, func(a, b visit) int { return cmp.Compare(a.Day, b.Day) })
	l.visits = slices.CompactFunc(l.visits, func(a, b visit) bool { return a.Day == b.Day })
	l.visits = l.visits[max(0, len(l.visits)-maxVisits):]
}

// record writes the patient's ith visit and its events.
func (l *life) record(i int) {
	v := &l.visits[i]
	v.ID, v.Second = l.ID*(maxVisits+1)+int64(i)+1, int32(8*3600+900*l.IntN(36))
	l.batch.Visits = append(l.batch.Visits, v.Visit)
	reason := v.reason
	reason.seen++
	if reason.workingUp() && l.chance(l.Hospital.RuleOut) {
		l.diagnose(v, reason.suspected, reason.variant)
	} else {
		l.diagnose(v, reason.believed, reason.variant)
	}
	for j := range l.illnesses {
		if ill := &l.illnesses[j]; ill != reason && ill.here() && ill.holds(v.Day) && l.chance(ill.Carried*l.Hospital.Carry) {
			l.diagnose(v, ill.believed, ill.variant)
		}
	}
	for j := range reason.Procedures {
		if p := &reason.Procedures[j]; l.chance(p.Chance) {
			l.add(v, Event{Kind: Procedure, Concept: p.Concept, Day: v.Day})
		}
	}
	l.results = l.results[:0]
	for j := range reason.Tests {
		if order := &reason.Tests[j]; l.chance(order.Chance) {
			value := l.measure(order)
			l.results = append(l.results, result{order.Test, value})
			// No two results share a time, so the last of a day is never in doubt.
			l.add(v, Event{Kind: Result, Concept: order.Test.Concept, Day: v.Day, Second: v.Second + 1200 + int32(j), Value: value})
		}
	}
}

func (l *life) add(v *visit, e Event) {
	e.Patient, e.Visit, e.Name = l.ID, v.ID, e.Concept.Title
	l.batch.Events = append(l.batch.Events, e)
}

// diagnose codes a condition as this hospital would.
func (l *life) diagnose(v *visit, c *scenario.Condition, variant int) {
	h := l.Hospital
	if l.chance(h.WrongCodes) {
		c = &l.Scenario.Conditions[l.IntN(len(l.Scenario.Conditions))]
	}
	if len(c.Codes) == 0 || l.chance(h.MissedCodes) {
		return
	}
	code := &c.Codes[0]
	if len(c.Codes) > 1 && l.chance(h.Specific) {
		code = &c.Codes[1+variant%(len(c.Codes)-1)]
	}
	e := Event{Kind: Diagnosis, Concept: code.New, Day: v.Day}
	if v.Day < l.switched {
		e.Concept = code.Old
	}
	if l.chance(h.LateCodes) {
		e.Day = min(v.Day+l.day(1, 3), l.Last)
	}
	l.add(v, e)
}

// measure draws a value that is most often near the middle of its range.
func (l *life) measure(order *scenario.Order) float64 {
	scale := math.Pow10(order.Test.Decimals)
	low, high := int64(math.Round(order.Values[0]*scale)), int64(math.Round(order.Values[1]*scale))
	return float64(low+(l.Int64N(high-low+1)+l.Int64N(high-low+1))/2) / scale
}
