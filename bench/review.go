//go:build linux

package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/internal/numeric"
)

const (
	// studyPatients leaves over 100,000 alive.
	studyPatients = 105_000
	studyAsOf     = "2020-06-30"
	// studyLabels have been given before the timing begins.
	studyLabels = 5000
	timedCharts = 300
	// studyTarget is in milliseconds.
	studyTarget = 50
)

// review times a reviewer's calls at a study of a simulated hospital, with the default recipe.
func (b *bench) review() error {
	defer os.RemoveAll(b.input())
	s, err := b.hospital(studyPatients)
	if err != nil {
		return err
	}
	defer s.stop()
	d, load, err := b.desk(s, &accrualv1.CreateStudyRequest{Name: "ra"}, b.input("hospital"), []string{b.input("hospital", "labels-ra-trial.csv")}, "--as-of", studyAsOf)
	if err != nil {
		return err
	}
	defer d.Close()
	for n := 0; n < studyLabels && err == nil; n += 1000 {
		_, err = d.review(1000)
	}
	study, _ := d.WaitForStudy(context.Background(), d.study, nil)
	if err != nil || study.GetLiveVersion() == 0 {
		return fmt.Errorf("the study has no model: %w", err)
	}
	fmt.Printf("\n%d patients, loaded in %s s.\n", study.GetPatients(), round(load.latency/1e6))
	fmt.Println("\n| Call | Meanwhile | Median | 99th percentile | Target |\n|---|---|--:|--:|--:|")
	if err := d.timeCalls("Nothing", func() error { return nil }); err != nil {
		return err
	}
	// Each refresh has the cohort scored again.
	charts, err := d.next(1)
	if err != nil {
		return err
	}
	one, err := d.Studies().GetChart(context.Background(), &accrualv1.GetChartRequest{Study: d.study, PatientId: charts[0].GetPatientId()})
	if err != nil {
		return err
	}
	return d.timeCalls("Refits and screenings, without a pause", func() error {
		_, err := d.Studies().Refit(context.Background(), &accrualv1.RefitRequest{Study: d.study})
		if err == nil {
			_, err = d.Studies().LoadPatients(context.Background(), &accrualv1.LoadPatientsRequest{
				Study: d.study, Patients: []*accrualv1.Patient{one.GetDetail().GetPatient()}, CompleteSystems: []string{"icd10", "icd9", "cpt"},
			})
		}
		return err
	})
}

// hospital simulates one in the input folder "hospital", and serves the empty one "models".
func (b *bench) hospital(patients int, flags ...string) (*server, error) {
	args := append([]string{"simulate", b.input("hospital"), "--patients", fmt.Sprint(patients), "--seed", fmt.Sprint(b.Seed), "--as-of", studyAsOf}, flags...)
	if err := os.MkdirAll(b.input("models"), 0o700); err != nil {
		return nil, err
	}
	if _, _, err := b.command(nil, args...); err != nil {
		return nil, err
	}
	return b.start(accrual, b.input("models"))
}

// timeCalls reviews charts one at a time, as the page does, and calls stir before each.
func (d *desk) timeCalls(meanwhile string, stir func() error) error {
	ctx := context.Background()
	var charts []*accrualv1.Chart
	calls := []struct {
		name   string
		target bool
		call   func() error
	}{
		{"The next chart", true, func() (err error) { charts, err = d.next(1); return err }},
		{"Its record, reasons and evidence", true, func() error {
			resp, err := d.Studies().GetChart(ctx, &accrualv1.GetChartRequest{Study: d.study, PatientId: charts[0].GetPatientId()})
			if err == nil && resp.GetDetail().GetPrediction().GetExplanations() == nil {
				return fmt.Errorf("a chart has no reasons: %v", resp.GetDetail().GetPrediction())
			}
			return err
		}},
		{"A label", true, func() error { return d.label(charts) }},
		{"A page of the worklist", false, func() error {
			_, err := d.ListCharts(ctx, d.study, accrualv1.ChartSet_CHART_SET_WAITING, 50)
			return err
		}},
		{"The progress", false, func() error { _, err := d.progress(); return err }},
	}
	took := make([][]float64, len(calls))
	for range timedCharts {
		if err := stir(); err != nil {
			return err
		}
		for i, c := range calls {
			start := time.Now()
			if err := c.call(); err != nil {
				return fmt.Errorf("%s: %w", c.name, err)
			}
			took[i] = append(took[i], time.Since(start).Seconds()*1000)
		}
	}
	for i, c := range calls {
		slices.Sort(took[i])
		tail, target := numeric.Quantile(took[i], 0.99), ""
		if c.target {
			if target = fmt.Sprint(studyTarget, " ms"); tail > studyTarget {
				target += ", missed"
			}
		}
		fmt.Printf("| %s | %s | %s ms | %s ms | %s |\n", c.name, meanwhile, round(median(took[i])), round(tail), target)
	}
	return nil
}
