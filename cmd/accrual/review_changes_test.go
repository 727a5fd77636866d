package main

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"

	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/internal/bundle"
	"github.com/accrual/accrual/internal/results"
)

func (d desk) refit() {
	d.t.Helper()
	must(d.t, failure(d.Refit(d.t.Context(), &accrualv1.RefitRequest{Study: d.study})))
	d.settle()
}

func (c cohort) patient(id string) *accrualv1.Patient {
	return c.patients[slices.IndexFunc(c.patients, func(p *accrualv1.Patient) bool { return p.GetId() == id })]
}

func TestOnlyANewVerdictMovesALabelsDate(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, flags ...string) {
		c := newCohort("p", 5)
		d, id := startServer(t, t.TempDir(), flags...).desk(t, "ra").create(&accrualv1.CreateStudyRequest{}), c.patients[0].GetId()
		d.load(c.patients)
		must(t, d.record(&accrualv1.NewLabel{PatientId: id, Verdict: isUnsure, Reason: "no lasb"}))
		must(t, failure(d.LoadPatients(t.Context(), &accrualv1.LoadPatientsRequest{Study: "ra", Patients: c.patients, AsOf: "2022-01-01"})))
		must(t, d.record(&accrualv1.NewLabel{PatientId: id, Verdict: isUnsure, Reason: "no labs", Replaces: 1}))
		must(t, d.record(&accrualv1.NewLabel{PatientId: id, Verdict: isEligible, Reason: "labs came", Replaces: 2}))
		if h := d.chart(id).GetDetail().GetHistory(); h[1].GetAsOf() != "2021-01-01" || h[2].GetAsOf() != "2022-01-01" {
			t.Error(h)
		}
	})
}

func TestTheCertificateFollowsTheCohort(t *testing.T) {
	t.Parallel()
	const behind = "does not yet stand for"
	c := newCohort("p", 400)
	d := startServer(t, t.TempDir()).desk(t, "ra").create(&accrualv1.CreateStudyRequest{Recipe: recipeText(quickRecipe), Settings: &accrualv1.StudySettings{RandomShare: 1}})
	d.load(c.patients[:300])
	d.review(150, c.truth)
	d.settle()
	before := d.progress()

	dead := c.patient(d.list(accrualv1.ChartSet_CHART_SET_ELIGIBLE)[0].GetPatientId())
	dead.DeathDate = "2020-12-01"
	said := strings.Join(d.load(c.patients[:300]).GetWarnings(), "\n")
	if d.settle(); !strings.Contains(said, "1 eligible patient died or left") || d.progress().GetCutoff().GetPositives() != before.GetCutoff().GetPositives()-1 ||
		strings.Contains(d.progress().GetVouches(), behind) {
		t.Error(said, before, d.progress())
	}

	d.load(c.patients)
	if d.refit(); !strings.Contains(d.progress().GetVouches(), behind) {
		t.Error("before a newcomer is sampled:", d.progress().GetVouches())
	}
	d.review(100, c.truth)
	if d.settle(); strings.Contains(d.progress().GetVouches(), behind) {
		t.Error("once the sample has caught up:", d.progress().GetVouches())
	}
}

func TestACohortLabelledInFullIsItsOwnSample(t *testing.T) {
	t.Parallel()
	c := newCohort("p", 200)
	d := startServer(t, t.TempDir()).desk(t, "ra").create(&accrualv1.CreateStudyRequest{Recipe: recipeText(quickRecipe)})
	d.load(c.patients)
	var labels []*accrualv1.NewLabel
	for _, p := range c.patients {
		labels = append(labels, &accrualv1.NewLabel{PatientId: p.GetId(), Verdict: c.truth[p.GetId()]})
	}
	must(t, d.record(labels...))
	if study, p := d.settle(), d.progress(); p.GetSample() != 200 || p.GetCutoff().GetPositives() != study.GetEligible() {
		t.Error(study, p)
	}
}

// A recipe that selects codes has no feature that would find the fault.
func TestAFaultyEventCostsOnlyItsOwnScore(t *testing.T) {
	t.Parallel()
	c := newCohort("p", 1200)
	d := startServer(t, t.TempDir()).desk(t, "ra").create(&accrualv1.CreateStudyRequest{Recipe: recipeText(quickRecipe)})
	c.patients[2].Events[0].Date, c.patients[3].Events[0].Date = "yesterday", "soon"
	if said := strings.Join(d.load(c.patients).GetWarnings(), "\n"); !strings.Contains(said, "2 faulty records") || !strings.Contains(said, "patient 3 of the request") {
		t.Error(said)
	}
	must(t, d.record(&accrualv1.NewLabel{PatientId: c.patients[2].GetId(), Verdict: isEligible}))
	// So many labels reach the fit in several messages.
	var labels []*accrualv1.NewLabel
	for _, p := range c.patients[100:] {
		labels = append(labels, &accrualv1.NewLabel{PatientId: p.GetId(), Verdict: c.truth[p.GetId()]})
	}
	must(t, d.record(labels...))
	study, err := d.client.WaitForStudy(t.Context(), "ra", nil)
	if must(t, err); study.GetLiveVersion() != 1 || d.versions()[0].GetLabels() != 1100 || d.chart(c.patients[3].GetId()).GetChart().Score != nil {
		t.Error(study, d.versions())
	}
	// The sample has no eligible patient yet, and so there is no cutoff.
	if !slices.ContainsFunc(d.list(accrualv1.ChartSet_CHART_SET_CANDIDATES), func(chart *accrualv1.Chart) bool { return chart.GetPatientId() == c.patients[3].GetId() }) {
		t.Error("a patient with no score is no candidate")
	}
}

func TestALearnerThatStaysDownIsToldAndStopsNoCertificate(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("the plugin is a shell script")
	}
	plugins := t.TempDir()
	must(t, os.WriteFile(filepath.Join(plugins, "down"), []byte("#!/bin/sh\nexit 1\n"), 0o700))
	s, c := startServer(t, t.TempDir(), "--plugins", plugins), newCohort("p", 400)
	start := &accrualv1.CreateStudyRequest_ModelFile{ModelFile: screenerOf(s.desk(t, "theirs"), newCohort("a", 300))}
	d := s.desk(t, "ra").create(&accrualv1.CreateStudyRequest{Start: start, Recipe: recipeText("name: r\nfeatures: [{name: age, field: age}]\nstages: [{name: s, plugin: down}]\n")})
	c.patients[0].BirthDate = "yesterday" // Its problem must not hide the other.
	d.load(c.patients)
	eventually(t, "the cohort is scored", func() bool { return d.state().GetScreening() == nil })
	d.review(300, c.truth)
	eventually(t, "the refit fails", func() bool { return d.state().GetRetrying() })
	if problem := d.state().GetProblem(); !strings.Contains(problem, "plugin down does not start") || !strings.Contains(problem, "have no score") || d.progress().GetCutoff().GetPositives() == 0 {
		t.Error(problem, d.progress())
	}
}

func TestAnErasureOutlastsAStalledBackup(t *testing.T) {
	t.Parallel()
	s := startServer(t, t.TempDir())
	d := s.desk(t, "ra").create(&accrualv1.CreateStudyRequest{})
	d.load(newCohort("MRN", 50).patients)
	// A backup keeps such a folder until its download ends.
	held := filepath.Join(s.data, "accrual-scratch", "backup")
	must(t, os.MkdirAll(held, 0o700))
	wantRefusal(t, failure(d.EraseStudy(t.Context(), &accrualv1.EraseStudyRequest{Study: "ra"})), codes.FailedPrecondition, "still in the data folder: a backup")
	wantRefusal(t, failure(d.GetStudy(t.Context(), &accrualv1.GetStudyRequest{Study: "ra"})), codes.NotFound, "no study")
	if len(leftIn(t, s.data, "MRN0")) == 0 {
		t.Fatal("nothing was left to purge")
	}
	must(t, os.Remove(held))
	eventually(t, "the purge is finished unasked", func() bool { return len(leftIn(t, s.data, "MRN0")) == 0 })
}

// The rules have no cutoff, and the study has yet to set one.
func TestGatesDecideInAStudy(t *testing.T) {
	t.Parallel()
	rules, err := bundle.New(bundle.RecipeFile, []byte(`
name: rules
version: "1"
features: [{name: ra, codes: {icd10: [M05.9]}}]
gates: [{name: coded, when: {ra: {at_least: 1}}, decide: positive}, {name: others, decide: negative}]
`), nil)
	must(t, err)
	file, err := rules.Pack()
	must(t, err)
	d := startServer(t, t.TempDir()).desk(t, "ra").create(&accrualv1.CreateStudyRequest{Start: &accrualv1.CreateStudyRequest_ModelFile{ModelFile: file}})
	coded := func(code string) []*accrualv1.Event {
		return []*accrualv1.Event{{System: "icd10", Code: code, Date: "2020-01-01"}}
	}
	d.load([]*accrualv1.Patient{{Id: "positive", Events: coded("M05.9")}, {Id: "negative", Events: coded("J40")}, {Id: "undetermined"}})
	d.settle()
	charts := d.list(accrualv1.ChartSet_CHART_SET_ALL)
	for _, c := range charts {
		if id := c.GetPatientId(); results.Word(c.GetDecision()) != id || d.chart(id).GetDetail().GetPrediction().GetDecision() != c.GetDecision() {
			t.Error(c, d.chart(id))
		}
	}
	if len(charts) != 3 {
		t.Error(charts)
	}
}
