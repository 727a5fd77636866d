package scenario

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/accrual/accrual/internal/suggest"
)

const (
	maxAge  = 110
	maxDays = 366 * maxAge
	// maxHospitals keeps ids within the 15 digits that a spreadsheet holds.
	maxHospitals = 99
)

// checker resolves a scenario's names and keeps its first fault.
type checker struct {
	*Scenario
	err   error
	place place

	drugs      map[string]*Drug
	tests      map[string]*Test
	conditions map[string]*Condition
	concepts   map[Concept]*Concept
	lists      map[string]*Choice
}

func (c *checker) require(ok bool, p place, format string, args ...any) {
	if !ok && c.err == nil {
		c.err, c.place = fmt.Errorf(format, args...), p
	}
}

func (c *checker) between(p place, key string, v, low, high float64) {
	c.require(v >= low && v <= high, p.at(key), "%s must be from %v to %v, not %v", key, low, high, v)
}

func (c *checker) chances(p place, values map[string]float64) {
	for _, key := range slices.Sorted(maps.Keys(values)) {
		c.between(p, key, values[key], 0, 1)
	}
}

// span checks a range that may be absent.
func (c *checker) span(p place, key string, r Range, low, high float64) {
	c.require(len(r) == 0 || len(r) == 2 && low <= r[0] && r[0] <= r[1] && r[1] <= high,
		p.at(key), "%s must be [lowest, highest], from %v to %v", key, low, high)
}

// index checks that each of items has a name of its own.
func index[T any](c *checker, key string, items []T, name func(*T) string) map[string]*T {
	named := map[string]*T{}
	for i := range items {
		n := name(&items[i])
		c.require(n != "", place{key, i}, "each of the %s needs a name", key)
		c.require(named[n] == nil, place{key, i}, "two of the %s are named %q", key, n)
		named[n] = &items[i]
	}
	return named
}

func find[T any](c *checker, p place, kind string, named map[string]*T, name string) *T {
	if named[name] == nil && c.err == nil {
		c.require(false, p, "no %s is named %q%s", kind, name, suggest.Hint(name, slices.Sorted(maps.Keys(named))))
	}
	return named[name]
}

func (c *checker) findDrugs(p place, names []string) (drugs []*Drug) {
	for i, name := range names {
		drugs = append(drugs, find(c, p.at("drugs", i), "drug", c.drugs, name))
	}
	return drugs
}

// concept returns the one concept of a code, which keeps its first title.
func (c *checker) concept(p place, key string, system System, code Code, title string) *Concept {
	c.require(code != "", p.at(key), "%s needs a code", key)
	c.require(title != "", p.at(key), "the code %s needs a title", code)
	id := Concept{System: system, Code: string(code)}
	if c.concepts[id] == nil {
		c.concepts[id] = &Concept{Index: len(c.Concepts), System: system, Code: id.Code, Title: title}
		c.Concepts = append(c.Concepts, c.concepts[id])
	}
	return c.concepts[id]
}

func (c *checker) check() {
	c.concepts, c.lists = map[Concept]*Concept{}, map[string]*Choice{}
	c.drugs = index(c, "drugs", c.Drugs, func(d *Drug) string { return d.Name })
	c.tests = index(c, "tests", c.Tests, func(t *Test) string { return t.Name })
	c.conditions = index(c, "conditions", c.Conditions, func(d *Condition) string { return d.Name })
	index(c, "labels", c.Labels, func(l *Label) string { return l.Name })
	index(c, "hospitals", c.Hospitals, func(h *Hospital) string { return h.Name })
	c.population(place{"population"})
	for i := range c.Drugs {
		c.drug(place{"drugs", i}, &c.Drugs[i])
	}
	for i := range c.Tests {
		c.test(place{"tests", i}, &c.Tests[i])
	}
	c.require(len(c.Conditions) > 0, place{"conditions"}, "a scenario needs conditions")
	for i := range c.Conditions {
		c.condition(place{"conditions", i}, i)
		c.care(place{"conditions", i}, &c.Conditions[i])
	}
	for i := range c.Labels {
		c.label(place{"labels", i}, &c.Labels[i])
	}
	c.require(len(c.Hospitals) > 0 && len(c.Hospitals) <= maxHospitals, place{"hospitals"}, "a scenario needs from 1 to %d hospitals", maxHospitals)
	for i := range c.Hospitals {
		c.Hospitals[i].Number = i + 1
		c.hospital(place{"hospitals", i}, &c.Hospitals[i])
	}
	c.wording()
}

func (c *checker) population(p place) {
	who := &c.Population
	c.between(p, "years", float64(who.Years), 1, 50)
	c.require(len(who.Age) > 0, p, "population needs an age, such as [18, 90]")
	c.span(p, "age", who.Age, 0, maxAge)
	c.chances(p, map[string]float64{"female": who.Female, "deaths": who.Deaths})
	c.require(len(who.Languages) > 0, p, "population needs languages, such as [{code: en}]")
	for i, l := range who.Languages {
		c.require(l.Code != "", p.at("languages", i), "a language needs a code")
		c.between(p.at("languages", i), "share", l.Share, 0, 1)
	}
}

func (c *checker) drug(p place, d *Drug) {
	d.Concept = c.concept(p, "rxnorm", RxNorm, d.RxNorm, d.Name)
	names := []string{d.Name, strings.ToUpper(d.Name)}
	if d.Brand != "" {
		names = append(names, d.Brand, d.Name+" ("+strings.ToUpper(d.Brand)+")")
	}
	for _, name := range names {
		d.Orders = append(d.Orders, strings.TrimSpace(name+" "+d.Dose))
	}
}

func (c *checker) test(p place, t *Test) {
	t.Concept = c.concept(p, "loinc", LOINC, t.LOINC, t.Title)
	t.Concept.Unit = t.Unit
	c.between(p, "decimals", float64(t.Decimals), 0, 3)
	c.require(t.Unit != "" && len(t.Normal) > 0, p, "a test needs a unit and its normal values")
	c.span(p, "normal", t.Normal, -1e6, 1e6)
}

func (c *checker) condition(p place, i int) {
	d := &c.Conditions[i]
	c.chances(p, map[string]float64{
		"prevalence": d.Prevalence, "elsewhere": d.Elsewhere, "unrecorded": d.Unrecorded,
		"carried": d.Carried, "noted": d.Noted, "asked": d.Asked,
	})
	c.span(p, "onset", d.Onset, 0, maxAge)
	c.span(p, "days", d.Days, 1, maxDays)
	c.between(p, "recent_years", float64(d.RecentYears), 0, maxAge)
	c.between(p, "visits", d.Visits, 0, 52)
	c.require(d.Visits == 0 || d.Clinic != "", p.at("visits"), "a condition with visits needs a clinic")
	c.require(d.Asked == 0 || len(d.Terms) > 0, p.at("asked"), "a condition that is asked about needs terms")
	for j := range d.Risks {
		risk, at := &d.Risks[j], p.at("risks", j)
		c.criterion(at, &risk.Criterion)
		c.between(at, "times", risk.Times, 0, 1000)
		c.require(risk.Has == nil || slices.ContainsFunc(c.Conditions[:i], func(o Condition) bool { return o.Name == risk.Condition }),
			at, "a risk must name an earlier condition: move %q above %q", risk.Condition, d.Name)
	}
	for j := range d.LookAlikes {
		like, at := &d.LookAlikes[j], p.at("look_alikes", j)
		like.Other = find(c, at, "condition", c.conditions, like.Condition)
		c.chances(at, map[string]float64{"suspected": like.Suspected, "mistaken": like.Mistaken})
	}
	d.Stories, d.Plans = c.choice(p.at("story"), d.Story, false), c.choice(p.at("plan"), d.Plan, false)
}

func (c *checker) care(p place, d *Condition) {
	for j := range d.Codes {
		code, at := &d.Codes[j], p.at("codes", j)
		code.Old = c.concept(at, "icd9", ICD9, code.ICD9, code.Title)
		code.New = c.concept(at, "icd10", ICD10CM, code.ICD10, code.Title)
	}
	for j := range d.Treatments {
		t, at := &d.Treatments[j], p.at("treatments", j)
		c.require(len(t.Drugs) > 0, at, "a treatment needs drugs")
		t.Options = c.findDrugs(at, t.Drugs)
		c.between(at, "share", t.Share, 0, 1)
		c.span(at, "days", t.Days, 1, maxDays)
	}
	for j := range d.Tests {
		order, at := &d.Tests[j], p.at("tests", j)
		order.Test = find(c, at, "test", c.tests, order.Name)
		c.between(at, "chance", order.Chance, 0, 1)
		c.span(at, "values", order.Values, -1e6, 1e6)
		if len(order.Values) == 0 && order.Test != nil {
			order.Values = order.Test.Normal
		}
	}
	for j := range d.Procedures {
		procedure, at := &d.Procedures[j], p.at("procedures", j)
		procedure.Concept = c.concept(at, "cpt", CPT, procedure.CPT, procedure.Title)
		c.between(at, "chance", procedure.Chance, 0, 1)
	}
}

func (c *checker) criterion(p place, k *Criterion) {
	timed := k.Condition != "" || len(k.Drugs) > 0
	c.require(timed || len(k.Age) > 0 || k.Sex != "" || k.Language != "", p, "a criterion needs an age, sex, language, condition or drugs")
	c.span(p, "age", k.Age, 0, 200)
	c.require(k.Sex == "" || k.Sex == "female" || k.Sex == "male", p.at("sex"), "sex must be female or male, not %q", k.Sex)
	c.require(k.Language == "" || slices.ContainsFunc(c.Population.Languages, func(l Language) bool { return l.Code == k.Language }),
		p.at("language"), "the population has no language %q", k.Language)
	if k.Condition != "" {
		k.Has = find(c, p.at("condition"), "condition", c.conditions, k.Condition)
	}
	k.Taking = c.findDrugs(p, k.Drugs)
	if k.WithinDays != nil {
		c.require(timed, p.at("within_days"), "within_days needs a condition or drugs")
		c.between(p, "within_days", float64(*k.WithinDays), 0, maxDays)
	}
}

func (c *checker) label(p place, l *Label) {
	plain, _ := regexp.MatchString(`^[a-z0-9_-]{1,60}$`, l.Name)
	c.require(plain, p.at("name"), "a label's name becomes a file's: write it in lower-case letters, digits, - and _")
	c.require(l.Subject == "patient" || l.OfVisits(), p.at("subject"), "subject must be patient or visit, not %q", l.Subject)
	for i := range l.All {
		c.criterion(p.at("all", i), &l.All[i])
	}
	for i := range l.None {
		c.criterion(p.at("none", i), &l.None[i])
	}
}

func (c *checker) hospital(p place, h *Hospital) {
	var err error
	h.Switched, err = time.Parse(time.DateOnly, h.ICD10From)
	c.require(err == nil, p.at("icd10_from"), "icd10_from must be a date such as 2015-10-01")
	c.between(p, "visits", h.Visits, 0.01, 10)
	c.between(p, "carry", h.Carry, 0, 10)
	c.between(p, "order_days", float64(h.OrderDays), 7, 3660)
	c.chances(p, map[string]float64{
		"specific": h.Specific, "rule_out": h.RuleOut, "missed_codes": h.MissedCodes, "wrong_codes": h.WrongCodes,
		"late_codes": h.LateCodes, "missed_drugs": h.MissedDrugs, "name_only": h.NameOnly, "stale_orders": h.StaleOrders,
		"missed_notes": h.MissedNotes, "abbreviations": h.Abbreviations, "typos": h.Typos,
	})
	h.Notes = c.choice(p.at("templates"), h.Templates, true)
}
