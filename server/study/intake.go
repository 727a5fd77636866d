package study

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"google.golang.org/protobuf/proto"

	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/internal/codes"
	"github.com/accrual/accrual/internal/fault"
	"github.com/accrual/accrual/internal/features"
	"github.com/accrual/accrual/internal/numeric"
	"github.com/accrual/accrual/internal/pipeline"
	"github.com/accrual/accrual/internal/records"
	"github.com/accrual/accrual/internal/records/intake"
	"github.com/accrual/accrual/internal/results"
	"github.com/accrual/accrual/internal/training"
	"github.com/accrual/accrual/server/api"
)

// arrivals is the patients of one request, checked and ready to store.
type arrivals struct {
	records  []record
	excluded []bool
	// columns is nil unless they are ready rows.
	columns  []string
	warnings []string
}

func (s *Service) receive(ctx context.Context, d *definition, req *accrualv1.LoadPatientsRequest) (in *arrivals, err error) {
	asOf, err := records.ParseAsOf(req.GetAsOf())
	if err != nil {
		return nil, err
	}
	asOf = cmp.Or(asOf, records.Today())
	in = &arrivals{}
	list, bundles, table := req.GetPatients(), req.GetFhirBundles(), req.GetTable()
	switch {
	case min(1, len(list))+min(1, len(bundles))+min(1, int(table.GetRows())) > 1:
		return nil, fault.Invalid.Errorf("a request holds only one of patients, fhir_bundles and table")
	case table.GetRows() > 0:
		return in, s.receiveRows(ctx, d, table, asOf, in)
	case len(list)+len(bundles) == 0:
		return in, nil
	case d.Rows:
		return nil, fault.Invalid.Errorf("%s takes a ready table of its features, not patients' records", d.name)
	case len(bundles) > 0:
		if list, in.warnings, err = d.readBundles(ctx, bundles); err != nil {
			return nil, err
		}
	}
	return in, in.addPatients(d, list, features.Options{AsOf: asOf, CompleteSystems: req.GetCompleteSystems()})
}

func (d *definition) readBundles(ctx context.Context, bundles []string) (list []*accrualv1.Patient, warnings []string, _ error) {
	// A reviewer reads the whole chart.
	needs := d.needs().With(records.Needs{Systems: []string{string(codes.Notes), string(codes.Name)}, AllCodes: true, Values: true})
	for i, text := range bundles {
		p, account, err := records.FromBundle(ctx, []byte(text), needs)
		if err != nil {
			return nil, nil, cmp.Or(ctx.Err(), fault.Invalid.Errorf("bundle %d of the request: %w", i+1, err))
		}
		list, warnings = append(list, p), append(warnings, account.Warnings()...)
	}
	slices.Sort(warnings)
	return list, slices.Compact(warnings), nil
}

func (in *arrivals) addPatients(d *definition, list []*accrualv1.Patient, options features.Options) error {
	readers := d.origins()
	// Selecting codes is all that gives a fitted version features of its own.
	if d.draft != nil && d.draft.recipe.Select != nil && d.chosen != nil && d.chosen != d.start {
		readers = append(readers, d.chosen)
	}
	subjects, lacking, err := d.examine(readers, list, options)
	if err != nil || lacking != nil {
		// Storing records that lack a kind of data would have them scored as healthy.
		return cmp.Or(fault.Invalid.Wrap(err), fault.Refused.Wrap(lacking))
	}
	return in.keep(list, subjects, options.AsOf)
}

// examine tells who is in the cohort, and whose record is faulty to any of readers. The first is the lead.
func (d *definition) examine(readers []*shelved, list []*accrualv1.Patient, options features.Options) (subjects []features.Subject, lacking, _ error) {
	for _, reader := range readers {
		job, err := reader.plan.NewJob(options)
		if err != nil {
			return nil, nil, err
		}
		var read []features.Subject
		for some := range slices.Chunk(list, min(readPatients, api.SubjectLimit(len(reader.recipe.Columns()), 1, false))) {
			read = append(read, job.Patients(some).Subjects...)
		}
		if lacking = cmp.Or(lacking, job.Check()); subjects == nil {
			subjects = read
		}
		for i := range read {
			subjects[i].Err = cmp.Or(subjects[i].Err, read[i].Err)
		}
	}
	// Until codes have been selected no feature reads the events, and so none finds their faults.
	if lead := d.lead(); lead.recipe.Select != nil {
		archive := lead.plan.NewArchive(func(*intake.Concept) bool { return false })
		for i, patient := range list {
			if subjects[i].Err == nil {
				subjects[i].Err = archive.Fault(patient)
			}
		}
	}
	return subjects, lacking, nil
}

// keep takes a patient with a faulty record too: leaving them out could keep them from the trial.
func (in *arrivals) keep(list []*accrualv1.Patient, subjects []features.Subject, asOf records.Date) (err error) {
	var tally results.Tally
	var faulty []int
	for i, p := range list {
		subject := &subjects[i]
		if tally.Add(subject.Warnings, subject.Excluded, ""); subject.Err != nil {
			faulty = append(faulty, i)
		}
		r := record{patient: p.GetId(), asOf: cmp.Or(subject.AsOf, asOf).String()}
		p.Id, p.AsOf = "", ""
		r.data, err = proto.Marshal(p) // Unlike the server's codec it checks the text, as a reviewer's client will.
		if p.Id, p.AsOf = r.patient, r.asOf; err != nil {
			return fault.Invalid.Errorf("patient %d of the request has text that is not UTF-8", i+1)
		}
		in.records, in.excluded = append(in.records, r), append(in.excluded, subject.Excluded && subject.Err == nil)
	}
	if in.warnings = append(in.warnings, tally.Warnings()...); faulty != nil {
		in.warnings = append(in.warnings, fmt.Sprintf("%s can be reviewed, but not scored or learned from; the first is patient %d of the request: %v",
			intake.Plural(len(faulty), "faulty record"), faulty[0]+1, subjects[faulty[0]].Err))
	}
	return nil
}

func (s *Service) receiveRows(ctx context.Context, d *definition, t *accrualv1.Table, asOf records.Date, in *arrivals) (err error) {
	m, err := pipeline.TableMatrix(t, true)
	if err != nil {
		return err
	}
	if in.columns = d.columns; in.columns == nil {
		if in.columns, err = s.columnsFor(ctx, d, t.GetColumns()); err != nil {
			return err
		}
	}
	header, err := training.NewHeader(t.GetColumns())
	if err != nil {
		return err
	}
	from, err := header.Find(in.columns, "the study")
	if err != nil {
		return err
	}
	in.excluded = make([]bool, m.Rows)
	for row, id := range t.GetIds() {
		values := make([]float64, len(from))
		for i, column := range from {
			if values[i] = m.At(row, column); !math.IsNaN(values[i]) && numeric.OutOfRange(values[i]) {
				return fault.Invalid.Errorf("row %d of the request: %.200q is infinite, or beyond ±3.4e38", row+1, in.columns[i])
			}
		}
		in.records = append(in.records, record{patient: id, asOf: asOf.String(), data: numeric.Bytes(values)})
	}
	return nil
}
