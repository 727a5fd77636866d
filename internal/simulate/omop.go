package simulate

import (
	"time"

	"github.com/accrual/accrual/internal/simulate/chart"
	"github.com/accrual/accrual/internal/simulate/scenario"
	"github.com/accrual/accrual/internal/simulate/tables"
)

// The columns of OMOP CDM 5.4. The standard concepts in them are 32817 (EHR),
// 9202 (outpatient visit), 32678 (UTF-8), 4180186 (English) and 756265 (CDM 5.4).
const (
	personColumns = `person_id:int gender_concept_id:int year_of_birth:int month_of_birth:int day_of_birth:int
		birth_datetime:datetime= race_concept_id:int=0 ethnicity_concept_id:int=0 location_id:int= provider_id:int=
		care_site_id:int= person_source_value= gender_source_value gender_source_concept_id:int=0 race_source_value=
		race_source_concept_id:int=0 ethnicity_source_value= ethnicity_source_concept_id:int=0`
	deathColumns = `person_id:int death_date:date death_datetime:datetime= death_type_concept_id:int=32817
		cause_concept_id:int= cause_source_value= cause_source_concept_id:int=`
	periodColumns = `observation_period_id:int person_id:int observation_period_start_date:date
		observation_period_end_date:date period_type_concept_id:int=32817`
	observationColumns = `observation_id:int person_id:int observation_concept_id:int=0 observation_date:date
		observation_datetime:datetime= observation_type_concept_id:int=32817 value_as_number:number= value_as_string
		value_as_concept_id:int= qualifier_concept_id:int= unit_concept_id:int= provider_id:int= visit_occurrence_id:int=
		visit_detail_id:int= observation_source_value observation_source_concept_id:int=0 unit_source_value=
		qualifier_source_value= value_source_value= observation_event_id:int= obs_event_field_concept_id:int=`
	visitColumns = `visit_occurrence_id:int person_id:int visit_concept_id:int=9202 visit_start_date:date
		visit_start_datetime:datetime visit_end_date:date visit_end_datetime:datetime= visit_type_concept_id:int=32817
		provider_id:int= care_site_id:int= visit_source_value visit_source_concept_id:int=0 admitted_from_concept_id:int=
		admitted_from_source_value= discharged_to_concept_id:int= discharged_to_source_value= preceding_visit_occurrence_id:int=`
	conditionColumns = `condition_occurrence_id:int person_id:int condition_concept_id:int=0 condition_start_date:date
		condition_start_datetime:datetime= condition_end_date:date= condition_end_datetime:datetime=
		condition_type_concept_id:int=32817 condition_status_concept_id:int= stop_reason= provider_id:int=
		visit_occurrence_id:int visit_detail_id:int= condition_source_value condition_source_concept_id:int
		condition_status_source_value=`
	procedureColumns = `procedure_occurrence_id:int person_id:int procedure_concept_id:int=0 procedure_date:date
		procedure_datetime:datetime= procedure_end_date:date= procedure_end_datetime:datetime=
		procedure_type_concept_id:int=32817 modifier_concept_id:int= quantity:int= provider_id:int= visit_occurrence_id:int
		visit_detail_id:int= procedure_source_value procedure_source_concept_id:int modifier_source_value=`
	drugColumns = `drug_exposure_id:int person_id:int drug_concept_id:int=0 drug_exposure_start_date:date
		drug_exposure_start_datetime:datetime= drug_exposure_end_date:date drug_exposure_end_datetime:datetime=
		verbatim_end_date:date= drug_type_concept_id:int=32817 stop_reason= refills:int= quantity:number= days_supply:int
		sig= route_concept_id:int= lot_number= provider_id:int= visit_occurrence_id:int= visit_detail_id:int=
		drug_source_value drug_source_concept_id:int route_source_value= dose_unit_source_value=`
	measurementColumns = `measurement_id:int person_id:int measurement_concept_id:int=0 measurement_date:date
		measurement_datetime:datetime measurement_time= measurement_type_concept_id:int=32817 operator_concept_id:int=
		value_as_number:number value_as_concept_id:int= unit_concept_id:int=0 range_low:number= range_high:number=
		provider_id:int= visit_occurrence_id:int visit_detail_id:int= measurement_source_value
		measurement_source_concept_id:int unit_source_value unit_source_concept_id:int= value_source_value=
		measurement_event_id:int= meas_event_field_concept_id:int=`
	noteColumns = `note_id:int person_id:int note_date:date note_datetime:datetime= note_type_concept_id:int=32817
		note_class_concept_id:int=0 note_title note_text encoding_concept_id:int=32678 language_concept_id:int=4180186
		provider_id:int= visit_occurrence_id:int visit_detail_id:int= note_source_value= note_event_id:int=
		note_event_field_concept_id:int=`
	conceptColumns = `concept_id:int concept_name domain_id vocabulary_id concept_class_id standard_concept= concept_code
		valid_start_date:date valid_end_date:date invalid_reason=`
	sourceColumns = `cdm_source_name cdm_source_abbreviation cdm_holder source_description source_documentation_reference=
		cdm_etl_reference= source_release_date:date cdm_release_date:date cdm_version cdm_version_concept_id:int=756265
		vocabulary_version`
)

const (
	maleConcept, femaleConcept = 8507, 8532
	// firstLocalConcept begins the ids that OMOP leaves to each site.
	firstLocalConcept = 2_000_000_001
)

func conceptID(c *scenario.Concept) tables.Cell {
	if c == nil {
		return tables.Int(0)
	}
	return tables.Int(firstLocalConcept + c.Index)
}

func layOMOP(f *folder) {
	omopPatients(f)
	omopEvents(f)
	omopVocabulary(f)
	f.table("visit_occurrence", visitColumns, func(t *tables.Table, b *chart.Batch) {
		for _, v := range b.Visits {
			t.Write(tables.Int(v.ID), tables.Int(v.Patient), day(v.Day), tables.Time(v.Day.At(v.Second)), day(v.Day), tables.Text(v.Clinic))
		}
	})
	if !f.NoNotes {
		f.table("note", noteColumns, func(t *tables.Table, b *chart.Batch) {
			for _, n := range b.Notes {
				t.Write(tables.Int(n.ID), tables.Int(n.Patient), day(n.Day), tables.Text(n.Clinic), tables.Text(n.Text), tables.Int(n.ID))
			}
		})
	}
}

func omopPatients(f *folder) {
	each := func(name, columns string, row func(t *tables.Table, id tables.Cell, p *chart.Patient)) {
		f.table(name, columns, func(t *tables.Table, b *chart.Batch) {
			for i := range b.Patients {
				row(t, tables.Int(b.Patients[i].ID), &b.Patients[i])
			}
		})
	}
	each("person", personColumns, func(t *tables.Table, id tables.Cell, p *chart.Patient) {
		gender := maleConcept
		if p.Female {
			gender = femaleConcept
		}
		year, month, d := p.Birth.At(0).Date()
		t.Write(id, tables.Int(gender), tables.Int(year), tables.Int(month), tables.Int(d), tables.Text(p.Sex()))
	})
	each("death", deathColumns, func(t *tables.Table, id tables.Cell, p *chart.Patient) {
		if p.Death != chart.Never {
			t.Write(id, day(p.Death))
		}
	})
	each("observation_period", periodColumns, func(t *tables.Table, id tables.Cell, p *chart.Patient) {
		t.Write(id, id, day(p.First), day(p.Last))
	})
	each("observation", observationColumns, func(t *tables.Table, id tables.Cell, p *chart.Patient) {
		t.Write(id, id, day(p.First), tables.Text(p.Language), tables.Text("language"))
	})
}

func omopEvents(f *folder) {
	coded := func(t *tables.Table, id int64, e *chart.Event) {
		t.Write(tables.Int(id), tables.Int(e.Patient), day(e.Day), tables.Int(e.Visit), tables.Text(e.Concept.Code), conceptID(e.Concept))
	}
	f.table("condition_occurrence", conditionColumns, eventsOf(chart.Diagnosis, coded))
	f.table("procedure_occurrence", procedureColumns, eventsOf(chart.Procedure, coded))
	f.table("drug_exposure", drugColumns, eventsOf(chart.Medication, func(t *tables.Table, id int64, e *chart.Event) {
		t.Write(tables.Int(id), tables.Int(e.Patient), day(e.Day), day(e.End), tables.Int(int(e.End-e.Day)+1), tables.Text(e.Name), conceptID(e.Concept))
	}))
	f.table("measurement", measurementColumns, eventsOf(chart.Result, func(t *tables.Table, id int64, e *chart.Event) {
		t.Write(tables.Int(id), tables.Int(e.Patient), day(e.Day), tables.Time(e.Day.At(e.Second)), tables.Number(e.Value),
			tables.Int(e.Visit), tables.Text(e.Concept.Code), conceptID(e.Concept), tables.Text(e.Concept.Unit))
	}))
}

func omopVocabulary(f *folder) {
	f.table("concept", conceptColumns, once(func(t *tables.Table) {
		until := tables.Time(time.Date(2099, 12, 31, 0, 0, 0, 0, time.UTC))
		for _, c := range f.Scenario.Concepts {
			s := &systems[c.System]
			t.Write(conceptID(c), tables.Text(c.Title), tables.Text(s.domain), tables.Text(s.vocabulary), tables.Text(s.class), tables.Text(c.Code), day(0), until)
		}
	}))
	f.table("cdm_source", sourceColumns, once(func(t *tables.Table) {
		t.Write(tables.Text("Simulated hospital "+f.Hospital.Name), tables.Text("simulated"), tables.Text("Accrual"),
			tables.Text("Simulated records. No real person is in them."), day(f.End()), day(f.End()), tables.Text("5.4"), tables.Text("local"))
	}))
}
