// Package records reads files of patients, sites and ready rows, and keeps an
// account of what it left out. Patient records go to a Sink in any order, so no
// file needs sorting and no event is held in memory.
package records

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/accrual/accrual/internal/dates"
	"github.com/accrual/accrual/internal/records/intake"
	"github.com/accrual/accrual/internal/records/table"
	"github.com/accrual/accrual/internal/suggest"
)

// Date is a calendar day. Zero is unknown.
type Date = dates.Date

// ParseDate reads a whole day in ISO 8601, such as an as-of date.
func ParseDate(iso string) (Date, error) {
	if d := dates.ISO(strings.TrimSpace(iso)); d != 0 && !d.Partial() {
		return d, nil
	}
	return 0, fmt.Errorf("%.40q is not a day of the calendar: write it as YYYY-MM-DD", iso)
}

// Today returns the day on the local clock.
func Today() Date { return dates.Today() }

// Options settle what a file may leave open.
type Options = table.Options

// Needs is what a model reads of its subjects.
type Needs = intake.Needs

// Account tells what a reading took in, left out or had to assume.
type Account = intake.Account

// Input is a folder of patient records, or one table.
type Input struct {
	path    string
	options Options
	// one is the table, when the input is not a folder.
	one *table.Source
	// files are the names in the folder.
	files []string
}

// Open finds out what lies at path. It reads no table yet.
func Open(path string, o Options) (*Input, error) {
	if err := o.Check(); err != nil {
		return nil, err
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	in := &Input{path: path, options: o}
	if !info.IsDir() {
		in.one = new(fileSource(path))
		return in, nil
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		in.files = append(in.files, entry.Name())
	}
	return in, nil
}

func fileSource(path string) table.Source {
	info, err := os.Stat(path)
	// On some systems a file opened through /dev shares its position.
	pipe := err != nil || !info.Mode().IsRegular() || strings.HasPrefix(path, "/dev/stdin") || strings.HasPrefix(path, "/dev/fd/")
	return table.Source{Name: path, Pipe: pipe, Open: func() (io.ReadCloser, error) { return os.Open(path) }}
}

// IsTable reports whether the input is one table rather than patient records.
func (in *Input) IsTable() bool { return in.one != nil }

var extensions = []string{".csv", ".tsv", ".txt", ".tab", ".csv.txt", ".csv.csv"}

var errNoTable = errors.New("has no")

// find returns the folder's table of this name, in any letter case.
func (in *Input) find(name string) (table.Source, error) {
	var found []string
	for _, file := range in.files {
		if extension, ok := strings.CutPrefix(strings.ToLower(file), name); ok && slices.Contains(extensions, extension) {
			found = append(found, file)
		}
	}
	switch len(found) {
	case 0:
		return table.Source{}, fmt.Errorf("%s %w %s.csv%s", in.path, errNoTable, name, suggest.Hint(name+".csv", in.files))
	case 1:
		return fileSource(filepath.Join(in.path, found[0])), nil
	}
	return table.Source{}, fmt.Errorf("%s holds %s: keep one", in.path, strings.Join(found, " and "))
}

// open reads a table's header and notes any titles above it.
func open(source table.Source, o Options, expected []string, account *Account) (*table.Reader, error) {
	t, err := table.Open(source, o, expected)
	if err == nil && t.Titles() > 0 {
		account.Say("%s: skipped %s above the header", t.Place(t.HeaderLine()), intake.Plural(t.Titles(), "row"))
	}
	return t, err
}

// typedLines is more lines than people type. A program ends every line, so a
// longer file that stops within one was probably cut.
const typedLines = 1000

// finish returns what ended a table's rows early, if anything did.
func finish(t *table.Reader, account *Account) error {
	if t.Unended() && t.Line() > typedLines {
		account.Say("%s: the last line has no end: check that the file was not cut short", t.Place(t.Line()-1))
	}
	return t.Err()
}

var errTotal = errors.New("begins a row of totals, which is not a subject: remove the row")

// checkTotal refuses the row that a spreadsheet adds below a table. Its
// label stands in place of the id, or else in the first column.
func checkTotal(t *table.Reader, id int) error {
	column := id
	if len(t.Cell(id)) == 0 && id >= 0 {
		column = 0
	}
	for _, word := range [...]string{"total", "totals", "grand total"} {
		if cell := t.Cell(column); len(cell) == len(word) && strings.EqualFold(string(cell), word) {
			return t.Fault(column, errTotal)
		}
	}
	return nil
}

// sayUnused reports the columns that nothing reads.
func sayUnused(r *table.Reader, account *Account) {
	if names := r.Names(r.Unused()); len(names) > 0 {
		account.Say("%s: ignored %s: %s", r.Place(r.HeaderLine()), intake.Plural(len(names), "column"), table.List(names))
	}
}
