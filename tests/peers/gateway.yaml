# The spec of gateway.py.
vitals:
  pulse:
    { range: [20, 250], patient: heart-rate, topic: measurements, field: sample.value, fill: { kind: pulse } }
  temperature:
    { range: [30, 43], step: 0.1, topic: measurements, field: sample.value, fill: { kind: skin },
      scale: 1.8, offset: 32 }
outputs:
  percent: { topic: alarm, scale: 0.01 }
requirements:
  G1:
    output: percent
    is: "(pulse > 120 ? 50 : 0) + (temperature > 38.55 ? 25 : 0)"
    when: count(vitals) == 2
    tolerance: 0.001
