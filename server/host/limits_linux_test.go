package host

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	pluginv1 "github.com/accrual/accrual/gen/accrual/plugin/v1"
	"github.com/accrual/accrual/internal/fault"
	"github.com/accrual/accrual/internal/insist"
	"github.com/accrual/accrual/internal/numeric"
	"github.com/accrual/accrual/server/host/sandbox"
	"github.com/accrual/accrual/server/internal/fakeplugin"
)

const testMemory = 128 << 20

func TestMemoryLimit(t *testing.T) {
	t.Parallel()
	h := newHost(t, Config{MemoryBytes: testMemory}, false)
	m := mustLoad(t, h, fakeplugin.Named("x"))
	leaking := m.process()
	insist.Eventually(t, "the leaking process is replaced", func() bool {
		wantScore(t, <-later(t.Context(), m, fakeplugin.Leak), fakeplugin.Leak)
		return m.process() != leaking || t.Failed()
	})
	wantError(t, (<-later(t.Context(), m, fakeplugin.Hog)).err, fault.Internal, "over the limit of 128 MiB (--plugin-memory)")
	wantScore(t, <-later(t.Context(), m, 1), 1)

	large := fakeplugin.Named("x")
	large.Keeps = 140
	if _, err := h.Load(t.Context(), fakeplugin.Name, &pluginv1.LoadHeader{}, large.Bytes()); err == nil {
		t.Error("a model over the limit was loaded")
	}
	wantScore(t, <-later(t.Context(), m, 2), 2)
}

func TestMemoryLimitTakesInTheGroup(t *testing.T) {
	t.Parallel()
	h, path, log := folderHost(t, Config{MemoryBytes: testMemory})
	// tail holds its line for as long as the pipe is open.
	dropIn(t, path, "{ head -c 150000000 /dev/zero; sleep 100; } | tail >/dev/null &\n"+execFake())
	_ = loadError(t, h)
	insist.Eventually(t, "the group is ended", func() bool { return log.count("over the limit") > 0 })
}

type counter struct{ atomic.Int64 }

func (c *counter) Write(b []byte) (int, error) {
	c.Add(int64(len(b)))
	return len(b), nil
}

func TestFloodIsSlowed(t *testing.T) {
	t.Parallel()
	var printed counter
	m := mustLoad(t, newHost(t, Config{Output: &printed}, false), fakeplugin.Named("x"))
	p, began := m.process(), time.Now()
	wantScore(t, <-later(t.Context(), m, fakeplugin.Flood), fakeplugin.Flood)
	insist.Eventually(t, "a flood is read", func() bool { return printed.Load() > 40*burstBytes })
	// Two streams each wait their turn. A slow machine only helps this to pass.
	if most := 2 * (int64(time.Since(began)/burstPause) + 2) * burstBytes; printed.Load() > most {
		t.Errorf("read %d bytes, and at most %d were due", printed.Load(), most)
	}
	if wantScore(t, <-later(t.Context(), m, 1), 1); m.process() != p {
		t.Error("the plugin was replaced")
	}
}

func TestTrainerLimits(t *testing.T) {
	for do, want := range map[string]string{"hang": "froze while it was training", "stop": "froze while it was training", "hog": "over the limit of 128 MiB"} {
		t.Run(do, func(t *testing.T) {
			t.Parallel()
			wantError(t, fitFake(t, do, 500*time.Millisecond), map[bool]fault.Kind{true: fault.Refused, false: fault.Internal}[do == "hog"], want)
		})
	}
	t.Run("spin", func(t *testing.T) {
		t.Parallel()
		wantError(t, fitFake(t, "spin", 5*time.Millisecond), fault.Internal, "reported no progress for 1.8s")
	})
}

// fitFake watches a trainer with a timeout too short to start one in.
func fitFake(t *testing.T, do string, timeout time.Duration) error {
	h := newHost(t, Config{MemoryBytes: testMemory}, false)
	started, err := h.StartTrainer(t.Context(), fakeplugin.Name)
	must(t, err)
	trainer := started.(*trainer)
	rows := &pluginv1.TrainRows{Matrix: &pluginv1.Matrix{Rows: 1, Columns: 1, Precision: pluginv1.Precision_PRECISION_FLOAT64, Values: numeric.Bytes([]float64{1})}, Labels: []float64{1}}
	lesson, err := trainer.Upload(&pluginv1.TrainHeader{Rows: 1, Columns: []*pluginv1.Input{{Name: "x"}}}, func(yield func(*pluginv1.TrainRows) bool) { yield(rows) })
	must(t, err)
	if do == "stop" {
		must(t, trainer.process.child.cmd.Process.Signal(syscall.SIGSTOP))
		// Until the signal has reached every thread, one could still answer.
		must(t, unix.Waitid(unix.P_PID, trainer.process.child.cmd.Process.Pid, &unix.Siginfo{}, unix.WSTOPPED|unix.WNOWAIT, nil))
	}
	h.running.Go(func() { trainer.watch(timeout) })
	_, _, err = lesson.Fit(t.Context(), &pluginv1.Fit{Rows: []uint32{0}, Columns: []*pluginv1.FitColumn{{}}, ParamsJson: fmt.Sprintf(`{"do": %q}`, do)}, func(float64) {})
	return err
}

func TestSandbox(t *testing.T) {
	if !sandbox.Available() {
		t.Skip(sandbox.Gap())
	}
	root := t.TempDir()
	in := func(path string) string { return filepath.Join(root, path) }
	// The data folder and a key lie inside what is allowed, and the plugins inside the home.
	secrets := []string{"allowed/data/token", "allowed/tls/server.key", "home/notes", "home/plugins/models/m", "elsewhere/records"}
	open := []string{"allowed/table", "allowed/tls/server.crt", "home/plugins/helper"}
	for _, path := range slices.Concat(secrets, open) {
		must(t, os.MkdirAll(filepath.Dir(in(path)), 0o700))
		must(t, os.WriteFile(in(path), []byte("planted"), 0o600))
	}
	must(t, os.Mkdir(in("allowed/data/work"), 0o700))
	must(t, os.Symlink("data", in("allowed/shortcut")))
	must(t, os.Symlink("allowed/tls/server.key", in("key-link")))
	dropIn(t, in("home/plugins/fake"), execFake())

	server := fmt.Sprint(os.Getpid())
	denied := []string{"read " + in("allowed/shortcut/token"), "list " + in("allowed/data"), "list " + in("home"), "write " + in("home/plugins/new"),
		"write " + in("allowed/table"), "read /proc/" + server + "/environ", "read /proc/" + server + "/cmdline", "open /proc/" + server + "/mem"}
	if sandbox.Gap() == "" {
		denied = append(denied, "signal "+server)
	}
	for _, path := range secrets {
		denied = append(denied, "read "+in(path))
	}
	allowed := []string{"write $TMPDIR/scratch", "write $HOME/settings", "write here", "read /proc/self/status"}
	for _, path := range open {
		allowed = append(allowed, "read "+in(path))
	}

	for _, kind := range []string{"unconfined", "dropped in", "built in"} {
		t.Run(kind, func(t *testing.T) {
			config := Config{
				Dir: in("home/plugins"), WorkDir: in("allowed/data/work"), Allow: []string{in("allowed"), fakeplugin.Command(false)[0]},
				Private: []string{in("allowed/data"), in("key-link"), in("home"), in("home/plugins/models")},
			}
			file := fakeplugin.Named("x")
			file.Tries = slices.Concat(denied, allowed)
			if kind != "unconfined" {
				config.Sandbox = fakeplugin.Sandbox()
			}
			if kind == "built in" {
				config.Builtin, file.Tries = map[string][]string{fakeplugin.Name: fakeplugin.Command(false)}, denied
			}
			h, _, _ := folderHost(t, config)
			m := mustLoad(t, h, file)
			wantScore(t, <-later(t.Context(), m, 1), 1)
			for _, attempt := range file.Tries {
				// The machine's own policy may keep a process from its parent's memory.
				if kind == "unconfined" && filepath.Base(attempt) == "mem" {
					continue
				}
				if got := m.Info().GetDetails()[attempt]; (got == "ok") != (kind == "unconfined" || slices.Contains(allowed, attempt)) {
					t.Errorf("%s: %s", attempt, got)
				}
			}
		})
	}
}
