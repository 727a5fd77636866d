package fhir

import (
	"fmt"
	"path/filepath"
	"regexp"
	"sync"
)

// File is a file of an export.
type File struct {
	// Path is what errors call it.
	Path string
	// Label is what warnings call it. Exports often name a file or a subfolder
	// after its patient, and the account must hold no identifier.
	Label string
	// Unread, if set, is the warning for a file that may hold records and is not read.
	Unread string
}

// bulkName fits the names that cannot be a patient's: a resource type, which in
// NDJSON may have the short numbers of parts.
var bulkName = sync.OnceValue(func() *regexp.Regexp {
	const (
		kind = `(AllergyIntolerance|Binary|Bundle|CarePlan|CareTeam|Claim|Condition|Coverage|Device|DiagnosticReport|DocumentReference|` +
			`Encounter|ExplanationOfBenefit|Goal|ImagingStudy|Immunization|Location|Medication(Administration|Dispense|Request|Statement)?|` +
			`Observation|Organization|Patient|Practitioner|PractitionerRole|Procedure|Provenance|ServiceRequest|Specimen|Substance)s?`
		part = `[0-9]{1,3}`
	)
	return regexp.MustCompile(`(?i)^(` + kind + `\.json|(` + part + `[._-])?` + kind + `([._-]` + part + `)*\.ndjson)(\.gz)?$`)
})

// label names the file at path, which has this number among those under root.
func label(root, path string, number int) string {
	switch {
	case (path == root || filepath.Dir(path) == filepath.Clean(root)) && bulkName().MatchString(filepath.Base(path)):
		return path
	case path == root:
		return "input"
	}
	return fmt.Sprintf("%s file %d", root, number)
}
