package records

import (
	"errors"
	"slices"
	"strings"

	"github.com/accrual/accrual/internal/dates"
	"github.com/accrual/accrual/internal/records/intake"
	"github.com/accrual/accrual/internal/records/table"
)

// eventTable is events.csv being read.
type eventTable struct {
	*table.Reader
	patient, system, code, date, end, ongoing int

	in *intake.Intake
	// systems gives, for a system as written, a position in codes, which gives a concept.
	systems   intake.Cache
	codes     []intake.Cache
	openEnded *intake.Tally
}

func readEvents(source table.Source, o Options, in *intake.Intake) error {
	names := []string{"patient_id", "system", "code", "date", "end_date", "ongoing", "name", "value", "id"}
	r, err := open(source, o, names, in.Account)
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
		Reader: r, patient: c[0], system: c[1], code: c[2], date: c[3], end: c[4], ongoing: c[5], in: in,
		openEnded: in.Account.Tally("medication", "took %s with no end_date as still taken; give an end_date, or false in a column called ongoing, where that is wrong"),
	}
	r.Dates(t.date, t.end)
	sayUnused(r, in.Account)
	if err := in.From(r.Place); err != nil {
		return err
	}
	for t.Next() {
		if err := t.read(); err != nil {
			return err
		}
	}
	if err := finish(r, in.Account); err != nil {
		return err
	}
	return in.Flush()
}

func (t *eventTable) read() (err error) {
	var e intake.Event
	if e.Concept, err = t.concept(); err != nil {
		return err
	}
	use := t.in.Use(e.Concept)
	if !use.Skip {
		if e.Start, err = t.Date(t.date); err != nil {
			return err
		}
	}
	if !use.Skip && use.Lasts {
		if e.End, err = t.readEnd(e.Start); err != nil {
			return err
		}
		if e.End == 0 && use.Medication && t.end >= 0 && table.Missing(t.Cell(t.ongoing)) {
			e.End = dates.Never
			t.in.Count(t.openEnded, t.Line())
		}
	}
	return t.in.Event(t.Cell(t.patient), e, t.Line())
}

var errOngoing = errors.New("is neither true nor false: write one of them, or leave it empty")

// readEnd returns the end date, or else Never for an event marked as ongoing.
func (t *eventTable) readEnd(start Date) (Date, error) {
	end, err := t.Date(t.end)
	switch {
	case intake.EndsEarly(start, end):
		return 0, t.Fault(t.end, intake.ErrEnd)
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

// concept numbers this row's system and code.
func (t *eventTable) concept() (int32, error) {
	system, code := t.Cell(t.system), t.Cell(t.code)
	position := t.systems.Get(system)
	if position < 0 {
		position, t.codes = int32(len(t.codes)), append(t.codes, intake.Cache{})
		if err := t.systems.Put(system, position); err != nil {
			return 0, err
		}
	}
	if number := t.codes[position].Get(code); number >= 0 {
		return number, nil
	}
	number, err := t.in.Concept(intake.Concept{Codings: []intake.Coding{{System: t.text(t.system), Code: t.text(t.code)}}}, t.Line())
	if err != nil {
		return 0, err
	}
	return number, t.codes[position].Put(code, number)
}

func (t *eventTable) text(column int) string {
	if cell := t.Cell(column); !table.Missing(cell) {
		return string(cell)
	}
	return ""
}
