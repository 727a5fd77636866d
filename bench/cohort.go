//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/accrual/accrual/client"
	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/plugins/sdk"
	"github.com/accrual/accrual/plugins/xgboost"
)

const (
	cohortSize    = 10_000
	cohortAsOf    = "2026-01-01"
	cohortYearAgo = "2025-01-01"
)

// cohort is simulated patients, and a recipe that feeds a model's feature j with
// a year's count of the j-th ICD-10 category.
type cohort struct {
	recipe   string
	patients []*accrualv1.Patient
	// scores come from counts made here, and the engine that the other parts hold
	// to XGBoost.
	scores []float32
}

func category(j int) string { return fmt.Sprintf("%c%02d", 'I'+j%5, j/5) }

// serveCohort starts Accrual with the bare model and the cohort's recipe.
func (b *bench) serveCohort(m *model, eventsEach int) (*cohort, *server, error) {
	served, err := b.modelsFolder(m)
	if err != nil {
		return nil, nil, err
	}
	c, err := newCohort(m, served, eventsEach)
	if err != nil {
		return nil, nil, err
	}
	s, err := b.start(accrual, served)
	return c, s, err
}

// newCohort adds the recipe to a models folder.
func newCohort(m *model, served string, eventsEach int) (*cohort, error) {
	file, err := os.ReadFile(filepath.Join(m.dir, "model.json"))
	if err != nil {
		return nil, err
	}
	var recipe strings.Builder
	recipe.WriteString("name: cohort\nstages: [{name: trees, plugin: xgboost, file: trees.json, inputs: [\"*\"], zero_is_missing: false}]\nfeatures:\n")
	for j := range m.columns {
		fmt.Fprintf(&recipe, "  - {name: c%d, codes: {icd10: [%s]}, windows: [1y]}\n", j, category(j))
	}
	c := &cohort{recipe: filepath.Join(served, "cohort")}
	if err := errors.Join(os.MkdirAll(c.recipe, 0o700),
		os.WriteFile(filepath.Join(c.recipe, "model.yaml"), []byte(recipe.String()), 0o600),
		os.WriteFile(filepath.Join(c.recipe, "trees.json"), file, 0o600)); err != nil {
		return nil, err
	}

	rng := rand.New(rand.NewPCG(1, 2))
	counts := make([]float32, cohortSize*m.columns)
	for i := range cohortSize {
		p := &accrualv1.Patient{Id: fmt.Sprint("p", i)}
		for range eventsEach {
			j, date := rng.IntN(2*m.columns), time.Date(2024, 1, 1+rng.IntN(730), 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
			p.Events = append(p.Events, &accrualv1.Event{System: "icd10", Code: fmt.Sprint(category(j), ".", rng.IntN(10)), Date: date})
			if j < m.columns && date >= cohortYearAgo {
				counts[i*m.columns+j]++
			}
		}
		c.patients = append(c.patients, p)
	}
	loaded, err := xgboost.New().Load(context.Background(), sdk.Source{Data: file})
	if err != nil {
		return nil, err
	}
	outputs := make([]float64, cohortSize)
	err = loaded.Score(context.Background(), sdk.Batch{Rows: cohortSize, Float32: counts}, outputs, make([]float64, cohortSize))
	for _, score := range outputs {
		c.scores = append(c.scores, float32(score))
	}
	return c, err
}

func (c *cohort) one(explain bool) call {
	return func(ctx context.Context, conn *client.Client, i int) error {
		i %= cohortSize
		p, err := conn.ScorePatient(ctx, "cohort", c.patients[i], &accrualv1.ScoreOptions{AsOf: cohortAsOf, Explain: explain})
		return errors.Join(err, agree(scores(p), c.scores[i:i+1], tolerance))
	}
}

func (c *cohort) batch(n int) call {
	return func(ctx context.Context, conn *client.Client, i int) error {
		from := i % (cohortSize / n) * n
		predictions, err := conn.ScoreBatch(ctx, &accrualv1.ScoreBatchRequest{
			Model: "cohort", Options: &accrualv1.ScoreOptions{AsOf: cohortAsOf}, Patients: c.patients[from : from+n],
		})
		return errors.Join(err, agree(scores(predictions...), c.scores[from:from+n], tolerance))
	}
}
