package scenario_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/accrual/accrual/internal/simulate/chart"
	"github.com/accrual/accrual/internal/simulate/scenario"
)

const small = `population: {years: 3, age: [20, 60], languages: [{code: en}]}
drugs:
  - {name: aspirin, rxnorm: 1191}
conditions:
  - name: ache
    prevalence: 0.5
    clinic: Clinic
    visits: 2
    codes: [{icd9: 714.0, icd10: M06.9, title: One}, {icd9: 042, icd10: B20, title: Two}]
    treatments:
      - {drugs: [aspirin], share: 1}
    story: ["Sore for {2-5} {days|weeks}. {Filler}"]
  - name: itch
labels:
  - {name: aching, subject: visit, all: [{condition: ache}]}
phrases:
  filler: [fine]
hospitals:
  - name: a
    icd10_from: 2015-10-01
    visits: 1
    order_days: 90
    templates: ["{history} {medications} {assessment}"]
`

func TestCodesStayAsWritten(t *testing.T) {
	s, err := scenario.Parse("s.yaml", []byte("\uFEFF"+strings.ReplaceAll(small, "\n", "\r\n")))
	if err != nil {
		t.Fatal(err)
	}
	if codes := s.Conditions[0].Codes; codes[0].Old.Code != "714.0" || codes[1].Old.Code != "042" {
		t.Errorf("got %+v", codes)
	}
}

func TestFaultsNameTheirLine(t *testing.T) {
	var doubling strings.Builder
	for i := range 40 {
		fmt.Fprintf(&doubling, `p%d: ["{p%d}{p%[2]d}"], `, i, i+1)
	}
	for _, c := range []struct{ old, new, want string }{
		{"prevalence: 0.5", "prevalance: 0.5", `:6: unknown field "prevalance"`},
		{"prevalence: 0.5", "prevalence: 50", ":6: prevalence must be from 0 to 1"},
		{"prevalence: 0.5", "prevalence: .nan", ":6: prevalence must be from 0 to 1"},
		{"prevalence: 0.5", "prevalence: [often]", ":6: "},
		{"prevalence: 0.5", "risks: [{condition: itch, times: 2}]", ":6: a risk must name an earlier condition"},
		{"[20, 60]", "[60, 20]", ":1: age must be [lowest, highest]"},
		{"drugs: [aspirin]", "drugs: [asprin]", `:11: no drug is named "asprin"`},
		{"icd10: B20, ", "", ":9: icd10 needs a code"},
		{"rxnorm: 1191", "rxnorm: [1191]", ":3: a code must be a single value"},
		{"name: itch", "name: ache", `:13: two of the conditions are named "ache"`},
		{"name: aching", "name: ../aching", ":15: a label's name"},
		{"{Filler}", "{Filer}", `:12: no phrases are named "filer"`},
		{"{Filler}", "{Filler", ":12: braces must come in pairs"},
		{"{Filler}", "{history}", ":12: {history} is a section"},
		{"[fine]", `["{filler}"]`, ":17: the phrases {filler} lead back"},
		{"filler: [fine]", "{filler: [fine], " + doubling.String() + "p40: [x]}", ":17: this text can grow past"},
		{"[fine]", "&a [fine]", ":17: a scenario takes no YAML anchors"},
		{"[fine]", strings.Repeat("[", 1000), ":17: the scenario is nested more than 32 deep"},
		{"2015-10-01", "soon", ":20: icd10_from must be a date"},
		{"    order_days: 90\n", "", ":19: order_days must be from 7"},
		{small, "", ":1: a scenario must be one YAML document"},
	} {
		_, err := scenario.Parse("s.yaml", []byte(strings.Replace(small, c.old, c.new, 1)))
		if err == nil || !strings.Contains(err.Error(), "s.yaml"+c.want) {
			t.Errorf("%.50s: got %v, want %s", c.new, err, c.want)
		}
	}
}

// A scenario is either refused with a line, or can be simulated.
func FuzzParse(f *testing.F) {
	f.Add(small)
	placed := regexp.MustCompile(`^s\.yaml:\d+: `)
	f.Fuzz(func(t *testing.T, text string) {
		s, err := scenario.Parse("s.yaml", []byte(text))
		if err != nil {
			if !placed.MatchString(err.Error()) {
				t.Fatal(err)
			}
			return
		}
		var b chart.Batch
		if (&chart.Setting{Scenario: s, Hospital: &s.Hospitals[0], AsOf: 18000}).Fill(&b, 0, 5); len(b.Patients) != 5 {
			t.Fatalf("got %d patients", len(b.Patients))
		}
	})
}
