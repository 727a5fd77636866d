//go:build linux

package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/internal/numeric"
)

// sizing measures three sound replicas. It refreshes one patient, which has them all screened again.
func (d *deployment) sizing(patients int, refreshed string) ([]fact, error) {
	ctx := context.Background()
	one, err := d.Studies().GetChart(ctx, &accrualv1.GetChartRequest{Study: d.study, PatientId: refreshed})
	if err != nil {
		return nil, err
	}
	loadPeak, err := d.takePeak()
	if err != nil {
		return nil, err
	}
	if err := d.timed("Three replicas: screen and rank again, with no failure", func() (float64, error) {
		if _, err := d.Studies().LoadPatients(ctx, &accrualv1.LoadPatientsRequest{
			Study: d.study, Patients: []*accrualv1.Patient{one.GetDetail().GetPatient()}, CompleteSystems: []string{"icd10", "icd9", "cpt", "icd10pcs", "icd9proc"},
		}); err != nil {
			return 0, err
		}
		return d.screen()
	}); err != nil {
		return nil, err
	}
	if err := d.timed("Three replicas: export all", func() (float64, error) {
		return d.studyCommand("export", "--set", "all", "--out", d.input("export.csv"))
	}); err != nil {
		return nil, err
	}
	var record, stored float64
	if err := d.db.QueryRow(`SELECT (SELECT avg(octet_length(record)) FROM study_records),
		(SELECT sum(pg_total_relation_size(relid)) FROM pg_stat_user_tables WHERE relname LIKE 'study%')`).Scan(&record, &stored); err != nil {
		return nil, err
	}
	peak, err := d.takePeak()
	if err != nil {
		return nil, err
	}
	latencies, err := d.reviewLatencies()
	return append([]fact{
		{"A patient's record, as a message", round(record) + " bytes"},
		{"The study's tables and indexes, a patient", round(stored/float64(patients)) + " bytes"},
		{"A replica's peak memory, with its plugins: the load and the first screening", round(loadPeak) + " MB"},
		{"The same: the second screening, its ranking and the export", round(peak) + " MB"},
	}, latencies...), err
}

// takePeak gives the highest peak of any replica with its plugins since it was last called.
func (d *deployment) takePeak() (peak float64, err error) {
	for _, s := range d.servers {
		total := 0.0
		for _, pid := range family(s.cmd.Process.Pid) {
			total += peakMegabytes(pid)
			// 5 sets the peak back to what is resident now.
			err = cmp.Or(err, os.WriteFile(fmt.Sprintf("/proc/%d/clear_refs", pid), []byte("5"), 0))
		}
		peak = max(peak, total)
	}
	return peak, err
}

// reviewLatencies labels charts one at a time. The desk knows no eligible patient, so no model is promoted.
func (d *deployment) reviewLatencies() (facts []fact, err error) {
	var charts []*accrualv1.Chart
	calls := []func() error{func() (err error) { charts, err = d.next(1); return err }, func() error { return d.label(charts) }}
	took := make([][]float64, len(calls))
	for range timedCharts {
		for i, call := range calls {
			began := time.Now()
			if err := call(); err != nil || len(charts) != 1 {
				return nil, cmp.Or(err, fmt.Errorf("%d charts were handed out for one", len(charts)))
			}
			took[i] = append(took[i], microseconds(time.Since(began)))
		}
	}
	for i, name := range []string{"The next chart", "A label"} {
		slices.Sort(took[i])
		facts = append(facts, fact{name + ": median, and 99th percentile", fmt.Sprint(span(median(took[i])), ", ", span(numeric.Quantile(took[i], 0.99)))})
	}
	return facts, nil
}
