//! The faults that a simulated BSN has at the moment.

use std::collections::VecDeque;

use crate::domain::{Fault, Observation, Time};

/// Those of one component.
#[derive(Clone, Default)]
pub struct Faults(Vec<Fault>);

impl Faults {
    pub fn set(&mut self, fault: Fault, active: bool) {
        if active {
            self.0.push(fault);
        } else if let Some(position) = self.0.iter().position(|&it| it == fault) {
            self.0.remove(position);
        }
    }

    #[inline]
    pub fn any(&self) -> bool {
        !self.0.is_empty()
    }

    #[inline]
    pub fn has(&self, fault: Fault) -> bool {
        self.0.contains(&fault)
    }

    pub fn iter(&self) -> impl Iterator<Item = Fault> {
        self.0.iter().copied()
    }

    /// How long a cycle lasts that would have lasted `period`.
    pub fn slowed(&self, period: Time) -> Time {
        self.iter().fold(period, |period, fault| match fault {
            Fault::Slow(times) => Time::from_secs_f64(period.secs() * times),
            _ => period,
        })
    }

    pub fn delay(&self) -> Time {
        self.iter().fold(Time::ZERO, |sum, fault| match fault {
            Fault::Delay(delay) => sum + delay,
            _ => sum,
        })
    }
}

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
