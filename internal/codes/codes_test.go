package codes_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/accrual/accrual/internal/codes"
)

func TestSystemSpellings(t *testing.T) {
	for want, names := range map[codes.System][]string{
		codes.ICD9:              {"icd9", "ICD-9-CM", " ICD9CM ", "ICD 9", "http://hl7.org/fhir/sid/icd-9-cm", "urn:oid:2.16.840.1.113883.6.103"},
		codes.ICD9Proc:          {"ICD9Proc", "ICD-9-PCS", "2.16.840.1.113883.6.104"},
		codes.ICD10:             {"ICD-10", "icd_10"},
		codes.ICD10CM:           {"ICD10CM", "https://hl7.org/fhir/sid/icd-10-cm/"},
		codes.ICD10WHO:          {"ICD-10-WHO", "http://hl7.org/fhir/sid/icd-10"},
		codes.ICD10GM:           {"ICD-10-GM", "http://fhir.de/CodeSystem/bfarm/icd-10-gm", "urn:oid:1.2.276.0.76.5.409"},
		codes.OPS:               {"1.2.276.0.76.5.410"},
		codes.SNOMED:            {"SNOMED CT", "SNOMEDCT_US", "http://snomed.info/sct"},
		codes.RxNorm:            {"RxNorm", "urn:oid:2.16.840.1.113883.6.88"},
		codes.CPT:               {"CPT4", "CPT-4"},
		"http://example.org/Dx": {" http://example.org/Dx"},
		"2.16.840.1.113883.61":  {"2.16.840.1.113883.61"},
	} {
		for _, name := range names {
			if got := codes.ParseSystem(name); got != want {
				t.Errorf("%q is %s, want %s", name, got, want)
			}
		}
	}
}

func matcher(t *testing.T, system string, patterns ...string) *codes.Matcher {
	t.Helper()
	var sets []codes.Set
	for _, text := range patterns {
		p, err := codes.ParsePattern(codes.ParseSystem(system), text)
		if err != nil {
			t.Fatal(err)
		}
		sets = append(sets, codes.Set{Codes: []codes.Pattern{p}})
	}
	m, err := codes.NewMatcher(sets)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestMatching(t *testing.T) {
	for _, c := range []struct{ system, pattern, in, out string }{
		{"icd10", "M05.9", "M059|m05.9| M05.9  |ICD10:M05.9|ICD10CM:M05.9|M05.90|M05,9", "M05|M05.8|M06.9"},
		{"icd10", "M05.x", "M05|M05.9|M05.-", "M06"},
		{"icd10", "M", "M00|M99.9|M1A.0", "L99|N00"},
		{"icd10", "L40 - L45", "L40|L40.0|L45.9", "L39.9|L46"},
		{"icd10", "M05.1–M05.3", "M05.1|M05.39", "M05|M05.0|M05.4"},
		{"icd10", "C45-C49", "C45|C49.9|C49.A0", "C4A.0"},
		{"icd10", "C43-C44", "C43.9|C4A.0|C44.9", "C45"},
		{"icd10", "C43", "C43.9", "C4A.0"},
		{"icd10", "C4A", "C4A.0", "C43.9|C44"},
		{"icd10", "C00-C96", "C4A|C7A.0|C7B.0", "D00"},
		{"icd10", "C76-C80", "C79.9", "C7A.0|C7B.0"},
		{"icd10", "D37-D48", "D39.9", "D3A.0"},
		{"icd10", "M05-M14", "M1A.00", "M15"},
		{"icd10", "M15-M19", "M19.9", "M1A.00"},
		{"icd10", "O94-O9A", "O99.8|O9A.1", "P00"},
		{"icd10", "J40-J4A", "J45.9|J47.9|J4A.0", "J60"},
		{"icd10", "I30-I5A", "I51.9|I52|I5A", "I60"},
		{"icd10", "M05.9", "M05.9 G|M05.9 Z|M05.9 G R|M05.9 L|M05.9!|M05.9*|M05.9†|M05.9+ GB", ""},
		{"icd10", "S72.001A", "S72.001A|S72.001 A", "S72.001D"},
		{"icd10", "C84.A", "C84.A0", "C84.0"},
		{"icd9", "038", "0389|038.9|38.9|38|38.0|38,9", "389|389.0|380"},
		{"icd9", "389", "389|3891", "0389|38.9"},
		{"icd9", "38.9", "0389", "389"},
		{"icd9", "008.45", "8.45|00845", "845"},
		{"icd9", "25*", "250.0|259", "025|25"},
		{"icd9", "250.xx", "250|250.83", "251"},
		{"icd9", "V45", "V45.81|v4581", "V46|045"},
		{"icd9", "V", "V09|V91.9", "E870"},
		{"icd9", "E870-E876", "E870|E876.9|E8769", "E877|870"},
		{"icd9", "1-139", "001.0|38|139.8", "140"},
		{"icd9proc", "03.1", "3.1|031", "31|31.1"},
		{"icd10pcs", "0SR", "0SRC0J9", "0SQC0ZZ"},
		{"ops", "5-820", "5-820.00|582000|5-820.x0|5-820.00:R|5-820.00 L", "5-821.0"},
		{"ops", "5-01...5-05", "5-010.00|5-059", "5-060"},
		{"ops", "5-820-5-822", "5-822.g1", "5-823"},
		{"atc", "L04A", "l04ax03", "L01BA01"},
		{"rxnorm", "1191", "1191|1191.0", "1191222|119"},
		{"snomed", "69896004", "69896004", "698960040"},
		{"loinc", "4548-4", "4548-4", "4548-5|454-8"},
		{"cpt", "00100-01999", "00100|100|01999", "0019T|02000"},
		{"cpt", "99213", "99213-25", "99214"},
		{"ndc", "0002-1433-80", "00002143380|00002-1433-80", "00002143381|0002-1433"},
		{"http://example.org/dx", "a-1", "a-1", "A-1|a-10|a1"},
	} {
		m := matcher(t, c.system, c.pattern)
		for want, list := range []string{c.out, c.in} {
			for text := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == '|' }) {
				if code := codes.Parse(nil, c.system, text); code.Status != codes.Valid || len(m.Match(code).In) != want {
					t.Errorf("%s %q against %q: status %d, matches %v, want %d", c.system, text, c.pattern, code.Status, m.Match(code).In, want)
				}
			}
		}
	}
}

func TestEditionsOfICD10(t *testing.T) {
	for recipe, want := range map[string]string{"icd10": "icd10 icd10who icd10cm icd10gm", "icd10gm": "icd10 icd10gm"} {
		var got []string
		for _, system := range []string{"icd10", "icd10who", "icd10cm", "icd10gm", "icd10pcs", "icd9"} {
			if len(matcher(t, recipe, "E87").Match(codes.Parse(nil, system, "E870")).In) > 0 {
				got = append(got, system)
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s reads %v, want %s", recipe, got, want)
		}
	}
}

func TestStatus(t *testing.T) {
	for want, list := range map[codes.Status][]string{
		codes.Valid:     {"|ICD10:M05.9", "|icd9:714.0", "icd10cm|M05.A", "icd10|E11.3+ H36.0*"},
		codes.RuledOut:  {"icd10|M05.9 A", "icd10|M05.9 V", "icd10|M05.9 R V", "icd10|M05.9V", "icd10gm|M05.9A", "icd10gm|m05.9 vl", "icd10|M05 A"},
		codes.NoSystem:  {"|V09", "|E870", "|M05.9"},
		codes.NoCode:    {"icd10|", "| "},
		codes.Malformed: {"icd9|M05.9", "icd9|E11.9", "icd9|?", "icd9|7140.1", "icd10|714.0", "icd10|E870.1", "icd10|M0", "icd10|ICD9:714.0", "icd10|M05.9 Q", "snomed|1.23E+15", "rxnorm|aspirin"},
	} {
		for _, c := range list {
			system, text, _ := strings.Cut(c, "|")
			if got := codes.Parse(nil, system, text).Status; got != want {
				t.Errorf("%q has status %d, want %d", c, got, want)
			}
		}
	}
}

func TestBadPatterns(t *testing.T) {
	for _, c := range []string{
		"icd10|L45-L40", "icd10|M05-06", "icd10|714", "icd10|M05, M06", "icd10|M05 M06", "icd10|*", "icd9|M05", "icd9|410-14", "icd9|250.x1",
		"icd9|1e3", "ops|5-820-829", "rxnorm|1191-1200", "rxnorm|119*", "urn:x|",
	} {
		system, text, _ := strings.Cut(c, "|")
		if _, err := codes.ParsePattern(codes.ParseSystem(system), text); err == nil {
			t.Errorf("%q was accepted", c)
		}
	}
}

// The oracle compares plain numbers, and shares nothing with the matcher.
func TestMatcherAgreesWithAScan(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	ranges := func(n int) (patterns []codes.Pattern, holds [1000]bool) {
		for range n {
			low := 100 + random.IntN(60)
			high := low + random.IntN(3)*random.IntN(8)
			p, err := codes.ParsePattern(codes.ICD9, fmt.Sprintf("%d-%d", low, high))
			if err != nil {
				t.Fatal(err)
			}
			patterns = append(patterns, p)
			for i := low; i <= high; i++ {
				holds[i] = true
			}
		}
		return patterns, holds
	}
	for range 50 {
		var sets []codes.Set
		var want [1000][]int32
		for set := range int32(8) {
			listed, in := ranges(1 + random.IntN(5))
			excepted, out := ranges(random.IntN(3))
			sets = append(sets, codes.Set{Codes: listed, Except: excepted})
			for i := range want {
				if in[i] && !out[i] {
					want[i] = append(want[i], set)
				}
			}
		}
		m, err := codes.NewMatcher(sets)
		if err != nil {
			t.Fatal(err)
		}
		for i := 90; i < 190; i++ {
			if got := m.Match(codes.Parse(nil, "icd9", fmt.Sprintf("%d.%d", i, random.IntN(100)))).In; !slices.Equal(got, want[i]) {
				t.Fatalf("%d is in %v, want %v", i, got, want[i])
			}
		}
	}
}

func TestSex(t *testing.T) {
	for text, want := range map[string]string{"F": "female", "Female": "female", "w": "female", "M": "male", "MÄNNLICH": "male", "Unknown/Invalid": "unknown", "": ""} {
		if got, err := codes.Sex(text); got != want || err != nil {
			t.Errorf("%q is %q, %v", text, got, err)
		}
	}
	if _, err := codes.Sex("2"); err == nil {
		t.Error("2 was accepted")
	}
}

func FuzzCode(f *testing.F) {
	for i, text := range []string{"M05.9 V", "C4A.0", "38.9", "5-820.00:R", "0002-1433-80", "L40-L45", "99213-25", "V45"} {
		f.Add(uint8(i), text)
	}
	f.Fuzz(func(t *testing.T, n uint8, text string) {
		system := codes.Names()[int(n)%len(codes.Names())]
		code := codes.Parse(nil, system, text)
		if code.Status.WellFormed() && len(code.Key) == 0 {
			t.Fatal("a well-formed code has no key")
		}
		if padded := codes.Parse(make([]byte, 4), system, " "+text+" "); padded.Status != code.Status || !bytes.Equal(padded.Key, code.Key) {
			t.Fatalf("spaces turn %q into %q", code.Key, padded.Key)
		}
		if _, err := codes.ParsePattern(code.System, text); err == nil && code.Status == codes.Valid && !strings.ContainsAny(text, "-.*") {
			if len(matcher(t, string(code.System), text).Match(code).In) != 1 {
				t.Fatalf("%s %q does not match itself", system, text)
			}
		}
	})
}
