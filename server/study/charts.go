package study

import (
	"database/sql"
	"time"

	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/internal/fault"
	"github.com/accrual/accrual/server/audit"
)

const (
	unlabelled = accrualv1.Verdict_VERDICT_UNSPECIFIED
	eligible   = accrualv1.Verdict_VERDICT_ELIGIBLE
	ineligible = accrualv1.Verdict_VERDICT_INELIGIBLE
	unsure     = accrualv1.Verdict_VERDICT_UNSURE

	atRandom = accrualv1.Sampling_SAMPLING_RANDOM
	byRank   = accrualv1.Sampling_SAMPLING_RANKED
)

// chart is a row of study_charts.
type chart struct {
	lot             int64
	excluded, drawn bool
	turn            int64
	cohort          int
	sampling        accrualv1.Sampling
	reviewer        string
	revision        uint32
	verdict         accrualv1.Verdict
	// result is nil until it has been looked up.
	result *result
	// history is its labels, oldest first, once it has been shown.
	history []*accrualv1.ChartLabel
}

// value is the label that a model learns.
func (c *chart) value() float64 {
	if c.verdict == eligible {
		return 1
	}
	return 0
}

// charts returns those that meet a condition, which may end in ORDER BY and LIMIT.
func (t txn) charts(where string, args ...any) (charts []*chart, err error) {
	var c chart
	// Scanning into the types that the drivers give takes no reflection.
	var cohort, sampling, revision, verdict int64
	err = t.each(`SELECT lot, excluded, drawn, turn, cohort, sampling, reviewer, revision, verdict FROM study_charts WHERE study = $1 AND `+where,
		[]any{&c.lot, &c.excluded, &c.drawn, &c.turn, &cohort, &sampling, &c.reviewer, &revision, &verdict}, func() error {
			c.cohort, c.sampling, c.revision, c.verdict = int(cohort), accrualv1.Sampling(sampling), uint32(revision), accrualv1.Verdict(verdict)
			charts = append(charts, new(c))
			return nil
		}, args...)
	return charts, err
}

func (t txn) chartsAt(lots []int64) (map[int64]*chart, error) {
	charts, err := t.charts(`lot IN ` + among(lots))
	byLot := make(map[int64]*chart, len(charts))
	for _, c := range charts {
		byLot[c.lot] = c
	}
	return byLot, err
}

// chartsOf returns each patient's chart, in order.
func (st *study) chartsOf(patients []string, limit int) (charts []*chart, err error) {
	lots, err := st.lots(patients, limit)
	if err != nil {
		return nil, err
	}
	byLot, err := st.chartsAt(lots)
	if err != nil {
		return nil, err
	}
	for i, lot := range lots {
		if charts = append(charts, byLot[lot]); byLot[lot] != nil {
			continue
		}
		if len(lots) == 1 {
			return nil, fault.NotFound.Errorf("that patient is not in %s; ids match as text, so 007 is not 7", st.name)
		}
		return nil, fault.NotFound.Errorf("patient %d of the request is not in %s; ids match as text, so 007 is not 7", i+1, st.name)
	}
	return charts, nil
}

func (t txn) update(c *chart) error {
	return t.do(`UPDATE study_charts SET turn = $3, cohort = $4, sampling = $5, reviewer = $6, revision = $7, verdict = $8 WHERE study = $1 AND lot = $2`,
		c.lot, c.turn, c.cohort, int32(c.sampling), c.reviewer, c.revision, int32(c.verdict))
}

// count adds a chart to the study's totals, or with -1 takes it out.
func (st *state) count(c *chart, n int) {
	if c.excluded {
		st.Excluded += n
		return
	}
	if st.Patients += n; c.verdict != unlabelled {
		st.Reviewed += n
	}
	if c.verdict == eligible {
		st.Eligible += n
	}
}

// labels returns the history of each of some charts, oldest first.
func (t txn) labels(lots []int64) (map[int64][]*accrualv1.ChartLabel, error) {
	history := map[int64][]*accrualv1.ChartLabel{}
	var lot, revision, verdict, micros int64
	var reason, reviewer, asOf string
	return history, t.each(`SELECT lot, revision, verdict, reason, reviewer, labelled, as_of FROM study_labels WHERE study = $1 AND lot IN `+among(lots)+` ORDER BY lot, revision`,
		[]any{&lot, &revision, &verdict, &reason, &reviewer, &micros, &asOf}, func() error {
			history[lot] = append(history[lot], &accrualv1.ChartLabel{
				Revision: uint32(revision), Verdict: accrualv1.Verdict(verdict), Reason: reason, Reviewer: reviewer, Time: time.UnixMicro(micros).UTC().Format(time.RFC3339), AsOf: asOf,
			})
			return nil
		})
}

// records returns those that meet a condition on study_records r and study_charts c.
// Without data, it leaves the records themselves unread.
func (t txn) records(data bool, where string, args ...any) (records []record, err error) {
	var r record
	var unread sql.RawBytes
	selected, into := "NULL", any(&unread)
	if data {
		selected, into = "r.record", &r.data
	}
	// CROSS JOIN makes SQLite begin with the charts.
	err = t.each(`SELECT c.lot, r.patient, r.as_of, `+selected+` FROM study_charts c CROSS JOIN study_records r
		WHERE c.study = $1 AND r.study = c.study AND r.lot = c.lot AND `+where, []any{&r.lot, &r.patient, &r.asOf, into}, func() error {
		records = append(records, r)
		return nil
	}, args...)
	return records, err
}

// show describes charts to the caller, and puts their patients in the audit trail.
func (st *study) show(charts []*chart) ([]*accrualv1.Chart, error) {
	lots := lotsOf(charts)
	records, err := st.records(false, `c.lot IN `+among(lots))
	if err != nil {
		return nil, err
	}
	byLot := make(map[int64]record, len(records))
	for _, r := range records {
		byLot[r.lot] = r
	}
	var labelled []int64
	for _, c := range charts {
		if c.verdict != unlabelled {
			labelled = append(labelled, c.lot)
		}
	}
	labels, err := st.labels(labelled)
	if err != nil {
		return nil, err
	}
	if err := st.findResults(charts); err != nil {
		return nil, err
	}
	out, ids := make([]*accrualv1.Chart, len(charts)), make([]string, len(charts))
	for i, c := range charts {
		ids[i] = byLot[c.lot].patient
		out[i] = &accrualv1.Chart{PatientId: ids[i], AsOf: byLot[c.lot].asOf, Sampling: c.sampling, InSample: c.drawn, Reviewer: c.reviewer}
		if c.history = labels[c.lot]; c.history != nil {
			out[i].Label = c.history[len(c.history)-1]
		}
		if c.excluded {
			out[i].Decision = accrualv1.Decision_DECISION_EXCLUDED
		} else if c.result != nil {
			c.result.show(out[i], st.Ranked.Version)
		}
	}
	return out, audit.CallOf(st.ctx).Saw(st.Ranked.Version.Digest, len(ids), ids)
}
