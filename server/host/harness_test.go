package host

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	pluginv1 "github.com/accrual/accrual/gen/accrual/plugin/v1"
	"github.com/accrual/accrual/internal/fault"
	"github.com/accrual/accrual/internal/insist"
	"github.com/accrual/accrual/internal/numeric"
	"github.com/accrual/accrual/server/internal/fakeplugin"
)

func TestMain(m *testing.M) { fakeplugin.Main(m) }

func newHost(t *testing.T, config Config, serial bool) *Host {
	config.Builtin = map[string][]string{fakeplugin.Name: fakeplugin.Command(serial)}
	h := New(config)
	t.Cleanup(h.Close)
	return h
}

func mustLoad(t *testing.T, h *Host, file fakeplugin.File) *model {
	t.Helper()
	m, err := h.Load(t.Context(), fakeplugin.Name, &pluginv1.LoadHeader{}, file.Bytes())
	if err != nil {
		t.Fatal(err)
	}
	return m.(*model)
}

func column(values ...float64) numeric.Matrix {
	return numeric.Matrix{Rows: len(values), Cols: 1, Float64: values}
}

func (m *model) process() *process {
	m.supervisor.mu.Lock()
	defer m.supervisor.mu.Unlock()
	return m.supervisor.process
}

func (m *model) queued() int {
	m.supervisor.mu.Lock()
	defer m.supervisor.mu.Unlock()
	return len(m.small.jobs) + len(m.bulk.jobs)
}

type outcome struct {
	outputs, margins []float64
	err              error
}

// later scores in the background.
func later(ctx context.Context, m *model, values ...float64) <-chan outcome {
	done := make(chan outcome, 1)
	go func() {
		scores, err := m.Score(ctx, column(values...), nil)
		done <- outcome{scores.Outputs, scores.Margins, err}
	}()
	return done
}

// enqueue returns once the request waits in the model's queue.
func enqueue(ctx context.Context, t *testing.T, m *model, values ...float64) <-chan outcome {
	t.Helper()
	before := m.queued()
	done := later(ctx, m, values...)
	insist.Eventually(t, "the request is queued", func() bool { return m.queued() > before })
	return done
}

// blocked returns a model whose plugin has its only lane held until open is
// called. Margins tell which call scored a row.
func blocked(t *testing.T, config Config) (m *model, open func()) {
	t.Helper()
	file := fakeplugin.Named("x")
	file.Calls, file.Gate = true, filepath.Join(t.TempDir(), "gate")
	m = mustLoad(t, newHost(t, config, true), file)
	holder := later(t.Context(), m, fakeplugin.Gate)
	insist.Eventually(t, "the plugin is at the gate", func() bool {
		_, err := os.Stat(file.Gate + ".reached")
		return err == nil
	})
	return m, func() {
		if err := os.WriteFile(file.Gate, nil, 0o600); err != nil {
			t.Fatal(err)
		}
		wantScore(t, <-holder, fakeplugin.Gate)
	}
}

func wantScore(t *testing.T, got outcome, want float64) {
	t.Helper()
	if got.err != nil || len(got.outputs) != 1 || got.outputs[0] != want {
		t.Errorf("got %v, %v; want %v", got.outputs, got.err, want)
	}
}

func wantError(t *testing.T, err error, kind fault.Kind, text string) {
	t.Helper()
	if err == nil || fault.KindOf(err) != kind || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v of kind %d; want kind %d with %q", err, fault.KindOf(err), kind, text)
	}
}
