# adapta learn clif_vitals.parquet clif_hospitalization.parquet clif_labs.parquet --mapping clif
format: 1
export:
  stay: hospitalization_id
  time: [recorded_dttm, lab_collect_dttm]
  name: [vital_category, lab_category]
  value: [vital_value, lab_value_numeric]
  sources:
    oxygen: [{ from: spo2, unit: "%" }]
    heart-rate: [{ from: heart_rate, unit: bpm }]
    temperature: [{ from: temp_c, unit: °C }]
    systolic: [{ from: sbp, unit: mmHg }]
    diastolic: [{ from: dbp, unit: mmHg }]
    glucose: [{ from: glucose_serum, unit: mg/dL }, { from: glucose_fingerstick, unit: mg/dL }]
    respiration: [{ from: respiratory_rate, unit: /min }]
    height: [{ from: height_cm, unit: cm }]
    weight: [{ from: weight_kg, unit: kg }]
    age: [{ from: age_at_admission }]
