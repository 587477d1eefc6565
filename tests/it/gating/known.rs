use super::{FEVER_EDGE, PULSE_EDGE, charts, failing, mutate};
use crate::fixture::Desk;

const UPSTREAM: &str = "run --target sim:upstream --suite quick --no-shrink --no-cases";
const NEWS2: &str = "run --spec news2 --suite quick --no-cases";

fn with_known_edge() -> Desk {
    let desk = Desk::new();
    desk.write("old.yaml", charts(&[PULSE_EDGE]));
    desk.adapta(&format!("{NEWS2} --config old.yaml --out old")).exits(1);
    desk.adapta("accept old --into known.yaml").exits(0).says("+ A1 pulse 90");
    desk
}

#[test]
fn a_new_fault_under_a_known_requirement_is_shown_alone_and_its_reproducer_passes_on_the_old_hub() {
    let desk = with_known_edge();
    let gate = format!("{NEWS2} --accept known.yaml");
    desk.adapta(&format!("{gate} --config old.yaml --seed 2")).exits(0).says("no new finding");
    desk.write("new.yaml", charts(&[PULSE_EDGE, FEVER_EDGE]));
    desk.adapta(&format!("{gate} --config new.yaml --out new")).exits(1);
    let new = failing(&desk, "new");
    assert!(new[0].1.starts_with("temperature 39.1 °C gave the score 1"), "{new:?}");
    assert!(!desk.read("new/report.html").contains("pulse 90 bpm gave"));
    for (file, _) in new {
        desk.adapta(&format!("replay {file}")).exits(1);
        desk.adapta(&format!("replay {file} --target sim:spec --config old.yaml")).exits(0);
    }
}

#[test]
fn the_same_vital_fails_with_another_value_or_a_worse_answer() {
    let desk = with_known_edge();
    for (chart, words) in [
        (PULSE_EDGE.replace("50: 1, 51-", "51: 1, 52-"), "pulse 51"),
        (PULSE_EDGE.replace("90-110", "90: 3, 91-110"), "off by 3, where 1 is known"),
    ] {
        desk.write("new.yaml", charts(&[&chart]));
        desk.adapta(&format!("{NEWS2} --accept known.yaml --config new.yaml")).exits(1).says(words);
    }
}

#[test]
fn an_answer_that_was_late_fails_once_it_is_later() {
    let (desk, run) = (Desk::new(), "run --spec limit-alarm --suite quick --config hub.yaml");
    mutate(&desk, "{delay: 3s}");
    desk.adapta(&format!("{run} --out old")).exits(1);
    desk.adapta(&format!("{run} --accept old/accept.yaml")).exits(0);
    mutate(&desk, "{delay: 4.5s}");
    desk.adapta(&format!("{run} --accept old/accept.yaml")).exits(1).says("that lasted");
}

#[test]
fn other_patients_pass_with_the_known_fault_and_fail_with_one_more() {
    let (desk, run) = (Desk::new(), "run --spec news2 --no-cases --no-shrink");
    desk.write("old.yaml", charts(&[PULSE_EDGE]));
    desk.write("new.yaml", charts(&[PULSE_EDGE, FEVER_EDGE]));
    desk.adapta(&format!("{run} --config old.yaml --out old")).exits(1);
    for seed in 2..6 {
        let gate = format!("{run} --accept old/accept.yaml --seed {seed}");
        desk.adapta(&format!("{gate} --config old.yaml")).exits(0);
        desk.adapta(&format!("{gate} --config new.yaml")).exits(1).says("temperature 39.1");
    }
}

#[test]
fn the_update_drops_what_is_gone_and_keeps_what_a_user_wrote() {
    let desk = Desk::new();
    desk.write("old.yaml", charts(&[PULSE_EDGE, FEVER_EDGE]));
    desk.write("new.yaml", charts(&[PULSE_EDGE]));
    desk.adapta(&format!("{NEWS2} --config old.yaml --out old")).exits(1);
    let reason = r#"reason: "ticket #7: it is\nhard", values: [90.0"#;
    let known = desk.read("old/accept.yaml").replace("values: [90.0", reason);
    desk.write(
        "known.yaml",
        "# Ward 3\n".to_owned() + &known.replace("accept:\n", "accept:\n  A3: [] # for now\n"),
    );

    desk.adapta(&format!("{NEWS2} --accept known.yaml --config new.yaml --out new"))
        .exits(0)
        .says("temperature 39.1");
    assert!(desk.json("new/summary.json")["gone"].to_string().contains("temperature 39.1"));
    desk.adapta("accept new --into known.yaml").exits(0).says("- A1 temperature 39.1");
    let known = desk.read("known.yaml");
    for kept in ["# Ward 3", "for now", "\n  A3: []", "ticket #7: it is\\nhard"] {
        assert_eq!(known.matches(kept).count(), 1, "{kept} in {known}");
    }
    desk.adapta(&format!("{NEWS2} --accept known.yaml --config new.yaml")).exits(0);
    desk.adapta(&format!("{NEWS2} --accept known.yaml --config old.yaml")).exits(1);

    desk.write("notes.txt", "mine");
    desk.adapta("accept new --into notes.txt").exits(2).says("is not a file of known findings");
    desk.adapta("run --spec news2 --suite quick --config missing.yaml --out none").exits(2);
    desk.adapta("accept none --into known.yaml").exits(2).says("summary.json");
    assert_eq!(desk.read("known.yaml"), known);
}

#[test]
fn what_one_of_two_sessions_showed_is_intermittent_and_is_neither_new_nor_gone() {
    let desk = with_known_edge();
    desk.adapta(&format!("{NEWS2} --out clean")).exits(0);
    desk.adapta("accept old clean --into known.yaml").exits(0);
    assert!(desk.read("known.yaml").contains("intermittent: true"));
    desk.adapta(&format!("{NEWS2} --accept known.yaml --config old.yaml")).exits(0);
    desk.adapta(&format!("{NEWS2} --accept known.yaml --out again")).exits(0);
    assert!(desk.json("again/summary.json").get("gone").is_none());
}

#[test]
fn entries_written_by_hand_keep_their_meaning() {
    let desk = Desk::new();
    desk.write("hub.yaml", "bsn: {mutations: [{fault: {biased: 0.02}, sensor: oxygen, from: 0}]}");
    for (accept, exit) in [
        ("{bias: [], accuracy: [], false-alarm: [], missed-alarm: []}", 0),
        ("{readings: [Oxygen], false-alarm: [], missed-alarm: []}", 0),
        ("{readings: [{vital: oxygen, reason: drifts}], false-alarm: [], missed-alarm: []}", 0),
        ("{readings: [glucose], false-alarm: [], missed-alarm: []}", 1),
        ("{readings: [{vital: glucose}], false-alarm: [], missed-alarm: []}", 1),
        ("{bias: [{vital: oxigen}]}", 2),
        ("{bias: [{time: 3}]}", 2),
    ] {
        desk.write("known.yaml", format!("accept: {accept}"));
        let run = "run --target sim:fixed --scenario steady --duration 15m --no-shrink";
        desk.adapta(&format!("{run} --config hub.yaml --accept known.yaml")).exits(exit);
    }
}

#[test]
fn an_erratic_bsn_passes_on_other_seeds_and_fails_with_a_small_change_on_any() {
    let desk = Desk::new();
    desk.adapta(&format!("{UPSTREAM} --out old")).exits(1);
    let gate = format!("{UPSTREAM} --accept old/accept.yaml");
    // With the seed 24 the BSN's own loop brings its hub to a halt.
    for seed in [1, 2, 24] {
        desk.adapta(&format!("{gate} --seed {seed}")).exits(0);
    }
    let mutations =
        ["{scale: 0}, sensor: oxygen", "{scale: 0.99}, sensor: glucose", "dead, from: 5m"];
    for (mutation, seed) in mutations.into_iter().zip([1, 2, 24]) {
        mutate(&desk, mutation);
        desk.adapta(&format!("{gate} --config hub.yaml --seed {seed} --out {seed}")).exits(1);
    }
    let (file, _) = &failing(&desk, "2")[0];
    desk.adapta(&format!("replay {file}")).exits(1);
    desk.adapta(&format!("replay {file} --target sim:upstream")).exits(0);

    let fixed = gate.replace("sim:upstream", "sim:fixed");
    desk.adapta(&fixed).exits(0).says("Gone        accuracy; consistency");
}

#[test]
fn a_hub_that_now_ignores_five_sensors_is_not_hidden_by_its_known_findings() {
    let desk = Desk::new();
    desk.adapta("run --out base --no-shrink --no-cases").exits(1);
    let deaf = ["oxygen", "heart-rate", "temperature", "systolic", "diastolic"]
        .map(|it| format!("{{fault: {{scale: 0}}, sensor: {it}}}"));
    desk.write("deaf.yaml", format!("bsn: {{mutations: [{}]}}", deaf.join(", ")));
    desk.adapta("run --accept base/accept.yaml --config deaf.yaml --no-shrink").exits(1);
}

#[test]
fn on_other_patients_a_hub_is_judged_by_its_scenes_and_rates_alone() {
    let desk = Desk::new();
    let run = "run --target sim:upstream --attach sensors --no-shrink --no-cases";
    desk.adapta(&format!("{run} --out old")).exits(1);
    mutate(&desk, "{scale: 0.9}, sensor: systolic");
    for seed in 2..5 {
        let gate = format!("{run} --accept old/accept.yaml --seed {seed}");
        desk.adapta(&gate).exits(0).says("no new finding");
        desk.adapta(&format!("{gate} --config hub.yaml")).exits(1);
    }
}

#[test]
fn a_longer_recording_of_another_patient_may_show_a_known_fault_more_often() {
    let desk = Desk::new();
    for (out, duration, seed) in [("short", "10m", 1), ("long", "40m", 2)] {
        let run = "run --target sim:upstream --attach sensors --scenario s1 --record --no-shrink";
        desk.adapta(&format!("{run} --duration {duration} --seed {seed} --out {out}")).exits(1);
    }
    desk.write("only.yaml", "checks: {all: false, enabled: {consistency: true}}\nmin_pass_rate: 0");
    let check = "--scenario s1 --config only.yaml";
    desk.adapta(&format!("check short {check} --out known")).exits(1);
    desk.adapta(&format!("check long {check} --accept known/accept.yaml")).exits(0);
}

#[test]
fn an_answer_that_is_known_to_be_late_fails_if_it_never_comes() {
    let (desk, run) = (Desk::new(), "run --spec news2 --suite rows.csv --config hub.yaml");
    desk.write("rows.csv", "pulse,hold\n75,20\n91,20");
    mutate(&desk, "{delay: 3s}, from: 15s");
    desk.adapta(&format!("{run} --out old")).exits(1).says("[overdue]");
    let known = desk.read("old/accept.yaml").replace("accept:\n", "accept:\n  A2: []\n");
    desk.write("known.yaml", known);
    desk.adapta(&format!("{run} --accept known.yaml")).exits(0);
    desk.write("hub.yaml", charts(&[&PULSE_EDGE.replace("89: 0, 90-", "91: 0, 92-")]));
    desk.adapta(&format!("{run} --accept known.yaml")).exits(1).says("was never put right");
}
