//! Random specs against a hub of the tests' own, which shares no code with the judge.

use adapta::{
    config::Session,
    core::{Answer, Observation, Observer, Time},
    run::{self, Ward, finding::findings},
};
use proptest::prelude::*;
use serde_json::json;

use super::session;
use crate::fixture::{model, seeded};

/// All times are in tenths of a second.
const DURATION: usize = 1500;

#[derive(Clone, Debug)]
struct Vital {
    /// Above it the vital has a point, and is bad.
    edge: u8,
    every: usize,
    /// Beyond `every`, or for ever.
    lasts: Option<usize>,
    /// The hub's, as a share of what the deadline leaves.
    latency: f64,
}

#[derive(Clone, Debug)]
struct Case {
    vitals: Vec<Vital>,
    within: usize,
    rise: usize,
    fall: usize,
    /// Of the hub's timer, as a share of the deadline.
    period: f64,
    /// Each a hold, with a value for each vital.
    rows: Vec<(usize, Vec<u8>)>,
    /// Each a fault, a vital, a start and a length.
    faults: Vec<(&'static str, usize, usize, usize)>,
}

fn cases() -> impl Strategy<Value = Case> {
    let vital =
        (10..90u8, prop::sample::select(&[10, 20][..]), prop::option::of(5..100usize), 0.0..=1.0)
            .prop_map(|(edge, every, lasts, latency)| Vital { edge, every, lasts, latency });
    let fault = prop::sample::select(
        &["dead", "stuck", "{drop: 0.7}", "{noisy: 0.2}", "{slow: 4}", "{delay: 3s}"][..],
    );
    (
        prop::collection::vec(vital, 1..=4),
        (2..50usize, 1..120usize, 1..60usize, 0.0..=1.0),
        prop::collection::vec((3..150usize, prop::collection::vec(0..=100u8, 4)), 1..20),
        prop::collection::vec((fault, 0..4usize, 0..DURATION, 1..300usize), 0..4),
    )
        .prop_map(|(vitals, (within, rise, fall, period), rows, faults)| Case {
            vitals,
            within,
            rise,
            fall,
            period,
            rows,
            faults,
        })
}

fn time(tenths: usize) -> Time {
    Time::from_millis(100 * tenths as u64)
}

impl Case {
    fn session(&self) -> Session {
        let vitals = self.vitals.iter().enumerate().map(|(at, it)| {
            let bands = json!({ format!("up to {}", it.edge): 0, format!("from {}", it.edge + 1): 1 << at });
            let lasts = it.lasts.map(|lasts| time(lasts + it.every));
            (format!("v{at}"), json!({ "range": [0, 100], "every": time(it.every), "lasts": lasts, "bands": bands }))
        });
        let [rise, fall] = [self.rise, self.fall].map(|tenths| format!("{}ms", 100 * tenths));
        let alarm = format!(
            "latch(any(held(band(vitals) > 0, {rise})), held(sum(band(vitals)) == 0, {fall}))"
        );
        let spec = json!({
            "within": time(self.within),
            "vitals": serde_json::Map::from_iter(vitals),
            "outputs": { "score": {}, "alarm": {} },
            "requirements": {
                "S": { "output": "score", "is": "sum(band(vitals))" },
                "A": { "output": "alarm", "is": alarm },
                "P": { "output": ["score", "alarm"], "sent": format!("at least every {}", time(self.within)) },
            },
        });
        let rows = self.rows.iter().map(|(hold, values)| {
            let values = values
                .iter()
                .take(self.vitals.len())
                .enumerate()
                .map(|(at, it)| (format!("v{at}"), json!(it)));
            json!({ "hold": time(*hold), "values": serde_json::Map::from_iter(values) })
        });
        let faults = self.faults.iter().map(|&(fault, vital, from, length)| {
            let (sensor, until) = (vital % self.vitals.len(), time(from + length));
            format!("{{fault: {fault}, sensor: v{sensor}, from: {}, until: {until}}}", time(from))
        });
        let (rows, faults) =
            (json!(rows.collect::<Vec<_>>()), faults.collect::<Vec<_>>().join(", "));
        session(
            &spec.to_string(),
            &format!("{{patient: {{kind: script, script: {rows}}}, faults: [{faults}]}}"),
        )
    }

    /// For each tenth, the points of each vital as it then is.
    fn points(&self, stream: &[(Time, Observation)]) -> Vec<Vec<u8>> {
        let (mut stream, mut last) = (stream.iter().peekable(), vec![None; self.vitals.len()]);
        let tenths = (0..DURATION).map(|tenth| {
            while let Some((_, observation)) = stream.next_if(|it| it.0 <= time(tenth)) {
                if let Observation::Reading { sensor, input } = observation {
                    last[*sensor] = Some((tenth, input.value));
                }
            }
            let points = self.vitals.iter().zip(&last).enumerate().map(|(at, (vital, last))| {
                let fresh = last.filter(|(then, _)| {
                    vital.lasts.is_none_or(|it| tenth < then + it + vital.every)
                });
                u8::from(
                    fresh.is_some_and(|(_, value): (_, f64)| value.round() > vital.edge.into()),
                ) << at
            });
            points.collect()
        });
        tenths.collect()
    }

    /// For each tenth, the score and the alarm of a hub that sees each vital this late.
    fn answers(&self, points: &[Vec<u8>], latencies: &[usize]) -> Vec<(u8, bool)> {
        let (mut bad_for, mut well_for, mut alarm) = (vec![0; self.vitals.len()], 0, false);
        let tenths = (0..DURATION).map(|tenth| {
            // A time that has just run out counts, whatever comes in the same instant.
            alarm = bad_for.iter().any(|&it| it >= self.rise) || alarm && well_for < self.fall;
            let seen = latencies
                .iter()
                .enumerate()
                .map(|(at, &late)| tenth.checked_sub(late).map_or(0, |then| points[then][at]));
            let seen: Vec<_> = seen.collect();
            bad_for
                .iter_mut()
                .zip(&seen)
                .for_each(|(time, &it)| *time = if it > 0 { *time + 1 } else { 0 });
            let score = seen.iter().sum();
            well_for = if score == 0 { well_for + 1 } else { 0 };
            (score, alarm)
        });
        tenths.collect()
    }

    /// The ids of the requirements that a hub breaks, whose answers `spoil` may change.
    fn broken(&self, mut spoil: impl FnMut(&[Vec<u8>], &mut Vec<(u8, bool)>)) -> Vec<String> {
        let (session, mut stream) = (self.session(), Vec::new());
        Ward::new(&session, model()).unwrap().run_until(time(DURATION), &mut stream);
        let period = 1 + (self.period * (self.within - 2) as f64) as usize;
        let latencies =
            self.vitals.iter().map(|it| (it.latency * (self.within - period) as f64) as usize);
        let points = self.points(&stream);
        let mut answers = self.answers(&points, &latencies.collect::<Vec<_>>());
        spoil(&points, &mut answers);
        for (tenth, &(score, alarm)) in answers.iter().enumerate().step_by(period) {
            let outputs =
                [Answer::Number(score.into()), Answer::Truth(alarm)].into_iter().enumerate();
            stream.extend(
                outputs
                    .map(|(output, answer)| (time(tenth), Observation::Output { output, answer })),
            );
        }
        stream.sort_by_key(|it| it.0);
        let mut judge = run::judge(&session, Time::ZERO);
        stream.iter().for_each(|(now, observation)| judge.observe(*now, observation));
        judge.close(time(DURATION), &mut None);
        findings(&session, &judge).into_iter().filter_map(|it| it.requirement).collect()
    }
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn a_correct_hub_with_any_latency_within_its_deadline_gets_no_finding(case in cases()) {
        prop_assert_eq!(case.broken(|_, _| {}), [""; 0]);
    }

    #[test]
    fn a_score_that_is_wrong_for_longer_than_the_deadline_gets_a_finding(case in cases(), from in 100..1300usize, vital in 0..4usize) {
        let (vital, mut is_wrong) = (vital % case.vitals.len(), false);
        let broken = case.broken(|points, answers| {
            let stretch = from..=from + case.within;
            // The other vitals change as they like.
            is_wrong = points[from - case.within - 1..=from + case.within].iter().all(|it| it[vital] == points[from][vital]);
            answers[stretch].iter_mut().for_each(|it| it.0 ^= 1 << vital);
        });
        prop_assume!(is_wrong);
        prop_assert!(broken.contains(&"S".into()), "{broken:?}");
    }

    #[test]
    fn an_alarm_that_is_missed_for_longer_than_the_deadline_gets_a_finding(case in cases()) {
        let mut is_due = false;
        let broken = case.broken(|points, answers| {
            let lasts = case.rise + case.within + 1;
            is_due = (0..case.vitals.len()).any(|vital| points.windows(lasts).any(|it| it.iter().all(|it| it[vital] > 0)));
            answers.iter_mut().for_each(|it| it.1 = false);
        });
        prop_assume!(is_due);
        prop_assert!(broken.contains(&"A".into()), "{broken:?}");
    }
}
