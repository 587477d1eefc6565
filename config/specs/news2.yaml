# The National Early Warning Score 2 (Royal College of Physicians, 2017), for five sensors.
format: 1
vitals:
  resp_rate:
    { unit: /min, range: [0, 60], patient: respiration, topic: vitals/resp_rate, lasts: 10s,
      bands: { up to 8: 3, 9-11: 1, 12-20: 0, 21-24: 2, from 25: 3 } }
  spo2:
    { unit: "%", range: [0, 100], patient: oxygen, topic: vitals/spo2, lasts: 10s,
      bands: { up to 91: 3, 92-93: 2, 94-95: 1, from 96: 0 } }
  systolic:
    { unit: mmHg, range: [0, 300], topic: vitals/nibp_systolic, lasts: 10s,
      bands: { up to 90: 3, 91-100: 2, 101-110: 1, 111-219: 0, from 220: 3 } }
  pulse:
    { unit: bpm, range: [0, 300], patient: heart-rate, topic: vitals/pulse, lasts: 10s,
      bands: { up to 40: 3, 41-50: 1, 51-90: 0, 91-110: 1, 111-130: 2, from 131: 3 } }
  temperature:
    { unit: °C, step: 0.1, range: [25, 45], topic: vitals/temperature, lasts: 10s,
      bands: { up to 35.0: 3, 35.1-36.0: 1, 36.1-38.0: 0, 38.1-39.0: 1, from 39.1: 2 } }
outputs:
  score: { topic: news2/score }
  band: { topic: news2/band, values: [low, low-medium, medium, high] }
  technical_alarm: { topic: alarms/technical }
# The chart has a second scale of SpO2, for patients with hypercapnic respiratory failure.
parameters: { spo2_scale: 1 }
profiles: { hypercapnic: { like: medical-icu, parameters: { spo2_scale: 2 } } }
charts: { scale_2: { up to 83: 3, 84-85: 2, 86-87: 1, from 88: 0 } }
define:
  oxygen_points: "spo2_scale == 2 ? band(spo2, scale_2) : band(spo2)"
  points: [band(resp_rate), oxygen_points, band(systolic), band(pulse), band(temperature)]
  watched: count(vitals) > 0
requirements:
  A1: { text: The score is the sum of the points, output: score, is: sum(points), when: watched }
  A2:
    text: The band follows the score, and is raised by one vital with 3 points
    output: band
    is: { high: sum(points) >= 7, medium: sum(points) >= 5, low-medium: max(points) == 3, low: otherwise }
    when: watched
  A3: { text: A silent sensor raises the technical alarm, output: technical_alarm, is: count(vitals) < 5 }
  A3-alone: { text: Nothing is scored with no sensor left, output: [score, band], sent: never, when: "!watched" }
  # A hub that answers once a second may be late, but may not skip an answer.
  pace: { text: The score and its band come once a second, output: [score, band], sent: at least every 1.9s, when: watched }
  alarm-pace: { text: The technical alarm comes once a second, output: technical_alarm, sent: at least every 1.9s }
