package results

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	accrualv1 "github.com/accrual/accrual/gen/accrual/v1"
	"github.com/accrual/accrual/internal/records/intake"
)

const (
	chartReasons = 8
	// chartEvidence is how many of a feature's events, and of its passages, the short view has.
	chartEvidence = 3
)

// WriteChart writes a chart for a reviewer to read, and if full, all of its evidence, events
// and notes. As JSON it writes the whole message.
func WriteChart(w io.Writer, r *accrualv1.GetChartResponse, full, asJSON bool) error {
	if asJSON {
		return writeJSON(w, r)
	}
	var p page
	c, d := r.GetChart(), r.GetDetail()
	p.line("Patient %s", joined(", ", c.GetPatientId(), after("as of ", c.GetAsOf())))
	if facts := patientFacts(d.GetPatient()); facts != "" {
		p.line("  %s", facts)
	}
	if prediction := d.GetPrediction(); prediction != nil && prediction.Score != nil {
		p.line("  %s", joined(", ", "score "+fourDigits(prediction.Score), Word(c.GetDecision()), after("decided by ", prediction.GetDecidedBy())))
	} else {
		p.line("  %s", joined(", ", "no score", Word(c.GetDecision()), prediction.GetError().GetMessage()))
	}
	if c.GetLabel() != nil {
		p.line("  labelled %s", Word(c.GetLabel().GetVerdict()))
	} else if c.GetReviewer() != "" {
		p.line("  held by %s", c.GetReviewer())
	}
	for _, warning := range d.GetPrediction().GetWarnings() {
		p.line("  warning: %s", warning.GetMessage())
	}
	p.reasons(d.GetPrediction(), d.GetCounts())
	p.evidence(d.GetPrediction().GetEvidence(), full)
	p.row(d.GetRow())
	p.section("Labels", len(d.GetHistory()))
	for _, l := range d.GetHistory() {
		p.line("  %d. %s by %s at %s", l.GetRevision(), Word(l.GetVerdict()), l.GetReviewer(), l.GetTime())
		p.text("     ", l.GetReason())
	}
	if patient := d.GetPatient(); full {
		p.record(patient, c.GetAsOf())
	} else if patient != nil {
		p.line("")
		p.line("--full shows the whole record (events: %d; notes: %d).", len(patient.GetEvents()), len(patient.GetNotes()))
	}
	_, err := io.WriteString(w, p.String())
	return err
}

func joined(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), separator)
}

// after is empty if text is.
func after(lead, text string) string {
	if text == "" {
		return ""
	}
	return lead + text
}

func patientFacts(p *accrualv1.Patient) string {
	if p == nil {
		return ""
	}
	facts := []string{after("born ", p.GetBirthDate()), after("age ", fourDigits(p.Age)), p.GetSex(), after("language ", p.GetLanguage()), after("died ", p.GetDeathDate())}
	if p.GetDeceased() && p.GetDeathDate() == "" {
		facts = append(facts, "deceased")
	}
	for _, name := range slices.Sorted(maps.Keys(p.GetAttributes())) {
		facts = append(facts, after(name+" ", p.GetAttributes()[name]))
	}
	return joined(", ", facts...)
}

func (p *page) reasons(prediction *accrualv1.Prediction, counts map[string]uint32) {
	for _, e := range prediction.GetExplanations() {
		parts := strongest(e, chartReasons)
		p.section("Reasons, on the "+Visible(e.GetScale())+" scale", len(parts))
		for _, c := range parts {
			value := cmp.Or(fourDigits(c.Value), "missing")
			if n := counts[c.GetFeature()]; n > 0 {
				value = intake.Plural(int(n), "record")
			}
			p.line("  %+7.3f  %s = %s", c.GetContribution(), c.GetFeature(), value)
		}
	}
}

func (p *page) evidence(all []*accrualv1.Evidence, full bool) {
	p.section("Evidence, newest first", len(all))
	for _, e := range all {
		events, passages := e.GetEvents(), e.GetPassages()
		more := int(e.GetOmitted()) + len(events) + len(passages)
		if !full {
			events, passages = events[:min(len(events), chartEvidence)], passages[:min(len(passages), chartEvidence)]
		}
		p.line("  %s", e.GetFeature())
		for _, event := range events {
			p.line("    %s", eventText(event.GetEvent()))
		}
		for _, s := range passages {
			p.line("    %-10s  %s", cmp.Or(s.GetDate(), "undated"), passageText(s))
		}
		if more -= len(events) + len(passages); more > 0 {
			p.line("    and %d more", more)
		}
	}
}

func passageText(s *accrualv1.Passage) string {
	if s.GetText() == "" { // The feature counts whole notes.
		return "a note"
	}
	remark := ""
	if s.GetAssertion() != "affirmed" {
		remark = strings.ReplaceAll(s.GetAssertion(), "_", " ")
	}
	if !s.GetCounted() {
		remark = joined(", ", remark, "not counted")
	}
	if remark != "" {
		remark = "(" + remark + ") "
	}
	return remark + s.GetBefore() + "[" + s.GetText() + "]" + s.GetAfter()
}

func eventText(e *accrualv1.Event) string {
	parts := []string{e.GetSystem(), e.GetCode(), e.GetName()}
	if e != nil && e.Value != nil {
		parts = append(parts, "= "+string(appendNumber(nil, *e.Value)), e.GetUnit())
	}
	if parts = append(parts, after("until ", e.GetEndDate())); e.GetOngoing() {
		parts = append(parts, "ongoing")
	}
	return fmt.Sprintf("%-10s  %s", cmp.Or(e.GetDate(), "undated"), joined(" ", parts...))
}

func (p *page) row(r *accrualv1.Row) {
	p.section("Features", len(r.GetFeatures())+len(r.GetCategories()))
	for _, name := range slices.Sorted(maps.Keys(r.GetFeatures())) {
		p.line("  %s = %s", name, cmp.Or(string(appendNumber(nil, r.GetFeatures()[name])), "missing"))
	}
	for _, name := range slices.Sorted(maps.Keys(r.GetCategories())) {
		p.line("  %s = %s", name, cmp.Or(r.GetCategories()[name], "missing"))
	}
}

// record marks what came after the as-of date, which a verdict must not rest on.
func (p *page) record(patient *accrualv1.Patient, asOf string) {
	late := func(date string) string {
		if asOf != "" && date[:min(len(date), len(asOf))] > asOf {
			return " (after the as-of date)"
		}
		return ""
	}
	p.section("Events, newest first", len(patient.GetEvents()))
	for _, e := range newestFirst(patient.GetEvents()) {
		p.line("  %s%s", eventText(e), late(e.GetDate()))
	}
	p.section("Notes, newest first", len(patient.GetNotes()))
	for _, n := range newestFirst(patient.GetNotes()) {
		p.line("  %s%s", cmp.Or(n.GetDate(), "undated"), late(n.GetDate()))
		p.text("    | ", n.GetText())
	}
}

func newestFirst[R interface{ GetDate() string }](records []R) []R {
	return slices.SortedStableFunc(slices.Values(records), func(a, b R) int { return cmp.Compare(b.GetDate(), a.GetDate()) })
}
