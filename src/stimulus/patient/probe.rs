//! A tour of what real patients seldom do: every range and edge, each vital alone at its worst, and
//! sensors that fail at a bad moment.

use serde::Deserialize;

use super::Itinerary;
use crate::{
    core::{Fault, Time},
    spec::sa_bsn::{NEAR, Ranges, State, Vitals, enabled},
};

/// How long a battery stays flat: longer than a sensor takes to count as silent.
const OUTAGE: Time = Time::from_secs(22);

/// When the sensors first send, by turns: soon enough to show a hub that starts late, and well
/// before one counts as silent.
const ARRIVALS: [Time; 2] = [Time::from_secs(2), Time::from_secs(6)];

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    pub from: Option<Time>,
    pub hold: Time,
    pub sensor_lag: Time,
}

/// The parts of the tour, each of which adds its rows to an itinerary.
#[derive(Clone)]
pub struct Probe<'a> {
    vitals: Vec<(&'a String, &'a Ranges)>,
    pub hold: Time,
}

impl<'a> Probe<'a> {
    pub fn new(vitals: &'a Vitals, hold: Time) -> Self {
        Self { vitals: enabled(vitals).map(|(name, vital)| (name, &vital.ranges)).collect(), hold }
    }

    /// It sweeps three times, since noise or a flat battery can hide any one value.
    pub fn whole(&self, start: Time) -> Itinerary {
        let mut tour = Itinerary { end: start, ..Itinerary::default() };
        for part in [Self::sweep, Self::extremes, Self::sweep, Self::failures, Self::sweep] {
            part(self, &mut tour);
        }
        tour
    }

    /// What a hub assumes of a sensor that it has never heard shows only before the first reading.
    pub fn arrivals(&self, tour: &mut Itinerary) {
        for (&(name, _), &arrival) in self.vitals.iter().zip(ARRIVALS.iter().cycle()) {
            tour.fail(Fault::Dead, Some(name), Time::ZERO, arrival);
        }
        tour.add(ARRIVALS[1] + Time::from_secs(3), []);
    }

    /// Risks that a fusion treats apart, and no value gives: none at all, or the same everywhere.
    pub fn even_risks(&self, tour: &mut Itinerary) {
        let all = || self.vitals.iter().map(|it| it.0);
        let groups = self.vitals.windows(2).map(|pair| pair.iter().map(|it| it.0).collect());
        let even = [(all().collect::<Vec<_>>(), 0.0), (all().collect(), 0.5)];
        for (group, risk) in groups.map(|it| (it, 0.0)).chain(even) {
            for name in group {
                tour.fail(Fault::Garbled(risk), Some(name), Time::ZERO, self.hold);
            }
            tour.add(self.hold, []);
        }
    }

    pub fn sweep(&self, tour: &mut Itinerary) {
        let sweeps: Vec<_> = self.vitals.iter().map(|&(name, it)| (name, sweep(it))).collect();
        for step in 0..sweeps.iter().map(|(_, values)| values.len()).max().unwrap_or(0) {
            tour.add(self.hold, sweeps.iter().map(|(name, it)| (*name, it[step % it.len()])));
        }
    }

    pub fn extremes(&self, tour: &mut Itinerary) {
        for &(name, ranges) in &self.vitals {
            for state in ranges.states().filter(|&state| state != State::Low) {
                for severity in [0.1, 0.9] {
                    tour.add(self.hold, [(name, ranges.at_severity(state, severity))]);
                }
            }
        }
        // One vital at its worst, then the others a little worse too, then all at their worst.
        for worst in self.all(Ranges::worst).take(2) {
            tour.add(self.hold, [worst]);
            tour.add(self.hold, self.all(|it| it.at_severity(State::Low, 0.95)).chain([worst]));
        }
        tour.add(self.hold * 2, self.all(Ranges::worst));
    }

    pub fn failures(&self, tour: &mut Itinerary) {
        for (name, value) in self.all(Ranges::worst) {
            tour.fail(Fault::Drained, Some(name), self.hold, OUTAGE);
            tour.add(self.hold + OUTAGE, [(name, value)]);
        }
        for &(name, _) in self.vitals.iter().take(2) {
            tour.fail(Fault::CallFails, Some(name), self.hold, self.hold);
        }
        tour.add(self.hold * 3, []);
    }

    fn all(&self, value: fn(&Ranges) -> f64) -> impl Iterator<Item = (&'a String, f64)> {
        self.vitals.iter().map(move |&(name, ranges)| (name, value(ranges)))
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
