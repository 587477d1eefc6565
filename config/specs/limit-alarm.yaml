# An alarm that rises and falls after delays. A silent sensor's last value stands.
format: 1
vitals:
  pulse: { unit: bpm, range: [0, 300], patient: heart-rate, topic: vitals/pulse }
  spo2: { unit: "%", range: [0, 100], patient: oxygen, topic: vitals/spo2 }
outputs:
  alarm: { topic: alarms/physiological }
define:
  bad_pulse: held(pulse < 40 || pulse > 130, 10s)
  bad_spo2: held(spo2 < 90, 10s)
  well: held(pulse >= 40 && pulse <= 130 && spo2 >= 90, 5s)
  raised: latch(bad_pulse || bad_spo2, well)
  lately_raised: latch(bad_pulse || bad_spo2, held(well, 5s))
requirements:
  B1:
    text: The alarm rises when the pulse has been under 40 or over 130 for 10 s on end
    output: alarm
    is: true
    when: bad_pulse
  B2:
    text: The alarm rises when SpO2 has been under 90 for 10 s on end
    output: alarm
    is: true
    when: bad_spo2
  B3:
    text: The alarm falls when both have been in range for 5 s, and no sooner
    output: alarm
    is: raised
    when: lately_raised
  B4:
    text: Nothing else raises the alarm
    output: alarm
    is: false
    when: "!raised"
  changes:
    text: The alarm is published at the start, and then only when it changes
    output: alarm
    sent: on change
