//! Leads a patient through the changes of band that a session has not had yet.

use std::collections::VecDeque;

use super::Sign;
use crate::{
    core::Time,
    spec::{
        Sensor, Spec,
        sa_bsn::{Ranges, Vitals},
    },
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
    sensor: Sensor,
    ranges: Ranges,
    /// From each zone to each.
    made: Vec<Vec<bool>>,
    /// Where steering holds the vital.
    held: Option<Sign>,
}

impl Steering {
    pub fn new(spec: &Spec, vitals: &Vitals, hold: Time) -> Self {
        let vitals = spec.vitals.values().zip(vitals.values()).map(|(sensor, vital)| Moves {
            sensor: sensor.clone(),
            ranges: vital.ranges,
            made: vec![vec![!vital.enabled; sensor.zones.len()]; sensor.zones.len()],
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
                let value =
                    vital.next(vital.zone(*sign)).map(|to| vital.sensor.zones[to].values[0]);
                vital.held = value.map(|value| Sign::at(vital.ranges.state_of(value), value));
            }
            self.next_move = now + self.hold;
        }
    }

    pub(super) fn held(&self, vital: usize) -> Option<Sign> {
        self.vitals[vital].held
    }

    pub(super) fn note(&mut self, vital: usize, from: Sign, to: Sign) {
        let moves = &mut self.vitals[vital];
        let (from, to) = (moves.zone(from), moves.zone(to));
        moves.made[from][to] = true;
    }
}

impl Moves {
    fn zone(&self, sign: Sign) -> usize {
        self.sensor.zone_of(sign.values.at(0.5))
    }

    /// A new move if there is one, to where most are left to make.
    fn next(&self, from: usize) -> Option<usize> {
        let others = |from| (0..self.made.len()).filter(move |&to| to != from);
        let is_new = |from: usize, to: usize| !self.made[from][to];
        let worth =
            |&to: &usize| (is_new(from, to), others(to).filter(|&it| is_new(to, it)).count());
        others(from).max_by_key(worth).filter(|to| worth(to) != (false, 0))
    }
}
