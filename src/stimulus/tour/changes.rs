//! The rows for a spec that compares a vital with its own past, as a rate of change does.

use itertools::Itertools;

use super::{MAX_ANSWERS, Tour, Values, with};
use crate::{
    core::Time,
    spec::{Expression, Memory},
};

/// How many stairs a ramp has in the time of an `ago`, if the sensor sends that often, and in all.
const STAIRS: u64 = 20;
const MAX_STAIRS: u64 = 1000;

/// A vital that moves from the value that it has long had.
#[derive(Clone, Copy)]
struct Change<'a> {
    before: &'a Values,
    vital: usize,
    to: f64,
}

impl Tour<'_> {
    /// Changes one step apart, on either side of each comparison with a past value.
    pub(super) fn changes(&mut self) {
        let (spec, candidates) = (self.spec, self.candidates.clone());
        for (variable, memory) in spec.remembered() {
            let &Memory::Ago { vital, time } = memory else { continue };
            let is_held = spec.remembered().any(|(at, it)| {
                matches!(it, Memory::Held { .. }) && spec.closure(1 << at) >> variable & 1 == 1
            });
            // A factor that is a little off shows only in a large change, for which the ends have room.
            let range = spec.vitals[vital].range;
            let plain = [self.normal[vital], range.min, range.max];
            let plain = plain.map(|it| with(&self.normal, vital, it));
            let comparisons = self.comparisons(|it| it.variables() >> variable & 1 == 1);
            for comparison in comparisons.into_iter().take(MAX_ANSWERS) {
                let mut pairs =
                    plain.iter().flat_map(|it| self.crossings(comparison, it, vital)).collect_vec();
                if !pairs.iter().any(|it| self.decides(it)) {
                    let mut all =
                        candidates.iter().flat_map(|it| self.crossings(comparison, it, vital));
                    pairs.extend(all.find(|it| self.decides(it)));
                }
                for pair in pairs {
                    if is_held { self.ramps(pair, time) } else { self.jumps(pair) }
                }
            }
        }
    }

    /// Downwards and upwards, the last change that leaves a comparison as it is, and the next.
    fn crossings<'a>(
        &self,
        comparison: &Expression,
        before: &'a Values,
        vital: usize,
    ) -> Vec<[Change<'a>; 2]> {
        let (sensor, to) = (&self.spec.vitals[vital], |to| Change { before, vital, to });
        let holds = |value| comparison.holds(&self.state(to(value)));
        let at_rest = holds(before[vital]);
        let ends = [sensor.range.min, sensor.range.max].into_iter();
        let crossings = ends.filter(|&end| holds(end) != at_rest).map(|mut far| {
            let mut near = before[vital];
            loop {
                let middle = sensor.measure(near.midpoint(far));
                if middle == near || middle == far {
                    return [near, far].map(to);
                }
                if holds(middle) == at_rest { near = middle } else { far = middle }
            }
        });
        crossings.collect()
    }

    fn state(&self, Change { before, vital, to }: Change) -> Vec<f64> {
        self.spec.just_after(before, &with(before, vital, to))
    }

    /// Whether the two get different answers.
    fn decides(&self, pair: &[Change; 2]) -> bool {
        let [one, other] = pair.map(|it| self.steps_of(&self.state(it)));
        one != other
    }

    fn jumps(&mut self, pair: [Change; 2]) {
        for Change { before, vital, to } in pair {
            self.hold(self.long, before);
            self.hold(self.brief, &with(before, vital, to));
        }
    }

    /// A rate that has to last is kept up by stairs. A hub may count one stair more or fewer in
    /// `time`, so each ramp keeps that far from the limit.
    fn ramps(&mut self, pair: [Change; 2], time: Time) {
        let (sensor, deadline) = (&self.spec.vitals[pair[0].vital], self.spec.deadline());
        let stair = sensor.every.nanos() * (time / STAIRS).nanos().div_ceil(sensor.every.nanos());
        let most = (time + deadline).nanos() / stair + 1;
        let fewest = (time - deadline).nanos().div_ceil(stair).max(2) - 1;
        for (Change { before, vital, to }, stairs) in pair.into_iter().zip([most, fewest]) {
            self.hold(self.long, before);
            let rise = (to - before[vital]) / stairs as f64;
            let values = (1..=self.long.nanos().div_ceil(stair).min(MAX_STAIRS))
                .map(|climbed| sensor.measure(before[vital] + rise * climbed as f64));
            for (count, value) in values.dedup_with_count() {
                self.hold(Time::from_nanos(stair * count as u64), &with(before, vital, value));
            }
        }
    }
}
