//! The simulator against recordings of the real SA-BSN.

use std::{collections::VecDeque, fs::File, path::Path};

use adapta::{
    core::{Component, Input, Observation, Time},
    sim::sa_bsn::{Hub, Variant, fusion::SLOTS},
};
use serde::de::DeserializeOwned;

use crate::fixture::{observe, provided, session, source};

fn rows<T: DeserializeOwned>(path: &Path) -> Vec<T> {
    let plain = liblzma::read::XzDecoder::new(File::open(path).unwrap());
    csv::Reader::from_reader(plain).deserialize().map(Result::unwrap).collect()
}

/// Ticks the simulated hub once for each recorded outcome. Returns how many statuses were equal to
/// the bit, and of how many.
///
/// The recorder had its own connections, so its times cannot tell whether a reading reached the
/// hub just before a tick or just after. The newest readings that each outcome shows can.
fn replay(trace: &Path) -> (usize, usize) {
    let session = session("full", "");
    let mut hub = Hub::new(session.blueprint(), Variant::Paper.defects());
    let sensors = SLOTS.map(|name| session.vitals.get_index_of(name).unwrap());
    let readings = rows::<(f64, String, f64, f64, f64)>(&trace.join("sensors.csv.xz"));
    let mut waiting = sensors.map(|sensor| {
        let own = readings.iter().filter(|it| it.1 == session.vitals[sensor].wire.r#type);
        own.map(|&(time, _, value, risk, battery)| (time, Input { value, risk, battery }))
            .collect::<VecDeque<_>>()
    });
    let outcomes = rows::<(f64, [f64; 6], [f64; 6], [f64; 6], f64)>(&trace.join("outcomes.csv.xz"));
    let mut newest = [Input::default(); 6];
    let equal = outcomes.iter().filter(|(time, batteries, risks, values, status)| {
        for slot in 0..6 {
            let shown = Input { value: values[slot], risk: risks[slot], battery: batteries[slot] };
            if std::mem::replace(&mut newest[slot], shown) == shown {
                continue;
            }
            let position = waiting[slot]
                .iter()
                .take_while(|it| it.0 < time + 2.0)
                .position(|it| it.1 == shown);
            // The recorder missed the first messages of some topics.
            let arrived: Vec<_> = position
                .map_or(vec![shown], |at| waiting[slot].drain(..=at).map(|it| it.1).collect());
            for input in arrived {
                hub.receive(Time::ZERO, &Observation::Reading { sensor: sensors[slot], input });
            }
        }
        hub.tick(Time::ZERO, &mut ()).outcome.is_some_and(|outcome| outcome.status == *status)
    });
    (equal.count(), outcomes.len())
}

#[test]
fn fed_the_recorded_readings_the_hub_gives_the_recorded_statuses() {
    assert_eq!(replay(&source("tests/data/s2")), (599, 599));
}

#[test]
fn so_it_does_in_every_whole_recording() {
    let Some(traces) = provided("ADAPTA_DATA", "sa-bsn/traces") else { return };
    for run in ["s1", "s2", "upstream", "upstream-stall"] {
        let (equal, all) = replay(&traces.join(run));
        println!("{run}: {equal} of {all}");
        assert!(equal == all, "{run}: {equal} of {all}");
    }
}

/// The median over seeds of what a session shows between its 330th and 450th second. The real
/// runs count from 30 s before the system is up, so that is their minutes 6 to 8.
fn median(scenario: &str, measure: impl Fn(&[(Time, Observation)]) -> f64) -> f64 {
    let measures = (0..21).map(|seed| {
        let stream = observe(&session(
            scenario,
            &format!("{{seed: {seed}, duration: 450, profile: [obesity-3]}}"),
        ));
        measure(&stream[stream.partition_point(|(now, _)| now.secs() < 330.0)..])
    });
    let mut measures: Vec<_> = measures.collect();
    measures.sort_by(f64::total_cmp);
    measures[10]
}

#[test]
fn rates_and_time_off_fall_within_the_spread_of_the_real_runs() {
    let rate = |kind: fn(&Observation) -> bool| {
        move |stream: &[(Time, Observation)]| {
            stream.iter().filter(|(_, it)| kind(it)).count() as f64 / 120.0
        }
    };
    let outcomes = rate(|it| matches!(it, Observation::Outcome(_)));
    let readings = rate(|it| matches!(it, Observation::Reading { .. }));
    let off = |stream: &[(Time, Observation)]| {
        let switches = stream.iter().filter_map(|(now, it)| match it {
            Observation::Switch { component: Component::Sensor(2), on, .. } => {
                Some((now.secs(), *on))
            }
            _ => None,
        });
        let switches: Vec<_> = switches.collect();
        let cycles = switches[..(switches.len() - 1) / 2 * 2 + 1].windows(2);
        let length = |pair: &[(f64, bool)]| pair[1].0 - pair[0].0;
        cycles.clone().filter(|pair| !pair[0].1).map(length).sum::<f64>()
            / cycles.map(length).sum::<f64>()
    };
    // The least and the most in one of those minutes of the recorded runs. For s1 the most is from
    // a longer run, of which only the rounded rates 22 and 67 were kept.
    for (what, simulated, real) in [
        ("s1 outcomes", median("s1", outcomes), 20.78..=22.5),
        ("s1 readings", median("s1", readings), 57.87..=67.5),
        ("s1 thermometer off", median("s1", off), 0.654..=0.663),
        ("s2 outcomes", median("s2", outcomes), 20.65..=25.40),
        ("s2 readings", median("s2", readings), 45.42..=56.99),
    ] {
        println!("{what}: {simulated}");
        assert!(real.contains(&simulated), "{what}: {simulated} is not in {real:?}");
    }
}
