# One message with five vitals in, and one number out. A NaN is an absent vital.
format: 1
vitals:
  pulse: { unit: bpm, range: [0, 300], patient: heart-rate, topic: vitals/all, field: data.0, nan: absent }
  spo2: { unit: "%", range: [0, 102], patient: oxygen, topic: vitals/all, field: data.1, nan: absent }
  respiration: { unit: /min, range: [0, 60], topic: vitals/all, field: data.2, nan: absent }
  systolic: { unit: mmHg, range: [0, 300], topic: vitals/all, field: data.3, nan: absent }
  temperature: { unit: °C, step: 0.1, range: [25, 45], topic: vitals/all, field: data.4, nan: absent }
outputs:
  risk: { topic: risk }
define:
  # Each is 0 in the normal range, rises linearly to 1 at the critical limit, and stays 1 beyond it.
  deviations:
    - "curve(pulse, {40: 1, 51: 0, 90: 0, 131: 1})"
    - "curve(spo2, {88: 1, 96: 0, 100: 0, 101: 1})"
    - "curve(respiration, {8: 1, 12: 0, 20: 0, 25: 1})"
    - "curve(systolic, {90: 1, 111: 0, 180: 0, 220: 1})"
    - "curve(temperature, {35: 1, 36.1: 0, 38: 0, 40: 1})"
requirements:
  C1:
    text: A vital's deviation follows its limits
    output: risk
    # With one vital out of its normal range, the risk shows that vital's deviation.
    is: max(deviations) * (0.7 + 0.3 / count(vitals))
    when: count(vitals) == 5 && count(deviations > 0) <= 1
    tolerance: 0.001
  C2:
    text: The risk is 0.7 times the largest deviation plus 0.3 times their mean
    output: risk
    is: 0.7 * max(deviations) + 0.3 * mean(deviations)
    when: count(vitals) > 0
    tolerance: 0.001
  answers:
    text: Each message that has a vital gets one answer
    output: risk
    sent: for each message
    when: count(vitals) > 0
