use adapta::{
    config::{Attach, Layers, Options, Target},
    core::{Component, Observation},
    link::wire::codec::Codec,
};

use super::{FEVER_EDGE, PULSE_EDGE, charts, failing, mutate};
use crate::{
    fixture::{Desk, observe},
    hubs::{FOLLOWING, SIMULATED, example},
    ros2::Lab,
};

#[test]
fn a_difference_is_told_by_its_smallest_scene_and_its_reproducer_passes_on_the_old_hub() {
    let desk = Desk::new();
    desk.write("old.yaml", charts(&[PULSE_EDGE, FEVER_EDGE]));
    desk.write("new.yaml", charts(&[PULSE_EDGE]));
    desk.adapta("run --spec news2 --suite quick --config old.yaml --out old").exits(1);
    desk.adapta("run --against old --suite quick").exits(0).says("no settled answer");
    // A repair is a difference too.
    desk.adapta("run --against old --target sim:spec --config new.yaml --out new")
        .exits(1)
        .says("temperature 39.1 °C gave the score 2, and earlier 1");
    for (file, _) in failing(&desk, "new") {
        desk.adapta(&format!("replay {file}")).exits(1);
        desk.adapta(&format!("replay {file} --target sim:spec --config old.yaml")).exits(0);
    }
}

#[test]
fn a_delay_or_a_pace_that_breaks_no_requirement_is_a_difference() {
    let desk = Desk::new();
    let run = "run --target sim:fixed --attach sensors --duration 5m";
    desk.adapta(&format!("{run} --out old")).exits(0);
    for (mutation, words) in [("{delay: 500ms}", "0.50 s later"), ("{slow: 2}", "[pace]")] {
        mutate(&desk, mutation);
        desk.adapta(&format!("{run} --config hub.yaml")).exits(0);
        desk.adapta("run --against old --config hub.yaml").exits(1).says(words);
    }
}

#[test]
fn sessions_that_cannot_be_compared_never_pass() {
    let desk = Desk::new();
    desk.adapta("run --target sim:fixed --duration 2m --record --out old").exits(0);
    for (arguments, words) in [
        ("--seed 2", "that session had the seed 1"),
        ("--suite quick", "that session played `full`"),
        ("--duration 3m", "another stimulus"),
        ("--patient paper", "another stimulus"),
        ("--target ros1 --attach patient", "never send the same twice"),
    ] {
        desk.adapta(&format!("run --against old {arguments}")).exits(2).says(words);
    }
    desk.adapta("run --against nowhere").exits(2).says("nowhere");
    desk.write("mine.yaml", "against: old");
    desk.adapta("check old --config mine.yaml").exits(3).says("only `run` and `replay`");
    let recording = std::fs::read(desk.path("old/recording.mcap")).unwrap();
    desk.write("old/recording.mcap", &recording[..recording.len() / 2]);
    desk.adapta("run --against old").exits(2).says("not played to its end");
}

#[test]
fn compare_tells_of_hubs_that_differ_only_in_one_band_or_in_rate() {
    let desk = Desk::new();
    let run = "run --target sim:fixed --attach sensors --suite quick";
    desk.adapta(&format!("{run} --out old")).exits(0);
    desk.adapta("compare old sim:fixed").exits(0).says("No settled answer, delay or pace differs");
    for (mutation, out) in [("{scale: 0.98}, sensor: oxygen", "band"), ("{slow: 2}", "rate")] {
        mutate(&desk, mutation);
        desk.adapta(&format!("{run} --config hub.yaml --no-shrink --out {out}"));
        desk.adapta(&format!("compare old {out}")).exits(0).says("The hubs differ");
    }
}

/// The topics of `news2`, and nothing about its formula.
const UNKNOWN_FORMULA: &str = "
vitals:
  pulse: { range: [20, 250], normal: 70, topic: vitals/pulse }
outputs:
  score: { topic: news2/score }
  band: { topic: news2/band }
";

#[test]
fn a_live_hub_needs_no_requirement_and_a_difference_that_does_not_repeat_is_intermittent() {
    let Some(lab) = Lab::new() else { return };
    lab.desk.write("ward.yaml", UNKNOWN_FORMULA);
    lab.desk.write("suite.csv", "pulse,hold\n70,8\n90,8\n120,8");
    let hub = |bug: &str| format!("{bug} {} {FOLLOWING}", example("news2"));
    let record = format!("run --spec ward.yaml --suite suite.csv {SIMULATED} --out old");
    lab.starting(&hub(""), &record).wait().exits(3).says("serve only for --against");
    lab.starting(&hub(""), "run --against old").wait().exits(0);

    let changed = lab.starting(&hub("BUG=pulse-edge"), "run --against old --out new").wait();
    changed.exits(1).says("pulse 90 gave the score 1, and earlier 0").says("[changed]");
    let (file, _) = &failing(&lab.desk, "new")[0];
    assert!(lab.desk.read(file).contains("expect"), "{}", lab.desk.read(file));
    lab.starting(&hub("BUG=pulse-edge"), &format!("replay {file}")).wait().exits(1);
    lab.starting(&hub(""), &format!("replay {file}")).wait().exits(0);

    let once = hub("BUG=$(mkdir once && echo pulse-edge)");
    lab.starting(&once, "run --against old").wait().exits(1).says("[intermittent]");
}

#[test]
fn the_events_of_bsn2s_hub_are_heard_under_both_of_its_names() {
    let layers = Layers::default().target(Target::Bsn2).unwrap();
    let codec = Codec::new(layers.session());
    let heard = ["central_hub_node", "central_hub", "monitor"].map(|it| codec.component(it));
    assert_eq!(heard, [Some(Component::Hub), Some(Component::Hub), None]);
}

#[test]
fn a_reproducer_repeats_nothing_that_its_target_brings() {
    let layers = Options { target: Some(Target::Bsn2), ..Options::default() }.layers().unwrap();
    let plain = layers.differences();
    assert!(plain.get("link").is_none() && plain.get("vitals").is_none(), "{plain}");

    let moved = "vitals: {glucose: {ranges: {low: [55, 101], medium-above: [101, 125]}}}";
    let layers = layers.yaml(moved).unwrap();
    let elsewhere = Layers::default().set(layers.differences()).unwrap();
    let [here, there] = [&layers, &elsewhere].map(|it| it.session().vitals["glucose"].ranges);
    assert_eq!(here, there);
}

#[test]
fn quick_shows_a_hub_absent_sensors_and_risks_of_zero() {
    let layers = Options {
        suite: Some("quick".into()),
        target: Some("sim:upstream".parse().unwrap()),
        attach: Some(Attach::Sensors),
        ..Options::default()
    }
    .layers()
    .unwrap();
    let outcomes = observe(layers.session()).into_iter().filter_map(|(time, it)| match it {
        Observation::Outcome(outcome) => {
            Some((time.secs(), outcome.shown.iter().filter(|it| it.risk == 0.0).count()))
        }
        _ => None,
    });
    let outcomes: Vec<_> = outcomes.collect();
    assert!(outcomes.iter().filter(|&&(time, unrated)| time < 6.0 && unrated == 3).count() > 6);
    assert!(outcomes.iter().any(|&(time, unrated)| time > 9.0 && unrated == 6));
}
