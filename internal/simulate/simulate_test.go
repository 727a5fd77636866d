package simulate_test

import (
	"context"
	"crypto/sha256"
	"encoding/csv"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/accrual/accrual/internal/simulate"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func write(t *testing.T, o simulate.Options) (string, simulate.Summary) {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "hospital")
	summary, err := simulate.Write(t.Context(), dir, o)
	if err != nil {
		t.Fatal(err)
	}
	return dir, summary
}

type row = map[string]string

func read(dir, name string) (rows []row) {
	file := must(os.Open(filepath.Join(dir, name+".csv")))
	defer file.Close()
	lines := must(csv.NewReader(file).ReadAll())
	for _, line := range lines[1:] {
		r := row{}
		for i, column := range lines[0] {
			r[column] = line[i]
		}
		rows = append(rows, r)
	}
	return rows
}

func digests(dir string) map[string]string {
	sums := map[string]string{}
	for _, entry := range must(os.ReadDir(dir)) {
		sums[entry.Name()] = fmt.Sprintf("%.6x", sha256.Sum256(must(os.ReadFile(filepath.Join(dir, entry.Name())))))
	}
	return sums
}

func TestASeedGivesOneHospital(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	o := simulate.Options{Patients: 1600, Seed: 7}
	one, _ := write(t, o)
	runtime.GOMAXPROCS(8)
	many, _ := write(t, o)
	want := digests(one)
	if got := digests(many); !maps.Equal(got, want) {
		t.Errorf("one core gave %v, and eight %v", want, got)
	}
	// This pins the output across processors and Go releases. It changes with the scenario.
	if got := want["events.csv"] + " " + want["notes.csv"]; got != "534c602531a7 9afa194166d1" {
		t.Errorf("the digests of events and notes are %s", got)
	}

	o.NoNotes = true
	bare, _ := write(t, o)
	delete(want, "notes.csv")
	if got := digests(bare); !maps.Equal(got, want) {
		t.Errorf("leaving out notes changed %v to %v", want, got)
	}
}

func TestPatientsDoNotDependOnTheirNumber(t *testing.T) {
	few, _ := write(t, simulate.Options{Patients: 40})
	more, _ := write(t, simulate.Options{Patients: 90})
	all := plainFacts(more)
	for _, fact := range plainFacts(few) {
		if _, found := slices.BinarySearch(all, fact); !found {
			t.Fatalf("the larger hospital lacks %s", fact)
		}
	}
}

func TestHospitalsAndSeedsShareNoPatients(t *testing.T) {
	ids, births := map[string]bool{}, map[string]bool{}
	runs := []simulate.Options{{Hospital: "a"}, {Hospital: "B"}, {Hospital: "c"}, {Hospital: "d"}, {Hospital: "e"}, {Hospital: "a", Seed: 1}}
	for _, o := range runs {
		o.Patients = 20
		dir, _ := write(t, o)
		for _, p := range read(dir, "patients") {
			ids[p["id"]], births[p["birth_date"]] = true, true
		}
	}
	if want := 20 * len(runs); len(ids) != want || len(births) < want-3 {
		t.Errorf("%d patients have %d ids and %d birth dates", want, len(ids), len(births))
	}
}

func TestRecordsHangTogether(t *testing.T) {
	const asOf = "2018-03-01"
	var progress []int
	dir, summary := write(t, simulate.Options{Patients: 1100, Hospital: "b", AsOf: asOf, Progress: func(n int) { progress = append(progress, n) }})
	patients, events, visits := map[string]row{}, read(dir, "events"), read(dir, "visits")
	for _, p := range read(dir, "patients") {
		patients[p["id"]] = p
	}
	if !slices.Equal(progress, []int{500, 1000, 1100}) || len(patients) != 1100 ||
		summary.Events != len(events) || summary.Visits != len(visits) || summary.Notes != len(read(dir, "notes")) {
		t.Errorf("progress %v and summary %+v disagree with the files", progress, summary)
	}
	seen := map[string]int{}
	count := func(what string, happened bool) {
		if seen[what] += 0; happened {
			seen[what]++
		}
	}
	for _, e := range slices.Concat(events, visits) {
		p, day := patients[e["patient_id"]], e["date"][:10]
		if p == nil || day < p["birth_date"] || p["death_date"] != "" && max(day, e["end_date"]) > p["death_date"] ||
			e["ongoing"] != "" && e["end_date"] < day || e["ongoing"] == "true" && e["end_date"] <= asOf ||
			e["system"] == "icd10cm" && day < "2016-07-01" || e["system"] == "icd9" && day > "2016-07-04" {
			t.Fatalf("%v cannot happen to %v", e, p)
		}
		count("events after the as-of date", day > asOf)
		count("medications by name alone", e["name"] != "" && e["code"] == "")
		count("ongoing medications", e["ongoing"] == "true")
		count("ICD-9 codes", e["system"] == "icd9")
	}
	for _, label := range read(dir, "labels-ra-trial") {
		death := patients[label["id"]]["death_date"]
		dead := death != "" && death < asOf
		if count("deaths", dead); dead && label["label"] != "0" || label["as_of"] != asOf {
			t.Errorf("the label %v belongs to a patient who died on %q", label, death)
		}
	}
	for what, n := range seen {
		if n == 0 {
			t.Errorf("there are no %s", what)
		}
	}
	if slices.IsSortedFunc(events[:50], func(a, b row) int { return strings.Compare(a["patient_id"], b["patient_id"]) }) {
		t.Error("events are sorted by patient")
	}
}

func TestRefusals(t *testing.T) {
	for want, o := range map[string]simulate.Options{
		"--patients":           {},
		"--format":             {Patients: 1, Format: "hl7"},
		"--tables cannot":      {Patients: 1, Tables: "json"},
		"leave out --tables":   {Patients: 1, Format: "fhir", Tables: "csv"},
		"--as-of":              {Patients: 1, AsOf: "2020-02-30"},
		"one of a, b, c, d, e": {Patients: 1, Hospital: "z"},
		"absent.yaml":          {Patients: 1, Scenario: "absent.yaml"},
	} {
		dir := filepath.Join(t.TempDir(), "new")
		if _, err := simulate.Write(t.Context(), dir, o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %q", o, err, want)
		}
		if _, err := os.Stat(dir); err == nil {
			t.Errorf("%+v made its folder", o)
		}
	}
	dir, _ := write(t, simulate.Options{Patients: 3})
	before := digests(dir)
	if _, err := simulate.Write(t.Context(), dir, simulate.Options{Patients: 4}); err == nil || !strings.Contains(err.Error(), "not empty") || !maps.Equal(digests(dir), before) {
		t.Errorf("writing over a hospital gave %v", err)
	}
}

func TestCancellingLeavesNoFiles(t *testing.T) {
	for _, o := range []simulate.Options{{Format: "fhir", Gzip: true}, {Format: "omop", Tables: "parquet"}, {Tables: "xlsx"}} {
		ctx, cancel := context.WithCancel(t.Context())
		o.Patients, o.NoNotes, o.Progress = 1_000_000, true, func(int) { cancel() }
		dir := t.TempDir()
		if _, err := simulate.Write(ctx, dir, o); !errors.Is(err, context.Canceled) || len(digests(dir)) > 0 {
			t.Errorf("%s %s: got %v, and the files %v", o.Format, o.Tables, err, digests(dir))
		}
		cancel()
	}
}

func TestTheManualsScenarioRuns(t *testing.T) {
	_, example, _ := strings.Cut(string(must(os.ReadFile("../../docs/simulate.md"))), "```yaml")
	example, _, _ = strings.Cut(example, "```")
	path := filepath.Join(t.TempDir(), "gout.yaml")
	if err := os.WriteFile(path, []byte(example), 0o600); err != nil {
		t.Fatal(err)
	}
	_, summary := write(t, simulate.Options{Patients: 4000, Scenario: path, NoNotes: true})
	// Half are women at 0.1 and half men at 0.2. A few fall ill only after the as-of date.
	if l := summary.Labels[0]; l.File != "labels-gout.csv" || l.Positives < 520 || l.Positives > 660 {
		t.Errorf("got %+v, want about 600 positives", l)
	}
	dir, _ := write(t, simulate.Options{Patients: 100, Scenario: path})
	if notes := fmt.Sprint(read(dir, "notes")); !strings.Contains(notes, "Gout. Continue Zyloprim.") {
		t.Errorf("the notes lack the plan: %.300s", notes)
	}
}
