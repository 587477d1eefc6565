//! Puts the observations of several topics back in the order in which they happened.

use std::rc::Rc;

use crate::core::{Input, InputSource, Observation, Observer, Time};

pub struct Merge {
    pending: Vec<(Time, Observation)>,
    released: Time,
    last_readings: LastReadings,
}

impl Merge {
    pub fn new(sensors: usize) -> Self {
        Self {
            pending: Vec::new(),
            released: Time::ZERO,
            last_readings: LastReadings::new(sensors),
        }
    }

    pub fn released(&self) -> Time {
        self.released
    }

    /// Passes on everything before `until`.
    pub fn release(&mut self, until: Time, next: &mut impl Observer) {
        self.pending.sort_by_key(|(time, observation)| (*time, observation.rank()));
        let due = self.pending.partition_point(|&(time, _)| time < until);
        for (time, mut observation) in self.pending.drain(..due) {
            self.last_readings.follow(&mut observation);
            // A straggler counts from when it was noticed, since time must not run backwards.
            next.observe(time.max(self.released), &observation);
        }
        self.released = self.released.max(until);
    }
}

/// The inputs of a hub whose outcomes do not show them.
pub struct LastReadings(Vec<Input>);

impl LastReadings {
    pub fn new(sensors: usize) -> Self {
        Self(vec![Input::default(); sensors])
    }

    /// Notes a reading, or gives such an outcome its inputs.
    #[inline]
    pub fn follow(&mut self, observation: &mut Observation) {
        match observation {
            Observation::Reading { sensor, input } => self.0[*sensor] = *input,
            Observation::Outcome(outcome) if outcome.source == InputSource::LastReadings => {
                Rc::make_mut(outcome).fused.clone_from(&self.0);
            }
            _ => {}
        }
    }
}

impl Observer for Merge {
    fn observe(&mut self, now: Time, observation: &Observation) {
        self.pending.push((now, observation.clone()));
    }
}
