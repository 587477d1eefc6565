# The paper's S3, as its scripts judge it: test only while the patient is very critical.
format: 1
vitals:
  glucose: { enabled: false }
test:
  unknown: skip
rules:
  - { when: start, do: [pause-periodic, { on-unknown: repeat }] }
  - { when: { high-risk-at-least: 2 }, do: [start-testing] }
  - { when: { high-risk-below: 2 }, do: [stop-testing] }
# The paper injects no fault. With a suite, the probe or `faults`, a dead sensor has to leave the cases.
with_faults:
  rules:
    - { when: sensor-off, do: [exclude-sensor] }
    - { when: sensor-silent, do: [exclude-sensor] }
    - { when: sensor-on, do: [include-sensor] }
