package records

import (
	"hash/crc32"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/accrual/accrual/internal/codes"
	"github.com/accrual/accrual/internal/recipe"
	"github.com/accrual/accrual/internal/records/intake"
	"github.com/accrual/accrual/internal/records/table"
	"github.com/accrual/accrual/internal/suggest"
)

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

func readPatients(source table.Source, o Options, in *intake.Intake) error {
	names := append([]string{"id", "patient_id", "birth_date", recipe.Age, "death_date"}, in.Needs.Fields...)
	r, err := open(source, o, append(names, recipe.Sex, recipe.Language), in.Account)
	if err != nil {
		return err
	}
	defer r.Close()
	t, err := findPatientColumns(r, names, in.Needs, in.Account)
	if err != nil {
		return err
	}
	if err := in.From(r.Place); err != nil {
		return err
	}
	var row []byte
	p := intake.Patient{Fields: make([]string, len(in.Needs.Fields))}
	for t.Next() {
		row = row[:0]
		for i, name := range t.Header {
			if name != "" {
				row = append(append(row, t.Cell(i)...), 0)
			}
		}
		if err := t.read(&p); err != nil {
			return err
		}
		if err := in.Patient(&p, crc32.ChecksumIEEE(row), t.Line()); err != nil {
			return err
		}
	}
	if in.Account.Patients == 0 {
		in.Account.Say("%s has no patients", source.Name)
	}
	return finish(r, in.Account)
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
			account.Say("%s: the column %q excludes no one: only dates in a column called death_date do", r.Place(r.HeaderLine()), name)
		}
	}
	return t, nil
}

func tellsOfDeath(column string) bool {
	name := strings.ToLower(column)
	return strings.Contains(name, "death") || strings.Contains(name, "deceased") ||
		slices.Contains([]string{"dod", "died", "dead"}, name) || suggest.Nearest(name, []string{"death_date"}) != ""
}

func (t *patientTable) read(p *intake.Patient) (err error) {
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
		} else if !intake.ValidAge(p.Age) {
			return t.Fault(t.age, intake.ErrAge)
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
