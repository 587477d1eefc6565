//! A tour of what real patients seldom do: every range and edge, each vital alone at its worst, and
//! sensors that fail at a bad moment.

use serde::Deserialize;

use super::Row;
use crate::domain::{Fault, Ranges, Scheduled, State, Time, Vitals};

/// How long a battery stays flat: longer than a sensor takes to count as silent.
const OUTAGE: Time = Time::from_secs(22);
/// How near to an edge the tour goes, as a share of the narrower range beside it.
const NEAR: f64 = 0.01;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    pub from: Option<Time>,
    pub hold: Time,
}

pub struct Probe {
    pub rows: Vec<Row>,
    pub faults: Vec<Scheduled>,
    end: Time,
}

impl Probe {
    pub fn new(vitals: &Vitals, start: Time, hold: Time) -> Self {
        let vitals: Vec<_> = vitals
            .iter()
            .filter(|(_, it)| it.enabled)
            .map(|(name, it)| (name, &it.ranges))
            .collect();
        let mut probe = Self { rows: Vec::new(), faults: Vec::new(), end: start };
        let sweeps: Vec<_> = vitals.iter().map(|&(name, ranges)| (name, sweep(ranges))).collect();
        // Three times, since noise or a flat battery can hide any one value.
        let sweep = |probe: &mut Self| {
            for step in 0..sweeps.iter().map(|(_, values)| values.len()).max().unwrap_or(0) {
                probe.add(
                    hold,
                    sweeps.iter().map(|(name, values)| (*name, values[step % values.len()])),
                );
            }
        };

        sweep(&mut probe);
        for &(name, ranges) in &vitals {
            for (state, _) in ranges.iter().filter(|&(state, _)| state != State::Low) {
                [0.1, 0.9]
                    .into_iter()
                    .for_each(|it| probe.add(hold, [(name, ranges.at_severity(state, it))]));
            }
        }
        // One vital at its worst, then the others a little worse too, then all at their worst.
        let all = |value: fn(&Ranges) -> f64| {
            vitals.iter().map(move |&(name, ranges)| (name, value(ranges)))
        };
        for worst in all(Ranges::worst).take(2) {
            probe.add(hold, [worst]);
            probe.add(hold, all(|it| it.at_severity(State::Low, 0.95)).chain([worst]));
        }
        probe.add(hold * 2, all(Ranges::worst));
        sweep(&mut probe);
        for (name, value) in all(Ranges::worst) {
            probe.fail(Fault::Drained, name, hold, OUTAGE);
            probe.add(hold + OUTAGE, [(name, value)]);
        }
        for &(name, _) in vitals.iter().take(2) {
            probe.fail(Fault::CallFails, name, hold, hold);
        }
        probe.add(hold * 3, []);
        sweep(&mut probe);
        probe
    }

    fn add<'a>(&mut self, hold: Time, values: impl IntoIterator<Item = (&'a String, f64)>) {
        self.rows.push(Row {
            hold,
            values: values.into_iter().map(|(name, it)| (name.clone(), it)).collect(),
        });
        self.end = self.end + hold;
    }

    fn fail(&mut self, fault: Fault, sensor: &str, after: Time, length: Time) {
        let from = self.end + after;
        self.faults.push(Scheduled {
            fault,
            sensor: Some(sensor.into()),
            from,
            until: Some(from + length),
        });
    }
}

/// In rising order: points within each range, both sides of each edge, any gap, and past the top.
fn sweep(ranges: &Ranges) -> Vec<f64> {
    let ranges: Vec<_> = ranges.iter().map(|(_, range)| range).collect();
    let mut values: Vec<_> =
        ranges.iter().flat_map(|range| [0.1, 0.4, 0.9].map(|it| range.at(it))).collect();
    for (below, above) in ranges.iter().zip(&ranges[1..]) {
        let near = NEAR * below.width().min(above.width());
        values.extend([below.max - near, above.min + near]);
        values.extend((below.max < above.min).then(|| below.max.midpoint(above.min)));
    }
    values.extend(ranges.last().map(|top| top.at(1.0 + NEAR)));
    values.sort_by(f64::total_cmp);
    values
}
