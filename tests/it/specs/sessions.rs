//! Specs on the command line, with the reference hub.

use std::process::Command;

use serde_json::{Value, json};

use crate::fixture::Desk;

const SPECS: [&str; 3] = ["news2", "limit-alarm", "risk-index"];
const MOVED_EDGE: &str = "bsn: {spec: {vitals: {pulse: {bands: {up to 40: 3, 41-50: 1, 51-89: 0, 90-110: 1, 111-130: 2, from 131: 3}}}}}";

fn verdicts(summary: &Value) -> Vec<String> {
    let requirements = summary["requirements"].as_array().unwrap().iter();
    requirements.map(|it| format!("{} {}", it["id"], it["verdict"]).replace('"', "")).collect()
}

#[test]
fn each_built_in_spec_is_met_by_its_reference_hub_with_every_requirement_exercised() {
    let desk = Desk::new();
    for (run, options) in SPECS
        .iter()
        .flat_map(|spec| ["", "--suite quick"].map(|it| format!("--spec {spec} {it}")))
        .enumerate()
    {
        desk.adapta(&format!("run {options} --out {run}"))
            .exits(0)
            .says("every requirement is met");
        let summary = desk.json(&format!("{run}/summary.json"));
        assert!(verdicts(&summary).iter().all(|it| it.ends_with(" met")), "{options}");
        assert!(
            summary["requirements"]
                .as_array()
                .unwrap()
                .iter()
                .all(|it| it["cases"].as_u64() > Some(0))
        );
    }
}

#[test]
fn a_pulse_edge_that_is_moved_by_one_beat_is_named_and_reproduced_by_its_scene_alone() {
    let desk = Desk::new();
    desk.write("hub.yaml", MOVED_EDGE);
    desk.adapta("run --spec news2 --config hub.yaml --out out")
        .exits(1)
        .says("A1: pulse 90 bpm gave the score 1, and 0 is required");
    assert!(verdicts(&desk.json("out/summary.json")).starts_with(&["A1 broken".into()]));
    assert!(desk.read("out/junit.xml").contains("<failure"));
    let cases = desk.read("out/cases.csv");
    assert!(cases.starts_with("time,profile,strategy,resp_rate,spo2,systolic,pulse,temperature,requirement,output,expected,actual,verdict\n"));
    assert!(cases.contains(",16.0,98.0,120.0,90.0,37.0,A1,score,0.0,1.0,fail\n"));

    let file = "out/findings/A1-wrong-pulse.yaml";
    let reproducer: Value = adapta::text::yaml(&desk.read(file)).unwrap();
    assert_eq!((&reproducer["spec"], &reproducer["finding"]), (&json!("news2"), &json!("A1")));
    assert_eq!(
        reproducer["patient"]["script"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| &it["values"])
            .collect::<Vec<_>>(),
        [&json!({ "pulse": 90 })]
    );
    desk.adapta(&format!("replay {file}")).exits(1);
    desk.adapta(&format!("replay {file} --target sim:spec")).exits(0);
    desk.adapta("run --spec news2 --config hub.yaml --accept out/accept.yaml").exits(0);
    desk.adapta("run --config out/config.yaml --out again").exits(1);
    assert!(desk.read("again/cases.csv") == cases);
}

#[test]
fn a_bug_is_blamed_on_its_own_requirement_and_vital() {
    let desk = Desk::new();
    for (spec, changes, id, sentence) in [
        ("news2", "vitals: {spo2: {lasts: 9s}}", "A3", "spo2"),
        ("news2", "vitals: {pulse: {nan: absent}}", "A3", "pulse"),
        (
            "news2",
            "requirements: {A2: {is: {high: sum(points) >= 7, medium: sum(points) >= 5, low: otherwise}}}",
            "A2",
            "gave the band low, and low-medium is required",
        ),
        (
            "limit-alarm",
            "define: {bad_pulse: 'held(pulse < 40 || pulse > 131, 10s)'}",
            "B1",
            "pulse 131 bpm for 12.0 s",
        ),
        ("limit-alarm", "define: {bad_spo2: 'held(spo2 < 90, 13s)'}", "B2", "spo2 89 %"),
        (
            "limit-alarm",
            "define: {well: 'held(pulse >= 40 && pulse <= 130 && spo2 >= 90, 4s)'}",
            "B3",
            "for 4.0 s gave the alarm false",
        ),
        (
            "limit-alarm",
            "define: {bad_pulse: 'held(pulse < 40 || pulse > 130 || spo2 < 90, 10s)'}",
            "B4",
            "gave the alarm true",
        ),
        (
            "limit-alarm",
            "vitals: {pulse: {lasts: 2m}}, define: {well: 'held(!(pulse < 40 || pulse > 130 || spo2 < 90), 5s)'}",
            "B1",
            "gave the alarm false",
        ),
        (
            "news2",
            "define: {points: [band(spo2), band(systolic), band(pulse), band(temperature), 'resp_rate == 0 ? 0 : band(resp_rate)']}",
            "A1",
            "resp_rate 0 /min",
        ),
        (
            "limit-alarm",
            "define: {bad_pulse: 'held(latch(pulse >= 10 && pulse < 40 || pulse > 130, pulse >= 40 && pulse <= 130), 10s)'}",
            "B1",
            "pulse 0 bpm",
        ),
        ("risk-index", "vitals: {spo2: {nan: ignored}}", "C2", "no spo2"),
    ] {
        desk.write("hub.yaml", format!("bsn: {{spec: {{{changes}}}}}"));
        let output = desk
            .adapta(&format!("run --spec {spec} --suite quick --config hub.yaml"))
            .exits(1)
            .output;
        assert!(
            output.lines().any(|it| it.contains(&format!("{id}: ")) && it.contains(sentence)),
            "{changes}: {output}"
        );
    }
}

#[test]
fn a_lower_pass_rate_relaxes_the_cases_and_nothing_else() {
    let desk = Desk::new();
    desk.write("edge.yaml", MOVED_EDGE);
    desk.adapta("run --spec news2 --config edge.yaml --min-pass-rate 90").exits(0);
    desk.write("stall.yaml", "bsn: {mutations: [{fault: dead, from: 20m, until: 1203s}]}");
    desk.adapta("run --spec news2 --config stall.yaml --min-pass-rate 90")
        .exits(1)
        .says("pace: no score came for");
}

#[test]
fn a_default_session_that_leaves_a_requirement_unexercised_could_not_test() {
    let desk = Desk::new();
    desk.write(
        "mine.yaml",
        "{extends: news2, requirements: {A4: {output: band, is: high, when: pulse > 300}}}",
    );
    desk.adapta("run --spec mine.yaml")
        .exits(2)
        .says("line 1: requirements.A4: when: it never holds");
    desk.write(
        "mine.yaml",
        "{extends: news2, requirements: {A4: {output: band, is: high, when: pulse + spo2 > 500}}}",
    );
    desk.adapta("run --spec mine.yaml").exits(3).says("A4 was not exercised");
    desk.adapta("run --spec mine.yaml --suite quick").exits(3);
    desk.adapta("run --spec limit-alarm --duration 12").exits(0).says("but no alarm was exercised");
}

#[test]
fn a_suite_may_carry_expected_answers() {
    let desk = Desk::new();
    desk.write("bare.yaml", "{vitals: {pulse: {range: [20, 250]}}, outputs: {score: }}");
    desk.write("right.csv", "pulse;Expected score;band\n131;3;low-medium\nsilent;;\n75;0;LOW\n");
    desk.adapta("run --spec news2 --suite right.csv --out out").exits(0);
    assert!(verdicts(&desk.json("out/summary.json")).contains(&"expected-score met".into()));
    desk.write("wrong.csv", "pulse,score\n131,2\n");
    desk.adapta("run --spec news2 --suite wrong.csv")
        .exits(1)
        .says("expected-score: pulse 131 bpm gave the score 3, and 2 is required");
    desk.adapta("run --spec bare.yaml --suite wrong.csv").exits(1).says("and 2 is required");
    desk.write("level.csv", "systolic,expected level\n170,very-low\n");
    desk.adapta("run --target sim:fixed --suite level.csv").exits(1).says("very-low is required");
    desk.write("slip.csv", "pulse,expected scor\n131,2\n");
    desk.adapta("run --spec news2 --suite slip.csv").exits(2).says("names no output");
    desk.write("short.csv", "pulse,score,hold\n131,2,2s\n");
    desk.adapta("run --spec news2 --suite short.csv").exits(2).says("the row must last longer");
}

#[test]
fn the_oracle_follows_a_profile_to_the_second_scale_of_spo2() {
    let desk = Desk::new();
    let s2 = "run --spec news2 --scenario s2 --profile adult,hypercapnic --patient joint";
    desk.adapta(&format!("{s2} --out out")).exits(0);
    assert!(
        desk.read("out/adaptations.csv")
            .contains("1800.0,the profile became hypercapnic,oracle,set spo2_scale to 2")
    );
    desk.adapta(&format!("{s2} --baseline")).exits(1).says("A1: ");
    desk.write("hub.yaml", "bsn: {spec: {define: {oxygen_points: band(spo2)}}}");
    desk.adapta(&format!("{s2} --config hub.yaml")).exits(1).says("A1: ");
}

#[test]
fn rules_choose_the_vitals_of_a_case_and_when_to_test_by_any_condition() {
    let desk = Desk::new();
    let script = "patient: {kind: script, script: [{hold: 20s}, {hold: 20s, values: {pulse: 140}}]}\nduration: 80s\n";
    let rules = "test: {periodic: false}\nrules:\n- {when: {holds: sum(points) >= 3}, do: [start-testing]}\n- {when: {holds: sum(points) < 3}, do: [stop-testing]}";
    desk.write("when.yaml", format!("{script}{rules}"));
    desk.adapta("run --spec news2 --scenario when.yaml --out out").exits(0);
    let cases = desk.read("out/cases.csv");
    let scores: Vec<_> = cases.lines().filter(|it| it.contains(",A1,")).collect();
    assert!(
        scores.len() > 35
            && scores.iter().all(|it| it.contains("on-demand") && it.contains(",140.0,")),
        "{scores:?}"
    );

    let deaf = "bsn: {mutations: [{fault: dead, sensor: pulse}]}\n";
    desk.write("deaf.yaml", format!("{script}{deaf}"));
    desk.adapta("run --spec news2 --scenario deaf.yaml").exits(1);
    desk.write(
        "without.yaml",
        format!("{script}{deaf}rules: [{{when: start, do: [{{exclude: pulse}}]}}]"),
    );
    desk.adapta("run --spec news2 --scenario without.yaml").exits(0);
}

#[test]
fn generated_suites_and_steering_go_by_the_specs_own_bands() {
    let desk = Desk::new();
    desk.adapta("generate t-way --spec limit-alarm --out pairs.csv").exits(0).says("6 rows");
    assert!(desk.read("pairs.csv").contains("from 131,up to 89"));
    desk.adapta("run --spec limit-alarm --suite pairs.csv").exits(0);
    desk.write(
        "steer.yaml",
        "{duration: 10m, patient: {kind: joint}, rules: [{when: start, do: [steer]}]}",
    );
    desk.adapta("run --spec news2 --scenario steer.yaml --out out").exits(0);
    let cases = desk.read("out/cases.csv");
    let pulses: Vec<_> = cases.lines().map(|it| it.split(',').nth(6).unwrap()).collect();
    assert!(["20.0", "46.0", "101.0", "121.0", "216.0"].iter().all(|it| pulses.contains(it)));
}

#[test]
fn each_bed_has_its_own_patient() {
    let desk = Desk::new();
    desk.adapta("run --spec news2 --suite quick --namespace /a,/b --out out").exits(0);
    let cases = desk.read("out/cases.csv");
    let values = |bed| {
        cases
            .lines()
            .filter(|it| it.contains(bed))
            .map(|it| it.split(bed).nth(1).unwrap())
            .collect::<Vec<_>>()
    };
    assert!(values(",/a,").len() > 2000 && values(",/a,")[..500] != values(",/b,")[..500]);
}

#[test]
fn a_recording_holds_its_spec() {
    let desk = Desk::new();
    desk.write("mine.yaml", "extends: news2");
    desk.write("hub.yaml", MOVED_EDGE);
    desk.adapta("run --spec mine.yaml --suite quick --config hub.yaml --record --out out").exits(1);
    desk.write("mine.yaml", "gone");
    desk.adapta("check out --out checked").exits(1);
    assert!(desk.read("checked/cases.csv") == desk.read("out/cases.csv"));
}

#[test]
fn the_quick_suite_catches_the_mutants_of_its_spec() {
    let desk = Desk::new();
    desk.adapta("mutants --spec limit-alarm --suite quick --out out").exits(0);
    let summary = desk.json("out/summary.json");
    assert!(
        summary["mutants"].as_u64() > Some(35) && summary["caught"] == summary["mutants"],
        "{summary:#}"
    );
}

#[test]
fn a_program_may_be_the_oracle() {
    let desk = Desk::new();
    desk.write("mine.yaml", "{vitals: {pulse: {range: [20, 250], patient: heart-rate}}, outputs: {zone: }, requirements: {Z: {output: zone, is: program}}}");
    desk.write("oracle.py", "import json, sys\nfor line in sys.stdin:\n    pulse = json.loads(line)['vitals']['pulse']\n    print(json.dumps({'zone': pulse and pulse // 50}), flush=True)\n");
    let run = |zone: &str, program: &str| {
        desk.write("hub.yaml", format!("bsn: {{spec: {{requirements: {{Z: {{is: {zone}}}}}}}}}"));
        let arguments =
            "run --spec mine.yaml --config hub.yaml --duration 10m --program".split(' ');
        desk.start(Command::new(env!("CARGO_BIN_EXE_adapta")).args(arguments).arg(program)).wait()
    };
    run("floor(pulse / 50)", "python3 oracle.py").exits(0);
    run("round(pulse / 50)", "python3 oracle.py")
        .exits(1)
        .says("Z: pulse 75 gave the zone 2, and 1 is required");
    run("floor(pulse / 50)", "sed -u 3q | python3 oracle.py").exits(3).says("the program");
    desk.adapta("run --spec mine.yaml").exits(2).says("--program");
}

#[test]
fn the_quick_suite_tries_a_rate_of_change_on_both_sides_of_each_limit() {
    let desk = Desk::new();
    let spec =
        "{vitals: {glucose: {range: [40, 400], every: 30s}, pulse: {range: [20, 250], every: 30s}},
        outputs: {alarm: {}}, define: {slope: '(glucose - ago(glucose, 5m)) / 5', due: DUE},
        requirements: {R: {output: alarm, is: due}}}";
    let rules = [
        ["slope < -2", "slope <= -2"],
        ["slope < -2", "slope < -2.2"],
        ["glucose + 20 * slope < 55", "glucose + 19 * slope < 55"],
        ["slope > 2 && pulse > 130", "slope > 2.2 && pulse > 130"],
        ["held(slope > 2, 6m)", "held(slope > 2.6, 6m)"],
        ["held(slope < -2, 6m)", "held(slope < -1.6, 6m)"],
    ];
    for (run, [right, wrong]) in rules.into_iter().enumerate() {
        desk.write("spec.yaml", spec.replace("DUE", &format!("'{right}'")));
        desk.write("hub.yaml", format!("bsn: {{spec: {{define: {{due: '{wrong}'}}}}}}"));
        let quick = "run --spec spec.yaml --suite quick --no-cases";
        desk.adapta(&format!("{quick} --out right-{run}")).exits(0);
        desk.adapta(&format!("{quick} --config hub.yaml --out wrong-{run}")).exits(1);
    }
}

#[test]
fn the_quick_suite_tips_a_comparison_by_each_vital_and_outlasts_a_latch() {
    let desk = Desk::new();
    desk.write(
        "spec.yaml",
        "{vitals: {x: {range: [-40, 40], step: 0.1, normal: 0}, y: {range: [-40, 40], step: 0.1, normal: 0},
          z: {range: [-40, 40], step: 0.1, normal: 9.8}},
        outputs: {fallen: {}},
        define: {jolt: 'sqrt(x * x + y * y + z * z) > 25', hit: 'latch(jolt, held(z > 7 && !jolt, 3s))'},
        requirements: {R: {output: fallen, is: hit}}}",
    );
    let quick = "run --spec spec.yaml --suite quick --no-cases --no-shrink";
    desk.adapta(quick).exits(0);
    let bugs = [
        "jolt: 'x * x + 1.05 * y * y + z * z > 625'",
        "jolt: 'x * x + y * y + z * z > 625 || x > 22'",
        "hit: 'latch(jolt, held(z > 7 && !jolt, 3s) || held(!jolt, 1m))'",
    ];
    for (run, bug) in bugs.into_iter().enumerate() {
        desk.write("hub.yaml", format!("bsn: {{spec: {{define: {{{bug}}}}}}}"));
        desk.adapta(&format!("{quick} --config hub.yaml --out wrong-{run}")).exits(1);
    }
}
