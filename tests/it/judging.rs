//! Oracles, strategies and the comparison.

use adapta::{
    core::{Adaptation, Change, Component, Observation, SensorSet, Time, Trigger},
    run,
    sim::sa_bsn::fusion,
    spec::sa_bsn::{Labels, Level},
};

use crate::fixture::{input, judge, outcome, session};

const LOW: f64 = 10.0;
const MEDIUM: f64 = 40.0;
const HIGH: f64 = 90.0;

fn adaptation(change: Change) -> Observation {
    Observation::Adaptation(Adaptation { trigger: Trigger::Start, change }.into())
}

fn each_second(observations: impl IntoIterator<Item = Observation>) -> Vec<(Time, Observation)> {
    (0..).map(Time::from_secs).zip(observations).collect()
}

fn expected(scenario: &str, weight: f64, risks: [f64; 6]) -> Level {
    let stream = each_second([adaptation(Change::Weight(weight)), outcome(risks, 0.0)]);
    judge(&session(scenario, ""), &stream).0[0].situation.expected
}

#[test]
fn the_default_oracle_counts_labels_and_s1_ignores_glucose() {
    assert_eq!(expected("s1", 1.0, [LOW, LOW, LOW, LOW, LOW, HIGH]), Level::VeryLow);
    assert_eq!(expected("s1", 1.0, [MEDIUM, LOW, LOW, LOW, LOW, 0.0]), Level::Low);
    assert_eq!(expected("s1", 1.0, [MEDIUM; 6]), Level::Moderate);
    assert_eq!(expected("s1", 1.0, [HIGH, MEDIUM, MEDIUM, LOW, LOW, 0.0]), Level::Critical);
    assert_eq!(expected("s1", 1.0, [HIGH, HIGH, LOW, LOW, LOW, 0.0]), Level::VeryCritical);
}

#[test]
fn the_weighted_oracle_weighs_only_heart_rate_and_pressures() {
    let (oxygen, heart) = ([HIGH, LOW, LOW, LOW, LOW, 0.0], [LOW, HIGH, LOW, LOW, LOW, 0.0]);
    assert_eq!(expected("s2", 1.0, heart), Level::Critical);
    assert_eq!(expected("s2", 2.0, heart), Level::VeryCritical);
    assert_eq!(expected("s2", 2.0, oxygen), Level::Critical);
    // The scores are 8, 20 and 36: each on an edge.
    assert_eq!(expected("s2", 2.0, [LOW; 6]), Level::Low);
    assert_eq!(expected("s2", 1.0, [MEDIUM; 6]), Level::Moderate);
    assert_eq!(expected("s2", 1.0, [HIGH, MEDIUM, MEDIUM, MEDIUM, MEDIUM, 0.0]), Level::Critical);
}

#[test]
fn a_case_passes_within_one_level_and_never_off_the_scale() {
    let stream =
        each_second([60.0, 60.1, 100.0, 150.0, f64::NAN].map(|status| outcome([HIGH; 6], status)));
    let passed: Vec<_> =
        judge(&session("full", ""), &stream).0.iter().map(|it| it.situation.passed).collect();
    assert_eq!(passed, [false, true, true, false, false]);
}

#[test]
fn a_missing_label_is_left_out_skipped_or_repeats_the_last_case() {
    let stream =
        each_second([outcome([HIGH; 6], 0.0), outcome([0.0, LOW, LOW, LOW, LOW, LOW], 0.0)]);
    let passed = |policy| {
        let (cases, _) = judge(&session("full", &format!("test: {{unknown: {policy}}}")), &stream);
        cases.iter().map(|case| case.situation.passed).collect::<Vec<_>>()
    };
    assert_eq!(passed("leave-out"), [false, true]);
    assert_eq!(passed("skip"), [false]);
    assert_eq!(passed("repeat"), [false, false]);
}

#[test]
fn a_live_hub_may_lag_behind_an_adaptation_for_the_settling_time() {
    let mut judge = run::judge(&session("s1", ""), Time::from_secs(2));
    let stale = outcome([HIGH, LOW, LOW, LOW, LOW, 0.0], 90.0);
    let stream =
        each_second([adaptation(Change::Exclude(SensorSet::only(0))), stale.clone(), stale]);
    let passed =
        stream.iter().filter_map(|(now, it)| judge.judge(*now, it)).map(|it| it.situation.passed);
    assert_eq!(passed.collect::<Vec<_>>(), [true, false]);
}

#[test]
fn a_silent_hub_has_stalled_unless_it_said_that_it_recharges() {
    let stalls = |then: Observation| {
        let readings =
            std::iter::repeat_n(Observation::Reading { sensor: 0, input: input(LOW) }, 40);
        let stream = each_second([outcome([LOW; 6], 0.0), then].into_iter().chain(readings));
        judge(&session("full", ""), &stream).1.watchdog.stall().is_some()
    };
    assert!(stalls(outcome([LOW; 6], 0.0)));
    assert!(!stalls(Observation::Switch { component: Component::Hub, on: false, rate: 6.0 }));
}

#[test]
fn the_correct_fusion_satisfies_both_oracles_at_every_edge() {
    let session = session("full", "");
    let weighted: SensorSet = session.vitals.values().map(|vital| vital.weighted).collect();
    // Zero stands for a sensor that is off.
    let edges = [0.0, 1.0, 20.0, 21.0, 65.0, 66.0, 100.0];
    for number in 1..edges.len().pow(6) {
        let risks: [f64; 6] =
            std::array::from_fn(|at| edges[number / edges.len().pow(at as u32) % edges.len()]);
        let labels = Labels::of(&risks.map(input));
        for weight in [1.0, 1.75, 1.85, 1.9, 2.0] {
            let inputs = labels
                .known()
                .iter()
                .map(|at| (risks[at], if weighted.contains(at) { weight } else { 1.0 }));
            let level = Level::of(fusion::correct(inputs)).unwrap();
            for expected in [
                session.oracles.by_counting(labels),
                session.oracles.by_score(labels, weighted, weight),
            ] {
                assert!(
                    (level as usize).abs_diff(expected as usize) <= 1,
                    "{risks:?} at weight {weight}"
                );
            }
        }
    }
}
