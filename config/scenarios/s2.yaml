# The paper's S2, as its scripts judge it: the oracle weighs heart rate and pressure by BMI.
format: 1
profile: [normal-weight, obesity-3]
vitals:
  glucose: { enabled: false }
test:
  oracle: weighted
  unknown: skip
oracles:
  weighted: { min_divisor: 5 }
rules:
  - { when: profile-changed, do: [weigh-by-profile] }
# The paper injects no fault. With a suite, the probe or `faults`, a dead sensor has to leave the cases.
with_faults:
  oracles:
    weighted: { min_divisor: 2 }
  rules:
    - { when: sensor-off, do: [exclude-sensor] }
    - { when: sensor-silent, do: [exclude-sensor] }
    - { when: sensor-on, do: [include-sensor] }
