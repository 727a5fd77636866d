package records

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/accrual/accrual/internal/codes"
	"github.com/accrual/accrual/internal/dates"
	"github.com/accrual/accrual/internal/records/table"
)

// ErrEnd is the cause of a fault in an end date. Its text follows the value.
var ErrEnd = errors.New("is before the event's date: correct one of them")

// EndsEarly reports whether an event's end is certainly before its start.
func EndsEarly(start, end Date) bool { return end != 0 && end.Last() < start.First() }

// eventBatch is how many events are matched to patients together: enough for
// cache misses to overlap, and few enough to stay in the cache.
const eventBatch = 256

// eventTable is events.csv being read.
type eventTable struct {
	*table.Reader
	patient, system, code, date, end, ongoing int

	sink     Sink
	account  *Account
	patients *index
	// wanted holds the systems that the model reads, and kinds their kinds.
	wanted map[codes.System]bool
	kinds  map[codes.Kind]bool

	// systems gives, for a system as written, a position in codes, which gives
	// a position in concepts.
	systems  *index
	codes    []*index
	concepts []conceptState
	// parsed holds each concept's system, apart so that concepts stays in the cache.
	parsed []codes.System

	// The events that wait for their patients, whose long ids lie end to end in ids.
	events  []Event
	waiting []waitingEvent
	hashes  []uint32
	ids     []byte

	noID, orphans, undated, openEnded tally
	byStatus                          [codes.NoCode + 1]tally
}

type conceptState struct {
	status codes.Status
	// skip is set for a kind of data that the model does not use.
	skip bool
	// lasts is set where an end date matters, and medication where having none
	// means that it is still taken.
	lasts, medication bool
	// listed is set once the account has the system.
	listed bool
}

type waitingEvent struct {
	line, idEnd int
	tag         tag
	openEnded   bool
}

func readEvents(ctx context.Context, source table.Source, o Options, needs Needs, patients *index, sink Sink, account *Account) error {
	names := []string{"patient_id", "system", "code", "date", "end_date", "ongoing", "name", "value", "id"}
	r, err := open(source, o, names, account)
	if err != nil {
		return err
	}
	defer r.Close()
	c, err := r.Columns(names...)
	if err != nil {
		return err
	}
	if i := slices.Index(c[:3], -1); i >= 0 {
		return r.Lacks(names[i], "")
	}
	t := &eventTable{
		Reader: r, patient: c[0], system: c[1], code: c[2], date: c[3], end: c[4], ongoing: c[5],
		sink: sink, account: account, patients: patients, systems: newIndex(),
		wanted: map[codes.System]bool{}, kinds: map[codes.Kind]bool{codes.Other: true},
	}
	for _, name := range needs.Systems {
		for _, system := range codes.ParseSystem(name).Covers() {
			t.wanted[system], t.kinds[system.Kind()] = true, true
		}
	}
	r.Dates(t.date, t.end)
	account.unused(r, r.Names(r.Unused()))

	for n := 0; t.Next(); n++ {
		if n%checkEvery == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		if err := t.read(); err != nil {
			return err
		}
	}
	if err := finish(r, account); err != nil {
		return err
	}
	t.flush()
	t.report()
	return nil
}

func (t *eventTable) read() error {
	number, err := t.concept()
	if err != nil {
		return err
	}
	concept := &t.concepts[number]
	if concept.skip {
		t.list(number)
		return nil
	}
	id := t.Cell(t.patient)
	if len(id) == 0 {
		t.noID.add(t.Line())
		return nil
	}
	e, w := Event{Concept: number}, waitingEvent{line: t.Line(), tag: tagOf(id)}
	if e.Start, err = t.Date(t.date); err != nil {
		return err
	}
	if concept.lasts {
		if e.End, err = t.readEnd(e.Start); err != nil {
			return err
		}
		if e.End == 0 && concept.medication && t.end >= 0 && table.Missing(t.Cell(t.ongoing)) {
			e.End, w.openEnded = dates.Never, true
		}
	}
	if len(id) > shortKey {
		t.ids = append(t.ids, id...)
	}
	w.idEnd = len(t.ids)
	t.events, t.waiting, t.hashes = append(t.events, e), append(t.waiting, w), append(t.hashes, w.tag.hash())
	if len(t.events) == eventBatch || len(t.ids) > table.MaxRowBytes {
		t.flush()
	}
	return nil
}

var errOngoing = errors.New("is neither true nor false: write one of them, or leave it empty")

// readEnd returns the end date, or else Never for an event marked as ongoing.
func (t *eventTable) readEnd(start Date) (Date, error) {
	end, err := t.Date(t.end)
	switch {
	case EndsEarly(start, end):
		return 0, t.Fault(t.end, ErrEnd)
	case end != 0 || err != nil || table.Missing(t.Cell(t.ongoing)):
		return end, err
	}
	switch strings.ToLower(string(t.Cell(t.ongoing))) {
	case "true", "t", "yes", "y", "1", "1.0":
		return dates.Never, nil
	case "false", "f", "no", "n", "0", "0.0":
		return 0, nil
	}
	return 0, t.Fault(t.ongoing, errOngoing)
}

// concept numbers this row's system and code, parsing them when they are new.
func (t *eventTable) concept() (int32, error) {
	name, code := t.Cell(t.system), t.Cell(t.code)
	position := t.systems.find(name, tagOf(name))
	if position < 0 {
		position = t.systems.count
		if err := t.systems.add(name, position); err != nil {
			return 0, fmt.Errorf("%s: %w", t.Place(t.Line()), err)
		}
		t.codes = append(t.codes, newIndex())
	}
	number := t.codes[position].find(code, tagOf(code))
	if number >= 0 {
		return number, nil
	}
	number = int32(len(t.concepts))
	if err := t.codes[position].add(code, number); err != nil {
		return 0, fmt.Errorf("%s: %w", t.Place(t.Line()), err)
	}
	c := Concept{System: t.text(t.system), Code: t.text(t.code)}
	c.Parsed = codes.Parse(nil, c.System, c.Code)
	system := c.Parsed.System
	t.concepts = append(t.concepts, conceptState{
		status: c.Parsed.Status, skip: !t.kinds[system.Kind()],
		lasts: system.Lasts(), medication: system.Kind() == codes.Medications,
	})
	t.parsed = append(t.parsed, system)
	t.sink.Concept(c)
	return number, nil
}

func (t *eventTable) text(column int) string {
	if cell := t.Cell(column); !table.Missing(cell) {
		return string(cell)
	}
	return ""
}

// flush finds the waiting events' patients, and passes on those that have one.
func (t *eventTable) flush() {
	t.patients.warm(t.hashes)
	kept, from := t.events[:0], 0
	for i, e := range t.events {
		w := t.waiting[i]
		e.Patient = t.patients.find(t.ids[from:w.idEnd], w.tag)
		if from = w.idEnd; e.Patient < 0 {
			t.orphans.add(w.line)
			continue
		}
		concept := &t.concepts[e.Concept]
		t.list(e.Concept)
		t.byStatus[concept.status].add(w.line)
		if e.Start == 0 && (e.End == 0 || e.End == dates.Never) {
			t.undated.add(w.line)
		}
		if w.openEnded {
			t.openEnded.add(w.line)
		}
		kept = append(kept, e)
	}
	t.sink.Events(kept)
	t.events, t.waiting, t.hashes, t.ids = t.events[:0], t.waiting[:0], t.hashes[:0], t.ids[:0]
}

// list puts a concept's system in the account.
func (t *eventTable) list(concept int32) {
	if !t.concepts[concept].listed {
		t.listNew(concept)
	}
}

func (t *eventTable) listNew(concept int32) {
	c, system := &t.concepts[concept], t.parsed[concept]
	c.listed = true
	if c.status.WellFormed() && (system.BuiltIn() || t.wanted[system] || len(t.account.systems) < maxSystems) {
		t.account.systems[system] = true
	}
}

func (t *eventTable) report() {
	a, r := t.account, t.Reader
	a.report(r, t.noID, "event", "skipped %s with no patient_id")
	a.report(r, t.orphans, "event", "skipped %s of patients who are not in the patient table; ids match as text, so 007 is not 7")
	a.report(r, t.byStatus[codes.NoSystem], "event", "did not count %s with no system, which is never guessed from a code")
	a.report(r, t.byStatus[codes.NoCode], "event", "did not count %s with no code")
	a.report(r, t.byStatus[codes.Malformed], "event", "did not count %s whose code does not fit its system")
	a.report(r, t.byStatus[codes.RuledOut], "event", "did not count %s marked as excluded or suspected")
	a.report(r, t.undated, "event", "counted %s with no date only in features over all time")
	a.report(r, t.openEnded, "medication", "took %s with no end_date as still taken; give an end_date, or false in a column called ongoing, where that is wrong")
}
