# The last ten minutes of `full` alone: every range and edge, and sensors that fail.
format: 1
duration: 10m
patient:
  kind: script
  script: [{ hold: 1m }]
  probe: { from: 0s }
test:
  pause: 0
rules:
  - { when: sensor-off, do: [exclude-sensor] }
  - { when: sensor-silent, do: [exclude-sensor] }
  - { when: sensor-on, do: [include-sensor] }
