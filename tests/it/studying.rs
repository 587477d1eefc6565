//! `adapta experiment`, and its statistics.

use adapta::core::statistics::{compare, describe};
use proptest::prelude::*;

use crate::fixture::{Desk, seeded};

#[track_caller]
fn assert_near<const N: usize>(ours: [f64; N], theirs: [f64; N], within: f64) {
    assert!(
        ours.iter().zip(theirs).all(|(a, b)| (a - b).abs() < within),
        "{ours:?} is not {theirs:?}"
    );
}

#[test]
fn the_papers_runs_give_the_papers_statistics() {
    let baseline = [89.46, 84.17, 90.46, 89.75, 89.53];
    let test = compare(&baseline, &[73.3, 68.12, 69.35, 59.12, 77.30]).unwrap();
    assert_near(
        [test.u, test.p_approximate, test.p, test.a12],
        [25.0, 0.01219, 2.0 / 252.0, 1.0],
        1e-5,
    );
    assert!(test.a12_ci[0] > 0.5 && test.a12_ci[0] < 0.9 && test.a12_ci[1] == 1.0);
    let baseline = describe(&baseline).unwrap();
    assert_near([baseline.mean, baseline.std], [88.67, 2.28], 0.005);
}

/// From SciPy 1.17: `mannwhitneyu`, asymptotic and by all permutations, and Welch's `ttest_ind`.
#[test]
fn samples_with_ties_give_scipys_values() {
    let samples: [(&[i32], &[i32], _); 3] = [
        (
            &[1, 2, 2, 3, 5, 5, 8],
            &[2, 3, 3, 4, 5, 9],
            [17.0, 0.611136882, 0.604895105, -3.657835565, 2.419740327],
        ),
        (
            &[90, 90, 91, 92, 92],
            &[88, 90, 90, 91, 85],
            [20.5, 0.103741678, 0.134920635, -0.716302910, 5.116302910],
        ),
        (
            &[3, 1, 4, 1, 5],
            &[9, 2, 6, 5, 3, 5, 8, 9, 7],
            [6.5, 0.037274025, 0.033966034, -5.744063609, -0.655936391],
        ),
    ];
    for (first, second, scipy) in samples {
        let [first, second] =
            [first, second].map(|it| it.iter().map(|&n| n.into()).collect::<Vec<f64>>());
        let test = compare(&first, &second).unwrap();
        let [low, high] = test.difference_ci.unwrap();
        assert_near([test.u, test.p_approximate, test.p_exact.unwrap(), low, high], scipy, 1e-6);
    }
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn swapping_the_samples_mirrors_the_test(samples in [prop::collection::vec(0..5u8, 1..8), prop::collection::vec(0..5u8, 1..8)]) {
        let [first, second] = samples.map(|it| it.into_iter().map(f64::from).collect::<Vec<_>>());
        let (forth, back) = (compare(&first, &second).unwrap(), compare(&second, &first).unwrap());
        assert_near([forth.a12, forth.p, forth.p_approximate], [1.0 - back.a12, back.p, back.p_approximate], 1e-9);
        prop_assert!(forth.p > 0.0 && forth.p <= 1.0);
    }
}

#[test]
fn results_do_not_depend_on_the_jobs_and_each_session_can_be_played_alone() {
    let desk = Desk::new();
    let results = [1, 3].map(|jobs| {
        desk.adapta(&format!("experiment --runs 2 --duration 10m --jobs {jobs} --out {jobs}"))
            .exits(0);
        (
            desk.json(&format!("{jobs}/summary.json"))["scenarios"].take(),
            desk.read(&format!("{jobs}/sessions.csv")),
        )
    });
    assert!(results[0] == results[1]);
    let (scenarios, sessions) = &results[0];
    assert_eq!(sessions.lines().count(), 1 + 2 * 3 * (13 + 6 + 13));
    for scenario in ["s1", "s2", "s3"] {
        assert_eq!(scenarios[scenario]["adaptive"]["control"]["false_alarms"], 0);
        assert_eq!(scenarios[scenario]["a12"], 1.0);
    }
    assert!(scenarios["s1"]["baseline"]["control"]["false_alarms"].as_u64().unwrap() > 0);

    let row: Vec<_> = sessions
        .lines()
        .find(|row| row.starts_with("s2,adaptive,2,obesity-1,"))
        .unwrap()
        .split(',')
        .collect();
    desk.adapta(&format!(
        "run --scenario s2 --profile obesity-1 --duration 10m --seed {} --out alone",
        row[5]
    ));
    let alone = desk.json("alone/summary.json");
    assert_eq!([alone["cases"].to_string(), alone["passed"].to_string()], row[6..8]);
}

#[test]
fn a_study_too_short_for_any_case_does_not_succeed() {
    Desk::new().adapta("experiment --runs 1 --duration 0.01").exits(3).says("no case was judged");
}
