//! Each construct of a spec, with an answer that meets it and one that breaks it.

use super::{parts, session, simple, told};

const POINTS: &str = "bands: {up to 8: 3, 9-11: 1, 12-20: 0, 21 to 24: 2, 25 or more: 3}";

#[test]
fn each_operator_and_function_gives_its_value() {
    for (expression, readings, right, wrong) in [
        ("a + b * 2 - 1", "a=3 b=4", "10", "13"),
        ("-a / b", "a=3 b=4", "-0.75", "0"),
        ("abs(a - b)", "a=3 b=4", "1", "-1"),
        ("round(a / b)", "a=3 b=4", "1", "0"),
        ("floor(a / b)", "a=3 b=4", "0", "1"),
        ("sqrt(a * a + b * b)", "a=3 b=4", "5", "25"),
        ("a < b", "a=3 b=3", "false", "true"),
        ("a <= b", "a=3 b=3", "true", "false"),
        ("a > 3", "a=3", "false", "true"),
        ("a >= 3", "a=3", "true", "false"),
        ("a == 3 && b != 3", "a=3 b=4", "true", "false"),
        ("a == 4 || !(b == 4)", "a=3 b=4", "false", "true"),
        ("a in [1, 3]", "a=3", "true", "false"),
        ("a > b ? 1 : 2", "a=3 b=4", "2", "1"),
        ("True", "a=3", "true", "false"),
        ("FALSE", "a=3", "false", "true"),
        ("a > limit", "a=61", "true", "false"),
        ("sum(vitals)", "a=3 b=4", "7", "4"),
        ("max(vitals)", "a=3 b=4", "4", "3"),
        ("min(a, b, 1)", "a=3 b=4", "1", "3"),
        ("mean(vitals)", "a=3 b=4", "3.5", "3"),
        ("count(vitals > 3)", "a=3 b=4", "1", "2"),
        ("any(vitals > 3)", "a=3 b=4", "true", "false"),
        ("all(vitals > 3)", "a=3 b=4", "false", "true"),
        ("curve(a, {10: 1, 20: 0, 30: 0.5})", "a=12.5", "0.75", "1"),
        ("curve(a, {10: 1, 20: 0, 30: 0.5})", "a=99", "0.5", "0"),
        // What is absent is left out, and compares as false.
        ("mean(vitals)", "a=3", "3", "1.5"),
        ("count(vitals)", "a=3", "1", "2"),
        ("present(b)", "a=3", "false", "true"),
        ("b < 40 || b >= 40", "a=3", "false", "true"),
    ] {
        let story = |answer| format!("0 {readings}; 1 out={answer}; 5 end");
        parts(&simple("", &format!("is: '{expression}'")), [&story(right), &story(wrong)]);
    }
}

#[test]
fn a_value_is_rounded_into_its_band_and_a_half_may_go_either_way() {
    let spec = simple(POINTS, "is: band(a)");
    for (value, right, wrong) in [
        (8.0, 3, 1),
        (8.6, 1, 3),
        (24.0, 2, 3),
        (24.4, 2, 3),
        (25.0, 3, 2),
        (24.5, 2, 0),
        (24.5, 3, 0),
    ] {
        let story = |answer| format!("0 a={value}; 1 out={answer}; 3 out={answer}; 5 end");
        parts(&spec, [&story(right), &story(wrong)]);
    }
}

#[test]
fn a_band_may_have_a_name_and_a_vital_a_second_chart() {
    let named = simple(
        "bands: {under 50: low, 50-59: medium, over 59: high}",
        "is: band(a), text: low or high",
    );
    parts(&named, ["0 a=60; 1 out=high; 5 end", "0 a=59; 1 out=high; 5 end"]);
    let second = session(
        &format!(
            "{{vitals: {{a: {{range: [0, 99], {POINTS}}}}}, outputs: {{out: }}, charts: {{other: {{up to 4: 7, from 5: 9}}}},
              requirements: {{R: {{output: out, is: 'band(a, other)'}}}}}}"
        ),
        "",
    );
    parts(&second, ["0 a=5; 1 out=9; 5 end", "0 a=5; 1 out=3; 5 end"]);
}

#[test]
fn the_first_row_of_a_table_that_holds_decides() {
    let spec = simple("", "is: {high: a > 70, medium: a > 30, low: otherwise}");
    parts(&spec, ["0 a=71; 1 out=high; 5 end", "0 a=71; 1 out=medium; 5 end"]);
    parts(&spec, ["0 a=30; 1 out=low; 5 end", "0 a=30; 1 out=LOW; 5 end"]);
}

#[test]
fn an_output_may_be_bounded_and_names_are_in_their_order() {
    parts(
        &simple("", "at_least: a, at_most: 50"),
        ["0 a=9; 1 out=50; 5 end", "0 a=9; 1 out=8; 5 end"],
    );
    let spec = simple("", "at_least: medium, when: a > 50, text: high or medium");
    parts(&spec, ["0 a=51; 1 out=high; 5 end", "0 a=51; 1 out=low; 5 end"]);
}

#[test]
fn a_number_may_be_off_by_its_tolerance_and_no_more_and_is_never_nan() {
    let spec = simple("", "is: a, tolerance: 0.1");
    parts(&spec, ["0 a=9; 1 out=9.1; 5 end", "0 a=9; 1 out=9.11; 5 end"]);
    parts(&spec, ["0 a=9; 1 out=8.9; 5 end", "0 a=9; 1 out=NaN; 5 end"]);
}

#[test]
fn a_requirement_applies_only_when_it_says() {
    let spec = simple("", "is: 1, when: a > 50");
    parts(&spec, ["0 a=50 out=0; 5 a=51; 6 out=1; 9 end", "0 a=50 out=0; 5 a=51; 9 end"]);
}

#[test]
fn a_reading_lasts_as_long_as_the_spec_says_and_a_nan_is_no_reading() {
    let spec = simple("lasts: 10s", "is: present(a)");
    let right = "0 a=1 out=true; 5 a=NaN; 10 out=false; 15 end";
    parts(&spec, [right, "0 a=1 out=true; 9.9 out=false; 15 end"]);
    parts(&spec, [right, "0 a=1 out=true; 5 a=NaN; 13 out=false; 15 end"]);
    parts(
        &simple("", "is: present(a)"),
        ["0 a=1 out=true; 900 end", "0 a=1 out=true; 60 out=false; 900 end"],
    );
}

#[test]
fn a_nan_may_make_a_vital_absent() {
    let spec = simple("nan: absent", "is: present(a)");
    parts(&spec, ["0 a=1 out=true; 5 a=NaN out=false; 9 end", "0 a=1 out=true; 5 a=NaN; 9 end"]);
}

#[test]
fn what_is_held_comes_not_before_its_time_and_no_later_than_its_deadline() {
    let spec = simple("", "is: 'held(a > 50, 10s)'");
    let story = |seconds| format!("0 a=1 out=false; 5 a=51; {seconds} out=true; 30 end");
    parts(&spec, [&story(15.0), &story(14.99)]);
    parts(&spec, [&story(17.0), &story(17.01)]);
    let broken = "0 a=51 out=false; 7 a=1; 10 a=51";
    parts(
        &spec,
        [&format!("{broken}; 20 out=true; 30 end"), &format!("{broken}; 13 out=true; 30 end")],
    );
}

#[test]
fn a_latch_stays_until_it_is_reset_and_setting_wins() {
    let spec = simple("", "is: 'latch(a > 50, b > 50)'");
    let set = "0 a=1 b=1 out=false; 5 a=51 out=true; 10 a=1";
    parts(
        &spec,
        [&format!("{set}; 20 b=51 out=false; 30 end"), &format!("{set}; 19 out=false; 30 end")],
    );
    parts(&spec, ["0 a=51 b=51 out=true; 9 end", "0 a=51 b=51 out=false; 9 end"]);
}

#[test]
fn silence_counts_from_the_last_number() {
    let spec = simple("", "is: 'silent(a, 5s)'");
    let heard = "0 a=1 out=false; 3 a=1; 4 a=NaN";
    parts(
        &spec,
        [
            &format!("{heard}; 8 out=true; 12 a=1 out=false; 16 end"),
            &format!("{heard}; 7 out=true; 12 end"),
        ],
    );
    parts(
        &spec,
        [&format!("{heard}; 10 out=true; 12 end"), &format!("{heard}; 8 out=true; 12 a=1; 16 end")],
    );
}

#[test]
fn a_vital_can_be_compared_with_its_past() {
    let spec = simple("", "is: 'a - ago(a, 10s) > 20'");
    let rise = "0 a=10 out=false; 15 a=40 out=true";
    parts(&spec, [&format!("{rise}; 25 out=false; 40 end"), &format!("{rise}; 40 end")]);
    let missed = &told(&spec, "0 a=10 out=false; 15 a=40; 20 end")[0];
    assert!(missed.contains("a 40 for 2.0 s (a 10 10s before) gave the out false"), "{missed}");
}

#[test]
fn a_finding_tells_how_long_a_value_has_lasted_apart_from_its_band() {
    let spec = simple("", "is: 'held(a > 70, 10s)'");
    let early = &told(&spec, "0 a=10 out=false; 5 a=70; 15 out=true; 20 end")[0];
    assert!(early.contains("a 70 for 10.0 s (15.0 s in its band) gave the out true"), "{early}");
}

#[test]
fn a_pace_holds_from_the_start_to_the_end() {
    let spec = simple("", "sent: at least every 2s");
    let right = "2 out=1; 4 out=1; 6 out=1; 8 end";
    for wrong in [
        "2.1 out=1; 4 out=1; 5 end",
        "2 out=1; 4.1 out=1; 5 end",
        "1 out=1; 2 out=1; 4.1 end",
        "9 end",
    ] {
        parts(&spec, [right, wrong]);
    }
    let guarded = simple("", "sent: at least every 2s, when: a > 50");
    parts(
        &guarded,
        [
            "0 a=1; 9 a=51; 11 out=1; 12 out=1; 13 out=1; 14 end",
            "0 a=1; 9 a=51; 11.1 out=1; 12 end",
        ],
    );
}

#[test]
fn an_output_may_be_sent_only_on_change_or_never() {
    parts(
        &simple("", "sent: on change"),
        ["0 out=1; 1 out=2; 2 out=1; 3 end", "0 out=1; 1 out=1; 3 end"],
    );
    let spec = simple("", "sent: never, when: a > 50");
    parts(&spec, ["0 a=1; 1 a=51; 3 out=1; 9 end", "0 a=1; 1 a=51; 3.1 out=1; 9 end"]);
}

#[test]
fn each_message_gets_one_answer() {
    let spec =
        simple("topic: both, nan: absent", "sent: for each message, when: count(vitals) > 0");
    let right = "1 a=1 b=NaN; 2 a=1 b=1; 3 out=1 out=1; 4 a=NaN b=NaN; 9 end";
    for wrong in [
        "1 a=1 b=1; 2 a=1 b=1; 3 out=1; 9 end",
        "1 a=1 b=1; 2 out=1 out=1; 9 end",
        "1 a=NaN b=NaN; 2 out=1; 9 end",
    ] {
        parts(&spec, [right, wrong]);
    }
}
