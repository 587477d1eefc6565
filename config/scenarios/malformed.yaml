# Sends the hub readings that no sensor should. It can crash a real hub: the SA-BSN's does.
format: 1
duration: 80s
attach: sensors
patient:
  kind: script
  script: [{ hold: 1m }]
faults:
  - { fault: { garbled: 150 }, sensor: heart-rate, from: 10s, until: 15s }
  - { fault: { garbled: -50 }, sensor: heart-rate, from: 20s, until: 25s }
  - { fault: mistyped, sensor: heart-rate, from: 30s, until: 80s }
test:
  pause: 0
rules:
  - { when: sensor-silent, do: [exclude-sensor] }
  - { when: sensor-on, do: [include-sensor] }
