package main

import (
	"bytes"
	"encoding/csv"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestOneHospitalGivesTheSameFeaturesInEveryFormat(t *testing.T) {
	t.Parallel()
	recipe, err := os.ReadFile("testdata/every-feature.yaml")
	must(t, err)
	dir := t.TempDir()
	for _, subject := range []string{"patient", "visit"} {
		must(t, os.WriteFile(filepath.Join(dir, subject+".yaml"), append([]byte("subject: "+subject+"\n"), recipe...), 0o600))
	}
	for _, hospital := range []string{"a", "b"} {
		want := map[string][]byte{}
		for _, format := range []string{"plain", "omop", "fhir", "fhir --gzip", "omop --tables=parquet", "plain --tables=xlsx", "plain --tables=tsv --gzip"} {
			records := filepath.Join(dir, hospital+format)
			output(t, "accrual", append([]string{"simulate", records, "--patients=120", "--hospital", hospital, "--format"}, strings.Fields(format)...)...)
			for _, subject := range []string{"patient", "visit"} {
				got := output(t, "accrual", "features", filepath.Join(dir, subject+".yaml"), records, "--as-of=2020-06-30")
				if want[subject] == nil {
					want[subject] = got
					wantEveryColumnToVary(t, got)
				}
				if !bytes.Equal(got, want[subject]) {
					t.Errorf("hospital %s: the features of each %s differ between %s and plain tables", hospital, subject, format)
				}
			}
		}
	}
}

func wantEveryColumnToVary(t *testing.T, table []byte) {
	t.Helper()
	rows, err := csv.NewReader(bytes.NewReader(table)).ReadAll()
	must(t, err)
	for j, name := range rows[0] {
		values := map[string]bool{}
		for _, row := range rows[1:] {
			values[row[j]] = true
		}
		if len(values) < 2 {
			t.Errorf("%s is always %v, so comparing it shows nothing", name, values)
		}
	}
}

// The figures were computed independently of Accrual.
func TestCodesOfPublicRecords(t *testing.T) {
	t.Parallel()
	data := root + "/../shared/data/"
	if _, err := os.Stat(data); err != nil {
		t.Skip("needs the public records in ../shared/data")
	}
	for input, lines := range map[string][]string{
		"omop-mimic-iv-demo --level=category": {"icd9,345,4,", "icd9,250,26,", "icd9,428,13,", "icd10,G40,5,", "icd10,E11,17,", "icd10,I50,17,"},
		"omop-synthea27nj":                    {`snomed,73595000,\d+,113$`},
		"omop-synpuf-10":                      {`icd9,401\.0,\d+,9$`},
		"fhir-smart-bulk":                     {"snomed,73595000,10,"},
	} {
		got := output(t, "accrual", append([]string{"codes"}, strings.Fields(data+input)...)...)
		for _, line := range lines {
			if !regexp.MustCompile("(?m)^" + line).Match(got) {
				t.Errorf("%s has no line %s", input, line)
			}
		}
	}
	if n := bytes.Count(output(t, "accrual", "codes", data+"fhir-mii-kds"), []byte("\nops,")); n != 30 {
		t.Errorf("fhir-mii-kds has %d OPS codes", n)
	}
}
