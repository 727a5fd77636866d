//go:build unix

package host

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/internal/insist"
	"github.com/accrual/accrual/server/internal/fakeplugin"
)

func onlyHealth(t *testing.T, h *Host) *accrualv1.PluginHealth {
	t.Helper()
	all := h.Health(t.Context()).GetPlugins()
	if len(all) != 1 || all[0].GetName() != fakeplugin.Name {
		t.Fatalf("got %v", all)
	}
	return all[0]
}

func TestHealthFollowsADroppedInPlugin(t *testing.T) {
	t.Parallel()
	h, path, _ := folderHost(t, Config{})
	want := func(state string, restarts uint32, failure, rejection string) {
		t.Helper()
		says := func(text, part string) bool { return strings.Contains(text, part) && (text == "") == (part == "") }
		insist.Eventually(t, "it is "+state+" "+failure+" "+rejection, func() bool {
			p := onlyHealth(t, h)
			return p.GetState() == state && p.GetRestarts() == restarts && says(p.GetFailure(), failure) && says(p.GetRejectedReplacement(), rejection)
		})
	}
	must(t, os.WriteFile(filepath.Join(filepath.Dir(path), "README"), nil, 0o600))
	dropIn(t, path, "printf 'no such \\377 module' >&2")
	want(stateIdle, 0, "", "")
	must(t, os.Chmod(path, 0o777))
	want(stateDown, 0, "is refused", "")
	must(t, os.Chmod(path, 0o700))
	if loadError(t, h) == nil {
		t.Fatal("a broken plugin loaded a model")
	}
	want(stateDown, 0, "no such", "")

	dropIn(t, path, execFake())
	m := mustLoad(t, h, fakeplugin.Named("x"))
	want(stateRunning, 0, "", "")
	if p := onlyHealth(t, h); p.GetBuiltIn() || p.GetSandboxed() || runtime.GOOS == "linux" && p.GetMemoryBytes() < 1<<19 {
		t.Errorf("got %v", p)
	}
	dropIn(t, path, always(fakeplugin.NaN))
	want(stateRunning, 0, "", "it gave NaN")
	old := m.process()
	dropIn(t, path, execFake())
	insist.Eventually(t, "the new file runs", func() bool { return m.process() != old })
	want(stateRunning, 0, "", "")

	must(t, m.process().child.cmd.Process.Kill())
	want(stateRunning, 1, "killed", "")
	m.Close()
	want(stateIdle, 1, "killed", "")
}

func TestHealthCountsTheQueue(t *testing.T) {
	m, open := blocked(t, Config{})
	first, second := enqueue(t.Context(), t, m, 1), enqueue(t.Context(), t, m, 2)
	if p := onlyHealth(t, m.supervisor.host); p.GetQueued() != 2 || !p.GetBuiltIn() {
		t.Errorf("got %v", p)
	}
	open()
	wantScore(t, <-first, 1)
	wantScore(t, <-second, 2)
}
