package records

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/accrual/accrual/internal/codes"
	"github.com/accrual/accrual/internal/recipe"
	"github.com/accrual/accrual/internal/records/table"
	"github.com/accrual/accrual/internal/suggest"
)

// ErrAge is the cause of a fault in an age. Its text follows the value.
var ErrAge = errors.New("is not an age from 0 to 150 years: correct it, or leave it out if it is unknown")

// ValidAge reports whether years is an age or NaN. Exports use values such as
// -1 and 999 for an unknown age.
func ValidAge(years float64) bool { return math.IsNaN(years) || years >= 0 && years <= 150 }

const modelReads = ", which the model reads"

// patientTable is patients.csv with its columns found. -1 is a column that is
// absent or not needed.
type patientTable struct {
	*table.Reader
	id, birth, age, death int
	fields                []field
}

// field is where a needed field lies and how it is read.
type field struct {
	column      int
	number, sex bool
}

func readPatients(ctx context.Context, source table.Source, o Options, needs Needs, sink Sink, account *Account) (*index, error) {
	names := append([]string{"id", "patient_id", "birth_date", recipe.Age, "death_date"}, needs.Fields...)
	r, err := open(source, o, append(names, recipe.Sex, recipe.Language), account)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	t, err := findPatientColumns(r, names, needs, account)
	if err != nil {
		return nil, err
	}

	type origin struct {
		sum, line uint32
	}
	var (
		origins         []origin
		row             []byte
		noID, identical tally
	)
	ids, p := newIndex(), Patient{Fields: make([]string, len(needs.Fields))}
	for n := 0; t.Next(); n++ {
		if n%checkEvery == 0 && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		id := t.Cell(t.id)
		if len(id) == 0 {
			noID.add(t.Line())
			continue
		}
		row = row[:0]
		for i, name := range t.Header {
			if name != "" {
				row = append(append(row, t.Cell(i)...), 0)
			}
		}
		sum := uint32(maphash.Bytes(seed, row))
		if earlier := ids.find(id, tagOf(id)); earlier >= 0 {
			if origins[earlier].sum != sum {
				return nil, fmt.Errorf("%s: the id is also on line %d, with other values: keep one row for each patient", t.Place(t.Line()), origins[earlier].line)
			}
			identical.add(t.Line())
			continue
		}
		if err := ids.add(id, ids.count); err != nil {
			return nil, fmt.Errorf("%s: %w", t.Place(t.Line()), err)
		}
		origins = append(origins, origin{sum, uint32(t.Line())})
		if err := t.read(&p); err != nil {
			return nil, err
		}
		sink.Patient(&p)
	}
	if err := finish(r, account); err != nil {
		return nil, err
	}
	account.report(r, noID, "patient", "skipped %s with no id")
	account.report(r, identical, "row", "skipped %s identical to an earlier one")
	if ids.count == 0 {
		account.say("%s has no patients", source.Name)
	}
	return ids, nil
}

func findPatientColumns(r *table.Reader, names []string, needs Needs, account *Account) (*patientTable, error) {
	c, err := r.Columns(names...)
	if err != nil {
		return nil, err
	}
	t := &patientTable{Reader: r, id: c[0], birth: c[2], age: c[3], death: c[4]}
	if t.id < 0 {
		if t.id = c[1]; t.id < 0 {
			return nil, r.Lacks("id", "")
		}
	}
	r.Dates(t.birth, t.death)
	if !slices.Contains(needs.Fields, recipe.Age) {
		t.birth, t.age = -1, -1
	} else if t.birth < 0 && t.age < 0 {
		return nil, r.Lacks("birth_date", ` or "age"`+modelReads)
	}
	numbers := []int{t.age}
	for i, name := range needs.Fields {
		f := field{column: c[5+i], number: slices.Contains(needs.Numbers, name), sex: name == recipe.Sex}
		switch {
		case name == recipe.Age:
			f = field{column: -1}
		case f.column < 0:
			return nil, r.Lacks(name, modelReads)
		case f.number:
			numbers = append(numbers, f.column)
		}
		t.fields = append(t.fields, f)
	}
	r.Numbers(numbers...)
	for _, name := range r.Names(r.Unused()) {
		if t.death < 0 && tellsOfDeath(name) {
			account.say("%s: the column %q excludes no one: only dates in a column called death_date do", r.Place(r.HeaderLine()), name)
		}
	}
	return t, nil
}

func tellsOfDeath(column string) bool {
	name := strings.ToLower(column)
	return strings.Contains(name, "death") || strings.Contains(name, "deceased") ||
		slices.Contains([]string{"dod", "died", "dead"}, name) || suggest.Nearest(name, []string{"death_date"}) != ""
}

func (t *patientTable) read(p *Patient) (err error) {
	if err := checkTotal(t.Reader, t.id); err != nil {
		return err
	}
	p.ID = t.Cell(t.id)
	if p.Birth, err = t.Date(t.birth); err != nil {
		return err
	}
	if p.Death, err = t.Date(t.death); err != nil {
		return err
	}
	if p.Age = math.NaN(); p.Birth == 0 {
		if p.Age, err = t.Number(t.age); err != nil {
			return err
		} else if !ValidAge(p.Age) {
			return t.Fault(t.age, ErrAge)
		}
	}
	for i, f := range t.fields {
		if p.Fields[i], err = t.field(f); err != nil {
			return err
		}
	}
	return nil
}

func (t *patientTable) field(f field) (string, error) {
	cell := t.Cell(f.column)
	switch {
	case !f.number && !f.sex:
		return string(cell), nil
	case table.Missing(cell):
		return "", nil
	case f.sex:
		sex, err := codes.Sex(string(cell))
		if err != nil {
			return "", t.Fault(f.column, err)
		}
		return sex, nil
	}
	v, err := t.Number(f.column)
	return strconv.FormatFloat(v, 'g', -1, 64), err
}
