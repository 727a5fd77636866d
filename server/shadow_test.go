package server_test

import (
	"math"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"

	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/gen/inference"
	"github.com/accrual/accrual/internal/insist"
	"github.com/accrual/accrual/internal/numeric"
	"github.com/accrual/accrual/server/internal/fakeplugin"
)

// report waits until so many calls are accounted for.
func (a admin) report(name string, calls uint64) (r *accrualv1.ShadowReport) {
	a.t.Helper()
	insist.Eventually(a.t, "the shadow has had its calls", func() bool {
		resp, err := a.CompareShadow(a.t.Context(), &accrualv1.CompareShadowRequest{Name: name})
		must(a.t, err)
		r = resp.GetReport()
		return r.GetCallsCompared()+r.GetCallsDropped()+r.GetCallsFailed() >= calls
	})
	return r
}

func (a admin) reports(name string, want *accrualv1.ShadowReport) {
	a.t.Helper()
	got := a.report(name, want.GetCallsCompared()+want.GetCallsFailed())
	if got.Live, got.Shadow, got.Since = nil, nil, ""; !proto.Equal(got, want) {
		a.t.Errorf("got %v; want %v", got, want)
	}
}

// olderScreen is version 2 of screen, which scores age + 10 × (asthma codes) and calls 65 positive.
var olderScreen = files{
	"old/model.yaml": `
name: screen
version: 2
features: [{name: age, field: age}, {name: asthma, codes: {icd10: [J45]}}]
stages: [{name: s, plugin: fake, file: w.json}]
cutoff: {score: 65}
`,
	"old/w.json": fakeplugin.Named("age", "asthma"),
}

func TestAShadowComputesItsOwnFeaturesFromRecords(t *testing.T) {
	a := serve(t, screen, olderScreen).admin(t)
	_, err := a.CompareShadow(t.Context(), &accrualv1.CompareShadowRequest{Name: "screen"})
	wantStatus(t, err, codes.NotFound, "start one with accrual model shadow")
	wantStatus(t, a.alias("screen@3", "shadow"), codes.FailedPrecondition, "is the live version")
	must(t, a.alias("screen@2", "shadow"))

	const ra, asthma, other, aspirin = "icd10 M05.1 2025-01-01", "icd10 J45.0 2025-01-01", "icd10 I10 2025-01-01", "rxnorm 1191 2025-01-01"
	resp, err := accrualv1.NewScoringServiceClient(a.Conn()).ScoreBatch(t.Context(), &accrualv1.ScoreBatchRequest{Model: "screen", Options: asOf, Patients: []*accrualv1.Patient{
		patient("planted-1", 80, other, aspirin),                            // 80 and 80
		patient("planted-2", 62, ra, aspirin),                               // 72 and 62
		patient("planted-3", 50, asthma, "icd10 J45.9 2025-02-01", aspirin), // 50 and 70
		patient("planted-4", 66, other, aspirin),                            // 66 and 66, between the cutoffs
		patient("planted-5", 20, other, aspirin),
		patient("planted-6", 20),
		patient("planted-7", 20, "icd10 M05 never"),
	}})
	must(t, err)
	if p := resp.GetPredictions()[2]; p.GetScore() != 50 || p.GetModel().GetVersion() != "3" {
		t.Error(p)
	}
	// Ready rows are of the live version's features, and a call to the shadow itself is not compared.
	_, err = a.ScoreRow(t.Context(), "screen", row("age", 1.0, "ra_1y", 0.0, "mtx", 0.0), nil)
	must(t, err)
	_, err = a.ScorePatient(t.Context(), "screen:shadow", patient("direct", 20, other), asOf)
	must(t, err)
	a.reports("screen", &accrualv1.ShadowReport{
		CallsCompared: 1, CallsFailed: 1, Failures: map[string]uint64{"features": 1}, Subjects: 6, MeanDifference: 5, LargestDifference: 20,
		BothPositive: 1, OnlyLivePositive: 1, OnlyShadowPositive: 2, BothNegative: 1, Undecided: 1,
	})

	_, metrics := a.caller(t, nil, "").send(t, http.MethodGet, "/metrics", "")
	for _, want := range []string{
		`accrual_shadow_calls_total{live="3",model="screen",outcome="failed",shadow="2"} 1`, `accrual_shadow_difference_sum{live="3",model="screen",shadow="2"} 30`,
		`accrual_shadow_subjects_total{live="3",model="screen",outcome="only_shadow_positive",shadow="2"} 2`, `accrual_scores_count{model="screen",version="2"} 1`,
	} {
		if !strings.Contains(metrics, want+"\n") || strings.Contains(metrics, "planted") {
			t.Errorf("the metrics lack %s, or name a patient", want)
		}
	}
	a.trail(t, &accrualv1.QueryAuditRequest{PatientId: "direct"}, 1)
	if entries := a.trail(t, &accrualv1.QueryAuditRequest{PatientId: "planted-1"}, 1); len(entries) != 1 || entries[0].GetModel() != resp.GetPredictions()[0].GetModel().GetDigest() {
		t.Error(entries)
	}

	// Now the shadow reads medications, which these callers have no reason to send.
	must(t, a.promote("screen@2"))
	_, err = a.CompareShadow(t.Context(), &accrualv1.CompareShadowRequest{Name: "screen"})
	wantStatus(t, err, codes.FailedPrecondition, "now its live version")
	must(t, a.alias("screen@3", "shadow"))
	patients := []*accrualv1.Patient{patient("a", 60, other), patient("b", 60, other)}
	_, err = accrualv1.NewScoringServiceClient(a.Conn()).ScoreBatch(t.Context(), &accrualv1.ScoreBatchRequest{Model: "screen", Patients: patients})
	must(t, err)
	stream, err := a.OpenStream(t.Context(), "screen")
	must(t, err)
	must(t, stream.Run(func(send func(*accrualv1.ScoreStreamRequest) error) error {
		return send(&accrualv1.ScoreStreamRequest{Patients: patients, Options: &accrualv1.ScoreOptions{CompleteSystems: []string{"rxnorm"}}})
	}, func([]*accrualv1.Prediction) error { return nil }))
	a.reports("screen", &accrualv1.ShadowReport{CallsFailed: 2, Failures: map[string]uint64{"records": 2}})
}

func TestAShadowMatchesReadyRowsByName(t *testing.T) {
	strict := with(fakeplugin.Named("b", "c", "a"), func(f *fakeplugin.File) { f.NoMissing = true })
	a := serve(t, files{"risk@2.json": fakeplugin.Named("a", "b", "c"), "risk@1.json": strict, "risk@0.json": with(strict, func(f *fakeplugin.File) { f.Outputs = 2 })}).admin(t)
	wantStatus(t, a.alias("risk@0", "shadow"), codes.FailedPrecondition, "cannot be compared")
	must(t, a.alias("risk@1", "shadow"))
	// With a, b, c = 1, 2, 3 the live version gives 321, and the shadow 132.
	_, err := a.ScoreRow(t.Context(), "risk", row("a", 1.0, "b", 2.0, "c", 3.0), nil)
	must(t, err)
	_, err = accrualv1.NewScoringServiceClient(a.Conn()).ScoreBatch(t.Context(), &accrualv1.ScoreBatchRequest{Model: "risk", Table: &accrualv1.Table{
		Columns: []string{"b", "a", "c"}, Rows: 2, Values: &accrualv1.Table_Float64{Float64: numeric.Bytes([]float64{2, 1, 3, math.NaN(), 1, 3})},
	}})
	must(t, err)
	_, err = inference.NewGRPCInferenceServiceClient(a.Conn()).ModelInfer(t.Context(), &inference.ModelInferRequest{ModelName: "risk:live", Inputs: []*inference.ModelInferRequest_InferInputTensor{
		{Name: "x", Datatype: "FP64", Shape: []int64{1, 3}, Contents: &inference.InferTensorContents{Fp64Contents: []float64{1, 2, 3}}},
	}})
	must(t, err)
	a.reports("risk", &accrualv1.ShadowReport{CallsCompared: 3, Subjects: 3, SubjectsUnscored: 1, MeanDifference: 189, LargestDifference: 189, Undecided: 3})
}

func TestAStuckShadowDropsCallsAndHoldsUpNone(t *testing.T) {
	gate := filepath.Join(t.TempDir(), "gate")
	open := filepath.Join(t.TempDir(), "open")
	must(t, os.WriteFile(open, nil, 0o600))
	gated := func(path string) fakeplugin.File { return with(times(1), func(f *fakeplugin.File) { f.Gate = path }) }
	a := serve(t, files{"risk@2.json": gated(open), "risk@1.json": gated(gate)}).admin(t)
	must(t, a.alias("risk@1", "shadow"))
	_, err := a.ScoreRow(t.Context(), "risk", row("a", float64(fakeplugin.Gate)), nil)
	must(t, err)
	insist.Eventually(t, "the shadow is stuck", func() bool {
		_, err := os.Stat(gate + ".reached")
		return err == nil
	})
	const queued, more = 1024, 10
	for range queued + more {
		a.selects("risk", 1)
	}
	if r := a.report("risk", 0); r.GetCallsDropped() != more || r.GetCallsCompared() != 0 {
		t.Error(r)
	}
	must(t, os.WriteFile(gate, nil, 0o600))
	if r := a.report("risk", 1+queued+more); r.GetCallsCompared() != 1+queued {
		t.Error(r)
	}
}
