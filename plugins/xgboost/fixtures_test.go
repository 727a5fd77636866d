package xgboost

import (
	"archive/zip"
	"io/fs"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	pluginv1 "github.com/accrual/accrual/gen/accrual/plugin/v1"
	"github.com/accrual/accrual/plugins/sdk"
)

var versions = []string{"0.90", "1.7.6", "2.1.4", "3.4.2"}

// fixture is one model, in one format, with XGBoost's answers.
type fixture struct {
	Files         []string   `json:"files"`
	Refused       string     `json:"refused"`
	Rows          []*float32 `json:"rows"`
	Exposure      []float64  `json:"exposure"`
	Scores        []float64  `json:"scores"`
	Margins       []float64  `json:"margins"`
	Contributions []float64  `json:"contributions"`
	Columns       []struct {
		Name   string    `json:"name"`
		Labels []string  `json:"labels"`
		Levels []float64 `json:"levels"`
	} `json:"columns"`
	Params jsontext.Value `json:"params"`
	Sparse *bool          `json:"sparse"`
	Kinds  []string       `json:"kinds"`
	Harm   float64        `json:"harm"`

	name string
	data []byte
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func readArchive(path string) (all []fixture) {
	archive := must(zip.OpenReader(path))
	defer archive.Close()
	var cases []fixture
	if err := json.Unmarshal(must(fs.ReadFile(archive, "cases.json")), &cases); err != nil {
		panic(err)
	}
	for _, f := range cases {
		for _, f.name = range f.Files {
			f.data = must(fs.ReadFile(archive, f.name))
			all = append(all, f)
		}
	}
	return all
}

var fixtures = func() map[string][]fixture {
	all := map[string][]fixture{}
	for _, version := range versions {
		all[version] = readArchive(filepath.Join("testdata", "xgboost-"+version+".zip"))
	}
	return all
}()

// find returns the fixture called "version/file".
func find(path string) fixture {
	version, name, _ := strings.Cut(path, "/")
	return fixtures[version][slices.IndexFunc(fixtures[version], func(f fixture) bool { return f.name == name })]
}

func (f fixture) batch(m sdk.Model) sdk.Batch {
	in := sdk.Batch{Rows: len(f.Rows) / len(m.Info().Columns), Exposure: f.Exposure}
	for _, v := range f.Rows {
		if v == nil {
			v = &nan
		}
		in.Float32 = append(in.Float32, *v)
	}
	return in
}

func load(t *testing.T, source sdk.Source) sdk.Model {
	t.Helper()
	m, err := New().Load(t.Context(), source)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// dirty returns a buffer as a caller may leave it.
func dirty(n int) []float64 { return slices.Repeat([]float64{math.NaN()}, n) }

func score(t *testing.T, m sdk.Model, in sdk.Batch) (outputs, margins []float64) {
	t.Helper()
	n := in.Rows * len(m.Info().Outputs)
	outputs, margins = dirty(n), dirty(n)
	if err := m.Score(t.Context(), in, outputs, margins); err != nil {
		t.Fatal(err)
	}
	return outputs, margins
}

func explain(t *testing.T, m sdk.Model, in sdk.Batch) []float64 {
	t.Helper()
	out := dirty(in.Rows * len(m.Info().Outputs) * (len(m.Info().Columns) + 1))
	link, exact, err := m.(sdk.Explainer).Explain(t.Context(), in, out)
	if err != nil || !exact || link != m.Info().Link {
		t.Fatalf("Explain = %v, %v, %v", link, exact, err)
	}
	return out
}

func wantClose(t *testing.T, what string, got, want []float64) {
	t.Helper()
	if len(got) != len(want) || len(want) == 0 {
		t.Fatalf("%s: got %d values, want %d", what, len(got), len(want))
	}
	for i := range want {
		if !(math.Abs(got[i]-want[i]) <= 1e-5*max(1, math.Abs(want[i]))) {
			t.Fatalf("%s[%d] = %v, want %v", what, i, got[i], want[i])
		}
	}
}

func wantRefusal(t *testing.T, source sdk.Source, text string) error {
	t.Helper()
	_, err := New().Load(t.Context(), source)
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("Load gave error %v, want one with %q", err, text)
	}
	return err
}

func (f fixture) source(engine string) sdk.Source {
	if name, _, _ := strings.Cut(f.name, "."); name == "categories" || name == "quantile" {
		f.Sparse = new(false) // Its rows have zeros, and too few splits show that they were stored.
	}
	return sdk.Source{Data: f.data, Engine: engine, ZeroIsMissing: f.Sparse, Params: f.Params}
}

func (f fixture) check(t *testing.T) {
	if f.Refused != "" {
		_ = wantRefusal(t, sdk.Source{Data: f.data}, f.Refused)
		return
	}
	for _, engine := range New().Describe().Engines {
		m := load(t, f.source(engine))
		info, in := m.Info(), f.batch(m)
		if info.Engine != engine && (engine != "auto" || info.Engine == "leaves") {
			t.Errorf("asked for engine %s, got %s: %v", engine, info.Engine, info.Details)
		}
		outputs, margins := score(t, m, in)
		wantClose(t, engine+" margins", margins, f.Margins)
		wantClose(t, engine+" scores", outputs, f.Scores)
		if f.Contributions != nil {
			wantClose(t, engine+" contributions", explain(t, m, in), f.Contributions)
		}
		for j, want := range f.Columns {
			if got := info.Columns[j]; got.Name != want.Name || !slices.Equal(got.Labels, want.Labels) || !slices.Equal(got.Levels, want.Levels) {
				t.Errorf("column %d = %v, want %v", j, got, want)
			}
		}
	}
}

func TestMatchesXGBoost(t *testing.T) {
	for _, version := range versions {
		for _, f := range fixtures[version] {
			t.Run(version+"/"+f.name, f.check)
		}
	}
}

// inputs returns the fixture's columns as a recipe would offer them.
func (f fixture) inputs() (inputs []*pluginv1.Input) {
	for j, kind := range f.Kinds {
		inputs = append(inputs, &pluginv1.Input{Name: "column_" + string(rune('a'+j)), Kind: pluginv1.Kind(pluginv1.Kind_value[kind])})
	}
	return inputs
}
