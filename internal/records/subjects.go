package records

import (
	"cmp"
	"fmt"

	"github.com/accrual/accrual/internal/records/cells"
	"github.com/accrual/accrual/internal/records/table"
	"github.com/accrual/accrual/internal/suggest"
)

// ReadSubjects reads a table of ids, each with its as-of date or 0. It ignores
// other columns, such as a label.
func ReadSubjects(path string, o Options) (map[string]Date, *Account, error) {
	account := &Account{}
	names := []string{"id", "patient_id", "as_of"}
	r, err := cells.Open(table.File(path), o.Options, names, account)
	if err != nil {
		return nil, account, err
	}
	defer r.Close()
	c, err := r.Columns(names...)
	if err != nil {
		return nil, account, err
	}
	id, asOf := c[0], c[2]
	if id < 0 {
		if id = c[1]; id < 0 {
			return nil, account, r.Lacks("id", "")
		}
	}
	if near := suggest.Nearest("as_of_date", r.Names(r.Unused())); asOf < 0 && near != "" {
		account.Say("%s: the column %q is not read: as-of dates come from a column called as_of", r.Place(r.HeaderLine()), near)
	}
	r.Dates(asOf)
	subjects, noID := map[string]Date{}, account.Tally("row", "skipped %s with no id")
	for r.Next() {
		day, err := r.Date(asOf)
		if err = cmp.Or(cells.CheckTotal(r, id), err); err != nil {
			return nil, account, err
		}
		switch earlier, repeated := subjects[string(r.Cell(id))]; {
		case len(r.Cell(id)) == 0:
			noID.Add(r.Place, r.Line())
		case day.Partial():
			return nil, account, r.Fault(asOf, cells.ErrPartial)
		case repeated && earlier != day:
			return nil, account, fmt.Errorf("%s: an earlier row has the same id, with another as_of: keep one", r.Place(r.Line()))
		default:
			subjects[string(r.Cell(id))] = day
		}
	}
	if err := cells.Finish(r, account); err != nil {
		return nil, account, err
	}
	return subjects, account, nil
}
