package records_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/accrual/accrual/internal/records"
)

// vocabulary is as Athena ships it, with quotes that mean nothing.
const vocabulary = "concept_id\tconcept_name\tvocabulary_id\tconcept_code\n" +
	"0\tNo matching concept\tNone\tNo matching concept\n" +
	"1\t\"Rheumatoid\" arthritis\tSNOMED\t69896004\n2\t\"Seropositive RA\tICD10CM\tM05.9\n3\tResistant infection\tICD9CM\tV09\n" +
	"4\tmethotrexate 2.5 MG\tRxNorm\t105585\n5\tTrexall\tNDC\t51285036601\n6\tHbA1c\tLOINC\t4548-4\n7\tpercent\tUCUM\t%\n" +
	"8\tLocal\tour list\t12345\n9\tKorean\tRace\t2.11\n"

const (
	conditions = "PERSON_ID,CONDITION_CONCEPT_ID,CONDITION_START_DATE,CONDITION_SOURCE_VALUE,CONDITION_SOURCE_CONCEPT_ID\n"
	drugs      = "person_id,drug_concept_id,drug_exposure_start_date,drug_exposure_end_date,days_supply,drug_source_value,drug_source_concept_id\n"
)

func TestOMOPCodings(t *testing.T) {
	// The same table as a database exports it.
	commas := strings.NewReplacer("\t", ",", `"`, "").Replace(vocabulary)
	for _, concepts := range []string{vocabulary, commas} {
		r := record(t, records.Needs{Fields: []string{"race"}, Systems: []string{"icd10", "icd9"}},
			"PERSON.csv", "PERSON_ID,RACE_CONCEPT_ID\n-5779522865065417426,9\n", "DEATH.csv", "person_id\n", "CONCEPT.csv", concepts,
			"CONDITION_OCCURRENCE.csv", conditions+strings.ReplaceAll("@,1,2110-01-02,x,2\n@,1.0,2020,69896004,1\n@,0,2020,V09,3\n@,0,2020,12345,8\n"+
				"@,1,2020,7140  ,99\n@,1,2020,V09,0\n@,0,2020,E870,\n@,0,2020,ICD10:E870,\n@,77,2020,sore,0\n@,0,2020,sore,0\n@,0,2020,,0\n", "@", "-5779522865065417426"),
			"observation.csv", "person_id,observation_concept_id,observation_date,observation_source_value\n-5779522865065417426,0,2020,Z85.3\n")
		for i := range r.lines {
			r.lines[i] = strings.TrimPrefix(r.lines[i], "-5779522865065417426 ")
		}
		r.has(t, "Korean", "[{icd10cm M05.9} {snomed 69896004} {omop 1}] 2110-01-02", "[{snomed 69896004} {omop 1}] 2020", "[{icd9 V09}] 2020",
			"[{urn:omop:our_list 12345}] 2020", "[{icd9 7140} {snomed 69896004} {omop 1}] 2020", "[{snomed 69896004} {omop 1}] 2020",
			"[{ E870}] 2020", "[{icd10 ICD10:E870}] 2020", "[{omop 77}] 2020", "[{ sore}] 2020", "2020", "[{icd10 Z85.3}] 2020")
		warns(t, r.account, "CONDITION_OCCURRENCE.csv:6: took the code system of 2 events from the shape",
			"CONDITION_OCCURRENCE.csv:7: did not read the source value of 2 events, a V or E code",
			"CONDITION_OCCURRENCE.csv:10: read 1 event by concept id alone",
			"CONDITION_OCCURRENCE.csv:8: did not count 2 events with no system", "CONDITION_OCCURRENCE.csv:12: did not count 1 event with no code")
	}
}

func TestOMOPCountsASplitRecordsSourceCodeOnce(t *testing.T) {
	// Two records of 2020 became two rows each, in two tables. Those of 2021 and 2022 have a row each.
	r := record(t, records.Needs{Systems: []string{"icd10"}}, "person.csv", "person_id\n1\n", "death.csv", "person_id\n", "concept.csv", vocabulary,
		"condition_occurrence.csv", conditions+"1,1,2020,M05.9,2\n1,1,2021,M05.9,2\n1,8,2020,M05.9,2\n1,1,2020,M05.9,2\n1,8,2022,M05.9,2\n",
		"observation.csv", "person_id,observation_concept_id,observation_date,observation_source_value,observation_source_concept_id\n1,8,2020,M05.9,2\n")
	source, _ := r.count(t, "icd10", "M05")
	if standard, _ := r.count(t, "omop", "1"); source != 4 || standard != 3 {
		t.Errorf("got %d and %d", source, standard)
	}
	warns(t, r.account, "condition_occurrence.csv:4: counted only the standard concept of 2 rows")
}

func TestOMOPSourceValueShapes(t *testing.T) {
	for table, systems := range map[string]map[string]string{
		"condition_occurrence condition condition_start": {
			"icd9": "0389 38.9 714.0 25000 E870.0 E9342 E950", "icd10": "M059 m05.9 E11 E119 E1122 E039 E87.0 C4A.0 V270XXA S066X0A M05.9_V",
			"": "V09 V09.0 V4987 E870 E8798 E030 38 69896004 AF",
		},
		"procedure_occurrence procedure procedure": {
			"icd9proc": "81.54", "icd10pcs": "0SRC0J9", "ops": "5-820.00", "icd10": "Z51.11 Z5111", "": "8154 99213 250 J1100 V58.11 1234567 B548ZZA",
		},
		"drug_exposure drug drug_exposure_start": {"ndc": "00002751001 0002-1433-80", "atc": "L04AX03", "": "714 25000 308182 J1100"},
		"measurement measurement measurement":    {"loinc": "4548-4 2160-0", "icd9": "790.29", "icd10": "R76.8", "": "4548-5 B12 A1C 50912"},
	} {
		names := strings.Fields(table)
		for want, values := range systems {
			rows := fmt.Sprintf("person_id,%s_concept_id,%[1]s_source_value,%s_date\n", names[1], names[2])
			for value := range strings.FieldsSeq(values) {
				rows += "1,0," + strings.ReplaceAll(value, "_", " ") + ",2020\n"
			}
			r := record(t, records.Needs{AllCodes: true}, "person.csv", "person_id\n1\n", names[0]+".csv", rows)
			for i, value := range strings.Fields(values) {
				got := ""
				if codings := r.concepts[r.events[i].Concept].Codings; len(codings) > 0 {
					got = codings[0].System
				}
				if got != want {
					t.Errorf("%s in %s is %q, want %q", value, names[0], got, want)
				}
			}
		}
	}
}

func TestOMOPPatients(t *testing.T) {
	needs := records.Needs{Fields: []string{"age", "sex", "race", "ethnicity", "language", "care_site_id"}, Numbers: []string{"age", "care_site_id"}}
	r := record(t, needs,
		"person.csv", "person_id,gender_concept_id,gender_source_value,year_of_birth,month_of_birth,day_of_birth,birth_datetime,race_concept_id,race_source_value,ethnicity_concept_id,care_site_id\n"+
			"1,8532,1,1950,3,4,,8527,W,38003564,7.0\n2,0,M,2095,,,,0,Other,0,\n3,0,2,1950,2,30,,0,,0,\n4,8551,,1950,,,1950-06-07 00:00:00,0,,0,\n5,0,,,,,,0,,0,\n",
		"concept.csv", vocabulary,
		"death.csv", "person_id,death_date,death_datetime\n1,2020-01-03,\n1,2020-01-02,\n2,,2116-07-05 08:05:00\n3,,\n9,2020-01-02,\n",
		"observation.csv", "person_id,observation_date,observation_source_value,value_as_string\n1,2021-01-01,Language,es\n1,2020-01-01,language,en\n2,2020-01-01,smoker,yes\n")
	r.has(t, "1 born=1950-03-04 died=2020-01-03 |female|White|Not Hispanic or Latino|es|7", "2 born=2095 died=2116-07-05 |male|Other|||",
		"3 born=1950-02 deceased=true |||||", "4 born=1950-06-07 |unknown||||", "5 |||||")
	warns(t, r.account, "death.csv:3: took the later date for 1 death", "person.csv:4: kept only the possible parts", "person.csv:4: left out the sex of 1 patient",
		"death.csv:6: skipped 1 death of patients who are not")
}

func TestOMOPDrugsResultsVisitsAndNotes(t *testing.T) {
	r := record(t, everything(), "person.csv", "person_id\n1\n", "concept.csv", vocabulary,
		"visit_occurrence.csv", "visit_occurrence_id,person_id,visit_start_date\n10.0,1.0,2020-01-02\n",
		"drug_exposure.csv", drugs+"1,4,2020-01-02,2020-02-01,5,51285036601,5\n1,0,2020-02-15,,30,Aspirin 81,0\n1,4,1992-01-02,,,METHOTREXATE,0\n"+
			"1,4,2020-01-02,2019-01-01,,,0\n1,88,2020-01-02,2020-01-02,,,0\n1,4,0001-01-01,2020-01-02,,,0\n",
		"measurement.csv", "person_id,measurement_concept_id,measurement_date,measurement_datetime,operator_concept_id,value_as_number,value_as_concept_id,unit_concept_id,unit_source_value\n"+
			"1,6,2020-01-02,2020-01-02 00:01:00,,6.5,0,7,pct\n1,6,,2020-01-03 00:00:00,4171756,20,,0,mmol/mol\n1,6,2020-01-02,,,,9191,,\n",
		"observation.csv", "person_id,observation_concept_id,observation_date,observation_source_value\n1,0,2020-01-02,language\n1,1,2020-01-02,\n",
		"device_exposure.csv", "person_id,device_concept_id,device_exposure_start_date\n1,8,2020-01-02\n",
		"note.csv", "person_id,note_date,note_text\n1,2020-01-02,No fever\n")
	const mtx, a1c = "1 [{rxnorm 105585} {omop 4}] name=methotrexate 2.5 MG ", "1 [{loinc 4548-4} {omop 6}] "
	r.has(t, "1", "1 visit=10 2020-01-02",
		"1 [{ndc 51285036601} {rxnorm 105585} {omop 4}] name=methotrexate 2.5 MG; Trexall 2020-01-02 end=2020-02-01",
		"1 name=Aspirin 81 2020-02-15 end=2020-03-15", mtx+"1992-01-02 end=never", mtx+"2020-01-02",
		"1 [{omop 88}] 2020-01-02 end=2020-01-02", mtx+"end=2020-01-02",
		a1c+"2020-01-02 second=60 value=6.5 %", a1c+"2020-01-03 value=20 mmol/mol", a1c+"2020-01-02",
		"1 [{snomed 69896004} {omop 1}] 2020-01-02", "1 [{urn:omop:our_list 12345} {omop 8}] 2020-01-02", "1 2020-01-02 note=No fever")
	warns(t, r.account, ". has no table death", "drug_exposure.csv:4: took 1 medication with no end", "drug_exposure.csv:5: ignored the end of 1 event",
		"drug_exposure.csv:6: read 1 event by concept id alone", "drug_exposure.csv:6: found no name for 1 event", "drug_exposure.csv:7: took 1 date before the year 1000",
		"measurement.csv:3: took the limit", "measurement.csv:4: took no value from 1 result")
	var kinds []string
	for _, c := range r.concepts {
		kinds = append(kinds, c.Kind.String())
	}
	if got := strings.Join(slices.Compact(kinds), ", "); got != "medications, laboratory results, other codes, procedures" {
		t.Errorf("the kinds are %s", got)
	}
}

func TestOMOPErrors(t *testing.T) {
	with := func(files ...string) []string {
		return append([]string{"person.csv", "person_id,language\n1,en\n", "visit_occurrence.csv", "visit_occurrence_id,person_id\n"}, files...)
	}
	fails(t, everything("language"), map[string][]string{
		`person.csv:1: no column "language", which the model reads, and no observation`:                   with("person.csv", "person_id\n1\n"),
		"person.csv:3: an earlier patient has the same id":                                                with("person.csv", "person_id,language\n1,en\n1,de\n"),
		". has no table visit_occurrence":                                                                 with()[:2],
		`condition_occurrence.csv:2: column "CONDITION_SOURCE_CONCEPT_ID": "4.48E+07" is not a whole num`: with("condition_occurrence.csv", conditions+"1,0,2020,,4.48E+07\n"),
		`condition_occurrence.csv:2: column "CONDITION_START_DATE": "03/04/2019" can be read as`:          with("condition_occurrence.csv", conditions+"1,0,03/04/2019,,\n"),
		`condition_occurrence.csv:1: no column "condition_start_date"`:                                    with("condition_occurrence.csv", "person_id,condition_concept_id\n"),
		"concept.csv:12: an earlier concept has the same id":                                              with("drug_exposure.csv", drugs+"1,1,2020,,,,\n", "concept.csv", vocabulary+"1\tx\tSNOMED\t1\n"),
		"note.csv:2: the note's date is not a date":                                                       with("note.csv", "person_id,note_date,note_text\n1,SECRET,x\n"),
	})
}

func TestOMOPCountsARepeatedRowOnce(t *testing.T) {
	for _, id := range []string{"7", "-5779522865065417426", "4000000000"} {
		// The same id with another concept or another patient is another row, and so is one with no id.
		rows := func(text string) string {
			return "condition_occurrence_id," + conditions + strings.ReplaceAll(text, "@", id)
		}
		r := record(t, records.Needs{Systems: []string{"omop"}}, "person.csv", "person_id\n1\n2\n", "death.csv", "person_id\n", "concept.csv", vocabulary,
			"condition_occurrence_1.csv", rows("@,1,1,2020,,\n@,1,8,2020,,\n,1,1,2020,,\n9,1,1,2020,,\n"),
			"condition_occurrence_2.csv", rows("@,1,8,2020,,\n@,1,1,2020,,\n@,2,1,2020,,\n,1,1,2020,,\n"))
		if len(r.events) != 6 {
			t.Errorf("id %s: got %q, want 6 events", id, r.lines)
		}
		warns(t, r.account, "condition_occurrence_2.csv:2: skipped 2 rows with the id and the values")
	}
}

func TestOMOPReportsStrayFiles(t *testing.T) {
	const one = "person_id\n1\n"
	r := record(t, records.Needs{}, "person.csv", one, "death.csv", "person_id\n", "person (2).csv", one, "condition_occurrence_old.csv", one, "observation_period.csv", one)
	warns(t, r.account, `.: did not read "person (2)"`, `.: did not read "condition_occurrence_old"`)
}

func TestOMOPTakesAnEmptyFileForAnEmptyTable(t *testing.T) {
	needs := records.Needs{Systems: []string{"icd10"}}
	r := record(t, needs, "person.csv", "person_id\n1\n", "death.csv", "", "observation.csv", "", "concept.csv", vocabulary,
		"condition_occurrence.csv", conditions+"1,0,2020,,2\n")
	r.has(t, "1", "1 [{icd10cm M05.9}] 2020")
	warns(t, r.account, "death.csv is empty", "observation.csv is empty")
	fails(t, needs, map[string][]string{"person.csv is empty": {"person.csv", ""}})
}
