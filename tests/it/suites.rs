//! Generated suites, checked by code that shares nothing with the generators.

use std::collections::{HashMap, HashSet};

use adapta::{
    core::{Observation, Seed, Time},
    stimulus::suite::covering::Space,
};
use itertools::Itertools;
use proptest::prelude::*;

use crate::fixture::{Desk, observe, seeded, session};

const DEFAULT_LEVELS: [usize; 6] = [3, 5, 5, 3, 3, 5];

fn generate(desk: &Desk, arguments: &str) -> Vec<Vec<String>> {
    desk.write("suite.csv", "");
    desk.adapta(&format!("generate {arguments} --out suite.csv")).exits(0);
    let text = desk.read("suite.csv");
    text.lines().skip(1).map(|line| line.split(',').map(Into::into).collect()).collect()
}

fn combinations<T: Eq + std::hash::Hash>(rows: &[Vec<T>], columns: &[usize]) -> usize {
    rows.iter().map(|row| columns.iter().map(|&it| &row[it]).collect_vec()).unique().count()
}

fn sensors(count: usize, states: usize) -> String {
    let names = ["high-above", "medium-above", "low", "medium-below", "high-below"];
    let ranges =
        names[..states].iter().zip(0..).map(|(it, at)| format!("{it}: [{}, {}]", 9 - at, 10 - at));
    let vital = format!("{{step: 1, ranges: {{{}}}}}", ranges.format(", "));
    let gone = "oxygen: null, heart-rate: null, temperature: null, systolic: null, diastolic: null, glucose: null";
    format!("vitals: {{{gone}, {}}}", (0..count).map(|it| format!("v{it}: {vital}")).join(", "))
}

#[test]
fn a_late_finding_of_a_long_suite_shrinks_to_one_scene() {
    let desk = Desk::new();
    desk.adapta("generate random --rows 1000 --out long.csv").exits(0);
    desk.adapta("run --suite long.csv --out out").exits(1);
    assert!(desk.read("out/findings/stale.yaml").matches("hold:").count() <= 2);
    desk.adapta("replay out/findings/stale.yaml").exits(1);
}

#[test]
fn t_way_suites_are_complete_and_small() {
    let desk = Desk::new();
    for (levels, config, most) in [
        (DEFAULT_LEVELS.to_vec(), String::new(), [25, 125, 400]),
        (vec![5; 6], sensors(6, 5), [25, 125, 625]),
        (vec![3; 6], sensors(6, 3), [12, 36, 125]),
        (vec![5; 10], sensors(10, 5), [41, 250, 1300]),
    ] {
        desk.write("sensors.yaml", config);
        for (strength, most) in (2..).zip(most) {
            let rows =
                generate(&desk, &format!("t-way --strength {strength} --config sensors.yaml"));
            assert!(rows.len() <= most, "{levels:?}, t = {strength}: {}", rows.len());
            for columns in (0..levels.len()).combinations(strength) {
                let due: usize = columns.iter().map(|&it| levels[it]).product();
                assert_eq!(combinations(&rows, &columns), due);
            }
        }
    }
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn an_array_has_what_the_allowed_rows_have_and_no_forbidden_row(
        levels in prop::collection::vec(1u8..5, 3..6),
        forbidden in prop::collection::vec(prop::collection::vec((0usize..3, 0u8..3), 2..4), 0..5),
        strength in 1usize..4,
        search in prop::bool::weighted(0.04),
    ) {
        let forbidden = forbidden.into_iter().map(|it| it.into_iter().unique_by(|it| it.0).collect_vec()).collect_vec();
        let allowed = |row: &Vec<u8>| forbidden.iter().all(|it| it.iter().any(|&(at, value)| row[at] != value));
        let all = levels.iter().map(|&it| 0..it).multi_cartesian_product().filter(allowed).collect_vec();
        let space = Space { levels: levels.clone(), forbidden: forbidden.clone() };
        prop_assert_eq!(space.check().is_ok(), !all.is_empty());
        prop_assume!(!all.is_empty());
        let rows = if search { space.cover(strength, Seed(1)) } else { space.cover_by_ipog(strength) }.unwrap();
        prop_assert!(rows.iter().all(|row| all.contains(row)));
        for columns in (0..levels.len()).combinations(strength) {
            prop_assert_eq!(combinations(&rows, &columns), combinations(&all, &columns));
        }
    }
}

#[test]
fn edges_faults_and_forbidden_pairs_make_a_suite_that_a_correct_bsn_passes() {
    let desk = Desk::new();
    let rows = generate(&desk, "t-way --edges --faults --forbid systolic=low,Diastolic=High_Above");
    assert_eq!([[3, 4], [1, 7], [1, 13]].map(|it| combinations(&rows, &it)), [8, 15, 25]);
    assert!(rows.iter().all(|row| row[3..5] != ["low", "high-above"]));
    desk.adapta("run --suite suite.csv --target sim:fixed --out out").exits(0);
    desk.adapta("generate all --forbid pulse=low --out no.csv")
        .exits(2)
        .says("`pulse` is not one of");
}

#[test]
fn the_earlier_strategies_cover_what_they_promise() {
    let desk = Desk::new();
    assert_eq!(generate(&desk, "all").iter().unique().count(), 3375);
    assert_eq!(generate(&desk, "random --rows 7").len(), 7);

    let tour = generate(&desk, "transitions");
    assert_eq!(tour.len(), 5 * 5 + 1);
    for (vital, states) in DEFAULT_LEVELS.into_iter().enumerate() {
        let moves = tour.windows(2).map(|it| (&it[0][vital], &it[1][vital]));
        assert_eq!(moves.unique().count(), states * states);
    }

    let mut patients = HashMap::<String, HashMap<(usize, String), u64>>::new();
    for row in generate(&desk, "mixes") {
        let seconds = row[6].parse::<Time>().unwrap().secs() as u64;
        for (vital, state) in row[..6].iter().enumerate() {
            *patients
                .entry(row[7].clone())
                .or_default()
                .entry((vital, state.clone()))
                .or_default() += seconds;
        }
    }
    assert!(patients.len() < 278, "{}", patients.len());
    let states: HashSet<_> = patients.values().flat_map(HashMap::keys).collect();
    for [a, b] in states.into_iter().array_combinations() {
        let shares = patients.values().map(|it| (it.get(a), it.get(b))).unique().count();
        // Only a vital of five states can spend a fifth of its time in each.
        let (own, other) = (DEFAULT_LEVELS[a.0] / 5 + 5, DEFAULT_LEVELS[b.0] / 5 + 5);
        let due = if a.0 != b.0 {
            own * other
        } else if own == 6 {
            14
        } else {
            9
        };
        assert_eq!(shares, due, "{a:?} {b:?}");
    }
}

#[test]
fn a_suite_plays_the_same_however_it_was_saved() {
    let desk = Desk::new();
    desk.write("a.csv", "oxygen,heart-rate,heart-rate fault,hold\nhigh-below,90.5,none,10\nlow,medium-above,slow: 1.5,2.5\n");
    desk.write("b.csv", "\u{feff}Night shift;;\r\n\r\nHold;\"Heart Rate\";OXYGEN;Heart_Rate Fault\r\n10s;90,5;High Below;\r\n;;;\r\n2,5;Medium_Above;;Slow: 1,5\r\n");
    for name in ["a", "b"] {
        desk.adapta(&format!("run --suite {name}.csv --target sim:fixed --out {name}")).exits(0);
    }
    assert!(desk.read("a/cases.csv") == desk.read("b/cases.csv"));
    assert_eq!(desk.json("b/summary.json")["simulated_seconds"], 12.5);

    desk.write("c.csv", "oxygen\nlow\nhigh-above\n");
    desk.adapta("run --suite c.csv")
        .exits(2)
        .says("c.csv: line 3, oxygen: `high-above` is neither");
    desk.write("d.csv", "oxygen,pulse\nlow,low\n");
    desk.adapta("run --suite d.csv").exits(2).says("line 2, pulse: unknown column");
}

#[test]
fn a_slip_in_the_name_of_a_column_never_leaves_a_part_of_the_suite_out() {
    let desk = Desk::new();
    for (column, cell) in [("oxygen flt", "dead"), ("oxygen plac", "max"), ("hodl", "20s")] {
        desk.write("slip.csv", format!("oxygen,{column}\nlow,{cell}\n"));
        desk.adapta("run --suite slip.csv").exits(2).says(&format!("{column}: unknown column"));
    }
    desk.write("notes.csv", "oxygen,why,Notes\nlow,the usual case,dead\nlow,none,17\n");
    desk.adapta("run --suite notes.csv --target sim:fixed").exits(0);
    desk.adapta("run --suite notes.csv --duration 5s").says("takes 16s; only its first 5s");
}

#[test]
fn the_quick_suite_covers_all_and_passes_only_a_correct_bsn() {
    let desk = Desk::new();
    desk.adapta("suite cover quick --out cover").exits(0);
    let cover = desk.json("cover/summary.json");
    assert_eq!(cover["covered"], cover["reachable"]);
    assert!(cover["simulated_seconds"].as_f64() <= Some(600.0));
    desk.adapta("run --suite quick --out paper").exits(1).says("[direction]");
    for seed in 1..=10 {
        desk.adapta(&format!("run --suite quick --target sim:fixed --seed {seed}")).exits(0);
    }

    desk.write("calm.csv", "oxygen\nlow\n");
    desk.adapta("suite cover calm.csv").exits(0).says("the value is in high-below");
}

#[test]
fn faults_raise_no_false_alarm_in_a_scenario_of_the_paper() {
    let desk = Desk::new();
    desk.adapta("generate random --rows 150 --edges --faults --seed 11 --out rows.csv").exits(0);
    desk.write("dead.yaml", "faults: [{fault: dead, sensor: systolic, from: 1m, until: 50m}]");
    desk.write("probe.yaml", "{patient: {probe: {from: 1m}}, test: {pause: 0}}");
    for scenario in ["s1", "s2", "S3"] {
        for faults in
            ["--suite quick", "--suite rows.csv", "--config dead.yaml", "--config probe.yaml"]
        {
            desk.adapta(&format!("run --scenario {scenario} {faults} --target sim:fixed")).exits(0);
        }
    }
    desk.adapta("run --scenario s2 --suite rows.csv --target sim:fixed --baseline").exits(1);
}

#[test]
fn a_correct_hub_passes_with_more_sensors_than_the_sa_bsn_has() {
    let desk = Desk::new();
    let ranges = "{low: [0, 10], medium-above: [10, 20], high-above: [20, 30]}";
    let more = (0..6).map(|it| format!("  extra-{it}: {{unit: u, step: 10s, ranges: {ranges}}}\n"));
    desk.write("twelve.yaml", format!("vitals:\n{}", more.collect::<String>()));
    desk.adapta("run --suite quick --config twelve.yaml --target sim:fixed").exits(0);
}

#[test]
fn the_quick_suite_waits_for_slow_sensors_only_where_it_tests_them() {
    let desk = Desk::new();
    desk.write("slow.yaml", "patient: { probe: { sensor_lag: 7s } }");
    for (attach, time) in [("sensors", "9m 57s"), ("patient", "17m 45s")] {
        let options = format!("--target sim:fixed --config slow.yaml --attach {attach}");
        desk.adapta(&format!("run --suite quick {options}")).exits(0).says(time);
    }
}

#[test]
fn keeping_stars_from_the_past_covers_more() {
    let desk = Desk::new();
    desk.adapta("suite compare --runs 8 --iterations 20 --out out").exits(0);
    let summary = desk.json("out/summary.json");
    let strategies = summary["strategies"].as_array().unwrap();
    let mean =
        |name: &str| strategies.iter().find(|it| it["strategy"] == name).unwrap()["mean"].as_f64();
    assert!(mean("BH-AllStar") > mean("BBHCC") && mean("BBH*") > mean("BBH"));
    assert_eq!(generate(&desk, "all-star --seed 3"), generate(&desk, "all-star --seed 3"));
}

#[test]
fn a_steered_patient_makes_every_change_of_state() {
    let moves = |rules: &str| {
        let stream = observe(&session("s2", &format!("{{duration: 6m, rules: {rules}}}")));
        let states = stream.into_iter().filter_map(|(_, it)| match it {
            Observation::State { sensor, state } => Some((sensor, state)),
            _ => None,
        });
        let paths = states.into_group_map();
        paths
            .values()
            .map(|path| path.windows(2).filter(|it| it[0] != it[1]).unique().count())
            .sum::<usize>()
    };
    assert_eq!(moves("[{when: {at: 2m}, do: [steer]}]"), 2 * 20 + 3 * 6);
    assert!(moves("[]") < 29);
}

#[test]
fn a_search_passes_each_correct_hub_and_is_decided_by_its_seed() {
    let desk = Desk::new();
    for spec in ["news2", "limit-alarm", "risk-index"] {
        let cases = [(1, "a"), (1, "b"), (2, "c")].map(|(seed, out)| {
            let search = format!("--spec {spec} --suite search --duration 6m --seed {seed}");
            desk.adapta(&format!("run {search} --out {spec}-{out}"))
                .exits(0)
                .says("every requirement is met");
            desk.read(&format!("{spec}-{out}/cases.csv"))
        });
        assert!(cases[0] == cases[1] && cases[0] != cases[2], "{spec}");
    }
}

#[test]
fn a_search_finds_in_five_minutes_what_quick_does_not() {
    for (spec, fault) in [
        ("news2", "vitals: {pulse: {lasts: 15s}}"),
        ("risk-index", "vitals: {pulse: {nan: ignored}}"),
        ("limit-alarm", "define: {bad_pulse: 'held(pulse < 40 || pulse > 130 || spo2 < 90, 10s)'}"),
    ] {
        let desk = Desk::new();
        desk.write("hub.yaml", format!("bsn: {{spec: {{{fault}}}}}"));
        for (suite, exit) in [("search", 1), ("quick", 0)] {
            let options = format!("--suite {suite} --duration 5m --no-shrink --out {suite}");
            desk.adapta(&format!("run --spec {spec} --config hub.yaml {options}")).exits(exit);
        }
    }
}

#[test]
fn a_search_that_cannot_be_made_is_refused() {
    let desk = Desk::new();
    desk.adapta("run --suite search").exits(2).says("use --suite quick");
    desk.adapta("run --spec news2 --suite search --duration 26h").exits(2).says("can last 25h");
}
