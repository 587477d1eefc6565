# The SA-BSN, and hubs like it. Its vitals with their bands are the setting `vitals`. The times
# here are the defaults of `checks.tolerances` and `test.patience`, and follow those settings.
format: 1
within: 6s
outputs:
  status: {}
  level: { values: [very-low, low, moderate, critical, very-critical] }
  alarm: {} # a level of critical or above
# The weight of the patient's profile, and 1 while the hub has announced that it is off.
parameters: { weight: 1, recharging: 0 }
define:
  awake: recharging == 0 || held(recharging == 1, 30s)
  high: count(band(vitals) == "high")
  medium: count(band(vitals) == "medium")
requirements:
  missed-alarm:
    text: A vital at high risk raises the alarm
    output: alarm
    is: true
    when: awake && high > 0
  false-alarm:
    text: There is no alarm without a high risk, unless medium risks weigh more than all the sensors
    output: alarm
    is: false
    when: recharging == 0 && count(vitals) > 0 && high == 0 && weight * medium <= max(count(vitals), 2)
  stall:
    text: The hub answers for as long as a sensor sends
    output: status
    sent: at least every 2s
    when: awake && count(vitals) > 0
  levels:
    text: The level is near the oracle's
    checks: [hidden, underrated, overrated, stale]
  fusion:
    text: The status follows the readings, and never falls as a risk rises
    checks: [level, order, dilution, consistency, pairing, old-input]
  readings:
    text: Each sensor sends the patient's value, promptly
    checks: [value, bias, accuracy, invented, lost, late]
  risks:
    text: Each reading has the risk that fits its value
    checks: [risk, direction, gap, extreme]
  presence:
    text: Each sensor sends, or says that it is off and comes back
    checks: [silence, unannounced]
  robustness:
    text: The hub rejects a malformed reading
    checks: [malformed]
