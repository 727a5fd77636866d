package study

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/internal/fault"
	"github.com/accrual/accrual/internal/numeric"
	"github.com/accrual/accrual/internal/recipe"
	"github.com/accrual/accrual/internal/records"
	"github.com/accrual/accrual/internal/training"
	"github.com/accrual/accrual/server/api"
	"github.com/accrual/accrual/server/audit"
)

// definition is a study as it was at one moment, with what turns its records into scores.
type definition struct {
	*study
	// Each of these may be nil, but not both of the first two.
	draft, start, chosen *shelved
	// columns are those of its ready rows.
	columns []string
}

func (s *Service) define(st *study) (d *definition, err error) {
	d = &definition{study: st}
	if st.Recipe != "" {
		d.draft, err = s.shelf.take(st, recipeFile)
	}
	if err == nil {
		d.start, err = s.shelf.take(st, st.Start.Digest)
	}
	if err == nil {
		d.chosen, err = s.shelf.take(st, st.Chosen.Digest)
	}
	if err != nil || !st.Rows {
		return d, err
	}
	text, err := st.file(columnsFile)
	if err == nil && len(text) > 0 {
		err = json.Unmarshal(text, &d.columns)
	}
	return d, err
}

// lead is the recipe that says who is in the cohort.
func (d *definition) lead() *shelved { return cmp.Or(d.draft, d.start) }

// origins are the recipe and the model that the study began from, with the lead first.
func (d *definition) origins() []*shelved {
	return slices.DeleteFunc([]*shelved{d.draft, d.start}, func(item *shelved) bool { return item == nil })
}

// drafts is empty for a study that adapts its model.
func (d *definition) drafts() []training.Draft {
	if d.draft == nil {
		return nil
	}
	return []training.Draft{d.draft.asDraft()}
}

// needs is what any version may read of a record.
func (d *definition) needs() records.Needs {
	needs := training.Demographics()
	for _, reader := range d.origins() {
		needs = needs.With(reader.needs)
	}
	return needs
}

func (s *Service) reads(ctx context.Context, d *definition, header []string) (*accrualv1.StudyReads, error) {
	if d.Loads == 0 && header != nil {
		columns, err := s.columnsFor(ctx, d, header)
		return &accrualv1.StudyReads{Rows: true, Columns: columns}, err
	}
	if !d.Rows {
		needs := d.needs()
		// Age and sex are read wherever the input has them.
		fields := slices.DeleteFunc(slices.Clone(needs.Fields), needs.IsOptional)
		numbers := slices.DeleteFunc(slices.Clone(needs.Numbers), needs.IsOptional)
		return &accrualv1.StudyReads{Systems: needs.Systems, Fields: fields, NumberFields: numbers}, nil
	}
	if d.columns != nil || d.draft != nil {
		return &accrualv1.StudyReads{Rows: true, Columns: d.columns}, nil
	}
	columns, err := s.columnsFor(ctx, d, nil)
	return &accrualv1.StudyReads{Rows: true, Columns: columns}, err
}

// columnsFor tells what the study would keep of a first table with this header.
func (s *Service) columnsFor(ctx context.Context, d *definition, header []string) ([]string, error) {
	switch {
	case d.lead().recipe.Select != nil:
		return nil, fault.Invalid.Errorf("the recipe of %s selects codes from patients' records, and the input is a ready table", d.name)
	case len(header) > recipe.MaxColumns:
		return nil, fault.Invalid.Errorf("the table has over %d columns", recipe.MaxColumns)
	}
	columns := training.TableColumns(d.drafts(), header)
	if d.start == nil && columns == nil {
		return nil, fault.Invalid.Errorf("the table has no column that could be a feature")
	} else if d.start == nil {
		return columns, nil
	}
	m, err := s.acquire(ctx, d.start)
	if err != nil {
		return nil, err
	}
	defer m.Release()
	return append(slices.DeleteFunc(columns, func(name string) bool { return slices.Contains(m.Columns, name) }), m.Columns...), nil
}

// record is a chart's stored form.
type record struct {
	lot           int64
	patient, asOf string
	data          []byte
}

// patients returns the records, each to be read at its asOf.
func patients(stored []record) ([]*accrualv1.Patient, error) {
	out := make([]*accrualv1.Patient, len(stored))
	for i, r := range stored {
		out[i] = &accrualv1.Patient{}
		if err := out[i].UnmarshalVTUnsafe(r.data); err != nil {
			return nil, fmt.Errorf("a stored record is damaged: %w", err)
		}
		out[i].Id, out[i].AsOf = r.patient, r.asOf
	}
	return out, nil
}

// table returns some columns of ready rows.
func (d *definition) table(stored []record, columns []string) (*accrualv1.Table, error) {
	header, err := training.NewHeader(d.columns)
	if err != nil {
		return nil, err
	}
	from, err := header.Find(columns, "the study")
	if err != nil {
		return nil, err
	}
	t, values := &accrualv1.Table{Columns: columns, Rows: uint32(len(stored))}, make([]float64, 0, len(stored)*len(columns))
	for _, r := range stored {
		if len(r.data) != 8*len(d.columns) {
			return nil, fault.Internal.Errorf("a stored row is damaged")
		}
		t.Ids, values = append(t.Ids, r.patient), append(values, numeric.TakeRows(numeric.View[float64](r.data), 1, from)...)
	}
	t.Values = &accrualv1.Table_Float64{Float64: numeric.Bytes(values)}
	return t, nil
}

// predict scores records with a model. The caller audits what it shows of them.
func (s *Service) predict(ctx context.Context, d *definition, model *shelved, stored []record, reasons bool) (all []api.Scored, err error) {
	m, err := s.acquire(ctx, model)
	if err != nil {
		return nil, err
	}
	defer m.Release()
	ctx = context.WithValue(ctx, audit.CallKey{}, nil)
	// A load has seen to it that no kind of data is lacking.
	options := &accrualv1.ScoreOptions{Explain: reasons, Evidence: reasons}
	if m.Recipe.Subject != recipe.Row {
		options.CompleteSystems = m.Plan.Needs().Systems
	}
	for some := range slices.Chunk(stored, api.SubjectLimit(len(m.Columns), 1, reasons)) {
		req := &accrualv1.ScoreBatchRequest{Options: options}
		if d.Rows {
			req.Table, err = d.table(some, m.Columns)
		} else {
			req.Patients, err = patients(some)
		}
		if err != nil {
			return nil, err
		}
		scored, err := api.Predict(ctx, m, req)
		if err != nil {
			return nil, err
		}
		all = append(all, scored...)
	}
	return all, nil
}
