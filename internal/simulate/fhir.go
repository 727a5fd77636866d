package simulate

import (
	"encoding/base64"
	"strconv"

	"github.com/accrual/accrual/internal/simulate/chart"
	"github.com/accrual/accrual/internal/simulate/scenario"
)

const (
	terminology = "http://terminology.hl7.org/CodeSystem/"
	// Of so many diagnoses, one is followed by a resource that was entered in error.
	erroneousEvery = 200
	// Of so many coded orders, one refers to a Medication.
	referenceEvery = 4
)

func layFHIR(f *folder) {
	f.ndjson("Patient.000", func(w *resources, b *chart.Batch) {
		for i := range b.Patients {
			w.patient(&b.Patients[i])
		}
	})
	f.ndjson("Encounter.000", func(w *resources, b *chart.Batch) {
		for i := range b.Visits {
			w.encounter(&b.Visits[i])
		}
	})
	f.ndjson("Condition.000", eventsOf(chart.Diagnosis, func(w *resources, id int64, e *chart.Event) {
		w.condition(2*id, e, false)
		if id%erroneousEvery == 0 {
			w.condition(2*id+1, e, true)
		}
	}))
	f.ndjson("Procedure.000", eventsOf(chart.Procedure, (*resources).procedure))
	f.ndjson("MedicationRequest.000", eventsOf(chart.Medication, (*resources).request))
	f.ndjson("Observation.000", eventsOf(chart.Result, (*resources).observation))
	f.ndjson("Medication.000", once(func(w *resources) {
		for _, c := range f.Scenario.Concepts {
			if c.System == scenario.RxNorm {
				w.begin("Medication", int64(c.Index)+1).raw(`,"status":"active","code":`).concept(c, c.Title).end()
			}
		}
	}))
	if !f.NoNotes {
		f.ndjson("DocumentReference.000", func(w *resources, b *chart.Batch) {
			for i := range b.Notes {
				w.document(&b.Notes[i])
			}
		})
	}
	f.ndjson("log", once(func(w *resources) {
		entry := func(event string) *resources {
			return w.raw(`{"exportId":"simulated","timestamp":"`, w.exported, `","eventId":"`, event, `","eventDetail":{`)
		}
		entry("kickoff").raw(`"exportUrl":"https://example.org/fhir/$export"}`).end()
		entry("status_complete").raw(`"transactionTime":"`, w.exported, `"}`).end()
	}))
}

func (w *resources) patient(p *chart.Patient) {
	w.begin("Patient", p.ID).raw(`,"identifier":[{"use":"usual","type":`).coding(terminology+"v2-0203", "MR", "Medical record number")
	w.raw(`,"system":"https://example.org/mrn","value":"`).integer(p.ID).raw(`"}],"active":true,"name":[{"use":"official","family":"Simulated","given":["Patient"]}]`)
	w.raw(`,"gender":"`, p.Sex(), `","birthDate":`).date(p.Birth)
	if p.Death != chart.Never {
		w.raw(`,"deceasedDateTime":`).date(p.Death)
	}
	w.raw(`,"communication":[{"language":{"coding":[{"system":"urn:ietf:bcp:47","code":`).text(p.Language).raw(`}]},"preferred":true}]`).end()
}

func (w *resources) encounter(v *chart.Visit) {
	w.begin("Encounter", v.ID).raw(`,"status":"finished","class":{"system":"` + terminology + `v3-ActCode","code":"AMB","display":"ambulatory"}`)
	w.raw(`,"type":[{"text":`).text(v.Clinic).raw(`}]`).reference("subject", "Patient", v.Patient)
	w.raw(`,"period":{"start":`).instant(v.Day, v.Second).raw(`,"end":`).instant(v.Day, v.Second+1800).raw(`}`).end()
}

func (w *resources) condition(id int64, e *chart.Event, erroneous bool) {
	w.begin("Condition", id)
	if erroneous { // Such a Condition must have no clinical status.
		w.raw(`,"verificationStatus":`).coding(terminology+"condition-ver-status", "entered-in-error", "Entered in Error")
	} else {
		w.raw(`,"clinicalStatus":`).coding(terminology+"condition-clinical", "active", "Active")
		w.raw(`,"verificationStatus":`).coding(terminology+"condition-ver-status", "confirmed", "Confirmed")
	}
	w.raw(`,"category":[`).coding(terminology+"condition-category", "encounter-diagnosis", "Encounter Diagnosis").raw(`]`)
	w.coded(e).raw(`,"recordedDate":`).date(e.Day).end()
}

func (w *resources) procedure(id int64, e *chart.Event) {
	w.begin("Procedure", id).raw(`,"status":"completed"`).coded(e).raw(`,"performedDateTime":`).date(e.Day).end()
}

func (w *resources) observation(id int64, e *chart.Event) {
	w.begin("Observation", id).raw(`,"status":"final","category":[`).coding(terminology+"observation-category", "laboratory", "Laboratory").raw(`]`)
	w.coded(e).raw(`,"effectiveDateTime":`).instant(e.Day, e.Second).raw(`,"valueQuantity":{"value":`)
	w.line = strconv.AppendFloat(w.line, e.Value, 'f', -1, 64)
	w.raw(`,"unit":`).text(e.Concept.Unit).raw(`,"system":"http://unitsofmeasure.org","code":`).text(e.Concept.Unit).raw(`}`).end()
}

func (w *resources) coded(e *chart.Event) *resources {
	return w.raw(`,"code":`).concept(e.Concept, e.Name).reference("subject", "Patient", e.Patient).reference("encounter", "Encounter", e.Visit)
}

func (w *resources) request(id int64, e *chart.Event) {
	status := "completed"
	if e.Ongoing {
		status = "active"
	}
	w.begin("MedicationRequest", id).raw(`,"status":"`, status, `","intent":"order","category":[`)
	w.coding(terminology+"medicationrequest-category", "community", "Community").raw(`]`)
	if e.Concept != nil && id%referenceEvery == 0 {
		w.reference("medicationReference", "Medication", int64(e.Concept.Index)+1)
	} else {
		w.raw(`,"medicationCodeableConcept":`).concept(e.Concept, e.Name)
	}
	w.reference("subject", "Patient", e.Patient).raw(`,"authoredOn":`).date(e.Day).raw(`,"dosageInstruction":[{"text":"Use as directed"}]`)
	w.raw(`,"dispenseRequest":{"validityPeriod":{"start":`).date(e.Day).raw(`,"end":`).date(e.End).raw(`}}`).end()
}

func (w *resources) document(n *chart.Note) {
	w.begin("DocumentReference", n.ID).raw(`,"status":"current","docStatus":"final","type":`).coding("http://loinc.org", "11506-3", "Progress note")
	w.raw(`,"category":[`).coding("http://hl7.org/fhir/us/core/CodeSystem/us-core-documentreference-category", "clinical-note", "Clinical Note").raw(`]`)
	w.reference("subject", "Patient", n.Patient).raw(`,"date":`).instant(n.Day, n.Second+1800)
	w.raw(`,"content":[{"attachment":{"contentType":"text/plain; charset=utf-8","data":"`)
	w.line = base64.StdEncoding.AppendEncode(w.line, []byte(n.Text))
	w.raw(`"}}],"context":{"encounter":[{"reference":"Encounter/`).integer(n.ID).raw(`"}]}`).end()
}
