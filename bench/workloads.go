//go:build linux

package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/accrual/accrual/client"
	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
)

const (
	million  = 1_000_000
	rowsFile = "rows.csv"
)

// workload is a model with subjects to score.
type workload struct {
	name, fitted string
	// each is zero for a table of ready rows.
	each    chart
	explain bool
	// most, if set, is the largest number of subjects in place of a million. Explaining a
	// million through each interface is left to the first model.
	most int
	// slowScript spares the command's peer the largest size, on which it would spend minutes.
	slowScript bool

	*model
	cohort *cohort
}

var workloads = []workload{
	{name: "Table", fitted: "base"},
	{name: "Table, explained", fitted: "base", explain: true, slowScript: true},
	{name: "Wide table", fitted: "wide", slowScript: true},
	{name: "Deep forest", fitted: "forest"},
	{name: "Deep forest, explained", fitted: "forest", explain: true, most: 10_000, slowScript: true},
	{name: "Patients", fitted: "base", each: chart{events: 10}},
	{name: "Wide patients", fitted: "wide", each: chart{events: 50}},
	{name: "Long notes", fitted: "base", each: chart{10, 4}},
	{name: "Long notes, explained", fitted: "base", each: chart{10, 4}, explain: true, most: 10_000},
}

// served is the model's name on the server.
func (w *workload) served() string {
	if w.cohort != nil {
		return "cohort"
	}
	return "model"
}

// file is the model, as a local command takes it.
func (w *workload) file() string {
	if w.cohort != nil {
		return w.cohort.recipe
	}
	return filepath.Join(w.dir, "model.json")
}

func (w *workload) want() []float32 {
	if w.cohort != nil {
		return w.cohort.scores
	}
	return w.scores
}

// write puts n subjects in a folder.
func (w *workload) write(dir string, n int) error {
	if w.cohort != nil {
		return w.cohort.write(dir, n)
	}
	return w.model.write(filepath.Join(dir, rowsFile), n)
}

// batch returns the i-th run of n subjects, going round, and their scores.
func (w *workload) batch(i, n int) (*accrualv1.ScoreBatchRequest, []float32) {
	req := &accrualv1.ScoreBatchRequest{Model: w.served(), Options: &accrualv1.ScoreOptions{AsOf: cohortAsOf, Explain: w.explain}}
	from := i % (len(w.want()) / n) * n
	if w.cohort != nil {
		req.Patients = w.cohort.patients[from : from+n]
	} else {
		values, _ := w.slice(i, n)
		req.Table, _ = client.NewTable(w.names, values) // The values are whole rows.
	}
	return req, w.want()[from : from+n]
}

// one returns the i-th subject, going round, and its score.
func (w *workload) one(i int) (*accrualv1.ScoreRequest, []float32) {
	batch, want := w.batch(i, 1)
	req := &accrualv1.ScoreRequest{Model: batch.GetModel(), Options: batch.GetOptions()}
	if w.cohort != nil {
		req.Subject = &accrualv1.ScoreRequest_Patient{Patient: batch.GetPatients()[0]}
		return req, want
	}
	values, _ := w.slice(i, 1)
	row := &accrualv1.Row{Features: make(map[string]float64, w.columns)}
	for j, name := range w.names {
		row.Features[name] = float64(values[j])
	}
	req.Subject = &accrualv1.ScoreRequest_Row{Row: row}
	return req, want
}

func scores(predictions ...*accrualv1.Prediction) []float64 {
	out := make([]float64, len(predictions))
	for i, p := range predictions {
		out[i] = p.GetScore()
	}
	return out
}

// explains checks that a subject's contributions, with the bias, add up to the log-odds of want.
func (w *workload) explains(parts []float64, want float32) error {
	if len(parts) != w.columns+1 {
		return fmt.Errorf("%d contributions for %d features and the bias", len(parts), w.columns)
	}
	margin := 0.0
	for _, part := range parts {
		margin += part
	}
	return agree([]float64{1 / (1 + math.Exp(-margin))}, []float32{want}, tolerance)
}

func (w *workload) check(want []float32, predictions ...*accrualv1.Prediction) error {
	err := agree(scores(predictions...), want, tolerance)
	var parts []float64
	for i := 0; w.explain && err == nil && i < len(want); i++ {
		parts = parts[:0]
		for _, e := range predictions[i].GetExplanations() {
			for _, c := range e.GetContributions() {
				parts = append(parts, c.GetContribution())
			}
			parts = append(parts, e.GetBias())
		}
		err = w.explains(parts, want[i])
	}
	return err
}

// checkCSV expects n lines below a header, whose scores go round the workload's.
func (w *workload) checkCSV(output []byte, n int) error {
	lines, count := bufio.NewScanner(bytes.NewReader(output)), 0
	lines.Scan()
	header := strings.Split(lines.Text(), ",")
	for ; lines.Scan(); count++ {
		var score, parts []float64
		for j, cell := range strings.SplitN(lines.Text(), ",", len(header)) {
			if header[j] == "score" {
				score = append(score, number(cell))
			} else if strings.HasPrefix(header[j], "contribution_") {
				parts = append(parts, number(cell))
			}
		}
		want := w.want()[count%len(w.want()):][:1]
		err := agree(score, want, tolerance)
		if w.explain {
			err = errors.Join(err, w.explains(parts, want[0]))
		}
		if err != nil {
			return fmt.Errorf("line %d: %w", count+2, err)
		}
	}
	if count != n {
		return fmt.Errorf("%d lines for %d subjects", count, n)
	}
	return lines.Err()
}

// number is NaN for other text, which then agrees with nothing.
func number(text string) float64 {
	v, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return math.NaN()
	}
	return v
}
