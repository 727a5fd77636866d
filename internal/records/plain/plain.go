// Package plain reads tables of patients, visits, events and notes, whether they
// have the standard columns or a mapping says where those are.
package plain

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/accrual/accrual/internal/dates"
	"github.com/accrual/accrual/internal/records/cells"
	"github.com/accrual/accrual/internal/records/intake"
	"github.com/accrual/accrual/internal/records/table"
	"github.com/accrual/accrual/internal/suggest"
)

// Section is one of the four sorts of table.
type Section int

// The sections, in the order in which they are read.
const (
	Patients Section = iota
	Visits
	Events
	Notes
)

// Sections lists them all.
var Sections = [...]Section{Patients, Visits, Events, Notes}

func (s Section) String() string { return [...]string{"patients", "visits", "events", "notes"}[s] }

// Columns lists a section's standard columns. Patients may have any others.
func (s Section) Columns() []string {
	return [...][]string{
		{"id", "patient_id", "birth_date", "age", "death_date", "deceased", "as_of", "sex", "language"},
		{"id", "patient_id", "date"},
		{"patient_id", "system", "code", "name", "kind", "date", "end_date", "ongoing", "value", "comparator", "unit", "id"},
		{"patient_id", "text", "date"},
	}[s]
}

// Part is a file of a section, and how to read it.
type Part struct {
	Source table.Source
	// Map is nil for a file that has the standard columns.
	Map *Map
	// Taken, if set, holds the filters of every reading of this file. This part
	// then reports the rows that none of them takes.
	Taken []Filter
}

// Layout says where an input's tables are.
type Layout interface {
	// Parts is called only for the sections that are needed.
	Parts(Section) ([]Part, error)
	// Lacks says that a section has no parts.
	Lacks(Section) string
}

// Folder is the layout of tables with the standard names and columns.
type Folder struct {
	Path   string
	Tables *table.Folder
}

// Parts returns the files of the table that has the section's name.
func (f Folder) Parts(s Section) (parts []Part, err error) {
	sources, err := f.Tables.Find(s.String())
	for _, source := range sources {
		parts = append(parts, Part{Source: source})
	}
	return parts, err
}

// Lacks names the absent file.
func (f Folder) Lacks(s Section) string {
	var files []string
	for _, name := range f.Tables.Names() {
		files = append(files, name+".csv")
	}
	return fmt.Sprintf("%s has no %s.csv%s", f.Path, s, suggest.Hint(s.String()+".csv", files))
}

// reader is one reading of a layout.
type reader struct {
	in      *intake.Intake
	options table.Options
	// seen holds a hash of each event that a map says to count once.
	seen map[uint64]struct{}
}

// Read gives an intake the tables that it needs.
func Read(layout Layout, o table.Options, in *intake.Intake) error {
	r := &reader{in: in, options: o, seen: map[uint64]struct{}{}}
	needed := [...]bool{true, in.Needs.Visits, in.WantsEvents(), in.Notes}
	read := [...]func(*rows) error{r.patients, r.visits, r.events, r.notes}
	for _, section := range Sections {
		if !needed[section] {
			continue
		}
		parts, err := layout.Parts(section)
		switch {
		case err != nil:
			return err
		case len(parts) == 0 && section <= Visits:
			return errors.New(layout.Lacks(section))
		case len(parts) == 0:
			in.Account.Say("%s", layout.Lacks(section))
		}
		for _, part := range parts {
			t, err := r.open(section, part)
			if err != nil {
				return err
			}
			err = read[section](t)
			if err == nil {
				err = cmp.Or(cells.Finish(t.Reader, in.Account), in.Flush())
			}
			if t.Close(); err != nil {
				return err
			}
		}
		if section == Patients && in.Account.Patients == 0 {
			in.Account.Say("%s has no patients", parts[0].Source.Name)
		}
	}
	return nil
}

func (r *reader) visits(t *rows) error {
	if err := t.require("id", "patient_id"); err != nil {
		return err
	}
	id, patient, date := t.column("id"), t.column("patient_id"), t.column("date")
	t.Dates(date)
	for t.next() {
		day, err := t.date(date)
		if err = cmp.Or(cells.CheckTotal(t.Reader, id), err); err != nil {
			return err
		}
		if err := r.in.Visit(t.Cell(patient), t.Cell(id), day, t.Line()); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) notes(t *rows) error {
	if err := t.require("patient_id", "text"); err != nil {
		return err
	}
	patient, text, date := t.column("patient_id"), t.column("text"), t.column("date")
	t.Dates(date)
	day := func() (dates.Date, error) { return t.date(date) }
	for t.next() {
		if err := cells.Note(r.in, t.Reader, t.Cell(patient), text, day); err != nil {
			return err
		}
	}
	return nil
}
