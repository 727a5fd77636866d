package fhir

import (
	"bytes"
	"slices"

	"github.com/accrual/accrual/internal/codes"
)

// verdict tells why a resource does not count. Of two, the greater is reported.
type verdict uint8

const (
	counts verdict = iota
	notAPatient
	planned
	suspected
	notDone
	refuted
	inError
)

var verdictTexts = [...]string{
	notAPatient: "left out %s whose subject is not a patient with an id",
	planned:     "left out %s marked as planned, proposed or a draft",
	suspected:   "left out %s marked as suspected, provisional, differential or unconfirmed",
	notDone:     "left out %s marked as cancelled, declined, not done or not taken",
	refuted:     "left out %s marked as refuted or excluded",
	inError:     "left out %s marked as entered in error",
}

func verdictOf(status []byte) verdict {
	if len(status) == 0 {
		return counts
	}
	switch string(status) {
	case "entered-in-error":
		return inError
	case "refuted", "410594000": // SNOMED CT: definitely not present
		return refuted
	case "cancelled", "not-done", "not-taken", "declined":
		return notDone
	case "provisional", "differential", "unconfirmed", "415684004": // SNOMED CT: suspected
		return suspected
	case "draft", "planned", "intended", "preparation", "proposal", "option":
		return planned
	}
	if slices.ContainsFunc(status, func(c byte) bool { return c-'A' < 26 || c == '_' || c == ' ' }) {
		return verdictOf(bytes.ReplaceAll(bytes.Join(bytes.Fields(bytes.ToLower(status)), []byte("-")), []byte("_"), []byte("-")))
	}
	return counts
}

// judge tells whether a resource's status lets it count.
func (r *reader) judge(res *resource) verdict {
	v := max(verdictOf(r.text(res.status)), verdictOf(r.text(res.intent)), verdictOf(r.text(res.verification)))
	for coding := range r.each(r.get(res.verification, "coding")) {
		v = max(v, verdictOf(r.field(coding, "code")))
	}
	if r.kind(res.doNotPerform) == 't' {
		v = max(v, notDone)
	}
	return v
}

// certainty reads the German mark of a diagnosis from a list of extensions.
func (r *reader) certainty(kind codes.Kind, extensions node) verdict {
	if kind != codes.Diagnoses || extensions == 0 {
		return counts
	}
	e := r.extension(extensions, "diagnosesicherheit")
	coding := max(r.get(e, "valueCoding"), r.first(r.get(r.get(e, "valueCodeableConcept"), "coding")))
	switch string(either(r.field(coding, "code"), r.field(e, "valueCode"), r.field(e, "valueString"))) {
	case "A":
		return refuted
	case "V":
		return suspected
	}
	return counts
}
