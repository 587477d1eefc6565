# Six sensors and all three adaptations, tested both periodically and on demand. From its
# fiftieth minute to its sixtieth it probes what real patients seldom do.
format: 1
profile: [adult, obesity-3]
patient:
  kind: joint
  probe: { from: 50m }
bsn:
  instant_recharge: false
test:
  oracle: weighted
rules:
  - { when: sensor-off, do: [exclude-sensor] }
  - { when: sensor-silent, do: [exclude-sensor] }
  - { when: sensor-on, do: [include-sensor] }
  - { when: profile-changed, do: [weigh-by-profile] }
  - { when: { high-risk-at-least: 2 }, do: [start-testing] }
  - { when: { high-risk-below: 2 }, do: [stop-testing] }
  - { when: { at: 50m }, do: [test-always] }
  - { when: { at: 60m }, do: [test-as-planned] }
