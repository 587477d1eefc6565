# One-way tests that `adapta loop test` always runs. Each starts from a model in which every part
# is on, faultless and on target, and in which it is time for a plan.
format: 1
tests:
  - name: a failing sensor calls for a plan
    stage: analyse
    given: { sensors: { oxygen: { reliability: 0.5 } }, hub: { reliability: 0.9 } }
    expect: { reliability: 0.45, replan: true }

  - name: a reliability inside the band calls for none
    stage: analyse
    given: { hub: { reliability: 0.89 } }
    expect: { replan: false }

  - name: a sensor that is off does not count
    stage: analyse
    given: { sensors: { oxygen: { "on": false, reliability: 0 } } }
    expect: { reliability: 1, sensors: { oxygen: { excluded: true } } }

  - name: a sensor that is on again is planned for
    stage: analyse
    given: { sensors: { oxygen: { excluded: true } } }
    expect: { sensors: { oxygen: { excluded: false } } }

  - name: a plan meets the set-point
    stage: plan
    given: { reliability: 0.6, replan: true }
    expect: { planned_reliability: 0.9 }
    tolerance: 0.018

  - name: a system that is better than it need be may slow down
    stage: analyse-plan
    expect: { replan: true, planned_reliability: 0.9 }
    tolerance: 0.018

  - name: a part on its target is left alone
    stage: execute
    given: { sensors: { oxygen: { rate: 5, target: 0.999 } } }
    expect: { sensors: { oxygen: { command: null } } }

  - name: a part below its target speeds up
    stage: execute
    given: { sensors: { oxygen: { rate: 30, reliability: 0.6 } } }
    expect: { sensors: { oxygen: { command: 30.6 } } }

  - name: no sensor goes faster than 40 Hz
    stage: execute
    given: { sensors: { oxygen: { rate: 39.9, reliability: 0.5 } } }
    expect: { sensors: { oxygen: { command: null } } }

  - name: the hub is never slowed to a halt
    stage: execute
    given: { hub: { rate: 0.2, target: 0.9 } }
    expect: { hub: { command: null } }

  - name: the monitor reports both a plan and a broken sensor
    stage: execute-monitor
    given: { sensors: { oxygen: { planned: 0.99 } } }
    faults: [{ fault: dead, sensor: heart-rate, from: 2s }]
    expect: { sensors: { oxygen: { target: 0.99, reliability: 1 }, heart-rate: { reliability: null } } }

  - name: the tester sees which rule a trigger sets off
    loop: tester
    stage: analyse
    given:
      rules: [{ when: { high-risk-at-least: 2 }, do: [start-testing] }, { when: start, do: [steer] }]
      trigger: { high-risk: { before: 1, now: 3 } }
    expect: { actions: [start-testing] }

  - name: the tester weighs by the new profile
    loop: tester
    stage: analyse-plan
    given: { rules: [{ when: profile-changed, do: [weigh-by-profile] }], trigger: { profile: adult } }
    expect: { changes: [set the weight to 1] }

  - name: the tester keeps a change, and notices a sensor that falls silent
    loop: tester
    stage: execute-monitor
    given: { rules: [{ when: sensor-silent, do: [exclude-sensor] }], actions: [test-always] }
    faults: [{ fault: dead, sensor: oxygen }]
    expect: { setup: { always: true, excluded: [oxygen] } }
