package records_test

import (
	"testing"

	"github.com/accrual/accrual/internal/records"
)

func TestMappedExport(t *testing.T) {
	r := record(t, everything("age", "sex", "site"), "mapping.yaml", `
patients:
  files: people.csv
  columns: {id: mrn, sex: gender, death_date: dod, site: clinic}
  values:
    sex: {1: male, 2: female}
    age: {999: ""}
    death_date: {"9999-*": ""}
    site: {007: north}
visits: {files: stays, columns: {id: stay, patient_id: mrn, date: admitted}}
events:
  - files: ["dx_20*.csv", dx_old]
    columns: {patient_id: mrn, system: version, code: name}
    values: {system: {9: icd9, 10: icd10}}
    unless: {status: [deleted, "rule*"]}
  - files: facts
    where: {type: lab}
    columns: {patient_id: mrn, code: item}
    prefixes: {"L:": loinc}
    system: urn:local:lab
    values: {value: {pos*: 1}}
  - files: facts
    where: {type: drug}
    kind: medication
    system: urn:local:drug
    columns: {patient_id: mrn, code: item, name: value, end_date: until}
notes: {files: facts, where: {type: note}, columns: {patient_id: mrn, text: value}}
`, "people.csv", "MRN,Gender,Age,DOD,Clinic\na,1,999,9999-12-31,007\nb,2,61,2020-01-02,7\n",
		"stays.csv", "stay,mrn,admitted\ns,a,2020-01-02\n",
		"dx_2019.csv", "mrn,version,name,status,date\na,9,714.0,,2019\na,9,250,Rule out,2019\n",
		"dx_2020.csv", "mrn,version,name,status,date\nb,10,M05.9,final,2020\n", "dx_old.tsv", "mrn\tversion\tname\tstatus\tdate\nb\t9\t038\t\t1999\n",
		"facts.csv", "mrn,type,item,value,date,until\na,LAB,L:4548-4,6.5,2020,\na,lab,RF,Positive,2020,\nb,drug,77,Aspirin,2020,2019\nb,note,,Well,2020,\nb,bill,,,2020,\n")
	r.has(t, "a |male|north", "b age=61 died=2020-01-02 |female|7", "a visit=s 2020-01-02",
		"a [{icd9 714.0}] 2019", "b [{icd10 M05.9}] 2020", "b [{icd9 038}] 1999",
		"a [{loinc 4548-4}] 2020 value=6.5", "a [{urn:local:lab RF}] 2020 value=1", "b [{urn:local:drug 77}] name=Aspirin 2020", "b 2020 note=Well")
	warns(t, r.account, "dx_2019.csv:3: skipped 2 rows that the mapping's filters leave out", "facts.csv:4: ignored the end of 1 event")
}

func TestI2B2CountsAFactOnceWhateverItsModifiers(t *testing.T) {
	needs := everything("sex")
	needs.Visits = false
	r := record(t, needs, "patient_dimension.csv", "patient_num,sex_cd,vital_status_cd\n1,F,ZL\n2,DEM|SEX:m,N\n",
		"observation_fact.csv", "patient_num,concept_cd,start_date,modifier_cd,instance_num,tval_char,nval_num,units_cd,observation_blob\n"+
			"1,LOINC:4548-4,2020,RANGE:HIGH,1,E,5.6,%,\n1,ICD9:714.0,2020,DX:PRIMARY,1,,,,\n1,LOINC:4548-4,2020,@,1,G,14,%,\n"+
			"1,ICD9:714.0,2020,DX:BILLING,1,,,,\n1,ICD9:714.0,2020,DX:BILLING,2,,,,\n2,ICD9:81.54,2020,@,1,,,@,\n2,LAB:7,2020,@,1,Absent,,,\n"+
			"2,NOTE:1,2020,@,1,,,,Well\n2,DEM|AGE:40,2020,@,1,,,,\n")
	r.has(t, "1 deceased=true female", "2 male", "1 [{ LOINC:4548-4}] 2020 value=14 %", "2 [{icd9proc 81.54}] 2020", "2 [{urn:i2b2:lab 7}] 2020",
		"1 [{icd9 714.0}] 2020", "1 [{icd9 714.0}] 2020", "2 2020 note=Well")
	warns(t, r.account, "observation_fact.csv:4: took the limit", "observation_fact.csv:8: took no value", "observation_fact.csv:10: skipped 1 row that the mapping's",
		"observation_fact.csv:2: skipped 2 rows of an event that was already read")
}

func TestMappingErrorsGiveTheLine(t *testing.T) {
	with := func(text string) []string {
		return []string{"p.csv", "id,sex\na,3\n", "e.csv", "patient_id,code\n", "mapping.yaml", text}
	}
	const patients = "patients: {files: p}\n"
	fails(t, records.Needs{Systems: []string{"icd10"}}, map[string][]string{
		"mapping.yaml:1: the mapping has no patients":                      with(""),
		`mapping.yaml:2: unknown key "event" (did you mean "events"?)`:     with(patients + "event: {}"),
		"mapping.yaml:2: not valid YAML":                                   with(patients + "events: {files: e"),
		"mapping.yaml:3: an entry of events has no files":                  with(patients + "events:\n  - system: icd10"),
		`mapping.yaml:3: no table of . fits "x*"; it has "e", "p"`:         with(patients + "events:\n  files: [e, x*]"),
		`mapping.yaml:4: e.csv:1: no column "day"`:                         with(patients + "events:\n  files: e\n  columns: {date: day}"),
		`mapping.yaml:4: e.csv:1: no column "status"`:                      with(patients + "events:\n  files: e\n  where: {status: final}"),
		`mapping.yaml:4: events have no column "dat" (did you mean "date"`: with(patients + "events:\n  files: e\n  columns: {dat: day}"),
		`mapping.yaml:4: "icd1O" is not a code system`:                     with(patients + "events:\n  files: e\n  system: icd1O"),
		"mapping.yaml:2: kind must be":                                     with(patients + "events: {files: e, kind: pill}"),
		"mapping.yaml:3: * begins an alias":                                with(patients + "events:\n  files: *.csv"),
		`mapping.yaml:1: patients have no column "deathdate"`:              with("patients: {files: p, columns: {deathdate: x}}"),
		`e.csv:1: no column "system"`:                                      with(patients + "events: {files: e}"),
	})
}
