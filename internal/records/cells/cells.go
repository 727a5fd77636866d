// Package cells is what the readers of tables share: opening a table with an
// account of its oddities, and reading the cells that mean the same in any of them.
package cells

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/accrual/accrual/internal/dates"
	"github.com/accrual/accrual/internal/records/intake"
	"github.com/accrual/accrual/internal/records/table"
)

// ModelReads continues the error for an absent column that the model needs.
const ModelReads = ", which the model reads"

// HeaderAgain is the warning for rows that repeat the header, as where files were joined.
const HeaderAgain = "skipped %s identical to the header"

// Open reads a table's header and notes any titles above it.
func Open(source table.Source, o table.Options, expected []string, account *intake.Account) (*table.Reader, error) {
	r, err := table.Open(source, o, expected)
	if err == nil && r.Titles() > 0 {
		account.Say("%s: skipped %s above the header", r.Place(r.HeaderLine()), intake.Plural(r.Titles(), "row"))
	}
	return r, err
}

// typedLines is more lines than people type. A program ends every line, so a
// longer file that stops within one was probably cut.
const typedLines = 1000

// Finish returns what ended a table's rows early, if anything did.
func Finish(r *table.Reader, account *intake.Account) error {
	if r.Unended() && r.Line() > typedLines {
		account.Say("%s: the last line has no end: check that the file was not cut short", r.Place(r.Line()-1))
	}
	return r.Err()
}

var errTotal = errors.New("begins a row of totals, which is not a subject: remove the row")

// CheckTotal refuses the row that a spreadsheet adds below a table. Its
// label stands in place of the id, or else in the first column.
func CheckTotal(r *table.Reader, id int) error {
	column := id
	if len(r.Cell(id)) == 0 && id >= 0 {
		column = 0
	}
	for _, word := range [...]string{"total", "totals", "grand total"} {
		if cell := r.Cell(column); len(cell) == len(word) && strings.EqualFold(string(cell), word) {
			return r.Fault(column, errTotal)
		}
	}
	return nil
}

// SayUnused reports the columns that nothing reads.
func SayUnused(r *table.Reader, account *intake.Account) {
	if names := r.Names(r.Unused()); len(names) > 0 {
		account.Say("%s: ignored %s: %s", r.Place(r.HeaderLine()), intake.Plural(len(names), "column"), table.List(names))
	}
}

// Text returns a cell's text, or nothing for a word that means no value.
func Text(cell []byte) []byte {
	if table.Missing(cell) {
		return nil
	}
	return cell
}

// Ancient is the warning for a date that [IsAncient].
const Ancient = "took %s before the year 1000 as unknown"

// IsAncient reports whether a date is one of the placeholders and slips that
// databases hold, such as 0001-01-01.
func IsAncient(date []byte) bool {
	return len(date) >= 10 && date[0] == '0' && date[4] == '-' && date[7] == '-'
}

// ErrPartial is the cause of a fault in an as-of date.
var ErrPartial = errors.New("is not a whole day: write it as YYYY-MM-DD")

// Row returns the text of the current row, appended to buf, for a checksum.
func Row(buf []byte, r *table.Reader) []byte {
	for i, name := range r.Header {
		if name != "" {
			buf = append(append(buf, r.Cell(i)...), 0)
		}
	}
	return buf
}

// Note adds the current row as a note. date reads its date, and a fault in that
// is not quoted, since the cell may hold a note's text.
func Note(in *intake.Intake, r *table.Reader, patient []byte, text int, date func() (dates.Date, error)) error {
	day, err := date()
	if err != nil {
		return fmt.Errorf("%s: the note's date %w", r.Place(r.Line()), errors.Unwrap(err))
	}
	if cell := r.Cell(text); table.Missing(cell) {
		in.Count(in.Account.Tally("note", "skipped %s with no text"), r.Line())
		return nil
	}
	return in.Note(patient, day, r.Cell(text), r.Line())
}

// Ends settles when a medication ends.
type Ends struct {
	in          *intake.Intake
	early, open *intake.Tally
}

// NewEnds returns the Ends of an intake. advice continues the warning about
// medications with no end.
func NewEnds(in *intake.Intake, advice string) Ends {
	return Ends{
		in:    in,
		early: in.Account.Tally("event", "ignored the end of %s, where it is before the start"),
		open:  in.Account.Tally("medication", "took %s with no end_date as still taken"+advice),
	}
}

// Early counts an end that comes before its start, and returns none in its place.
func (e Ends) Early(line int) dates.Date {
	e.in.Count(e.early, line)
	return 0
}

// Open counts a medication with no end, and returns the end of one still taken.
func (e Ends) Open(line int) dates.Date {
	e.in.Count(e.open, line)
	return dates.Never
}

// Size returns the length of a file, or 0 for anything else, such as a pipe.
func Size(path string) int64 {
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
		return info.Size()
	}
	return 0
}
