# One feature of each sort, over what the simulated hospitals record.
features:
  - {name: age, field: age}
  - {name: female, field: sex, equals: female}
  - {name: english, field: language, equals: en}
  - {name: ra, codes: {icd10: [M05, M06], icd9: [714]}, except: {icd9: [714.3]}, windows: [1y, 2y, all]}
  - {name: episodic, codes: {icd10: G40, icd9: 345}, level: block, value: distinct_codes}
  - {name: procedures, codes: {cpt: 00100-99499}, windows: [2y], look_ahead: 30d}
  - {name: drug_mtx, codes: {rxnorm: 6851}, names: [methotrexate, trexall], windows: [6m, all]}
  - {name: drug_lev, names: [levetiracetam, keppra], value: present}
  - {name: drugs, group: "drug_*", windows: [1y]}
  - {name: crp, codes: {loinc: 1988-5}, value: last, units: mg/L, windows: [1y, all]}
  - {name: creatinine, codes: {loinc: 2160-0}, value: highest}
  - {name: haemoglobin, codes: {loinc: 718-7}, value: lowest}
  - {name: ra_said, terms: [rheumatoid arthritis, RA], except_terms: on RA, windows: [1y, all]}
  - {name: seizure_denied, terms: seizure, mentions: [negated, someone_else, uncertain]}
  - {name: seizure_free, bags: seizure free}
  - {name: notes, count: notes, windows: [1y]}
