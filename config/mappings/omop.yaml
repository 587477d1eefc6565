# adapta learn MEASUREMENT.csv PERSON.csv --mapping omop
# A stay is a visit. The numbers are the standard concepts of LOINC codes.
format: 1
export:
  stay: visit_occurrence_id
  patient: person_id
  time: [measurement_date, measurement_datetime]
  name: measurement_concept_id
  value: value_as_number
  unit: unit_source_value
  sources:
    oxygen: [{ from: 40762499, unit: "%" }, { from: 3016502, unit: "%" }]
    heart-rate: [{ from: 3027018, unit: bpm }]
    temperature: [{ from: 3020891 }, { from: 3006322 }]
    systolic: [{ from: 3004249 }, { from: 21492239 }]
    diastolic: [{ from: 3012888 }, { from: 21492240 }]
    glucose: [{ from: 3004501 }, { from: 3000483 }]
    respiration: [{ from: 3024171, unit: /min }]
    height: [{ from: 3036277 }]
    weight: [{ from: 3025315 }]
    age: [{ from: birth_datetime }, { from: year_of_birth }]
