package simulate_test

import (
	"regexp"
	"testing"
	"time"

	"github.com/accrual/accrual/internal/simulate"
)

func shift(day string, days int) string {
	return must(time.Parse(time.DateOnly, day)).AddDate(0, 0, days).Format(time.DateOnly)
}

// The simple rules of the two studies must be useful, and yet leave real errors.
func TestRulesAloneFail(t *testing.T) {
	var (
		ra        = regexp.MustCompile(`^(714\.[^3]|M0[56])`)
		excluding = regexp.MustCompile(`^(714\.3|M08|696\.0|L40\.5|172|C43|01[0-8]|A1[5-9]|493|J45|070|B1[6-9]|042|B20|V22|Z34|20[0-2]|C8[1-5])`)
		seizure   = regexp.MustCompile(`^(345|G40|780\.39|R56|780\.2|R55)`)
		drug      = regexp.MustCompile(`(?i)levetiracetam|keppra|lamotrigine|lamictal|lacosamide|vimpat|carbazepine|carbamazepine|tegretol|trileptal|` +
			`valproic|depakene|phenytoin|dilantin|zonisamide|zonegran|topiramate|topamax|clobazam|onfi|gabapentin|neurontin|pregabalin|lyrica|azepam|ativan|klonopin`)
	)
	for _, hospital := range []string{"a", "b"} {
		dir, _ := write(t, simulate.Options{Patients: 3000, Seed: 1, Hospital: hospital, NoNotes: true})
		raCodes, excluded := map[string]int{}, map[string]bool{}
		seizures, drugs, visits := map[string]bool{}, map[string][]row{}, map[string]row{}
		for _, e := range read(dir, "events") {
			id, code := e["patient_id"], e["code"]
			if e["ongoing"] != "" && drug.MatchString(e["name"]) {
				drugs[id] = append(drugs[id], e)
			}
			if e["system"] != "icd9" && e["system"] != "icd10cm" {
				continue
			}
			if seizure.MatchString(code) {
				seizures[id+shift(e["date"], -1)], seizures[id+e["date"]], seizures[id+shift(e["date"], 1)] = true, true, true
			}
			if e["date"] <= simulate.DefaultAsOf {
				if excluded[id] = excluded[id] || excluding.MatchString(code); ra.MatchString(code) {
					raCodes[id]++
				}
			}
		}
		for _, v := range read(dir, "visits") {
			visits[v["id"]] = v
		}
		coded := func(id string) bool { return seizures[visits[id]["patient_id"]+visits[id]["date"]] }
		treated := func(id string) bool {
			for _, order := range drugs[visits[id]["patient_id"]] {
				if day := visits[id]["date"]; order["date"] <= day && day <= order["end_date"] {
					return true
				}
			}
			return false
		}
		for _, rule := range []struct {
			name, labels string
			says         func(id string) bool
		}{
			{"two RA codes", "ra-trial", func(id string) bool { return raCodes[id] >= 2 }},
			{"an RA code and no exclusion code", "ra-trial", func(id string) bool { return raCodes[id] >= 1 && !excluded[id] }},
			{"a seizure code", "epilepsy", coded},
			{"an antiseizure drug", "epilepsy", treated},
			{"a code and a drug", "epilepsy", func(id string) bool { return coded(id) && treated(id) }},
		} {
			var positives, flagged, found float64
			for _, label := range read(dir, "labels-"+rule.labels) {
				truth, says := label["label"] == "1", rule.says(label["id"])
				for count, happened := range map[*float64]bool{&positives: truth, &flagged: says, &found: truth && says} {
					if happened {
						*count++
					}
				}
			}
			sensitivity, ppv := found/positives, found/flagged
			t.Logf("%s: %-33s sensitivity %.2f, PPV %.2f, of %v positives", hospital, rule.name, sensitivity, ppv, positives)
			if worse := min(sensitivity, ppv); positives < 200 || !(worse > 0.25 && worse < 0.8) {
				t.Errorf("%s: %s should be better than chance, and far from perfect", hospital, rule.name)
			}
		}
	}
}
