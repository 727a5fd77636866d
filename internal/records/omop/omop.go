// Package omop reads the tables of the OMOP Common Data Model, versions 5.0 to 5.4.
//
// A cell that cannot be read is an error, since the export is at fault and can be
// made again. A row that reads but makes no sense, such as an end before its
// start, is the warehouse's: it is read in the safest way and counted in the account.
package omop

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"

	"github.com/accrual/accrual/internal/dates"
	"github.com/accrual/accrual/internal/records/cells"
	"github.com/accrual/accrual/internal/records/intake"
	"github.com/accrual/accrual/internal/records/table"
)

// reader is one reading of an export.
type reader struct {
	path     string
	tables   *table.Folder
	options  table.Options
	in       *intake.Intake
	concepts map[int64]concept
	splits   splits
	repeats  map[*domain]*repeats
}

// Read gives an intake what it needs of the tables at a path.
func Read(path string, tables *table.Folder, o table.Options, in *intake.Intake) error {
	r := &reader{path: path, tables: tables, options: o, in: in, repeats: map[*domain]*repeats{}, splits: splits{sources: map[int64]bool{}, counts: map[uint64]int32{}}}
	needed := r.neededDomains()
	if err := r.loadConcepts(needed); err != nil {
		return err
	}
	if err := r.persons(); err != nil {
		return err
	}
	if in.Needs.Visits {
		if err := r.visits(); err != nil {
			return err
		}
	}
	for _, d := range needed {
		if err := r.each(d.table, d.columns(), func(t *rows) error { return r.events(d, t) }); err != nil {
			return err
		}
		delete(r.repeats, d)
	}
	if in.Notes {
		return r.notes()
	}
	return nil
}

// Tables lists the tables that Read may go through.
func Tables() []string {
	names := []string{"concept", "person", "death", "visit_occurrence", "note"}
	for _, d := range domains {
		names = append(names, d.table)
	}
	return names
}

// Namesakes are the model's other tables whose names begin like one of [Tables].
var Namesakes = []string{"concept_ancestor", "concept_class", "concept_cpt4", "concept_relationship", "concept_synonym", "note_nlp", "observation_period"}

// Files lists the files that Read may go through, once for each time.
func Files(tables *table.Folder) (files []string) {
	names := Tables()
	for _, d := range domains {
		names = append(names, d.table)
	}
	for _, name := range names {
		sources, _ := tables.Find(name)
		for _, source := range sources {
			files = append(files, source.Name)
		}
	}
	return files
}

func (r *reader) has(name string) bool {
	sources, err := r.tables.Find(name)
	return len(sources) > 0 || err != nil
}

// rows is one file of a table being read.
type rows struct {
	*table.Reader
	in      *intake.Intake
	columns map[string]int
	// all holds the same positions, in the order in which they were asked for.
	all []int
}

// each opens every file of a table, finds these columns in it, and calls read.
func (r *reader) each(name string, columns []string, read func(*rows) error) error {
	sources, err := r.tables.Find(name)
	for _, source := range sources {
		if err == nil {
			err = r.file(name, source, r.options, columns, r.in.Account, read)
		}
	}
	return err
}

// preview is each for a table that will be read again, and only then accounted for.
func (r *reader) preview(name string, o table.Options, columns []string, read func(*rows) error) error {
	sources, err := r.tables.Find(name)
	for _, source := range sources {
		if source.Pipe {
			return fmt.Errorf("%s is read twice, so it must be a file and not a pipe", source.Name)
		} else if err == nil {
			err = r.file(name, source, o, columns, &intake.Account{}, read)
		}
	}
	return err
}

func (r *reader) file(name string, source table.Source, o table.Options, columns []string, account *intake.Account, read func(*rows) error) error {
	file, err := cells.Open(source, o, columns, account)
	// Some databases write no header for a table with no rows.
	if errors.Is(err, table.ErrEmpty) && name != "person" && name != "visit_occurrence" {
		account.Say("%s is empty, and was taken to have no rows", source.Name)
		return nil
	} else if err != nil {
		return err
	}
	defer file.Close()
	positions, err := file.Columns(columns...)
	if err != nil {
		return err
	}
	t := &rows{Reader: file, in: r.in, columns: map[string]int{}, all: positions}
	for i, name := range columns {
		t.columns[name] = positions[i]
	}
	if err := r.in.From(file.Place); err != nil {
		return err
	}
	if err := read(t); err != nil {
		return err
	}
	return cmp.Or(cells.Finish(file, account), r.in.Flush())
}

func (t *rows) require(names ...string) error {
	for _, name := range names {
		if t.columns[name] < 0 {
			return t.Lacks(name, "")
		}
	}
	return nil
}

// count adds this row to a tally that few rows reach.
func (t *rows) count(noun, format string) { t.in.Count(t.in.Account.Tally(noun, format), t.Line()) }

// checkEvery is how many lines that give the intake nothing come between looks
// at whether the reading was cancelled.
const checkEvery = 1 << 14

// cancelled is for the loops that give the intake no records.
func (t *rows) cancelled() error {
	if t.Line()%checkEvery == 0 {
		return t.in.Flush()
	}
	return nil
}

// moment is the pair of columns that hold a date, and the same with its time.
type moment struct{ date, datetime int }

func (t *rows) moment(stem string) moment {
	return moment{t.columns[stem+"_date"], t.columns[stem+"_datetime"]}
}

func (t *rows) day(m moment) (dates.Date, error) {
	column := m.date
	if table.Missing(t.Cell(column)) {
		column = m.datetime
	}
	day, err := t.Date(column)
	if err != nil && cells.IsAncient(t.Cell(column)) {
		t.count("date", cells.Ancient)
		return 0, nil
	}
	return day, err
}

// id reads the id of a person or visit. It is an integer, so the .0 that floating
// point leaves is no part of it.
func (t *rows) id(column int) []byte { return bytes.TrimSuffix(t.Cell(column), []byte(".0")) }

var errWhole = errors.New("is not a whole number: export the column as an integer")

// whole reads an integer, such as a concept id. A missing one is 0.
func (t *rows) whole(column int) (int64, error) {
	cell := t.Cell(column)
	if n, ok := parseWhole(cell); ok || table.Missing(cell) {
		return n, nil
	}
	return 0, t.Fault(column, errWhole)
}

// parseWhole allows the zeros after a point that floating point leaves.
func parseWhole(cell []byte) (n int64, ok bool) {
	digits := bytes.TrimPrefix(cell, []byte("-"))
	i := 0
	for ; i < len(digits) && digits[i]-'0' <= 9; i++ {
		n = n*10 + int64(digits[i]-'0')
	}
	if i == 0 || i > 18 || i < len(digits) && (digits[i] != '.' && digits[i] != ',' || len(bytes.Trim(digits[i+1:], "0")) > 0 || len(digits)-i == 4) {
		return 0, false
	}
	if len(digits) < len(cell) {
		n = -n
	}
	return n, true
}

func (r *reader) visits() error {
	if !r.has("visit_occurrence") {
		return fmt.Errorf("%s has no table visit_occurrence%s", r.path, cells.ModelReads)
	}
	return r.each("visit_occurrence", []string{"visit_occurrence_id", "person_id", "visit_start_date", "visit_start_datetime"}, func(t *rows) error {
		id, person, start := t.columns["visit_occurrence_id"], t.columns["person_id"], t.moment("visit_start")
		t.Dates(start.date, start.datetime)
		err := t.require("visit_occurrence_id", "person_id")
		for err == nil && t.Next() {
			var day dates.Date
			if day, err = t.day(start); err == nil {
				err = r.in.Visit(t.id(person), t.id(id), day, t.Line())
			}
		}
		return err
	})
}

func (r *reader) notes() error {
	if !r.has("note") {
		r.in.Account.Say("%s has no table note", r.path)
	}
	return r.each("note", []string{"person_id", "note_text", "note_date", "note_datetime"}, func(t *rows) (err error) {
		for _, name := range []string{"person_id", "note_text"} {
			if t.columns[name] < 0 {
				return t.LacksUnlisted(name, "")
			}
		}
		person, text, written := t.columns["person_id"], t.columns["note_text"], t.moment("note")
		t.Dates(written.date, written.datetime)
		day := func() (dates.Date, error) { return t.day(written) }
		for err == nil && t.Next() {
			err = cells.Note(r.in, t.Reader, t.id(person), text, day)
		}
		return err
	})
}
