//! `adapta check` and `adapta compare`.

use std::{
    fs::{self, File},
    io::{Read, Write},
    process::Command,
};

use adapta::link::wire::{cursor::Dialect, schema::Schema};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::{
    browser::Browser,
    fixture::{Desk, program, provided, seeded, source},
    ros1::Ros1,
};

fn excerpt(name: &str) -> Vec<u8> {
    let mut bytes = Vec::new();
    let file = File::open(source("tests/data").join(name)).unwrap();
    liblzma::read::XzDecoder::new(file).read_to_end(&mut bytes).unwrap();
    bytes
}

fn check(contents: impl AsRef<[u8]>, options: &str) -> Value {
    let desk = Desk::new();
    desk.write("file", contents);
    let ended = desk.adapta(&format!("check file --out out {options}"));
    assert!(matches!(ended.code, Some(0 | 1)), "{}", ended.output);
    desk.json("out/summary.json")
}

fn counts(summary: &Value) -> (u64, u64) {
    (summary["cases"].as_u64().unwrap(), summary["passed"].as_u64().unwrap())
}

#[test]
fn the_papers_log_gives_the_same_verdicts_however_it_was_saved() {
    let log = String::from_utf8(excerpt("paper-s1.log.xz")).unwrap();
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    gzip.write_all(log.as_bytes()).unwrap();
    for saved in [
        log.clone().into_bytes(),
        gzip.finish().unwrap(),
        fs::read(source("tests/data/paper-s1.log.xz")).unwrap(),
        log.replace('\n', "\r\n").into(),
        log.replace('\n', "\x1b[0m\n\x1b[32m").into(),
    ] {
        assert_eq!(counts(&check(saved, "--scenario s1")), (281, 225));
    }
}

#[test]
fn a_log_that_is_cut_anywhere_keeps_its_whole_blocks() {
    let log = excerpt("upstream.log.xz");
    let (whole, _) = counts(&check(&log, ""));
    // The last block has ten lines of 40 to 90 bytes, and the ninth completes it.
    for (cut, lost) in [(50, 0), (110, 1), (400, 1)] {
        assert_eq!(counts(&check(&log[..log.len() - cut], "")).0, whole - lost, "{cut}");
    }
    assert_eq!(counts(&check(&log[500..], "")).0, whole);
}

#[test]
fn a_log_with_no_events_has_its_sensors_on() {
    let log = excerpt("upstream.log.xz");
    assert_eq!(
        counts(&check(&log, "--scenario s1")),
        counts(&check(&log, "--scenario s1 --baseline"))
    );
}

#[test]
fn several_files_count_together_each_with_its_profile() {
    let (desk, log) = (Desk::new(), excerpt("paper-s1.log.xz"));
    desk.write("log", &log);
    desk.adapta("check log log --scenario s2 --profile adult,obesity-3 --out out").exits(1);
    for profile in ["adult", "obesity-3"] {
        let alone = check(&log, &format!("--scenario s2 --profile {profile}"));
        assert_eq!(counts(&desk.json("out/summary.json")["profiles"][profile]), counts(&alone));
    }
}

#[test]
fn what_is_no_recording_is_refused() {
    let desk = Desk::new();
    let log = String::from_utf8(excerpt("upstream.log.xz")).unwrap();
    for (contents, message) in [
        ("notes\n".into(), "file: found no outcome"),
        ("x".repeat(3 << 20), "file: line 1: longer than the limit"),
        (log.replacen("13.400344", "13,4", 1), "file: line 7: `13,4` is not a number"),
        ("SQLite format 3\0".repeat(40), "file: "),
    ] {
        desk.write("file", contents);
        desk.adapta("check file").exits(2).says(message);
    }
}

#[test]
fn the_published_and_the_recorded_logs_get_the_verdicts_of_the_papers_scripts() {
    let Some(data) = provided("ADAPTA_DATA", "") else { return };
    let traced = |run| format!("sa-bsn/traces/{run}/hub.log.xz");
    for (file, options, cases, ptcr) in [
        ("hub-logs/transitions.log.xz".into(), "", 6337, "79.67"),
        ("hub-logs/combinations.log.xz".into(), "", 3374, "95.41"),
        (traced("s1"), "--scenario s1 --baseline", 1542, "84.89"),
        (traced("s1"), "--scenario s1", 1542, "62.19"),
        (traced("s1"), "--scenario s3", 592, "83.61"),
        (traced("s2"), "--scenario s2 --baseline", 1579, "79.54"),
        (traced("s2"), "--scenario s2 --profile obesity-3", 1579, "46.87"),
        (traced("s2-long"), "", 6422, "94.74"),
        (traced("s2-long"), "--scenario s2 --profile obesity-3", 6422, "66.09"),
        (traced("s2-long"), "--scenario s3", 373, "53.62"),
        (traced("s3"), "--scenario s3", 141, "1.42"),
    ] {
        let summary = check(fs::read(data.join(&file)).unwrap(), options);
        let found = (counts(&summary).0, format!("{:.2}", summary["ptcr"].as_f64().unwrap()));
        assert_eq!(found, (cases, ptcr.into()), "{file} {options}");
    }
}

#[test]
fn a_ros_1_bag_gives_the_same_verdicts_in_each_compression_and_with_no_index() {
    let (Some(ros), desk) = (Ros1::new(), Desk::new()) else { return };
    let bag = excerpt("upstream.bag.xz");
    desk.write("plain.bag", &bag);
    let script = "import rosbag
for kind in 'bz2', 'lz4':
    with rosbag.Bag(kind, 'w', compression=kind, chunk_threshold=9000) as out:
        for message in rosbag.Bag('plain.bag').read_messages(raw=True): out.write(*message, raw=True)
print(rosbag.Bag('plain.bag').get_message_count('/TargetSystemData'))";
    let outcomes = desk.start(ros.python(&desk).args(["-c", script])).wait().exits(0).output;
    let plain = check(&bag, "");
    assert_eq!(plain["outcomes"].to_string(), outcomes.trim());
    for kind in ["bz2", "lz4"] {
        assert_eq!(
            counts(&check(fs::read(desk.path(kind)).unwrap(), "")),
            counts(&plain),
            "{kind}"
        );
    }
    assert!((50..counts(&plain).0).contains(&counts(&check(&bag[..bag.len() * 2 / 3], "")).0));
}

#[test]
fn a_sessions_own_recording_gives_its_verdicts_and_can_be_judged_otherwise() {
    for options in ["--scenario s1", "--scenario s3", "--scenario full --profile elderly,obesity-2"]
    {
        let desk = Desk::new();
        desk.adapta(&format!("run {options} --duration 8m --seed 3 --record --out out")).exits(1);
        desk.adapta(&format!("check out/recording.mcap {options} --out again")).exits(1);
        desk.adapta(&format!("run {options} --duration 8m --seed 3 --baseline --out baseline"));
        desk.adapta(&format!("check out/recording.mcap {options} --baseline --out rejudged"));
        for (played, checked) in [("out", "again"), ("baseline", "rejudged")] {
            assert!(
                desk.read(&format!("{played}/cases.csv"))
                    == desk.read(&format!("{checked}/cases.csv")),
                "{options}"
            );
        }
    }
}

#[test]
fn the_results_of_a_session_stand_for_its_recording_and_its_findings() {
    let desk = Desk::new();
    desk.adapta("run --duration 1m --record --out out").exits(1);
    desk.adapta("check out --config out/config.yaml --out again").exits(1);
    assert!(desk.read("out/cases.csv") == desk.read("again/cases.csv"));
    desk.adapta("loop validate out").exits(0);
    desk.adapta("replay out").exits(1);
    desk.adapta("check again").exits(2).says("again: it has neither a recording.mcap");
}

#[test]
fn with_no_option_a_recording_is_judged_as_its_session_was() {
    for (options, code) in [
        ("--target sim:fixed --duration 20m", 0),
        ("--scenario s3 --duration 5m --min-pass-rate 50", 1),
        ("--spec news2 --namespace /a,/b --suite quick", 0),
        ("--spec limit-alarm --config late.yaml --suite quick", 1),
    ] {
        let desk = Desk::new();
        desk.write("late.yaml", "bsn: {spec: {define: {bad_spo2: 'held(spo2 < 90, 13s)'}}}");
        desk.adapta(&format!("run {options} --record --out out")).exits(code);
        desk.adapta("check out --out again").exits(code);
        assert!(desk.read("out/cases.csv") == desk.read("again/cases.csv"), "{options}");
        let [played, checked] = ["out", "again"].map(|it| desk.json(&format!("{it}/summary.json")));
        for key in ["reason", "requirements", "alarms", "adaptations"] {
            assert_eq!(played[key], checked[key], "{options}");
        }
    }
}

#[test]
fn a_scenario_or_settings_overrule_those_of_a_recording() {
    let desk = Desk::new();
    desk.adapta("run --target sim:fixed --duration 8m --record --out out").exits(0);
    desk.write("always.yaml", "test: {pause: 0}");
    desk.adapta("check out --config always.yaml --out always").exits(0);
    let always = desk.json("always/summary.json");
    assert_eq!((&always["scenario"], &always["cases"]), (&json!("full"), &always["outcomes"]));
    desk.adapta("check out --scenario s3 --out s3");
    assert_eq!(desk.json("s3/summary.json")["scenario"], "s3");
}

#[test]
fn the_mcap_projects_library_reads_our_recording_and_we_read_its_bag() {
    let (Some(python), desk) = (program("ADAPTA_MCAP_PYTHON"), Desk::new()) else { return };
    let tool = |arguments: [&str; 2]| {
        desk.start(
            Command::new(&python)
                .env_remove("PYTHONPATH")
                .arg(source("tests/peers/mcap_tool.py"))
                .args(arguments),
        )
        .wait()
        .exits(0)
        .output
    };
    desk.adapta("run --target sim:fixed --duration 60 --record --out out").exits(0);
    let read: Value = serde_json::from_str(&tool(["read", "out/recording.mcap"])).unwrap();
    assert_eq!(
        (&read["profile"], &read["topics"]["/adapta/outcome"]),
        (&json!("ros2"), &desk.json("out/summary.json")["outcomes"])
    );
    assert_eq!(
        read["last"]["/adapta/switch_heart_rate"],
        json!(["switch", "heart-rate", [1.0, 1.0]])
    );

    tool(["write", "ward.mcap"]);
    let summary = check(
        fs::read(desk.path("ward.mcap")).unwrap(),
        &format!("--config {}", source("tests/peers/ward.yaml").display()),
    );
    assert_eq!((counts(&summary), &summary["inputs_from"]), ((20, 16), &json!("last-readings")));
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn a_damaged_message_is_an_error_and_never_a_panic(bytes in prop::collection::vec(prop::sample::select(&[0u8, 0, 0, 1, 2, 255][..]), 0..64)) {
        let definition = "Node[] nodes\nstring name\n===\nMSG: a/Node\nNode[] below\nfloat64[2] place";
        for dialect in [Dialect::Ros1, Dialect::Cdr] {
            let decoded = Schema::parse(dialect, "a/Tree", definition).unwrap().decode(&bytes);
            prop_assert!(decoded.is_err() || decoded.is_ok_and(|tree| tree["nodes"].is_array() && tree["name"].is_string()));
        }
    }
}

#[test]
fn a_comparison_shows_where_two_bsns_part_and_that_one_never_parts_from_itself() {
    let desk = Desk::new();
    desk.adapta("compare sim:paper sim:fixed --scenario s1 --duration 20m --out both")
        .exits(0)
        .says("part first at");
    let measures = &desk.json("both/summary.json")["measures"];
    assert_eq!(measures["pass rate, %"], json!([desk.json("both/a/summary.json")["ptcr"], 100.0]));
    assert!((55.0..70.0).contains(&measures["heart-rate: off, %"][0].as_f64().unwrap()));

    desk.adapta("compare both/a sim:paper --out same").exits(0).says("No settled answer");
    let same = desk.json("same/summary.json");
    assert!(same["measures"].as_object().unwrap().values().all(|pair| pair[0] == pair[1]));
    desk.adapta("compare both/a nowhere").exits(2).says("nowhere is neither a target nor");

    let Some(browser) = Browser::new(&desk) else { return };
    browser.open(&desk.path("both/report.html"));
    assert_eq!(
        (browser.count("#levels path"), browser.text("h1")),
        (2, "A: sim:paper, B: sim:fixed".into())
    );
}
