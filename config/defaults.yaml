# Every setting with its default. A scenario, a --config file and the command line's options are
# laid over this file, in that order: maps merge, lists replace, and `null` removes an entry.
# The `rules` of a --config file join those of the scenario.
format: 1
name: session
spec: sa-bsn            # what the BSN has to do: sa-bsn, news2, limit-alarm, risk-index, or a file
seed: 1
duration: 1h
target: sim:paper       # with another spec than sa-bsn it is sim:spec
attach: null            # sensors, patient or listen; null is patient if simulated, else sensors
baseline: false         # true turns the rules off
profile: [adult]        # several share the duration equally
profile_every: null     # how long each lasts instead
model: null             # a file from `adapta learn`; null is the built-in model
oracle: null            # a file from `adapta oracle train`, to judge by as well
min_pass_rate: 100      # percent of the cases; every other finding fails a session all the same
accept: {}              # findings that do not fail it: each check or requirement with its scenes or vitals, or [] for any
accept_counted_in: null # the session in which those scenes were counted
against: null           # the results of an earlier session, whose answers this one has to repeat
against_slack: null     # how far apart in time equal answers may come; null follows the hub's pace
finding: null           # in a reproducer, the one check or requirement that decides
faults: []              # to inject, such as {fault: drained, sensor: oxygen, from: 1m, until: 2m}

patient:
  kind: paper           # paper, measured, joint, replay or script
  records: []           # for replay: folders or archives, as `adapta learn` takes them
  hour: 10s             # for replay: how long an hour of a stay lasts
  script: []            # for script: rows such as {hold: 10s, values: {oxygen: 50}}, which repeat
  probe:                # a tour of ten minutes through every range and edge, with failing sensors
    from: null          # when it takes over from the patient
    hold: 3s            # for each value
    sensor_lag: 0s      # the least hold where the BSN's own sensors have to follow the value

suite:
  hold: 8s              # for a row that does not say, and for each state of a steered patient
  faults: [drained, dead, stuck, call-fails]    # what `generate --faults` may do to a sensor
  forbid: []            # what no generated row may have, such as {systolic: low, diastolic: high-above}

# The ranges are the SA-BSN's. `record` says where `learn` finds the vital, `step` how often its
# chain moves, `noise` what a simulated BSN injects, and `wire` what a live BSN calls it.
vitals:
  oxygen:
    unit: "%"
    ranges: { high-below: [0, 55], medium-below: [55, 65], low: [65, 100] }
    record: { column: SaO2, plausible: [1, 100] }
    step: 5s
    noise: { amplitude: 0.025, first: 0, every: 12 }
    wire: { topic: /oximeter_data, type: oximeter, key: oxigenation, node: /g3t1_1, prefix: oxi }
  heart-rate:
    unit: bpm
    ranges:
      { high-below: [0, 70], medium-below: [70, 85], low: [85, 97],
        medium-above: [97, 115], high-above: [115, 300] }
    record: { column: HR, plausible: [1, 300] }
    step: 10s
    weighted: true
    noise: { amplitude: 0.025, first: 0, every: 12 }
    wire: { topic: /ecg_data, type: ecg, key: heart_rate, node: /g3t1_2, prefix: ecg }
  temperature:
    unit: °C
    ranges:
      { high-below: [0, 31.99], medium-below: [32, 35.99], low: [36, 37.99],
        medium-above: [38, 40.99], high-above: [41, 50] }
    record: { column: Temp, plausible: [25, 45] }
    step: 10s
    noise: { amplitude: 0.05, first: 0, every: 48 }
    wire: { topic: /thermometer_data, type: thermometer, key: temperature, node: /g3t1_3, prefix: trm }
  systolic:
    unit: mmHg
    ranges: { low: [0, 120], medium-above: [120, 140], high-above: [140, 300] }
    record: { column: NISysABP, plausible: [1, 300] }
    step: 10s
    weighted: true
    noise: { amplitude: 0.1, first: 18, every: 120 }
    wire: { topic: /abps_data, type: abps, key: abps, node: /g3t1_4, prefix: abps }
  diastolic:
    unit: mmHg
    ranges: { low: [0, 80], medium-above: [80, 90], high-above: [90, 300] }
    record: { column: NIDiasABP, plausible: [1, 300] }
    below: systolic
    step: 10s
    weighted: true
    noise: { amplitude: 0.1, first: 18, every: 120 }
    wire: { topic: /abpd_data, type: abpd, key: abpd, node: /g3t1_5, prefix: abpd }
  glucose:
    unit: mg/dL
    ranges:
      { high-below: [20, 39.99], medium-below: [40, 54.99], low: [55, 95.99],
        medium-above: [96, 119.99], high-above: [120, 200] }
    record: { column: Glucose, plausible: [1, 2000] }
    step: 10s
    noise: { amplitude: 0.05, first: 0, every: 120 }
    wire: { topic: /glucosemeter_data, type: glucosemeter, key: glucose, node: /g3t1_6, prefix: glc }

# Vitals that `learn` learns and a spec can use, but that the SA-BSN has no sensor for.
other_vitals:
  respiration:
    unit: /min
    ranges:
      { high-below: [1, 8.99], medium-below: [9, 11.99], low: [12, 20.99],
        medium-above: [21, 24.99], high-above: [25, 60] }
    record: { column: RespRate, plausible: [1, 100] }
    step: 10s

# A stay belongs to every profile whose conditions it meets. `from` is included, `under` is not,
# and `where` lists the values that another column may have, as in {where: {sex: [F]}}.
# `weight` applies to the vitals marked `weighted`, and is 1 where it is not given.
profiles:
  youth: { age: { from: 16, under: 30 } }
  adult: { age: { from: 30, under: 60 } }
  elderly: { age: { from: 60 } }
  coronary-care: { icu_type: 1 }
  cardiac-surgery: { icu_type: 2 }
  medical-icu: { icu_type: 3 }
  surgical-icu: { icu_type: 4 }
  underweight: { bmi: { under: 18.5 }, weight: 1.75 }
  normal-weight: { bmi: { from: 18.5, under: 25 } }
  overweight: { bmi: { from: 25, under: 30 }, weight: 1.75 }
  obesity-1: { bmi: { from: 30, under: 35 }, weight: 1.85 }
  obesity-2: { bmi: { from: 35, under: 40 }, weight: 1.9 }
  obesity-3: { bmi: { from: 40 }, weight: 2 }

# How `learn` reads a table of many stays. A wide one has a column for each source, and a long one a
# row for each value.
export:
  stay: stay              # the column that tells stays apart; with null, each file is one stay
  patient: null           # one that joins in a table with no stays, such as that of ages
  time: [time]            # or a column for the date and one for the time of day; [] is the rows' order
  time_unit: 1h           # of a time that is a plain number
  dates: null             # day-first or month-first, where the dates do not show it
  elapsed: false          # true if a time such as 02:30 is the time since admission, not of the day
  name: parameter         # in a long table, the columns of a source's name, its value and its unit
  value: value
  unit: unit
  # For a vital, age, icu-type, height or weight, such as {temperature: [{from: TempF, unit: °F}]}.
  # By default it is its own name, or a vital's `record.column`.
  sources: {}

# The BMI comes from a stay's first height and first weight within these bounds.
body:
  height_cm: [120, 230]
  weight_kg: [30, 300]

# A simulated BSN, and the tester's own sensors when it is attached as the sensors.
bsn:
  sensor_rate: 1          # Hz
  hub_rate: 6             # Hz
  max_hub_rate: 100       # Hz; the real loop has no ceiling, and gets here after an hour or two
  set_point: 0.9          # the reliability that its adaptation loop aims for
  drain: 0.05             # percent of a battery for each of a reading's three steps
  instant_recharge: true
  events: false           # true makes the real SA-BSN's sensors announce switching on and off
  mutations: []           # faults that the tester is not told about
  spec: null              # sim:spec follows this spec, or the session's with these changes
  expiry: 15s             # sim:fixed stops fusing a reading of this age

# How the test starts. The rules change it from there.
test:
  oracle: default         # or weighted
  periodic: true
  window: 60s
  pause: 300s
  unknown: leave-out      # a sensor with no label: leave-out, skip the case, or repeat the last one
  tolerance: 1            # by how many levels the hub may differ from the oracle
  silence: 15s            # after which a sensor counts as silent
  thorough: false         # true if a session that leaves a requirement unexercised could not test
  patience: 30s           # after which a hub that gets readings has stopped answering

oracles:
  # The first row that fits gives the level; with none it is very-low.
  default:
    - { high: 2, level: very-critical }
    - { high: 1, level: critical }
    - { medium: 2, level: moderate }
    - { medium: 1, level: low }
  # The sum of the weighted scores, over the number of sensors in the case.
  weighted:
    scores: { low: 5, medium: 20, high: 100 }
    min_divisor: 2        # with 1, a lone medium reading would be very critical
    least_if_high: critical     # among seven sensors or more, the mean would hide one high risk
    levels:
      - { above: 36, level: very-critical }
      - { above: 20, level: critical }
      - { from: 11, level: moderate }
      - { from: 8, level: low }

rules: []

checks:
  all: true               # false leaves the cases, the hub's level and its stalls
  enabled: {}             # exceptions, such as {bias: false}
  tolerances:
    delay: 6s             # from a change in the patient to the hub's level
    latency: 3s           # from a sensor's call to its reading, and from there to the hub
    pace: 2s              # between two outcomes, or two periods at `bsn.hub_rate` if longer
    value: 0.25           # the share by which a reading may differ from the patient's value
    noise: 0.005          # and the share by which it may cross into another band
    bias: 0.01            # and the share by which most readings may err to one side
    risk: 2               # points by which a worse value's risk may be lower
    status: 2             # points by which the status may move with no reason
    recharge: 5m          # for which a sensor may be off, or 200 cycles at `bsn.sensor_rate` if longer
    flat_battery: 2.2     # percent below which a sensor switches off

# What `adapta oracle train` learns. A session is worse than the trusted version if its mean differs
# by a measure's tolerance, five windows by twice that, or one window by four times. Training widens
# these where it has to, to keep false alarms rare.
learned:
  window: 1m
  false_alarms: 1         # percent of unchanged sessions
  tolerances:             # `by` in the measure's unit, plus a `share` of the predicted value
    status: { by: 2 }
    level: { by: 0.1 }
    alarm-delay: { by: 1 }
    reliability: { by: 0.02 }
    battery: { share: 0.05 }
    messages: { share: 0.5 }
    sensor-pace: { share: 0.1 }
    hub-pace: { share: 0.05 }
    downtime: { by: 0.15 }
    latency: { by: 0.1 }
    answer: { by: 0.01, share: 0.02 }   # with another spec than sa-bsn, of each output
    rate: { by: 0.02, share: 0.05 }

# The BSN's own adaptation loop, which `adapta loop test` and the scenario `loop` judge.
loop:
  watch: null             # black: its messages; grey: also its models, where it is simulated
  corridor:
    reliability: [0.882, 0.918]
    sensor_rate: [0.1, 40]      # Hz
    hub_rate: [0.2, 100]        # Hz; a slower hub could not raise an alarm in time
    battery: [0.5, 100]         # percent, in a sensor that counts as watching its vital
    unwatched: 0                # how many vitals a valid configuration may leave unwatched
    window: 10.1s               # over which a component's reliability is measured
    period: 50                  # seconds between two attempts to plan
    gain: 1.5                   # Hz for each unit by which a reliability is below its target
    dead_band: 0.02             # the share of a target within which a rate is left alone
    lag: 1.5s                   # seen from outside, how old the loop's news may be
  properties:
    hub-keeps-pace: { signal: hub-rate, at_least: 0.2 }
    sensors-are-charged: { signal: sensor-battery, at_least: 0.5 }
    recovers: { signal: attained-reliability, at_least: 0.882, holds: { restored-within: 2m } }
    steady: { signal: sensor-rate, at_most: 12, holds: { reversals: 0.5 } }
    dependable: { signal: reliability, at_least: 0.8, holds: on-average }
  faults:                 # each seed draws some of these
    sensors: [dead, drained, call-fails, { noisy: 0.1 }, { slow: 3 }, { drop: 0.5 }, { delay: 5s }]
    hub: [dead, drained, { slow: 3 }]
  setups:                 # further settings of a simulated BSN, which the seeds take in turn
    - bsn: { sensor_rate: 2, drain: 0.65, instant_recharge: false, events: true }
  dcca:
    faults:
      sensors: [dead, stuck, call-fails]
      hub: [dead, drained, { slow: 200 }, { delay: 20s }, { slow: 3 }, { delay: 2s }]
    critical: []          # the vitals that turn critical; with none named, the first two
    deadline: 10s         # for the alarm
  tests: []               # one-way tests, besides those of config/one-way.yaml
  external: false         # whether analyse and plan are those of --program
  timeout: 10s            # for each of its answers

# A live BSN.
link:
  namespace: []           # where relative topics lie; several are several beds
  use_sim_time: false
  allow_remote: false     # true lets made-up vitals reach other machines
  wait: 30s               # for the BSN and the other nodes to appear
  settle: 1s              # in wall time, how long the hub may lag behind an adaptation
  step: 100ms             # in simulated time, the most that a ROS 2 hub's clock moves at once
  finest_step: 10ms       # a finding counts unless it goes away with steps this short
  max_rate: 20000         # messages a second, above which a BSN is flooding and cannot be tested
  master: null            # ROS 1; null is ROS_MASTER_URI, or else http://localhost:11311
  service: { name: /getPatientData, type: adapta/srv/PatientData }
  reading:
    type: adapta/msg/SensorData
    fields: { seq: seq, type: type, value: data, risk: risk, battery: batt }
  outcome:
    topic: /TargetSystemData
    type: adapta/msg/TargetSystemData
    # {} stands for a vital's prefix.
    fields: { seq: seq, status: patient_status, value: "{}_data", risk: "{}_risk", battery: "{}_batt" }
  event:
    topic: /collect_event
    type: adapta/msg/Event
    fields: { seq: seq, source: source, content: content, rate: freq }
    hub: /g4t1
    hub_also: []          # other sources that are the hub
    activate: [activate]
    deactivate: [deactivate]
  # The adaptation loop's messages, which have the SA-BSN's fields.
  status: { topic: /log_status, type: adapta/msg/Status }
  strategy: { topic: /strategy, type: adapta/msg/Strategy }
  command: { topic: /reconfigure, type: adapta/msg/AdaptationCommand }
