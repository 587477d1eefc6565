# The default for any spec but sa-bsn: the spec's quick suite, and then patients from ICU records.
format: 1
profile: [adult, elderly]
patient:
  kind: joint
  probe: { from: 0s }
rules:
  - { when: profile-changed, do: [set-by-profile] }
