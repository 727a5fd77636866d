package sitetables

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/accrual/accrual/internal/dates"
	"github.com/accrual/accrual/internal/features"
	"github.com/accrual/accrual/internal/recipe"
	"github.com/accrual/accrual/internal/records/intake"
)

// What a row of claims can be, all at once.
const (
	diagnosis = 1 << iota
	treatment
	bySpecialist
	kindBits = iota
)

// claim is a row that counts. Its patient, claim and visit are hashes, so no id
// of theirs is held.
type claim struct {
	patient, claim, visit uint64
	day                   dates.Date
	// who holds the kinds, below the physician's number, which is 0 for none.
	who uint32
}

// claims is the table being read.
type claims struct {
	linker
	cohort *recipe.ClaimsCohort
	plan   *features.Plan
	flows  *referrals
	days   calendar
	// ofSite holds each site's claims in blocks, which are never copied to grow.
	ofSite [][][]claim

	// codes gives a position in meanings for a row's system, code and name.
	codes    intake.Cache
	meanings []meaning
	key      []byte
	// specialties gives 1 for one that the cohort lists.
	specialties, physicians    intake.Cache
	lastPhysician              int32
	hasPhysician, hasSpecialty bool
	// seen holds the kinds that any row has been.
	seen uint32
}

type meaning struct {
	kinds     uint32
	uncounted *intake.Tally
}

// maxMeanings bounds the memory of codes, which a column of free text could fill.
const maxMeanings = 1 << 20

func (r *reading) readClaims(cohort *recipe.ClaimsCohort, flows *referrals) (err error) {
	if !r.has(claimsTable) {
		return nil
	}
	c := &claims{linker: linker{reading: r, table: claimsTable}, cohort: cohort, flows: flows, days: newCalendar(), ofSite: make([][][]claim, len(r.sites))}
	sets := []recipe.Feature{cohort.Diagnoses}
	if cohort.Treatments.ReadsEvents() {
		sets = append(sets, cohort.Treatments)
	}
	if c.plan, err = features.Compile(&recipe.Recipe{Subject: recipe.Patient, Features: sets}); err != nil {
		return fmt.Errorf("the cohort definition: %w", err)
	}
	l := layout{
		name: claimsTable, private: true, required: []string{"patient_id", "site", "date"},
		optional: []string{"system", "code", "name", "claim_id", "visit_id", "physician", "specialty", "age", "birth_date"},
	}
	if err := r.scan(l, c.start); err != nil {
		return err
	}
	c.report()
	counted := diagnosis
	if len(sets) > 1 {
		counted |= treatment
	}
	if c.hasPhysician && c.hasSpecialty && cohort.Specialties != nil {
		counted |= bySpecialist
	} else if cohort.Specialties != nil {
		r.Account.Say("%s: there is no covariate specialists, which needs the columns physician and specialty", r.where(claimsTable))
	}
	for bit, name := range []string{"diagnoses", "treatments", "specialties"} {
		if counted&^int(c.seen)&(1<<bit) != 0 {
			r.Account.Say("%s: no row has one of the cohort's %s: check how both write them", r.where(claimsTable), name)
		}
	}
	return c.derive(counted)
}

// claimSheet is a part of the claims with its columns found.
type claimSheet struct {
	*placed
	patient, system, code, name, claim, visit, physician, specialty, age, birth int
	nameless, ageless                                                           *intake.Tally
}

func (c *claims) start(s *sheet) (func() error, error) {
	at := s.column
	t := &claimSheet{
		s.placed(&c.linker, "date"), at("patient_id"), at("system"), at("code"), at("name"), at("claim_id"), at("visit_id"), at("physician"), at("specialty"), at("age"), at("birth_date"),
		s.tally("skipped %s with no patient_id"), s.tally("kept %s with no age in the cohort"),
	}
	switch {
	case t.code < 0 && (t.name < 0 || t.system >= 0):
		return nil, s.lacks("code")
	case t.code >= 0 && t.system < 0:
		return nil, s.lacks("system")
	case !c.boundsAge():
		t.age, t.birth = -1, -1
	case t.age < 0 && t.birth < 0:
		return nil, fmt.Errorf("%s: no column \"age\" or \"birth_date\": add one, or remove age from the cohort definition", s.Place(s.HeaderLine()))
	}
	if t.name < 0 && len(c.cohort.Diagnoses.Names)+len(c.cohort.Treatments.Names) > 0 {
		s.account.Say("%s: no column \"name\", so the cohort's medications by name were not counted", s.Place(s.HeaderLine()))
	}
	c.hasPhysician, c.hasSpecialty = c.hasPhysician || t.physician >= 0, c.hasSpecialty || t.specialty >= 0
	s.Dates(t.dateAt, t.birth)
	s.Numbers(t.age)
	return func() error { return c.read(t) }, nil
}

func (c *claims) boundsAge() bool {
	return !math.IsInf(c.cohort.Youngest, 0) || !math.IsInf(c.cohort.Oldest, 0)
}

func (c *claims) read(t *claimSheet) error {
	s, day, err := t.read()
	if day == 0 {
		return err
	}
	c.days.add(day)
	kinds, err := c.kinds(t, day)
	if c.seen |= kinds; kinds == 0 || err != nil {
		return err
	}
	row := claim{day: day}
	if kinds&^bySpecialist != 0 {
		row.patient = hash(t.Cell(t.patient))
	}
	if kinds&diagnosis != 0 {
		c.flows.diagnose(row.patient, day)
	}
	if s == nil || day > s.wanted[len(s.wanted)-1].to {
		return nil
	}
	if kinds&diagnosis != 0 {
		// Some exports number the visits and claims of each patient from 1.
		within := func(column int, otherwise uint64) uint64 {
			if id := t.text(column); len(id) > 0 {
				return pair(row.patient, hash(id))
			}
			return otherwise
		}
		row.visit = within(t.visit, pair(row.patient, uint64(day)))
		row.claim = within(t.claim, row.visit)
	}
	physician, err := c.physician(t.text(t.physician))
	row.who = uint32(physician)<<kindBits | kinds
	blocks := c.ofSite[s.number]
	if n := len(blocks); n == 0 || len(blocks[n-1]) == cap(blocks[n-1]) {
		blocks = append(blocks, make([]claim, 0, 8<<min(n, 5)))
		c.ofSite[s.number] = blocks
	}
	blocks[len(blocks)-1] = append(blocks[len(blocks)-1], row)
	return err
}

// kinds tells what a row is to the cohort.
func (c *claims) kinds(t *claimSheet, day dates.Date) (uint32, error) {
	m, err := c.meaning(t)
	switch {
	case err != nil:
		return 0, err
	case m.uncounted != nil:
		t.count(m.uncounted)
	case m.kinds == 0:
	case len(t.text(t.patient)) == 0:
		m.kinds = 0
		t.count(t.nameless)
	case t.age >= 0 || t.birth >= 0:
		if age, err := t.ageOn(day); err != nil {
			return 0, err
		} else if age < c.cohort.Youngest || age > c.cohort.Oldest {
			m.kinds = 0
		}
	}
	if c.cohort.Specialties == nil || t.specialty < 0 {
		return m.kinds, nil
	}
	specialty := t.Cell(t.specialty)
	listed := c.specialties.Get(specialty)
	if listed < 0 {
		listed = 0
		if text := fold(string(specialty)); slices.ContainsFunc(c.cohort.Specialties, func(one string) bool { return fold(one) == text }) {
			listed = 1
		}
		err = c.specialties.Put(specialty, listed)
	}
	return m.kinds | uint32(listed)*bySpecialist, err
}

// ageOn gives whole years, or NaN.
func (t *claimSheet) ageOn(day dates.Date) (float64, error) {
	birth, err := t.date(t.birth)
	if birth != 0 || err != nil {
		return float64(birth.YearsUntil(day)), err
	}
	age, err := t.Number(t.age)
	if err == nil && !intake.ValidAge(age) {
		err = t.Fault(t.age, intake.ErrAge)
	} else if math.IsNaN(age) {
		t.count(t.ageless)
	}
	return math.Floor(age), err
}

func (c *claims) meaning(t *claimSheet) (meaning, error) {
	system, code, name := t.text(t.system), t.text(t.code), t.text(t.name)
	c.key = append(append(append(append(append(c.key[:0], system...), 0), code...), 0), name...)
	if number := c.codes.Get(c.key); number >= 0 {
		return c.meanings[number], nil
	}
	event := intake.Concept{Name: string(name)}
	if len(system)+len(code) > 0 {
		event.Codings = []intake.Coding{{System: string(system), Code: string(code)}}
	}
	var m meaning
	matched, uncounted := c.plan.Matches(&event)
	for _, feature := range matched {
		m.kinds |= 1 << feature
	}
	if uncounted != "" {
		m.uncounted = t.tally("%s: " + strings.ReplaceAll(uncounted, "the model", "the cohort definition"))
	}
	// A zero byte would let two rows share a key.
	if bytes.Count(c.key, []byte{0}) > 2 {
		return m, nil
	}
	if len(c.meanings) == maxMeanings {
		c.codes, c.meanings = intake.Cache{}, c.meanings[:0]
	}
	c.meanings = append(c.meanings, m)
	return m, c.codes.Put(c.key, int32(len(c.meanings)-1))
}

func (c *claims) physician(id []byte) (int32, error) {
	if len(id) == 0 {
		return 0, nil
	}
	if number := c.physicians.Get(id); number >= 0 {
		return number, nil
	}
	c.lastPhysician++
	return c.lastPhysician, c.physicians.Put(id, c.lastPhysician)
}
