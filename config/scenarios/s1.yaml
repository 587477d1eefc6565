# The paper's S1, as its scripts judge it: a sensor that is off leaves the test cases.
format: 1
vitals:
  glucose: { enabled: false }
bsn:
  drain: 0.65
  instant_recharge: false
  events: true
test:
  unknown: skip
  silence: 60s    # only for a BSN without events; the paper's sensors are rarely this slow
rules:
  - { when: start, do: [exclude-sensor] }
  - { when: sensor-off, do: [exclude-sensor] }
  - { when: sensor-silent, do: [exclude-sensor] }
  - { when: sensor-on, do: [include-sensor] }
# The paper injects no fault. With a suite, the probe or `faults`, a dead sensor has to leave the cases.
with_faults:
  test: { silence: 15s }
