package results_test

import (
	"slices"
	"strings"
	"testing"
	"unicode"

	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/internal/results"
)

func TestChart(t *testing.T) {
	event := &accrualv1.Event{System: "loinc", Code: "1988-5", Date: "2020-06-30T08:00:00", Value: new(8.5), Unit: "mg/L"}
	label := &accrualv1.ChartLabel{Revision: 1, Verdict: accrualv1.Verdict_VERDICT_UNSURE, Reason: "ask\nLabels", Reviewer: "token:ann", Time: "2020-07-02T10:00:00Z"}
	chart := &accrualv1.GetChartResponse{
		Chart: &accrualv1.Chart{PatientId: "p1", AsOf: "2020-06-30", Decision: accrualv1.Decision_DECISION_POSITIVE, Label: label},
		Detail: &accrualv1.ChartDetail{
			Patient: &accrualv1.Patient{Age: new(61.0), Sex: "female", Events: []*accrualv1.Event{event, {Name: "aspirin", Date: "2020-07", Ongoing: true}}, Notes: []*accrualv1.Note{{Text: "No RA.\r\n\x1b[2J"}}},
			Prediction: &accrualv1.Prediction{
				Score: new(0.123456),
				Explanations: []*accrualv1.Explanation{{Scale: "logit", Contributions: []*accrualv1.Contribution{
					{Feature: "age", Contribution: 0.5, Value: new(61.0)}, {Feature: "unused"}, {Feature: "crp", Contribution: -2}, {Feature: "ra", Contribution: 0.25, Value: new(1.386)},
				}}},
				Evidence: []*accrualv1.Evidence{{Feature: "ra", Omitted: 2, Passages: []*accrualv1.Passage{{Before: "No ", Text: "RA", After: ".", Assertion: "negated"}}}},
			},
			History: []*accrualv1.ChartLabel{label},
			Counts:  map[string]uint32{"ra": 3},
		},
	}
	const want = `Patient p1, as of 2020-06-30
  age 61, female
  score 0.1235, positive
  labelled unsure

Reasons, on the logit scale
   -2.000  crp = missing
   +0.500  age = 61
   +0.250  ra = 3 records

Evidence, newest first
  ra
    undated     (negated, not counted) No [RA].
    and 2 more

Labels
  1. unsure by token:ann at 2020-07-02T10:00:00Z
     ask
     Labels

Events, newest first
  2020-07     aspirin ongoing (after the as-of date)
  2020-06-30T08:00:00  loinc 1988-5 = 8.5 mg/L

Notes, newest first
  undated
    | No RA.
    | \x1b[2J
`
	var got strings.Builder
	if err := results.WriteChart(&got, chart, true, false); err != nil || got.String() != want {
		t.Errorf("got %v and\n%s", err, &got)
	}
}

func TestNoTextSteersATerminal(t *testing.T) {
	const text = "a\x1b]0;title\a\u009b2J\r\u202eb\x7f"
	label := &accrualv1.ChartLabel{Reason: text, Reviewer: text}
	chart := &accrualv1.Chart{PatientId: text, Reviewer: text, Label: label}
	var out strings.Builder
	for _, err := range []error{
		results.Charts.Write(&out, []*accrualv1.Chart{chart}, false),
		results.WriteProgress(&out, &accrualv1.GetProgressResponse{Study: &accrualv1.Study{Problem: text, Settings: &accrualv1.StudySettings{Description: text}}}, false),
		results.WriteChart(&out, &accrualv1.GetChartResponse{Chart: chart, Detail: &accrualv1.ChartDetail{
			Patient: &accrualv1.Patient{Attributes: map[string]string{text: text}, Events: []*accrualv1.Event{{Name: text}}, Notes: []*accrualv1.Note{{Text: text}}},
			History: []*accrualv1.ChartLabel{label},
		}}, true, false),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	if strings.ContainsFunc(out.String(), func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }) || strings.Count(out.String(), `a\x1b]0;title\a\u009b2J \u202eb\x7f`) != 12 {
		t.Errorf("got %q", &out)
	}
}

func TestTalliesMerge(t *testing.T) {
	var first, second, together, merged results.Tally
	undated, empty := &accrualv1.Warning{Code: "undated_events", Message: "some (a few): lack dates", Count: 1}, &accrualv1.Warning{Code: "no_data", Message: "empty"}
	for i, warnings := range [][]*accrualv1.Warning{{undated}, {undated, empty}, {empty}, {undated}} {
		together.Add(warnings, false, "")
		[]*results.Tally{&first, &second}[min(i, 1)].Add(warnings, false, "")
	}
	for _, line := range slices.Concat(first.Warnings(), second.Warnings()) {
		merged.Merge(line)
	}
	if merged.Merge("3 faulty records") || !slices.Equal(merged.Warnings(), together.Warnings()) {
		t.Errorf("got %q, want %q", merged.Warnings(), together.Warnings())
	}
}
