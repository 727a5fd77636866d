package plain

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/accrual/accrual/internal/dates"
	"github.com/accrual/accrual/internal/records/cells"
	"github.com/accrual/accrual/internal/records/intake"
	"github.com/accrual/accrual/internal/records/table"
)

// rows is a part being read, seen through its map. Column -1 is absent.
type rows struct {
	*table.Reader
	*Map
	mapped  bool
	section Section
	in      *intake.Intake
	// columns finds a standard column, and rules holds each column's value rules.
	columns map[string]int
	rules   [][]Rule

	filter  filter
	taken   []filter
	leftOut *intake.Tally
}

func (r *reader) open(section Section, part Part) (*rows, error) {
	t := &rows{Map: part.Map, mapped: part.Map != nil, section: section, in: r.in, columns: map[string]int{}}
	if !t.mapped {
		t.Map = &Map{}
	}
	standard := section.Columns()
	if section == Patients {
		standard = append(standard, r.in.Needs.Fields...)
	}
	names := make([]string, len(standard))
	for i, name := range standard {
		names[i] = t.nameOf(name)
	}
	var err error
	if t.Reader, err = cells.Open(part.Source, r.options, names, r.in.Account); err != nil {
		return nil, err
	}
	if err = t.bind(standard, names, part.Taken); err == nil {
		err = r.in.From(t.Place)
	}
	if err != nil {
		t.Close()
		return nil, err
	}
	return t, nil
}

// nameOf returns the file's name for a standard column. It has none where the
// map gives the column of that name another meaning.
func (t *rows) nameOf(standard string) string {
	if c, ok := t.Map.Columns[standard]; ok {
		return c.Name
	}
	if t.section == Patients && !slices.Contains(Patients.Columns(), standard) {
		return standard
	}
	for _, c := range t.Map.Columns {
		if strings.EqualFold(c.Name, standard) {
			return ""
		}
	}
	return standard
}

func (t *rows) bind(standard, names []string, taken []Filter) error {
	positions, err := t.Reader.Columns(names...)
	if err != nil {
		return err
	}
	for i, name := range standard {
		t.columns[name] = positions[i]
	}
	for _, name := range slices.Sorted(maps.Keys(t.Map.Columns)) {
		if _, err := t.find(t.Map.Columns[name]); err != nil {
			return err
		}
	}
	if len(t.Values) > 0 {
		t.rules = make([][]Rule, len(t.Header))
	}
	for _, name := range slices.Sorted(maps.Keys(t.Values)) {
		if column, ok := t.columns[name]; ok && column >= 0 {
			t.rules[column] = append(t.rules[column], t.Values[name]...)
		}
	}
	if t.filter, err = t.compile(t.Filter); err != nil {
		return err
	}
	for _, other := range taken {
		f, err := t.compile(other)
		if err != nil {
			return err
		}
		t.taken = append(t.taken, f)
	}
	t.leftOut = t.in.Account.Tally("row", "skipped %s that the mapping's filters leave out")
	return nil
}

// find returns the position of a column that the mapping names.
func (t *rows) find(c Column) (int, error) {
	positions, err := t.Reader.Columns(c.Name)
	if err != nil {
		return 0, err
	}
	if positions[0] < 0 && !c.Optional {
		return 0, fmt.Errorf("%s: %w", c.Place, t.lacks(c.Name, ""))
	}
	return positions[0], nil
}

func (t *rows) column(standard string) int { return t.columns[standard] }

func (t *rows) lacks(name, reason string) error {
	if t.section == Notes {
		return t.LacksUnlisted(name, "")
	}
	return t.Lacks(name, reason)
}

func (t *rows) require(standard ...string) error {
	for _, name := range standard {
		if t.column(name) < 0 && !t.Map.Columns[name].Optional {
			return t.lacks(name, "")
		}
	}
	return nil
}

// filter is a Filter with its columns found.
type filter struct {
	tests   Filter
	columns []int
}

func (t *rows) compile(tests Filter) (f filter, err error) {
	f = filter{tests, make([]int, len(tests))}
	for i, test := range tests {
		if f.columns[i], err = t.find(test.Column); err != nil {
			break
		}
	}
	return f, err
}

func (t *rows) passes(f filter) bool {
	for i, test := range f.tests {
		cell := t.Cell(f.columns[i])
		fits := func(p Pattern) bool { return p.Fits(cell) || p == "" && table.Missing(cell) }
		if slices.ContainsFunc(test.Patterns, fits) == test.Not {
			return false
		}
	}
	return true
}

// next moves to the next row that the filter takes.
func (t *rows) next() bool {
	for t.Next() {
		if t.RepeatsHeader() {
			t.in.Count(t.in.Account.Tally("row", cells.HeaderAgain), t.Line())
			continue
		}
		if t.filter.tests == nil || t.passes(t.filter) {
			return true
		}
		if t.taken != nil && !slices.ContainsFunc(t.taken, t.passes) {
			t.in.Count(t.leftOut, t.Line())
		}
	}
	return false
}

// rule returns the rule that rewrites a cell, or nil.
func (t *rows) rule(column int) *Rule {
	if t.rules == nil || column < 0 {
		return nil
	}
	return first(t.rules[column], t.Cell(column))
}

// text returns a cell as the map rewrites it.
func (t *rows) text(column int) []byte {
	if rule := t.rule(column); rule != nil {
		return []byte(rule.Text)
	}
	return t.Cell(column)
}

var errRewritten = errors.New("becomes something of another type under the mapping's values: give a number, a date as YYYY-MM-DD, or nothing")

func (t *rows) date(column int) (dates.Date, error) {
	rule := t.rule(column)
	if rule == nil {
		return t.Date(column)
	}
	if d := dates.ISO(rule.Text); d != 0 || rule.Text == "" {
		return d, nil
	}
	return 0, t.Fault(column, errRewritten)
}

func (t *rows) number(column int) (float64, error) {
	rule := t.rule(column)
	if rule == nil {
		return t.Number(column)
	}
	if v, ok := table.ParseNumber(rule.Text); ok {
		return v, nil
	}
	return 0, t.Fault(column, errRewritten)
}

var errFlag = errors.New("is neither true nor false: write one of them, or leave it empty")

// flag reads true or false. known is false for an empty cell.
func (t *rows) flag(column int) (set, known bool, err error) {
	cell := t.text(column)
	if table.Missing(cell) {
		return false, false, nil
	}
	switch strings.ToLower(string(cell)) {
	case "true", "t", "yes", "y", "1", "1.0":
		return true, true, nil
	case "false", "f", "no", "n", "0", "0.0":
		return false, true, nil
	}
	return false, false, t.Fault(column, errFlag)
}
