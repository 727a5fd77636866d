package sitetables

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/accrual/accrual/internal/dates"
	"github.com/accrual/accrual/internal/records"
	"github.com/accrual/accrual/internal/records/cells"
	"github.com/accrual/accrual/internal/records/intake"
	"github.com/accrual/accrual/internal/records/table"
)

// layout names a table and its columns.
type layout struct {
	name               string
	required, optional []string
	// open is set where any other column is a covariate.
	open bool
	// private is set where a cell may identify a patient, so no error quotes one.
	private bool
}

// sheet is one part of a table, with its columns found.
type sheet struct {
	*table.Reader
	layout
	account   *records.Account
	positions map[string]int
	// used lists the columns that are read.
	used []int
}

// scan reads every part of a table. start is called for each part, and returns
// what reads one of its rows.
func (r *reading) scan(l layout, start func(*sheet) (row func() error, err error)) error {
	for _, source := range r.tables[l.name] {
		r.Files = append(r.Files, source.Name)
		if err := r.scanPart(source, l, start); err != nil {
			return err
		}
	}
	return nil
}

func (r *reading) scanPart(source table.Source, l layout, start func(*sheet) (func() error, error)) error {
	names, options := slices.Concat(l.required, l.optional), r.options.Options.Options
	options.Private = l.private
	reader, err := cells.Open(source, options, names, r.Account)
	if err != nil {
		return err
	}
	defer reader.Close()
	positions, err := reader.Columns(names...)
	if err != nil {
		return err
	}
	s := &sheet{reader, l, r.Account, map[string]int{}, slices.Clone(positions)}
	for i, name := range names {
		if s.positions[name] = positions[i]; positions[i] < 0 && i < len(l.required) {
			return s.lacks(name)
		}
	}
	row, err := start(s)
	if err != nil {
		return err
	}
	if !l.open {
		cells.SayUnused(reader, r.Account)
	}
	again := s.tally(cells.HeaderAgain)
	for n := 0; reader.Next(); n++ {
		if n%1024 == 0 && r.ctx.Err() != nil {
			return r.ctx.Err()
		}
		if r.sent != nil {
			if err := r.sent.charge(s); err != nil {
				return err
			}
			if l.private && !reader.RepeatsHeader() {
				r.notePatient(whole(s.text(s.column("patient_id"))))
			}
		}
		if reader.RepeatsHeader() {
			s.count(again)
		} else if err := row(); err != nil {
			return err
		}
	}
	return cells.Finish(reader, r.Account)
}

// column returns the position of one of the layout's columns, or -1.
func (s *sheet) column(name string) int {
	if position, ok := s.positions[name]; ok {
		return position
	}
	return -1
}

func (s *sheet) lacks(name string) error {
	err := s.Lacks(name, "")
	if s.private {
		return fmt.Errorf("%w, among them %s", err, strings.Join(s.required, ", "))
	}
	return err
}

func (s *sheet) tally(format string) *intake.Tally {
	return s.account.Tally("row", strings.Replace(format, "%s", "%s of "+s.name, 1))
}

func (s *sheet) count(t *intake.Tally) { t.Add(s.Place, s.Line()) }

// text reads a cell in which a word for no value is empty.
func (s *sheet) text(column int) []byte { return cells.Text(s.Cell(column)) }

// id reads a cell that must not be empty.
func (s *sheet) id(column int) (string, error) {
	if len(s.Cell(column)) == 0 {
		return "", s.Fault(column, errEmpty)
	}
	return string(s.Cell(column)), nil
}

var errEmpty = errors.New("is empty, but every row needs it: fill it in, or remove the row")

func (s *sheet) date(column int) (dates.Date, error) {
	d, err := s.Date(column)
	if err != nil && cells.IsAncient(s.Cell(column)) {
		s.count(s.tally("took a date before the year 1000 as unknown in %s"))
		return 0, nil
	}
	return d, err
}

// fold is text less its case and its extra spaces.
func fold(text string) string { return strings.ToLower(strings.Join(strings.Fields(text), " ")) }

// placed reads the site and the date of a row. A month or a year is its last day.
type placed struct {
	*sheet
	linker            *linker
	siteAt, dateAt    int
	siteless, undated *intake.Tally
}

func (s *sheet) placed(l *linker, date string) *placed {
	return &placed{s, l, s.column("site"), s.column(date), s.tally("skipped %s with no site"), s.tally("skipped %s with no " + date)}
}

// day returns 0 for a row that is to be skipped.
func (p *placed) day() (dates.Date, error) {
	day, err := p.date(p.dateAt)
	if day == 0 && err == nil {
		p.count(p.undated)
	}
	return day.Last(), err
}

// read returns no site for a row that adds to no message.
func (p *placed) read() (*site, dates.Date, error) {
	day, err := p.day()
	if day == 0 {
		return nil, 0, err
	}
	id, err := p.linker.find(p.Cell(p.siteAt))
	switch {
	case err != nil:
		return nil, 0, err
	case id == nil:
		p.count(p.siteless)
	case id.wanted():
		return id.site, day, nil
	}
	return nil, day, nil
}
