//! The kinds of patient.

use adapta::{core::Time, records::Model, run, spec::sa_bsn::State};

use crate::fixture::{Desk, provided, session};

/// The six vitals once a chain step, for 20,000 steps.
fn vitals(kind: &str) -> Vec<[f64; 6]> {
    let session = session(
        "full",
        &format!("{{profile: [elderly], patient: {{kind: {kind}, probe: {{from: null}}}}}}"),
    );
    let mut patient = run::patient(&session, &Model::load(None).unwrap()).unwrap();
    let steps = (0..20_000).map(|step| {
        let now = Time::from_secs(10 * step);
        patient.skip_to(now);
        std::array::from_fn(|sensor| patient.value(now, sensor))
    });
    steps.collect()
}

fn share(steps: &[[f64; 6]], holds: impl Fn(&[f64; 6]) -> bool) -> f64 {
    steps.iter().filter(|it| holds(it)).count() as f64 / steps.len() as f64
}

#[test]
fn the_papers_patient_follows_the_counts() {
    let ranges = session("full", "").vitals["heart-rate"].ranges;
    let states: Vec<_> = vitals("paper").iter().map(|it| ranges.state_of(it[1])).collect();
    let from_low: Vec<_> =
        states.windows(2).filter(|pair| pair[0] == State::Low).map(|pair| pair[1]).collect();
    let row = Model::load(None).unwrap().profiles["elderly"].chains["heart-rate"].row(State::Low);
    for (to, probability) in State::ALL.into_iter().zip(row) {
        let seen =
            from_low.iter().filter(|&&state| state == to).count() as f64 / from_low.len() as f64;
        assert!((seen - probability).abs() < 0.02, "{to}: {seen} for {probability}");
    }
}

#[test]
fn measured_values_are_those_of_living_patients() {
    let collapsed = |kind| share(&vitals(kind), |it| it[3] < 50.0);
    assert!(collapsed("paper") > 0.15 && collapsed("measured") < 0.01);
}

#[test]
fn in_a_joint_patient_the_pressures_move_together_and_never_cross() {
    let together = |steps: &[_]| {
        share(steps, |it| it[3] > 140.0 && it[4] > 90.0)
            / share(steps, |it| it[3] > 140.0)
            / share(steps, |it| it[4] > 90.0)
    };
    let joint = vitals("joint");
    assert!(together(&joint) > 2.0 && together(&vitals("measured")) < 1.3);
    assert!(joint.iter().all(|it| it[4] < it[3]));
}

#[test]
fn a_replayed_stay_gives_its_values_at_their_times() {
    let desk = Desk::new();
    desk.write("stay.txt", "Time,Parameter,Value\n0:00,Age,70\n1:00,HR,91\n2:30,HR,133\n");
    let session = session(
        "full",
        &format!(
            "{{profile: [elderly], patient: {{kind: replay, records: [{:?}]}}}}",
            desk.path("stay.txt")
        ),
    );
    let mut patient = run::patient(&session, &Model::load(None).unwrap()).unwrap();
    let heart = [0, 24, 25, 34, 35].map(Time::from_secs).map(|now| {
        patient.skip_to(now);
        patient.value(now, 1)
    });
    assert_eq!(heart, [91.0, 91.0, 133.0, 133.0, 91.0]);
    desk.adapta("run --records stay.txt --profile elderly --target sim:fixed").exits(0);
    desk.adapta("run --records stay.txt --profile youth")
        .exits(2)
        .says("no stay of the profile `youth`");
}

#[test]
fn the_default_of_full_scores_best_on_held_out_stays() {
    let Some(records) = provided("ADAPTA_DATA", "physionet-2012") else { return };
    let output = Desk::new()
        .adapta(&format!("learn {} --score --out model.json", records.display()))
        .exits(0)
        .output;
    let score = |kind: &str| -> Vec<f64> {
        let row = output.lines().find(|line| line.trim_start().starts_with(kind)).unwrap();
        row.split_whitespace().filter_map(|cell| cell.parse().ok()).collect()
    };
    let (best, real) = (score(&session("full", "").patient.kind.to_string()), score("the stays"));
    for other in ["paper", "measured"].map(score) {
        assert!(
            best[0] > other[0] && (best[1] - real[0]).abs() < (other[1] - real[0]).abs(),
            "{output}"
        );
    }
}
