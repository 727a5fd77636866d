package fhir

import (
	"bytes"
	"cmp"
	"math"

	"github.com/accrual/accrual/internal/codes"
	"github.com/accrual/accrual/internal/dates"
	"github.com/accrual/accrual/internal/records/intake"
	"github.com/accrual/accrual/internal/records/table"
)

// begin starts the extract of a resource that belongs to a patient.
func (r *reader) begin(res *resource, e *extract) {
	e.verdict = r.judge(res)
	var ok bool
	if e.owner, ok = r.ownerOf(res.subject); !ok {
		e.verdict = max(e.verdict, notAPatient)
	}
	if res.modifier != 0 {
		e.marks |= isModified
	}
}

// takeEvent reports whether the model reads events of this kind.
func (r *reader) takeEvent(kind codes.Kind) bool {
	if !r.wanted[kind] {
		return false
	}
	res := &r.resource
	var e extract
	r.begin(res, &e)
	for n := range r.each(res.contained) {
		switch string(r.field(n, "resourceType")) {
		case "Condition", "Procedure", "Observation", "MedicationRequest", "MedicationStatement", "MedicationAdministration", "MedicationDispense", "Immunization":
			e.marks |= holdsRecords
		}
	}
	r.fillEvent(kind, res, &e)
	r.shelveEvent(kind, res, &e)
	r.claimRecord(&e)
	return true
}

// fillEvent reads what an event is and when it happened.
func (r *reader) fillEvent(kind codes.Kind, res *resource, e *extract) {
	if e.verdict = max(e.verdict, r.certainty(kind, res.extension)); e.verdict != counts {
		return
	}
	if kind == codes.Medications {
		e.start, e.end = r.course(res)
		e.item = int64(r.describeDrug(res.code, res.reference, 0))
	} else {
		var when node
		if e.start, when = r.moment(res); kind == codes.Laboratory && r.in.Needs.Values {
			e.second = dates.Clock(r.text(when))
		}
		e.item = int64(r.describe(kind, res.code, r.result(res.quantity, e)))
		e.verdict = r.described[e.item].verdict
	}
	if e.start == 0 {
		e.encounter = r.follow("Encounter", cmp.Or(res.encounter, res.context))
	}
}

// shelveEvent keeps an event, and an Observation's components as further ones.
func (r *reader) shelveEvent(kind codes.Kind, res *resource, e *extract) {
	if kind != codes.Laboratory || e.verdict != counts || res.component == 0 {
		r.keepEvent(e)
		return
	}
	part, restated := *e, false
	for n := range r.each(res.component) {
		code := r.get(n, "code")
		restated = restated || bytes.Equal(r.raw(code), r.raw(res.code))
		part.item = int64(r.describe(kind, code, r.result(cmp.Or(r.get(n, "valueQuantity"), r.get(n, "valueInteger"), r.get(n, "valueString")), &part)))
		r.keepEvent(&part)
		part.marks |= isPart
	}
	if e.marks |= part.marks & isPart; !restated || e.marks&hasValue != 0 {
		r.keepEvent(e)
	}
}

func (r *reader) keepEvent(e *extract) {
	if e.verdict == counts {
		r.sum = mix(r.sum, uint64(r.described[e.item].sum)<<32|uint64(e.second))
		r.sum = mix(mix(r.sum, uint64(e.start)<<32|uint64(e.end)), math.Float64bits(e.value))
	}
	r.shelve(events, e)
}

// result puts a Quantity, an integer or a number written as text in e, and returns its unit.
func (r *reader) result(quantity node, e *extract) (unit []byte) {
	if e.value, e.marks = 0, e.marks&^(hasValue|isBound); quantity == 0 || !r.in.Needs.Values {
		return nil
	}
	if r.kind(quantity) == '"' {
		text := r.text(quantity)
		limit := bytes.TrimLeft(bytes.TrimSpace(text), "<>=≤≥ ")
		value, ok := table.ParseNumber(string(limit))
		if ok = ok && value-value == 0; ok {
			e.value, e.marks = value, e.marks|hasValue
		}
		if !ok || bytes.ContainsAny(text, "<>≤≥") {
			e.marks |= isBound
		}
		return nil
	}
	value := quantity
	if r.kind(quantity) == '{' {
		value = r.get(quantity, "value")
	}
	var ok bool
	if e.value, ok = r.number(value); !ok {
		return nil
	}
	if e.marks |= hasValue; r.get(quantity, "comparator") != 0 {
		e.marks |= isBound
	}
	code := r.get(quantity, "code")
	if system := r.field(quantity, "system"); code != 0 && (len(system) == 0 || bytes.HasSuffix(system, []byte("unitsofmeasure.org"))) {
		return r.words(code)
	}
	return r.words(cmp.Or(r.get(quantity, "unit"), code))
}

func (r *reader) replayEvents() error {
	return r.unshelve(events, func(e *extract) error {
		id, ok := r.admit(e)
		if !ok {
			return nil
		}
		d := &r.described[e.item]
		if d.number < 0 {
			if err := r.register(d, e.line); err != nil {
				return err
			}
		}
		if d.incomplete {
			r.count("event", "found no one Medication for %s, and used only what the event itself says", e.line)
		}
		if e.marks&(isBound|hasValue) == isBound {
			r.count("result", "took no value from %s with something other than a number", e.line)
		} else if e.marks&isBound != 0 {
			r.count("result", "took the bound as the value of %s such as <5", e.line)
		}
		if intake.EndsEarly(e.start, e.end) {
			e.start = e.end
		}
		return r.in.Event(id, intake.Event{
			Concept: d.number, Start: e.start, End: e.end, Second: e.second, HasValue: e.marks&hasValue != 0, Value: e.value,
		}, e.line)
	})
}
