# adapta learn icu/chartevents.csv.gz icu/icustays.csv.gz hosp/patients.csv.gz --mapping mimic-iv
format: 1
export:
  stay: stay_id
  patient: subject_id
  time: [charttime]
  name: itemid
  value: valuenum
  sources:
    oxygen: [{ from: 220277, unit: "%" }]
    heart-rate: [{ from: 220045, unit: bpm }]
    temperature: [{ from: 223762, unit: °C }, { from: 223761, unit: °F }]
    systolic: [{ from: 220179, unit: mmHg }]
    diastolic: [{ from: 220180, unit: mmHg }]
    glucose: [{ from: 220621, unit: mg/dL }, { from: 225664, unit: mg/dL }, { from: 226537, unit: mg/dL }]
    respiration: [{ from: 220210, unit: /min }]
    height: [{ from: 226730, unit: cm }, { from: 226707, unit: in }]
    weight: [{ from: 226512, unit: kg }, { from: 226531, unit: lb }]
    age: [{ from: anchor_age }]
profiles:
  coronary-care: { icu_type: null, where: { first_careunit: [Coronary Care Unit (CCU)] } }
  cardiac-surgery: { icu_type: null, where: { first_careunit: [Cardiac Vascular Intensive Care Unit (CVICU)] } }
  medical-icu:
    icu_type: null
    where:
      first_careunit: [Medical Intensive Care Unit (MICU), Medical/Surgical Intensive Care Unit (MICU/SICU)]
  surgical-icu:
    icu_type: null
    where:
      first_careunit:
        - Surgical Intensive Care Unit (SICU)
        - Trauma SICU (TSICU)
        - Neuro Surgical Intensive Care Unit (Neuro SICU)
        - Medical/Surgical Intensive Care Unit (MICU/SICU)
