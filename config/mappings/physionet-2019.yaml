# adapta learn training_setA/ training_setB/ --mapping physionet-2019
format: 1
export:
  stay: null
  time: [ICULOS]
  sources:
    oxygen: [{ from: O2Sat, unit: "%" }]
    heart-rate: [{ from: HR, unit: bpm }]
    temperature: [{ from: Temp, unit: °C }]
    systolic: [{ from: SBP, unit: mmHg }]
    diastolic: [{ from: DBP, unit: mmHg }]
    glucose: [{ from: Glucose, unit: mg/dL }]
    respiration: [{ from: Resp, unit: /min }]
profiles:
  medical-icu: { icu_type: null, where: { Unit1: [1] } }
  surgical-icu: { icu_type: null, where: { Unit2: [1] } }
