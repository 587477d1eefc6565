//! The learned oracle.

use crate::fixture::Desk;

fn trained() -> Desk {
    let desk = Desk::new();
    desk.adapta("oracle train --sessions 30 --duration 20m --out v1.json")
        .exits(0)
        .says("gaussian-process");
    desk
}

const RUN: &str = "run --target sim:fixed --oracle v1.json --duration 20m --no-checks --seed 900";

#[test]
fn it_passes_the_trusted_version_and_finds_what_got_worse() {
    let desk = trained();
    desk.adapta(&format!("{RUN} --record --out same")).exits(0).says("steady on sim:fixed");
    desk.adapta("check same --oracle v1.json").exits(0).says("steady on same");
    assert!(desk.json("same/summary.json")["learned"]["verdict"].as_f64() > Some(0.0));
    assert_eq!(desk.read("same/windows.csv").lines().count(), 1 + 20 * 10);

    for (name, version, check, measure) in [
        ("hungry", "bsn: {drain: 0.06}", "cost", "battery"),
        ("late", "bsn: {mutations: [{fault: {delay: 0.5}}]}", "cost", "latency"),
        (
            "calm",
            "bsn: {mutations: [{fault: {scale: 0.9}, sensor: heart-rate}]}",
            "drift",
            "status",
        ),
    ] {
        desk.write("version.yaml", version);
        desk.adapta(&format!("{RUN} --config version.yaml --record --out {name}"))
            .exits(1)
            .says(&format!("[{check}]"));
        let learned = desk.json(&format!("{name}/summary.json"))["learned"].clone();
        assert!(learned["measures"][measure]["verdict"].as_f64() < Some(0.0), "{learned}");
        assert!(desk.read(&format!("{name}/report.html")).contains("<polygon"));

        desk.adapta(&format!("check {name} --oracle v1.json --out {name}-check")).exits(1);
        assert_eq!(desk.json(&format!("{name}-check/summary.json"))["learned"], learned);
        desk.adapta(&format!("replay {name}/findings/{check}.yaml")).exits(1);
    }
    desk.adapta("replay late/findings/cost.yaml --target sim:fixed").exits(0);
}

#[test]
fn on_other_inputs_it_cannot_tell_and_that_is_no_pass() {
    let desk = trained();
    desk.adapta("generate random --rows 150 --out wild.csv").exits(0);
    desk.adapta(&format!("{RUN} --suite wild.csv --out out")).exits(3).says("cannot tell");
    assert!(desk.json("out/summary.json")["learned"]["verdict"].is_null());
    desk.adapta(&RUN.replace("20m", "30s")).exits(3).says("shorter than the learned oracle's");
    desk.adapta(&format!("{RUN} --attach sensors"))
        .exits(2)
        .says("was trained with `attach: patient`");
}

#[test]
fn it_learns_from_recordings_as_from_sessions() {
    let desk = Desk::new();
    for seed in 1..=6 {
        desk.adapta(&format!("run --target sim:fixed --scenario steady --duration 20m --record --seed {seed} --out r{seed}")).exits(0);
    }
    desk.adapta("oracle train r1 r2 --out v1.json").exits(2).says("at least 3 sessions");
    desk.adapta("oracle train r1 r2 r3 r2 --out v1.json").exits(2).says("are the same session");
    desk.adapta("oracle train r1 r2 r3 r4 r5 r6/recording.mcap --out v1.json").exits(0);
    desk.write("version.yaml", "bsn: {hub_rate: 4}");
    desk.adapta(RUN).exits(0);
    desk.adapta(&format!("{RUN} --config version.yaml")).exits(1).says("hub-pace is 4.000");
    desk.adapta("oracle train r1 r2 r3 --out r1/cases.csv").exits(2).says("is not an oracle");
}

#[test]
fn an_erratic_bsn_or_a_short_session_is_not_taken_for_a_worse_version() {
    let desk = trained();
    let fails = |run: &str, seed: u64| {
        desk.adapta(&format!("run {run} --no-checks --no-cases --seed {seed} --out {seed}"));
        desk.json(&format!("{seed}/summary.json"))["learned"]["verdict"].as_f64().unwrap() < 0.0
    };
    for seed in [1030, 1038, 1051, 1056] {
        assert!(!fails("--target sim:fixed --oracle v1.json --duration 2m", seed), "{seed}");
    }

    desk.adapta("oracle train --target sim:paper --sessions 30 --duration 20m --out paper.json")
        .exits(0)
        .says("a change in them will hardly show: status");
    for seed in [1012, 1025, 1037, 1076] {
        assert!(!fails("--oracle paper.json --duration 20m", seed), "{seed}");
    }
}

#[test]
fn sessions_with_one_stimulus_make_an_oracle_that_knows_it() {
    let desk = Desk::new();
    desk.write("rows.csv", "oxygen,hold\n90.1,5m\n50.3,5m");
    let run = "run --suite rows.csv --scenario steady --attach sensors --target sim:fixed";
    for (name, rate) in [("a", 5.99), ("b", 6.0), ("c", 6.01)] {
        desk.write("rate.yaml", format!("bsn: {{hub_rate: {rate}}}"));
        desk.adapta(&format!("{run} --config rate.yaml --record --out {name}")).exits(0);
    }
    desk.adapta("oracle train a b c --out v1.json").exits(0);
    desk.adapta(&format!("{run} --oracle v1.json")).exits(0);
}

#[test]
fn a_damaged_or_newer_oracle_is_refused() {
    let desk = trained();
    let file = desk.read("v1.json");
    for (damaged, message) in [
        (file.replacen("\"format\":2", "\"format\":3", 1), "needs another release"),
        (file.replacen("\"inputs\":[", "\"inputs\":[1,", 1), "its windows are damaged"),
        (file.replacen("oxygen", "air", 1), "trained on the vitals air"),
    ] {
        desk.write("v1.json", damaged);
        desk.adapta(RUN).exits(2).says("v1.json").says(message);
    }
}

#[test]
fn the_evaluation_agrees_with_running_the_old_version() {
    let desk = Desk::new();
    desk.adapta("oracle evaluate --runs 1 --sessions 60 --duration 10m --out out").exits(0);
    let summary = desk.json("out/summary.json");
    for group in ["functional", "non_functional"] {
        let (scores, failing) = (&summary[group], summary[group]["failing"].as_u64());
        assert!(failing > Some(20) && failing < scores["sessions"].as_u64(), "{scores}");
        assert!(scores["balanced_accuracy"].as_f64() > Some(0.9), "{scores}");
    }
    assert!(summary["unchanged"]["false_alarms"].as_f64() <= Some(0.02));
}

#[test]
fn it_learns_any_spec_and_alone_shows_its_example_and_its_replay() {
    let desk = Desk::new();
    desk.adapta("oracle train --spec news2 --sessions 12 --duration 40m --regressor stepwise-linear --out v1.json")
        .exits(0)
        .says("rate of score");
    let run = "run --spec news2 --oracle v1.json --duration 40m --seed 900 --no-shrink";
    desk.adapta(run).exits(0).says("Learned     verdict +");
    let chart = "{up to 90: 3, 91-100: 2, 101-125: 1, 126-219: 0, from 220: 3}";
    desk.write("hub.yaml", format!("bsn: {{spec: {{vitals: {{systolic: {{bands: {chart}}}}}}}}}"));
    desk.write("known.yaml", "accept: {A1: [], A2: []}");
    desk.adapta(&format!("{run} --config hub.yaml --accept known.yaml --out out"))
        .exits(1)
        .says("Example     mean ")
        .says("adapta replay out/findings/drift.yaml");
    desk.adapta("replay out/findings/drift.yaml").exits(1);
    desk.adapta("replay out/findings/drift.yaml --target sim:spec").exits(0);
    desk.adapta("run --spec risk-index --oracle v1.json").exits(2).says("trained on the vitals");
}
