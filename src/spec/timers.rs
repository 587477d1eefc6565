//! What a spec remembers, when its inputs are known only to within a deadline.
//!
//! A hub may see a condition begin late and end on time, or the other way round. So a timer knows
//! what it can be as well as what it is.

use std::collections::VecDeque;

use super::Memory;
use crate::core::Time;

/// Whether it can be false and can be true, and what it is for a hub with no delay.
pub type State = ([bool; 2], bool);

#[derive(Clone, Default)]
pub enum Timer {
    #[default]
    None,
    Silent {
        is_silent: bool,
    },
    Ago(Delay),
    Held(Held),
    Latch(Latch),
}

#[derive(Clone)]
pub struct Delay {
    vital: usize,
    time: Time,
    coming: VecDeque<(Time, [f64; 2])>,
}

/// The times from which it can be true, must be, and is.
#[derive(Clone)]
pub struct Held([Time; 3]);

#[derive(Clone)]
pub struct Latch(State);

impl Timer {
    pub fn new(memory: &Memory) -> Self {
        match *memory {
            Memory::Expected(_) => Self::None,
            Memory::Silent { .. } => Self::Silent { is_silent: true },
            Memory::Ago { vital, time } => {
                Self::Ago(Delay { vital, time, coming: VecDeque::new() })
            }
            Memory::Held { .. } => Self::Held(Held([Time::NEVER; 3])),
            Memory::Latch { .. } => Self::Latch(Latch(([true, false], false))),
        }
    }

    #[inline]
    pub fn awaits_reading(&self) -> bool {
        matches!(self, Self::Silent { is_silent: true })
    }

    /// Takes a vital's new value. Returns when that will matter.
    #[inline]
    pub fn follow(&mut self, now: Time, vital: usize, ends: [f64; 2]) -> Time {
        match self {
            Self::Ago(delay) if delay.vital == vital => {
                delay.coming.push_back((now + delay.time, ends));
                now + delay.time
            }
            _ => Time::NEVER,
        }
    }

    /// A vital behind it is unknown from now on and, at the start, was so before.
    pub fn lose_sight(&mut self, now: Time, vital: usize, is_start: bool) {
        let unknown = [f64::NEG_INFINITY, f64::INFINITY];
        self.follow(now, vital, unknown);
        match self {
            _ if !is_start => {}
            Self::Ago(delay) => delay.coming.push_front((now, unknown)),
            Self::Held(Held([can, ..])) => *can = now,
            Self::Latch(Latch((can_be, _))) => *can_be = [true; 2],
            _ => {}
        }
    }

    pub fn due(&self, now: Time) -> Time {
        match self {
            Self::Ago(delay) => delay.coming.front().map(|it| it.0),
            Self::Held(Held(times)) => times.iter().copied().filter(|&it| it > now).min(),
            _ => None,
        }
        .unwrap_or(Time::NEVER)
    }
}

impl Delay {
    pub fn pop(&mut self, now: Time) -> Option<[f64; 2]> {
        self.coming.pop_front_if(|(time, _)| *time <= now).map(|it| it.1)
    }
}

impl Held {
    /// `ripe` is when a condition that begins now will have been held long enough.
    pub fn follow(&mut self, ripe: Time, [can_be_false, can_be_true]: [bool; 2], is_true: bool) {
        for (time, runs) in self.0.iter_mut().zip([can_be_true, !can_be_false, is_true]) {
            *time = if runs { ripe.min(*time) } else { Time::NEVER };
        }
    }

    pub fn state(&self, now: Time) -> State {
        let [can, must, is] = self.0.map(|time| time <= now);
        ([!must, can], is)
    }
}

impl Latch {
    /// Setting wins over resetting.
    pub fn follow(&mut self, set: State, reset: State) -> State {
        let ([can_be_off, can_be_on], is_on) = self.0;
        let ([can_be_unset, can_be_set], [can_stay, can_be_reset]) = (set.0, reset.0);
        let can_be =
            [can_be_unset && (can_be_off || can_be_reset), can_be_set || can_be_on && can_stay];
        self.0 = (can_be, set.1 || is_on && !reset.1);
        self.0
    }
}
