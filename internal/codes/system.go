// Package codes knows the code systems: their names, how their codes are spelt,
// and which codes a recipe's prefixes and ranges take in.
package codes

import (
	"maps"
	"slices"
	"strings"
)

// System is a code system's name: one of the constants, or any other text,
// usually a URI.
type System string

// The systems with rules of their own. ICD10 stands for any of its three editions.
const (
	ICD9     System = "icd9"
	ICD9Proc System = "icd9proc"
	ICD10    System = "icd10"
	ICD10WHO System = "icd10who"
	ICD10CM  System = "icd10cm"
	ICD10GM  System = "icd10gm"
	ICD10PCS System = "icd10pcs"
	OPS      System = "ops"
	CPT      System = "cpt"
	SNOMED   System = "snomed"
	RxNorm   System = "rxnorm"
	ATC      System = "atc"
	NDC      System = "ndc"
	LOINC    System = "loinc"
	OMOP     System = "omop"
)

// Two sorts of data have no codes, but an input may have or lack them as it may a
// system.
const (
	// Name is medications by name.
	Name  System = "medication_name"
	Notes System = "notes"
)

// Kind is a kind of data.
type Kind uint8

// The kinds. A system that is not built in, or that codes everything, is Other.
const (
	Other Kind = iota
	Diagnoses
	Procedures
	Medications
	Laboratory
	Text
)

func (k Kind) String() string {
	return [...]string{"other codes", "diagnoses", "procedures", "medications", "laboratory results", "notes"}[k]
}

// rules is what is known of a system.
type rules struct {
	kind Kind
	// prefix makes a recipe's code take in every code that begins with it.
	prefix bool
	// example is a well-formed code, for messages.
	example string
	// aliases are spellings, URIs and OIDs, separated by spaces.
	aliases string
}

var builtIn = map[System]rules{
	ICD9: {Diagnoses, true, "714.0", "icd9cm icd9dx icd9diag icd09 icd09cm http://hl7.org/fhir/sid/icd-9-cm " +
		"http://hl7.org/fhir/sid/icd-9-cm/diagnosis http://hl7.org/fhir/sid/icd-9 http://terminology.hl7.org/CodeSystem/icd9cm " +
		"2.16.840.1.113883.6.103 2.16.840.1.113883.6.2 2.16.840.1.113883.6.42"},
	ICD9Proc: {Procedures, true, "81.54", "icd9pcs icd9px icd9cmproc icd9procedure http://hl7.org/fhir/sid/icd-9-cm/procedure 2.16.840.1.113883.6.104"},
	ICD10:    {Diagnoses, true, "M05.9", "icd10dx"},
	ICD10WHO: {Diagnoses, true, "M05.9", "http://hl7.org/fhir/sid/icd-10 2.16.840.1.113883.6.3"},
	ICD10CM:  {Diagnoses, true, "M05.9", "http://hl7.org/fhir/sid/icd-10-cm 2.16.840.1.113883.6.90"},
	ICD10GM: {Diagnoses, true, "M05.9", "http://fhir.de/CodeSystem/bfarm/icd-10-gm http://fhir.de/CodeSystem/dimdi/icd-10-gm " +
		"http://hl7.org/fhir/sid/icd-10-de 1.2.276.0.76.5.311 1.2.276.0.76.5.318 1.2.276.0.76.5.384 1.2.276.0.76.5.409 " +
		"1.2.276.0.76.5.417 1.2.276.0.76.5.424 1.2.276.0.76.5.477"},
	ICD10PCS: {Procedures, true, "0SRC0J9", "http://www.cms.gov/Medicare/Coding/ICD10 http://hl7.org/fhir/sid/icd-10-pcs 2.16.840.1.113883.6.4"},
	OPS: {Procedures, true, "5-820.00", "http://fhir.de/CodeSystem/bfarm/ops http://fhir.de/CodeSystem/dimdi/ops " +
		"1.2.276.0.76.5.303 1.2.276.0.76.5.410 1.2.276.0.76.5.472 1.2.276.0.76.5.478"},
	CPT:    {Procedures, false, "99213", "cpt4 http://www.ama-assn.org/go/cpt 2.16.840.1.113883.6.12"},
	SNOMED: {Diagnoses, false, "69896004", "snomedct snomedctus sct http://snomed.info/sct 2.16.840.1.113883.6.96"},
	RxNorm: {Medications, false, "1191", "rxcui http://www.nlm.nih.gov/research/umls/rxnorm 2.16.840.1.113883.6.88"},
	ATC: {Medications, true, "L04AX03", "whoatc http://www.whocc.no/atc http://fhir.de/CodeSystem/bfarm/atc " +
		"http://fhir.de/CodeSystem/dimdi/atc 2.16.840.1.113883.6.73"},
	NDC:   {Medications, false, "0002-1433-80", "http://hl7.org/fhir/sid/ndc 2.16.840.1.113883.6.69"},
	LOINC: {Laboratory, false, "4548-4", "lnc http://loinc.org 2.16.840.1.113883.6.1"},
	OMOP:  {Other, false, "80809", "omopconcept omopconceptid"},
	Name:  {kind: Medications},
	Notes: {kind: Text},
}

var spellings = func() map[string]System {
	all := map[string]System{}
	for system, r := range builtIn {
		for _, alias := range append(strings.Fields(r.aliases), string(system)) {
			all[alias] = system
			all[string(fold(nil, alias))] = system
		}
	}
	return all
}()

// fold appends name in lower case, less its scheme and punctuation. Points
// stay in an OID, where they matter.
func fold(dst []byte, name string) []byte {
	for _, scheme := range [...]string{"urn:oid:", "http://", "https://"} {
		if len(name) > len(scheme) && strings.EqualFold(name[:len(scheme)], scheme) {
			name = name[len(scheme):]
		}
	}
	for i := range len(name) {
		switch c := name[i]; {
		case isLetter(c):
			dst = append(dst, c|0x20)
		case isDigit(c), c >= 0x80, c == '.' && isDigit(name[0]):
			dst = append(dst, c)
		}
	}
	return dst
}

// ParseSystem returns the system that a name, URI or OID stands for. One that
// is not built in keeps its text.
func ParseSystem(name string) System {
	if system, ok := spellings[name]; ok {
		return system
	}
	name = strings.TrimSpace(name)
	var buf [96]byte
	if system, ok := spellings[string(fold(buf[:0], name))]; ok {
		return system
	}
	return System(name)
}

// Names lists the built-in systems.
func Names() []string {
	var names []string
	for _, system := range slices.Sorted(maps.Keys(builtIn)) {
		if system.Named() {
			names = append(names, string(system))
		}
	}
	return names
}

// BuiltIn reports whether s is one of the constants.
func (s System) BuiltIn() bool { return builtIn[s] != rules{} }

// Named reports whether a recipe may use s: it is a built-in system of codes, or a URI.
func (s System) Named() bool {
	return builtIn[s].example != "" || strings.IndexByte(string(s), ':') > 0 && !strings.ContainsAny(string(s), " \t\r\n")
}

// Kind returns the kind of data that s usually codes.
func (s System) Kind() Kind { return builtIn[s].kind }

// General reports whether s may code data of any kind.
func (s System) General() bool { return s == SNOMED || s.Kind() == Other }

// Lasts reports whether an event of s runs from its date to its end. Only a
// medication does, which a general system may code too.
func (s System) Lasts() bool { return s.Kind() == Medications || s.General() }

// Covers lists the systems whose events a recipe's s reads. An edition of
// ICD-10 reads events that name no edition, but not those of another.
func (s System) Covers() []System {
	switch s {
	case ICD10:
		return []System{ICD10, ICD10WHO, ICD10CM, ICD10GM}
	case ICD10WHO, ICD10CM, ICD10GM:
		return []System{s, ICD10}
	}
	return []System{s}
}

func (s System) isICD10() bool { return s == ICD10 || s == ICD10WHO || s == ICD10CM || s == ICD10GM }

func isDigit(c byte) bool  { return c-'0' <= 9 }
func isLetter(c byte) bool { return c|0x20-'a' < 26 }
