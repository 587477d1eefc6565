//! Broken SA-BSNs that must not pass, and correct ones that must.

use adapta::{
    core::{Component, Input, InputSource, Observation, Outcome, Time},
    judge::checks::Check,
    run::finding::findings,
    spec::sa_bsn::Level,
};

use crate::fixture::{Desk, judge, session, source};

const VITALS: [&str; 6] =
    ["heart-rate", "oxygen", "temperature", "systolic", "diastolic", "glucose"];
const QUICK: &str = "run --target sim:fixed --suite quick";

fn mutated(mutations: &str) -> Desk {
    let desk = Desk::new();
    desk.write("bsn.yaml", format!("bsn: {{mutations: [{mutations}]}}"));
    desk
}

fn of_each(fault: &str, vitals: &[&str]) -> String {
    vitals.iter().map(|it| format!("{{fault: {fault}, sensor: {it}}},")).collect()
}

#[test]
fn a_sensor_that_never_sends_or_never_comes_back_fails() {
    for mutations in [
        of_each("dead", &VITALS[..5]),
        of_each("dead", &VITALS[5..]),
        of_each("drained", &VITALS[1..2]),
        "{fault: drained, sensor: glucose, from: 4m}".into(),
    ] {
        mutated(&mutations)
            .adapta("run --target sim:fixed --duration 12m --config bsn.yaml")
            .exits(1)
            .says("[silence]");
    }
    mutated(&of_each("dead", &VITALS[..5])).adapta(&format!("{QUICK} --config bsn.yaml")).exits(1);
    mutated(&of_each("dead", &VITALS[..1]))
        .adapta("run --target sim:fixed --duration 10 --config bsn.yaml")
        .exits(3)
        .says("no reading of heart-rate");
}

#[test]
fn a_hub_that_starts_late_or_is_slow_or_stays_off_fails() {
    for mutation in
        ["dead, until: 9m", "dead, until: 5s", "{slow: 150}", "{slow: 15}", "drained, from: 10s"]
    {
        let desk = mutated(&format!("{{fault: {mutation}}}"));
        desk.adapta(&format!("{QUICK} --config bsn.yaml --out out")).exits(1).says("[stall]");
        let alarms = &desk.json("out/summary.json")["alarms"];
        let [due, raised, missed, ended] =
            ["due", "raised", "missed", "ended_early"].map(|it| alarms[it].as_u64().unwrap());
        assert!(due > 0 && due == raised + missed + ended, "{alarms}");
    }
}

#[test]
fn an_alarm_has_no_tolerance_and_no_fault_of_another_sensor_excuses_it() {
    let desk = Desk::new();
    let scene = "{duration: 30s, patient: {kind: script, script: [{hold: 30s, values: {systolic: 150, glucose: 95.9}}]},
        faults: [{fault: stuck, sensor: oxygen}], bsn: {mutations: [{fault: {scale: SHARE}, sensor: systolic}]}}";
    desk.write("scene.yaml", scene.replace("SHARE", "1"));
    desk.adapta("run --target sim:fixed --config scene.yaml").exits(0);
    desk.write(
        "scene.yaml",
        scene.replace("{scale: SHARE}, sensor: systolic", "{move-threshold: [moderate, 15]}"),
    );
    desk.adapta("run --target sim:fixed --config scene.yaml").exits(1).says("[missed-alarm]");
}

#[test]
fn a_replay_that_does_not_reach_its_scene_does_not_pass() {
    let (desk, file) = (mutated("{fault: dead}"), source("tests/data/verdicts/missed-alarm.yaml"));
    desk.adapta(&format!("replay {} --config bsn.yaml", file.display())).exits(1);
    desk.adapta(&format!("replay {} --target sim:fixed", file.display())).exits(0);
    desk.adapta(&format!("replay {} --target sim:fixed --duration 4", file.display())).exits(3);
    desk.write(
        "order.yaml",
        std::fs::read_to_string(&file)
            .unwrap()
            .replace("finding: missed-alarm", "finding: direction"),
    );
    desk.adapta("replay order.yaml --target sim:fixed --config bsn.yaml")
        .exits(3)
        .says("did not reach its scene");
}

#[test]
fn a_lower_pass_rate_does_not_excuse_a_missed_alarm_or_a_stall() {
    let stalled = "{fault: dead, from: 1m, until: 9m}".into();
    for (mutations, check) in [(of_each("stuck", &VITALS), "[missed-alarm]"), (stalled, "[stall]")]
    {
        mutated(&mutations)
            .adapta("run --target sim:fixed --min-pass-rate 99 --duration 10m --config bsn.yaml")
            .exits(1)
            .says(check);
    }
}

#[test]
fn a_session_that_exercised_no_alarm_says_so_first() {
    let ended = mutated(&of_each("{scale: 0}", &VITALS))
        .adapta("run --target sim:fixed --config bsn.yaml --duration 20")
        .exits(0);
    assert!(
        ended.output.lines().next().unwrap().contains("no alarm was exercised"),
        "{}",
        ended.output
    );
}

#[test]
fn the_testers_own_slow_sensors_are_no_finding() {
    let desk = Desk::new();
    desk.write("slow.yaml", "bsn: {sensor_rate: 0.1}");
    desk.adapta("run --target sim:fixed --attach sensors --config slow.yaml").exits(0);
}

#[test]
fn rules_in_a_config_join_the_scenarios_and_a_scenario_is_the_same_by_any_name() {
    let desk = Desk::new();
    desk.write(
        "steer.yaml",
        "rules: [{when: {at: 20m}, do: [steer]}, {when: {at: 24m}, do: [stop-steering]}]",
    );
    desk.adapta("run --target sim:fixed --config steer.yaml --out out").exits(0);
    assert!(
        ["steer the patient", "set the weight"]
            .iter()
            .all(|it| desk.read("out/adaptations.csv").contains(it))
    );
    for name in ["s1", "s2", "s3"] {
        desk.write(
            "copy.yaml",
            std::fs::read(source(&format!("config/scenarios/{name}.yaml"))).unwrap(),
        );
        desk.adapta(&format!("{QUICK} --scenario {name} --out {name}")).exits(0);
        desk.adapta(&format!("{QUICK} --scenario copy.yaml --out copy-{name}")).exits(0);
        assert!(
            desk.read(&format!("{name}/cases.csv")) == desk.read(&format!("copy-{name}/cases.csv"))
        );
    }
}

/// Twenty seconds of a hub that shows what it fuses. It is given the inputs of each second, and
/// returns what it shows, what it fuses and its status.
fn found(
    sent: impl Fn(u64) -> [Input; 6],
    hub: impl Fn(u64, [Input; 6]) -> ([Input; 6], [Input; 6], f64),
) -> Vec<Check> {
    let (session, mut stream) = (
        session("full", "{attach: listen, test: {oracle: default, pause: 0}, baseline: true}"),
        Vec::new(),
    );
    stream.push((Time::ZERO, Observation::Profile(1)));
    stream
        .push((Time::ZERO, Observation::Switch { component: Component::Hub, on: true, rate: 1.0 }));
    for second in 0..20 {
        let now = Time::from_secs(second);
        stream.extend(
            sent(second)
                .into_iter()
                .enumerate()
                .map(|(sensor, input)| (now, Observation::Reading { sensor, input })),
        );
        let (shown, fused, status) = hub(second, sent(second));
        let outcome = Outcome {
            status,
            level: Level::of(status),
            shown: shown.into(),
            fused: fused.into(),
            source: InputSource::HubLog,
        };
        stream.push((now, Observation::Outcome(outcome.into())));
    }
    let (_, mut judge) = judge(&session, &stream);
    judge.close(Time::from_secs(20), &mut None);
    findings(&session, &judge).into_iter().map(|it| it.check).collect()
}

fn inputs(values: [f64; 6], risks: [f64; 6]) -> [Input; 6] {
    std::array::from_fn(|at| Input { value: values[at], risk: risks[at], battery: 50.0 })
}

#[test]
fn each_check_of_a_hub_fires_on_its_fault_and_holds_without_it() {
    let well = inputs([90.0, 91.0, 37.0, 60.0, 40.0, 75.0], [10.0; 6]);
    let ill = inputs([10.0, 250.0, 45.0, 250.0, 250.0, 190.0], [90.0; 6]);
    let two_high: [Input; 6] = std::array::from_fn(|at| if at < 2 { ill[at] } else { well[at] });
    let worst = |inputs: &[Input]| inputs.iter().map(|it| it.risk).fold(0.0, f64::max);
    let correct = |_, it: [Input; 6]| (it, it, worst(&it));
    for patient in [well, ill, two_high] {
        assert_eq!(found(|_| patient, correct), []);
    }
    let worsening =
        |second| if second < 10 { well } else { inputs(well.map(|it| it.value), [15.0; 6]) };
    let fires = |check, found: Vec<Check>| assert!(found.contains(&check), "{check}: {found:?}");
    fires(Check::MissedAlarm, found(|_| two_high, |_, it| (it, it, 60.0)));
    fires(Check::Underrated, found(|_| two_high, |_, it| (it, it, 60.0)));
    fires(Check::FalseAlarm, found(|_| well, |_, it| (it, it, 61.0)));
    fires(Check::Overrated, found(|_| well, |_, it| (it, it, 41.0)));
    fires(Check::Dilution, found(|_| ill, |_, it| (it, it, 85.0)));
    fires(Check::Order, found(worsening, |_, it| (it, it, 25.0 - worst(&it))));
    fires(
        Check::Consistency,
        found(|_| well, |second, it| (it, it, if second == 9 { 15.0 } else { 10.0 })),
    );
    fires(
        Check::Pairing,
        found(|_| well, |_, it| (it, inputs(ill.map(|it| it.value), [10.0; 6]), 10.0)),
    );
    fires(Check::OldInput, found(worsening, |_, _| (well, well, 10.0)));
    fires(Check::Level, found(|_| well, |_, it| (it, it, f64::NAN)));
}
