package chart

import (
	"slices"

	"github.com/accrual/accrual/internal/dates"
	"github.com/accrual/accrual/internal/simulate/scenario"
)

// life is the patient being simulated.
type life struct {
	*Setting
	dice
	batch    *Batch
	switched Day

	Patient
	ageAsOf   int
	illnesses []illness
	courses   []course
	visits    []visit
	// results are those of the visit being recorded.
	results []result
}

// period runs from start through end.
type period struct{ start, end Day }

func (p period) holds(day Day) bool { return p.start <= day && day <= p.end }

// illness is a condition that the patient truly has or had.
type illness struct {
	*scenario.Condition
	period
	elsewhere, unrecorded bool
	// believed is what clinicians take it for, and suspected what they first wonder about.
	believed, suspected *scenario.Condition
	// variant chooses the specific code that the patient keeps.
	variant int
	seen    int
}

// course is a drug that the patient truly takes.
type course struct {
	*scenario.Drug
	period
	// illness is its index in the patient's illnesses.
	illness int
}

// live draws the patient and all that is true of them.
func (l *life) live(number int) {
	who := &l.Scenario.Population
	l.Patient = Patient{
		ID:     (int64(l.Hospital.Number)*100+int64(l.Seed%100))*(MaxPatients+1) + int64(number) + 1,
		Birth:  l.AsOf - l.day(years(who.Age[0])+1, years(who.Age[1]+1)-1),
		Female: l.chance(who.Female),
		Death:  Never,
		Last:   l.End(),
	}
	l.ageAsOf = l.age(l.AsOf)
	left := l.Float64()
	for _, language := range who.Languages {
		if l.Language, left = language.Code, left-language.Share; left < 0 {
			break
		}
	}
	l.First = max(l.Birth, l.AsOf-l.day(30, years(float64(who.Years))))
	// The chance of death rises from nothing at the youngest age to twice the mean at the oldest.
	if l.chance(2 * who.Deaths * (float64(l.ageAsOf) - who.Age[0] + 0.5) / (who.Age[1] - who.Age[0] + 1)) {
		l.Death = l.day(l.First+1, l.Last)
		l.Last = l.Death
	}
	l.illnesses, l.courses = l.illnesses[:0], l.courses[:0]
	for i := range l.Scenario.Conditions {
		l.fallIll(&l.Scenario.Conditions[i])
	}
	l.batch.Patients = append(l.batch.Patients, l.Patient)
}

func (l *life) age(on Day) int {
	return dates.OfTime(l.Birth.At(0)).YearsUntil(dates.OfTime(on.At(0)))
}

func (l *life) fallIll(c *scenario.Condition) {
	p := c.Prevalence
	for i := range c.Risks {
		if l.meets(&c.Risks[i].Criterion, l.AsOf) {
			p *= c.Risks[i].Times
		}
	}
	if !l.chance(p) {
		return
	}
	earliest, latest := l.Birth, l.Last
	if len(c.Onset) > 0 {
		earliest, latest = l.Birth+years(c.Onset[0]), min(latest, l.Birth+years(c.Onset[1]))
	}
	if c.RecentYears > 0 {
		earliest = max(earliest, l.AsOf-years(float64(c.RecentYears)))
	}
	if earliest > latest {
		return
	}
	ill := illness{
		Condition: c, believed: c, period: period{l.day(earliest, latest), Never},
		elsewhere: l.chance(c.Elsewhere), unrecorded: l.chance(c.Unrecorded), variant: l.IntN(1 << 20),
	}
	if len(c.Days) > 0 {
		ill.end = ill.start + l.days(c.Days)
	}
	for _, like := range c.LookAlikes {
		if l.chance(like.Mistaken) {
			ill.believed = like.Other
		} else if l.chance(like.Suspected) {
			ill.suspected = like.Other
		}
	}
	for i := range c.Treatments {
		l.treat(&ill, &c.Treatments[i])
	}
	l.illnesses = append(l.illnesses, ill)
}

func (l *life) treat(ill *illness, t *scenario.Treatment) {
	if !l.chance(t.Share) {
		return
	}
	latest := min(ill.end, l.Last)
	taken := period{l.day(ill.start, min(latest, ill.start+90)), ill.end}
	if len(t.Days) > 0 {
		// A limited course falls anywhere in the years that records can cover.
		earliest := max(ill.start, l.AsOf-years(float64(l.Scenario.Population.Years)))
		taken.start = l.day(min(earliest, latest), latest)
		taken.end = taken.start + l.days(t.Days)
	}
	taken.end = min(taken.end, l.Death)
	drug := pick(l.dice, t.Options)
	if !slices.ContainsFunc(l.courses, func(c course) bool { return c.Drug == drug && c.start <= taken.end && taken.start <= c.end }) {
		l.courses = append(l.courses, course{drug, taken, len(l.illnesses)})
	}
}

// meets judges a criterion from the truth, never from the records.
func (l *life) meets(k *scenario.Criterion, on Day) bool {
	if k.Sex != "" && k.Sex != l.Sex() || k.Language != "" && k.Language != l.Language {
		return false
	}
	if len(k.Age) > 0 {
		age := l.ageAsOf
		if on != l.AsOf {
			age = l.age(on)
		}
		if float64(age) < k.Age[0] || float64(age) > k.Age[1] {
			return false
		}
	}
	counts := func(p period) bool { return p.start <= on && (k.WithinDays == nil || p.end >= on-Day(*k.WithinDays)) }
	return (k.Has == nil || slices.ContainsFunc(l.illnesses, func(ill illness) bool { return ill.Condition == k.Has && counts(ill.period) })) &&
		(k.Taking == nil || slices.ContainsFunc(l.courses, func(c course) bool { return counts(c.period) && slices.Contains(k.Taking, c.Drug) }))
}

func (l *life) qualifies(rule *scenario.Label, on Day) bool {
	for i := range rule.All {
		if !l.meets(&rule.All[i], on) {
			return false
		}
	}
	for i := range rule.None {
		if l.meets(&rule.None[i], on) {
			return false
		}
	}
	return l.Death >= on
}

// label labels the patient on the as-of date, and each visit up to that date.
func (l *life) label() {
	for i := range l.Scenario.Labels {
		rule, labels := &l.Scenario.Labels[i], &l.batch.Labels[i]
		if !rule.OfVisits() {
			*labels = append(*labels, Label{l.ID, l.qualifies(rule, l.AsOf)})
			continue
		}
		for j := range l.visits {
			if v := &l.visits[j]; v.Day <= l.AsOf {
				*labels = append(*labels, Label{v.ID, l.qualifies(rule, v.Day)})
			}
		}
	}
}
