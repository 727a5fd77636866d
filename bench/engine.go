//go:build linux

package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"

	"github.com/accrual/accrual/plugins/sdk"
	"github.com/accrual/accrual/plugins/xgboost"
)

const (
	// repeats is how many calls one round takes the median of.
	repeats = 3
	// shapTolerance allows for XGBoost's own float32 sums over deep trees.
	shapTolerance = 1e-4
)

// engine compares the xgboost plugin with the peers' libraries, with no server.
func (b *bench) engine(m *model) error {
	file, err := os.ReadFile(filepath.Join(m.dir, "model.json"))
	if err != nil {
		return err
	}
	ctx := context.Background()
	loaded, err := xgboost.New().Load(ctx, sdk.Source{Data: file})
	if err != nil {
		return err
	}

	all := sdk.Batch{Rows: len(m.scores), Float32: m.rows}
	outputs, margins := make([]float64, all.Rows), make([]float64, all.Rows)
	score := func() error { return loaded.Score(ctx, all, outputs, margins) }
	if err := b.engines(comparison{"Tree engine, 10,000 rows: CPU a row", "µs", 2}, m, all.Rows, score, outputs, tolerance, "daal4py", "onnxruntime", "xgboost"); err != nil {
		return err
	}
	if err := b.engines(comparison{"The same, beside XGBoost alone", "µs", 4}, m, all.Rows, score, outputs, tolerance, "xgboost"); err != nil {
		return err
	}

	few := sdk.Batch{Rows: 128, Float32: m.rows[:128*m.columns]}
	contributions := make([]float64, few.Rows*(m.columns+1))
	return b.engines(comparison{"Exact TreeSHAP, 128 rows: CPU a row", "µs", 10}, m, few.Rows, func() error {
		_, _, err := loaded.(sdk.Explainer).Explain(ctx, few, contributions)
		return err
	}, contributions, shapTolerance, "xgboost-shap")
}

// engines times ours, which fills answers, and holds each peer's answers to them.
func (b *bench) engines(c comparison, m *model, rows int, ours func() error, answers []float64, tolerance float64, peers ...string) error {
	if err := ours(); err != nil {
		return err
	}
	return b.compare(c, m, append([]string{accrual}, peers...), func(i int) (float64, error) {
		if i == 0 {
			each, err := timeHere(ours)
			return each / float64(rows), err
		}
		peer, output := peers[i-1], filepath.Join(b.Work, "answers.f32")
		printed, err := b.python(peer, "engine.py", peer, m.dir, fmt.Sprint(rows), fmt.Sprint(m.columns), fmt.Sprint(repeats), output).Output()
		if err != nil {
			return 0, err
		}
		theirs, err := readFloats(output)
		if err != nil {
			return 0, err
		}
		if err := agree(answers, theirs, tolerance); err != nil {
			return 0, err
		}
		seconds, err := strconv.ParseFloat(strings.TrimSpace(string(printed)), 64)
		return seconds * 1e6 / float64(rows), err
	})
}

// timeHere returns the median CPU microseconds of this process over a call.
func timeHere(f func() error) (float64, error) {
	runtime.GC()
	var times []float64
	for range repeats {
		before, err := cpuTime(os.Getpid())
		if err == nil {
			err = f()
		}
		if err != nil {
			return 0, err
		}
		after, _ := cpuTime(os.Getpid())
		times = append(times, microseconds(after-before))
	}
	return median(times), nil
}
