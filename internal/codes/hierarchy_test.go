package codes_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/accrual/accrual/internal/codes"
)

// takes reports whether a recipe's entry takes in a code.
func takes(t *testing.T, h *codes.Hierarchies, system codes.System, entry string, level codes.Level, code string) bool {
	t.Helper()
	patterns, err := h.Patterns(system, entry, level)
	if err != nil {
		t.Fatalf("%s %q: %v", system, entry, err)
	}
	m, err := codes.NewMatcher([]codes.Set{{Codes: patterns}})
	if err != nil {
		t.Fatal(err)
	}
	return len(m.Match(codes.Parse(nil, string(system), code)).In) > 0
}

// groups gives a code's label at each level, and checks that each takes the code in.
func groups(t *testing.T, h *codes.Hierarchies, system codes.System, code string) string {
	t.Helper()
	var labels []string
	for level := range codes.Block + 1 {
		label, ok := h.Group(codes.Parse(nil, string(system), code), level)
		if !ok {
			label = "none"
		} else if !takes(t, h, system, label, codes.CodeLevel, code) {
			t.Errorf("%s %q does not take in %s", system, label, code)
		}
		labels = append(labels, label)
	}
	return strings.Join(labels, " ")
}

func TestGroups(t *testing.T) {
	for in, want := range map[string]string{
		"icd10 m059": "M05.9 M05 M05-M14", "icd10who C50.1": "C50.1 C50 C50-C50", "icd10gm M05.9G": "M05.9 M05 M05-M14",
		"icd10 E11.9": "E11.9 E11 E10-E14", "icd10cm E11.9": "E11.9 E11 E08-E13", "icd10 M04.1": "M04.1 M04 M04-M04",
		"icd10 T89.0": "T89.0 T89 T89-T89", "icd10who M04.1": "M04.1 M04 none", "icd10cm U07.1": "U07.1 U07 U00-U49",
		"icd10gm W49.9": "W49.9 W49 V01-X59", "icd10who W49": "W49 W49 W20-W49", "icd10cm W19XXXA": "W19.XXXA W19 W00-W19",
		"icd10 C4A0": "C4A.0 C4A C43-C44", "icd10 C7A.1": "C7A.1 C7A C7A-C7A", "icd10cm C7B.1": "C7B.1 C7B C7B-C7B",
		"icd10cm D3A.8": "D3A.8 D3A D3A-D3A", "icd10cm I1A.0": "I1A.0 I1A I10-I1A", "icd10cm I5A": "I5A I5A I30-I52",
		"icd10cm J4A.9": "J4A.9 J4A J40-J47", "icd10cm M1A.9": "M1A.9 M1A M05-M14", "icd10cm O9A.1": "O9A.1 O9A O94-O9A",
		"icd10cm Z3A.1": "Z3A.1 Z3A Z30-Z39", "icd10 714.0": "none none none",
		"icd9 0389": "038.9 038 030-041", "icd9 29590": "295.90 295 295-299", "icd9 v090": "V09.0 V09 V07-V09", "icd9 E8701": "E870.1 E870 E870-E876",
		"icd9proc 8154": "81.54 81 none", "ops 5820X0": "5-820.x0 5-82 none", "ops 5-12": "5-12 5-12 none",
		"cpt 0001f": "0001F none none", "loinc 45484": "4548-4 none none", "ndc 0002-1433-80": "00002143380 none none", "urn:x a-B": "a-B none none",
	} {
		system, code, _ := strings.Cut(in, " ")
		if got := groups(t, nil, codes.System(system), code); got != want {
			t.Errorf("%s: got %q, want %q", in, got, want)
		}
	}
}

func TestM1ALiesJustBeforeM10(t *testing.T) {
	for entry, want := range map[string]bool{"M05-M10": true, "M1*": true, "M05-M09": false, "M10": false, "M10-M14": false} {
		if takes(t, nil, codes.ICD10CM, entry, codes.CodeLevel, "M1A.9") != want {
			t.Errorf("%s: want %t", entry, want)
		}
	}
}

const (
	opsRanges = "Groups of procedures\n\nStart;End;Title\n5-01;5-99;Operations\n5-08;5-16;Eyes\n5-01;5-05;Head\n5-18;5-20;Head\n8-01;;5-12\n"
	opsClaML  = `<?xml version="1.0" encoding="ISO-8859-1"?><!DOCTYPE ClaML SYSTEM "ClaML.dtd">
<ClaML version="2.0.0">
<Class code="5" kind="chapter"><Rubric kind="preferred"><Label>Operations</Label></Rubric></Class>
<Class code="5-08...5-16" kind="block"><SuperClass code="5"/><Rubric kind="preferred"><Label>E<Term>yes</Term></Label></Rubric>
  <Rubric kind="note"><Label>Head</Label></Rubric></Class>
<Class code="5-01...5-05" kind="block"><SuperClass code="5"/><Rubric kind="preferred"><Label>Head</Label></Rubric></Class>
<Class code="5-18...5-20" kind="block"><SuperClass code="5"/><Rubric kind="preferred"><Label>Head</Label><Label>Sch` + "\xe4" + `del</Label></Rubric></Class>
<Class code="5-12" kind="category"><SuperClass code="5-08...5-16"/></Class>
</ClaML>`
	parents = "code,parent\n2,1\n3,2\n3,9\n1,3\n4,Steroids\nSteroids,All drugs\n9,\n"
)

func load(t *testing.T, system codes.System, text string) *codes.Hierarchies {
	t.Helper()
	var h codes.Hierarchies
	if err := h.Load(system, "h", []byte(text)); err != nil {
		t.Fatal(err)
	}
	return &h
}

func TestPatterns(t *testing.T) {
	type entry struct {
		text    string
		level   codes.Level
		in, out string
	}
	ops := []entry{
		{"5-123.0", codes.Category, "5-120 5-129.x", "5-130"}, {"5-123.0", codes.Block, "5-080 5-169.1", "5-059 5-180"},
		{"5-04...5-09", codes.Block, "5-010 5-169", "5-180"}, {" EYES", codes.CodeLevel, "5-080 5-169", "5-010"},
		{"Head", codes.Block, "5-010 5-209", "5-080"}, {"operations", codes.CodeLevel, "5-010 5-209", "8-010"},
		{"5-12", codes.CodeLevel, "5-120", "8-010"},
	}
	for _, c := range []struct {
		h       *codes.Hierarchies
		system  codes.System
		entries []entry
	}{
		{nil, codes.ICD10, []entry{
			{"M05.9", codes.CodeLevel, "M05.9", "M05.8"}, {"M05.9", codes.Category, "M05.0", "M06.0"}, {"M05.9", codes.Block, "M05 M14.8 M1A.0", "M03 M15"},
			{"L40.5-L41.0", codes.Category, "L40.0 L41.9", "L42"}, {"M06-M16", codes.Block, "M05 M19", "M20"}, {"M*", codes.Block, "M00 M99", "N00"},
			{"C4A.0", codes.Category, "C4A.9", "C43.0"},
		}},
		{new(codes.Hierarchies), codes.ICD9, []entry{{"714.0", codes.Block, "710.0 719.9", "720"}, {"E870.1", codes.Category, "E870.9", "E871"}}},
		{load(t, codes.OPS, opsRanges), codes.OPS, ops},
		{load(t, codes.OPS, opsClaML), codes.OPS, append(slices.Clone(ops), entry{"schädel", codes.CodeLevel, "5-180", "5-010"})},
		{load(t, codes.ICD10, "start,end\nM05,M06\n"), codes.ICD10GM, []entry{{"M05.9", codes.Block, "M06.0", "M07"}}},
		{load(t, codes.RxNorm, parents), codes.RxNorm, []entry{
			{"2", codes.CodeLevel, "1 2 3", "4 9 22"}, {"9", codes.CodeLevel, "9 1", "4"}, {"all drugs", codes.CodeLevel, "4", "1"},
			{"77", codes.CodeLevel, "77", "1"}, {"4", codes.Block, "4", "9"},
		}},
	} {
		for _, e := range c.entries {
			for want, list := range map[bool]string{true: e.in, false: e.out} {
				for code := range strings.FieldsSeq(list) {
					if takes(t, c.h, c.system, e.text, e.level, code) != want {
						t.Errorf("%s %q by %s: taking in %s should be %t", c.system, e.text, e.level, code, want)
					}
				}
			}
		}
	}
}

func TestLoadedGroups(t *testing.T) {
	for _, c := range [][4]string{
		{"ops", opsRanges, "5-123.0", "5-123.0 5-12 5-08...5-16"}, {"ops", opsRanges, "5-170", "5-170 5-17 5-01...5-99"},
		{"ops", opsClaML, "5-123.0", "5-123.0 5-12 5-08...5-16"}, {"ops", opsClaML, "5-170", "5-170 5-17 none"},
		{"rxnorm", parents, "3", "3 none 2"}, {"rxnorm", parents, "4", "4 none Steroids"}, {"rxnorm", parents, "9", "9 none none"},
		{"icd10", "code,parent\nM05,Arthritis\n", "M05.9", "M05.9 M05 Arthritis"},
		{"urn:x", `<ClaML><Class code="b" kind="category"><SuperClass code="a"/></Class></ClaML>`, "b", "b none a"},
	} {
		system := codes.System(c[0])
		if got := groups(t, load(t, system, c[1]), system, c[2]); got != c[3] {
			t.Errorf("%s %s: got %q, want %q", system, c[2], got, c[3])
		}
	}
}

func TestALongChainOfParents(t *testing.T) {
	const rows = 100_000
	data := []byte("code,parent\n")
	for i := range rows {
		data = fmt.Appendf(data, "%d,%d\n", (i+1)%rows, i)
	}
	if patterns, err := load(t, codes.SNOMED, string(data)).Patterns(codes.SNOMED, "500", codes.CodeLevel); len(patterns) != rows {
		t.Errorf("got %d patterns and %v", len(patterns), err)
	}
}

func TestHierarchyErrors(t *testing.T) {
	expect := func(err error, want string) {
		t.Helper()
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	nested := "start,end\n"
	for i := range 150 {
		nested += fmt.Sprintf("%03d,%03d\n", i, 999-i)
	}
	for _, c := range [][3]string{
		{"ops", "a,b\n1,2\n", "h:1: a hierarchy needs the columns"}, {"ops", "start,end\n", "h holds no groups"},
		{"ops", "start,end\n5-01,5-05\n5-16,5-08\n", `h:3: the range "5-16...5-08" runs backwards`},
		{"snomed", "start,end\n1,2\n", "h:1: the codes of snomed have no order"}, {"snomed", "code,parent\n1,2\n1.5E+17,2\n", `h:3: "1.5E+17" is neither`},
		{"ops", "<html/>", "h:1: the XML is <html>"}, {"ops", opsClaML[:300], "h:4: XML syntax error"},
		{"ops", "<ClaML>\n<Class code='x' kind='block'/></ClaML>", "h:2: "}, {"opz", opsRanges, "not a code system"}, {"icd9", nested, "too many"},
	} {
		expect(new(codes.Hierarchies).Load(codes.System(c[0]), "h", []byte(c[1])), c[2])
	}
	h := load(t, codes.OPS, opsRanges)
	expect(h.Load(codes.OPS, "again", []byte(opsRanges)), "already has the hierarchy h")
	for _, c := range [][4]string{
		{"ops", "Operatoins", "code", `did you mean "Operations"`}, {"ops", "1-10", "block", "lies in no block"},
		{"atc", "L04", "block", "hierarchies: {atc: FILE}"}, {"rxnorm", "1", "category", "has no categories"},
	} {
		level := codes.ParseLevel(c[2])
		_, err := h.Patterns(codes.System(c[0]), c[1], level)
		expect(err, c[3])
	}
}

func TestReadList(t *testing.T) {
	for text, want := range map[string]string{
		"Arthritis\n\nDescription;System;Code\nRA;ICD-10;M05\nOlder;;\nRA;icd9;714.0\n": "[{icd10 M05 4} {icd9 714.0 6}] <nil>",
		"code\n038\nL40-L45":     "[{ 038 2} { L40-L45 3}] <nil>",
		"code,system\n,icd10\n":  `[] l:2: the row has the system "icd10" but no code`,
		"code\n":                 "[] l lists no codes",
		"term,system\na,icd10\n": `[] l:1: no column "code"; the header has "term", "system"`,
	} {
		entries, err := codes.ReadList("l", []byte(text))
		if got := fmt.Sprint(entries, err); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func FuzzHierarchy(f *testing.F) {
	for _, seed := range []string{opsRanges, opsClaML, parents} {
		f.Add(seed, "5-123")
	}
	f.Fuzz(func(t *testing.T, text, code string) {
		if entries, err := codes.ReadList("l", []byte(text)); (err == nil) != (len(entries) > 0) {
			t.Errorf("got %v and %v", entries, err)
		}
		for _, system := range []codes.System{codes.OPS, codes.ICD9, codes.RxNorm} {
			var h codes.Hierarchies
			if h.Load(system, "h", []byte(text)) != nil || len(code) > 100 {
				continue
			}
			_, _ = h.Patterns(system, code, codes.Block)
			if label, ok := h.Group(codes.Parse(nil, string(system), code), codes.Block); ok && !takes(t, &h, system, label, codes.CodeLevel, code) {
				t.Errorf("%s %q does not take in %q", system, label, code)
			}
		}
	})
}
