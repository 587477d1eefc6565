use std::collections::VecDeque;

use crate::core::{Observation, Time};

/// Messages that a fault holds back.
#[derive(Clone, Default)]
pub struct Delayed(VecDeque<(Time, Observation)>);

impl Delayed {
    pub fn push(&mut self, due: Time, message: Observation) {
        self.0.insert(self.0.partition_point(|(other, _)| *other <= due), (due, message));
    }

    pub fn due(&self) -> Time {
        self.0.front().map_or(Time::NEVER, |(due, _)| *due)
    }

    pub fn pop(&mut self, now: Time) -> Option<Observation> {
        self.0.pop_front_if(|(due, _)| *due <= now).map(|(_, message)| message)
    }
}
