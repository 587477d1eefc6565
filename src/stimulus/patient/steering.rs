//! Leads a patient through the changes of state that a session has not had yet.

use std::collections::VecDeque;

use super::Sign;
use crate::{
    core::Time,
    spec::sa_bsn::{Ranges, State, Vitals},
};

/// From the adaptation to its effect: more than the clock of a ROS 2 session can run ahead.
pub const STEERING_DELAY: Time = Time::from_secs(10);

#[derive(Clone)]
pub struct Steering {
    vitals: Vec<Moves>,
    hold: Time,
    /// When steering is to begin or end, earliest first.
    orders: VecDeque<(Time, bool)>,
    next_move: Time,
}

#[derive(Clone)]
struct Moves {
    ranges: Ranges,
    made: [[bool; State::COUNT]; State::COUNT],
    /// Where steering holds the vital.
    held: Option<Sign>,
}

impl Steering {
    pub fn new(vitals: &Vitals, hold: Time) -> Self {
        let vitals = vitals.values().map(|vital| Moves {
            ranges: vital.ranges,
            made: [[!vital.enabled; _]; _],
            held: None,
        });
        Self { vitals: vitals.collect(), hold, orders: VecDeque::new(), next_move: Time::NEVER }
    }

    pub fn order(&mut self, at: Time, steered: bool) {
        self.orders.push_back((at, steered));
    }

    pub fn due(&self) -> Time {
        self.orders.front().map_or(self.next_move, |&(at, _)| at.min(self.next_move))
    }

    pub(super) fn step(&mut self, now: Time, signs: &[Sign]) {
        while let Some((_, steered)) = self.orders.pop_front_if(|(at, _)| *at <= now) {
            self.next_move = if steered { now } else { Time::NEVER };
            self.vitals.iter_mut().for_each(|vital| vital.held = None);
        }
        if self.next_move == now {
            for (vital, sign) in self.vitals.iter_mut().zip(signs) {
                vital.held = vital.next(sign.state).map(|to| Sign::at(to, vital.ranges.middle(to)));
            }
            self.next_move = now + self.hold;
        }
    }

    pub(super) fn held(&self, vital: usize) -> Option<Sign> {
        self.vitals[vital].held
    }

    pub fn note(&mut self, vital: usize, from: State, to: State) {
        self.vitals[vital].made[from as usize][to as usize] = true;
    }
}

impl Moves {
    /// A new move if there is one, to where most are left to make.
    fn next(&self, from: State) -> Option<State> {
        let others = |from| self.ranges.states().filter(move |&to| to != from);
        let is_new = |from: State, to: State| !self.made[from as usize][to as usize];
        let worth =
            |&to: &State| (is_new(from, to), others(to).filter(|&it| is_new(to, it)).count());
        others(from).max_by_key(worth).filter(|to| worth(to) != (false, 0))
    }
}
