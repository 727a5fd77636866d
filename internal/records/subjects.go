package records

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/accrual/accrual/internal/records/cells"
	"github.com/accrual/accrual/internal/records/table"
	"github.com/accrual/accrual/internal/suggest"
)

// The columns that hold a subject's id.
const (
	plainID   = "id"
	patientID = "patient_id"
	visitID   = "visit_id"
)

// ReadSubjects reads a table of ids, each with its as-of date or 0. It ignores
// other columns, such as a label.
func ReadSubjects(path string, o Options) (map[string]Date, *Account, error) {
	account := &Account{}
	t, err := openSubjects(path, o, account, []string{plainID, patientID, visitID})
	if err != nil {
		return nil, account, err
	}
	defer t.Close()
	subjects, seen := map[string]Date{}, firstRows[Date]{}
	err = t.each(func(id string, asOf Date) error {
		subjects[id] = asOf
		_, err := seen.add(t, id, asOf, func(Date) string { return "as_of" })
		return err
	})
	if err != nil {
		return nil, account, err
	}
	return subjects, account, nil
}

// subjectTable is a table with a row for each subject.
type subjectTable struct {
	*table.Reader
	account *Account
	// columns holds -1 for one that is absent.
	columns map[string]int
	id      int
}

// openSubjects takes the ids from the first of the columns in ids that the table has.
func openSubjects(path string, o Options, account *Account, ids []string, others ...string) (*subjectTable, error) {
	names := slices.Concat(ids, others, []string{"as_of"})
	r, err := cells.Open(table.File(path), o.Options, names, account)
	if err != nil {
		return nil, err
	}
	t := &subjectTable{Reader: r, account: account, columns: map[string]int{}}
	if err := t.find(names, len(ids)); err != nil {
		r.Close()
		return nil, err
	}
	t.sayNear("as_of", "as_of_date", "as-of dates come")
	t.Dates(t.columns["as_of"])
	return t, nil
}

func (t *subjectTable) find(names []string, ids int) error {
	c, err := t.Columns(names...)
	if err != nil {
		return err
	}
	for i, name := range names {
		t.columns[name] = c[i]
	}
	switch first := slices.IndexFunc(c, func(column int) bool { return column >= 0 }); {
	case first < 0:
		return t.LacksUnlisted(plainID, "")
	case first >= ids:
		return t.Lacks(plainID, "")
	default:
		t.id = c[first]
		return nil
	}
}

// sayNear reports a column that is spelt like near, where the table lacks name.
func (t *subjectTable) sayNear(name, near, what string) {
	if found := suggest.Nearest(near, t.Names(t.Unused())); t.columns[name] < 0 && found != "" {
		t.account.Say("%s: the column %q is not read: %s from a column called %s", t.Place(t.HeaderLine()), found, what, name)
	}
}

// each visits the rows that have an id.
func (t *subjectTable) each(visit func(id string, asOf Date) error) error {
	asOf, noID := t.columns["as_of"], t.account.Tally("row", "skipped %s with no id")
	for t.Next() {
		if t.RepeatsHeader() {
			t.account.Tally("row", cells.HeaderAgain).Add(t.Place, t.Line())
			continue
		}
		day, err := t.Date(asOf)
		switch err = cmp.Or(cells.CheckTotal(t.Reader, t.id), err); {
		case err != nil:
		case len(t.Cell(t.id)) == 0:
			noID.Add(t.Place, t.Line())
		case day.Partial():
			err = t.Fault(asOf, cells.ErrPartial)
		default:
			err = visit(string(t.Cell(t.id)), day)
		}
		if err != nil {
			return err
		}
	}
	return cells.Finish(t.Reader, t.account)
}

// firstRows holds what the first row of each id says.
type firstRows[V comparable] map[string]firstRow[V]

type firstRow[V comparable] struct {
	values V
	line   int
}

// add reports whether this row's id is new. It refuses one that came with other
// values, of which differs names the column.
func (seen firstRows[V]) add(t *subjectTable, id string, values V, differs func(earlier V) string) (isNew bool, _ error) {
	earlier, repeated := seen[id]
	if !repeated {
		seen[id] = firstRow[V]{values, t.Line()}
	} else if earlier.values != values {
		return false, t.disagree(earlier.line, differs(earlier.values))
	}
	return !repeated, nil
}

// disagree is the error for a row whose id came on an earlier line with another value.
func (t *subjectTable) disagree(line int, column string) error {
	return fmt.Errorf("%s: line %d has the same id, with another %s: keep one", t.Place(t.Line()), line, column)
}
