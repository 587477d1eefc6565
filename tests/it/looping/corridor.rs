//! Each check of a BSN's own loop, where it fires and where it holds.

use std::{ops::Range, rc::Rc};

use adapta::{
    config::{Layers, Session},
    core::{Component, Fault, LoopEvent, Observation, Time},
    judge::checks::Check,
    run::finding,
};

use crate::fixture::{judge, observe, session};

/// None if the check did not run.
fn fires(check: Check, session: &Session, stream: &[(Time, Observation)]) -> Option<bool> {
    let (_, mut judge) = judge(session, stream);
    judge.close(stream.last().unwrap().0, &mut None);
    let found = finding::findings(session, &judge).iter().any(|it| it.check == check && it.fails);
    (!finding::not_run(session, &judge).contains_key(&check)).then_some(found)
}

/// On the correct loop with these settings, while oxygen recharges for a minute.
fn fires_when_simulated(check: Check, settings: &str) -> Option<bool> {
    let base =
        "{target: sim:fixed, faults: [{fault: drained, sensor: oxygen, from: 10s, until: 70s}]}";
    let layers = Layers::default().scenario("loop").unwrap().yaml(base).unwrap();
    let layers = layers.yaml(settings).unwrap();
    fires(check, layers.session(), &observe(layers.session()))
}

fn flaw(stage: &str, access: &str, field: &str, change: &str, by: f64) -> String {
    let flaw =
        format!("{{stage: {stage}, access: {access}, field: {field}, change: {change}, by: {by}}}");
    format!("bsn: {{mutations: [{{fault: {{loop: {flaw}}}}}]}}")
}

/// For each check a test with a fault that it has to find, and one with another that is not its own.
macro_rules! simulated {
    ($($name:ident: $check:ident fires $fault:expr, holds $other:expr;)*) => {$(
        mod $name {
            use super::*;

            #[test]
            fn fires() {
                assert_eq!(fires_when_simulated(Check::$check, &$fault), Some(true));
            }

            #[test]
            fn holds() {
                assert_eq!(fires_when_simulated(Check::$check, &$other), Some(false));
            }
        }
    )*};
}

const SLOW: &str = "[{fault: {slow: 3}, sensor: heart-rate, from: 2m}]";
const SLOW_HUB: &str = "[{fault: {slow: 3}}]";

simulated! {
    misread: Misread
        fires flaw("monitor", "writes", "reliability", "times", 0.999),
        holds flaw("analyse", "reads", "hub-reliability", "as", 0.5);
    miscalculated: Miscalculated
        fires flaw("analyse", "writes", "system-reliability", "plus", 0.001),
        holds flaw("monitor", "writes", "reliability", "times", 0.9);
    undetected: Undetected
        fires flaw("analyse", "reads", "period", "plus", 1.0),
        holds flaw("analyse", "reads", "period", "plus", -1.0);
    needless: Needless
        fires flaw("analyse", "reads", "period", "plus", -1.0),
        holds flaw("analyse", "reads", "period", "plus", 1.0);
    excluded: Excluded
        fires flaw("analyse", "writes", "excluded", "as", 0.0),
        holds flaw("plan", "reads", "excluded", "as", 0.0);
    no_solution: NoSolution
        fires flaw("plan", "reads", "replan", "as", 0.0),
        holds flaw("analyse", "writes", "replan", "as", 0.0);
    bad_plan: BadPlan
        fires flaw("plan", "reads", "set-point", "plus", -0.025),
        holds flaw("plan", "reads", "set-point", "plus", 0.001);
    lost_plan: LostPlan
        fires flaw("execute", "reads", "planned", "missing", 0.0),
        holds flaw("plan", "writes", "planned", "times", 0.9);
    wrong_step: WrongStep
        fires flaw("execute", "reads", "gain", "times", 1.01),
        holds flaw("execute", "reads", "band", "times", 0.0);
    idle: Idle
        fires flaw("execute", "reads", "band", "times", 5.0),
        holds flaw("execute", "reads", "gain", "times", 0.5);
    restless: Restless
        fires flaw("execute", "reads", "band", "times", 0.5),
        holds flaw("execute", "reads", "band", "times", 2.0);
    rate_limit: RateLimit
        fires "loop: {corridor: {sensor_rate: [0.1, 2]}}",
        holds flaw("execute", "reads", "max-rate", "as", 2.0) + "\nloop: {corridor: {sensor_rate: [0.1, 2]}}";
    unapplied: Unapplied
        fires format!("bsn: {{mutations: {SLOW}}}"),
        holds format!("faults: {SLOW}");
    start_rate: StartRate
        fires format!("bsn: {{mutations: {SLOW_HUB}}}"),
        holds format!("faults: {SLOW_HUB}");
    tester: Tester
        fires "baseline: true",
        holds "baseline: false";
}

#[test]
fn a_sensor_that_keeps_failing_fails_one_session_whatever_is_injected_into_another() {
    let failing = "[{fault: call-fails, sensor: heart-rate}]";
    let untold =
        format!("{{faults: [{{fault: stuck, sensor: glucose}}], bsn: {{mutations: {failing}}}}}");
    for check in [Check::Recovery, Check::Ensemble] {
        assert_eq!(fires_when_simulated(check, &untold), Some(true), "{check}");
        assert_eq!(
            fires_when_simulated(check, &format!("faults: {failing}")),
            Some(false),
            "{check}"
        );
    }
}

/// What a loop shows from outside, written down by hand. Each part runs 100 cycles a second.
struct Trace(Vec<(Time, Observation)>);

const OXYGEN: Component = Component::Sensor(0);
const PULSE: Component = Component::Sensor(1);
const SECONDS: u64 = 400;

impl Trace {
    /// With the percent of each part's cycles that succeed in each second.
    fn new(percent: impl Fn(Component, u64) -> u64) -> Self {
        let mut trace = Self(Vec::new());
        trace.add(0, LoopEvent::Plan(vec![0.9, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0]));
        for (second, cycle) in (0..SECONDS).flat_map(|it| (0..100).map(move |cycle| (it, cycle))) {
            for component in [OXYGEN, PULSE] {
                let success = cycle * 37 % 100 < percent(component, second);
                trace.add(1000 * second + 10 * cycle, LoopEvent::Cycle { component, success });
            }
        }
        trace
    }

    /// In which only oxygen fails, in those seconds.
    fn of_oxygen(percent: u64, seconds: Range<u64>) -> Self {
        Self::new(
            |part, second| if part == OXYGEN && seconds.contains(&second) { percent } else { 100 },
        )
    }

    fn add(&mut self, millis: u64, event: LoopEvent) {
        self.0.push((Time::from_millis(millis), Observation::Loop(Rc::new(event))));
    }

    fn with_fault(mut self, component: Component, seconds: Range<u64>) -> Self {
        for (second, active) in [(seconds.start, true), (seconds.end, false)] {
            let fault = Observation::Fault { component, fault: Fault::Noisy(0.1), active };
            self.0.push((Time::from_secs(second), fault));
        }
        self
    }

    /// Oxygen is sent these rates in turn, one every so many seconds.
    fn with_rates(mut self, rates: [f64; 2], every: u64) -> Self {
        for turn in 0..SECONDS / every {
            let rate = rates[turn as usize % 2];
            self.add(1000 * turn * every + 500, LoopEvent::Command { component: OXYGEN, rate });
        }
        self
    }

    fn fails_under(mut self, check: Check, settings: &str) -> bool {
        self.0.sort_by_key(|it| it.0);
        fires(check, &session("loop", settings), &self.0).unwrap()
    }

    fn fails(self, check: Check) -> bool {
        self.fails_under(check, "")
    }
}

#[test]
fn recovery_is_to_the_band_and_only_the_dead_band_widens_it() {
    assert!(Trace::of_oxygen(87, 0..SECONDS).fails(Check::Recovery));
    assert!(!Trace::of_oxygen(89, 0..SECONDS).fails(Check::Recovery));
    // With a target of 0.9 and one of 1, each may rest 2 % under it, and no further.
    let resting = |pulse| Trace::new(move |part, _| if part == OXYGEN { 89 } else { pulse });
    assert!(!resting(99).fails(Check::Recovery));
    assert!(resting(96).fails(Check::Recovery));
}

#[test]
fn recovery_has_its_time_and_no_more() {
    assert!(Trace::of_oxygen(50, 100..220).fails(Check::Recovery));
    assert!(!Trace::of_oxygen(50, 100..210).fails(Check::Recovery));
}

#[test]
fn a_fault_leaves_only_its_own_part_in_doubt() {
    let failing = || Trace::of_oxygen(50, 0..SECONDS);
    for check in [Check::Recovery, Check::Ensemble] {
        assert!(failing().with_fault(PULSE, 0..SECONDS).fails(check), "{check}");
        assert!(failing().with_fault(Component::Hub, 0..SECONDS).fails(check), "{check}");
        assert!(!failing().with_fault(OXYGEN, 0..SECONDS).fails(check), "{check}");
    }
}

#[test]
fn a_fault_restarts_no_other_parts_deadline_and_its_doubt_ends() {
    let failing = || Trace::of_oxygen(50, 0..SECONDS);
    let brief = |part| (1..4).fold(failing(), |it, n| it.with_fault(part, 100 * n..100 * n + 5));
    assert!(brief(PULSE).fails(Check::Recovery));
    assert!(!brief(OXYGEN).fails(Check::Recovery));
    assert!(failing().with_fault(OXYGEN, 0..270).fails(Check::Recovery));
}

#[test]
fn parts_that_take_turns_to_fail_each_recover_but_not_on_average() {
    let turns =
        || Trace::new(|part, second| if (part == OXYGEN) == (second % 60 < 30) { 60 } else { 100 });
    assert!(!turns().fails(Check::Recovery));
    assert!(turns().fails(Check::Ensemble));
}

#[test]
fn one_session_fails_on_average_once_its_minutes_leave_no_doubt() {
    assert!(Trace::of_oxygen(79, 0..SECONDS).fails(Check::Ensemble));
    assert!(!Trace::of_oxygen(81, 0..SECONDS).fails(Check::Ensemble));
    // The mean is under 0.8, but that is one bad minute among good ones.
    assert!(!Trace::of_oxygen(0, 120..195).fails(Check::Ensemble));
}

#[test]
fn an_invariant_holds_each_second_and_under_faults_too() {
    let property = "loop: {properties: {mine: {signal: sensor-reliability, at_least: 0.5}}}";
    let dips = |seconds| Trace::of_oxygen(0, seconds).with_fault(OXYGEN, 0..SECONDS);
    assert!(dips(100..106).fails_under(Check::Invariant, property));
    assert!(!dips(100..104).fails_under(Check::Invariant, property));
}

#[test]
fn an_oscillation_has_to_be_both_wide_and_frequent() {
    let steady = || Trace::of_oxygen(90, 0..SECONDS);
    assert!(steady().with_rates([2.0, 2.6], 4).fails(Check::Oscillation));
    assert!(!steady().with_rates([2.0, 2.4], 4).fails(Check::Oscillation));
    assert!(!steady().with_rates([2.0, 2.6], 6).fails(Check::Oscillation));
}

#[test]
fn a_property_that_cannot_fail_or_cannot_hold_is_refused() {
    for (bounds, mistake) in
        [("", "cannot fail without"), ("at_least: 2, at_most: 1", "`at_least` is above")]
    {
        let yaml = format!("loop: {{properties: {{mine: {{signal: hub-rate, {bounds}}}}}}}");
        let error = Layers::default().yaml(&yaml).unwrap_err().to_string();
        assert!(error.contains("loop.properties.mine") && error.contains(mistake), "{error}");
    }
}
