format: 1
name: probe
seed: 1
duration: 20s
target: sim:paper
attach: null
baseline: false
profile:
- adult
profile_every: null
model: null
min_pass_rate: 100
accept: {}
finding: null
faults: []
patient:
  kind: script
  records: []
  hour: 10s
  script:
  - hold: 1m
  probe:
    from: 0s
    hold: 3s
vitals:
  oxygen:
    unit: "%"
    ranges:
      high-below:
      - 0
      - 55
      medium-below:
      - 55
      - 65
      low:
      - 65
      - 100
    record:
      column: SaO2
      plausible:
      - 1
      - 100
    step: 5s
    noise:
      amplitude: 0.025
      first: 0
      every: 12
    wire:
      topic: /oximeter_data
      type: oximeter
      key: oxigenation
      node: /g3t1_1
      prefix: oxi
  heart-rate:
    unit: bpm
    ranges:
      high-below:
      - 0
      - 70
      medium-below:
      - 70
      - 85
      low:
      - 85
      - 97
      medium-above:
      - 97
      - 115
      high-above:
      - 115
      - 300
    record:
      column: HR
      plausible:
      - 1
      - 300
    step: 10s
    weighted: true
    noise:
      amplitude: 0.025
      first: 0
      every: 12
    wire:
      topic: /ecg_data
      type: ecg
      key: heart_rate
      node: /g3t1_2
      prefix: ecg
  temperature:
    unit: °C
    ranges:
      high-below:
      - 0
      - 31.99
      medium-below:
      - 32
      - 35.99
      low:
      - 36
      - 37.99
      medium-above:
      - 38
      - 40.99
      high-above:
      - 41
      - 50
    record:
      column: Temp
      plausible:
      - 25
      - 45
    step: 10s
    noise:
      amplitude: 0.05
      first: 0
      every: 48
    wire:
      topic: /thermometer_data
      type: thermometer
      key: temperature
      node: /g3t1_3
      prefix: trm
  systolic:
    unit: mmHg
    ranges:
      low:
      - 0
      - 120
      medium-above:
      - 120
      - 140
      high-above:
      - 140
      - 300
    record:
      column: NISysABP
      plausible:
      - 1
      - 300
    step: 10s
    weighted: true
    noise:
      amplitude: 0.1
      first: 18
      every: 120
    wire:
      topic: /abps_data
      type: abps
      key: abps
      node: /g3t1_4
      prefix: abps
  diastolic:
    unit: mmHg
    ranges:
      low:
      - 0
      - 80
      medium-above:
      - 80
      - 90
      high-above:
      - 90
      - 300
    record:
      column: NIDiasABP
      plausible:
      - 1
      - 300
    below: systolic
    step: 10s
    weighted: true
    noise:
      amplitude: 0.1
      first: 18
      every: 120
    wire:
      topic: /abpd_data
      type: abpd
      key: abpd
      node: /g3t1_5
      prefix: abpd
  glucose:
    unit: mg/dL
    ranges:
      high-below:
      - 20
      - 39.99
      medium-below:
      - 40
      - 54.99
      low:
      - 55
      - 95.99
      medium-above:
      - 96
      - 119.99
      high-above:
      - 120
      - 200
    record:
      column: Glucose
      plausible:
      - 1
      - 2000
    step: 10s
    noise:
      amplitude: 0.05
      first: 0
      every: 120
    wire:
      topic: /glucosemeter_data
      type: glucosemeter
      key: glucose
      node: /g3t1_6
      prefix: glc
profiles:
  youth:
    age:
      from: 16
      under: 30
  adult:
    age:
      from: 30
      under: 60
  elderly:
    age:
      from: 60
  coronary-care:
    icu_type: 1
  cardiac-surgery:
    icu_type: 2
  medical-icu:
    icu_type: 3
  surgical-icu:
    icu_type: 4
  underweight:
    bmi:
      under: 18.5
    weight: 1.75
  normal-weight:
    bmi:
      from: 18.5
      under: 25
  overweight:
    bmi:
      from: 25
      under: 30
    weight: 1.75
  obesity-1:
    bmi:
      from: 30
      under: 35
    weight: 1.85
  obesity-2:
    bmi:
      from: 35
      under: 40
    weight: 1.9
  obesity-3:
    bmi:
      from: 40
    weight: 2
body:
  height_cm:
  - 120
  - 230
  weight_kg:
  - 30
  - 300
bsn:
  sensor_rate: 1
  hub_rate: 6
  max_hub_rate: 100
  drain: 0.05
  instant_recharge: true
  events: false
  mutations: []
  expiry: 15s
test:
  oracle: default
  periodic: true
  window: 60s
  pause: 0
  unknown: leave-out
  tolerance: 1
  silence: 15s
  patience: 30s
oracles:
  default:
  - high: 2
    level: very-critical
  - high: 1
    level: critical
  - medium: 2
    level: moderate
  - medium: 1
    level: low
  weighted:
    scores:
      low: 5
      medium: 20
      high: 100
    min_divisor: 2
    levels:
    - above: 36
      level: very-critical
    - above: 20
      level: critical
    - from: 11
      level: moderate
    - from: 8
      level: low
rules:
- when: sensor-off
  do:
  - exclude-sensor
- when: sensor-silent
  do:
  - exclude-sensor
- when: sensor-on
  do:
  - include-sensor
checks:
  all: true
  enabled: {}
  tolerances:
    delay: 6s
    latency: 3s
    value: 0.25
    noise: 0.005
    bias: 0.01
    risk: 2
    status: 2
    flat_battery: 2.2
link:
  use_sim_time: false
  allow_remote: false
  wait: 30s
  settle: 1s
  master: null
  service:
    name: /getPatientData
    type: adapta/srv/PatientData
  reading:
    type: adapta/msg/SensorData
    fields:
      seq: seq
      type: type
      value: data
      risk: risk
      battery: batt
  outcome:
    topic: /TargetSystemData
    type: adapta/msg/TargetSystemData
    fields:
      seq: seq
      status: patient_status
      value: "{}_data"
      risk: "{}_risk"
      battery: "{}_batt"
  event:
    topic: /collect_event
    type: adapta/msg/Event
    fields:
      seq: seq
      source: source
      content: content
      rate: freq
    hub: /g4t1
    activate:
    - activate
    deactivate:
    - deactivate
