package host

import (
	"bytes"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	pluginv1 "github.com/accrual/accrual/gen/accrual/plugin/v1"
	"github.com/accrual/accrual/internal/fault"
	"github.com/accrual/accrual/internal/insist"
	"github.com/accrual/accrual/server/internal/fakeplugin"
)

func TestOnlyTheGuiltyRequestFails(t *testing.T) {
	for cause, value := range map[string]float64{"it ended (exit status 2)": fakeplugin.Crash, "it hung": fakeplugin.Hang} {
		t.Run(cause, func(t *testing.T) {
			t.Parallel()
			m, open := blocked(t, Config{CallTimeout: 2 * time.Second})
			before, bad, after := enqueue(t.Context(), t, m, 1), enqueue(t.Context(), t, m, value), enqueue(t.Context(), t, m, 2)
			open()
			wantScore(t, <-before, 1)
			wantError(t, (<-bad).err, fault.Internal, "plugin fake failed again on this request alone: "+cause)
			wantScore(t, <-after, 2)
			wantScore(t, <-later(t.Context(), m, 3), 3)
		})
	}
}

// underLoad keeps small and bulk requests going to each model during disturb,
// and fails the test if one of them fails.
func underLoad(t *testing.T, models []*model, disturb func(answered func() int64)) {
	var answered atomic.Int64
	var stop atomic.Bool
	var callers sync.WaitGroup
	for caller := range 16 {
		callers.Go(func() {
			values := make([]float64, 1+caller/12*500)
			for i := 0; !stop.Load(); i++ {
				values[0] = float64(caller + 100*i)
				if got := <-later(t.Context(), models[caller%len(models)], values...); got.err != nil || got.outputs[0] != values[0] {
					t.Errorf("a request under load got %v", got.err)
					return
				}
				answered.Add(1)
			}
		})
	}
	defer callers.Wait()
	defer stop.Store(true)
	disturb(answered.Load)
}

func TestKillsUnderLoadFailNoRequest(t *testing.T) {
	h := newHost(t, Config{}, false)
	m := mustLoad(t, h, fakeplugin.Named("x"))
	underLoad(t, []*model{m, mustLoad(t, h, fakeplugin.Named("y"))}, func(answered func() int64) {
		for kill := range 20 {
			// Every other kill lands while the last one's suspects are retried.
			p, target := m.process(), answered()+int64(1+kill%2*100)
			insist.Eventually(t, "requests are answered", func() bool { return answered() >= target || t.Failed() })
			_ = p.child.cmd.Process.Kill()
			insist.Eventually(t, "the plugin is replaced", func() bool { return m.process() != p })
		}
	})
}

func TestCrashesUnderLoadFailNoOtherRequest(t *testing.T) {
	h := newHost(t, Config{}, false)
	m := mustLoad(t, h, fakeplugin.Named("x"))
	underLoad(t, []*model{m, mustLoad(t, h, fakeplugin.Named("y"))}, func(func() int64) {
		for range 5 {
			wantError(t, (<-later(t.Context(), m, fakeplugin.Crash)).err, fault.Internal, "on this request alone")
		}
		for onLoad, text := range map[string]string{"crash": "on this file alone: it ended (exit status 3)", "panic": "panicked on this file"} {
			_, err := h.Load(t.Context(), fakeplugin.Name, &pluginv1.LoadHeader{}, fakeplugin.File{OnLoad: onLoad}.Bytes())
			if err == nil || !strings.Contains(err.Error(), text) {
				t.Errorf("got %v; want %q", err, text)
			}
		}
	})
}

func TestHungLoadDoesNotStopScoring(t *testing.T) {
	h := newHost(t, Config{}, true)
	m := mustLoad(t, h, fakeplugin.Named("x"))
	loaded := make(chan error)
	go func() {
		_, err := h.Load(t.Context(), fakeplugin.Name, &pluginv1.LoadHeader{}, fakeplugin.File{OnLoad: "hang"}.Bytes())
		loaded <- err
	}()
	insist.Eventually(t, "the load has begun", func() bool {
		m.supervisor.mu.Lock()
		defer m.supervisor.mu.Unlock()
		return m.supervisor.busy == 1
	})
	wantScore(t, <-later(t.Context(), m, 4), 4)
	h.Close()
	wantError(t, <-loaded, fault.Unavailable, "stopping")
	wantError(t, (<-later(t.Context(), m, 4)).err, fault.Unavailable, "stopping")
}

func TestModelThatDoesNotLoadAgainIsNotReady(t *testing.T) {
	h := newHost(t, Config{}, false)
	file := fakeplugin.Named("x")
	file.Needs = t.TempDir()
	fragile, sound := mustLoad(t, h, file), mustLoad(t, h, fakeplugin.Named("x"))
	if err := os.Remove(file.Needs); err != nil || !fragile.Ready() {
		t.Fatal(err, fragile.Ready())
	}
	p := fragile.process()
	_ = p.child.cmd.Process.Kill()
	<-p.child.exited
	wantError(t, (<-later(t.Context(), fragile, 1)).err, fault.Unavailable, "did not load after plugin fake restarted: a file that the model needs is gone")
	wantScore(t, <-later(t.Context(), sound, 1), 1)
	if fragile.Ready() || !sound.Ready() {
		t.Errorf("ready: %v and %v", fragile.Ready(), sound.Ready())
	}
}

func TestProcessLivesOnlyWhileItHasModels(t *testing.T) {
	h := newHost(t, Config{}, false)
	first, second := mustLoad(t, h, fakeplugin.Named("x")), mustLoad(t, h, fakeplugin.Named("x"))
	p := first.process()
	first.Close()
	wantScore(t, <-later(t.Context(), second, 1), 1)
	if second.process() != p {
		t.Error("two models of one type have two processes")
	}
	second.Close()
	<-p.child.exited
	wantScore(t, <-later(t.Context(), mustLoad(t, h, fakeplugin.Named("x")), 2), 2)
}

func TestPluginSeesNoSecretsAndLogsNoValues(t *testing.T) {
	t.Setenv("DATABASE_PASSWORD", "hunter2")
	var log bytes.Buffer
	h := newHost(t, Config{Log: slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))}, false)
	m := mustLoad(t, h, fakeplugin.Named("x"))
	if environment := m.Info().GetDetails()["environment"]; strings.Contains(environment, "hunter2") || !strings.Contains(environment, "PATH=") {
		t.Errorf("the plugin's environment is %s", environment)
	}
	wantScore(t, <-later(t.Context(), m, fakeplugin.Print), fakeplugin.Print)
	err := (<-later(t.Context(), m, fakeplugin.Crash)).err
	if _, statErr := os.Stat(filepath.Dir(m.process().child.socketDir)); !os.IsNotExist(statErr) {
		t.Errorf("the socket's folder is still there: %v", statErr)
	}
	h.Close()
	if text := log.String() + err.Error(); strings.Contains(text, "[-100") || !strings.Contains(text, "restarting the plugin") {
		t.Errorf("the log and the error are: %s", text)
	}
}

func TestEngines(t *testing.T) {
	for _, c := range []struct{ override, stage, want string }{{"", "plain", "plain"}, {"fancy", "plain", "fancy"}, {"another plugin's", "plain", "plain"}} {
		m, err := newHost(t, Config{Engine: c.override}, false).Load(t.Context(), fakeplugin.Name, &pluginv1.LoadHeader{Engine: c.stage}, fakeplugin.Named("x").Bytes())
		if err != nil || m.Info().GetEngine() != c.want {
			t.Errorf("%+v: %v", c, err)
		}
	}
	_, err := newHost(t, Config{}, false).Load(t.Context(), fakeplugin.Name, &pluginv1.LoadHeader{Engine: "plian"}, nil)
	wantError(t, err, fault.Invalid, `no engine "plian" (it has: plain, fancy)`)
}
