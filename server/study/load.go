package study

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"

	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/internal/fault"
	"github.com/accrual/accrual/internal/records/intake"
	"github.com/accrual/accrual/internal/review"
	"github.com/accrual/accrual/server/api"
	"github.com/accrual/accrual/server/audit"
)

const (
	// maxLoad bounds the patients of one request, and so how long it holds up other writes.
	maxLoad = 20_000
	// maxPatients bounds a study, whose ranking is sorted in memory.
	maxPatients = 50_000_000
	// loadPatience is how long a screening waits for a load that promised more.
	loadPatience = time.Minute
)

// LoadPatients adds patients, or replaces their records.
func (s *Service) LoadPatients(ctx context.Context, req *accrualv1.LoadPatientsRequest) (_ *accrualv1.LoadPatientsResponse, err error) {
	defer api.SetStatus(&err)
	var d *definition
	err = s.read(ctx, req.GetStudy(), coordinator, func(st *study) (err error) {
		if n := len(req.GetPatients()) + len(req.GetFhirBundles()) + int(req.GetTable().GetRows()); n > maxLoad {
			return tooMany(n, maxLoad)
		}
		d, err = s.define(st)
		return err
	})
	if err != nil {
		return nil, err
	}
	in, err := s.receive(ctx, d, req)
	if err != nil {
		return nil, err
	}
	ids := make([]string, len(in.records))
	for i, r := range in.records {
		ids[i] = r.patient
	}
	lots, err := d.lots(ids, maxLoad)
	if err != nil {
		return nil, err
	}
	first := map[int64]int{}
	for i, lot := range lots {
		if earlier, twice := first[lot]; twice {
			return nil, fault.Invalid.Errorf("patients %d and %d of the request have the same id", earlier+1, i+1)
		}
		first[lot], in.records[i].lot = i, lot
	}
	if err := audit.CallOf(ctx).Saw("", len(ids), ids); err != nil {
		return nil, err
	}
	resp := &accrualv1.LoadPatientsResponse{Warnings: in.warnings}
	return resp, s.changeByID(ctx, d.id, func(st *study) error {
		if len(lots) > 0 {
			if err := cmp.Or(st.settleColumns(in.columns), st.store(in, lots, resp)); err != nil {
				return err
			}
		}
		waiting := !st.LoadEnds.IsZero()
		if st.LoadEnds = (time.Time{}); req.GetMore() {
			if st.LoadEnds = time.Now().Add(loadPatience); !waiting {
				return st.queueLoadEnd()
			}
		}
		return nil
	})
}

// settleColumns lets the first load decide between records and ready rows.
func (st *study) settleColumns(columns []string) error {
	if st.Loads == 0 && columns != nil {
		st.Rows = true
	}
	if st.Rows != (columns != nil) {
		return fault.Invalid.Errorf("%s cannot hold both patients' records and ready rows", st.name)
	}
	if columns == nil {
		return nil
	}
	text, err := json.Marshal(columns)
	if err != nil || st.Loads == 0 {
		return cmp.Or(err, st.putFile(columnsFile, text))
	}
	if stored, err := st.file(columnsFile); err != nil || !slices.Equal(stored, text) {
		return cmp.Or(err, fault.Conflict.Errorf("another load has just given %s its columns: try again", st.name))
	}
	return nil
}

func (st *study) store(in *arrivals, lots []int64, counts *accrualv1.LoadPatientsResponse) error {
	erased, err := column[int64](st.txn, `SELECT lot FROM erasures WHERE study = $1 AND lot IN `+among(lots)+` ORDER BY lot`)
	if err != nil {
		return err
	}
	known, err := st.chartsAt(lots)
	if err != nil {
		return err
	}
	var records, charts [][]any
	joined, left := false, 0
	for i, r := range in.records {
		if _, found := slices.BinarySearch(erased, r.lot); found {
			counts.Erased++
			continue
		}
		records = append(records, []any{r.lot, r.patient, r.asOf, append([]byte{}, r.data...)})
		if in.excluded[i] {
			counts.Excluded++
		}
		c := known[r.lot]
		if c == nil {
			c = &chart{}
			counts.Added++
		} else if counts.Refreshed++; c.excluded == in.excluded[i] {
			continue
		} else {
			st.count(c, -1)
		}
		if c.verdict != unlabelled {
			st.Urgent++ // The certificate rests on the labels within the cohort.
		}
		if c.verdict == eligible && in.excluded[i] {
			left++
		}
		if c.excluded = in.excluded[i]; !c.excluded {
			joined, st.DrawFrom = true, min(st.DrawFrom, r.lot)
		}
		st.count(c, 1)
		charts = append(charts, []any{r.lot, c.excluded})
	}
	if st.Patients+st.Excluded > maxPatients {
		return fault.Overloaded.Errorf("a study holds at most %d patients", maxPatients)
	}
	if st.Loads++; joined {
		// A check's sample was drawn from a cohort without these patients.
		st.Plan, st.Joins = review.Plan{}, st.Joins+1
	}
	if left > 0 {
		counts.Warnings = append(counts.Warnings, intake.Plural(left, "eligible patient")+" died or left the recipe's cohort, and so left every set of charts but the reviewed")
	}
	// In the order of the indexes, each of their pages is read and written once.
	byLot := func(a, b []any) int { return cmp.Compare(a[0].(int64), b[0].(int64)) }
	slices.SortFunc(records, byLot)
	slices.SortFunc(charts, byLot)
	n, err := st.insert(`study_records (study, lot, patient, as_of, record)`,
		`ON CONFLICT (study, lot) DO UPDATE SET as_of = excluded.as_of, record = excluded.record WHERE study_records.patient = excluded.patient`, records)
	if err != nil || int(n) < len(records) {
		// Among ten million patients, that befalls one study in 180,000.
		return cmp.Or(err, fault.Refused.Errorf("two patients have drawn the same lot, and cannot both be in this study: create it anew"))
	}
	_, err = st.insert(`study_charts (study, lot, excluded)`, `ON CONFLICT (study, lot) DO UPDATE SET excluded = excluded.excluded`, charts)
	return err
}

// loadEndJob starts the screening after a load that stopped halfway.
type loadEndJob struct {
	Study string `json:"study"`
}

func (loadEndJob) Kind() string { return "load_end" }

func (st *study) queueLoadEnd() error {
	return st.queue.Add(st.ctx, st.tx, max(time.Second, time.Until(st.LoadEnds)), loadEndJob{st.id})
}

func (s *Service) endLoad(ctx context.Context, job loadEndJob) error {
	return unlessGone(s.changeByID(ctx, job.Study, func(st *study) error {
		if time.Now().Before(st.LoadEnds) {
			return st.queueLoadEnd()
		}
		st.LoadEnds = time.Time{}
		return nil
	}))
}
