//! `adapta run` on a simulated BSN, as a user calls it.

use std::{fs, process::Command};

use serde_json::json;

use crate::fixture::Desk;

#[test]
fn the_papers_bsn_fails_s3_and_the_fixed_one_passes() {
    let desk = Desk::new();
    desk.adapta("run --scenario s3 --profile medical-icu --out paper").exits(1).says("FAILED");
    desk.adapta("run --scenario s3 --profile medical-icu --target sim:fixed --out fixed")
        .exits(0)
        .says("PASSED");

    let (summary, cases) = (desk.json("paper/summary.json"), desk.read("paper/cases.csv"));
    assert_eq!(summary["cases"], cases.lines().count() - 1);
    assert_eq!(summary["passed"], cases.lines().filter(|row| row.ends_with(",pass")).count());
    assert_eq!(
        (&summary["simulated_seconds"], &summary["inputs_from"]),
        (&json!(3600.0), &json!("hub-log"))
    );
    assert!(
        desk.read("paper/adaptations.csv")
            .contains(",sensors at high risk: 2,strategy,start testing")
    );
}

#[test]
fn a_lower_bar_lets_failures_pass() {
    let desk = Desk::new();
    desk.adapta("run --no-checks --min-pass-rate 50").exits(0).says("[hidden] (tolerated)");
    desk.adapta("run --no-checks --min-pass-rate 99.9").exits(1);
    assert_eq!(fs::read_dir(desk.path("results")).unwrap().count(), 2);
}

#[test]
fn the_resolved_configuration_plays_the_same_session() {
    let desk = Desk::new();
    desk.write("mine.yaml", "vitals: {oxygen: null}\nbsn: {drain: 0.3}");
    desk.adapta("run --scenario s1 --config mine.yaml --seed 9 --duration 10m --out first")
        .exits(1);
    desk.adapta("run --config first/config.yaml --out again").exits(1);
    assert_eq!(desk.read("first/cases.csv"), desk.read("again/cases.csv"));
}

#[test]
fn a_session_that_judged_nothing_does_not_pass() {
    Desk::new()
        .adapta("run --scenario s3 --duration 5 --no-checks")
        .exits(3)
        .says("COULD NOT TEST");
}

#[test]
fn a_folder_with_files_is_refused_and_left_alone() {
    let desk = Desk::new();
    desk.write("out/notes.txt", "mine");
    desk.adapta("run --out out").exits(2).says("already holds files");
    assert_eq!(fs::read_dir(desk.path("out")).unwrap().count(), 1);
}

#[test]
fn bad_options_are_refused_before_anything_is_written() {
    let desk = Desk::new();
    desk.adapta("run --profile teenager")
        .exits(2)
        .says("unknown profile `teenager`")
        .says("obesity-3");
    desk.adapta("run --scenario s4").exits(2).says("s1, s2, s3, full");
    desk.adapta("run --target sim:other").exits(2).says("sim:fixed");
    desk.adapta("run --duration 0").exits(2).says("duration");
    desk.adapta("run --min-pass-rate nan").exits(2).says("min_pass_rate");
    desk.adapta("run --model nowhere.json").exits(2).says("nowhere.json");
    assert!(!desk.path("results").exists());
}

#[test]
fn bad_configuration_is_refused_by_file_place_and_cause() {
    let desk = Desk::new();
    for (yaml, place, cause) in [
        ("test: {windwo: 5s}", "test.windwo", "unknown field"),
        ("test: {windwo: null}", "test.windwo", "unknown"),
        ("seed: 1\nduration: ]", "line 2", ""),
        ("bsn: {hub_rate: 0}", "bsn.hub_rate", "is not from"),
        ("vitals: {oxygen: {ranges: {low: [60, 100]}}}", "vitals.oxygen.ranges", "ends at 65"),
        ("rules: [{when: start, do: [panic]}]", "rules[0].do[0]", "exclude-sensor"),
        ("rules: [{when: {profile-is: tall}, do: []}]", "rules[0].when", "unknown profile"),
        ("format: 2", "format 2", "another release"),
        ("loop: {properties: {steady: {at_least: 99}}}", "properties.steady", "above `at_most`"),
    ] {
        desk.write("mine.yaml", yaml);
        desk.adapta("run --config mine.yaml").exits(2).says("mine.yaml").says(place).says(cause);
    }
}

#[test]
fn an_error_quotes_little_of_a_file_of_the_wrong_kind() {
    let desk = Desk::new();
    desk.write("table.csv", "é,b\n".repeat(10_000));
    let ended = desk.adapta("model import table.csv --out model.json").exits(2);
    assert!(ended.says("table.csv: not a launch file").output.len() < 1000);
}

#[test]
fn a_hand_written_model_must_add_up() {
    let desk = Desk::new();
    let others = ["oxygen", "temperature", "systolic", "diastolic", "glucose"];
    desk.write("heart.yaml", format!("vitals: {{{}: null}}", others.join(": null, ")));
    let run = |stay: f64| {
        let rows =
            [[0.0; 5], [0.0; 5], [0.0, 0.0, stay, 0.0, 0.5], [0.0; 5], [0.0, 0.0, 1.0, 0.0, 0.0]];
        let chains = json!({ "heart-rate": { "probabilities": rows } });
        desk.write(
            "model.json",
            json!({ "format": 1, "profiles": { "adult": { "chains": chains } } }).to_string(),
        );
        desk.adapta("run --model model.json --config heart.yaml --profile adult --target sim:fixed")
    };
    run(0.5).exits(0);
    run(0.4)
        .exits(2)
        .says("model.json: profiles.adult.chains.heart-rate")
        .says("`low` add up to 0.900");
}

#[test]
fn ctrl_c_keeps_what_was_judged_and_never_passes() {
    let desk = Desk::new();
    let arguments = "run --target sim:fixed --duration 50000h --out out".split(' ');
    let run = desk.start(Command::new(env!("CARGO_BIN_EXE_adapta")).args(arguments));
    desk.wait_for_a_case("out");
    run.signal(signal_hook::consts::SIGINT);
    run.wait().exits(3).says("interrupted");
    assert_eq!(
        desk.json("out/summary.json")["cases"],
        desk.read("out/cases.csv").lines().count() - 1
    );
}

#[test]
fn a_name_stays_text_in_a_spreadsheet() {
    let desk = Desk::new();
    let model = include_str!("../../config/model.json").replace("\"youth\"", "\"=1+1\"");
    desk.write("model.json", model);
    desk.write("mine.yaml", "{profiles: {'=1+1': {}}, profile: ['=1+1'], model: model.json}");
    desk.adapta("run --config mine.yaml --target sim:fixed --duration 10 --out out").exits(0);
    assert!(desk.read("out/cases.csv").contains(",'=1+1,"));
}
