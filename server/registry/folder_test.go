package registry

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	pluginv1 "github.com/accrual/accrual/gen/accrual/plugin/v1"
	"github.com/accrual/accrual/internal/bundle"
	"github.com/accrual/accrual/internal/fault"
	"github.com/accrual/accrual/internal/insist"
	"github.com/accrual/accrual/internal/numeric"
	"github.com/accrual/accrual/internal/pipeline"
	"github.com/accrual/accrual/server/host"
	"github.com/accrual/accrual/server/internal/fakeplugin"
)

func TestMain(m *testing.M) { fakeplugin.Main(m) }

// times returns a model that multiplies its one feature.
func times(weight float64) string {
	file := fakeplugin.Named("x")
	file.Weights[0] = weight
	return string(file.Bytes())
}

func recipeOf(name, version, file string) string {
	return fmt.Sprintf("name: %s\nversion: %s\nstages:\n  - {name: s, plugin: fake, file: %s}\n", name, version, file)
}

type fixture struct {
	*testing.T
	*Registry
	dir string
}

// watch starts on a folder that holds the given paths and contents.
func watch(t *testing.T, files ...string) fixture {
	return watchThrough(t, func(l pipeline.Loader) pipeline.Loader { return l }, files...)
}

func watchThrough(t *testing.T, wrap func(pipeline.Loader) pipeline.Loader, files ...string) fixture {
	t.Parallel()
	f := fixture{t, New(), t.TempDir()}
	f.write(files...)
	h := host.New(host.Config{Builtin: map[string][]string{fakeplugin.Name: fakeplugin.Command(false)}})
	var watching sync.WaitGroup
	watching.Go(func() {
		(&Folder{Dir: f.dir, Registry: f.Registry, Loader: wrap(h), BarePlugin: fakeplugin.Name, Log: slog.New(slog.DiscardHandler)}).Watch(t.Context())
	})
	t.Cleanup(func() {
		watching.Wait()
		h.Close()
	})
	return f
}

func (f fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f fixture) write(files ...string) {
	for pair := range slices.Chunk(files, 2) {
		path := filepath.Join(f.dir, pair[0])
		f.must(os.MkdirAll(filepath.Dir(path), 0o700))
		f.must(os.WriteFile(path, []byte(pair[1]), 0o600))
	}
}

func (f fixture) score(ref string) (float64, error) {
	e, err := f.Acquire(context.Background(), ref)
	if err != nil {
		return 0, err
	}
	defer e.Release()
	result, err := e.Score(context.Background(), pipeline.Input{Matrix: numeric.Matrix{Rows: 1, Cols: 1, Float64: []float64{1}}}, false)
	if err != nil {
		return 0, err
	}
	return result.Outputs[0], nil
}

func (f fixture) want(ref string, weight float64) {
	f.Helper()
	if got, err := f.score(ref); got != weight || err != nil {
		f.Errorf("%s gives %v, %v; want %v", ref, got, err, weight)
	}
}

func (f fixture) wantError(ref, text string) {
	f.Helper()
	if _, err := f.score(ref); err == nil || !strings.Contains(err.Error(), text) {
		f.Errorf("%s gives %v; want %q", ref, err, text)
	}
}

func (f fixture) await(weight float64) {
	f.Helper()
	insist.Eventually(f, fmt.Sprint("m gives ", weight), func() bool {
		got, _ := f.score("m")
		return got == weight
	})
}

func (f fixture) state() (served, problems string) {
	entries, unserved, err := f.List(f.Context())
	f.must(err)
	for _, e := range entries {
		served += e.label() + " "
	}
	for _, p := range unserved {
		problems += filepath.ToSlash(p.Message) + "\n"
	}
	return strings.TrimSpace(served), problems
}

func (f fixture) awaitProblem(text string) {
	f.Helper()
	insist.Eventually(f, "a problem says "+text, func() bool {
		_, problems := f.state()
		return strings.Contains(problems, text)
	})
}

func TestLayout(t *testing.T) {
	f := watch(t,
		"bare.json", times(1), "bare@10.json", times(10), "bare@9.bin", times(9),
		"top.yml", recipeOf("named", "1", "weights.json"), "weights.json", times(2),
		"team/x.R/2/model.yaml", recipeOf("named", "2", "fit/w.json"), "team/x.R/2/fit/w.json", times(3),
		"README.md", "notes", ".hidden.json", times(4), "next.json.part", times(5), "scores.csv", "id,score",
		"orphan/w.json", times(6), "cut.json", times(7)[:20],
		"typo.yaml", recipeOf("typo", "1", "kept.json")+"cutof: 1\n", "kept.json", times(8))
	served, problems := f.state()
	if want := "bare@10 bare@9 bare@1 named@2 named@1"; served != want {
		t.Errorf("serves %s; want %s", served, want)
	}
	if lines := strings.Split(strings.TrimSpace(problems), "\n"); len(lines) != 3 || strings.Contains(problems, f.dir) {
		t.Errorf("problems:\n%s", problems)
	}
	f.want("bare", 10)
	f.want("bare@9", 9)
	f.want("named", 3)
	b, err := bundle.Open(filepath.Join(f.dir, "top.yml"), "")
	f.must(err)
	f.want(b.Digest, 2)
	f.wantError("bare@3", "its versions are 10, 9, 1")
	f.wantError("nmaed", `did you mean "named"?`)
	f.wantError("cut", "cut.json: unexpected end")
	f.wantError("typo", "typo.yaml:5")
	f.wantError("orphan", "its folder has no model.yaml")
}

// slowLoader has not yet loaded one file, until it is done.
type slowLoader struct {
	pipeline.Loader
	file string
	done atomic.Bool
}

func (l *slowLoader) Load(ctx context.Context, plugin string, header *pluginv1.LoadHeader, file []byte) (pipeline.Scorer, error) {
	if string(file) == l.file && !l.done.Load() {
		return nil, fault.Unavailable.Errorf("plugin %s %w", plugin, pipeline.ErrLoading)
	}
	return l.Loader.Load(ctx, plugin, header, file)
}

func TestNoOlderVersionStandsInForASlowOne(t *testing.T) {
	slow := &slowLoader{file: times(2)}
	f := watchThrough(t, func(l pipeline.Loader) pipeline.Loader {
		slow.Loader = l
		return slow
	}, "m@1.json", times(1), "m@2.json", times(2), "n@2.json", times(2), "n@3.json", times(3))
	f.want("m@1", 1)
	f.want("n", 3)
	if _, err := f.score("m"); fault.KindOf(err) != fault.Unavailable {
		t.Errorf("got %v", err)
	}
	// One that comes later displaces nothing while it loads.
	f.write("n@4.json", times(2))
	f.awaitProblem("n@4.json")
	f.want("n", 3)
	slow.done.Store(true)
	f.await(2)
}

func TestReadiness(t *testing.T) {
	f := watch(t)
	if served, _ := f.state(); served != "" || !f.Ready() {
		t.Error("an empty folder is not ready")
	}
	f.write("m.json", "{")
	f.awaitProblem("m.json")
	if f.Ready() {
		t.Error("a folder with only a broken model is ready")
	}
	f.write("m.json", times(2))
	f.await(2)
	if _, problems := f.state(); problems != "" || !f.Ready() {
		t.Errorf("not ready, or still has problems: %s", problems)
	}
	f.must(os.Remove(filepath.Join(f.dir, "m.json")))
	f.await(0)
}

func TestBrokenFileNeverDisplacesAModel(t *testing.T) {
	f := watch(t, "m/model.yaml", recipeOf("m", "1", "w.json"), "m/w.json", times(2))
	f.want("m", 2)
	for _, step := range []struct{ path, text, problem string }{
		{"m/w.json", times(3)[:30], "unexpected end"},
		{"m/w.json", string(fakeplugin.File{OnLoad: "crash"}.Bytes()), "on this file alone"},
		{"m/model.yaml", "name: [", "model.yaml:1"},
		{"m/model.yaml", recipeOf("m", "2", "absent.json"), "absent.json"},
		{"m/model.yaml", recipeOf("m", "1", "w.json, sha256: "+strings.Repeat("a", 64)), "that the recipe pins"},
		{"m@2.json", "", "m@2.json"},
		{"m/model.yaml", recipeOf("m", "1", "w.json") + "cutoff:\n  score: 0.", "looks cut short"},
	} {
		f.write(step.path, step.text)
		f.awaitProblem(step.problem)
		f.want("m", 2)
	}
	f.must(os.Truncate(filepath.Join(f.dir, "m@2.json"), bundle.MaxBytes+1))
	f.awaitProblem("over the limit")
	f.want("m", 2)
}

// The first part of this recipe is a valid recipe with no cutoff.
func TestStalledCopyIsNotLoaded(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux tells that a file is open for writing")
	}
	f := watch(t, "m/model.yaml", recipeOf("m", "1", "a.json"), "m/a.json", times(2), "m/b.json", times(3))
	f.want("m", 2)
	file, err := os.Create(filepath.Join(f.dir, "m", "model.yaml"))
	f.must(err)
	_, err = file.WriteString(recipeOf("m", "1", "b.json"))
	f.must(err)
	f.awaitProblem("still writing")
	f.want("m", 2)
	_, err = file.WriteString("cutoff: {score: 0.5}\n")
	f.must(err)
	f.must(file.Close())
	f.await(3)
}

func TestSameVersionTwice(t *testing.T) {
	f := watch(t, "m.json", times(2))
	f.want("m", 2)
	f.write("a/model.yaml", recipeOf("m", "1", "w.json"), "a/w.json", times(3))
	f.awaitProblem("m.json is m@1 already")
	f.want("m", 2)
	f.must(os.Remove(filepath.Join(f.dir, "m.json")))
	f.await(3)
}

func TestSwapsFailNoRequest(t *testing.T) {
	f := watch(t, "m.json", times(1))
	var newest atomic.Int64
	var stop atomic.Bool
	var callers sync.WaitGroup
	defer callers.Wait()
	defer stop.Store(true)
	newest.Store(1)
	for range 4 {
		callers.Go(func() {
			for last := 1.0; !stop.Load(); {
				got, err := f.score("m")
				if err != nil || got < last || got > float64(newest.Load()) {
					t.Errorf("after %v came %v, %v", last, got, err)
					return
				}
				last = got
			}
		})
	}
	held, err := f.Acquire(t.Context(), "m")
	f.must(err)
	path := filepath.Join(f.dir, "m.json")
	for _, swap := range []func(text string){
		func(text string) { f.write("m.json", text) },
		func(text string) { f.write(".new", text); f.must(os.Rename(filepath.Join(f.dir, ".new"), path)) },
		func(text string) { f.must(os.Remove(path)); f.write("m.ubj", text) },
		func(text string) { f.write("m@2.json", text) },
	} {
		weight := float64(newest.Add(1))
		swap(times(weight))
		f.await(weight)
	}
	if !held.Ready() {
		t.Error("a model was unloaded while it was held")
	}
	held.Release()
	insist.Eventually(t, "the old model is unloaded", func() bool { return !held.Ready() })
}

func TestVersionOrder(t *testing.T) {
	ascending := []string{"beta", "1", "v1.2", "1.9", "1.10", "2-rc1", "2-rc2", "2", "2.0.1", "010", "2026-09-30", "2026-10-01", "99999999999999999999"}
	for i, a := range ascending {
		for _, b := range ascending[i+1:] {
			if compareVersions(a, b) >= 0 || compareVersions(b, a) <= 0 {
				t.Errorf("%s does not come before %s", a, b)
			}
		}
	}
}
