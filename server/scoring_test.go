package server_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"

	"github.com/accrual/accrual/client"
	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/gen/inference"
	"github.com/accrual/accrual/internal/records"
	"github.com/accrual/accrual/server/api"
	"github.com/accrual/accrual/server/internal/fakeplugin"
)

var asOf = &accrualv1.ScoreOptions{AsOf: "2025-06-30"}

func patient(id string, age float64, events ...string) *accrualv1.Patient {
	p := &accrualv1.Patient{Id: id, Age: &age}
	for _, e := range events {
		parts := strings.Fields(e)
		p.Events = append(p.Events, &accrualv1.Event{System: parts[0], Code: parts[1], Date: parts[2]})
	}
	return p
}

func row(values ...any) *accrualv1.Row {
	r := &accrualv1.Row{Features: map[string]float64{}}
	for i := 0; i < len(values); i += 2 {
		r.Features[values[i].(string)] = values[i+1].(float64)
	}
	return r
}

// brief writes what matters of each prediction on a line.
func brief(predictions ...*accrualv1.Prediction) string {
	var lines []string
	for _, p := range predictions {
		parts := []string{p.GetId()}
		if p.Score != nil {
			parts = append(parts, fmt.Sprintf("%.6g", p.GetScore()))
		}
		if p.GetScores() != nil {
			parts = append(parts, fmt.Sprint(p.GetScores()))
		}
		if p.GetDecision() != 0 {
			parts = append(parts, strings.TrimPrefix(p.GetDecision().String(), "DECISION_"))
		}
		for _, w := range p.GetWarnings() {
			parts = append(parts, w.GetCode())
		}
		if e := p.GetError(); e != nil {
			parts = append(parts, codes.Code(e.GetCode()).String()+": "+e.GetMessage())
		}
		for _, e := range p.GetExplanations() {
			for _, c := range e.GetContributions() {
				parts = append(parts, fmt.Sprintf("%s=%.6g", c.GetFeature(), c.GetContribution()))
			}
			parts = append(parts, fmt.Sprintf("bias=%.6g %s", e.GetBias(), e.GetScale()))
		}
		lines = append(lines, strings.TrimSpace(strings.Join(parts, " ")))
	}
	return strings.Join(lines, "\n")
}

// wantLines holds each prediction to a line. One that ends in … is a beginning.
func wantLines(t *testing.T, predictions []*accrualv1.Prediction, err error, want ...string) {
	t.Helper()
	must(t, err)
	same := len(predictions) == len(want)
	for i := 0; same && i < len(want); i++ {
		start, open := strings.CutSuffix(want[i], "…")
		same = brief(predictions[i]) == want[i] || open && strings.HasPrefix(brief(predictions[i]), start)
	}
	if !same {
		t.Errorf("got:\n%s\nwant:\n%s", brief(predictions...), strings.Join(want, "\n"))
	}
}

func TestOnePatient(t *testing.T) {
	s := serve(t, screen)
	full := patient("007", 50, "icd10 M05.9 2024-06-30", "icd10 M05.9 2024-06-29", "icd10 M05.9 2025-07-01", "rxnorm 6851 2020-01-01")
	p, err := s.ScorePatient(t.Context(), "screen", full, &accrualv1.ScoreOptions{AsOf: "2025-06-30", Explain: true})
	wantLines(t, []*accrualv1.Prediction{p}, err, "007 160 POSITIVE mtx=100 ra_1y=10 age=50 bias=0 identity")
	model, err := s.DescribeModel(t.Context(), "screen@3")
	must(t, err)
	if ref := p.GetModel(); ref.GetName() != "screen" || ref.GetVersion() != "3" || ref.GetDigest() != model.GetDigest() || len(ref.GetDigest()) != 71 || p.GetAsOf() != "2025-06-30" {
		t.Errorf("the prediction is from %v as of %s", ref, p.GetAsOf())
	}

	before := records.Today().String()
	p, err = s.ScorePatient(t.Context(), "screen", patient("", 50), nil)
	if must(t, err); p.GetDecision() != accrualv1.Decision_DECISION_UNDETERMINED || !strings.Contains(brief(p), "no_data") || p.GetAsOf() < before {
		t.Errorf("a patient with no data got %s as of %s", brief(p), p.GetAsOf())
	}

	_, err = s.ScorePatient(t.Context(), "screen", patient("x", 50, "icd9 714.0 2025-01-01"), asOf)
	wantStatus(t, err, codes.FailedPrecondition, "the model uses")
	_, err = s.ScorePatient(t.Context(), "screen", patient("x", 50, "icd10 M05 yesterday"), asOf)
	wantStatus(t, err, codes.InvalidArgument, "events[0].date")
	_, err = s.ScorePatient(t.Context(), "screen", full, &accrualv1.ScoreOptions{AsOf: "soon"})
	wantStatus(t, err, codes.InvalidArgument, "as_of")
	_, err = s.ScorePatient(t.Context(), "sceen", full, nil)
	wantStatus(t, err, codes.NotFound, `did you mean "screen"?`)
	_, err = s.ScoreSite(t.Context(), "screen", &accrualv1.Site{}, nil)
	wantStatus(t, err, codes.InvalidArgument, "scores patients, not sites")
}

func TestBadPatientDoesNotSpoilABatch(t *testing.T) {
	s := serve(t, screen)
	dead := patient("dead", 80, "icd10 M05 2025-01-01")
	dead.DeathDate = "2025-02-01"
	batch := &accrualv1.ScoreBatchRequest{Model: "screen", Options: asOf, Patients: []*accrualv1.Patient{
		patient("at the cutoff", 60, "icd10 M05 2025-01-01"),
		patient("bad", 999),
		dead,
		patient("below", 59, "icd10 M05 2025-01-01", "rxnorm 1191 2025-01-01"),
		patient("empty", 20),
	}}
	predictions, err := s.ScoreBatch(t.Context(), batch)
	wantLines(t, predictions, err, "at the cutoff 70 POSITIVE", "bad InvalidArgument: age…", "dead EXCLUDED died", "below 69 NEGATIVE", "empty 20 UNDETERMINED no_data")

	batch.Patients = batch.Patients[:3]
	_, err = s.ScoreBatch(t.Context(), batch)
	wantStatus(t, err, codes.FailedPrecondition, "medications in rxnorm")
	batch.Options = &accrualv1.ScoreOptions{AsOf: "2025-06-30", CompleteSystems: []string{"rxnorm"}}
	predictions, err = s.ScoreBatch(t.Context(), batch)
	wantLines(t, predictions, err, "at the cutoff 70 POSITIVE", "bad…", "dead…")

	batch.Rows = []*accrualv1.Row{row()}
	_, err = s.ScoreBatch(t.Context(), batch)
	wantStatus(t, err, codes.InvalidArgument, "only one of")
	predictions, err = s.ScoreBatch(t.Context(), &accrualv1.ScoreBatchRequest{Model: "screen"})
	wantLines(t, predictions, err)
}

func TestRows(t *testing.T) {
	s := serve(t, files{"m.json": fakeplugin.Named("age", "bmi")})
	exposed := row("age", 1.0, "bmi", 2.0)
	exposed.Exposure = new(2.0)
	predictions, err := s.ScoreBatch(t.Context(), &accrualv1.ScoreBatchRequest{Model: "m", Options: &accrualv1.ScoreOptions{Explain: true}, Rows: []*accrualv1.Row{
		row("age", 1.0),
		row("bmi", 2.0, "age", 1.0),
		row("age", 1.0, "bim", 2.0),
		row("age", 1.0, "bmi", 2.0, "height", 3.0),
		row("age", 1.0, "bmi", math.Inf(1)),
		row("age", -1e39, "bmi", 2.0),
		row("age", float64(fakeplugin.NaN), "bmi", 2.0),
		exposed,
		row("age", math.NaN(), "bmi", 3.0),
	}})
	wantLines(t, predictions, err,
		`InvalidArgument: feature "bmi" is missing…`,
		"21 age=1 bmi=20 bias=0 identity",
		`InvalidArgument: model m has no feature "bim" (did you mean "bmi"?)`,
		`InvalidArgument: model m has no feature "height"`,
		`InvalidArgument: feature "bmi" is infinite…`,
		`InvalidArgument: feature "age" is infinite…`,
		"Internal: plugin fake gave a score of NaN in stage fake",
		"InvalidArgument: model m takes no exposure…",
		"30 age=0 bmi=30 bias=0 identity")
	if parts := predictions[8].GetExplanations()[0].GetContributions(); parts[0].Value != nil || parts[1].GetValue() != 3 {
		t.Errorf("the values are %v", parts)
	}
}

func TestTables(t *testing.T) {
	s := serve(t, files{
		"m.json":       with(fakeplugin.Named("a", "b"), func(f *fakeplugin.File) { f.Float32 = true }),
		"classes.json": with(fakeplugin.Named("", ""), func(f *fakeplugin.File) { f.Outputs = 3 }),
	})
	model, err := s.DescribeModel(t.Context(), "m")
	must(t, err)
	score := func(model string, change func(*accrualv1.Table)) ([]*accrualv1.Prediction, error) {
		table, err := client.NewTable([]string{"b", "a"}, []float32{1, 2, 3, 4})
		must(t, err)
		change(table)
		return s.ScoreBatch(t.Context(), &accrualv1.ScoreBatchRequest{Model: model, Table: table})
	}
	predictions, err := score("m", func(t *accrualv1.Table) { t.Ids = []string{"x", "y"} })
	wantLines(t, predictions, err, "x 12", "y 34")
	inOrder := func(t *accrualv1.Table) { t.Columns = nil }
	predictions, err = score(model.GetDigest(), inOrder)
	wantLines(t, predictions, err, "21", "43")
	predictions, err = score("classes", inOrder)
	wantLines(t, predictions, err, "[21 42 63]", "[43 86 129]")

	for text, change := range map[string]func(*accrualv1.Table){
		"needs its columns":                              inOrder,
		"has 4 values, and 3 rows of model m's 2":        func(t *accrualv1.Table) { t.Rows = 3 },
		"has 4 values, and 0 rows":                       func(t *accrualv1.Table) { t.Rows = 0 },
		`feature "a" is given twice`:                     func(t *accrualv1.Table) { t.Columns[0] = "a" },
		"1 ids for 2 rows":                               func(t *accrualv1.Table) { t.Ids = []string{"x"} },
		fmt.Sprint("these options is ", api.MaxSubjects): func(t *accrualv1.Table) { t.Rows = math.MaxUint32 },
	} {
		_, err := score("m", change)
		wantStatus(t, err, codes.InvalidArgument, text)
	}
}

func TestSites(t *testing.T) {
	s := serve(t, files{
		"sites.yaml": "name: sites\nsubject: site\nexposure: months\nfeatures: [{name: size, field: beds}]\nstages: [{name: s, plugin: fake, file: w.json}]",
		"w.json":     with(fakeplugin.Named("size"), poisson),
	})
	beds := map[string]float64{"beds": math.Log(3)}
	predictions, err := s.ScoreBatch(t.Context(), &accrualv1.ScoreBatchRequest{Model: "sites", Sites: []*accrualv1.Site{
		{Id: "a", Months: new(12.0), Covariates: beds},
		{Id: "b", Covariates: beds},
		{Id: "c", Months: new(12.0), Covariates: map[string]float64{"bed": 1}},
	}})
	wantLines(t, predictions, err, "a 36", "b InvalidArgument…", `c InvalidArgument: covariates has no "beds"…`)
}

func TestPositionsOfCategoriesNeedAVersion(t *testing.T) {
	s := serve(t, files{"m.json": fitted["kinds.json"]})
	table, err := client.NewTable([]string{"a", "b"}, []float32{1, 10})
	must(t, err)
	_, err = s.ScoreBatch(t.Context(), &accrualv1.ScoreBatchRequest{Model: "m", Table: table})
	wantStatus(t, err, codes.InvalidArgument, "name the version")
	predictions, err := s.ScoreBatch(t.Context(), &accrualv1.ScoreBatchRequest{Model: "m@1", Table: table})
	wantLines(t, predictions, err, "21")
	predictions, err = s.stream(t, "m", &accrualv1.ScoreStreamRequest{Table: table})
	wantLines(t, predictions, err, "21")
	_, err = inference.NewGRPCInferenceServiceClient(s.Conn()).ModelInfer(t.Context(), raw("m", "FP32", []float32{1, 10}, 1, 2))
	wantStatus(t, err, codes.InvalidArgument, "name the version")
}

func TestOutsizedRequests(t *testing.T) {
	s := serve(t, screen)
	crowded := &accrualv1.Patient{Events: slices.Repeat([]*accrualv1.Event{{}}, api.MaxParts+1)}
	if _, err := s.ScorePatient(t.Context(), "screen", crowded, nil); !strings.Contains(fmt.Sprint(err), "has over 1000000 patients, events") {
		t.Errorf("got %v", err)
	}
	_, err := s.ScoreRow(t.Context(), "screen", row(strings.Repeat("x", 20<<20), 1.0), nil)
	wantStatus(t, err, codes.InvalidArgument, "has no feature")
}
