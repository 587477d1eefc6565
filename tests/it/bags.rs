//! `adapta check` on bags as recorders leave them: in any container, and with parts missing.

use std::{collections::HashMap, fs, process::Command};

use adapta::{config::Layers, core::Time, link::recording};
use mcap::WriteOptions;
use rand::{RngExt, SeedableRng, seq::SliceRandom};
use rand_xoshiro::Xoshiro256PlusPlus as Random;
use rusqlite::Connection;
use serde_json::{Value, json};

use crate::{
    fixture::{Desk, Ended, session, source},
    taping::{EPOCH, Mcap, Taped, tape},
};

/// With no workspace sourced. `@` stands for the folder of the stored bags.
fn check(desk: &Desk, arguments: &str) -> Ended {
    _ = fs::remove_dir_all(desk.path("out"));
    let stored = format!("{}/", source("tests/data/bags").display());
    let arguments = arguments.split_whitespace().map(|it| it.replace('@', &stored));
    let mut command = Command::new(env!("CARGO_BIN_EXE_adapta"));
    command.env_remove("AMENT_PREFIX_PATH").args(["check", "--out", "out"]).args(arguments);
    desk.start(&mut command).wait()
}

#[track_caller]
fn passed(desk: &Desk, arguments: &str) -> Value {
    check(desk, arguments).exits(0);
    desk.json("out/summary.json")["cases"].clone()
}

fn write(desk: &Desk, name: &str, messages: &[Taped]) {
    desk.write(name, "");
    let mut file = Mcap::create(&desk.path(name), WriteOptions::new().chunk_size(Some(8000)));
    messages.iter().for_each(|message| file.write(message));
}

fn judge(messages: &[Taped], options: &str) -> Ended {
    let desk = Desk::new();
    write(&desk, "bag", messages);
    desk.write("always.yaml", "test: {pause: 0}");
    check(&desk, &format!("bag {options}"))
}

/// Four minutes in which the sensors of an SA-BSN go on and off.
fn s1(settings: &str) -> Vec<Taped> {
    let mut messages = Vec::new();
    let settings = format!("{{target: sim:fixed, duration: 4m, {settings}}}");
    tape(&session("s1", &settings), |message| messages.push(message));
    messages
}

/// The quick suite of a spec, on a hub that follows the spec with these changes.
fn ward(spec: &str, changes: &str) -> Vec<Taped> {
    let layers = Layers::default().spec(json!(spec)).unwrap().scenario("tour").unwrap();
    let end = layers.session().terms().probe(Time::ZERO).unwrap().end.min(Time::from_secs(1200));
    let layers = layers.yaml(&format!("{{duration: {end}, bsn: {{spec: {changes}}}}}")).unwrap();
    let mut messages = Vec::new();
    tape(layers.session(), |message| messages.push(message));
    messages
}

const HUBS: [(&str, &str); 3] = [
    ("news2", "{vitals: {pulse: {lasts: 20s}}}"),
    ("limit-alarm", "{define: {bad_spo2: 'held(spo2 < 90, 9s)'}}"),
    ("risk-index", "{requirements: {C2: {is: max(deviations)}}}"),
];

fn kept(messages: &[Taped], mut is_kept: impl FnMut(&Taped) -> bool) -> Vec<Taped> {
    messages.iter().filter(|it| is_kept(it)).cloned().collect()
}

fn changed(messages: &[Taped], change: impl FnMut(&mut Taped)) -> Vec<Taped> {
    let mut messages = messages.to_vec();
    messages.iter_mut().for_each(change);
    messages
}

fn numbered(messages: &[Taped]) -> Vec<Taped> {
    let mut counts = HashMap::new();
    changed(messages, |it| {
        it.number = *counts.entry(it.topic.clone()).and_modify(|it| *it += 1).or_insert(1);
    })
}

fn lossy(messages: &[Taped], share: f64, seed: u64) -> Vec<Taped> {
    let mut random = Random::seed_from_u64(seed);
    kept(messages, |_| !random.random_bool(share))
}

fn is_input(message: &Taped) -> bool {
    message.topic.starts_with("/vitals") || message.topic.ends_with("_data")
}

#[track_caller]
fn is_not_blamed(ended: Ended) {
    assert!(matches!(ended.code, Some(0 | 3)), "{}", ended.output);
}

#[test]
fn each_container_of_another_library_gives_all_its_cases() {
    let desk = Desk::new();
    let pieces = [3, 0, 5, 1, 4, 2].map(|piece| format!("@split/bag_{piece}.mcap")).join(" ");
    for (arguments, cases) in [
        ("@s1-correct-whole.mcap --scenario s1", 358),
        (&format!("{pieces} --scenario s1"), 358),
        ("@split --scenario s1", 358),
        ("@s1-correct-whole.mcap @s1-correct-whole.mcap --scenario s1", 716),
        ("@jazzy-folder --scenario s1", 123),
        ("@jazzy-folder/jazzy-folder.mcap @jazzy-folder/metadata.yaml --scenario s1", 123),
        ("@sqlite", 40),
        ("@file-zstd", 40),
        ("@plain.log", 3),
        ("@mon-file.log", 3),
        ("@rosout.log", 3),
    ] {
        assert_eq!(passed(&desk, arguments), cases, "{arguments}");
    }
}

#[test]
fn the_partial_bags_of_another_library_are_not_blamed_on_the_bsn() {
    let (desk, ward) = (Desk::new(), source("tests/peers/ward.yaml"));
    let ward = format!("--config {}", ward.display());
    check(&desk, &format!("@ward-correct-logged-late.mcap {ward}")).exits(0);
    check(&desk, &format!("@ward-deaf-topic-misnamed.mcap {ward}"))
        .exits(2)
        .says("no message on /ward/breathing; its topics are /ward/alarm, /ward/pulse, /ward/resp");
    check(&desk, "@s1-correct-recorder-started-late.mcap --scenario s1").exits(0);
    is_not_blamed(check(&desk, "@s1-correct-1pc-dropped.mcap --scenario s1").says("lost 33"));
    check(&desk, "@zero-stamps --scenario full").exits(0).says("jump in time").says("all 40");
}

#[test]
fn humbles_bags_need_no_definition_of_a_standard_type() {
    let desk = Desk::new();
    check(&desk, "@humble-news2 --spec news2").exits(0);
    check(&desk, "@humble-risk-index-wrong-mean --spec risk-index").exits(1).says("C2");

    desk.write("bag/a.db3", fs::read(source("tests/data/bags/sqlite/sqlite.db3")).unwrap());
    let database = Connection::open(desk.path("bag/a.db3")).unwrap();
    // While the database is open, its changes stay in the write-ahead log, as after a crash.
    let humble = "PRAGMA journal_mode = WAL; DROP TABLE message_definitions;
                  DELETE FROM messages WHERE id > 30";
    database.execute_batch(humble).unwrap();
    assert_eq!(passed(&desk, "bag"), 30);
    database.execute_batch("UPDATE topics SET type = 'ward/msg/Outcome'").unwrap();
    check(&desk, "bag").exits(2).says("no sourced workspace has the type ward/msg/Outcome");
}

#[test]
fn a_bag_lists_its_topics_with_their_types() {
    let topics = recording::topics(&source("tests/data/bags/jazzy-folder")).unwrap();
    let ecg = topics.iter().find(|topic| topic.name == "/ecg_data").unwrap();
    assert_eq!((topics.len(), &*ecg.r#type), (7, "adapta/msg/SensorData"));
    assert!(ecg.definition.as_ref().unwrap().contains("float64 risk"));
}

#[test]
fn a_bag_that_is_not_all_there_is_refused_or_judged_up_to_its_cut() {
    let desk = Desk::new();
    let stored = |name: &str| fs::read(source("tests/data/bags").join(name)).unwrap();
    desk.write("bag/metadata.yaml", stored("sqlite/metadata.yaml"));
    check(&desk, "bag").exits(2).says("metadata.yaml lists sqlite.db3, which is not there");
    desk.write("bag/sqlite.db3", &stored("sqlite/sqlite.db3")[..20_000]);
    check(&desk, "bag").exits(2).says("sqlite.db3");
    ["two/a_0.mcap", "two/b_0.mcap"].iter().for_each(|name| desk.write(name, ""));
    check(&desk, "two").exits(2).says("several bags: a, b");

    let mut bag = stored("jazzy-folder/jazzy-folder.mcap");
    desk.write("cut", &bag[..bag.len() / 2]);
    check(&desk, "cut --scenario s1").exits(0).says("cut is cut off");
    write(&desk, "whole", &s1(""));
    bag = fs::read(desk.path("whole")).unwrap();
    bag[1000] ^= 1;
    desk.write("damaged", bag);
    check(&desk, "damaged --scenario s1").exits(2).says("damaged: it is damaged");
    let mut own = fs::read(source("tests/data/format-1/session/recording.mcap")).unwrap();
    let key = own.windows(6).position(|it| it == b"ranges").unwrap();
    own[key] = b'x';
    desk.write("own", own);
    check(&desk, "own").exits(2).says("own: the settings in it");
}

#[test]
fn neither_order_nor_compression_nor_splitting_changes_a_case() {
    let (desk, mut messages) = (Desk::new(), s1(""));
    let cases = |arguments: &str| {
        check(&desk, &format!("{arguments} --scenario s1")).exits(0);
        desk.read("out/cases.csv")
    };
    write(&desk, "whole", &messages);
    let expected = cases("whole");

    let pieces = messages.chunks(messages.len() / 11).enumerate();
    pieces.for_each(|(at, piece)| write(&desk, &format!("split/bag_{at}.mcap"), piece));
    assert!(cases("split") == expected);
    messages.shuffle(&mut Random::seed_from_u64(1));
    let packed = changed(&messages, |it| it.bytes = zstd::bulk::compress(&it.bytes, 1).unwrap());
    write(&desk, "shuffled", &packed);
    assert!(cases("shuffled") == expected);
    write(&desk, "moved", &changed(&messages, |it| it.topic.insert_str(0, "/bed3")));
    assert!(cases("moved --namespace /bed3") == expected);
    check(&desk, "moved --scenario s1").exits(2).says("try --namespace /bed3");
}

#[test]
fn a_partial_bag_shows_the_faults_of_an_sa_bsn_and_no_others() {
    type Recorder = fn(&[Taped], u64) -> Vec<Taped>;
    let recorders: [Recorder; 6] = [
        |all, round| kept(all, |it| it.seconds() > 17.3 * round as f64),
        |all, round| lossy(all, 0.03, round),
        |all, _| kept(all, |it| it.topic != "/collect_event"),
        |all, _| kept(all, |it| it.topic == "/TargetSystemData"),
        |all, round| kept(all, |it| !(50.0..50.0 + 9.0 * round as f64).contains(&it.seconds())),
        |all, _| {
            changed(all, |it| {
                it.logged = it.logged + Time::from_millis(20) * u64::from(is_input(it));
                it.published = it.logged;
            })
        },
    ];
    let options = "--scenario s1 --config always.yaml";
    // With these seeds the patient has high risks, without which neither fault changes a level.
    for (seed, round) in [(1, 1), (3, 2), (8, 3)] {
        let mutant = |fault: &str| {
            let each = ["oxygen", "heart-rate", "temperature", "systolic", "diastolic"]
                .map(|sensor| format!("{{fault: {fault}, sensor: {sensor}}}"));
            s1(&format!("seed: {seed}, bsn: {{mutations: [{}]}}", each.join(", ")))
        };
        let correct = s1(&format!("seed: {seed}"));
        let [mute, stale] = ["{scale: 0.3}", "still-fused"].map(mutant);
        for (at, record) in recorders.iter().enumerate() {
            println!("seed {seed}, recorder {at}");
            is_not_blamed(judge(&record(&correct, round), options));
            judge(&record(&mute, round), options).exits(1);
            // Only an event says that the hub should have dropped a sensor.
            let ended = judge(&record(&stale, round), options);
            assert!(
                ended.code == Some(1) || [2, 3].contains(&at) && ended.code == Some(3),
                "{}",
                ended.output
            );
        }
    }
}

#[test]
fn what_a_bag_of_an_sa_bsn_does_not_show_is_no_pass() {
    let all = s1("");
    let without =
        |is_lost: fn(&Taped) -> bool| judge(&kept(&all, |it| !is_lost(it)), "--scenario s1");
    without(|it| it.topic == "/ecg_data").exits(3).says("no message on /ecg_data");
    without(|it| it.topic == "/TargetSystemData" && it.seconds() < 100.0)
        .exits(3)
        .says("nothing of /TargetSystemData until 100");
    without(|it| it.topic == "/TargetSystemData" && (20.0..40.0).contains(&it.seconds()))
        .exits(3)
        .says("lost /TargetSystemData from");
    judge(&lossy(&all, 0.15, 1), "--scenario s1").exits(3);
    // No recorder stops hearing one topic for good.
    without(|it| it.topic == "/TargetSystemData" && it.seconds() > 100.0).exits(1);
}

#[test]
fn a_partial_bag_shows_the_faults_of_a_ward_hub_and_no_others() {
    for (spec, fault) in HUBS {
        let options = format!("--spec {spec}");
        for (all, code) in [(ward(spec, "{}"), 0), (ward(spec, fault), 1)] {
            println!("{spec}, which should exit {code}");
            let logged_late = |delay: Time, knows_publishing: bool| {
                changed(&all, |it| {
                    it.logged =
                        it.logged + if is_input(it) { delay } else { Time::from_nanos(1000) };
                    it.published = if knows_publishing { it.published } else { it.logged };
                })
            };
            let other_clock = changed(&all, |it| {
                it.published = it.published - Time::from_secs(3600) * u64::from(!is_input(it));
            });
            judge(&all, &options).exits(code);
            judge(&logged_late(Time::from_millis(40), false), &options).exits(code);
            judge(&logged_late(Time::from_secs(3), true), &options).exits(code);
            judge(&other_clock, &options).exits(code);
            for partial in [kept(&all, |it| it.seconds() > 13.5), lossy(&numbered(&all), 0.01, 1)] {
                let ended = judge(&partial, &options);
                if code == 0 { is_not_blamed(ended) } else { drop(ended.exits(1)) }
            }
        }
    }
}

#[test]
fn a_beat_that_is_skipped_is_the_recorders_or_the_hubs_as_the_numbers_say() {
    let all = ward("news2", "{}");
    let is_kept = |it: &Taped| it.topic != "/news2/score" || !(30.0..31.9).contains(&it.seconds());
    judge(&kept(&numbered(&all), is_kept), "--spec news2").exits(0).says("lost 2 messages");
    judge(&numbered(&kept(&all, is_kept)), "--spec news2").exits(1).says("pace");
    judge(&kept(&all, is_kept), "--spec news2").exits(3).says("either the recorder lost");

    let paused = kept(&all, |it| !(30.0..70.0).contains(&it.seconds()));
    judge(&paused, "--spec news2").exits(3).says("either the recorder was paused");
    let mut counted_together = 0;
    let all = changed(&all, |it| {
        (counted_together, it.number) = (counted_together + 1, counted_together + 1)
    });
    judge(&all, "--spec news2").exits(0);
}

#[test]
fn an_alarm_that_was_due_before_its_topic_shows_gives_no_pass() {
    let all = ward("limit-alarm", "{}");
    let alarms = kept(&all, |it| !is_input(it));
    let from = |first: usize| kept(&all, |it| is_input(it) || it.logged >= alarms[first].logged);
    judge(&from(1), "--spec limit-alarm").exits(0);
    judge(&from(3), "--spec limit-alarm").exits(3).says("either the bag began after");
}

#[test]
fn answers_that_trail_by_two_messages_are_matched_but_doubled_ones_are_not() {
    let all = ward("risk-index", "{}");
    let first = all.iter().find(|it| !is_input(it)).unwrap().logged - all[0].logged;
    let slow = changed(&all, |it| {
        it.logged = it.logged + (Time::from_millis(1900) - first) * u64::from(!is_input(it));
        it.published = it.logged;
    });
    judge(&slow, "--spec risk-index").exits(0);
    let doubled = [slow.clone(), kept(&slow, |it| !is_input(it) && it.seconds() > 60.0)].concat();
    judge(&doubled, "--spec risk-index").exits(1).says("no message to answer");
}

#[test]
fn each_namespace_is_a_bed_and_each_topic_is_needed() {
    let (spec, fault) = HUBS[0];
    let bed =
        |name: &str, changes| changed(&ward(spec, changes), |it| it.topic.insert_str(0, name));
    let beds = [bed("/bed3", "{}"), bed("/bed4", fault)].concat();
    judge(&beds, "--spec news2 --namespace /bed3").exits(0);
    judge(&beds, "--spec news2 --namespace /bed3,/bed4").exits(1).says("/bed4");
    judge(&beds, "--spec news2").exits(2).says("try --namespace /bed3,/bed4");
    judge(&beds, "--spec news2 --namespace /bed3,/bed5").exits(3).says("/bed5/vitals/pulse");
    let no_band = kept(&beds, |it| !it.topic.ends_with("band"));
    judge(&no_band, "--spec news2 --namespace /bed3").exits(3).says("on /bed3/news2/band");
    judge(&no_band, "--spec news2 --namespace /bed4").exits(1);
}

#[test]
fn a_clock_that_is_set_leaves_no_gap_and_one_that_stands_is_refused() {
    let all = s1("");
    let with_clock = |clock: fn(&Taped) -> Time| {
        let messages = changed(&all, |it| (it.logged, it.published) = (clock(it), clock(it)));
        judge(&messages, "--scenario s1")
    };
    with_clock(|it| {
        if it.seconds() < 30.0 { it.logged - EPOCH + Time::from_secs(9) } else { it.logged }
    })
    .exits(0)
    .says("jump in time");
    with_clock(|_| Time::ZERO).exits(2).says("every message has the time zero");
}

fn log(blocks: impl Iterator<Item = ([&'static str; 6], &'static str)>) -> String {
    let names = ["THERM", "ECG", "OXIM", "ABPS", "ABPD", "GLC"];
    let blocks = blocks.zip(0..).map(|((risks, level), at)| {
        let lines = names.iter().zip(risks).map(|(name, risk)| format!("{name}_RISK: {risk}"));
        let lines = lines.chain([format!("PATIENT_STATE: {level} RISK")]);
        lines
            .map(|line| format!("[ INFO] [{}]: | {line}\n", f64::from(at) / 5.0))
            .collect::<String>()
    });
    blocks.collect()
}

#[test]
fn a_vital_is_expected_however_late_or_seldom_it_appears() {
    let desk = Desk::new();
    let glucose = |risk| ["5", "5", "5", "5", "5", risk];
    let judged = |parts: &[(usize, [&'static str; 6], &'static str)], options: &str| {
        let blocks = parts.iter().flat_map(|&(count, risks, level)| vec![(risks, level); count]);
        desk.write("log", log(blocks));
        check(&desk, &format!("log {options}"))
    };
    let (none, well) = ((5200, glucose("0"), "VERY LOW"), (400, glucose("5"), "VERY LOW"));
    judged(&[none, (9, glucose("90"), "CRITICAL")], "").exits(0);
    judged(&[none, (9, glucose("90"), "VERY LOW")], "").exits(1);
    judged(&[well, (9, ["90", "5", "5", "5", "5", "0"], "VERY LOW")], "").exits(1);
    judged(&[(1, well.1, well.2), (50, none.1, none.2)], "").exits(3).says("50 of its 51");
    judged(&[well, (500, ["-1"; 6], "VERY LOW")], "--scenario s1").exits(3).says("500 of its 900");
    judged(&[none], "").exits(3).says("set vitals.glucose.enabled to false");
    desk.write("five.yaml", "vitals: {glucose: {enabled: false}}");
    judged(&[none], "--config five.yaml").exits(0);

    check(&desk, "@nan.log.xz").exits(3).says("NaN in 500 of its 501 outcomes");
    check(&desk, "@deaf-hub").exits(1).says("heart-rate");
}
