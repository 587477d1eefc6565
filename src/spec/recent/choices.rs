//! Walks the choices of inputs that can explain an answer.

use std::ops::ControlFlow;

use super::{Recent, Slot, UNKNOWN};
use crate::spec::{Expression, Variables, positions};

/// The most choices that are tried for one moment.
const MAX_CHOICES: usize = 4096;

/// How a walk through the choices ended.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reach {
    All,
    /// There are too many, and only those that the inputs had together were tried.
    Some,
    /// The visitor had seen enough, or an input may have been anything.
    Stopped,
}

impl Recent {
    /// Whether [`choose`](Self::choose) may visit other choices than at the last call with this
    /// `seen`. A noisy sensor changes all the time, and mostly among the same few choices.
    pub fn has_other_choices(&self, variables: Variables, seen: &mut Option<u64>) -> bool {
        let slots = positions(variables).map(|it| &self.slots[it]);
        let count = slots.clone().fold(1usize, |count, it| count.saturating_mul(it.choices.len()));
        // Which of too many choices are tried depends on when each was had.
        let revision = (count <= MAX_CHOICES).then(|| slots.map(|it| it.revision).sum());
        std::mem::replace(seen, revision) != revision || revision.is_none()
    }

    /// Whether some choice makes a condition false, and whether some makes it true.
    pub fn can_be(&self, condition: &Expression) -> [bool; 2] {
        let mut seen = [false; 2];
        let reach = self.choose(condition.variables(), |values| {
            seen[usize::from(condition.holds(values))] = true;
            if seen == [true; 2] { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        if reach == Reach::All { seen } else { [true; 2] }
    }

    /// Visits every choice of some variables.
    pub fn choose(
        &self,
        variables: Variables,
        mut visit: impl FnMut(&[f64]) -> ControlFlow<()>,
    ) -> Reach {
        let mut values = [0.0; Variables::BITS as usize];
        let (mut free, mut count) = (0, 1usize);
        for variable in positions(variables) {
            let Slot { choices, is_open, .. } = &self.slots[variable];
            if *is_open {
                return Reach::Stopped;
            }
            values[variable] = choices[0];
            free |= Variables::from(choices.len() > 1) << variable;
            count = count.saturating_mul(choices.len());
        }
        let (walked, reach) = if count <= MAX_CHOICES {
            (self.every_choice(free, &mut values, &mut visit), Reach::All)
        } else if positions(free).flat_map(|it| &self.slots[it].spans).any(|it| it.ends == UNKNOWN)
        {
            // Nobody knows which values the inputs had together.
            return Reach::Stopped;
        } else {
            (self.likely_choices(free, &mut values, &mut visit), Reach::Some)
        };
        if walked.is_break() { Reach::Stopped } else { reach }
    }

    fn every_choice(
        &self,
        free: Variables,
        values: &mut [f64],
        visit: &mut impl FnMut(&[f64]) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let Some(variable) = positions(free).next() else { return visit(values) };
        self.slots[variable].choices.iter().try_for_each(|&choice| {
            values[variable] = choice;
            self.every_choice(free & (free - 1), values, visit)
        })
    }

    /// The inputs as they were at each moment, then all but one at their mildest, and at their worst.
    fn likely_choices(
        &self,
        free: Variables,
        values: &mut [f64],
        visit: &mut impl FnMut(&[f64]) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let mut moments = positions(free).flat_map(|it| &self.slots[it].spans).map(|it| it.from);
        moments.try_for_each(|moment| {
            for variable in positions(free) {
                let spans = &self.slots[variable].spans;
                let position = spans.partition_point(|it| it.from <= moment).saturating_sub(1);
                values[variable] = spans[position].ends[0];
            }
            visit(values)
        })?;
        [1.0, -1.0].into_iter().try_for_each(|sign| {
            for (vital, sensor) in
                positions(free).map_while(|it| Some((it, self.spec.vitals.get_index(it)?.1)))
            {
                // An absent vital is as mild as a normal one.
                let distance = |value: &f64| sign * (value - sensor.normal).abs().max(0.0);
                let choices = self.slots[vital].choices.iter().copied();
                values[vital] =
                    choices.min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap_or(f64::NAN);
            }
            positions(free).try_for_each(|variable| {
                let corner = values[variable];
                let walked = self.every_choice(1 << variable, values, visit);
                values[variable] = corner;
                walked
            })
        })
    }
}
