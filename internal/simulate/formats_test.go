package simulate_test

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/accrual/accrual/internal/simulate"
)

// facts is a hospital as lines of text, which do not depend on its format.
type facts []string

func (f *facts) add(parts ...string) { *f = append(*f, strings.Join(parts, "|")) }

func (f facts) sorted() []string { return slices.Sorted(slices.Values(f)) }

func plainFacts(dir string) []string {
	var f facts
	for _, r := range read(dir, "patients") {
		f.add("patient", r["id"], r["birth_date"], r["sex"], r["language"], r["death_date"])
	}
	for _, r := range read(dir, "visits") {
		f.add("visit", r["id"], r["patient_id"], r["date"])
	}
	for _, r := range read(dir, "events") {
		f.add("event", r["patient_id"], r["system"], r["code"], r["name"], r["date"], r["end_date"], r["value"], r["unit"])
	}
	for _, r := range read(dir, "notes") {
		f.add("note", r["patient_id"], r["date"], r["text"])
	}
	return f.sorted()
}

func omopFacts(dir string) []string {
	by := func(table, key string) map[string]row {
		rows := map[string]row{}
		for _, r := range read(dir, table) {
			rows[r[key]] = r
		}
		return rows
	}
	concepts, deaths, languages := by("concept", "concept_id"), by("death", "person_id"), by("observation", "person_id")
	var f facts
	for _, r := range read(dir, "person") {
		id, birth := r["person_id"], fmt.Sprintf("%s-%02s-%02s", r["year_of_birth"], r["month_of_birth"], r["day_of_birth"])
		f.add("patient", id, birth, row{"8507": "male", "8532": "female"}[r["gender_concept_id"]], languages[id]["value_as_string"], deaths[id]["death_date"])
	}
	for _, r := range read(dir, "visit_occurrence") {
		f.add("visit", r["visit_occurrence_id"], r["person_id"], r["visit_start_date"])
	}
	for table, date := range (row{
		"condition_occurrence": "condition_start_date", "procedure_occurrence": "procedure_date",
		"drug_exposure": "drug_exposure_start_date", "measurement": "measurement_datetime",
	}) {
		prefix, _, _ := strings.Cut(table, "_")
		for _, r := range read(dir, table) {
			c := concepts[r[prefix+"_source_concept_id"]]
			if c == nil {
				c = row{"concept_name": r["drug_source_value"]}
			}
			system := row{"ICD9CM": "icd9", "ICD10CM": "icd10cm", "RxNorm": "rxnorm", "LOINC": "loinc", "CPT4": "cpt"}[c["vocabulary_id"]]
			f.add("event", r["person_id"], system, c["concept_code"], c["concept_name"], r[date], r["drug_exposure_end_date"], r["value_as_number"], r["unit_source_value"])
		}
	}
	for _, r := range read(dir, "note") {
		f.add("note", r["person_id"], r["note_date"], r["note_text"])
	}
	return f.sorted()
}

// resource gives the text at a path such as code.coding.code, taking the first of each list.
type resource func(path string) string

func resources(dir, kind string) (all []resource) {
	for line := range bytes.Lines(must(os.ReadFile(filepath.Join(dir, kind+".000.ndjson")))) {
		var root any
		must(0, json.Unmarshal(line, &root))
		all = append(all, func(path string) string {
			value := root
			for key := range strings.SplitSeq(path, ".") {
				if value = value.(map[string]any)[key]; value == nil {
					return ""
				}
				if list, ok := value.([]any); ok {
					value = list[0]
				}
			}
			return fmt.Sprint(value)
		})
	}
	return all
}

func fhirFacts(dir string) []string {
	var f facts
	subject := func(r resource) string { return strings.TrimPrefix(r("subject.reference"), "Patient/") }
	for _, r := range resources(dir, "Patient") {
		f.add("patient", r("id"), r("birthDate"), r("gender"), r("communication.language.coding.code"), r("deceasedDateTime"))
	}
	for _, r := range resources(dir, "Encounter") {
		f.add("visit", r("id"), subject(r), r("period.start")[:10])
	}
	medications := map[string]resource{}
	for _, r := range resources(dir, "Medication") {
		medications["Medication/"+r("id")] = r
	}
	systems := row{
		"http://hl7.org/fhir/sid/icd-9-cm": "icd9", "http://hl7.org/fhir/sid/icd-10-cm": "icd10cm", "http://loinc.org": "loinc",
		"http://www.nlm.nih.gov/research/umls/rxnorm": "rxnorm", "http://www.ama-assn.org/go/cpt": "cpt",
	}
	for kind, date := range (row{"Condition": "recordedDate", "Procedure": "performedDateTime", "MedicationRequest": "authoredOn", "Observation": "effectiveDateTime"}) {
		for _, r := range resources(dir, kind) {
			holder, key := r, "code"
			if m := medications[r("medicationReference.reference")]; m != nil {
				holder = m
			} else if kind == "MedicationRequest" {
				key = "medicationCodeableConcept"
			}
			if r("verificationStatus.coding.code") != "entered-in-error" {
				f.add("event", subject(r), systems[holder(key+".coding.system")], holder(key+".coding.code"), holder(key+".text"),
					fmt.Sprintf("%.19s", strings.Replace(r(date), "T", " ", 1)), r("dispenseRequest.validityPeriod.end"), r("valueQuantity.value"), r("valueQuantity.unit"))
			}
		}
	}
	for _, r := range resources(dir, "DocumentReference") {
		f.add("note", subject(r), r("date")[:10], string(must(base64.StdEncoding.DecodeString(r("content.attachment.data")))))
	}
	return f.sorted()
}

func TestFormatsCarryTheSameFacts(t *testing.T) {
	o := simulate.Options{Patients: 520, Hospital: "b", Seed: 3}
	plain, _ := write(t, o)
	want := plainFacts(plain)
	for format, factsOf := range map[string]func(string) []string{"omop": omopFacts, "fhir": fhirFacts} {
		o.Format = format
		dir, _ := write(t, o)
		got := factsOf(dir)
		if len(got) != len(want) || len(want) < 10_000 {
			t.Fatalf("%s has %d facts, and plain tables %d", format, len(got), len(want))
		}
		for i := range want {
			if got[i] != want[i] {
				t.Fatalf("%s has %q where plain tables have %q", format, got[i], want[i])
			}
		}
		for _, labels := range []string{"labels-ra-trial.csv", "labels-epilepsy.csv"} {
			if digests(dir)[labels] != digests(plain)[labels] {
				t.Errorf("%s has another %s", format, labels)
			}
		}
	}
}
