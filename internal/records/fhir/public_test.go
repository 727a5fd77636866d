package fhir

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/accrual/accrual/internal/codes"
	"github.com/accrual/accrual/internal/records/intake"
)

func public(t *testing.T, name string) string {
	t.Helper()
	path := filepath.Join("..", "..", "..", "..", "shared", "data", name)
	if _, err := os.Stat(path); err != nil {
		t.Skip("needs the public data in ../shared/data")
	}
	return path
}

func TestSMARTBulkExport(t *testing.T) {
	r := readPath(t, everything(), public(t, "fhir-smart-bulk"))
	conditions, requests, stressed := 0, 0, map[int32]bool{}
	for _, e := range r.all {
		switch c := r.concepts[e.Concept]; {
		case c.Kind == codes.Diagnoses:
			if conditions++; c.Codings[0].Code == "73595000" {
				stressed[e.Patient] = true
			}
		case codes.ParseSystem(c.Codings[0].System) == codes.RxNorm:
			requests++
		}
	}
	if got, want := []int{len(r.ids), conditions, requests, len(r.notes), len(stressed)}, []int{13, 555, 1745, 1215, 10}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	r.warns(t, "that the model has no use for")
}

func TestHL7Examples(t *testing.T) {
	dir := public(t, "fhir-hl7-r4-examples")
	r := readPath(t, everything(), dir)
	// Of the 4 patients with no id, a record refers to one.
	named := slices.DeleteFunc(slices.Clone(r.ids), func(id string) bool { return strings.HasPrefix(id, "urn:") })
	if len(named) != 28 || len(r.ids) != 29 || !strings.Contains(strings.Join(r.warnings, "\n"), "skipped 3 patients with no id") ||
		!strings.Contains(strings.Join(r.warnings, "\n"), "as the id of 1 patient with no id") {
		t.Errorf("got patients %q and warnings %q", r.ids, r.warnings)
	}

	files, _ := filepath.Glob(filepath.Join(dir, "Medication*.json"))
	contained := 0
	for _, file := range files {
		var parsed struct {
			Status    string
			Contained []struct{ ResourceType string }
		}
		text, _ := os.ReadFile(file)
		if err := json.Unmarshal(text, &parsed); err != nil {
			t.Fatal(err)
		}
		if !slices.Contains(parsed.Contained, struct{ ResourceType string }{"Medication"}) {
			continue
		}
		contained++
		r, err := record(everything(), func(in *intake.Intake) error {
			return Read([]File{{Path: filepath.Join(dir, "Patient-pat1.json")}, {Path: file}}, in, nil)
		})
		if err != nil || parsed.Status != "entered-in-error" && (len(r.events) != 1 || len(r.concepts[0].Codings) == 0) {
			t.Errorf("%s gives %q and %v", file, r.events, err)
		}
	}
	if contained != 42 {
		t.Errorf("got %d contained medications, want 42", contained)
	}
}

func TestMIITestPatients(t *testing.T) {
	r := readPath(t, everything(), public(t, "fhir-mii-kds"))
	ops := map[string]bool{}
	for _, e := range r.all {
		for _, c := range r.concepts[e.Concept].Codings {
			if codes.ParseSystem(c.System) == codes.OPS {
				ops[c.Code] = true
			}
		}
	}
	if len(r.ids) != 15 || len(ops) != 30 {
		t.Errorf("got %d patients and %d OPS codes, want 15 and 30", len(r.ids), len(ops))
	}
}
