//! The one rule of judging.

use std::{io::Write, process::Command};

use adapta::{
    core::{Seed, Time},
    spec::Recent,
};
use rand::RngExt;
use serde_json::json;

use super::{hear, parts, session, simple, told};
use crate::fixture::{Desk, program, source};

#[test]
fn each_input_may_be_any_that_it_had_within_the_deadline() {
    let spec = simple("", "is: a + b");
    let story = |answer, at| {
        format!("0 a=1 b=10 out=11; 5 a=2; 5.5 b=20; {at} out={answer}; 7 out=22; 9 end")
    };
    // The newer `b` with the older `a` was never so at once.
    parts(&spec, [&story(21, 6.0), &story(13, 6.0)]);
    parts(&spec, [&story(12, 6.0), &story(21, 5.4)]);
}

#[test]
fn a_change_of_one_input_does_not_restart_anothers_deadline() {
    let spec = simple("", "is: a > 50 || b > 90");
    let restless: String = (11..40).map(|second| format!("{second} b={}; ", second % 7)).collect();
    let story = |answer| format!("0 a=1 b=1 out=false; 10 a=51 {answer}; {restless} 40 end");
    parts(&spec, [&story("out=true"), &story("")]);
}

#[test]
fn a_vital_near_an_edge_excuses_only_itself() {
    let spec = simple("accuracy: 2", "is: count(vitals > 50)");
    parts(&spec, ["0 a=49 b=90; 1 out=2; 5 end", "0 a=49 b=90; 1 out=0; 5 end"]);
    parts(&spec, ["0 a=49 b=90; 1 out=1; 5 end", "0 a=47 b=90; 1 out=2; 5 end"]);
    parts(
        &simple("accuracy: 10%", "is: a * 2"),
        ["0 a=50; 1 out=93; 5 end", "0 a=50; 1 out=89; 5 end"],
    );
}

#[test]
fn an_edge_survives_a_32_bit_field() {
    let (spec, narrow) = (simple("step: 0.1", "is: a >= 36.1"), f64::from(36.1_f32));
    parts(&spec, [&format!("0 a={narrow}; 1 out=true; 5 end"), "0 a=36.09; 1 out=true; 5 end"]);
    parts(&spec, [&format!("0 a={narrow}; 1 out=false; 5 end"), "0 a=36.1; 1 out=false; 5 end"]);
}

#[test]
fn a_lost_message_excuses_only_its_vital_and_only_until_the_next() {
    let spec = simple("", "is: count(vitals > 50)");
    let lost = "0 a=1 b=51 out=1; 5 a=?";
    parts(&spec, [&format!("{lost}; 6 out=2; 20 end"), &format!("{lost}; 6 out=0; 20 end")]);
    parts(
        &spec,
        [
            &format!("{lost}; 6 out=2; 7 a=1; 9 out=1; 20 end"),
            &format!("{lost}; 6 out=2; 7 a=1; 20 end"),
        ],
    );
}

#[test]
fn a_recording_that_starts_late_may_find_an_alarm_raised_but_not_for_ever() {
    let spec = simple("", "is: 'latch(held(a > 50, 10s), held(a < 50, 5s))'");
    let start = "0 a=? out=?; 1 a=1 out=true";
    parts(&spec, [&format!("{start}; 6 out=false; 20 end"), &format!("{start}; 20 end")]);
}

#[test]
fn an_output_that_never_comes_is_a_finding() {
    assert_eq!(
        told(&simple("", "is: a"), "0 a=7; 9 end"),
        ["R: no out came, and 7 is required, with a 7 (once)."]
    );
}

#[test]
fn a_finding_counts_episodes_and_tells_a_late_answer_from_a_wrong_one() {
    let spec = simple("unit: bpm", "is: a");
    let twice = "0 a=7 out=7; 5 out=8; 6 out=8; 7 out=8; 8 out=7; 20 out=8; 21 end";
    assert_eq!(told(&spec, twice), ["R: a 7 bpm gave the out 8, and 7 is required (2 times)."]);
    assert_eq!(
        told(&spec, "0 a=7 out=7; 5 a=9; 8.5 out=9; 12 end"),
        [
            "R: a 9 bpm gave the out 7, and 9 is required; it came 1.5 s after its deadline of 2s (once)."
        ]
    );
    // An answer that becomes right only with another value was wrong, and not late.
    let edge =
        told(&simple("", "is: 'a > 50 ? 1 : 0'"), "0 a=51 out=1; 5 a=50; 9 a=20 out=0; 12 end");
    assert_eq!(edge, ["R: a 50 gave the out 1, and 0 is required (once)."]);
}

#[test]
fn every_alarm_that_was_due_is_raised_or_missed_or_ended_early() {
    let story = "0 a=1 out=false; 10 a=51; 11 out=true; 15 a=1 out=false; 20 a=51; 21 a=1; 30 a=51; 35 a=1; 40 out=true; 41 out=false; 50 end";
    let alarms = hear(&simple("", "is: a > 50"), story).alarms().unwrap();
    assert_eq!(
        [alarms.due, alarms.raised, alarms.missed, alarms.ended_early, alarms.false_alarms],
        [3, 1, 1, 1, 1]
    );
    assert_eq!(alarms.longest_seconds, Some(1.0));
}

#[test]
fn a_requirement_is_exercised_once_each_of_its_answers_was_demanded() {
    let spec = simple("", "is: {high: a > 70, medium: a > 30, low: otherwise}");
    let lacks = |story: &str| hear(&spec, story).requirements.unwrap().exercise(0).lacks;
    let two = "0 a=1 out=low; 5 a=71 out=high";
    // A value that does not outlast the deadline demands nothing.
    let brief = format!("{two}; 10 a=31 out=medium; 11 a=71 out=high; 20 end");
    assert_eq!(lacks(&brief).unwrap(), "no answer of out had to be medium");
    assert_eq!(lacks(&format!("{two}; 10 a=31 out=medium; 20 end")), None);
}

#[test]
fn an_answer_that_too_many_choices_leave_open_is_neither_a_finding_nor_forgotten() {
    let names: Vec<_> = (0..14).map(|it| format!("v{it}")).collect();
    let vitals: Vec<_> = names.iter().map(|it| format!("{it}: {{range: [0, 9]}}")).collect();
    let spec = format!(
        "{{vitals: {{{}}}, outputs: {{out: }}, requirements: {{R: {{output: out, is: sum(vitals)}}}}}}",
        vitals.join(", ")
    );
    let all = |value: u8| names.iter().map(|it| format!("{it}={value} ")).collect::<String>();
    let story =
        |answer| format!("0 {}; 1 out=14; 5 {}; 6 out={answer}; 6.5 out=28; 9 end", all(1), all(2));
    let spec = session(&spec, "");
    let undecided = |answer| hear(&spec, &story(answer)).requirements.unwrap().undecided();
    assert_eq!((undecided(28), undecided(20), told(&spec, &story(20)).len()), (0, 1, 0));
}

/// In discrete time, what can be and what must be are plain formulas of signal temporal logic.
#[test]
fn the_timing_agrees_with_rtamt_on_random_traces() {
    let Some(python) = program("ADAPTA_RTAMT_PYTHON") else { return };
    let (desk, mut random) = (Desk::new(), Seed(1).generator());
    let (mut jobs, mut ours) = (Vec::new(), Vec::new());
    for _ in 0..40 {
        let [rise, fall, within] = [1..9, 1..6, 0..4].map(|range| random.random_range(range));
        // Half a second more, so that no time runs out just as a sample comes.
        let latch = format!("latch(held(a > 50, {rise}.5s), held(a <= 50 && b > 50, {fall}.5s))");
        let spec = simple("", &format!("is: true, when: '{latch}'")).spec;
        let mut recent = Recent::new(&spec, Time::from_secs(within));
        let (mut values, mut trace) = ([0.0; 2], Vec::new());
        for second in 0..300 {
            let now = Time::from_secs(second);
            for (vital, value) in values.iter_mut().enumerate() {
                *value =
                    if second > 15 && random.random_bool(0.12) { 100.0 - *value } else { *value };
                recent.read(now, vital, *value);
            }
            while recent.due() < now + Time::from_secs(1) - Time::from_millis(1) {
                recent.update(recent.due());
            }
            let when = &spec.requirements[0].when;
            let [can_be_off, can_be_on] = recent.can_be(when);
            ours.push([when.holds(&recent.latest), can_be_on, !can_be_off]);
            trace.push(values);
            // What is due on the second comes before that second's readings.
            while recent.due() <= now + Time::from_secs(1) {
                recent.update(recent.due());
            }
        }
        let formula = |set: &str, reset: &str| {
            let [bad, well] =
                [format!("{set}(a>50)"), format!("({reset}(a<=50)) and ({reset}(b>50))")];
            format!("(not (historically[0:{fall}]({well}))) since (historically[0:{rise}]({bad}))")
        };
        let [can, must] = ["once", "historically"].map(|it| format!("{it}[0:{within}]"));
        jobs.push(json!({ "trace": trace, "formulas": [formula("", ""), formula(&can, &must), formula(&must, &can)] }));
    }
    std::fs::File::create(desk.path("jobs.json"))
        .unwrap()
        .write_all(json!(jobs).to_string().as_bytes())
        .unwrap();
    desk.start(Command::new(python).arg(source("tests/peers/rtamt_tool.py"))).wait().exits(0);
    let theirs: Vec<[bool; 3]> = serde_json::from_value(desk.json("verdicts.json")).unwrap();
    assert!(
        [[true; 3], [false; 3], [false, true, false], [true, true, false]]
            .iter()
            .all(|it| theirs.contains(it))
    );
    assert_eq!(
        (ours.len(), ours.iter().zip(&theirs).position(|(a, b)| a != b)),
        (theirs.len(), None)
    );
}
