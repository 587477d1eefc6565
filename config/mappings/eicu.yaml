# adapta learn patient.csv.gz vitalPeriodic.csv.gz vitalAperiodic.csv.gz lab.csv.gz --mapping eicu
format: 1
export:
  stay: patientunitstayid
  time: [observationoffset, labresultoffset, nursingchartoffset]
  time_unit: 1m
  name: [labname, nursingchartcelltypevalname]
  value: [labresult, nursingchartvalue]
  sources:
    oxygen: [{ from: sao2, unit: "%" }]
    heart-rate: [{ from: heartrate, in: vital, unit: bpm }]
    temperature:
      - { from: temperature, in: vital, unit: °C }
      - { from: Temperature (C), in: nurseCharting, unit: °C }
    systolic: [{ from: noninvasivesystolic, unit: mmHg }]
    diastolic: [{ from: noninvasivediastolic, unit: mmHg }]
    glucose: [{ from: glucose, in: lab, unit: mg/dL }, { from: bedside glucose, in: lab, unit: mg/dL }]
    respiration: [{ from: respiration, unit: /min }]
    height: [{ from: admissionheight, unit: cm }]
    weight: [{ from: admissionweight, unit: kg }]
    age: [{ from: age, in: patient }]
profiles:
  coronary-care: { icu_type: null, where: { unittype: [Cardiac ICU, CCU-CTICU] } }
  cardiac-surgery: { icu_type: null, where: { unittype: [CSICU, CTICU, CCU-CTICU] } }
  medical-icu: { icu_type: null, where: { unittype: [MICU, Med-Surg ICU] } }
  surgical-icu: { icu_type: null, where: { unittype: [SICU, Med-Surg ICU, Neuro ICU] } }
