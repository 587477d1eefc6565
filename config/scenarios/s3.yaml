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
