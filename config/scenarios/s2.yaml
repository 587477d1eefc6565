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
