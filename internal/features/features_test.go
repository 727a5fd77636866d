package features_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/internal/features"
	"github.com/accrual/accrual/internal/recipe"
	"github.com/accrual/accrual/internal/records"
)

const asOf = "2024-02-29"

func newJob(t testing.TB, yaml string, complete ...string) *features.Job {
	t.Helper()
	return newJobWith(t, yaml, features.Options{CompleteSystems: complete})
}

func newJobWith(t testing.TB, yaml string, o features.Options) *features.Job {
	t.Helper()
	r, err := recipe.Parse("r.yaml", []byte(yaml), readList)
	if err != nil {
		t.Fatal(err)
	}
	plan, err := features.Compile(r)
	if err != nil {
		t.Fatal(err)
	}
	o.AsOf, _ = records.ParseDate(asOf)
	job, err := plan.NewJob(o)
	if err != nil {
		t.Fatal(err)
	}
	return job
}

// patient has events written as "system|code|date|end", in which a further
// "+system|code" is another coding.
func patient(events ...string) *accrualv1.Patient {
	p := &accrualv1.Patient{}
	for _, text := range events {
		codings := strings.Split(text, "+")
		f := strings.Split(codings[0]+"|||", "|")
		e := &accrualv1.Event{System: f[0], Code: f[1], Date: f[2], EndDate: strings.TrimPrefix(f[3], "ongoing"), Ongoing: f[3] == "ongoing"}
		for _, coding := range codings[1:] {
			system, code, _ := strings.Cut(coding, "|")
			e.AlsoCoded = append(e.AlsoCoded, &accrualv1.Coding{System: system, Code: code})
		}
		p.Events = append(p.Events, e)
	}
	return p
}

// describe gives each subject's values, state and warnings on a line.
func describe(t *features.Table) []string {
	var lines []string
	for i, s := range t.Subjects {
		width := len(t.Values) / len(t.Subjects)
		line := fmt.Sprint(t.Values[i*width:][:width])
		if s.Err != nil {
			line += " " + s.Err.Error()
		}
		if s.Excluded {
			line += " excluded"
		}
		if s.Incomplete {
			line += " incomplete"
		}
		for _, w := range s.Warnings {
			line += strings.TrimSuffix(fmt.Sprintf(" %s=%d", w.GetCode(), w.GetCount()), "=0")
		}
		lines = append(lines, line)
	}
	return lines
}

func one(job *features.Job, p *accrualv1.Patient) string {
	return describe(job.Patients([]*accrualv1.Patient{p}))[0]
}

func TestEvents(t *testing.T) {
	const yaml = `features:
  - {name: ra, codes: {icd10: [M05, M05.9, M00-M06], snomed: [69896004]}, except: {icd10: [M06.1]}, windows: [1y, all]}
  - {name: mood, codes: {icd10: [F32, F33]}, value: present}
  - {name: aspirin, codes: {rxnorm: [1191]}, windows: [6m]}`
	for _, c := range []struct {
		name   string
		events []string
		want   string
	}{
		{"both ends of a window count", []string{"icd10|M05|2023-02-28", "icd10|M05|2024-02-29T23:59:00-11:00"}, "[2 2 0 0]"},
		{"the days beyond them do not", []string{"icd10|M05|2023-02-27", "icd10|M05|2024-03-01"}, "[0 1 0 0]"},
		{"overlapping patterns count once", []string{"ICD-10-CM|m059|2024-01-01"}, "[1 1 0 0]"},
		{"except", []string{"icd10|M06.1|2024-01-01", "icd10|M06.0|2024-01-01"}, "[1 1 0 0]"},
		{"present", []string{"icd10|F32.0|2020", "icd10|F33.1|2021"}, "[0 0 1 0]"},
		{"two codings are one event", []string{"snomed|69896004|2024-01-01+icd10|M05.9"}, "[1 1 0 0]"},
		{"one covered coding is enough", []string{"icd9|714.0|2024-01-01+icd10|M05.9"}, "[1 1 0 0]"},
		{"an excepted coding excepts the event", []string{"snomed|69896004|2024-01-01+icd10|M06.1"}, "[0 0 0 0]"},
		{"certainty marks", []string{"icd10|M05.9 A|2024-01-01", "icd10|M05.9 V|2024-01-01+snomed|69896004", "icd10gm|M05.9 G|2024-01-01"}, "[1 1 0 0]"},
		{"undated", []string{"icd10|M05", "icd10|F32", "icd10|Z00"}, "[0 1 1 0] undated_events=1"},
		{"partial dates", []string{"icd10|M05|2023-03", "icd10|M05|2022"}, "[1 2 0 0]"},
		{"partial dates on an edge", []string{"icd10|M05|2023", "icd10|M05|2024"}, "[1 2 0 0] partial_dates=2"},
		{"an ongoing medication", []string{"rxnorm|1191|1992-05-01|ongoing"}, "[0 0 0 1]"},
		{"a medication that overlaps", []string{"rxnorm|1191|2020|2023-08-29", "rxnorm|1191|2020|2030", "rxnorm|1191|2020|2023-08"}, "[0 0 0 3]"},
		{"a medication that does not", []string{"rxnorm|1191|2020|2023-08-28", "rxnorm|1191|1992", "rxnorm|1191|2025|ongoing"}, "[0 0 0 0]"},
		{"a medication with only an end", []string{"rxnorm|1191||2024-01-01", "rxnorm|1191||ongoing"}, "[0 0 0 1] undated_events=1"},
		{"a medication matches exactly", []string{"rxnorm|1191222|2024-01-01"}, "[0 0 0 0]"},
		{"a diagnosis does not last", []string{"icd10|M05|2010|2024-01-01"}, "[0 1 0 0]"},
		{"no events", nil, "[0 0 0 0] incomplete no_data"},
		{"only unused kinds", []string{"loinc|4548-4|2024"}, "[0 0 0 0] incomplete no_data"},
		{"only later events", []string{"icd10|M05|2150"}, "[0 0 0 0] incomplete no_data future_events=1"},
		{"an uncovered system too", []string{"icd9|714", "icd10|Z00"}, "[0 0 0 0] uncovered_system=1"},
		{"an uncovered system alone", []string{"icd9|714", "rxnorm|161"}, "[0 0 0 0] incomplete uncovered_system=1"},
		{"unusable codes", []string{"|V09", "|E870", "icd10|714", "read|N040", "rxnorm|"}, "[0 0 0 0] incomplete no_data unknown_system=1 no_system=2 no_code=1 malformed_codes=1"},
		{"many events", slices.Repeat([]string{"icd10|M05|2024-01-01", "icd10|M05"}, 512), "[512 1024 0 0] undated_events=512"},
		{"a bad date", []string{"icd10|M05", "icd10|M05|03/04/2019"}, "[NaN NaN NaN NaN] events[1].date is not a date: write it as YYYY-MM-DD, YYYY-MM or YYYY, or leave it empty"},
		{"an early end", []string{"rxnorm|1|2020|2019"}, "[NaN NaN NaN NaN] events[0].end_date is before the event's date: correct one of them"},
	} {
		if got := one(newJob(t, yaml, "icd10", "rxnorm"), patient(c.events...)); got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}

func TestLogCount(t *testing.T) {
	table := newJob(t, "features: [{name: a, codes: {icd9: 250}, value: log_count}]").Patients([]*accrualv1.Patient{patient("icd9|250", "icd9|250.1"), patient()})
	if math.Abs(table.Values[0]-math.Log(3)) > 1e-15 || table.Values[1] != 0 {
		t.Errorf("got %v", table.Values)
	}
}

func TestFields(t *testing.T) {
	const yaml = `features:
  - {name: age, field: age}
  - {name: female, field: sex, equals: female}
  - {name: german, field: language, equals: [de, Deutsch]}
  - {name: bmi, field: bmi}
  - {name: ward, field: ward, equals: [1, Zürich]}`
	with := func(bmi, ward string) map[string]string { return map[string]string{"bmi": bmi, "ward": ward} }
	for want, p := range map[string]*accrualv1.Patient{
		"[73 1 1 0 1]":     {BirthDate: "1950-03-01", Age: new(5.0), Sex: "F", Language: "DEUTSCH", Attributes: with("0", "1.0")},
		"[0.5 0 0 21.5 1]": {Age: new(0.5), Sex: "Male", DeathDate: asOf, Attributes: with(" 21.5", "zu\u0308rich")},
		"[NaN 0 0 NaN 0] missing_age missing_value=1": {Attributes: with("", "")},
		"[0 0 0 1 0] excluded died":                   {Age: new(0.0), DeathDate: "2024-02-28", Attributes: with("1", "10")},
		"[NaN 0 0 1 0] incomplete born_after_as_of":   {BirthDate: "2024-03-01", Attributes: with("1", "")},

		`[NaN NaN NaN NaN NaN] attributes has no "bmi", which the model reads (did you mean "BMI"?): send it, as empty text or NaN if it is unknown`: {Attributes: map[string]string{"BMI": "1"}},
		`[NaN NaN NaN NaN NaN] attributes["bmi"] is not a finite number: correct it, or leave it empty if it is unknown`:                             {Attributes: with("1,234", "")},
		"[NaN NaN NaN NaN NaN] age is not an age from 0 to 150 years: correct it, or leave it out if it is unknown":                                  {Age: new(-1.0)},
		"[NaN NaN NaN NaN NaN] sex is not a known sex: write female, male, other or unknown":                                                         {Sex: "2"},
	} {
		job := newJob(t, yaml)
		if got := one(job, p); got != want || job.Check() != nil {
			t.Errorf("got %s, %v; want %s", got, job.Check(), want)
		}
	}
}

const twoKinds = "features: [{name: ra, codes: {icd10: M05}}, {name: mtx, codes: {rxnorm: 6851, atc: L04AX03}}]"

func TestCheck(t *testing.T) {
	diagnosed, treated, old := patient("icd10cm|M05"), patient("atc|A01"), patient("icd9|714", "atc|A01")
	for _, c := range []struct {
		name     string
		complete []string
		patients []*accrualv1.Patient
		first    string
		refusal  string
	}{
		{"both kinds among the patients", nil, []*accrualv1.Patient{diagnosed, treated}, "[1 0]", ""},
		{"no medications", nil, []*accrualv1.Patient{diagnosed, diagnosed}, "", "the model uses medications in rxnorm or atc, but the input has only icd10cm:"},
		{"medications declared complete", []string{"RxNorm"}, []*accrualv1.Patient{diagnosed, diagnosed}, "[1 0]", ""},
		{"another system declared complete", []string{"ndc"}, []*accrualv1.Patient{diagnosed, diagnosed}, "", "the model uses medications"},
		{"nothing", nil, []*accrualv1.Patient{{}, nil}, "", "the model uses diagnoses in icd10 and medications in rxnorm or atc, but the input has no usable codes"},
		{"codes of the wrong shape", []string{"atc"}, []*accrualv1.Patient{patient("icd10|714"), {}}, "", "the model uses diagnoses"},
		{"one patient without medications", nil, []*accrualv1.Patient{diagnosed}, "[1 0] incomplete no_medications", ""},
		{"one patient with nothing", nil, []*accrualv1.Patient{{}}, "[0 0] incomplete no_data no_diagnoses no_medications", ""},
		{"one patient in another system", nil, []*accrualv1.Patient{old}, "", "the model uses diagnoses in icd10, but the input has only atc, icd9:"},
		{"one such patient among others", nil, []*accrualv1.Patient{old, diagnosed}, "[0 0] incomplete uncovered_system=1", ""},
		{"a faulty patient shows what is sent", nil, []*accrualv1.Patient{diagnosed, diagnosed, patient("atc|A01|soon")}, "[1 0]", ""},
	} {
		job := newJob(t, twoKinds, c.complete...)
		first := describe(job.Patients(c.patients))[0]
		err := job.Check()
		if _, lacking := errors.AsType[*features.LackingError](err); c.refusal != "" && (!lacking || !strings.HasPrefix(err.Error(), c.refusal)) {
			t.Errorf("%s: got %v, want %s", c.name, err, c.refusal)
		} else if c.refusal == "" && (err != nil || first != c.first) {
			t.Errorf("%s: got %s, %v; want %s", c.name, first, err, c.first)
		}
	}
}

func TestGeneralSystemsTakeTheKindBesideThem(t *testing.T) {
	const yaml = `features:
  - {name: hip, codes: {cpt: 27130, snomed: 52734007}}
  - {name: a, codes: {"urn:a": x, omop: 1}}
  - {name: b, codes: {"urn:b": x}}`
	job := newJob(t, yaml)
	job.Patients([]*accrualv1.Patient{patient("snomed|1"), patient("omop|2")})
	if err := job.Check(); err == nil || !strings.HasPrefix(err.Error(), "the model uses codes in urn:b, but") {
		t.Errorf("got %v", err)
	}
}

func TestAStreamIsIncompleteUntilEachKindHasCome(t *testing.T) {
	job := newJob(t, twoKinds)
	var got []string
	for _, event := range []string{"icd10|M05", "icd10|M05", "rxnorm|6851", "icd10|M05"} {
		got = append(got, fmt.Sprint(one(job, patient(event)), " ", job.Check() != nil))
	}
	want := []string{"[1 0] incomplete no_medications false", "[1 0] incomplete no_medications true", "[0 1] false", "[1 0] false"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestSites(t *testing.T) {
	job := newJob(t, "{subject: site, features: [{name: beds, field: beds}, {name: uk, field: country, equals: UK}, {name: m, field: months}]}")
	uk := map[string]string{"country": "uk"}
	table := job.Sites([]*accrualv1.Site{
		{Months: new(6.0), Covariates: map[string]float64{"beds": 80}, Attributes: uk},
		{Covariates: map[string]float64{"beds": math.NaN()}, Attributes: uk},
		{Months: new(1.0), Attributes: map[string]string{"country": "FR", "beds": "12.5"}},
		{Covariates: map[string]float64{"bed": 80}, Attributes: uk},
		{Months: new(-1.0)},
	})
	want := []string{
		"[80 1 6]", "[NaN 1 NaN] missing_value=2", "[12.5 0 1]",
		`[NaN NaN NaN] covariates has no "beds", which the model reads (did you mean "bed"?)`, "[NaN NaN NaN] months is not a length of time",
	}
	if got := describe(table); !slices.EqualFunc(got, want, strings.HasPrefix) || fmt.Sprint(table.Exposure[:3]) != "[6 NaN 1]" {
		t.Errorf("got %q with exposure %v", got, table.Exposure)
	}
	if got := one(job, patient()); got != "[NaN NaN NaN] the model scores sites, not patients" {
		t.Errorf("got %s", got)
	}
}

func TestEventsDoNotAllocate(t *testing.T) {
	job := newJob(t, twoKinds)
	allocations := func(n int) float64 {
		batch := []*accrualv1.Patient{patient(slices.Repeat([]string{"ICD-10-CM|M05.9|2020-01-01", "rxnorm|6851|2020|2021"}, n)...)}
		return testing.AllocsPerRun(10, func() { job.Patients(batch) })
	}
	if few, many := allocations(1), allocations(100); many > few {
		t.Errorf("%v allocations for 2 events, and %v for 200", few, many)
	}
}

func readList(name string) ([]byte, error) { return nil, errors.New("no file " + name) }
