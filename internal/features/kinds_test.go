package features_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/internal/features"
)

type (
	event = accrualv1.Event
	note  = accrualv1.Note
)

func withEvents(events ...*event) *accrualv1.Patient { return &accrualv1.Patient{Events: events} }

func want(t *testing.T, got string, want string) {
	t.Helper()
	if got != want {
		t.Errorf(" got %s\nwant %s", got, want)
	}
}

func TestMedicationsByName(t *testing.T) {
	const yaml = "features: [{name: mtx, codes: {rxnorm: 6851}, names: [methotrexate, Trexall]}, {name: vpa, names: valproic acid, windows: 6m}]"
	for expected, e := range map[string]*event{
		"[1 0]":                    {Name: "MÉTHOTREXATE2.5mg tab"},
		"[1 0] ":                   {System: "rxnorm", Code: "6851", Name: "methotrexate (Trexall)"},
		"[0 1]":                    {System: "snomed", Code: "387080000", Name: "Valproic-Acid", Kind: accrualv1.EventKind_EVENT_KIND_MEDICATION, Date: "1992", Ongoing: true},
		"[0 1] ":                   {System: "ndc", Code: "00002143380", Name: "valproic acid 250", Date: "2024-01-01"},
		"[0 0]":                    {Name: "premethotrexate, valproic"},
		"[0 0] incomplete no_data": {System: "icd10", Code: "T45.1", Name: "Poisoning by methotrexate"},
		"[0 0] incomplete no_data uncovered_system=1": {System: "atc", Code: "L04AX03"},
	} {
		want(t, one(newJob(t, yaml, "rxnorm", "medication_name"), withEvents(e)), strings.TrimSpace(expected))
	}
	job := newJob(t, "features: [{name: mtx, codes: {rxnorm: 6851}}]")
	job.Patients([]*accrualv1.Patient{withEvents(&event{Name: "methotrexate"})})
	if err := job.Check(); err == nil || !strings.Contains(err.Error(), "has only medication_name") {
		t.Errorf("names alone gave %v", err)
	}
}

func TestLaboratoryValues(t *testing.T) {
	const yaml = `features:
  - {name: last, codes: {loinc: 2160-0}, value: last, windows: [1y], units: [mg/dL, mg%]}
  - {name: low, codes: {loinc: 2160-0}, value: lowest, windows: [1y, all], units: mg/dL}
  - {name: high, codes: {loinc: 2160-0}, value: highest, windows: [1m], units: mg/dL}`
	result := func(date string, value float64, unit string) *event {
		return &event{System: "loinc", Code: "2160-0", Date: date, Value: &value, Unit: unit}
	}
	events := []*event{
		result("2020-01-01", 0, "mg/dL"), result("2023-06-01", 0.75, "MG / DL"), result("2024-01-05T21:00:00+02:00", 1.25, ""),
		result("2024-01-05T09:30:00", 3, "mg/dL"), result("2024-02-01", 88, "umol/L"), result("2024-03-01", 9, "mg/dL"),
		{System: "loinc", Code: "2160-0", Date: "2024-02-20"},
	}
	for range 2 {
		want(t, one(newJob(t, yaml), withEvents(events...)), "[1.25 0.75 0 NaN] other_unit=1")
		slices.Reverse(events)
	}
	job := newJob(t, "features: [{name: creatinine, codes: {loinc: 2160-0}, value: last}]")
	job.Patients([]*accrualv1.Patient{withEvents(events...)})
	if err := job.Check(); err == nil || !strings.Contains(err.Error(), `creatinine has results in "mg/dl" and in "umol/l"`) {
		t.Errorf("two units gave %v", err)
	}
}

func TestGroupsAndLevels(t *testing.T) {
	const yaml = `features:
  - {name: g_epilepsy, codes: {icd10: [G40, R56.9]}, value: present}
  - {name: g_convulsion, codes: {icd10: R56}, value: present}
  - {name: g_syncope, codes: {icd10: R55}, value: present}
  - {name: events, group: "g_*", value: count}
  - {name: codes, group: "g_*", value: distinct_codes}
  - {name: kinds, group: "g_*", windows: [1y, all]}
  - {name: block, codes: {icd10: G43}, level: block}
  - {name: category, codes: {icd10: R56.0}, level: category, value: distinct_codes}`
	p := patient("icd10|R56.9|2020", "icd10cm|r569|2020", "icd10|G40.1|2024-01-01", "icd10|G47.0|2024-01-01", "icd10|G50|2024-01-01")
	want(t, one(newJob(t, yaml), p), "[1 1 0 3 2 1 2 2 1]")
}

const noted = `features:
  - {name: ra, terms: [rheumatoid arthritis, RA], except_terms: on RA, windows: [1y, all]}
  - {name: jra, terms: juvenile rheumatoid arthritis}
  - {name: no_ra, terms: rheumatoid arthritis, mentions: [negated, someone_else]}
  - {name: free, bags: [seizure free, no seizure]}
  - {name: n, count: notes, windows: [1y]}`

var notedPatient = &accrualv1.Patient{Notes: []*note{
	{Date: "2024-01-10", Text: "Señora with RA, flaring. Sats 98% on RA. Her mother had rheumatoid arthritis. Free of seizures."},
	{Date: "2015-01-10", Text: "Juvenile rheumatoid arthritis. Rheumatoid arthritis since 2014."},
	{Date: "2025-01-10", Text: "RA."},
}}

func TestNotes(t *testing.T) {
	want(t, one(newJob(t, noted), notedPatient), "[1 2 1 1 1 1]")
	job := newJob(t, noted)
	want(t, one(job, patient("icd10|M05")), "[0 0 0 0 0 0] incomplete no_data no_notes")
	job.Patients([]*accrualv1.Patient{{}})
	if err := job.Check(); err == nil || !strings.HasPrefix(err.Error(), "the model uses notes, but") {
		t.Errorf("no notes gave %v", err)
	}
}

func evidenceOf(t *testing.T, yaml string, p *accrualv1.Patient) []*accrualv1.Evidence {
	return newJobWith(t, yaml, features.Options{Evidence: true}).Patients([]*accrualv1.Patient{p}).Subjects[0].Evidence
}

func TestEvidence(t *testing.T) {
	var got []string
	for _, e := range evidenceOf(t, noted, notedPatient) {
		for _, p := range e.GetPassages() {
			if text := notedPatient.GetNotes()[p.GetNote()].GetText()[p.GetStart():p.GetEnd()]; text != p.GetText() {
				t.Errorf("the span holds %q, and the passage %q", text, p.GetText())
			}
			got = append(got, fmt.Sprint(e.GetFeature(), " ", p.GetDate()[:4], " ", p.GetBefore(), "[", strings.TrimSuffix(p.GetText(), "."), "] ", p.GetAssertion(), " ", p.GetCounted()))
		}
	}
	want(t, strings.Join(got, "\n"), `ra 2024 Señora with [RA] affirmed true
ra 2024 Her mother had [rheumatoid arthritis] someone_else false
ra 2015 [Rheumatoid arthritis] affirmed true
jra 2015 [Juvenile rheumatoid arthritis] affirmed true
no_ra 2024 Her mother had [rheumatoid arthritis] someone_else true
no_ra 2015 [Rheumatoid arthritis] affirmed false
free 2024 [Free of seizures]  true
n 2024 []  true`)

	many := patient(slices.Concat([]string{"icd10|I10|2024", "icd10|M05|2030"}, slices.Repeat([]string{"icd10|M05|2023-06-01"}, 250), []string{"icd10|M06|2024-01-01"})...)
	e := evidenceOf(t, "features: [{name: ra, codes: {icd10: [M05, M06]}, windows: [1y, all]}]\ncohort: {codes: {icd10: I10}}", many)
	want(t, fmt.Sprint(len(e), len(e[0].GetEvents()), e[0].GetOmitted(), e[0].GetEvents()[0].GetIndex(), " ", e[0].GetEvents()[0].GetEvent().GetCode()), "1 100 151 252 M06")
}

func TestVisits(t *testing.T) {
	const yaml = `subject: visit
features:
  - {name: age, field: age}
  - {name: coded, codes: {icd10: G40}, windows: [1d], look_ahead: 1d}
  - {name: ever, codes: {icd10: G40}}
  - {name: drug, codes: {rxnorm: 114477}, windows: [0d]}`
	p := patient("icd10|G40|2020-03-08", "icd10|G40|2020-03-09", "icd10|G40|2020-03-11", "icd10|G40|2020-03-12", "icd10|G40|2024-03-01", "rxnorm|114477|2020-03-10|2021")
	p.Id, p.BirthDate = "p", "1980-06-01"
	p.Visits = []*accrualv1.Visit{{Id: "today", Date: asOf}, {Id: "later", Date: "2024-03-01"}, {Id: "first", Date: "2020-03-10"}, {Id: "undated"}}
	table := newJob(t, yaml).Patients([]*accrualv1.Patient{{Id: "no visits"}, p, {Id: "bad", BirthDate: "x"}})
	var got results
	_ = got.add(table)
	want(t, strings.Join(got, "\n"), `undated [NaN NaN NaN NaN] the visit has no date, from which its windows would run
first [39 2 2 1]
today [43 0 4 0]
later [43 0 4 0] excluded after_as_of
 [NaN NaN NaN NaN] birth_date is not a date: write it as YYYY-MM-DD, YYYY-MM or YYYY, or leave it empty`)
	want(t, fmt.Sprint(table.Subjects[1].PatientID, " ", table.Subjects[1].AsOf, " ", table.Subjects[4].PatientID), "p 2020-03-10 bad")
}

func TestEachPatientsOwnAsOfDate(t *testing.T) {
	job := newJob(t, "features: [{name: age, field: age}, {name: ra, codes: {icd10: M05}, windows: [1y]}]")
	for own, expected := range map[string]string{"": "[44 0] excluded died", "2020-06-01": "[40 1]", "2019-12-31": "[39 0]", "2020": "[NaN NaN] as_of is not a day: write it as YYYY-MM-DD, or leave it empty"} {
		p := patient("icd10|M05|2020-01-01", "icd10|I10|2001")
		p.BirthDate, p.DeathDate, p.AsOf = "1980-01-01", "2022-01-01", own
		want(t, one(job, p), expected)
	}
	want(t, one(job, &accrualv1.Patient{Deceased: true}), "[NaN 0] excluded died")
}

func TestCohort(t *testing.T) {
	const yaml = `features: [{name: n, codes: {icd10: I10}}]
cohort:
  - {codes: {icd10: [M05, M06]}}
  - {field: age, at_least: 18}
  - {codes: {icd10: C00-C96}, windows: 5y, at_most: 0}`
	aged := func(age float64, events ...string) *accrualv1.Patient {
		p := patient(events...)
		p.Age = &age
		return p
	}
	got := describe(newJob(t, yaml).Patients([]*accrualv1.Patient{
		aged(18, "icd10|M05", "icd10|I10", "icd10|C50|2010"), aged(17, "icd10|M05"), aged(50, "icd10|I10"), aged(50, "icd10|M05", "icd10|C50|2023-01-01"),
		patient("icd10|M05"), aged(50, "icd9|714.0"),
	}))
	want(t, strings.Join(got, "\n"), `[1]
[0] excluded outside_cohort
[1] excluded outside_cohort
[0] excluded outside_cohort
[0] missing_age
[0] incomplete no_data uncovered_system=1`)
}

func TestOutsideCohortSaysWhatWasNotCounted(t *testing.T) {
	job := newJob(t, "features: [{name: age, field: age}]\ncohort: {codes: {icd10: M05}, windows: 1y}", "icd10")
	for expected, p := range map[string]*accrualv1.Patient{
		"future_events=1":    patient("icd10|M05|2101-01-01"),
		"uncovered_system=1": patient("icd10|I10|2024-01-01", "icd9|714.0|2024-01-01"),
		"undated_events=1":   patient("icd10|M05"),
	} {
		want(t, one(job, p), "[NaN] excluded outside_cohort "+expected)
	}
}

func TestEmptyTextFailsNoCondition(t *testing.T) {
	job := newJob(t, "features: [{name: en, field: language, equals: en}]\ncohort: [{field: language, equals: en}, {field: sex, equals: female}]")
	want(t, one(job, &accrualv1.Patient{}), "[0] missing_value=2")
	want(t, one(job, &accrualv1.Patient{Language: "de"}), "[0] excluded outside_cohort")
}

func TestNamesDoNotStandInForCodes(t *testing.T) {
	const yaml = "features: [{name: mtx, codes: {rxnorm: 6851}}, {name: statin, names: simvastatin}]"
	named, coded := withEvents(&event{Name: "methotrexate"}), patient("rxnorm|36567")
	for lack, p := range map[string]*accrualv1.Patient{"rxnorm": named, "medication_name": coded} {
		job := newJob(t, yaml)
		job.Patients([]*accrualv1.Patient{p, p})
		if err := job.Check(); err == nil || !strings.Contains(err.Error(), "uses medications in "+lack+", but") {
			t.Errorf("no %s gave %v", lack, err)
		}
	}
	job := newJob(t, yaml, "rxnorm", "medication_name")
	want(t, one(job, named), "[0 0] incomplete uncovered_system=1")
	want(t, one(job, withEvents(&event{System: "rxnorm", Code: "6851", Name: "methotrexate"})), "[1 0]")
}

func TestOnlyAnEndAfterTheAsOfDate(t *testing.T) {
	job := newJob(t, "features: [{name: aspirin, codes: {rxnorm: 1191}}]")
	want(t, one(job, patient("rxnorm|1191||2030-01-01", "rxnorm|6851|2020-01-01")), "[0]")
}

func TestVisitsCannotMultiplyCostWithoutBound(t *testing.T) {
	p := &accrualv1.Patient{
		Visits: slices.Repeat([]*accrualv1.Visit{{Date: asOf}}, 11_000),
		Notes:  []*note{{Text: strings.Repeat("RA. ", 100)}},
	}
	failure := func(job *features.Job, patients ...*accrualv1.Patient) string {
		subjects := job.Patients(patients).Subjects
		return fmt.Sprint(subjects[len(subjects)-1].Err)
	}
	const yaml = "subject: visit\nfeatures: [{name: ra, terms: RA}]"
	want(t, failure(newJob(t, yaml), p), "<nil>")
	want(t, failure(newJobWith(t, yaml, features.Options{Evidence: true}), p), "the evidence would list over 1048576 records: send fewer patients or visits at a time")
	p.Events = slices.Repeat([]*event{{}}, 13_000)
	const aged = "subject: visit\nfeatures: [{name: age, field: age}]"
	want(t, failure(newJob(t, aged), p), "<nil>")
	want(t, failure(newJob(t, aged), p, p), "visits times records and mentions is over 268435456: send fewer patients or visits at a time")
}

func TestDistinctCodesIgnoreOtherFeatures(t *testing.T) {
	p := withEvents(&event{System: "rxnorm", Code: "6851", Name: "methotrexate"}, &event{System: "rxnorm", Code: "105585", Name: "Methotrexate"})
	want(t, one(newJob(t, "features: [{name: n, names: methotrexate, value: distinct_codes}, {name: other, codes: {rxnorm: 105585}}]"), p), "[1 1]")
}

func TestSNOMEDDiagnosesAreNotMedications(t *testing.T) {
	const yaml = "features: [{name: ra, codes: {icd10: M05, snomed: 69896004}}, {name: mtx, codes: {rxnorm: 6851, snomed: 387381009}}]"
	patients := []string{"id", "a", "b"}
	for kind, refused := range map[string]bool{"diagnosis": true, "medication": false} {
		events := []string{"patient_id,system,code,kind", "a,snomed,69896004,diagnosis", "b,snomed,1234567," + kind}
		in := folder(t, t.TempDir(), patients, events)
		_, err := newJob(t, yaml).Read(t.Context(), in, nil, new(results).add)
		if _, remotely := throughMessages(t, yaml, in); remotely != refused || refused != strings.Contains(fmt.Sprint(err), "the model uses medications") {
			t.Errorf("with a %s: %v, and refused as messages: %v", kind, err, remotely)
		}
	}
}
