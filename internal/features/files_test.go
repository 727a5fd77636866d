package features_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/internal/features"
	"github.com/accrual/accrual/internal/recipe"
	"github.com/accrual/accrual/internal/records"
	"github.com/accrual/accrual/internal/records/intake"
)

func folder(t *testing.T, dir string, patients, events []string) *records.Input {
	t.Helper()
	for name, rows := range map[string][]string{"patients.csv": patients, "events.csv": events} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(strings.Join(rows, "\n")+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	in, err := records.Open(dir, records.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return in
}

// results holds a line for each subject.
type results []string

func (r *results) add(t *features.Table) error {
	for i, line := range describe(t) {
		*r = append(*r, t.IDs[i]+" "+line)
	}
	return nil
}

// throughMessages reads as a remote call does, with every batch on the wire.
func throughMessages(t *testing.T, yaml string, in *records.Input) (got results, refused bool) {
	t.Helper()
	r, _ := recipe.Parse("r.yaml", []byte(yaml), readList)
	plan, _ := features.Compile(r)
	var job *features.Job
	_, err := in.Patients(t.Context(), plan.Needs(), func(batch []*accrualv1.Patient, account *records.Account) error {
		if job == nil {
			job = newJob(t, yaml, account.Systems()...)
		}
		wire, err := proto.Marshal(&accrualv1.ScoreStreamRequest{Patients: batch})
		if err != nil {
			return err
		}
		var request accrualv1.ScoreStreamRequest
		if err := proto.Unmarshal(wire, &request); err != nil {
			return err
		}
		return got.add(job.Patients(request.GetPatients()))
	})
	if err != nil {
		t.Fatal(err)
	}
	if job.Check() != nil {
		return nil, true
	}
	return got, false
}

func TestFilesAndMessagesAgreeInAnyOrder(t *testing.T) {
	pool := []string{
		"{name: age, field: age}", "{name: female, field: sex, equals: female}", "{name: bmi, field: bmi}", "{name: north, field: ward, equals: north}",
		"{name: ra, codes: {icd10: [M05-M06], icd9: [714]}, except: {icd10: M06.1}, windows: [6m, 2y, all]}",
		"{name: gm, codes: {icd10gm: M05}, value: present}",
		"{name: sepsis, codes: {icd9: 38, snomed: 91302008}, value: log_count, windows: [90d]}",
		"{name: hip, codes: {cpt: 27130, snomed: 52734007}}",
		"{name: mtx, codes: {rxnorm: 6851}, windows: [6w, 1y]}",
		`{name: local, codes: {"urn:local": a}, windows: [1y]}`,
	}
	codings := []string{
		"icd10;M05.9", "ICD-10-CM;m060", "icd10;M06.1", "icd10gm;M05.9 V", "icd9;714.0", "icd9;38.9", "icd9;?", ";V09", ";ICD10:M05.1", "icd10;",
		"snomed;91302008", "snomed;52734007", "cpt;27130", "ops;5-820.00", "rxnorm;6851", "atc;L04AX03", "loinc;4548-4", "urn:local;a", "read;N040",
	}
	dir, refusals := t.TempDir(), 0
	const rounds = 300
	for seed := range uint64(rounds) {
		random := rand.New(rand.NewPCG(seed, 7))
		pick := func(from ...string) string { return from[random.IntN(len(from))] }
		some := func(from []string) []string {
			from = slices.Clone(from)
			random.Shuffle(len(from), func(i, j int) { from[i], from[j] = from[j], from[i] })
			return from[:1+random.IntN(len(from))]
		}
		yaml := "features: [" + strings.Join(some(pool), ", ") + "]"
		n, coded := []int{1, 1, 2, 5, 40}[seed%5], some(codings)
		if seed%100 == 99 {
			n = 5000
		}
		patients := []string{"id;birth_date;age;sex;death_date;bmi;ward"}
		for i := range n {
			patients = append(patients, strings.Join([]string{
				fmt.Sprint("p", i), pick("", "1950", "28.02.1984", "2030-01-01"), pick("", "61", "0,5"), pick("F", "male", "NA"),
				pick("", "", "", "2020-05", "2025"), pick("", "21,5", "30"), pick("North", "south", ""),
			}, ";"))
		}
		var events []string
		for range random.IntN(12 * n) {
			day := time.Date(2024, 6, 1-random.IntN(1000), 0, 0, 0, 0, time.UTC)
			end := day.AddDate(0, 0, random.IntN(400)).Format(time.DateOnly)
			events = append(events, strings.Join([]string{
				fmt.Sprint("p", random.IntN(n+1)), pick(coded...), day.Format(pick(time.DateOnly, "2 Jan 2006", "2006-01", "2006", "")),
				pick("", end, end[:7]), pick("", "true", "false"),
			}, ";"))
		}
		header := []string{"patient_id;system;code;date;end_date;ongoing"}

		var want results
		_, err := newJob(t, yaml).Read(t.Context(), folder(t, dir, patients, slices.Concat(header, events)), nil, want.add)
		if err != nil && !strings.Contains(err.Error(), "--complete-systems") || err == nil && len(want) != n {
			t.Fatalf("seed %d: %d patients, %v", seed, len(want), err)
		}
		random.Shuffle(len(events), func(i, j int) { events[i], events[j] = events[j], events[i] })
		got, refused := throughMessages(t, yaml, folder(t, dir, patients, slices.Concat(header, events)))
		if refused != (err != nil) || !slices.Equal(got, want) {
			t.Fatalf("seed %d, %s\nmessages: %.300q, refused %v\nfiles: %.300q, %v", seed, yaml, got[:min(5, len(got))], refused, want[:min(5, len(want))], err)
		}
		features.WhileCrowded(func() {
			var grouped results
			_, err := newJob(t, yaml).Read(t.Context(), folder(t, dir, patients, slices.Concat(header, events)), nil, grouped.add)
			if refused != (err != nil) || !slices.Equal(grouped, want) {
				t.Fatalf("seed %d, %s\ngrouped on disk: %.300q, %v", seed, yaml, grouped[:min(5, len(grouped))], err)
			}
		})
		if refused {
			refusals++
		}
	}
	if refusals == 0 || refusals > rounds/2 {
		t.Errorf("%d of %d inputs were refused, so one outcome is hardly tested", refusals, rounds)
	}
}

func TestACrowdedInputIsRefusedAndSelectedAsAnyOther(t *testing.T) {
	const yaml, n = "features: [{name: crp, codes: {loinc: [1988-5]}, value: last}]", 6000
	patients := []string{"id"}
	only := &intake.Selection{AsOf: map[string]records.Date{"nobody": 0}}
	for i := range n {
		patients, only.AsOf[fmt.Sprint(i)] = append(patients, fmt.Sprint(i)), 0
	}
	events := []string{"patient_id,system,code,value,unit", "0,loinc,1988-5,30,mg/L", fmt.Sprint(n-1, ",loinc,1988-5,3,mg/dL")}
	features.WhileCrowded(func() {
		var got results
		_, err := newJob(t, yaml).Read(t.Context(), folder(t, t.TempDir(), patients, events), nil, got.add)
		if !strings.Contains(fmt.Sprint(err), `"mg/dl" and in "mg/l"`) || got != nil {
			t.Errorf("%d rows were emitted, and then %v", len(got), err)
		}
		delete(only.AsOf, fmt.Sprint(n-1))
		_, err = newJob(t, yaml).Read(t.Context(), folder(t, t.TempDir(), patients, events), only, got.add)
		if err != nil || len(got) != n-1 || only.Found != n-1 {
			t.Errorf("%d rows, %d ids found, %v; want %d", len(got), only.Found, err, n-1)
		}
	})
}

// The long notes fill what is scanned side by side by their bytes, and the short ones by their number.
func TestEachOfManyNotesCountsForItsOwnPatient(t *testing.T) {
	const yaml, n = "features: [{name: gout, terms: [gout], windows: [all]}]", 50
	random, dir := rand.New(rand.NewPCG(3, 4)), t.TempDir()
	patients, notes, want := []string{"id"}, []string{"patient_id,date,text"}, make([]float64, n)
	for i := range n {
		patients = append(patients, fmt.Sprint(i))
	}
	for i := range 10_000 {
		p, mentions, year, filler := random.IntN(n), random.IntN(3), 2000+100*random.IntN(2), 1
		if i < 1000 {
			filler = 500
		}
		notes = append(notes, fmt.Sprintf("%d,%d-01-01,%sNo gout. %s", p, year, strings.Repeat("Has gout. ", mentions), strings.Repeat("Seen today. ", filler)))
		if year == 2000 {
			want[p] += float64(mentions)
		}
	}
	if err := os.WriteFile(filepath.Join(dir, "notes.csv"), []byte(strings.Join(notes, "\n")), 0o600); err != nil {
		t.Fatal(err)
	}
	var got []float64
	_, err := newJob(t, yaml).Read(t.Context(), folder(t, dir, patients, []string{"patient_id,system,code"}), nil, func(table *features.Table) error {
		got = append(got, table.Values...)
		return nil
	})
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v\nwant %v", got, err, want)
	}
}

// The oracle counts with the standard library's calendar and strings.HasPrefix.
func TestWindowedCountsAgreeWithAPlainCount(t *testing.T) {
	const yaml = "features: [{name: a, codes: {icd10: [M0, M05]}, windows: [10d, 3w, 2m, 4y, all]}]"
	end, _ := time.Parse(time.DateOnly, asOf)
	starts := []time.Time{end.AddDate(0, 0, -10), end.AddDate(0, 0, -21), end.AddDate(0, -2, 0), end.AddDate(-4, 0, 0), {}}
	random := rand.New(rand.NewPCG(8, 9))
	patients, events := []string{"id"}, []string{"patient_id,system,code,date"}
	want := make([]float64, 20*len(starts))
	for i := range 20 {
		patients = append(patients, fmt.Sprint(i))
	}
	for range 30_000 {
		p, code := random.IntN(20), fmt.Sprintf("M%02d.%d", random.IntN(20), random.IntN(10))
		day := end.AddDate(0, 0, 5-random.IntN(40)*random.IntN(50))
		events = append(events, fmt.Sprintf("%d,icd10,%s,%s", p, code, day.Format(time.DateOnly)))
		for w, start := range starts {
			if strings.HasPrefix(code, "M0") && !day.Before(start) && !day.After(end) {
				want[p*len(starts)+w]++
			}
		}
	}
	var got []float64
	_, err := newJob(t, yaml).Read(t.Context(), folder(t, t.TempDir(), patients, events), nil, func(table *features.Table) error {
		got = append(got, table.Values...)
		return nil
	})
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v\nwant %v", got, err, want)
	}
}

func TestADrugWithAProcedureCodeKeepsItsNameAndItsCourse(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.ndjson")
	const text = `{"resourceType":"Patient","id":"a"}
{"resourceType":"MedicationRequest","status":"active","subject":{"reference":"Patient/a"},"authoredOn":"1992-01-01",
"medicationCodeableConcept":{"text":"Methotrexate","coding":[{"system":"rxnorm","code":"6851"},{"system":"cpt","code":"96401"}]}}`
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	in, err := records.Open(path, records.Options{})
	if err != nil {
		t.Fatal(err)
	}
	got, _ := throughMessages(t, "features: [{name: n, names: [methotrexate], windows: [1m]}, {name: c, codes: {rxnorm: [6851]}, windows: [1m]}]", in)
	if want := (results{"a [1 1]"}); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
