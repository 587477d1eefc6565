//! Rows one step apart, on either side of each comparison that is no edge of one vital.

use itertools::Itertools;

use super::{MAX_ANSWERS, Tour, Values, with};
use crate::spec::Expression;

impl Tour<'_> {
    pub(super) fn margins(&mut self) {
        let spec = self.spec;
        let comparisons = self
            .comparisons(|it| spec.vitals_of(it.variables()).any(|it| !spec.vitals[it].stepwise));
        // Each comparison is crossed once before any is crossed again.
        let crossings = comparisons.into_iter().map(|it| self.tippings(it).into_iter().enumerate());
        let crossings = crossings.kmerge_by(|a, b| a.0 < b.0).map(|(_, sides)| sides);
        for sides in crossings.take(MAX_ANSWERS).collect_vec() {
            sides.iter().for_each(|values| self.hold(self.long, values));
        }
    }

    /// One for each vital that can tip it, upwards and downwards, since a hub may weigh one wrongly.
    fn tippings(&self, comparison: &Expression) -> Vec<[Values; 2]> {
        let holds = |values: &Values| comparison.holds(&self.spec.steady(values));
        let at_rest = holds(&self.normal);
        let beyond = self.candidates.iter().filter(|it| holds(it) != at_rest).collect_vec();
        let ways = self.spec.vitals_of(comparison.variables()).cartesian_product([false, true]);
        let tipped = ways.filter_map(|(vital, upwards)| {
            let normal = self.normal[vital];
            beyond.iter().find(|it| {
                (it[vital] > normal) == upwards && holds(&with(it, vital, normal)) == at_rest
            })
        });
        let ends = beyond.first().into_iter().chain(tipped);
        let ends = ends.unique_by(|values| values.iter().map(|it| it.to_bits()).collect_vec());
        ends.map(|far| self.narrow(far.to_vec(), |it| holds(it) == at_rest)).collect()
    }

    /// Halves the way from the normal values to `far`, one vital at a time.
    fn narrow(&self, mut far: Values, is_near: impl Fn(&Values) -> bool) -> [Values; 2] {
        let mut near = self.normal.clone();
        while let Some((vital, middle)) = self.sensors().find_map(|(vital, sensor)| {
            let middle = sensor.measure(near[vital].midpoint(far[vital]));
            let is_last = (0..near.len()).all(|it| it == vital || near[it] == far[it]);
            match middle == near[vital] || middle == far[vital] {
                true => (near[vital] != far[vital] && !is_last).then_some((vital, far[vital])),
                false => Some((vital, middle)),
            }
        }) {
            let between = with(&near, vital, middle);
            if is_near(&between) { near = between } else { far = between }
        }
        [near, far]
    }
}
