//! The tester's own MAPE-K loop.

use adapta::{
    config::Session,
    core::{Change, Component, Observation, Observer, OracleKind, SensorSet, Time},
    run,
};

use crate::fixture::{input, judge, observe, outcome, session};

fn changes(stream: &[(Time, Observation)]) -> Vec<(f64, Change)> {
    let changes = stream.iter().filter_map(|(now, it)| match it {
        Observation::Adaptation(adaptation) => Some((now.secs(), adaptation.change)),
        _ => None,
    });
    changes.collect()
}

fn adapt(
    session: &Session,
    story: impl IntoIterator<Item = (u64, Observation)>,
) -> Vec<(f64, Change)> {
    let (mut adapter, mut stream) = (run::adapter(session), Vec::new());
    for (second, observation) in story {
        adapter.before(&mut stream).observe(Time::from_secs(second), &observation);
    }
    changes(&stream)
}

#[test]
fn a_sensor_that_switches_off_leaves_the_cases_until_it_is_on() {
    let switch = |on| Observation::Switch { component: Component::Sensor(2), on, rate: 1.0 };
    let sensor = SensorSet::only(2);
    let changes =
        adapt(&session("full", ""), [(1, switch(true)), (2, switch(false)), (3, switch(true))]);
    assert_eq!(changes, [(2.0, Change::Exclude(sensor)), (3.0, Change::Include(sensor))]);
}

#[test]
fn a_sensor_that_falls_silent_with_no_event_is_noticed() {
    let story = (0..40).flat_map(|second| {
        let sending = (0..6).filter(move |&sensor| sensor != 4 || !(6..30).contains(&second));
        sending.map(move |sensor| (second, Observation::Reading { sensor, input: input(10.0) }))
    });
    let sensor = SensorSet::only(4);
    assert_eq!(
        adapt(&session("full", ""), story),
        [(20.0, Change::Exclude(sensor)), (30.0, Change::Include(sensor))]
    );
}

#[test]
fn the_oracles_weight_follows_the_profile() {
    let stream = observe(&session("s2", "{duration: 90, profile: [adult, obesity-3, elderly]}"));
    assert_eq!(changes(&stream), [(30.0, Change::Weight(2.0)), (60.0, Change::Weight(1.0))]);
}

#[test]
fn s3_tests_exactly_the_outcomes_with_two_high_risks() {
    let session = session("s3", "profile: [medical-icu]");
    let stream = observe(&session);
    let critical = stream.iter().filter_map(|(now, it)| match it {
        Observation::Outcome(it)
            if it.fused.iter().filter(|input| input.risk > 65.0).count() >= 2 =>
        {
            Some(*now)
        }
        _ => None,
    });
    let tested: Vec<_> = judge(&session, &stream).0.iter().map(|case| case.time).collect();
    assert!(tested.len() > 1000);
    assert_eq!(tested, critical.collect::<Vec<_>>());
}

#[test]
fn the_baseline_never_adapts() {
    assert_eq!(changes(&observe(&session("full", "{duration: 20m, baseline: true}"))), []);
}

#[test]
fn a_users_rule_acts_at_its_time() {
    let session = session("s1", "rules: [{when: {at: 5s}, do: [{use-oracle: weighted}]}]");
    let changes = adapt(&session, [(9, outcome([10.0; 6], 0.0))]);
    assert_eq!(changes, [(5.0, Change::Oracle(OracleKind::Weighted))]);
}
