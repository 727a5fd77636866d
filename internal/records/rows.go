package records

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/accrual/accrual/internal/records/cells"
	"github.com/accrual/accrual/internal/records/intake"
	"github.com/accrual/accrual/internal/records/table"
	"github.com/accrual/accrual/internal/suggest"
)

// RowSpec says what to read from a ready table.
type RowSpec struct {
	Columns []string
	// Labels gives the categories of the columns that hold text. A cell's value
	// is its label's position.
	Labels map[string][]string
	// Unnamed says that Columns are f0, f1, … for want of names in the model's
	// file, which the error for an absent one then explains.
	Unnamed bool
	// Exposure names a further column, or is empty.
	Exposure         string
	ExposureRequired bool
	// Labelled finds ids and patients as [ReadLabels] does. Row numbers in place of
	// a patient_id could match the wrong labels.
	Labelled bool
	// Private is as in [table.Options].
	Private bool
	// Absent, if set, is told each position in Columns that the table lacks, whose values
	// are then missing. Otherwise that is an error.
	Absent func(column int)
}

// Rows is part of a ready table.
type Rows struct {
	IDs []string
	// Numbered tells that the table has no id column, so that IDs are row numbers from 1.
	Numbered bool
	// Values is row-major in the order of RowSpec.Columns. NaN is missing.
	Values []float64
	// Exposure is nil without the column.
	Exposure []float64
	// Patients is nil unless a labelled table has a patient_id beside its id.
	Patients []string
}

// ChunkRows is how many rows of this width make a chunk that fits a gRPC message.
func ChunkRows(columns int) int { return max(1, min(4096, batchBytes/(8*max(1, columns)))) }

// Rows streams a ready table in chunks, each the receiver's to keep.
func (in *Input) Rows(ctx context.Context, spec RowSpec, emit func(*Rows) error) (*Account, error) {
	source, err := in.table("the model takes a ready table of its features")
	if err != nil {
		return &Account{}, err
	}
	return readRows(ctx, source, in.options, spec, emit)
}

// ReadRows reads a whole ready table from memory. Errors call it name.
func ReadRows(name string, data []byte, spec RowSpec) (*Rows, error) {
	source := table.Bytes(name, data)
	all := &Rows{}
	_, err := readRows(context.Background(), source, Options{}, spec, func(rows *Rows) error {
		all.IDs, all.Numbered = append(all.IDs, rows.IDs...), rows.Numbered
		all.Values = append(all.Values, rows.Values...)
		all.Exposure = append(all.Exposure, rows.Exposure...)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return all, nil
}

// readyTable is a ready table being read.
type readyTable struct {
	*table.Reader
	id, exposure, patient int
	columns               []int
	labelled              bool
	// labels is nil for a column of numbers.
	labels []*labels

	emit  func(*Rows) error
	chunk *Rows
	// count is the rows so far, and idBytes the length of this chunk's ids.
	count, idBytes int
}

func readRows(ctx context.Context, source table.Source, o Options, spec RowSpec, emit func(*Rows) error) (*Account, error) {
	account := &Account{}
	names := append([]string{"id", spec.Exposure}, spec.Columns...)
	o.Private = spec.Private
	r, err := cells.Open(source, o.Options, append(slices.Clip(names), visitID, patientID), account)
	if err != nil {
		return account, err
	}
	defer r.Close()
	t, err := findReadyColumns(r, names, spec, account)
	if err != nil {
		return account, err
	}
	t.emit = func(rows *Rows) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		return emit(rows)
	}
	noID := account.Tally("row", "kept %s with no id")
	for t.Next() {
		// Without ids, a row of empty cells must keep its number.
		for ; t.id < 0 && t.Bare > 0; t.Bare-- {
			if err := t.add(true); err != nil {
				return account, err
			}
		}
		if t.id >= 0 && len(t.Cell(t.id)) == 0 {
			noID.Add(r.Place, t.Line())
		}
		if err := t.add(false); err != nil {
			return account, err
		}
	}
	if err := cells.Finish(r, account); err != nil {
		return account, err
	}
	if t.id < 0 && t.Bare > 0 {
		account.Say("%s: skipped %s at the end; add an id column to score rows with no values", source.Name, intake.Plural(t.Bare, "empty row"))
	}
	if t.count == 0 {
		account.Say("%s has no rows", source.Name)
	}
	if t.chunk == nil {
		return account, nil
	}
	return account, t.emit(t.chunk)
}

func findReadyColumns(r *table.Reader, names []string, spec RowSpec, account *Account) (*readyTable, error) {
	c, err := r.SpeltColumns(names...)
	if err != nil {
		return nil, err
	}
	t := &readyTable{Reader: r, id: c[0], exposure: c[1], patient: -1, labelled: spec.Labelled, columns: c[2:], labels: make([]*labels, len(spec.Columns))}
	if spec.Labelled {
		// The table may be its own file of labels, whose columns are then not unused.
		if c, err = r.Columns(visitID, patientID, "label", "as_of", "sampling"); err != nil {
			return nil, err
		}
		if t.patient = c[1]; t.id < 0 {
			t.id = c[0]
		}
		if t.id < 0 {
			t.id, t.patient = t.patient, -1
		}
	}
	if t.exposure < 0 && spec.ExposureRequired {
		return nil, r.Lacks(spec.Exposure, ", which holds the model's exposure")
	}
	var absent []string
	numbers := []int{t.exposure}
	for i, name := range spec.Columns {
		switch {
		case t.columns[i] < 0 && spec.Absent != nil:
			spec.Absent(i)
		case t.columns[i] < 0:
			absent = append(absent, name)
		case len(spec.Labels[name]) > 0:
			t.labels[i] = newLabels(spec.Labels[name], spec.Private)
		default:
			numbers = append(numbers, t.columns[i])
		}
	}
	switch {
	case len(absent) > 0 && spec.Unnamed:
		return nil, fmt.Errorf("%w; the model's file has no feature names, so name the columns f0, f1, … in its order, or list them as the stage's inputs in a model.yaml", r.Lacks(absent[0], cells.ModelReads))
	case len(absent) > 1:
		return nil, intake.Absent(fmt.Errorf("%w; also absent: %s", r.Lacks(absent[0], cells.ModelReads), table.List(absent[1:])), "add those columns to the table")
	case len(absent) == 1:
		return nil, intake.Absent(r.Lacks(absent[0], cells.ModelReads), "add that column to the table")
	}
	r.Numbers(numbers...)
	cells.SayUnused(r, account)
	return t, nil
}

// add appends this row, or an empty one, and emits the chunk when it is full.
func (t *readyTable) add(empty bool) error {
	size := ChunkRows(len(t.columns))
	if t.chunk == nil {
		t.chunk, t.idBytes = &Rows{Numbered: t.id < 0, IDs: make([]string, 0, size), Values: make([]float64, 0, size*len(t.columns))}, 0
	}
	t.count++
	id, exposure := string(t.Cell(t.id)), math.NaN()
	if t.id < 0 {
		id = strconv.Itoa(t.count)
	}
	c := t.chunk
	c.Values = c.Values[:len(c.Values)+len(t.columns)]
	values := c.Values[len(c.Values)-len(t.columns):]
	if empty {
		for i := range values {
			values[i] = math.NaN()
		}
	} else {
		var err error
		if exposure, err = t.read(values); err != nil {
			return err
		}
	}
	c.IDs = append(c.IDs, id)
	if t.patient >= 0 {
		c.Patients = append(c.Patients, string(t.Cell(t.patient)))
	}
	if t.exposure >= 0 {
		c.Exposure = append(c.Exposure, exposure)
	}
	if t.idBytes += len(id); len(c.IDs) < size && t.idBytes < batchBytes/4 {
		return nil
	}
	t.chunk = nil
	return t.emit(c)
}

func (t *readyTable) read(values []float64) (exposure float64, err error) {
	if err := cells.CheckTotal(t.Reader, t.id); err != nil {
		return 0, err
	}
	for i, column := range t.columns {
		if t.labels[i] == nil {
			if values[i], err = t.Number(column); err != nil && t.labelled {
				err = fmt.Errorf("%w; a column of text must be recoded as numbers, or left out by listing the recipe's inputs", err)
			}
		} else if values[i], err = t.labels[i].position(t.Cell(column)); err != nil {
			err = t.Fault(column, err)
		}
		if err != nil {
			return 0, err
		}
	}
	return t.Number(t.exposure)
}

// labels are the categories of one column.
type labels struct {
	names []string
	// folded is -1 for labels that differ only in case.
	exact, folded map[string]int
	// private is set where the nearest label would give a cell away.
	private bool
}

func newLabels(names []string, private bool) *labels {
	l := &labels{names: names, private: private, exact: map[string]int{}, folded: map[string]int{}}
	for i, name := range names {
		l.exact[name] = i
		key := strings.ToLower(strings.TrimSpace(name))
		if _, ok := l.folded[key]; ok {
			i = -1
		}
		l.folded[key] = i
	}
	return l
}

func (l *labels) position(cell []byte) (float64, error) {
	if i, ok := l.exact[string(cell)]; ok {
		return float64(i), nil
	}
	if i, ok := l.folded[strings.ToLower(string(cell))]; ok && i >= 0 {
		return float64(i), nil
	}
	if table.Missing(cell) {
		return math.NaN(), nil
	}
	hint := ""
	if !l.private {
		hint = suggest.Hint(string(cell), l.names)
	}
	return 0, fmt.Errorf("is not a category of the model%s: write one of %s, or leave it empty", hint, table.List(l.names))
}
