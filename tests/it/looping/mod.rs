//! The tests of a BSN's own adaptation loop.

mod corridor;

use adapta::loop_test::dcca::{Analysis, Set};
use proptest::prelude::*;
use serde_json::Value;

use crate::fixture::{Desk, provided, seeded, source};

fn checks(summary: &Value) -> Vec<&str> {
    summary["findings"].as_array().unwrap().iter().map(|it| it["check"].as_str().unwrap()).collect()
}

#[test]
fn the_real_loops_defects_are_found_and_each_replays_until_it_is_fixed() {
    let desk = Desk::new();
    desk.adapta("loop test --seeds 20 --out out").exits(1).says("[rate-limit, R-Distribution]");
    let summary = desk.json("out/summary.json");
    // D10 twice, D11, D16 and D17.
    for check in ["restless", "wrong-step", "start-rate", "rate-limit", "excluded", "one-way"] {
        assert!(checks(&summary).contains(&check), "{check}");
        desk.adapta(&format!("replay out/findings/{check}.yaml")).exits(1);
    }
    assert!(desk.read("out/findings/excluded.yaml").lines().count() < 20);
    desk.adapta("replay out/findings --target sim:fixed").exits(0);
    desk.adapta("loop test --seeds 20 --accept out/accept.yaml").exits(0);
}

#[test]
fn accepting_a_finding_accepts_what_it_causes_in_the_black_box() {
    let desk = Desk::new();
    let flaw = "{stage: monitor, access: writes, field: reliability, change: times, by: 0.5}";
    desk.write("flaw.yaml", format!("bsn: {{mutations: [{{fault: {{loop: {flaw}}}}}]}}"));
    let test = "loop test --target sim:fixed --seeds 10 --config flaw.yaml";
    desk.adapta(&format!("{test} --out out")).exits(1);
    desk.adapta(&format!("{test} --accept out/accept.yaml")).exits(0);
}

#[test]
fn a_loop_to_which_no_test_applies_does_not_pass() {
    let desk = Desk::new();
    let nothing =
        "{vitals: {oxygen: {enabled: false}}, loop: {dcca: {faults: {sensors: [], hub: []}}}}";
    desk.write("nothing.yaml", nothing);
    desk.adapta("loop test --target sim:fixed --seeds 0 --config nothing.yaml --out out").exits(3);
    assert!(desk.read("out/junit.xml").contains("<error"));
}

#[test]
fn the_correct_loop_passes_with_a_margin_on_every_property() {
    let desk = Desk::new();
    desk.adapta("loop test --target sim:fixed --seeds 100 --seed 5 --out out").exits(0);
    let summary = desk.json("out/summary.json");
    assert!(
        summary["margins"].as_array().unwrap().iter().all(|it| it["margin"].as_f64() > Some(0.0))
    );
}

#[test]
fn the_correct_loop_passes_however_it_is_set_up() {
    let desk = Desk::new();
    desk.write("slow.yaml", "{bsn: {hub_rate: 1}, test: {silence: 60s}}");
    for options in [
        "--config slow.yaml",
        "--scenario s1",
        "--scenario s3",
        "--duration 30s",
        "--duration 2m --seed 447",
        "--duration 2m --seed 904",
        // The hub is dead while every sensor recharges.
        "--seed 480",
    ] {
        desk.adapta(&format!("loop test --target sim:fixed --seeds 12 {options}")).exits(0);
    }
}

#[test]
fn a_scenario_means_the_same_under_any_name_and_only_the_sa_bsn_has_a_loop() {
    let desk = Desk::new();
    desk.write("mine.yaml", std::fs::read_to_string(source("config/scenarios/s3.yaml")).unwrap());
    let [built_in, copy] = [("s3", "a"), ("mine.yaml", "b")].map(|(scenario, out)| {
        let options = "--target sim:fixed --seeds 1 --duration 30";
        desk.adapta(&format!("loop test {options} --scenario {scenario} --out {out}")).exits(0);
        desk.read(&format!("{out}/config.yaml"))
    });
    assert_eq!(built_in.replace("name: s3", "name: mine"), copy);
    assert!(copy.contains("pause-periodic") && copy.contains("weigh-by-profile"));
    desk.adapta("loop test --spec news2").exits(2).says("the spec news2 describes no loop");
}

#[test]
fn each_kind_of_property_can_fail_and_replays() {
    let desk = Desk::new();
    desk.write(
        "strict.yaml",
        "loop: {properties: {
        a: {signal: sensor-rate, at_most: 2.5},
        b: {signal: unwatched-vitals, at_most: 0, holds: {restored-within: 1s}},
        c: {signal: sensor-rate, at_most: 0, holds: {reversals: 0.1}},
        d: {signal: reliability, at_least: 0.999, holds: on-average}}}",
    );
    desk.adapta("loop test --target sim:fixed --seeds 6 --config strict.yaml --out out").exits(1);
    assert_eq!(
        checks(&desk.json("out/summary.json")),
        ["invariant", "recovery", "oscillation", "ensemble"]
    );
    desk.adapta("replay out/findings").exits(1).says("4 are still there");
}

#[test]
fn a_finding_counts_sessions_and_a_property_has_one_margin() {
    let desk = Desk::new();
    let properties =
        "{dependable: {at_least: 0.99}, watched: {signal: unwatched-vitals, at_most: 4}}";
    let no_faults = "{faults: {sensors: [], hub: []}}";
    desk.write("strict.yaml", format!("loop: {{properties: {properties}, dcca: {no_faults}}}"));
    let test = "loop test --target sim:fixed --seeds 8 --black-box --config strict.yaml --out out";
    let ended = desk.adapta(test).exits(1);
    let summary = desk.json("out/summary.json");
    let find = |list: &str, key: &str, name: &str| {
        summary[list].as_array().unwrap().iter().find(|it| it[key] == name).unwrap().clone()
    };
    let sessions = summary["sessions"]["black box"]["with"]["invariant"].as_u64().unwrap();
    assert!((2..8).contains(&sessions), "{sessions}");
    ended.says(&format!("must always hold is broken, in {sessions} of 8 sessions"));
    let margin = find("margins", "property", "dependable")["margin"].as_f64().unwrap();
    let example = find("findings", "check", "ensemble")["example"].to_string();
    assert!(example.contains(&format!("8 sessions misses that by {:.3}", -margin)), "{example}");
}

#[test]
fn junit_skips_a_check_that_could_not_have_failed() {
    let desk = Desk::new();
    desk.adapta("loop test --target sim:fixed --seeds 4 --black-box --duration 1m --out out")
        .exits(0)
        .says("not exercised");
    let xml = desk.read("out/junit.xml");
    let is_skipped =
        |name| xml.split("<testcase").find(|it| it.contains(name)).unwrap().contains("<skipped");
    assert_eq!(
        ["misread", "recovery", "ensemble", "wrong-step"].map(is_skipped),
        [true, true, true, false]
    );
}

#[test]
fn a_tester_whose_own_loop_has_no_rules_cannot_test() {
    let desk = Desk::new();
    desk.write("deaf.yaml", "rules: []");
    desk.adapta("loop test --target sim:fixed --seeds 4 --config deaf.yaml")
        .exits(3)
        .says("[tester]");
}

#[test]
fn a_one_way_test_shows_the_difference_between_the_models() {
    let desk = Desk::new();
    let test = |expect| {
        format!(
            "tests: [{{name: mine, stage: analyse, given: {{hub: {{reliability: 0.5}}}}, expect: {expect}}}]"
        )
    };
    desk.write("right.yaml", test("{reliability: 0.5, replan: true}"));
    desk.write("wrong.yaml", test("{reliability: 0.6}"));
    desk.write("typo.yaml", test("{replann: true}"));
    desk.write("empty.yaml", test("{sensors: {}}"));
    desk.write(
        "spelled.yaml",
        test("{Re_Plan: true}").replace("hub", "Sensors: {Heart_Rate: {}}, Hub"),
    );
    desk.write("stranger.yaml", test("{replan: true}").replace("hub", "sensors: {pulse: {}}, hub"));
    let run = |file| {
        desk.adapta(&format!("loop test {file}.yaml --target sim:fixed --seeds 0 --out {file}"))
    };
    run("right").exits(0);
    run("wrong").exits(1);
    let differences = desk.json("wrong/summary.json")["one_way"]
        .as_array()
        .unwrap()
        .last()
        .unwrap()["differences"]
        .clone();
    assert_eq!(
        differences,
        serde_json::json!([{ "field": "reliability", "expected": 0.6, "actual": 0.5 }])
    );
    run("typo").exits(2).says("typo.yaml: the test `mine`: expect.replann");
    run("empty").exits(2).says("it expects nothing");
    run("spelled").exits(0);
    run("stranger").exits(2).says("given.sensors: unknown `pulse`");
    desk.adapta("loop test --seeds 1 --duration 1m").says("`recovers` cannot fail in 1m");
}

fn with_program(desk: &Desk, arguments: &str, program: &str) -> crate::fixture::Ended {
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_adapta"));
    desk.start(command.args(arguments.split_whitespace()).args(["--program", program])).wait()
}

#[test]
fn the_example_planner_passes_and_a_flaw_in_it_is_traced_to_its_stage() {
    let desk = Desk::new();
    let planner = std::fs::read_to_string(source("examples/planner.py")).unwrap();
    desk.write("good.py", &planner);
    desk.write("bad.py", planner.replace("1 / included", "1 / len(parts)"));
    desk.write("few.yaml", "loop: {dcca: {faults: {sensors: [], hub: []}}}");
    let test = "loop test --seeds 2 --config few.yaml";
    with_program(&desk, test, "python3 good.py").exits(0);
    with_program(&desk, &format!("{test} --black-box"), "python3 good.py").exits(0);
    with_program(&desk, &format!("{test} --out out"), "python3 bad.py")
        .exits(1)
        .says("[bad-plan, R-Solution]");

    let replay = "replay out/findings/bad-plan.yaml";
    desk.adapta(replay).exits(2).says("name it with --program");
    with_program(&desk, replay, "python3 bad.py").exits(1);
    with_program(&desk, replay, "python3 good.py").exits(0);
}

#[test]
fn a_program_that_misbehaves_gets_a_clear_error() {
    let desk = Desk::new();
    desk.write("brief.yaml", "loop: {timeout: 1s}");
    for (program, message) in [
        ("sleep 600", "gave no whole line within 1s"),
        ("while sleep 0.2; do printf x; done", "gave no whole line within 1s"),
        ("read line; exit 7", "ended with exit status: 7"),
        ("yes hello", "printed \"hello\", which is no model"),
        ("cat /dev/zero", "longer than the limit"),
    ] {
        for command in ["loop test", "run --scenario loop"] {
            with_program(&desk, &format!("{command} --config brief.yaml"), program)
                .exits(3)
                .says(message);
        }
    }
}

#[test]
fn nearly_every_mutant_of_the_loop_is_caught_in_its_stage() {
    let desk = Desk::new();
    desk.adapta("loop mutants --seeds 6 --out out").exits(0);
    let summary = desk.json("out/summary.json");
    let [all, caught, located] =
        ["mutants", "caught", "located"].map(|it| summary[it].as_f64().unwrap());
    assert!(all >= 40.0 && caught >= 0.95 * all && located >= 0.9 * caught, "{summary}");
}

#[test]
fn two_blind_sensors_hide_a_critical_patient() {
    let desk = Desk::new();
    desk.adapta("loop dcca --target sim:fixed --out out")
        .exits(0)
        .says("oxygen (dead or stuck or call-fails) and heart-rate (dead or stuck or call-fails)");
    assert!(desk.read("out/report.html").contains("<figure class=\"tree\""));

    desk.write("twelve.yaml", "loop: {setups: [], dcca: {faults: {sensors: [dead], hub: [dead, drained, {slow: 2}, {slow: 200}, {delay: 1}, {delay: 20}]}}}\nduration: 10");
    desk.adapta("loop dcca --compare --config twelve.yaml --target sim:fixed --out twelve")
        .exits(0);
    for hazard in desk.json("twelve/summary.json")["hazards"].as_array().unwrap() {
        assert_eq!(hazard["compared"]["brute_force_agrees"], true);
    }
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn every_way_of_dcca_finds_the_minimal_cut_sets(causes in prop::collection::vec(0u128..256, 0..6)) {
        let hazardous = |set: Set| Ok(causes.iter().any(|it| set & it == *it));
        let mut minimal: Vec<_> = causes.iter().copied().filter(|&it| !causes.iter().any(|&other| other != it && it & other == other)).collect();
        minimal.sort();
        minimal.dedup();
        let (all, masking) = Analysis::brute_force(8, hazardous).unwrap();
        prop_assert!(masking.is_empty());
        for mut analysis in [all, Analysis::plain(8, hazardous).unwrap(), Analysis::heuristic(8, hazardous).unwrap()] {
            analysis.cut_sets.sort();
            prop_assert_eq!(&analysis.cut_sets, &minimal);
        }
    }
}

#[test]
fn brute_force_notices_a_fault_that_masks_another() {
    let (analysis, masking) = Analysis::brute_force(2, |set| Ok(set == 0b01)).unwrap();
    assert_eq!((analysis.cut_sets, masking), (vec![0b01], vec![0b11]));
}

#[test]
fn a_real_trace_shows_the_hub_being_halted_and_only_the_real_loop_admits_it() {
    let (desk, trace) = (Desk::new(), source("tests/data/stall").display().to_string());
    desk.adapta(&format!("check {trace} --scenario loop"))
        .exits(1)
        .says("[rate-limit, R-Distribution]");
    desk.adapta(&format!("loop validate {trace} --target sim:upstream")).exits(0);
    desk.adapta(&format!("loop validate {trace} --target sim:fixed --out out")).exits(1);
    desk.adapta("loop test out/regression.yaml --seeds 0 --target sim:fixed").exits(1);
}

#[test]
fn the_simulator_admits_every_whole_trace() {
    let Some(traces) = provided("ADAPTA_DATA", "sa-bsn/traces") else { return };
    let names = ["s1", "s2", "s2-long", "s3", "upstream", "upstream-stall", "sample.bag.xz"];
    let paths = names.map(|it| traces.join(it).display().to_string()).join(" ");
    Desk::new().adapta(&format!("loop validate {paths}")).exits(0).says("admits 7 of 7");
}

#[test]
fn a_recording_has_the_findings_of_its_session_and_one_with_no_loop_cannot_be_tested() {
    let desk = Desk::new();
    desk.adapta("run --scenario loop --record --out run").exits(1);
    desk.adapta("check run/recording.mcap --scenario loop --out check").exits(1);
    assert_eq!(checks(&desk.json("run/summary.json")), checks(&desk.json("check/summary.json")));
    desk.adapta("run --target sim:fixed --duration 1m --record --out plain").exits(0);
    desk.adapta("check plain/recording.mcap --scenario loop")
        .exits(3)
        .says("no message of the BSN's adaptation loop");
}
