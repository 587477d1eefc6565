# A reading of heart-rate is sent that the patient never gave, 79 times.
# `adapta replay FILE --target TARGET` exits 1 while this is so.
format: 1
patient:
  kind: script
  script:
  - hold: 10s
finding: invented
target: sim:paper
attach: patient
duration: 25s
faults:
- fault: call-fails
  sensor: heart-rate
  from: 20s
  until: 1m
