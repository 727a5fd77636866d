package simulate

import (
	"github.com/accrual/accrual/internal/simulate/chart"
	"github.com/accrual/accrual/internal/simulate/scenario"
	"github.com/accrual/accrual/internal/simulate/tables"
)

// systems holds each format's name for a code system.
var systems = [...]struct{ plain, fhir, vocabulary, domain, class string }{
	scenario.ICD9:    {"icd9", "http://hl7.org/fhir/sid/icd-9-cm", "ICD9CM", "Condition", "ICD9CM code"},
	scenario.ICD10CM: {"icd10cm", "http://hl7.org/fhir/sid/icd-10-cm", "ICD10CM", "Condition", "ICD10 code"},
	scenario.RxNorm:  {"rxnorm", "http://www.nlm.nih.gov/research/umls/rxnorm", "RxNorm", "Drug", "Ingredient"},
	scenario.LOINC:   {"loinc", "http://loinc.org", "LOINC", "Measurement", "Lab Test"},
	scenario.CPT:     {"cpt", "http://www.ama-assn.org/go/cpt", "CPT4", "Procedure", "CPT4"},
}

func layPlain(f *folder) {
	f.table("patients", "id:int birth_date:date sex language death_date:date", func(t *tables.Table, b *chart.Batch) {
		for _, p := range b.Patients {
			t.Write(tables.Int(p.ID), day(p.Birth), tables.Text(p.Sex()), tables.Text(p.Language), day(p.Death))
		}
	})
	f.table("visits", "id:int patient_id:int date:date", func(t *tables.Table, b *chart.Batch) {
		for _, v := range b.Visits {
			t.Write(tables.Int(v.ID), tables.Int(v.Patient), day(v.Day))
		}
	})
	f.table("events", "patient_id:int system code name date:moment end_date:date ongoing:bool value:number unit", plainEvents)
	if !f.NoNotes {
		f.table("notes", "patient_id:int date:date text", func(t *tables.Table, b *chart.Batch) {
			for _, n := range b.Notes {
				t.Write(tables.Int(n.Patient), day(n.Day), tables.Text(n.Text))
			}
		})
	}
}

func plainEvents(t *tables.Table, b *chart.Batch) {
	for i := range b.Events {
		e := &b.Events[i]
		var system, code, end, ongoing, value, unit tables.Cell
		if e.Concept != nil {
			system, code = tables.Text(systems[e.Concept.System].plain), tables.Text(e.Concept.Code)
		}
		switch e.Kind {
		case chart.Medication:
			end, ongoing = day(e.End), tables.Bool(e.Ongoing)
		case chart.Result:
			value, unit = tables.Number(e.Value), tables.Text(e.Concept.Unit)
		}
		t.Write(tables.Int(e.Patient), system, code, tables.Text(e.Name), tables.Time(e.Day.At(e.Second)), end, ongoing, value, unit)
	}
}
