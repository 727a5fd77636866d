package server_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"

	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/server/internal/fakeplugin"
)

const threeFields = "features: [{name: a, field: a}, {name: b, field: b}, {name: c, field: c}]\n"

// fitted is shared by the recipes below. Weights are 1, 10, … in column order.
var fitted = files{
	"ab.json":      fakeplugin.Named("a", "b"),
	"unnamed.json": fakeplugin.Named("", ""),
	"twice.json":   fakeplugin.Named("a", "a"),
	"chained.json": fakeplugin.Named("c", "first"),
	"p-ab.json":    with(fakeplugin.Named("a", "b"), logistic),
	"p-ca.json":    with(fakeplugin.Named("c", "a"), logistic),
	"count.json":   with(fakeplugin.Named("a"), poisson),
	"classes.json": with(fakeplugin.Named("a"), func(f *fakeplugin.File) { f.Outputs = 2 }),
	"strict.json":  with(fakeplugin.Named("a"), func(f *fakeplugin.File) { f.NoMissing = true }),
	"kinds.json": with(fakeplugin.Named("a", "b"), func(f *fakeplugin.File) {
		f.Columns[0].Labels, f.Columns[1].Levels = []string{"north", "south"}, []float64{30, 20, 10}
	}),
	"right.csv": "b,a,score\n2,1,21.0001\n,3,3\n",
	"word.csv":  "a,b,score\nsouht,10,1\n",
	"mark.csv":  "a;b;score\n1,234;1;1\n",
	"bare.csv":  "MRN777,M05.9\n1,2\n",
	"wrong.csv": "b,a,score\n2,1,21\n2,1,21.001\n",
}

func TestRecipes(t *testing.T) {
	abc := row("a", 0.01, "b", 0.02, "c", 0.03)
	exposed := row("a", math.Log(2))
	exposed.Exposure = new(5.0)
	kinds := func(a string, b float64) *accrualv1.Row {
		return &accrualv1.Row{Categories: map[string]string{"a": a}, Features: map[string]float64{"b": b}}
	}
	cases := []struct {
		recipe  string
		row     *accrualv1.Row
		explain bool
		want    string
	}{
		{threeFields + "stages: [{file: ab.json}]", abc, true, "0.21 a=0.01 b=0.2 c=0 bias=0 identity"},
		{threeFields + "stages: [{file: unnamed.json, inputs: [c, a]}]", abc, true, "0.13 a=0.1 b=0 c=0.03 bias=0 identity"},
		{"stages: [{file: unnamed.json, inputs: [y, x]}]", row("x", 1.0, "y", 2.0), false, "12"},
		{"stages: [{file: unnamed.json}]", row("f0", 1.0, "f1", 2.0), false, "21"},
		{"features: [{name: f1, field: a}, {name: f0, field: b}]\nstages: [{file: unnamed.json}]", row("f0", 1.0, "f1", 2.0), false, "21"},
		{threeFields + "stages: [{file: unnamed.json}]", abc, false, "list them in order as the inputs"},
		{threeFields + `stages: [{file: unnamed.json, inputs: ["*"]}]`, abc, false, "has 2 columns without names, and the inputs of stage s0 give 3"},
		{threeFields + "stages: [{file: ab.json, inputs: [a, c]}]", abc, false, `reads the feature "b", which the recipe does not give`},
		{"stages: [{file: twice.json}]", abc, false, `two columns named "a"`},

		{threeFields + "stages: [{name: first, file: ab.json}, {file: chained.json}]", abc, false, "2.13"},
		{"stages: [{name: first, file: ab.json}, {file: chained.json}]", abc, false, "2.13"},
		{threeFields + "stages: [{name: first, file: ab.json}, {file: chained.json}]", abc, true, "2.13 a=0.1 b=2 c=0.03 bias=0 identity"},
		// The first stage's score of -0.19 went b's way, so b alone takes its part.
		{threeFields + "stages: [{name: first, file: ab.json}, {file: chained.json}]", row("a", 0.01, "b", -0.02, "c", 2.0), true, "0.1 a=0 b=-1.9 c=2 bias=0 identity"},
		{threeFields + "stages: [{name: first, file: classes.json}, {file: chained.json}]", abc, false, "gives 2 outputs"},
		// The margins are 0.21 and 0.13.
		{threeFields + "stages: [{file: p-ab.json}, {file: p-ca.json}]\nblend: logit_mean", abc, true,
			fmt.Sprintf("%.6g a=0.055 b=0.1 c=0.015 bias=0 logit", 1/(1+math.Exp(-0.17)))},
		{threeFields + "stages: [{file: p-ab.json}, {file: ab.json}]\nblend: logit_mean", abc, false, "needs one probability from each stage"},
		// 2 × (0.21 + 3 × 0.13 - 1) + 0.5.
		{threeFields + "stages: [{file: p-ab.json}, {file: p-ca.json}, {file: ab.json}]\nblend: {weights: {s0: 1, s1: 3}, intercept: -1}\ncalibration: {slope: 2, intercept: 0.5}", abc, true,
			fmt.Sprintf("%.6g a=0.62 b=0.4 c=0.18 bias=-1.5 logit", 1/(1+math.Exp(0.3)))},
		{"stages: [{file: p-ab.json}]\nblend: fitted", abc, false, "the blend is not fitted"},
		{"stages: [{file: p-ab.json}]\ncalibration: logistic", abc, false, "the calibration is not fitted"},

		{"stages: [{file: strict.json, prepare: [{input: a, fill: 9, max: 7, center: 1, scale: 2}]}]", row("a", 5.0), false, "2"},
		{"stages: [{file: strict.json, prepare: [{input: a, fill: 9, max: 7, center: 1, scale: 2}]}]", row("a", math.NaN()), false, "3 imputed"},
		{"stages: [{file: strict.json, prepare: [{input: a, scale: 1e-30}]}]", row("a", 1e30), false, "out of range once stage s0 has scaled it"},
		{"stages: [{file: strict.json, prepare: [{input: b, fill: 1}]}]", row("a", 1.0), false, `prepares "b", which is not one of the numbers`},

		{"stages: [{file: count.json}]", row("a", math.Log(2)), false, "2"},
		{"stages: [{file: count.json}]", exposed, false, "10"},
		{"stages: [{file: count.json}]\nexposure: months", row("a", 1.0), false, "the exposure (months) must be a number above 0"},
		{threeFields + "stages: [{file: count.json}]\nexposure: b", row("a", 0.0, "b", 7.0, "c", 0.0), false, "7"},
		{threeFields + "stages: [{file: count.json}]\nexposure: b", row("a", 0.0, "b", 0.0, "c", 0.0), false, "the exposure (b) must be"},
		{"stages: [{file: ab.json}]\nexposure: months", abc, false, "no stage is a count model"},

		{"stages: [{file: kinds.json}]", kinds("south", 10), false, "21"},
		{"stages: [{file: kinds.json}]", kinds("", 20), false, "10"},
		{"stages: [{file: kinds.json}]", row("a", 1.0, "b", 10.0), false, "send its label in categories"},
		{"stages: [{file: ab.json}]", kinds("1", 1), false, `feature "a" is a number`},
		{"stages: [{file: kinds.json}]", row("a", math.NaN(), "b", 20.0), false, "10"},
		{"stages: [{file: kinds.json}]", kinds("west", 10), false, `feature "a" is not a category`},
		{"stages: [{file: kinds.json}]", kinds("south", 1), false, `feature "b" is not a category`},
		{"stages: [{file: strict.json}]", row("a", math.NaN()), false, "cannot take a missing value"},

		{"stages: [{file: ab.json}]\nreference: right.csv", row("a", 1.0, "b", 1.0), false, "11"},
		{"stages: [{file: ab.json}]\nreference: wrong.csv", abc, false, "wrong.csv: row 2: score is 21 here and 21.001 in the reference"},
		{"stages: [{file: ab.json}]\nreference: bare.csv", abc, false, `no column "a", which the model reads: the first row must name the columns; also absent: "b", "score"`},
		{"stages: [{file: ab.json}]\nreference: word.csv", abc, false, `word.csv:2: column "a": the value is not a finite number`},
		{"stages: [{file: ab.json}]\nreference: mark.csv", abc, false, `mark.csv:2: column "a": the value can be read in two ways, and`},
		{"stages: [{file: kinds.json}]\nreference: word.csv", abc, false, `column "a": the value is not a category of the model: write`},
		{"stages: [{file: classes.json}]\ncutoff: {score: 0.5}", abc, false, "a cutoff needs one score"},
		{"stages: [{file: ab.json}]\ncutoff: {sensitivity: 0.9}", abc, false, "the cutoff is not fitted"},
		{"stages: [{name: s, plugin: fake}]", abc, false, "stage s is not fitted"},
	}
	recipes := files{}
	for i, c := range cases {
		text := strings.ReplaceAll(c.recipe, "file:", "plugin: fake, file:")
		for stage := 0; strings.Contains(text, "{plugin"); stage++ {
			text = strings.Replace(text, "{plugin", fmt.Sprintf("{name: s%d, plugin", stage), 1)
		}
		recipes[fmt.Sprintf("m%d.yaml", i)] = fmt.Sprintf("name: m%d\n%s", i, text)
	}
	s := serve(t, fitted, recipes)
	for i, c := range cases {
		p, err := s.ScoreRow(t.Context(), fmt.Sprint("m", i), c.row, &accrualv1.ScoreOptions{Explain: c.explain})
		isScore := c.want[0] >= '0' && c.want[0] <= '9'
		if isScore && brief(p) != c.want || !isScore && (err == nil || !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%s\n got %v, %v\nwant %s", c.recipe, p, err, c.want)
		}
	}
}

func TestModelsAreDescribed(t *testing.T) {
	s := serve(t, screen, files{
		"screen@2.json": fitted["kinds.json"],
		"cut.json":      "{",
		"tuned.yaml":    "name: tuned\nstages: [{name: s, plugin: fake, file: w.json, engine: fancy, params: {depth: 3}}]",
		"w.json":        fakeplugin.Named("a"),
	})
	list, err := s.ListModels(t.Context())
	must(t, err)
	var got []string
	for _, m := range list.GetModels() {
		line := fmt.Sprint(m.GetName(), "@", m.GetVersion(), " ", m.GetSubject(), m.GetIsDefault(), m.GetReady(), m.GetCutoff(), m.GetSystems(), m.GetFields())
		for _, f := range m.GetFeatures() {
			line += fmt.Sprint(" ", f.GetName(), f.GetLabels())
		}
		stage := m.GetStages()[0]
		got = append(got, strings.TrimSpace(line+" "+stage.GetEngine()+stage.GetDetails()["params"]))
	}
	want := "screen@3 SUBJECT_PATIENT true true 70 [icd10 rxnorm] [age] mtx[] ra_1y[] age[]\n" +
		"screen@2 SUBJECT_ROW false true 0 [] [] a[north south] b[]\n" +
		`tuned@1 SUBJECT_ROW true true 0 [] [] a[] fancy{"depth":3}`
	if strings.Join(got, "\n") != want {
		t.Errorf("got:\n%s\nwant:\n%s", strings.Join(got, "\n"), want)
	}
	if inputs := list.GetModels()[0].GetStages()[0].GetDetails()["inputs"]; !strings.Contains(inputs, "KIND_FLAG") || !strings.Contains(inputs, "KIND_COUNT") {
		t.Errorf("the plugin was offered %s", inputs)
	}
	if problems := list.GetProblems(); len(problems) != 1 || problems[0].GetPath() != "cut.json" {
		t.Errorf("the problems are %v", problems)
	}
	_, err = s.DescribeModel(t.Context(), "cut")
	wantStatus(t, err, codes.NotFound, "cut.json: unexpected end")
}
