//! Checks, findings, faults, replay and mutants.

use std::fs;

use adapta::{
    core::{Component, Fault, Input, Observation, Time},
    judge::checks::Check,
    run::finding::{findings, shrink},
    spec::sa_bsn::State,
};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::fixture::{Desk, input, judge, observe, outcome, seeded, session, source};

fn checks_of(summary: &Value) -> Vec<&str> {
    summary["findings"].as_array().unwrap().iter().map(|it| it["check"].as_str().unwrap()).collect()
}

fn found(scenario: &str, yaml: &str) -> Vec<Check> {
    let session = session(scenario, yaml);
    let (_, mut judge) = judge(&session, &observe(&session));
    judge.close(session.duration, &mut None);
    findings(&session, &judge).into_iter().map(|finding| finding.check).collect()
}

#[test]
fn an_hour_finds_the_real_defects_and_each_reproducer_fails_until_it_is_fixed() {
    let desk = Desk::new();
    desk.adapta("run --out out").exits(1);
    let summary = desk.json("out/summary.json");
    let checks = checks_of(&summary);
    assert!((5..=20).contains(&checks.len()) && checks[0] == "missed-alarm", "{checks:?}");
    // D3, D4, D5, D6, D7, D8, D12 three times, and D19.
    for check in [
        "consistency",
        "pairing",
        "unannounced",
        "accuracy",
        "direction",
        "hidden",
        "stale",
        "gap",
        "extreme",
        "invented",
    ] {
        assert!(checks.contains(&check), "{check}");
    }
    assert!(summary["alarms"]["missed"].as_u64().unwrap() > 0);
    for finding in summary["findings"].as_array().unwrap() {
        let file = format!("out/{}", finding["replay"].as_str().unwrap());
        assert!(
            desk.read(&file).lines().count() < 40 && desk.read(&file).contains("kind: script"),
            "{}",
            desk.read(&file)
        );
        desk.adapta(&format!("replay {file}")).exits(1);
        desk.adapta(&format!("replay {file} --target sim:fixed")).exits(0);
    }
    desk.adapta("replay out/findings --out suite").exits(1);
    assert_eq!(desk.read("suite/junit.xml").matches("<failure").count(), checks.len());
    desk.adapta("replay out/findings --target sim:fixed").exits(0);
    desk.adapta("replay out/config.yaml").exits(2).says("it is no finding");
}

#[test]
fn a_check_that_lacks_what_it_needs_or_is_off_is_shown_as_not_run() {
    let desk = Desk::new();
    desk.write("mine.yaml", "checks: {enabled: {order: false}}");
    let log = source("tests/data/paper-s1.log.xz");
    desk.adapta(&format!("check {} --config mine.yaml --out out", log.display())).exits(1);
    let summary = desk.json("out/summary.json");
    let idle = &summary["checks_not_run"];
    assert_eq!(
        (&idle["order"], &idle["missed-alarm"]),
        (&json!("it is turned off"), &json!("no reading was seen"))
    );
    assert!(idle.get("pairing").is_none() && !checks_of(&summary).contains(&"order"));
}

#[test]
fn malformed_readings_are_sent_only_on_request_and_only_the_real_hub_takes_them() {
    assert!(found("malformed", "").contains(&Check::Malformed));
    assert_eq!(found("malformed", "target: 'sim:fixed'"), []);
    assert!(!found("full", "").contains(&Check::Malformed));
}

#[test]
fn each_mutation_is_blamed_on_its_own_check() {
    for (fault, check) in [
        ("{move-edge: [low, 0.3]}, sensor: heart-rate", Check::Risk),
        ("{reverse: medium-above}, sensor: systolic", Check::Direction),
        ("{biased: 0.02}, sensor: oxygen", Check::Bias),
        ("{biased: 0.5}, sensor: systolic", Check::Value),
        ("{delay: 5s}, sensor: diastolic", Check::Late),
        ("{drop: 0.5}, sensor: glucose", Check::Lost),
        ("unannounced, sensor: oxygen", Check::Unannounced),
        ("still-fused, sensor: heart-rate", Check::Stale),
        ("{scale: 0}, sensor: temperature", Check::Hidden),
        ("{swap: 1}, sensor: systolic", Check::OldInput),
        ("{move-threshold: [critical, -5]}", Check::Level),
        ("dead, from: 60s, until: 65s", Check::Stall),
    ] {
        let found = found(
            "full",
            &format!("{{target: 'sim:fixed', bsn: {{mutations: [{{fault: {fault}}}]}}}}"),
        );
        assert!(found.contains(&check), "{fault}: {found:?}");
    }
}

#[test]
fn outcomes_from_before_and_after_a_hubs_recharge_are_not_compared() {
    let off = Observation::Switch { component: Component::Sensor(1), on: false, rate: 1.0 };
    let readings = (0..6).map(|sensor| (0, Observation::Reading { sensor, input: input(10.0) }));
    let story = readings.chain([
        (5, outcome([10.0, 80.0, 10.0, 10.0, 10.0, 10.0], 80.0)),
        (6, off),
        (10, outcome([10.0, 90.0, 10.0, 10.0, 10.0, 10.0], 10.0)),
    ]);
    let stream: Vec<_> = story.map(|(second, it)| (Time::from_secs(second), it)).collect();
    assert!(judge(&session("full", ""), &stream).1.log.of(Check::Order).is_none());
}

#[test]
fn a_reading_after_a_failed_call_is_not_taken_for_an_earlier_lost_value() {
    let (sensor, fault) = (1, Fault::CallFails);
    let reading =
        |value, risk| Observation::Reading { sensor, input: Input { value, ..input(risk) } };
    let mut stream = vec![(Time::ZERO, Observation::State { sensor, state: State::Low })];
    for second in 0..20 {
        let now = Time::from_secs(second);
        stream
            .extend([(now, Observation::Truth { sensor, value: 91.0 }), (now, reading(91.0, 1.0))]);
    }
    let last = [
        Observation::Truth { sensor, value: 91.0 },
        Observation::Fault { component: Component::Sensor(sensor), fault, active: true },
        reading(0.0, 100.0),
        Observation::State { sensor, state: State::Low },
    ];
    stream.extend([20, 21, 22, 26].map(Time::from_secs).into_iter().zip(last));
    let session = session("full", "");
    let checks: Vec<_> =
        findings(&session, &judge(&session, &stream).1).iter().map(|it| it.check).collect();
    // The other five sensors are never heard.
    assert_eq!(checks, [Check::Invented, Check::Silence, Check::Lost]);
}

#[test]
fn a_fault_is_not_blamed_on_the_bsn_after_it_has_ended() {
    let patient = "{kind: script, script: [{hold: 8s}, {hold: 30s, values: {oxygen: 40}}]}";
    for faults in [
        "{fault: {slow: 20}, sensor: oxygen, from: 5s, until: 7s}",
        "{fault: {slow: 900}, from: 5s, until: 7s}",
        "{fault: dead, from: 5s, until: 55s}, {fault: {slow: 3}, from: 6s, until: 7s}",
        "{fault: {delay: 15s}, from: 5s, until: 12s}, {fault: {delay: 15s}, from: 6s, until: 13s}",
        "{fault: {delay: 20s}, sensor: oxygen, from: 5s, until: 9s}, \
         {fault: repeat, sensor: oxygen, from: 10s, until: 11s}",
    ] {
        let yaml = format!(
            "{{target: 'sim:fixed', duration: 1m, patient: {patient}, faults: [{faults}]}}"
        );
        assert_eq!(found("full", &yaml), [], "{faults}");
    }
}

#[test]
fn a_sensor_is_checked_again_after_faults_that_overlapped() {
    let faults = "[{fault: stuck, sensor: oxygen, until: 5s}, {fault: call-fails, sensor: oxygen, until: 9s}]";
    let biased = "{mutations: [{fault: {biased: -0.4}, sensor: oxygen, from: 1m}]}";
    let yaml = format!("{{target: 'sim:fixed', duration: 2m, faults: {faults}, bsn: {biased}}}");
    assert!(found("full", &yaml).contains(&Check::Value));
}

#[test]
fn a_battery_that_is_swapped_at_once_never_reads_flat() {
    assert_eq!(found("steady", "{target: 'sim:fixed', bsn: {drain: 2}}"), []);
}

const FAULTS: &[&str] = &[
    "dead",
    "{slow: 20}",
    "{delay: 8s}",
    "dead, sensor: oxygen",
    "drained, sensor: heart-rate",
    "stuck, sensor: systolic",
    "{noisy: 0.3}, sensor: glucose",
    "{biased: -0.2}, sensor: temperature",
    "{slow: 30}, sensor: diastolic",
    "call-fails, sensor: heart-rate",
    "{drop: 0.9}, sensor: systolic",
    "{delay: 10s}, sensor: heart-rate",
    "{delay: 20s}, sensor: systolic",
    "repeat, sensor: glucose",
];

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn the_fixed_bsn_has_no_finding_under_faults_that_the_tester_injects(
        faults in prop::collection::vec((prop::sample::select(FAULTS), 100..160, 1..=120), 1..5),
        attach in prop::sample::select(&["patient", "sensors"][..]),
        seed: u16,
    ) {
        let scheduled = |(fault, from, length)| format!("{{fault: {fault}, from: {from}, until: {}}}", from + length);
        let faults = faults.into_iter().map(scheduled).collect::<Vec<_>>().join(", ");
        let yaml = format!("{{target: 'sim:fixed', attach: {attach}, seed: {seed}, duration: 6m, test: {{pause: 0}}, faults: [{faults}]}}");
        prop_assert_eq!(found("full", &yaml), []);
    }
}

#[test]
fn a_fault_that_cannot_be_is_refused() {
    let desk = Desk::new();
    desk.write("mine.yaml", "faults: [{fault: stuck}]");
    desk.adapta("run --config mine.yaml").exits(2).says("faults[0]: this fault needs a `sensor`");
}

#[test]
fn shrinking_drops_what_is_needless_and_rounds_the_rest() {
    let rows = json!([{ "hold": 1, "values": { "a": 1.5 } }, { "hold": 1, "values": { "a": 141.37, "b": 3.0 } }]);
    let fails = |it: &Value| {
        it["patient"]["script"]
            .as_array()
            .unwrap()
            .iter()
            .any(|row| row["values"]["a"].as_f64() > Some(140.0))
    };
    let shrunk = shrink(json!({ "seed": 4, "patient": { "script": rows } }), |it| {
        std::ops::ControlFlow::Continue(Some(it).filter(fails))
    });
    assert_eq!(shrunk, json!({ "patient": { "script": [{ "hold": 1, "values": { "a": 141 } }] } }));
}

#[test]
fn a_recorded_finding_is_shrunk_on_request() {
    let desk = Desk::new();
    desk.adapta("run --scenario probe --record --out out").exits(1);
    desk.adapta("check out/recording.mcap --scenario probe --out checked").exits(1);
    desk.adapta("replay checked/findings/gap.yaml --shrink --out small").exits(1);
    let size = |file| fs::metadata(desk.path(file)).unwrap().len();
    assert!(3 * size("small/shrunk.yaml") < 2 * size("checked/findings/gap.yaml"));
    desk.adapta("replay small/shrunk.yaml").exits(1);
}

#[test]
fn the_default_catches_nearly_every_mutant_and_a_way_that_cries_wolf_is_not_scored() {
    let desk = Desk::new();
    desk.adapta("mutants --scenario full --out out").exits(0);
    let summary = desk.json("out/summary.json");
    let [mutants, caught] = ["mutants", "caught"].map(|key| summary[key].as_u64().unwrap());
    assert!(mutants >= 200 && 100 * caught >= 95 * mutants, "{caught} of {mutants}");
    desk.adapta("mutants --scenario s1 --baseline").exits(2).says("on a correct BSN");
}
