# adapta learn data/ --mapping meds
# MEDS leaves the codes to each data set. These are LOINC's, and those of its MIMIC-IV.
# A stay is all that is known of one subject.
format: 1
export:
  stay: subject_id
  name: code
  value: numeric_value
  sources:
    oxygen: [{ from: LOINC/59408-5 }, { from: LOINC/2708-6 }, { from: LAB//220277//% }]
    heart-rate: [{ from: LOINC/8867-4 }, { from: LAB//220045//bpm }]
    temperature: [{ from: LOINC/8310-5 }, { from: LAB//223762//°C }, { from: LAB//223761//°F, unit: °F }]
    systolic: [{ from: LOINC/8480-6 }, { from: LOINC/76534-7 }, { from: LAB//220179//mmHg }]
    diastolic: [{ from: LOINC/8462-4 }, { from: LOINC/76535-4 }, { from: LAB//220180//mmHg }]
    glucose:
      [{ from: LOINC/2345-7 }, { from: LOINC/2339-0 }, { from: LAB//220621//mg/dL }, { from: LAB//220621//UNK },
       { from: LAB//225664//UNK }, { from: LAB//226537//mg/dL }, { from: LAB//226537//UNK }]
    respiration: [{ from: LOINC/9279-1 }, { from: LAB//220210//insp/min }]
    height: [{ from: LOINC/8302-2 }, { from: LAB//226730//cm }, { from: LAB//226707//Inch, unit: in }]
    weight: [{ from: LOINC/29463-7 }, { from: LAB//226512//kg, unit: kg }, { from: LAB//226531//UNK, unit: lb }]
    age: [{ from: MEDS_BIRTH }]
