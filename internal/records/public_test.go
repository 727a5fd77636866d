package records_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/accrual/accrual/internal/codes"
	"github.com/accrual/accrual/internal/records"
)

// The expected figures were computed independently of these readers.

func public(t *testing.T, folder string, o records.Options, needs records.Needs) *recorder {
	t.Helper()
	path := filepath.Join("..", "..", "..", "shared", "data", folder)
	if _, err := os.Stat(path); err != nil {
		t.Skip("the public data is not in ../shared/data beside the checkout")
	}
	r, err := read(t, path, o, needs)
	if err != nil {
		t.Fatal(err)
	}
	t.Log(strings.Join(r.account.Warnings(), "\n"))
	return r
}

func TestMIMIC(t *testing.T) {
	r := public(t, "omop-mimic-iv-demo", records.Options{}, everything("age", "sex", "race", "ethnicity"))
	for system, counts := range map[codes.System]map[string]int{codes.ICD9: {"345": 4, "250": 26, "428": 13}, codes.ICD10: {"G40": 5, "E11": 17, "I50": 17}} {
		for code, want := range counts {
			if _, got := r.count(t, system, code); got != want || len(r.ids) != 100 {
				t.Errorf("%d of %d patients have %s, want %d of 100", got, len(r.ids), code, want)
			}
		}
	}
}

func TestSyntheticOMOP(t *testing.T) {
	for _, c := range []struct {
		folder, system, code       string
		patients, conditions, with int
	}{{"omop-synthea27nj", "snomed", "73595000", 28, 470, 113}, {"omop-synpuf-10", "icd9", "401.0", 10, 26, 9}} {
		r := public(t, c.folder, records.Options{}, everything("age", "sex", "race", "ethnicity"))
		conditions := 0
		for _, e := range r.events {
			if r.concepts[e.Concept].Kind == codes.Diagnoses {
				conditions++
			}
		}
		if with, _ := r.count(t, codes.System(c.system), c.code); len(r.ids) != c.patients || conditions != c.conditions || with != c.with {
			t.Errorf("got %d, %d and %d, want %v", len(r.ids), conditions, with, c)
		}
	}
}

func TestI2B2Sample(t *testing.T) {
	for _, mapping := range []string{"", "i2b2"} {
		r := public(t, "i2b2-sample", records.Options{Mapping: mapping}, everything("age", "sex", "race", "language"))
		if r.lines[0] != "323456 born=1982-10-16 |male|White|English" || len(r.ids) != 2 || r.account.Notes != 1 {
			t.Errorf("got %q", r.lines)
		}
	}

	// The two diagnoses are of patients who are not in the patient table, and count once they are.
	facts, err := os.ReadFile("../../../shared/data/i2b2-sample/observation_fact_diagnosis.csv")
	if err != nil {
		t.Fatal(err)
	}
	for ids, want := range map[string]int{"323456\n3234567\n": 0, "312345\n3123456\n": 2} {
		r := record(t, records.Needs{Systems: []string{"icd10"}}, "patient_dimension.csv", "patient_num\n"+ids, "observation_fact.csv", string(facts))
		orphans := slices.ContainsFunc(r.account.Warnings(), func(w string) bool { return strings.Contains(w, "skipped 2 events of patients who are not") })
		if got, _ := r.count(t, codes.ICD10, "R40"); got != want || orphans != (want == 0) {
			t.Errorf("got %d, and %q", got, r.account.Warnings())
		}
	}
}

func TestDiabetes130(t *testing.T) {
	r := public(t, "diabetes-130/records", records.Options{}, records.Needs{Fields: []string{"age", "sex"}, Systems: []string{"icd9"}})
	if got := r.account.Summary(); got != "read 38675 patients, 114901 events from plain tables" {
		t.Error(got)
	}
}
