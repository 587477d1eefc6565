# Judges the BSN's own adaptation loop and the tester's, and no test case.
format: 1
duration: 5m
attach: patient
profile: [adult, obesity-3]
loop:
  watch: grey
  properties:
    tester-follows-sensors: { signal: miscounted-sensors, at_most: 0, holds: { restored-within: 2s } }
    tester-follows-profile: { signal: weight-error, at_most: 0, holds: { restored-within: 2s } }
    tester-follows-risk: { signal: untested-risks, at_most: 1, holds: { restored-within: 2s } }
checks:
  all: false
  enabled: { hidden: false, underrated: false, overrated: false, stale: false, level: false }
rules:
  - { when: sensor-off, do: [exclude-sensor] }
  - { when: sensor-silent, do: [exclude-sensor] }
  - { when: sensor-on, do: [include-sensor] }
  - { when: profile-changed, do: [weigh-by-profile] }
  - { when: { high-risk-at-least: 2 }, do: [start-testing] }
  - { when: { high-risk-below: 2 }, do: [stop-testing] }
