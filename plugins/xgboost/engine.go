package xgboost

import (
	"context"
	"fmt"
	"math"
	"sync"
)

// chooseEngine loads the model into leaves, and moves it to the tuned engine if
// that is wanted and gives the same margins. Only the chosen one is kept.
func (m *model) chooseEngine(ctx context.Context, name string) error {
	var (
		compiling sync.WaitGroup
		tuned     engine
		tunedErr  error
	)
	if name != engineLeaves {
		compiling.Go(func() { tuned, tunedErr = m.booster.tuned() })
	}
	reference, err := m.booster.reference()
	compiling.Wait()
	if err != nil {
		return fmt.Errorf("load into leaves: %w", err)
	}
	m.engine, m.step = reference, slowStep
	if name != engineLeaves {
		if err = tunedErr; err == nil {
			err = m.compare(ctx, reference, tuned)
		}
		if err == nil {
			m.engine, m.step = tuned, tunedStep
		} else {
			m.info.Details["engine_fallback"] = "staying on leaves, which is slower: " + err.Error()
		}
	}
	m.info.Engine = m.engine.Kernel()
	return ctx.Err()
}

// compare scores the probe rows on both engines. The tuned one takes them as a
// batch and also singly, as it may have a path for each.
func (m *model) compare(ctx context.Context, reference, tuned engine) error {
	x, tolerance := m.booster.probe()
	features, width := len(m.info.Columns), len(m.base)
	rows := len(x) / features
	batch, single, want := make([]float64, rows*width), make([]float64, width), make([]float64, width)
	tuned.Margins(x, batch)
	for r := range rows {
		if err := ctx.Err(); err != nil {
			return err
		}
		row := x[r*features : (r+1)*features]
		reference.Margins(row, want)
		tuned.Margins(row, single)
		for k := range want {
			for _, got := range [2]float64{batch[r*width+k], single[k]} {
				if !(math.Abs(got-want[k]) <= tolerance[k]) {
					return fmt.Errorf("the %s engine gave margin %v on probe row %d, and leaves %v", tuned.Kernel(), got, r, want[k])
				}
			}
		}
	}
	return nil
}
