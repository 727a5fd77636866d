# The tables of an i2b2 star schema. Copy this file to mapping.yaml to add a site's own prefixes.
optional: [birth_date, death_date, vital_status_cd, sex_cd, language_cd, race_cd, end_date,
  modifier_cd, instance_num, encounter_num, provider_id, tval_char, nval_num, units_cd, observation_blob]

patients:
  files: patient_dimension
  columns:
    id: patient_num
    birth_date: birth_date
    death_date: death_date
    deceased: vital_status_cd
    sex: sex_cd
    language: language_cd
    race: race_cd
  values:
    sex: {"@": "", "DEM|SEX:f": female, "DEM|SEX:m": male, "DEM|SEX:*": unknown, "NI": unknown, "OT": other}
    # The first letter tells whether the patient died, and how exact the date is.
    deceased: {"@": "", "N*": false, "U*": "", "alive": false, "living": false, "deceased": true, "dead": true,
      "Y*": true, "M*": true, "X*": true, "R*": true, "T*": true, "S*": true, "Z*": true}

visits:
  files: visit_dimension
  columns: {id: encounter_num, patient_id: patient_num, date: start_date}

events:
  - files: "observation_fact*"
    where: {modifier_cd: ["@", ""]}
    unless: {concept_cd: ["NOTE:*", "DEM|*"]}
    columns: {patient_id: patient_num, code: concept_cd, date: start_date, end_date: end_date,
      value: nval_num, comparator: tval_char, unit: units_cd}
    values:
      comparator: {"@": "", E: "=", L: "<", LE: "<=", G: ">", GE: ">="}
      unit: {"@": ""}
    once_for: &fact [encounter_num, provider_id, start_date, instance_num]
    # A prefix that is a system's name, such as LOINC: or NDC:, needs no entry.
    prefixes: &prefixes
      "ICD9:??.*": icd9proc
      "ICD10:0??????": icd10pcs
      "ICD9:": icd9
      "ICD10:": icd10
      "LAB:": "urn:i2b2:lab"
      "VITAL:": "urn:i2b2:vital"
      "ADMINMED:": "urn:i2b2:adminmed"
      "HOMEMED:": "urn:i2b2:homemed"
  # A fact may have only rows with modifiers, whose numbers are doses and the like.
  - files: "observation_fact*"
    unless: {concept_cd: ["NOTE:*", "DEM|*"], modifier_cd: ["@", ""]}
    columns: {patient_id: patient_num, code: concept_cd, date: start_date, end_date: end_date}
    once_for: *fact
    prefixes: *prefixes

notes:
  files: "observation_fact*"
  where: {concept_cd: "NOTE:*"}
  columns: {patient_id: patient_num, date: start_date, text: observation_blob}
