package recipe_test

import (
	"fmt"
	"io/fs"
	"strings"
	"testing"

	"github.com/accrual/accrual/internal/recipe"
)

var lists = map[string]string{
	"ra.csv":     "RA codes\n\nCode;System;Label\nM05;ICD-10;Seropositive\n714.0;icd9;\n",
	"bare.csv":   "code\nM05\n",
	"bad.csv":    "code,system\nM05,icd10\n714,icd10\n",
	"groups.csv": "start,end,name\n5-08,5-16,eyes\n",
	"terms.csv":  "concept,term\nC1,rheumatoid arthritis\nC2,psoriasis\nC1,RA\n",
	"some.RRF":   "C0003873|ENG|P|L1|PF|S1|Y|A1||||MSH|MH|D001172|Rheumatoid Arthritis|0|N||\nC0033860|ENG|P|L2|PF|S2|Y|A2||||MSH|MH|D011565|Psoriasis|0|N||\n",
}

func readList(name string) ([]byte, error) {
	if text, ok := lists[name]; ok {
		return []byte(text), nil
	}
	return nil, fmt.Errorf("%s: %w", name, fs.ErrNotExist)
}

func TestListsAndLevels(t *testing.T) {
	for feature, want := range map[string]string{
		"code_list: ra.csv, codes: {atc: L04}":             "atc icd10 icd9",
		"code_list: bare.csv, system: icd10cm":             "icd10cm",
		"term_list: terms.csv":                             "rheumatoid arthritis|psoriasis|RA",
		"term_list: terms.csv, concepts: C1, terms: x-ray": "x-ray|rheumatoid arthritis|RA",
		"term_list: some.RRF, concepts: [C0033860]":        "Psoriasis",
	} {
		f := parse(t, "features: [{name: a, "+feature+"}]").Features[0]
		var systems []string
		for _, p := range f.Codes {
			systems = append(systems, string(p.System))
		}
		if got := strings.Join(systems, " ") + strings.Join(f.Terms.Terms, "|"); !strings.EqualFold(got, want) {
			t.Errorf("%s gives %s", feature, got)
		}
	}
}

func TestErrorsOfRecordsAndNotes(t *testing.T) {
	const first = "features:\n  - {name: a, codes: {icd10: M05}}\n  - {name: t, terms: RA}\n"
	for text, want := range map[string]string{
		"  - {name: b, code_list: absent.csv}":                 "4: code_list: absent.csv",
		"  - {name: b, code_list: ../ra.csv}":                  "4: code_list \"../ra.csv\" must lie",
		"  - {name: b, code_list: bare.csv}":                   "4: bare.csv:2: the code has no known system",
		"  - {name: b, code_list: bad.csv}":                    "4: bad.csv:3:",
		"  - {name: b, codes: {ops: 5-12}, level: block}":      "4: ",
		"  - {name: b, codes: {notes: x}}":                     "4: unknown code system",
		"  - {name: b, term_list: terms.csv, concepts: C9}":    `4: terms.csv has no term of concept "C9"`,
		"  - {name: b, term_list: some.RRF}":                   "4: some.RRF holds many concepts",
		"  - {name: b, terms: RA, mentions: denied}":           "4: mentions cannot be",
		"  - {name: b, terms: RA, codes: {icd10: M05}}":        "4: terms does not go with codes",
		"  - {name: b, terms: RA, value: last}":                "4: value cannot be",
		"  - {name: b, names: aspirin, units: mg}":             "4: units does not go with value count",
		"  - {name: b, names: '500'}":                          "4: a medication's name: it has no letter",
		"  - {name: b, names: aspirin, look_ahead: all}":       "4: look_ahead needs a length",
		"  - {name: b, group: [a, c]}":                         "4: group takes the names of earlier features",
		"  - {name: b, group: [a, t], value: count}":           `4: "t" reads notes`,
		"cohort: {bags: seizure free, at_least: 2}":            "4: this condition is 0 or 1",
		"cohort: {field: age}":                                 "4: a condition on a number needs",
		"cohort: {group: a, windows: [1y, 2y]}":                "4: a condition has one window",
		"cohort: {field: age, at_least: 80, at_most: 18}":      "4: at_least is above at_most",
		"notes: {rules: english-99}":                           "4: rules cannot be",
		"notes: {add: {negatd: [kein]}}":                       "4: unknown key",
		"hierarchies: {ops: terms.csv}":                        "4: terms.csv",
		"  - {name: patient_id, count: notes}\nsubject: visit": "4: a column cannot be called patient_id",
	} {
		if _, err := recipe.Parse("r.yaml", []byte(first+text), readList); err == nil || !strings.HasPrefix(err.Error(), "r.yaml:"+want) {
			t.Errorf("%s\n got %v\nwant %s", text, err, want)
		}
	}
}
