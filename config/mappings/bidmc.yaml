# adapta learn bidmc_csv/ --mapping bidmc
# The tables give no age, so all stays form the profile `adult`, which a session plays by default.
format: 1
export:
  stay: null
  time: [Time]
  time_unit: 1s
  sources:
    oxygen: [{ from: SpO2, in: Numerics }]
    heart-rate: [{ from: HR, in: Numerics }]
    respiration: [{ from: RESP, in: Numerics }]
profiles:
  adult: { age: null }
