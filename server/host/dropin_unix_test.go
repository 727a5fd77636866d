//go:build unix

package host

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	pluginv1 "github.com/accrual/accrual/gen/accrual/plugin/v1"
	"github.com/accrual/accrual/internal/fault"
	"github.com/accrual/accrual/internal/insist"
	"github.com/accrual/accrual/internal/numeric"
	"github.com/accrual/accrual/internal/pipeline"
	"github.com/accrual/accrual/server/internal/fakeplugin"
)

var must = insist.NoError

// journal is a log that a test can wait on.
type journal struct {
	mu   sync.Mutex
	text strings.Builder
}

func (j *journal) Write(b []byte) (int, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.text.Write(b)
}

func (j *journal) count(text string) int {
	j.mu.Lock()
	defer j.mu.Unlock()
	return strings.Count(j.text.String(), text)
}

// dropIn puts a script in place at once, and dates it so that it need not settle.
func dropIn(t *testing.T, path, body string) {
	t.Helper()
	must(t, os.WriteFile(path+".new", []byte("#!/bin/sh\n"+body+"\n"), 0o700))
	must(t, os.Chtimes(path+".new", time.Time{}, time.Now().Add(-time.Second)))
	must(t, os.Rename(path+".new", path))
}

func folderHost(t *testing.T, config Config) (h *Host, path string, log *journal) {
	log = &journal{}
	if config.Dir == "" {
		config.Dir = t.TempDir()
	}
	config.Log = slog.New(slog.NewTextHandler(log, nil))
	h = New(config)
	t.Cleanup(h.Close)
	return h, filepath.Join(config.Dir, fakeplugin.Name), log
}

func loadError(t *testing.T, h *Host) error {
	_, err := h.Load(t.Context(), fakeplugin.Name, &pluginv1.LoadHeader{}, fakeplugin.Named("x").Bytes())
	return err
}

func always(value int) string {
	return fmt.Sprintf("export %s=%d\n%s", fakeplugin.Always, value, execFake())
}

func TestReplacementFailsNoRequest(t *testing.T) {
	t.Parallel()
	work := t.TempDir()
	h, path, log := folderHost(t, Config{WorkDir: work})
	wantError(t, loadError(t, h), fault.Unavailable, "there is no plugin")
	dropIn(t, path, execFake())
	m := mustLoad(t, h, fakeplugin.Named("x"))
	underLoad(t, []*model{m, mustLoad(t, h, fakeplugin.Named("y"))}, func(func() int64) {
		for range 2 {
			old := m.process()
			dropIn(t, path, execFake())
			insist.Eventually(t, "the new file runs", func() bool {
				if !m.Ready() {
					t.Error("the model is not ready")
				}
				return m.process() != old || t.Failed()
			})
			<-old.child.exited
		}
	})
	dropIn(t, path, always(100))
	insist.Eventually(t, "the new file scores", func() bool { return log.count("is taken up") == 3 })
	wantScore(t, <-later(t.Context(), m, 1), 101)
	h.Close()
	if left, _ := os.ReadDir(work); len(left) > 0 || log.count("restarting") > 0 {
		t.Errorf("left %v, and logged %s", left, &log.text)
	}
}

func TestBrokenReplacementDisplacesNothing(t *testing.T) {
	t.Parallel()
	h, path, log := folderHost(t, Config{})
	dropIn(t, path, always(100))
	m := mustLoad(t, h, fakeplugin.Named("x"))
	old := m.process()
	for body, cause := range map[string]string{
		"echo 'syntax error' >&2": "it printed: syntax error",
		always(fakeplugin.Crash):  "it ended (exit status 2)",
		always(fakeplugin.NaN):    "it gave NaN",
		always(fakeplugin.Refuse): "refused a row",
	} {
		dropIn(t, path, body)
		insist.Eventually(t, cause, func() bool { return log.count(cause) > 0 })
		if wantScore(t, <-later(t.Context(), m, 1), 101); m.process() != old {
			t.Fatalf("%q displaced the plugin", body)
		}
	}
	_ = old.child.cmd.Process.Kill()
	<-old.child.exited
	wantScore(t, <-later(t.Context(), m, 1), 101)
}

func TestReplacementMustGiveThePinnedScores(t *testing.T) {
	t.Parallel()
	h, path, log := folderHost(t, Config{})
	dropIn(t, path, always(100))
	m := mustLoad(t, h, fakeplugin.Named("x"))
	_, err := m.Score(pipeline.Pin(t.Context()), numeric.Matrix{Rows: 2 * batchRows, Cols: 1, Float64: make([]float64, 2*batchRows)}, nil)
	must(t, err)
	dropIn(t, path, always(200))
	insist.Eventually(t, "it is rejected", func() bool { return log.count("gives other scores") > 0 })
	wantScore(t, <-later(t.Context(), m, 1), 101)
	dropIn(t, path, always(100))
	insist.Eventually(t, "one that agrees is taken", func() bool { return log.count("is taken up") == 1 })
}

func TestHalfCopiedFileIsNotRun(t *testing.T) {
	if t.Parallel(); runtime.GOOS != "linux" {
		t.Skip("only Linux tells that a file is open for writing")
	}
	h, path, _ := folderHost(t, Config{})
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o700)
	must(t, err)
	_, err = file.WriteString("#!/bin/sh\n" + execFake())
	must(t, err)
	wantError(t, loadError(t, h), fault.Unavailable, "still writing")
	must(t, file.Close())
	insist.Eventually(t, "the whole file runs", func() bool { return loadError(t, h) == nil })
}

func TestWhichFileIsRun(t *testing.T) {
	h, path, log := folderHost(t, Config{Builtin: map[string][]string{fakeplugin.Name: fakeplugin.Command(false)}})
	dropIn(t, path, always(100))
	if wantScore(t, <-later(t.Context(), mustLoad(t, h, fakeplugin.Named("x")), 1), 1); log.count("is a built-in plugin") != 1 {
		t.Errorf("the log is %s", &log.text)
	}

	h, path, _ = folderHost(t, Config{Python: "/no/python"})
	dropIn(t, path, execFake())
	must(t, os.Chmod(path, 0o600))
	wantError(t, loadError(t, h), fault.Unavailable, "chmod +x")
	dropIn(t, path+".py", "")
	wantError(t, loadError(t, h), fault.Unavailable, "remove one")
	must(t, os.Remove(path))
	wantError(t, loadError(t, h), fault.Unavailable, "name an interpreter with --python")
}

func TestPluginThatOthersCanChangeIsRefused(t *testing.T) {
	for name, c := range map[string]struct {
		path string
		mode os.FileMode
		want string
	}{
		"nobody":             {"above", 0o755, ""},
		"the file":           {"store/v1/fake", 0o757, "other users can write to %s: run chmod go-w"},
		"the link's target":  {"store", 0o777, "other users can write to %s"},
		"the folder":         {"above/plugins", 0o777, "other users can write to %s"},
		"a sticky folder":    {"above/plugins", 0o777 | os.ModeSticky, "every user can add files to %s"},
		"a folder above":     {"above", 0o777, "other users can write to %s"},
		"a sticky one above": {"above", 0o777 | os.ModeSticky, ""},
		"a link on the way":  {"links", 0o777, "other users can write to %s"},
	} {
		t.Run(name, func(t *testing.T) {
			root, err := filepath.EvalSymlinks(t.TempDir())
			must(t, err)
			for _, dir := range []string{"above/plugins", "store/v1", "links"} {
				must(t, os.MkdirAll(filepath.Join(root, dir), 0o755))
			}
			dropIn(t, filepath.Join(root, "store/v1/fake"), execFake())
			must(t, os.Symlink(filepath.Join(root, "store/v1"), filepath.Join(root, "links/current")))
			must(t, os.Symlink("../../links/current/fake", filepath.Join(root, "above/plugins/fake")))
			must(t, os.Chmod(filepath.Join(root, c.path), c.mode))
			h, _, _ := folderHost(t, Config{Dir: filepath.Join(root, "above/plugins")})
			if err := loadError(t, h); c.want == "" {
				must(t, err)
			} else {
				wantError(t, err, fault.Unavailable, fmt.Sprintf(c.want, filepath.Join(root, c.path)))
			}
		})
	}
	t.Run("another owner or group", func(t *testing.T) {
		h, path, _ := folderHost(t, Config{})
		dropIn(t, path, execFake())
		if os.Chown(path, 54321, 54321) != nil {
			t.Skip("only root can give a file away")
		}
		wantError(t, loadError(t, h), fault.Unavailable, "belongs to user 54321")
		must(t, os.Chown(path, os.Geteuid(), 54321))
		must(t, os.Chmod(path, 0o770))
		wantError(t, loadError(t, h), fault.Unavailable, "other users can write")
	})
}

func TestPrivateGroups(t *testing.T) {
	users := [][]string{{"ann", "x", "1", "1"}, {"bo", "x", "2", "2"}, {"cy", "x", "3", "3"}, {"di", "x", "4", "3"}, {"ed", "x", "5", "100"}}
	groups := [][]string{{"ann", "x", "1", ""}, {"bo", "x", "2", "ann"}, {"cy", "x", "3", ""}, {"users", "x", "100", ""}}
	for ids, want := range map[[2]uint32]bool{{1, 1}: true, {2, 1}: false, {2, 2}: false, {3, 3}: false, {5, 100}: false, {9, 9}: false} {
		if isPrivateGroup(users, groups, ids[0], ids[1]) != want {
			t.Errorf("user and group %v: want %v", ids, want)
		}
	}
}

func TestOnlyAbandonedWorkFoldersAreSwept(t *testing.T) {
	parent := t.TempDir()
	var dirs [2]*os.File
	for i := range dirs {
		var err error
		dirs[i], err = newWorkDir(parent)
		must(t, err)
		defer dirs[i].Close()
		must(t, os.Chtimes(dirs[i].Name(), time.Time{}, time.Now().Add(-time.Hour)))
	}
	must(t, dirs[1].Close())
	third, err := newWorkDir(parent)
	must(t, err)
	defer third.Close()
	_, live := os.Stat(dirs[0].Name())
	if _, left := os.Stat(dirs[1].Name()); live != nil || left == nil {
		t.Errorf("the live folder: %v; the abandoned one: %v", live, left)
	}
}

func TestSlowPluginKeepsNoPromptCallerWaiting(t *testing.T) {
	t.Parallel()
	h, path, _ := folderHost(t, Config{})
	dropIn(t, path, fmt.Sprintf("echo >>'%[1]s.starts'; until [ -e '%[1]s.go' ]; do sleep 0.05; done\n%s", path, execFake()))
	loader := h.Prompt(time.Millisecond)
	var m pipeline.Scorer
	load := func() (err error) {
		m, err = loader.Load(t.Context(), fakeplugin.Name, &pluginv1.LoadHeader{}, fakeplugin.Named("x").Bytes())
		return err
	}
	wantError(t, load(), fault.Unavailable, "is still starting")
	wantError(t, load(), fault.Unavailable, "is still starting")
	must(t, os.WriteFile(path+".go", nil, 0o600))
	insist.Eventually(t, "a later try has the model", func() bool { return load() == nil })
	wantScore(t, <-later(t.Context(), m.(*model), 1), 1)
	if starts, _ := os.ReadFile(path + ".starts"); len(starts) != 1 {
		t.Errorf("it was started %d times", len(starts))
	}
}
