name: ra-screen
version: 1
description: Finds candidates for a rheumatoid arthritis trial. Fitted on simulated patients, to show the format.
subject: patient
features:
  - {name: age, field: age}
  - {name: female, field: sex, equals: female}
  - name: ra
    codes: {icd10: [M05, M06], icd9: ["714"]}
    except: {icd9: ["714.3"]}
    windows: [1y, all]
    value: log_count
  - {name: psoriasis, codes: {icd10: [L40], icd9: ["696"]}, value: present}
  - {name: cancer, codes: {icd10: [C00-C96]}, windows: [5y], value: present}
  - {name: methotrexate, codes: {rxnorm: ["6851"]}, windows: [6m], value: present}
stages:
  - {name: trees, plugin: xgboost, file: trees.json, zero_is_missing: false}
cutoff: {score: 0.1}
