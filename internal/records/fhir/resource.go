package fhir

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/accrual/accrual/internal/codes"
)

// resource is the members that are read of any type. Where types have their own
// names for one thing, they share a field.
type resource struct {
	self, entry node

	resourceType, id, meta, identifier, contained, extension, modifier node
	subject, encounter, context                                        node
	status, verification, intent, doNotPerform                         node
	code, reference, quantity, component                               node
	// when and period tell when it happened, and recorded when it was written down.
	when, period, recorded   node
	dosage, dispense, supply node
	content                  node
}

// gather finds a resource's members in one pass.
func (d *document) gather(res *resource, self node) {
	*res = resource{self: self}
	for n := range d.children(self) {
		if d.kind(n) == 'n' {
			continue
		}
		switch string(d.key(n)) {
		case "resourceType":
			res.resourceType = n
		case "id":
			res.id = n
		case "meta":
			res.meta = n
		case "identifier":
			res.identifier = n
		case "contained":
			res.contained = n
		case "extension":
			res.extension = n
		case "modifierExtension":
			res.modifier = n
		case "subject", "patient":
			res.subject = n
		case "encounter":
			res.encounter = n
		case "context":
			res.context = n
		case "status":
			res.status = n
		case "verificationStatus", "docStatus":
			res.verification = n
		case "intent":
			res.intent = n
		case "doNotPerform":
			res.doNotPerform = n
		case "code", "medicationCodeableConcept", "vaccineCode":
			res.code = n
		case "medicationReference":
			res.reference = n
		case "valueQuantity", "valueInteger", "valueString":
			res.quantity = n
		case "component":
			res.component = n
		case "onsetDateTime", "performedDateTime", "effectiveDateTime", "effectiveInstant", "occurrenceDateTime", "whenHandedOver", "date":
			res.when = n
		case "onsetPeriod", "performedPeriod", "effectivePeriod", "period":
			res.period = n
		case "recordedDate", "issued", "authoredOn", "dateAsserted", "whenPrepared", "recorded":
			res.recorded = n
		case "dosageInstruction", "dosage":
			res.dosage = n
		case "dispenseRequest":
			res.dispense = n
		case "daysSupply":
			res.supply = n
		case "content", "presentedForm":
			res.content = n
		}
	}
}

// checkEvery is how many resources come between looks at the context.
const checkEvery = 1024

var errTooMany = errors.New("there are more than 2 billion resources: split the input")

// take keeps what the model needs of a resource.
func (r *reader) take(self, entry node) error {
	if r.fates, r.sum = append(r.fates, kept), 0; len(r.fates)%checkEvery == 0 {
		if len(r.fates) > math.MaxInt32-checkEvery {
			return errTooMany
		}
		if err := r.in.Flush(); err != nil {
			return err
		}
	}
	if self == 0 {
		r.takeDeletion(entry)
	} else {
		r.gather(&r.resource, self)
		r.resource.entry = entry
		r.dispatch(r.text(r.resource.resourceType))
	}
	if r.fault != nil {
		r.line = r.began
	}
	return r.fault
}

func (r *reader) dispatch(name []byte) {
	used := false
	switch string(name) {
	case "Bundle":
		if entries := r.get(r.resource.self, "entry"); entries != 0 {
			r.refuse(entries, errNoArray)
		}
		return
	case "Patient":
		r.takePatient()
		return
	case "Encounter":
		if used = r.in.Needs.Visits || r.dated; used {
			r.takeEncounter()
		}
	case "Condition":
		used = r.takeEvent(codes.Diagnoses)
	case "Procedure":
		used = r.takeEvent(codes.Procedures)
	case "Observation":
		used = r.takeEvent(codes.Laboratory)
	case "MedicationRequest", "MedicationStatement", "MedicationAdministration", "MedicationDispense", "Immunization":
		used = r.takeEvent(codes.Medications)
	case "Medication", "Substance":
		if used = r.wanted[codes.Medications]; used {
			r.takeMedication()
		}
	case "DocumentReference":
		if used = r.in.Notes; used {
			r.takeDocument()
		}
	case "DiagnosticReport":
		used = r.takeReport()
	case "Binary":
		if used = r.in.Notes; used {
			r.takeBinary()
		}
	}
	if !used {
		// Who is a patient must not depend on what the model reads.
		if text := r.field(r.resource.subject, "reference"); bytes.HasPrefix(text, []byte("urn:")) {
			r.ownerOf(r.resource.subject)
		}
		r.leave(name)
	}
}

// fail keeps the first fault. Reading stops once the resource is done.
func (r *reader) fail(err error) {
	if r.fault == nil {
		r.fault = err
	}
}

// refuse names a member that is at fault, and never its value.
func (r *reader) refuse(n node, cause error) {
	if r.fault != nil {
		return
	}
	var path []string
	at := r.resource.self
	if n < at || n >= r.tokens[at].next {
		at = r.resource.entry
	}
	for at != n {
		for child := range r.children(at) {
			if child <= n {
				at = child
			}
		}
		if key := r.key(at); len(key) > 0 {
			path = append(path, string(key))
		}
	}
	r.fail(fmt.Errorf("%s.%s %w", r.text(r.resource.resourceType), strings.Join(path, "."), cause))
}

var (
	errEncoding = errors.New("is not UTF-8: save the file in that encoding")
	errNoArray  = errors.New("is not an array")
	errNumber   = errors.New("is not a number")
)

// words returns text that is passed on, and so must be UTF-8.
func (r *reader) words(n node) []byte {
	text := r.text(n)
	if !utf8.Valid(text) {
		r.refuse(n, errEncoding)
	}
	return bytes.TrimSpace(text)
}

// number returns a decimal, and whether there is one.
func (r *reader) number(n node) (float64, bool) {
	if n == 0 {
		return 0, false
	}
	v, err := strconv.ParseFloat(string(r.text(n)), 64)
	if err != nil || v-v != 0 {
		r.refuse(n, errNumber)
		return 0, false
	}
	return v, true
}
