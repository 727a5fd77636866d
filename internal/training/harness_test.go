package training_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"go.uber.org/goleak"

	"github.com/accrual/accrual/client"
	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/internal/bundle"
	"github.com/accrual/accrual/internal/evaluate"
	"github.com/accrual/accrual/internal/insist"
	"github.com/accrual/accrual/internal/numeric"
	"github.com/accrual/accrual/internal/pipeline"
	"github.com/accrual/accrual/internal/training"
	"github.com/accrual/accrual/plugins/cart"
	"github.com/accrual/accrual/plugins/forest"
	"github.com/accrual/accrual/plugins/linear"
	"github.com/accrual/accrual/plugins/sdk"
	"github.com/accrual/accrual/plugins/svm"
	"github.com/accrual/accrual/plugins/xgboost"
	"github.com/accrual/accrual/server/host"
)

var learners = map[string]func() sdk.Plugin{"cart": cart.New, "forest": forest.New, "linear": linear.New, "svm": svm.New, "xgboost": xgboost.New}

// TestMain is also each learner's process.
func TestMain(m *testing.M) {
	if len(os.Args) == 2 && learners[os.Args[1]] != nil {
		sdk.Serve(learners[os.Args[1]]())
		return
	}
	goleak.VerifyTestMain(m)
}

var must = insist.NoError

func newHost(t *testing.T) *host.Host {
	self, err := os.Executable()
	must(t, err)
	config := host.Config{Builtin: map[string][]string{}}
	for name := range learners {
		config.Builtin[name] = []string{self, name}
	}
	h := host.New(config)
	t.Cleanup(h.Close)
	return h
}

func draft(t *testing.T, text string) training.Draft {
	t.Helper()
	b, err := bundle.New("r.yaml", []byte("name: m\n"+text), nil)
	must(t, err)
	return training.Draft{Bundle: b, Recipe: b.Recipe}
}

func tryTraining(t *testing.T, d training.Draft, shareable bool, feed training.Feed) (*training.Trained, error) {
	job := training.NewJob(newHost(t), &accrualv1.JobOptions{}, shareable, nil)
	defer job.Close()
	return job.Train(t.Context(), d, feed)
}

func train(t *testing.T, text string, feed training.Feed) *training.Trained {
	t.Helper()
	trained, err := tryTraining(t, draft(t, text), false, feed)
	must(t, err)
	return trained
}

func load(t *testing.T, trained *training.Trained) *pipeline.Model {
	m, err := pipeline.Load(t.Context(), trained.Model, newHost(t))
	must(t, err)
	t.Cleanup(m.Close)
	return m
}

func assess(t *testing.T, m *pipeline.Model, feed training.Feed) *accrualv1.Assessment {
	t.Helper()
	job := training.NewJob(nil, &accrualv1.JobOptions{}, false, nil)
	defer job.Close()
	a, err := job.Evaluate(t.Context(), m, feed)
	must(t, err)
	return a
}

func value(a *accrualv1.Assessment, name string) float64 {
	return evaluate.Find(a.GetEvaluation(), name).GetValue()
}

// sample is a ready table of simulated subjects.
type sample struct {
	columns []string
	rows    [][]float64
	labels  []*accrualv1.Label
	test    bool
}

// draw simulates n subjects with normal features a, b, c, …, whose log-odds are
// given by margin.
func draw(seed uint64, n, columns int, margin func(x []float64) float64) *sample {
	random, s := rand.New(rand.NewPCG(seed, 0)), &sample{}
	for i := range columns {
		s.columns = append(s.columns, string(rune('a'+i)))
	}
	for i := range n {
		x, label := make([]float64, columns), &accrualv1.Label{Id: fmt.Sprintf("%07d", i)}
		for k := range x {
			x[k] = random.NormFloat64()
		}
		if random.Float64() < numeric.Expit(margin(x)) {
			label.Value = 1
		}
		s.rows, s.labels = append(s.rows, x), append(s.labels, label)
	}
	return s
}

func linearRisk(x []float64) float64 { return -1.5 + 1.5*x[0] - x[1] }

func (s *sample) feed(add func(*accrualv1.Charts) error) error {
	table, err := client.NewTable(s.columns, slices.Concat(s.rows...))
	if err != nil {
		return err
	}
	for _, l := range s.labels {
		table.Ids = append(table.Ids, l.GetId())
	}
	return add(&accrualv1.Charts{Labels: s.labels, Table: table, Test: s.test})
}

func (s *sample) input(m *pipeline.Model) pipeline.Input {
	in := pipeline.Input{Matrix: numeric.Matrix{Rows: len(s.rows), Cols: len(s.columns), Float64: slices.Concat(s.rows...)}}
	for _, name := range m.Columns {
		in.Order = append(in.Order, slices.Index(s.columns, name))
	}
	return in
}

func both(feeds ...training.Feed) training.Feed {
	return func(add func(*accrualv1.Charts) error) error {
		for _, feed := range feeds {
			if err := feed(add); err != nil {
				return err
			}
		}
		return nil
	}
}
