package plain

import (
	"cmp"
	"encoding/binary"
	"hash/maphash"
	"math"

	"github.com/accrual/accrual/internal/dates"
	"github.com/accrual/accrual/internal/records/cells"
	"github.com/accrual/accrual/internal/records/intake"
	"github.com/accrual/accrual/internal/records/table"
)

// eventTable is a table of events being read.
type eventTable struct {
	*rows
	patient, system, code, name, kind int
	start, end, ongoing               int
	value, comparator, unit           int

	// systems gives, for a system as written, a position in codes, which gives a
	// concept. details gives the concept for that with a name, unit or kind.
	systems, details intake.Cache
	codes            []intake.Cache
	detailed         bool
	key              []byte

	ends    cells.Ends
	results cells.Results

	once     []int
	seen     map[uint64]struct{}
	repeated *intake.Tally
}

func (r *reader) events(source *rows) error {
	c := source.column
	t := &eventTable{
		rows: source, patient: c("patient_id"), system: c("system"), code: c("code"), name: c("name"), kind: c("kind"),
		start: c("date"), end: c("end_date"), ongoing: c("ongoing"), value: c("value"), comparator: c("comparator"), unit: c("unit"),
		ends:    cells.NewEnds(r.in, "; give an end_date, or false in a column called ongoing, where that is wrong"),
		results: cells.NewResults(r.in, r.options),
		seen:    r.seen, repeated: r.in.Account.Tally("row", "skipped %s of an event that was already read"),
	}
	if err := t.prepare(); err != nil {
		return err
	}
	for t.next() {
		if err := t.read(); err != nil {
			return err
		}
	}
	return nil
}

func (t *eventTable) prepare() error {
	switch {
	case t.patient < 0:
		return t.Lacks("patient_id", "")
	case t.code < 0 && (t.name < 0 || t.system >= 0):
		return t.Lacks("code", "")
	case t.code >= 0 && t.system < 0 && t.name < 0 && t.System == "" && t.Prefixes == nil:
		return t.Lacks("system", "")
	}
	for _, c := range t.Once {
		column, err := t.find(c)
		if err != nil {
			return err
		}
		t.once = append(t.once, column)
	}
	if !t.in.Needs.Values || t.value < 0 {
		t.value, t.unit = -1, -1
	}
	t.detailed = t.name >= 0 || t.unit >= 0 || t.kind >= 0
	t.Dates(t.start, t.end)
	t.Numbers(t.value)
	if !t.mapped {
		cells.SayUnused(t.Reader, t.in.Account)
	}
	return nil
}

func (t *eventTable) read() (err error) {
	var e intake.Event
	if e.Concept, err = t.concept(); err != nil {
		return err
	}
	use := t.in.Use(e.Concept)
	if use.Skip {
		return t.in.Event(nil, e, 0)
	}
	if t.once != nil && t.isRepeat() {
		t.in.Count(t.repeated, t.Line())
		return nil
	}
	if e.Start, err = t.date(t.start); err != nil {
		return err
	}
	if use.Lasts {
		if e.End, err = t.readEnd(e.Start, use.Medication); err != nil {
			return err
		}
	}
	if t.value >= 0 && !use.Medication {
		if err := t.readResult(&e); err != nil {
			return err
		}
	}
	return t.in.Event(t.Cell(t.patient), e, t.Line())
}

var onceSeed = maphash.MakeSeed()

// isRepeat reports whether an earlier row stood for the same event.
func (t *eventTable) isRepeat() bool {
	t.key = append(append(append(t.key[:0], t.Cell(t.patient)...), 0), t.Cell(t.code)...)
	for _, column := range t.once {
		t.key = append(append(t.key, 0), t.Cell(column)...)
	}
	before := len(t.seen)
	t.seen[maphash.Bytes(onceSeed, t.key)] = struct{}{}
	return len(t.seen) == before
}

// readEnd returns the end date, or else Never for an event that goes on.
func (t *eventTable) readEnd(start dates.Date, medication bool) (dates.Date, error) {
	end, err := t.date(t.end)
	switch early := intake.EndsEarly(start, end); {
	case early && t.mapped:
		// A mapped export comes from a warehouse, which its user cannot correct.
		return t.ends.Early(t.Line()), nil
	case early:
		return 0, t.Fault(t.end, intake.ErrEnd)
	case end != 0 || err != nil:
		return end, err
	}
	ongoing, known, err := t.flag(t.ongoing)
	switch {
	case ongoing:
		return dates.Never, nil
	case err == nil && !known && medication && t.end >= 0:
		return t.ends.Open(t.Line()), nil
	}
	return 0, err
}

func (t *eventTable) readResult(e *intake.Event) (err error) {
	if t.rule(t.value) == nil {
		err = t.results.Read(t.Reader, t.value, e)
	} else if v, fault := t.number(t.value); fault != nil {
		err = fault
	} else if !math.IsNaN(v) {
		e.Value, e.HasValue = v, true
	}
	switch sign := cells.Text(t.text(t.comparator)); {
	case len(sign) == 0, string(sign) == "=":
	case sign[0] == '<' || sign[0] == '>':
		if e.HasValue {
			t.results.Bound(t.Line())
		}
	case e.HasValue || table.Missing(t.Cell(t.value)):
		e.Value, e.HasValue = 0, false
		t.results.Word(t.Line())
	}
	if e.HasValue {
		e.Second = dates.Clock(t.Cell(t.start))
	}
	return err
}

// concept numbers this row's system and code, with its other details.
func (t *eventTable) concept() (number int32, err error) {
	system, code := t.Cell(t.system), t.Cell(t.code)
	position := t.systems.Get(system)
	if position < 0 {
		position, t.codes = int32(len(t.codes)), append(t.codes, intake.Cache{})
		if err := t.systems.Put(system, position); err != nil {
			return 0, err
		}
	}
	if number = t.codes[position].Get(code); number < 0 {
		if number, err = t.describe(&t.codes[position], code, nil, nil, nil); err != nil {
			return 0, err
		}
	}
	if !t.detailed {
		return number, nil
	}
	name, unit, kind := cells.Text(t.text(t.name)), cells.Text(t.text(t.unit)), t.text(t.kind)
	// Only what may be a medication keeps its name, so that free text beside
	// diagnoses does not multiply the concepts.
	if !t.in.Use(number).Lasts || !t.in.Names && !table.Missing(code) {
		name = nil
	}
	if len(name)+len(unit)+len(kind) == 0 {
		return number, nil
	}
	t.key = binary.LittleEndian.AppendUint32(t.key[:0], uint32(number))
	t.key = append(append(append(append(append(t.key, unit...), 0), kind...), 0), name...)
	if number = t.details.Get(t.key); number >= 0 {
		return number, nil
	}
	return t.describe(&t.details, t.key, name, unit, kind)
}

// describe numbers a concept that a cache lacks.
func (t *eventTable) describe(cache *intake.Cache, key, name, unit, kind []byte) (int32, error) {
	code := cells.Text(t.text(t.code))
	coding := intake.Coding{System: cmp.Or(string(cells.Text(t.text(t.system))), t.System), Code: string(code)}
	if rule := first(t.Prefixes, code); rule != nil {
		coding = intake.Coding{System: rule.Text, Code: string(code[rule.Pattern.fixed():])}
	}
	c := intake.Concept{Name: string(name), Unit: string(unit), Kind: cmp.Or(ParseKind(string(kind)), t.Kind)}
	if coding != (intake.Coding{}) {
		c.Codings = []intake.Coding{coding}
	}
	number, err := t.in.Concept(c, t.Line())
	if err != nil {
		return 0, err
	}
	return number, cache.Put(key, number)
}
