# adapta learn CHARTEVENTS.csv.gz ICUSTAYS.csv.gz PATIENTS.csv.gz --mapping mimic-iii
# Items below 220000 are CareVue's, and the others MetaVision's.
format: 1
export:
  stay: icustay_id
  patient: subject_id
  time: [charttime]
  name: itemid
  value: valuenum
  sources:
    oxygen: [{ from: 646, unit: "%" }, { from: 220277, unit: "%" }]
    heart-rate: [{ from: 211, unit: bpm }, { from: 220045, unit: bpm }]
    temperature:
      [{ from: 676, unit: °C }, { from: 678, unit: °F }, { from: 223762, unit: °C }, { from: 223761, unit: °F }]
    systolic: [{ from: 455, unit: mmHg }, { from: 220179, unit: mmHg }]
    diastolic: [{ from: 8441, unit: mmHg }, { from: 220180, unit: mmHg }]
    glucose:
      [{ from: 807, unit: mg/dL }, { from: 811, unit: mg/dL }, { from: 220621, unit: mg/dL },
       { from: 225664, unit: mg/dL }, { from: 226537, unit: mg/dL }]
    respiration: [{ from: 618, unit: /min }, { from: 220210, unit: /min }]
    height: [{ from: 920, unit: in }, { from: 1394, unit: in }, { from: 226730, unit: cm }, { from: 226707, unit: in }]
    weight: [{ from: 762, unit: kg }, { from: 226512, unit: kg }, { from: 226531, unit: lb }]
    age: [{ from: dob }]
profiles:
  coronary-care: { icu_type: null, where: { first_careunit: [CCU] } }
  cardiac-surgery: { icu_type: null, where: { first_careunit: [CSRU] } }
  medical-icu: { icu_type: null, where: { first_careunit: [MICU] } }
  surgical-icu: { icu_type: null, where: { first_careunit: [SICU, TSICU] } }
