package omop

import (
	"bytes"
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/accrual/accrual/internal/codes"
	"github.com/accrual/accrual/internal/dates"
	"github.com/accrual/accrual/internal/records/cells"
	"github.com/accrual/accrual/internal/records/intake"
	"github.com/accrual/accrual/internal/records/table"
)

// domain is a table of events.
type domain struct {
	// stem begins the names of its concept columns, and start those of its dates.
	table, stem, start string
	kind               codes.Kind
	// also lists the other kinds of code in it. A row goes to the table of its
	// standard concept, so that Z85.3 is an observation and CPT 83036 a measurement.
	also []codes.Kind
}

var domains = []*domain{
	{"condition_occurrence", "condition", "condition_start", codes.Diagnoses, []codes.Kind{codes.Procedures}},
	{"procedure_occurrence", "procedure", "procedure", codes.Procedures, []codes.Kind{codes.Diagnoses}},
	{"drug_exposure", "drug", "drug_exposure_start", codes.Medications, []codes.Kind{codes.Procedures}},
	{"measurement", "measurement", "measurement", codes.Laboratory, []codes.Kind{codes.Diagnoses, codes.Procedures}},
	{"observation", "observation", "observation", codes.Other, []codes.Kind{codes.Diagnoses, codes.Procedures, codes.Laboratory}},
	{"device_exposure", "device", "device_exposure_start", codes.Procedures, nil},
}

func (r *reader) neededDomains() (needed []*domain) {
	for _, d := range domains {
		if r.in.WantsEvents() && (r.in.Wants(d.kind) || slices.ContainsFunc(d.also, r.in.Wants)) {
			needed = append(needed, d)
		}
	}
	return needed
}

func (d *domain) columns() []string {
	return []string{
		d.table + "_id", "person_id", d.stem + "_concept_id", d.stem + "_source_concept_id", d.stem + "_source_value", d.start + "_date", d.start + "_datetime",
		d.stem + "_time", "visit_occurrence_id", "drug_exposure_end_date", "drug_exposure_end_datetime", "days_supply",
		"value_as_number", "value_as_concept_id", "value_as_string", "value_source_value", "operator_concept_id", "unit_concept_id", "unit_source_value",
	}
}

// eventTable is a table of events being read.
type eventTable struct {
	*rows
	*domain
	concepts                              map[int64]concept
	splits                                *splits
	repeats                               *repeats
	rowID, visit, number                  int
	person, standard, source, sourceValue int
	begins, ends                          moment
	clock, supply                         int
	value, operator, unit, unitValue      int
	// words are the columns of a result that is not a number.
	words [3]int

	// cache gives, for the cells that describe an event, a position in known.
	cache intake.Cache
	key   []byte
	known []description

	lasts   cells.Ends
	results cells.Results
}

// description is a concept's number, with what the account says of its events.
type description struct {
	number int32
	use    intake.Use
	doubts []*intake.Tally
	// split is set where one record may have become several rows. bare is then
	// the concept less its source code.
	split bool
	bare  int32
}

func (r *reader) events(d *domain, source *rows) error {
	c := source.columns
	t := &eventTable{
		rows: source, domain: d, concepts: r.concepts, splits: &r.splits, repeats: r.repeats[d], rowID: c[d.table+"_id"],
		person: c["person_id"], standard: c[d.stem+"_concept_id"], source: c[d.stem+"_source_concept_id"], sourceValue: c[d.stem+"_source_value"],
		begins: source.moment(d.start), ends: source.moment("drug_exposure_end"), clock: c[d.stem+"_time"], supply: c["days_supply"],
		visit: c["visit_occurrence_id"], number: c["value_as_number"], value: -1, operator: c["operator_concept_id"], unit: -1, unitValue: -1,
		words: [...]int{c["value_as_concept_id"], c["value_as_string"], c["value_source_value"]},
		lasts: cells.NewEnds(r.in, "; fill drug_exposure_end_date or days_supply where that is wrong"), results: cells.NewResults(r.in, r.options),
	}
	if err := t.require("person_id", d.stem+"_concept_id"); err != nil {
		return err
	} else if t.begins == (moment{-1, -1}) {
		return t.Lacks(d.start+"_date", "")
	}
	if r.in.Needs.Values && c["value_as_number"] >= 0 {
		t.value, t.unit, t.unitValue = c["value_as_number"], c["unit_concept_id"], c["unit_source_value"]
	}
	t.Dates(t.begins.date, t.begins.datetime, t.ends.date, t.ends.datetime)
	t.Numbers(t.value, t.supply)
	for t.Next() {
		if d.kind == codes.Other && isLanguage(t.Cell(t.sourceValue)) {
			continue
		}
		if err := t.read(); err != nil {
			return err
		}
	}
	return nil
}

func (t *eventTable) read() error {
	d, err := t.description()
	if err != nil {
		return err
	}
	e := intake.Event{Concept: d.number}
	if d.use.Skip {
		return cmp.Or(t.in.Event(nil, e, 0), t.cancelled())
	}
	if t.repeatsRow() {
		t.count("row", "skipped %s with the id and the values of an earlier one")
		return t.cancelled()
	}
	for _, doubt := range d.doubts {
		t.in.Count(doubt, t.Line())
	}
	if e.Start, err = t.day(t.begins); err != nil {
		return err
	}
	if d.split && table.Missing(t.Cell(t.number)) && t.repeatsRecord(e.Start) {
		e.Concept = d.bare
		t.count("row", "counted only the standard concept of %s, where an earlier row has the same record's source code")
	}
	if t.kind == codes.Medications && d.use.Lasts {
		e.End, err = t.readEnd(e.Start)
	} else if t.value >= 0 {
		err = t.readResult(&e)
	}
	if err != nil {
		return err
	}
	return t.in.Event(t.id(t.person), e, t.Line())
}

// maxSupply is a hundred years, in days.
const maxSupply = 36525

func (t *eventTable) readEnd(start dates.Date) (dates.Date, error) {
	end, err := t.day(t.ends)
	early := intake.EndsEarly(start, end)
	if err != nil || end != 0 && !early {
		return end, err
	} else if early {
		t.lasts.Early(t.Line())
	}
	days, err := t.Number(t.supply)
	switch {
	case err != nil:
		return 0, err
	case days > 0 && start != 0:
		first, err := time.Parse(time.DateOnly, start.Last().String())
		year, month, day := first.AddDate(0, 0, int(math.Ceil(min(days, maxSupply)))-1).Date()
		return min(dates.Of(year, int(month), day), dates.Never), err
	case early:
		return 0, nil
	}
	return t.lasts.Open(t.Line()), nil
}

// The operators other than equality: <, <=, > and >=.
var bounds = [...]int64{4171756, 4171754, 4172704, 4171755}

func (t *eventTable) readResult(e *intake.Event) error {
	if table.Missing(t.Cell(t.value)) {
		if slices.ContainsFunc(t.words[:], func(c int) bool { return !table.Missing(t.Cell(c)) && string(t.Cell(c)) != "0" }) {
			t.results.Word(t.Line())
		}
		return nil
	}
	if err := t.results.Read(t.Reader, t.value, e); err != nil || !e.HasValue {
		return err
	}
	if operator, _ := parseWhole(t.Cell(t.operator)); slices.Contains(bounds[:], operator) {
		t.results.Bound(t.Line())
	}
	e.Second = cmp.Or(dates.Clock(t.Cell(t.begins.datetime)), dates.Clock(t.Cell(t.clock)))
	return nil
}

func (t *eventTable) description() (*description, error) {
	key := append(append(t.key[:0], t.Cell(t.standard)...), 0)
	key = append(append(append(key, t.Cell(t.source)...), 0), t.Cell(t.sourceValue)...)
	if t.value >= 0 {
		key = append(append(append(append(key, 0), t.Cell(t.unit)...), 0), t.Cell(t.unitValue)...)
	}
	t.key = key
	if position := t.cache.Get(key); position >= 0 {
		return &t.known[position], nil
	}
	c, doubts, err := t.describe(true)
	if err != nil {
		return nil, err
	}
	number, err := t.in.Concept(c, t.Line())
	if err != nil {
		return nil, err
	}
	d := description{number: number, use: t.in.Use(number)}
	source, _ := parseWhole(t.Cell(t.source))
	standard, _ := parseWhole(t.Cell(t.standard))
	if d.split = t.splits.sources[source] && standard != 0; d.split {
		if c, _, err = t.describe(false); err == nil {
			d.bare, err = t.in.Concept(c, t.Line())
		}
		if err != nil {
			return nil, err
		}
	}
	for _, doubt := range doubts {
		d.doubts = append(d.doubts, t.in.Account.Tally("event", doubt))
	}
	t.known = append(t.known, d)
	return &t.known[len(t.known)-1], t.cache.Put(key, int32(len(t.known)-1))
}

// What the account says of events whose codes are not all known.
const (
	byShape   = "took the code system of %s from the shape of the source value"
	ambiguous = "did not read the source value of %s, a V or E code that may be ICD-9 or ICD-10; add its source concept to the concept table"
	onlyID    = "read %s by concept id alone, since the concept table lacks the concept"
	nameless  = "found no name for %s of drug_exposure, since the concept table lacks the concept"
)

// describe returns this row's concept, with or without its source code, and the
// account's doubts about it.
func (t *eventTable) describe(sourced bool) (c intake.Concept, doubts []string, err error) {
	var ids [3]int64
	for i, column := range [...]int{t.source, t.standard, t.unit} {
		if ids[i], err = t.whole(column); err != nil {
			return c, nil, err
		}
	}
	source, standard := t.concepts[ids[0]], t.concepts[ids[1]]
	value := string(cells.Text(t.Cell(t.sourceValue)))
	if !sourced {
		source, value = concept{}, ""
	}
	c = intake.Concept{Kind: t.kind, Unit: cmp.Or(t.concepts[ids[2]].code, string(cells.Text(t.Cell(t.unitValue))))}
	add := func(system, code string) {
		if coding := (intake.Coding{System: system, Code: code}); code != "" && !slices.Contains(c.Codings, coding) {
			c.Codings = append(c.Codings, coding)
		}
	}
	if source.code != "" {
		add(source.system, source.code)
	} else if named := codes.Parse(nil, "", value); named.System != "" {
		add(string(named.System), value)
	} else if system := systemByShape(t.kind, value); system == eitherICD {
		doubts = append(doubts, ambiguous)
	} else if system != "" {
		add(string(system), value)
		doubts = append(doubts, byShape)
	}
	isCode := len(c.Codings) > 0 && (source.code == "" || value == source.code && codes.System(source.system).BuiltIn())
	if add(standard.system, standard.code); ids[1] != 0 {
		if len(c.Codings) == 0 && len(doubts) == 0 {
			doubts = append(doubts, onlyID)
		}
		add(string(codes.OMOP), strconv.FormatInt(ids[1], 10))
	}
	if t.kind == codes.Medications {
		names := []string{standard.name, source.name}
		if strings.ContainsFunc(value, unicode.IsLetter) && !isCode {
			names = append(names, value)
		}
		if c.Name = joinNames(names); c.Name == "" && t.in.Names && len(c.Codings) > 0 {
			doubts = append(doubts, nameless)
		}
	}
	if len(c.Codings) == 0 && c.Name == "" {
		// The intake reports a code with no system.
		add("", value)
	}
	return c, doubts, nil
}

// joinNames lists a drug's names, less those that an earlier one contains.
func joinNames(names []string) string {
	var kept []string
	for _, name := range names {
		if !strings.Contains(strings.ToLower(strings.Join(kept, "; ")), strings.ToLower(name)) {
			kept = append(kept, name)
		}
	}
	return strings.Join(kept, "; ")
}

// isLanguage reports whether an observation's source value says that it gives
// the patient's language, and is no event.
func isLanguage(sourceValue []byte) bool {
	return len(sourceValue) == len("language") && bytes.EqualFold(sourceValue, []byte("language"))
}
