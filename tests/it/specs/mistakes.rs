//! A mistake in a spec is refused with its line.

use crate::fixture::Desk;

const SPEC: &str = "\
vitals:
  pulse:
    range: [20, 250]
    bands:
      up to 40: 3
      41-130: 0
      from 131: 3
outputs:
  score: { topic: score }
  level: { values: [low, high] }
define:
  points: band(pulse)
requirements:
  A1:
    output: score
    is: points
";

#[test]
fn each_kind_of_mistake_is_refused_with_its_line() {
    let desk = Desk::new();
    desk.write("mine.yaml", SPEC);
    desk.adapta("run --spec mine.yaml --suite quick").exits(0);
    let nested = format!("is: {}points{}", "(".repeat(200), ")".repeat(200));
    for (from, to, line, cause) in [
        ("band(pulse)", "band(puls)", 12, "unknown name `puls`"),
        ("band(pulse)", "bands(pulse)", 12, "unknown function `bands`"),
        ("band(pulse)", "band(pulse) +", 12, "is no expression"),
        ("band(pulse)", "pulse && true", 12, "expected true or false, and found a number"),
        ("band(pulse)", "held(pulse > 9, 10)", 12, "a time with its unit"),
        ("band(pulse)", "40 < pulse < 50", 12, "have no order"),
        ("band(pulse)", "band(vitals)", 16, "found a list"),
        ("  points: band", "  pulse: band", 12, "this name is taken"),
        ("41-130", "40-130", 6, "it overlaps the band `up to 40`"),
        ("41-130", "42-130", 6, "the gap after the band `up to 40`"),
        ("41-130", "41..130", 6, "a band is written as"),
        ("from 131", "131-200", 4, "no band holds some values"),
        ("[20, 250]", "[250, 20]", 3, "250 is not below 20"),
        ("range:", "rnage:", 3, "unknown field `rnage`"),
        ("topic: score", "topik: score", 9, "unknown field `topik`"),
        ("output: score", "output: scor", 15, "unknown output `scor`"),
        ("output: score", "output: level", 16, "expected a name, and found a number"),
        ("is: points", "text: it is fine", 14, "it cannot fail"),
        ("is: points", "is: points\n    tolerance: 3", 17, "cannot fail"),
        ("is: points", "is: points\n    when: pulse > 300", 17, "cannot fail"),
        (
            "is: points",
            "is: points\n    when: held(pulse < 40 && pulse > 130, 5s)",
            17,
            "cannot fail",
        ),
        ("score\n    is: points", "level\n    at_least: low", 14, "allows every answer"),
        ("is: points", "sent: often", 16, "at least every 2s"),
        ("is: points", "is: { 1: otherwise, 2: points > 0 }", 16, "no row after `otherwise`"),
        ("is: points", &nested, 16, "is no expression"),
    ] {
        desk.write("mine.yaml", SPEC.replace(from, to));
        desk.adapta("run --spec mine.yaml")
            .exits(2)
            .says(&format!("mine.yaml, line {line}: "))
            .says(cause);
    }
}

#[test]
fn definitions_that_double_each_other_are_refused_quickly() {
    let doubled: String = (1..60).map(|it| format!("  d{it}: d{0} + d{0}\n", it - 1)).collect();
    let desk = Desk::new();
    desk.write(
        "mine.yaml",
        SPEC.replace("requirements:", &format!("  d0: pulse\n{doubled}requirements:")),
    );
    desk.adapta("run --spec mine.yaml").exits(2).says("the limit of 20,000 terms");
}

#[test]
fn a_session_that_does_not_fit_its_spec_is_refused() {
    let desk = Desk::new();
    desk.write("circle.yaml", "extends: circle.yaml");
    desk.write("bare.yaml", SPEC.split("requirements").next().unwrap());
    desk.write("accept.yaml", "accept: {A9: []}");
    desk.write("set.yaml", "rules: [{when: start, do: [{set: {scale: 2}}]}]");
    for (options, cause) in [
        ("--spec news3", "neither a file nor one of sa-bsn, news2"),
        ("--spec circle.yaml", "in a circle"),
        ("--spec bare.yaml", "nothing could fail"),
        ("--spec news2 --target sim:fixed", "takes sim:spec or ros2"),
        ("--spec news2 --attach patient", "the tester plays the sensors"),
        ("--spec news2 --accept accept.yaml", "`A9` is neither a check nor a requirement"),
        ("--spec news2 --config set.yaml", "the spec has no parameter `scale`"),
    ] {
        desk.adapta(&format!("run {options}")).exits(2).says(cause);
    }
}
