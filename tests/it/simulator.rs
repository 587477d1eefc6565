//! The simulated SA-BSN keeps the real one's defects, and `sim:fixed` has none.

use adapta::{
    core::{Component, Input, Observation, Observer, Outcome, Step, Time},
    run,
    sim::sa_bsn::{Bsn, Manager, Parts, Surroundings, Variant, fusion, risk::RealRisk},
    spec::sa_bsn::{Label, correct_risk},
};
use proptest::prelude::*;

use crate::fixture::{input, judge, observe, seeded, session};

const HEART: usize = 1;

/// A patient whose every vital has one value, or who never answers.
struct Bench(Option<f64>, Vec<(Time, Observation)>);

impl Observer for Bench {
    fn observe(&mut self, now: Time, observation: &Observation) {
        self.1.observe(now, observation);
    }
}

impl Surroundings for Bench {
    fn read(&mut self, _: Time, _: usize) -> Option<f64> {
        self.0
    }
}

fn run(bsn: &mut Bsn, value: Option<f64>, seconds: u64) -> Vec<(Time, Observation)> {
    let mut bench = Bench(value, Vec::new());
    bsn.run_until(Time::from_secs(seconds), &mut bench, &mut ());
    bench.1
}

fn outcomes(stream: &[(Time, Observation)]) -> Vec<&Outcome> {
    let outcomes = stream.iter().filter_map(|(_, it)| match it {
        Observation::Outcome(outcome) => Some(&**outcome),
        _ => None,
    });
    outcomes.collect()
}

fn heart_readings(stream: &[(Time, Observation)]) -> Vec<Input> {
    let readings = stream.iter().filter_map(|(_, it)| match *it {
        Observation::Reading { sensor: HEART, input } => Some(input),
        _ => None,
    });
    readings.collect()
}

fn hub_with_one_reading(variant: Variant, seconds: u64) -> Vec<(Time, Observation)> {
    let mut hub = run::bsn(&session("full", ""), Parts::Hub(variant)).unwrap();
    hub.receive(Time::ZERO, &Observation::Reading { sensor: HEART, input: input(90.0) });
    run(&mut hub, None, seconds)
}

#[test]
fn the_real_hub_publishes_a_risk_one_tick_before_it_fuses_it() {
    let stream = hub_with_one_reading(Variant::Paper, 2);
    let [first, second, ..] = outcomes(&stream)[..] else { panic!("no two outcomes") };
    assert_eq!((first.shown[HEART].risk, first.fused[HEART].risk, first.status), (90.0, 0.0, 0.0));
    assert_eq!(second.status, 90.0);
    assert_eq!(outcomes(&hub_with_one_reading(Variant::Upstream, 2))[0].fused[HEART].risk, 90.0);
    assert_eq!(outcomes(&hub_with_one_reading(Variant::Fixed, 2))[0].status, 90.0);
}

#[test]
fn only_the_real_hub_fuses_a_silent_sensor_for_ever() {
    let last = |variant| outcomes(&hub_with_one_reading(variant, 60)).pop().unwrap().status;
    assert_eq!((last(Variant::Paper), last(Variant::Fixed)), (90.0, 0.0));
}

#[test]
fn after_an_overflow_the_papers_log_pairs_a_risk_with_an_older_value() {
    let mut hub =
        run::bsn(&session("full", "bsn: {hub_rate: 1}"), Parts::Hub(Variant::Paper)).unwrap();
    let mut last = Input::default();
    for second in 0..5 {
        for number in 1..=8 {
            let input = input((8 * second + number) as f64);
            hub.receive(Time::from_secs(second), &Observation::Reading { sensor: HEART, input });
        }
        last = outcomes(&run(&mut hub, None, second + 1))[0].fused[HEART];
    }
    assert_eq!((last.value, last.risk), (4.0, 21.0));
}

#[test]
fn a_failed_call_reads_as_zero_only_in_the_real_sensor() {
    let readings = |variant| {
        heart_readings(&run(
            &mut run::bsn(&session("full", ""), Parts::Whole(variant)).unwrap(),
            None,
            3,
        ))
    };
    assert_eq!(readings(Variant::Paper).first().map(|it| (it.value, it.risk)), Some((0.0, 100.0)));
    assert_eq!(readings(Variant::Fixed), []);
}

#[test]
fn the_real_sensors_announce_a_flat_battery_only_in_s1() {
    let announced = |scenario, target| {
        let stream = observe(&session(scenario, &format!("{{duration: 20m, target: '{target}'}}")));
        stream.iter().any(|(_, it)| {
            matches!(it, Observation::Switch { component: Component::Sensor(HEART), on: false, .. })
        })
    };
    assert!(announced("s1", "sim:paper"));
    assert!(!announced("full", "sim:paper"));
    assert!(announced("full", "sim:fixed"));
}

#[test]
fn oxygen_risk_runs_backwards_only_in_the_real_sensor() {
    let ranges = session("full", "").vitals["oxygen"].ranges;
    assert!(RealRisk::new(&ranges).of(54.9) > RealRisk::new(&ranges).of(10.0));
    assert!(correct_risk(&ranges, 54.9) < correct_risk(&ranges, 10.0));
}

#[test]
fn six_equal_risks_lose_a_sixth_only_in_the_real_fusion() {
    assert_eq!(fusion::real([90.0; 6]), 75.0);
    assert_eq!(fusion::correct([(90.0, 1.0); 6].into_iter()), 90.0);
}

/// The loop with every part on at 1 Hz and faultless, and planning due.
fn faultless(variant: Variant) -> Manager {
    let mut manager =
        Manager::new(session("full", "bsn: {hub_rate: 1}").blueprint(), variant.defects());
    manager.model.since_planning = 50;
    for part in manager.model.parts_mut() {
        (part.on, part.reliability, part.rate) = (Some(true), Some(1.0), 1.0);
    }
    manager
}

#[test]
fn the_planner_gives_the_strategy_that_the_real_one_was_seen_to_give() {
    let mut manager = faultless(Variant::Paper);
    manager.run(Step::Analyse, &mut ());
    manager.run(Step::Plan, &mut ());
    assert_eq!(manager.model.plan().unwrap(), [0.901, 0.999, 1.0, 1.0, 1.0, 1.0, 1.0]);
}

#[test]
fn only_the_real_loop_slows_the_hub_to_one_outcome_in_400_seconds() {
    let slowest = |variant: Variant| {
        let mut manager = faultless(variant);
        manager.model.hub.target = 0.905;
        (0..20).fold(1.0, |rate, _| {
            manager.run(Step::Execute, &mut ());
            manager.model.hub.command.unwrap_or(rate)
        })
    };
    assert_eq!((slowest(Variant::Paper), slowest(Variant::Fixed)), (0.0025, 1.0));
}

#[test]
fn only_the_real_loop_never_plans_again_for_a_sensor_that_was_off() {
    let excluded = |variant: Variant| {
        let mut manager = faultless(variant);
        for on in [false, true] {
            manager.model.sensors[HEART].on = Some(on);
            manager.run(Step::Analyse, &mut ());
        }
        manager.model.sensors[HEART].excluded
    };
    assert_eq!((excluded(Variant::Paper), excluded(Variant::Fixed)), (true, false));
}

#[test]
fn s1_levels_off_at_the_rates_measured_on_the_real_system() {
    let stream = observe(&session("s1", "{duration: 30m, profile: [obesity-3]}"));
    let late = &stream[stream.partition_point(|(now, _)| now.secs() < 600.0)..];
    let (outcomes, readings) = (outcomes(late).len() / 1200, heart_readings(late).len() / 1200);
    assert!(
        (20..=22).contains(&outcomes) && (12..=13).contains(&readings),
        "{outcomes}, {readings}"
    );
}

#[test]
fn the_patient_does_not_depend_on_the_bsn() {
    let course = |yaml| {
        let stream = observe(&session("s3", yaml));
        stream
            .into_iter()
            .filter(|(_, it)| matches!(it, Observation::State { .. }))
            .collect::<Vec<_>>()
    };
    assert_eq!(course("duration: 5m"), course("{duration: 5m, target: 'sim:fixed'}"));
    assert_ne!(course("duration: 5m"), course("{duration: 5m, seed: 2}"));
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn the_fixed_bsn_passes_every_adaptive_scenario(
        scenario in prop::sample::select(&["s1", "s2", "s3", "full"][..]),
        attach in prop::sample::select(&["patient", "sensors"][..]),
        profiles in [0..13usize, 0..13],
        seed: u32,
    ) {
        let mut session = session(scenario, &format!("{{target: 'sim:fixed', attach: {attach}, seed: {seed}}}"));
        session.profile = profiles.map(|at| session.profiles.keys()[at].clone()).into();
        let (cases, judge) = judge(&session, &observe(&session));
        prop_assert!(scenario == "s3" || !cases.is_empty());
        prop_assert_eq!(cases.iter().find(|case| !case.situation.passed), None);
        prop_assert_eq!(judge.watchdog.stall(), None);
        prop_assert!(judge.log.evidence.is_empty(), "{:?}", judge.log.evidence);
    }
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn a_sicker_patient_never_scores_lower_in_the_correct_fusion(
        inputs in prop::collection::vec((1.0..=100.0, 1.0..=2.0), 1..8),
        share in 0.0..=1.0,
    ) {
        let mut sicker: Vec<(f64, f64)> = inputs.clone();
        sicker[0].0 += share * (100.0 - sicker[0].0);
        prop_assert!(fusion::correct(sicker.into_iter()) >= fusion::correct(inputs.into_iter()));
    }

    #[test]
    fn the_correct_risk_has_the_label_of_the_values_state(vital in 0..6usize, value in -10.0..400.0) {
        let ranges = session_vitals()[vital].ranges;
        prop_assert_eq!(Label::of(correct_risk(&ranges, value)), Some(ranges.state_of(value).label()));
    }
}

fn session_vitals() -> &'static adapta::spec::sa_bsn::Vitals {
    static VITALS: std::sync::OnceLock<adapta::spec::sa_bsn::Vitals> = std::sync::OnceLock::new();
    VITALS.get_or_init(|| session("full", "").vitals)
}
