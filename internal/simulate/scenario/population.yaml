# A simulated adult population, enriched for rheumatoid arthritis, epilepsy and
# what is mistaken for them. The codes are real. Every rate is invented, and the
# titles are short descriptions of our own. docs/simulate.md describes the format.
population:
  years: 8
  age: [18, 88]
  female: 0.56
  deaths: 0.04
  languages: [{code: en, share: 0.87}, {code: es, share: 0.08}, {code: zh, share: 0.02}, {code: pt, share: 0.02}, {code: ru, share: 0.01}]

labels:
  - name: ra-trial
    subject: patient
    all: [{condition: rheumatoid arthritis}, {age: [36, 200]}]
    none:
      - {condition: limited English}
      - {condition: juvenile arthritis}
      - {condition: psoriatic arthritis}
      - {condition: melanoma}
      - {condition: tuberculosis}
      - {condition: asthma}
      - {condition: hepatitis B}
      - {condition: hepatitis C}
      - {condition: HIV}
      - {drugs: [adalimumab, etanercept, infliximab, abatacept, tocilizumab, rituximab, golimumab], within_days: 182}
      - {drugs: [atorvastatin, simvastatin, rosuvastatin, pravastatin], within_days: 182}
      - {condition: pregnancy, within_days: 365}
      - {condition: lymphoma, within_days: 1826}
  - name: epilepsy
    subject: visit
    all: [{condition: epilepsy}]

drugs:
  - {name: methotrexate, rxnorm: 6851, brand: Trexall, short: MTX, dose: 15 mg}
  - {name: hydroxychloroquine, rxnorm: 5521, brand: Plaquenil, short: HCQ, dose: 200 mg}
  - {name: sulfasalazine, rxnorm: 9524, brand: Azulfidine, short: SSZ, dose: 500 mg}
  - {name: leflunomide, rxnorm: 27169, brand: Arava, dose: 20 mg}
  - {name: prednisone, rxnorm: 8640, short: pred, dose: 5 mg}
  - {name: adalimumab, rxnorm: 327361, brand: Humira, dose: 40 mg}
  - {name: etanercept, rxnorm: 214555, brand: Enbrel, dose: 50 mg}
  - {name: infliximab, rxnorm: 191831, brand: Remicade, short: IFX, dose: 100 mg}
  - {name: abatacept, rxnorm: 614391, brand: Orencia, dose: 125 mg}
  - {name: tocilizumab, rxnorm: 612865, brand: Actemra, short: TCZ, dose: 162 mg}
  - {name: rituximab, rxnorm: 121191, brand: Rituxan, short: RTX, dose: 500 mg}
  - {name: golimumab, rxnorm: 819300, brand: Simponi, dose: 50 mg}
  - {name: atorvastatin, rxnorm: 83367, brand: Lipitor, short: atorva, dose: 20 mg}
  - {name: simvastatin, rxnorm: 36567, brand: Zocor, dose: 20 mg}
  - {name: rosuvastatin, rxnorm: 301542, brand: Crestor, dose: 10 mg}
  - {name: pravastatin, rxnorm: 42463, brand: Pravachol, dose: 40 mg}
  - {name: naproxen, rxnorm: 7258, brand: Naprosyn, dose: 500 mg}
  - {name: ibuprofen, rxnorm: 5640, brand: Motrin, dose: 600 mg}
  - {name: meloxicam, rxnorm: 41493, brand: Mobic, dose: 15 mg}
  - {name: allopurinol, rxnorm: 519, brand: Zyloprim, dose: 300 mg}
  - {name: duloxetine, rxnorm: 72625, brand: Cymbalta, dose: 60 mg}
  - {name: levetiracetam, rxnorm: 114477, brand: Keppra, short: LEV, dose: 750 mg}
  - {name: lamotrigine, rxnorm: 28439, brand: Lamictal, short: LTG, dose: 150 mg}
  - {name: lacosamide, rxnorm: 623400, brand: Vimpat, short: LCM, dose: 100 mg}
  - {name: carbamazepine, rxnorm: 2002, brand: Tegretol, short: CBZ, dose: 200 mg}
  - {name: oxcarbazepine, rxnorm: 32624, brand: Trileptal, short: OXC, dose: 300 mg}
  - {name: valproic acid, rxnorm: 11118, brand: Depakene, short: VPA, dose: 250 mg}
  - {name: phenytoin, rxnorm: 8183, brand: Dilantin, short: PHT, dose: 100 mg}
  - {name: zonisamide, rxnorm: 39998, brand: Zonegran, short: ZNS, dose: 100 mg}
  - {name: topiramate, rxnorm: 38404, brand: Topamax, short: TPM, dose: 50 mg}
  - {name: clobazam, rxnorm: 21241, brand: Onfi, dose: 10 mg}
  - {name: gabapentin, rxnorm: 25480, brand: Neurontin, dose: 300 mg}
  - {name: pregabalin, rxnorm: 187832, brand: Lyrica, dose: 75 mg}
  - {name: lorazepam, rxnorm: 6470, brand: Ativan, dose: 1 mg}
  - {name: clonazepam, rxnorm: 2598, brand: Klonopin, dose: 0.5 mg}
  - {name: sumatriptan, rxnorm: 37418, brand: Imitrex, dose: 50 mg}
  - {name: sertraline, rxnorm: 36437, brand: Zoloft, dose: 100 mg}
  - {name: albuterol, rxnorm: 435, brand: Ventolin, dose: 90 mcg}
  - {name: montelukast, rxnorm: 88249, brand: Singulair, dose: 10 mg}
  - {name: isoniazid, rxnorm: 6038, short: INH, dose: 300 mg}
  - {name: entecavir, rxnorm: 306266, brand: Baraclude, dose: 0.5 mg}
  - {name: sofosbuvir, rxnorm: 1484911, brand: Sovaldi, dose: 400 mg}
  - {name: dolutegravir, rxnorm: 1433868, brand: Tivicay, dose: 50 mg}
  - {name: lisinopril, rxnorm: 29046, brand: Zestril, dose: 10 mg}
  - {name: amlodipine, rxnorm: 17767, brand: Norvasc, dose: 5 mg}
  - {name: hydrochlorothiazide, rxnorm: 5487, short: HCTZ, dose: 25 mg}
  - {name: metformin, rxnorm: 6809, brand: Glucophage, dose: 1000 mg}
  - {name: omeprazole, rxnorm: 7646, brand: Prilosec, dose: 20 mg}
  - {name: levothyroxine, rxnorm: 10582, brand: Synthroid, dose: 75 mcg}
  - {name: amoxicillin, rxnorm: 723, dose: 500 mg}
  - {name: aspirin, rxnorm: 1191, short: ASA, dose: 81 mg}

tests:
  - {name: CRP, loinc: 1988-5, title: C-reactive protein, unit: mg/L, decimals: 1, normal: [0.2, 9]}
  - {name: ESR, loinc: 4537-7, title: Sedimentation rate, unit: mm/h, normal: [1, 32]}
  - {name: RF, loinc: 11572-5, title: Rheumatoid factor, unit: "[IU]/mL", normal: [2, 22]}
  - {name: Hgb, loinc: 718-7, title: Hemoglobin, unit: g/dL, decimals: 1, normal: [11, 16.8]}
  - {name: Cr, loinc: 2160-0, title: Creatinine, unit: mg/dL, decimals: 2, normal: [0.5, 1.4]}
  - {name: ALT, loinc: 1742-6, title: Alanine aminotransferase, unit: U/L, normal: [7, 52]}
  - {name: Na, loinc: 2951-2, title: Sodium, unit: mmol/L, normal: [133, 146]}
  - {name: LDL, loinc: 13457-7, title: Calculated LDL cholesterol, unit: mg/dL, normal: [55, 150]}
  - {name: A1c, loinc: 4548-4, title: Hemoglobin A1c, unit: "%", decimals: 1, normal: [4.6, 6.1]}
  - {name: TSH, loinc: 3016-3, title: Thyrotropin, unit: "m[IU]/L", decimals: 2, normal: [0.4, 4.5]}
  - {name: urate, loinc: 3084-1, title: Urate, unit: mg/dL, decimals: 1, normal: [2.8, 7.2]}

conditions:
  - name: routine care
    prevalence: 1
    onset: [0, 0]
    clinic: Primary Care
    visits: 0.8
    codes: [{icd9: V70.0, icd10: Z00.00, title: General adult examination}]
    tests: [{test: Hgb, chance: 0.3}, {test: Cr, chance: 0.3}, {test: LDL, chance: 0.15}, {test: A1c, chance: 0.1}]
    procedures: [{cpt: 36415, title: Blood draw, chance: 0.2}, {cpt: 90471, title: Immunization, chance: 0.15}]
    story:
      - "Here for {an annual exam|a routine visit|a wellness check|paperwork and refills}."
      - "Feels {well|about the same|tired lately} and has {no new concerns|a few questions about screening}."
      - "Due for vaccines, including {influenza|tetanus|the hepatitis B vaccine|shingles}."
      - "Needs a TB test for {work|school|a volunteer post}."
    plan:
      - "Health maintenance reviewed. {Colonoscopy|Lipid panel|Eye exam|Flu shot} {is due|is up to date|was declined}."
      - "Counseled on {diet|exercise|sleep|sun protection to prevent melanoma}."
      - "Offered routine HIV and hepatitis C screening."
      - "Ten-year cardiac risk is {2-14}%. Discussed whether a statin would be worthwhile."

  - name: limited English
    prevalence: 0.65
    risks: [{language: en, times: 0.005}]
    onset: [0, 0]
    noted: 0.9
    story: ["Seen with {an interpreter|a phone interpreter|a relative who translates}.", "History is limited by a language barrier."]

  # Arthritis, and what is taken for it
  - name: rheumatoid arthritis
    prevalence: 0.19
    risks: [{sex: female, times: 1.5}, {age: [0, 35], times: 0.4}, {age: [55, 200], times: 1.2}]
    onset: [18, 75]
    elsewhere: 0.04
    carried: 0.3
    noted: 0.8
    asked: 0.06
    clinic: Rheumatology
    visits: 2
    terms: [rheumatoid arthritis, rheumatoid arthritis, rheumatoid arthritis, inflammatory polyarthritis]
    short: [RA]
    codes:
      - {icd9: "714.0", icd10: M06.9, title: Rheumatoid arthritis}
      - {icd9: "714.0", icd10: M05.79, title: Seropositive rheumatoid arthritis of several sites}
      - {icd9: "714.0", icd10: M05.9, title: Seropositive rheumatoid arthritis}
      - {icd9: "714.0", icd10: M06.09, title: Seronegative rheumatoid arthritis of several sites}
    look_alikes: [{condition: joint pain, suspected: 0.15}, {condition: osteoarthritis, mistaken: 0.02}]
    treatments:
      - {drugs: [methotrexate, methotrexate, methotrexate, hydroxychloroquine, leflunomide, sulfasalazine], share: 0.8}
      - {drugs: [adalimumab, adalimumab, etanercept, etanercept, infliximab, abatacept, tocilizumab, rituximab, golimumab], share: 0.5, days: [200, 3000]}
      - {drugs: [prednisone], share: 0.5, days: [14, 300]}
    tests: [{test: CRP, chance: 0.5, values: [0.5, 34]}, {test: ESR, chance: 0.35, values: [4, 66]}, {test: RF, chance: 0.08, values: [4, 160]}, {test: ALT, chance: 0.3}]
    procedures: [{cpt: 73130, title: Hand radiograph, chance: 0.08}, {cpt: 20610, title: Large joint injection, chance: 0.05}]
    story:
      - "Morning stiffness lasts about {20-120} minutes, mostly in the {hands|wrists|hands and feet}."
      - "Had a flare {2-8} weeks ago with swelling of the {MCPs|PIPs|wrists|knees}."
      - "Joints have been quiet, with {0-4} tender and {0-3} swollen today."
      - "Trouble {opening jars|with buttons|typing|on stairs} on bad days. No rash, nail changes or psoriasis."
      - "Screening before treatment was negative for tuberculosis, hepatitis B and hepatitis C."
      - "Quantiferon for TB and hepatitis B serologies were sent last time."
    plan:
      - "{Term}, {low|moderate|high} disease activity. Continue {drug}, with labs every {8-12} weeks."
      - "{Seropositive|Erosive|Longstanding} {term}, {stable|improved|not at goal}. Repeat hand films next year."
      - "{Term}: reviewed the risks of immunosuppression, including infection, lymphoma and reactivation of tuberculosis."
      - "Joints are {stable|better}. No change to {drug}."

  - name: psoriasis
    prevalence: 0.04
    onset: [12, 65]
    elsewhere: 0.3
    carried: 0.08
    noted: 0.5
    asked: 0.03
    clinic: Dermatology
    visits: 0.4
    terms: [psoriasis, plaque psoriasis]
    codes: [{icd9: "696.1", icd10: L40.9, title: Psoriasis}, {icd9: "696.1", icd10: L40.0, title: Plaque psoriasis}]
    story: ["Scaly plaques on the {elbows|knees|scalp}, worse in winter."]
    plan: ["{Term} over {1-12}% of the body. Topical steroids. Watch for psoriatic arthritis."]

  - name: psoriatic arthritis
    prevalence: 0.025
    risks: [{condition: psoriasis, times: 14}, {condition: rheumatoid arthritis, times: 0.4}]
    onset: [20, 65]
    carried: 0.25
    noted: 0.7
    asked: 0.01
    clinic: Rheumatology
    visits: 1.8
    terms: [psoriatic arthritis, psoriatic arthropathy]
    short: [PsA]
    codes: [{icd9: "696.0", icd10: L40.50, title: Psoriatic arthritis}, {icd9: "696.0", icd10: L40.59, title: Other psoriatic arthropathy}]
    look_alikes: [{condition: rheumatoid arthritis, suspected: 0.6, mistaken: 0.25}]
    treatments:
      - {drugs: [methotrexate, sulfasalazine], share: 0.6}
      - {drugs: [adalimumab, etanercept, golimumab], share: 0.5, days: [200, 3000]}
    tests: [{test: CRP, chance: 0.5, values: [0.4, 26]}, {test: RF, chance: 0.08}]
    story: ["Has a swollen {toe|finger}, with nail pitting.", "Heel pain and stiffness for {15-90} minutes each morning.", "The skin flared along with the DIP joints."]
    plan: ["{Term} with {enthesitis|dactylitis|mild skin disease}. Continue {drug}."]

  - name: juvenile arthritis
    prevalence: 0.015
    onset: [2, 15]
    carried: 0.2
    noted: 0.6
    clinic: Rheumatology
    visits: 1.2
    terms: [juvenile rheumatoid arthritis, juvenile idiopathic arthritis]
    short: [JRA, JIA]
    codes: [{icd9: "714.30", icd10: M08.00, title: Juvenile rheumatoid arthritis}]
    look_alikes: [{condition: rheumatoid arthritis, suspected: 0.5, mistaken: 0.35}]
    treatments: [{drugs: [methotrexate], share: 0.5}, {drugs: [etanercept, adalimumab], share: 0.4, days: [400, 3000]}]
    tests: [{test: CRP, chance: 0.4, values: [0.3, 20]}]
    story: ["Arthritis began at age {3-15}.", "Joint damage dates from childhood, with {uveitis|a fused wrist} as a teenager."]
    plan: ["{Term}, persisting into adulthood. Continue {drug}. Yearly eye exam."]

  - name: lupus
    prevalence: 0.008
    risks: [{sex: female, times: 4}]
    onset: [16, 55]
    carried: 0.25
    noted: 0.8
    asked: 0.02
    clinic: Rheumatology
    visits: 1.8
    terms: [lupus, systemic lupus erythematosus]
    short: [SLE]
    codes: [{icd9: "710.0", icd10: M32.9, title: Systemic lupus erythematosus}]
    look_alikes: [{condition: rheumatoid arthritis, suspected: 0.5, mistaken: 0.08}]
    treatments: [{drugs: [hydroxychloroquine], share: 0.85}, {drugs: [prednisone], share: 0.5, days: [30, 600]}]
    tests: [{test: ESR, chance: 0.5, values: [8, 70]}, {test: Cr, chance: 0.5}]
    story: ["Reports {mouth ulcers|a rash in the sun|hair loss} and aching hands."]
    plan: ["{Term} without kidney involvement. Continue {drug}."]

  - name: osteoarthritis
    prevalence: 0.1
    risks: [{age: [60, 200], times: 2.5}]
    onset: [42, 85]
    elsewhere: 0.2
    carried: 0.12
    noted: 0.5
    clinic: Orthopedics
    visits: 0.5
    terms: [osteoarthritis, degenerative joint disease]
    short: [OA, DJD]
    codes: [{icd9: "715.90", icd10: M19.90, title: Osteoarthritis}, {icd9: "715.16", icd10: M17.0, title: Primary osteoarthritis of the knees}]
    look_alikes: [{condition: rheumatoid arthritis, suspected: 0.2, mistaken: 0.06}]
    treatments: [{drugs: [naproxen, meloxicam, ibuprofen], share: 0.5, days: [60, 900]}]
    tests: [{test: CRP, chance: 0.1}, {test: RF, chance: 0.06}]
    procedures: [{cpt: 20610, title: Large joint injection, chance: 0.2}]
    story: ["{Knee|Hip|Thumb} pain is worse with use and better with rest.", "Stiff for {5-15} minutes on waking, without swelling."]
    plan: ["{Term}. Physical therapy and weight loss. {Injection today|Not ready for surgery}."]

  - name: gout
    prevalence: 0.025
    risks: [{sex: male, times: 2.5}]
    onset: [30, 80]
    carried: 0.1
    noted: 0.6
    asked: 0.02
    clinic: Primary Care
    visits: 0.5
    terms: [gout, gouty arthritis]
    codes: [{icd9: "274.9", icd10: M10.9, title: Gout}]
    look_alikes: [{condition: rheumatoid arthritis, suspected: 0.15, mistaken: 0.02}]
    treatments: [{drugs: [allopurinol], share: 0.6}]
    tests: [{test: urate, chance: 0.7, values: [4.5, 11]}]
    story: ["Woke with a hot, swollen {great toe|ankle|wrist} {2-9} days ago."]
    plan: ["{Term}. Aim for a urate under 6."]

  - name: fibromyalgia
    prevalence: 0.025
    risks: [{sex: female, times: 2}, {condition: rheumatoid arthritis, times: 2}]
    onset: [22, 65]
    carried: 0.15
    noted: 0.6
    clinic: Rheumatology
    visits: 0.7
    terms: [fibromyalgia]
    codes: [{icd9: "729.1", icd10: M79.7, title: Fibromyalgia}]
    look_alikes: [{condition: rheumatoid arthritis, suspected: 0.35, mistaken: 0.07}]
    treatments: [{drugs: [pregabalin, gabapentin, duloxetine], share: 0.7}]
    tests: [{test: ESR, chance: 0.2}, {test: RF, chance: 0.1}]
    story: ["Aches all over, with poor sleep and fatigue."]
    plan: ["{Term}, with no synovitis. Graded exercise and {drug}."]

  - name: joint pain
    prevalence: 0.12
    recent_years: 6
    days: [30, 400]
    clinic: Primary Care
    visits: 3
    terms: [arthralgia, joint pain]
    codes: [{icd9: "719.40", icd10: M25.50, title: Joint pain}]
    look_alikes: [{condition: rheumatoid arthritis, suspected: 0.5}]
    treatments: [{drugs: [naproxen, ibuprofen, prednisone], share: 0.5, days: [10, 60]}]
    tests: [{test: RF, chance: 0.4}, {test: CRP, chance: 0.5}]
    procedures: [{cpt: 73130, title: Hand radiograph, chance: 0.2}]
    story: ["{Hands|Wrists|Shoulders} have ached for {2-12} weeks, after {a viral illness|yard work|no clear trigger}."]
    plan: ["{Term}, improving. Reassured."]

  # The trial's other exclusions
  - name: asthma
    prevalence: 0.1
    onset: [3, 55]
    elsewhere: 0.35
    unrecorded: 0.06
    carried: 0.08
    noted: 0.45
    asked: 0.08
    clinic: Pulmonary
    visits: 0.4
    terms: [asthma, asthma, bronchial asthma, reactive airway disease]
    codes: [{icd9: "493.90", icd10: J45.909, title: Asthma}, {icd9: "493.00", icd10: J45.20, title: Mild intermittent asthma}]
    treatments: [{drugs: [albuterol], share: 0.7}, {drugs: [montelukast], share: 0.3, days: [200, 2000]}]
    procedures: [{cpt: 94010, title: Spirometry, chance: 0.3}]
    story: ["Wheezes with {cold air|exercise|cats}, and needs the inhaler {1-4} times a week."]
    plan: ["{Term}, {well|partly} controlled. Inhaler technique reviewed."]

  - name: bronchitis
    prevalence: 0.25
    recent_years: 6
    days: [10, 40]
    clinic: Urgent Care
    visits: 12
    terms: [bronchitis, a chest cold]
    codes: [{icd9: "466.0", icd10: J20.9, title: Acute bronchitis}]
    look_alikes: [{condition: asthma, suspected: 0.3}, {condition: tuberculosis, suspected: 0.05}]
    treatments: [{drugs: [amoxicillin, albuterol], share: 0.6, days: [7, 21]}]
    procedures: [{cpt: 71046, title: Chest radiograph, chance: 0.3}]
    story: ["Cough for {3-20} days with {clear|yellow} sputum. Sats {94-99}% on RA."]
    plan: ["Likely viral. Fluids and rest."]

  - name: melanoma
    prevalence: 0.025
    onset: [25, 85]
    days: [90, 900]
    elsewhere: 0.3
    unrecorded: 0.05
    carried: 0.1
    noted: 0.4
    asked: 0.04
    clinic: Dermatology
    visits: 3
    terms: [melanoma, malignant melanoma]
    codes: [{icd9: "172.9", icd10: C43.9, title: Melanoma of the skin}, {icd9: "172.5", icd10: C43.59, title: Melanoma of the trunk}]
    procedures: [{cpt: 11603, title: Excision of a malignant skin lesion, chance: 0.25}]
    story: ["The lesion on the {back|shoulder|calf} was 0.{3-9} mm deep."]
    plan: ["{Term}, margins clear. Skin checks every {3-6} months."]

  - name: mole
    prevalence: 0.1
    recent_years: 6
    days: [14, 90]
    clinic: Dermatology
    visits: 6
    terms: [a benign nevus, an atypical mole]
    codes: [{icd9: "216.9", icd10: D22.9, title: Melanocytic nevus}]
    look_alikes: [{condition: melanoma, suspected: 0.4}]
    story: ["Noticed a {darker|larger|itchy} spot on the {back|arm|cheek}."]
    plan: ["Benign on dermoscopy. Reviewed the warning signs of melanoma."]

  - name: tuberculosis
    prevalence: 0.015
    risks: [{condition: limited English, times: 3}, {condition: rheumatoid arthritis, times: 1.5}]
    onset: [10, 80]
    days: [180, 360]
    elsewhere: 0.3
    unrecorded: 0.05
    carried: 0.2
    noted: 0.35
    asked: 0.05
    clinic: Infectious Disease
    visits: 5
    terms: [tuberculosis, pulmonary tuberculosis]
    short: [TB]
    codes: [{icd9: "011.90", icd10: A15.0, title: Tuberculosis of the lung}]
    treatments: [{drugs: [isoniazid], share: 0.9}]
    tests: [{test: ALT, chance: 0.7}]
    story: ["Night sweats and cough are {better|gone} in month {1-6} of treatment."]
    plan: ["{Term}. Continue {drug} under direct observation."]

  - name: hepatitis B
    prevalence: 0.012
    risks: [{language: zh, times: 5}]
    onset: [0, 50]
    elsewhere: 0.35
    unrecorded: 0.08
    carried: 0.08
    noted: 0.45
    asked: 0.03
    clinic: Hepatology
    visits: 0.6
    terms: [hepatitis B, chronic hepatitis B]
    short: [HBV, hep B]
    codes: [{icd9: "070.32", icd10: B18.1, title: Chronic hepatitis B}]
    treatments: [{drugs: [entecavir], share: 0.4}]
    tests: [{test: ALT, chance: 0.9, values: [15, 120]}]
    story: ["Surface antigen remains positive, with a {low|stable} viral load."]
    plan: ["{Term}. Liver ultrasound every six months."]

  - name: hepatitis C
    prevalence: 0.02
    onset: [18, 60]
    elsewhere: 0.35
    unrecorded: 0.08
    carried: 0.08
    noted: 0.45
    asked: 0.03
    clinic: Hepatology
    visits: 0.5
    terms: [hepatitis C, chronic hepatitis C]
    short: [HCV, hep C]
    codes: [{icd9: "070.54", icd10: B18.2, title: Chronic hepatitis C}]
    treatments: [{drugs: [sofosbuvir], share: 0.4, days: [84, 84]}]
    tests: [{test: ALT, chance: 0.9, values: [18, 140]}, {test: RF, chance: 0.05, values: [5, 90]}]
    story: ["Genotype {1-3}, with fibrosis stage {0-3}."]
    plan: ["{Term}. Avoid alcohol."]

  - name: HIV
    prevalence: 0.008
    risks: [{condition: hepatitis C, times: 6}]
    onset: [18, 60]
    elsewhere: 0.25
    unrecorded: 0.05
    carried: 0.2
    noted: 0.7
    asked: 0.02
    clinic: Infectious Disease
    visits: 1.5
    terms: [HIV, HIV infection, human immunodeficiency virus infection]
    codes: [{icd9: "042", icd10: B20, title: HIV disease}]
    treatments: [{drugs: [dolutegravir], share: 0.9}]
    story: ["Viral load is undetectable, and CD4 is {300-900}."]
    plan: ["{Term}, suppressed. Continue {drug}."]

  - name: lymphoma
    prevalence: 0.012
    risks: [{condition: rheumatoid arthritis, times: 2}]
    recent_years: 14
    days: [180, 700]
    elsewhere: 0.2
    carried: 0.3
    noted: 0.6
    asked: 0.03
    clinic: Oncology
    visits: 6
    terms: [lymphoma, non-Hodgkin lymphoma]
    short: [NHL, DLBCL]
    codes: [{icd9: "202.80", icd10: C85.90, title: Non-Hodgkin lymphoma}, {icd9: "200.70", icd10: C83.30, title: Large B-cell lymphoma}]
    treatments: [{drugs: [rituximab], share: 0.7, days: [120, 180]}]
    tests: [{test: Hgb, chance: 0.9, values: [8, 14]}]
    story: ["Has finished {1-6} cycles of chemotherapy, and the nodes are smaller."]
    plan: ["{Term}, responding. Restaging scan in {6-12} weeks."]

  - name: pregnancy
    prevalence: 0.5
    risks: [{sex: male, times: 0}]
    onset: [18, 44]
    recent_years: 6
    days: [250, 280]
    elsewhere: 0.25
    carried: 0.4
    noted: 0.3
    clinic: Obstetrics
    visits: 7
    terms: [pregnancy, intrauterine pregnancy]
    short: [IUP]
    codes: [{icd9: V22.1, icd10: Z34.90, title: Supervision of normal pregnancy}]
    tests: [{test: Hgb, chance: 0.3, values: [9.5, 13.5]}]
    story: ["She is pregnant, at {8-38} weeks."]
    plan: ["{Term}, progressing normally. Prenatal vitamins."]

  # Common conditions
  - name: hypertension
    prevalence: 0.16
    risks: [{age: [55, 200], times: 2.6}]
    onset: [30, 75]
    elsewhere: 0.15
    carried: 0.25
    noted: 0.8
    asked: 0.15
    clinic: Primary Care
    visits: 0.4
    terms: [hypertension, high blood pressure]
    short: [HTN]
    codes: [{icd9: "401.9", icd10: I10, title: Essential hypertension}]
    treatments: [{drugs: [lisinopril, amlodipine, hydrochlorothiazide], share: 0.8}]
    tests: [{test: Cr, chance: 0.4}, {test: Na, chance: 0.3}]
    story: ["Home readings run about {120-160}/{70-95}."]
    plan: ["{Term}, {at|near|above} goal. Continue {drug} and limit salt."]

  - name: diabetes
    prevalence: 0.07
    risks: [{condition: hypertension, times: 2.5}]
    onset: [30, 78]
    elsewhere: 0.1
    carried: 0.25
    noted: 0.85
    asked: 0.15
    clinic: Endocrinology
    visits: 0.9
    terms: [diabetes, type 2 diabetes]
    short: [DM2, T2DM]
    codes: [{icd9: "250.00", icd10: E11.9, title: Type 2 diabetes}, {icd9: "250.02", icd10: E11.65, title: Poorly controlled type 2 diabetes}]
    treatments: [{drugs: [metformin], share: 0.8}]
    tests: [{test: A1c, chance: 0.85, values: [5.8, 10.5]}]
    story: ["Fasting sugars are {95-190}, with no lows."]
    plan: ["{Term}. Continue {drug}. Foot and eye exams are {due|current}."]

  - name: hyperlipidemia
    prevalence: 0.13
    risks: [{age: [55, 200], times: 2}, {condition: diabetes, times: 2}]
    onset: [35, 78]
    elsewhere: 0.25
    unrecorded: 0.03
    carried: 0.15
    noted: 0.7
    clinic: Primary Care
    visits: 0.25
    terms: [hyperlipidemia, high cholesterol]
    short: [HLD]
    codes: [{icd9: "272.4", icd10: E78.5, title: Hyperlipidemia}, {icd9: "272.2", icd10: E78.2, title: Mixed hyperlipidemia}]
    treatments: [{drugs: [atorvastatin, atorvastatin, simvastatin, rosuvastatin, pravastatin], share: 0.75, days: [300, 6000]}]
    tests: [{test: LDL, chance: 0.85, values: [70, 210]}]
    story: ["Working on diet, with {some|little} success."]
    plan: ["{Term}. Recheck lipids in {3-12} months.", "{Term}. Reviewed the benefits of statin therapy."]

  - name: reflux
    prevalence: 0.12
    onset: [20, 80]
    elsewhere: 0.3
    carried: 0.08
    noted: 0.5
    terms: [acid reflux, gastroesophageal reflux]
    short: [GERD]
    codes: [{icd9: "530.81", icd10: K21.9, title: Gastroesophageal reflux}]
    treatments: [{drugs: [omeprazole], share: 0.6, days: [60, 1500]}]
    story: ["Heartburn after {late meals|coffee}."]

  - name: hypothyroidism
    prevalence: 0.03
    risks: [{sex: female, times: 3}]
    onset: [20, 75]
    carried: 0.12
    noted: 0.7
    asked: 0.03
    clinic: Endocrinology
    visits: 0.3
    terms: [hypothyroidism]
    codes: [{icd9: "244.9", icd10: E03.9, title: Hypothyroidism}]
    treatments: [{drugs: [levothyroxine], share: 0.95}]
    tests: [{test: TSH, chance: 0.9, values: [0.3, 9]}]
    story: ["Energy is {fair|good}, and weight is steady."]
    plan: ["{Term}. Same dose of {drug}."]

  - name: stroke
    prevalence: 0.02
    risks: [{condition: hypertension, times: 3}]
    onset: [45, 88]
    carried: 0.08
    noted: 0.8
    asked: 0.08
    clinic: Neurology
    visits: 0.5
    terms: [stroke, ischemic stroke]
    short: [CVA]
    codes: [{icd9: "434.91", icd10: I63.9, title: Cerebral infarction}]
    look_alikes: [{condition: epilepsy, suspected: 0.1}]
    treatments: [{drugs: [aspirin], share: 0.8}, {drugs: [atorvastatin], share: 0.7}, {drugs: [levetiracetam], share: 0.12, days: [30, 700]}]
    procedures: [{cpt: 70551, title: Brain MRI, chance: 0.15}]
    story: ["Mild {left|right}-sided weakness remains. No seizures since discharge."]
    plan: ["Prior {term}. Secondary prevention reviewed. Call if any seizure occurs."]

  # Epilepsy, what is taken for it, and other uses of its drugs
  - name: epilepsy
    prevalence: 0.11
    risks: [{condition: stroke, times: 2.5}]
    onset: [2, 85]
    elsewhere: 0.1
    unrecorded: 0.01
    carried: 0.2
    noted: 0.75
    asked: 0.05
    clinic: Neurology
    visits: 2
    terms: [epilepsy, epilepsy, focal epilepsy, seizure disorder, seizures, partial seizures]
    short: [sz disorder, TLE]
    codes:
      - {icd9: "345.90", icd10: G40.909, title: Epilepsy}
      - {icd9: "345.40", icd10: G40.209, title: Focal epilepsy with impaired awareness}
      - {icd9: "345.10", icd10: G40.309, title: Generalized epilepsy}
      - {icd9: "345.41", icd10: G40.219, title: Intractable focal epilepsy}
      - {icd9: "780.39", icd10: R56.9, title: Convulsions}
    look_alikes: [{condition: syncope, suspected: 0.1, mistaken: 0.02}, {condition: psychogenic spells, suspected: 0.08, mistaken: 0.02}]
    treatments:
      - {drugs: [levetiracetam, levetiracetam, lamotrigine, lamotrigine, carbamazepine, oxcarbazepine, valproic acid, phenytoin, topiramate], share: 0.88}
      - {drugs: [lacosamide, zonisamide, clobazam, levetiracetam, lamotrigine, gabapentin], share: 0.5, days: [150, 3000]}
      - {drugs: [lorazepam, clonazepam], share: 0.3, days: [90, 2000]}
    tests: [{test: Na, chance: 0.25, values: [128, 145]}, {test: ALT, chance: 0.15}]
    procedures: [{cpt: 95816, title: Routine EEG, chance: 0.12}, {cpt: 70551, title: Brain MRI, chance: 0.05}]
    story:
      - "{He} has been seizure-free for {2-30} months."
      - "No seizures since the last visit, and no side effects."
      - "Had {2-5} {focal|complex partial|generalized tonic-clonic} seizures since last seen, after {missed doses|poor sleep|a fever}."
      - "Events begin with {deja vu|a rising feeling|an odd smell}, then staring and lip smacking for {1-3} minutes."
      - "A breakthrough seizure last month came with tongue biting and postictal confusion."
      - "EEG showed {left temporal sharp waves|generalized spike and wave|right frontal spikes|no epileptiform activity}."
    plan:
      - "{Term}, {well controlled|drug resistant|improved}. Continue {drug} and check a level."
      - "{Term}. Discussed driving, seizure precautions and sudden unexpected death in epilepsy."
      - "Remains seizure free on {drug}. No change."
      - "Doing well. Refilled {drug}."

  - name: depression
    prevalence: 0.13
    risks: [{condition: epilepsy, times: 2}, {condition: fibromyalgia, times: 2.5}]
    onset: [14, 75]
    elsewhere: 0.3
    carried: 0.12
    noted: 0.6
    asked: 0.08
    clinic: Psychiatry
    visits: 0.6
    terms: [depression, depression and anxiety]
    short: [MDD]
    codes: [{icd9: "311", icd10: F32.9, title: Depression}, {icd9: "296.32", icd10: F33.1, title: Moderate recurrent depression}]
    treatments: [{drugs: [sertraline, duloxetine], share: 0.7, days: [200, 3000]}, {drugs: [lorazepam, clonazepam], share: 0.3, days: [30, 1500]}]
    story: ["Mood is {low|better|up and down}, with stress at {work|home}. PHQ-9 is {3-19}."]
    plan: ["{Term}. Continue therapy. Avoid bupropion if there is any seizure history."]

  - name: psychogenic spells
    prevalence: 0.025
    risks: [{condition: depression, times: 3}, {condition: epilepsy, times: 1.8}, {sex: male, times: 0.5}]
    onset: [15, 60]
    carried: 0.1
    noted: 0.6
    clinic: Neurology
    visits: 1.6
    terms: [psychogenic nonepileptic seizures, functional seizures, nonepileptic spells]
    short: [PNES]
    codes: [{icd9: "780.39", icd10: R56.9, title: Convulsions}, {icd9: "300.11", icd10: F44.5, title: Conversion disorder with seizures}]
    look_alikes: [{condition: epilepsy, suspected: 0.8, mistaken: 0.3}]
    treatments: [{drugs: [levetiracetam, lamotrigine, topiramate, clonazepam], share: 0.65, days: [200, 3500]}]
    procedures: [{cpt: 95816, title: Routine EEG, chance: 0.25}]
    story:
      - "Spells last {10-40} minutes, with eyes closed and side-to-side shaking, often under stress."
      - "Typical events were captured on video EEG, with no epileptiform activity."
      - "Seizures continue {daily|weekly} despite {2-4} medications."
    plan: ["{Term}. This is not epilepsy. Referred for cognitive behavioral therapy.", "{Term}. No antiseizure medication is needed, so will taper slowly."]

  - name: provoked seizure
    prevalence: 0.04
    recent_years: 7
    days: [60, 400]
    carried: 0.15
    noted: 0.4
    clinic: Neurology
    visits: 4
    terms: [an acute symptomatic seizure, a provoked seizure]
    codes: [{icd9: "780.39", icd10: R56.9, title: Convulsions}]
    look_alikes: [{condition: epilepsy, suspected: 0.6, mistaken: 0.08}]
    treatments: [{drugs: [levetiracetam, levetiracetam, phenytoin], share: 0.55}]
    tests: [{test: Na, chance: 0.5, values: [120, 142]}]
    procedures: [{cpt: 95816, title: Routine EEG, chance: 0.4}, {cpt: 70551, title: Brain MRI, chance: 0.25}]
    story: ["Had one tonic-clonic seizure during {alcohol withdrawal|severe hyponatremia|a course of tramadol}, and has been seizure-free since."]
    plan: ["Single event with a clear cause. {He} does not have epilepsy.", "{Term}. No driving for six months."]

  - name: syncope
    prevalence: 0.08
    recent_years: 7
    days: [20, 300]
    carried: 0.1
    noted: 0.25
    asked: 0.04
    clinic: Cardiology
    visits: 4
    terms: [syncope, vasovagal syncope, fainting]
    codes: [{icd9: "780.2", icd10: R55, title: Syncope}]
    look_alikes: [{condition: epilepsy, suspected: 0.3, mistaken: 0.02}]
    procedures: [{cpt: 93000, title: Electrocardiogram, chance: 0.6}, {cpt: 95816, title: Routine EEG, chance: 0.1}]
    story: ["Passed out {in a hot room|on standing|at a blood draw}, with a few jerks and a quick recovery.", "Echo showed a normal RA and RV."]
    plan: ["{Term}. More fluids and salt. No seizure activity was seen."]

  - name: migraine
    prevalence: 0.06
    risks: [{sex: female, times: 2.2}, {condition: epilepsy, times: 1.5}]
    onset: [12, 50]
    elsewhere: 0.2
    carried: 0.1
    noted: 0.6
    asked: 0.05
    clinic: Neurology
    visits: 0.7
    terms: [migraine, migraine headaches]
    codes: [{icd9: "346.90", icd10: G43.909, title: Migraine}, {icd9: "346.00", icd10: G43.109, title: Migraine with aura}]
    look_alikes: [{condition: epilepsy, suspected: 0.06}]
    treatments: [{drugs: [sumatriptan], share: 0.5}, {drugs: [topiramate, topiramate, valproic acid, zonisamide], share: 0.5, days: [200, 3500]}]
    story: ["Has {2-14} headache days a month, some with a visual aura. Denies seizures."]
    plan: ["{Term}. Keep a headache diary.", "{Term}. Explained that some seizure medications also prevent headaches."]

  - name: neuropathy
    prevalence: 0.04
    risks: [{condition: diabetes, times: 5}]
    onset: [35, 85]
    carried: 0.1
    noted: 0.5
    clinic: Neurology
    visits: 0.5
    terms: [neuropathic pain, peripheral neuropathy]
    codes: [{icd9: "356.9", icd10: G62.9, title: Polyneuropathy}]
    treatments: [{drugs: [gabapentin, gabapentin, pregabalin, carbamazepine], share: 0.8}]
    story: ["Burning in both feet, worst at night, {3-8}/10."]
    plan: ["{Term}. Titrate {drug} as tolerated."]

  - name: bipolar disorder
    prevalence: 0.025
    onset: [16, 45]
    elsewhere: 0.2
    carried: 0.15
    noted: 0.7
    asked: 0.02
    clinic: Psychiatry
    visits: 1.5
    terms: [bipolar disorder]
    codes: [{icd9: "296.80", icd10: F31.9, title: Bipolar disorder}]
    treatments: [{drugs: [lamotrigine, lamotrigine, valproic acid, oxcarbazepine], share: 0.75}]
    story: ["Sleeping {5-9} hours, with no recent mania."]
    plan: ["{Term}, stable on {drug}."]

phrases:
  # The lists that sections are made from
  affirmed:
    - "{He} has {term}."
    - "Followed for {term}."
    - "Known {term}, {stable|unchanged|a little worse|doing better} since the last visit."
    - "Carries a diagnosis of {term}."
    - "{Term} was confirmed by {his} {previous doctor|specialist}."
    - "Denies fever or weight loss, but has {term}."
    - "No change in {his} {term}."
    - "Presents with {term}."
  past:
    - "History of {term}, {now resolved|followed elsewhere|with no recurrence}."
    - "{He} had {term} in the past."
    - "Previously {seen|treated} for {term}."
  negated:
    - "No history of {term}."
    - "Denies {term}."
    - "Negative for {term}."
    - "{Term}: {no|denied|negative}."
    - "{He} has never had {term}."
    - "There is no evidence of {term}."
    - "Denies {symptom}, {symptom} or {term}."
    - "{Term} was ruled out."
    - "Asked about {term}, which {he} does not recall ever being told of."
  uncertain:
    - "{Possible|Suspected|Question of} {term}."
    - "Cannot exclude {term}."
    - "Rule out {term}."
    - "The differential includes {term}."
    - "The picture is {concerning|suspicious} for {term}."
    - "{Term} remains on the list."
  hypothetical:
    - "Return if signs of {term} develop."
    - "If this proves to be {term}, will refer."
    - "Call should there be any symptoms of {term}."
    - "Gave a handout on {term}."
  relative:
    - "{His} {kin} {had|has|was treated for} {term}."
    - "{Kin} with {term}."
    - "{Term} in {his} {kin}."
    - "Family history of {term}."
    - "{Term} runs in the family."
  taking:
    - "{Takes|Remains on|Is tolerating|Continues} {drug}."
    - "{He} rarely misses a dose of {drug}."
    - "On {drug}, with no side effects."
  stopped:
    - "{Drug} was stopped because of {cost|nausea|a rash|lack of benefit}."
    - "No longer takes {drug}."
    - "Previously tried {drug}."
  considered:
    - "Would consider {drug} if things worsen."
    - "Discussed {drug}, and {he} wants to think about it."
    - "{Drug} is an option for the future."
  nothing: [none noted, nothing to add, reviewed, see chart]

  # Filler
  kin: [mother, father, sister, brother, aunt, uncle, grandmother, grandfather, cousin]
  symptom: [fever, chills, chest pain, shortness of breath, nausea, vomiting, diarrhea, rash, dizziness, palpitations, cough, weight loss, night sweats, blurred vision, numbness, dysuria, abdominal pain, leg swelling]
  opening:
    - "{age}-year-old {man} seen in {clinic} {for follow-up|today|as scheduled}."
    - "This is a {pleasant |||}{age} year old {man} who comes in {alone|with a friend|with family}."
    - "The patient is a {age}-year-old {man}, last seen {some weeks|several months|a while} ago."
  aside:
    - "{Sleep|Appetite|Energy} has been {good|fair|poor|variable}."
    - "Recently {moved house|changed jobs|traveled to see family|started swimming|got a dog}."
    - "Had a {cold|stomach bug|minor fall|dental procedure} {2-9} weeks ago and has recovered."
    - "No emergency visits or hospital stays in the interval."
    - "Insurance changed, and {he} had trouble with {copays|the pharmacy|referrals}."
    - "Outside records were {reviewed|requested|not available}."
    - "Takes an EXTRA dose of acetaminophen now and then."
    - "Walks {10-45} minutes {most days|on weekends|when the weather allows}."
  review:
    - "No {symptom} or {symptom}."
    - "Denies {symptom}, {symptom} and {symptom}."
    - "Positive for {symptom}. Otherwise negative."
    - "Ten systems were reviewed and are negative except as above."
  social:
    - "{Never smoked|Former smoker|Smokes half a pack a day}. {No alcohol|Rare alcohol|Wine on weekends}. {job}"
    - "Lives {alone|with a partner|with family}. {job} No drug use."
  job: ["Works as a {teacher|nurse|driver|clerk|cook|mechanic|cashier}.", "Not working at present.", "Volunteers at the {library|food bank}."]
  allergy: [no known drug allergies, NKDA, NKDA, penicillin (rash), sulfa (hives), codeine (nausea)]
  vitals:
    - "BP {102-158}/{60-94}, HR {56-98}, T 36.{3-9}, SpO2 {95-100}% on RA."
    - "BP {102-158}/{60-94}, pulse {56-98}, weight {52-110} kg."
    - "Afebrile, HR {56-98}, RR {12-20}, {95-100}% {RA|on room air|on room air}."
  exam:
    - "{Well appearing|Comfortable|In no distress}. Lungs are clear, without wheezes. Heart is regular, with {no murmur|a soft systolic murmur}."
    - "Alert and oriented. Neck is supple, with no adenopathy. Abdomen is soft and nontender. No edema."
    - "Cranial nerves are intact and strength is full. Gait is {normal|slow but steady}. Skin is warm and dry."
    - "Mucous membranes are moist. No rash. Pulses are {2+|equal} throughout. Affect is {normal|flat|bright}."
  closing:
    - "Follow up in {2-12} {weeks|months}, sooner if needed."
    - "All questions were answered, and {he} agrees with the plan."
    - "Spent {15-45} minutes, more than half in counseling."
    - "Results will be sent {by portal|by letter|by phone}."

hospitals:
  # A teaching hospital: frequent visits, specific codes and long, templated notes.
  - name: a
    icd10_from: "2015-10-01"
    visits: 1
    carry: 1
    specific: 0.7
    rule_out: 0.4
    missed_codes: 0.08
    wrong_codes: 0.015
    late_codes: 0.04
    missed_drugs: 0.1
    name_only: 0.05
    stale_orders: 0.2
    order_days: 365
    missed_notes: 0.05
    abbreviations: 0.3
    typos: 0.004
    templates:
      - |
        {clinic} Progress Note

        HISTORY OF PRESENT ILLNESS:
        {opening} {history} {aside} {aside}

        PAST MEDICAL HISTORY:
        {Problems}.

        MEDICATIONS:
        {Medications}.

        ALLERGIES: {allergy}

        FAMILY HISTORY:
        {Family}

        SOCIAL HISTORY:
        {social}

        REVIEW OF SYSTEMS:
        {review} {Denials}

        PHYSICAL EXAM:
        {vitals} {exam}

        LABS: {results}

        ASSESSMENT AND PLAN:
        {Assessment} {closing}
      - |
        Interval history: {opening} {history} {aside} {review}
        Medications: {medications}.
        Exam: {vitals} {exam}
        Data: {results}.
        Impression: {Assessment} {closing}

  # A community hospital: vague codes, many orders by name, and clipped notes.
  - name: b
    icd10_from: "2016-07-01"
    visits: 0.7
    carry: 0.6
    specific: 0.2
    rule_out: 0.75
    missed_codes: 0.18
    wrong_codes: 0.03
    late_codes: 0.12
    missed_drugs: 0.22
    name_only: 0.6
    stale_orders: 0.45
    order_days: 365
    missed_notes: 0.12
    abbreviations: 0.7
    typos: 0.015
    templates:
      - |
        S: {age} yo {man}. {History} {aside} {review}
        PMH: {problems}
        Meds: {medications}
        FH: {family}
        O: {vitals} {exam} Labs: {results}
        A/P: {Assessment} {closing}
      - |
        HPI: {age} y/o, {clinic} f/u. {History}
        ROS: {review} {Denials}
        Meds: {medications}
        PE: {vitals}
        Plan: {Assessment} RTC {1-12} mo.

  # Dictated letters with no headings, and no medication codes at all.
  - name: c
    icd10_from: "2014-01-01"
    visits: 0.85
    carry: 0.4
    specific: 0.5
    rule_out: 0.1
    missed_codes: 0.25
    wrong_codes: 0.01
    late_codes: 0.2
    missed_drugs: 0.15
    name_only: 1
    stale_orders: 0.1
    order_days: 180
    missed_notes: 0.08
    abbreviations: 0.1
    typos: 0.008
    templates:
      - |
        Dear colleague,

        Thank you for referring your patient. {opening} {history} {aside} As for other problems, I have: {problems}. {Denials} {Family} {social}

        On the medication list: {medications}. {vitals} {exam}

        {Assessment} {closing}

        Yours sincerely,
        {clinic}

  # Bills for everything, and copies its notes forward.
  - name: d
    icd10_from: "2015-10-01"
    visits: 1.3
    carry: 2.2
    specific: 0.9
    rule_out: 0.9
    missed_codes: 0.03
    wrong_codes: 0.04
    late_codes: 0.02
    missed_drugs: 0.05
    name_only: 0
    stale_orders: 0.6
    order_days: 180
    missed_notes: 0.02
    abbreviations: 0.45
    typos: 0.003
    templates:
      - |
        Department: {clinic}
        Problem List: {problems}
        Current Medications: {medications}
        Allergies: {allergy}

        Subjective:
        {opening} {history} {aside}
        Screening: {Denials}
        Family History: {Family}
        Social History: {social}

        Objective:
        {vitals}
        {exam} {exam}
        Results: {results}

        Assessment:
        {Assessment}
        {closing} {closing}

  # A rural hospital that sees little of each patient.
  - name: e
    icd10_from: "2018-01-01"
    visits: 0.5
    carry: 0.8
    specific: 0.1
    rule_out: 0.6
    missed_codes: 0.3
    wrong_codes: 0.05
    late_codes: 0.15
    missed_drugs: 0.35
    name_only: 0.35
    stale_orders: 0.5
    order_days: 365
    missed_notes: 0.3
    abbreviations: 0.55
    typos: 0.025
    templates:
      - "{opening} {history} Hx: {problems}. Meds: {medications}. {vitals} {Assessment}"
      - "{History} {review} {Denials} {Family} {exam} {Assessment} {closing}"
