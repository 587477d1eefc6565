//! Follows whether one sensor is sending, and whether the hub has what it sent.

use std::collections::VecDeque;

use super::{Check, EvidenceLog, Tolerances};
use crate::core::{Input, SensorSet, Time};

/// Risks that differ by less are the same one, stored in fewer digits.
const ROUNDING: f64 = 1e-3;

pub struct Presence {
    sensor: usize,
    name: String,
    pub off: bool,
    pub heard: Option<Time>,
    pub silent: bool,
    /// Since when it has been off, and free to recharge.
    off_since: Option<Time>,
    is_drained: bool,
    /// Its messages may be passing unseen.
    is_unseen: bool,
    /// And so it may be on or off.
    pub is_vague: bool,
    /// Whether its last reading had a flat battery, and no event has followed.
    flat: bool,
    first_heard: Time,
    /// When its session began, which may follow another.
    began: Option<Time>,
    /// The risks of its recent readings, each with the time at which it was first sent.
    risks: VecDeque<(Time, f64)>,
    /// An input of the hub that no reading explains, unless that reading is yet to be seen.
    suspect: Option<(Time, f64)>,
}

impl Presence {
    pub fn new(sensor: usize, name: &str) -> Self {
        let (name, risks) = (name.into(), VecDeque::new());
        Self {
            sensor,
            name,
            off: false,
            heard: None,
            silent: false,
            off_since: None,
            is_drained: false,
            is_unseen: false,
            is_vague: false,
            flat: false,
            first_heard: Time::NEVER,
            began: None,
            risks,
            suspect: None,
        }
    }

    pub fn is_on(&self) -> bool {
        !self.off && !self.silent && self.heard.is_some()
    }

    pub fn switch(&mut self, now: Time, on: bool) {
        (self.off, self.flat, self.is_vague) = (!on, false, false);
        self.heard = self.heard.map(|_| now);
        self.off_since = (!on).then_some(self.off_since.unwrap_or(now));
    }

    /// The tester begins or ends keeping its battery flat.
    pub fn drain(&mut self, now: Time, is_drained: bool) {
        (self.is_drained, self.off_since) = (is_drained, self.off_since.map(|_| now));
    }

    pub fn lose_sight(&mut self) {
        (self.is_unseen, self.suspect, self.first_heard) = (true, None, Time::NEVER);
        (self.is_vague, self.off_since) = (true, None);
    }

    #[inline]
    pub fn hear(
        &mut self,
        input: Input,
        excused: bool,
        tolerances: &Tolerances,
        log: &mut EvidenceLog,
    ) {
        let flat = input.battery < tolerances.flat_battery;
        if std::mem::replace(&mut self.flat, flat && !excused) && !flat && !excused {
            log.flag(Check::Unannounced, SensorSet::only(self.sensor), || {
                format!("{} ran flat, and came back at {:.0} %", self.name, input.battery)
            });
        }
        (self.is_unseen, self.is_vague) = (false, false);
        (self.heard, self.silent, self.first_heard) =
            (Some(log.now), false, self.first_heard.min(log.now));
        if self.risks.back().is_none_or(|last| last.1 != input.risk) {
            self.risks.push_back((log.now, input.risk));
        }
        self.suspect = self.suspect.filter(|&(_, risk)| (risk - input.risk).abs() > ROUNDING);
    }

    #[inline]
    pub fn see_fused(&mut self, now: Time, risk: f64, tolerances: &Tolerances) {
        let known = self.suspect.is_some()
            || self.risks.iter().rev().any(|it| (it.1 - risk).abs() <= ROUNDING);
        // A hub may well not keep a risk that is off the scale, or that of a sensor which is off.
        let valid = || self.risks.iter().all(|it| (0.0..=100.0).contains(&it.1));
        if !known && self.is_on() && now > self.first_heard + tolerances.latency && valid() {
            self.suspect = Some((now, risk));
        }
    }

    /// `excused` says that an injected fault explains a silence.
    pub fn expire(
        &mut self,
        silence: Time,
        excused: bool,
        tolerances: &Tolerances,
        log: &mut EvidenceLog,
    ) {
        let (sensors, name, due) =
            (SensorSet::only(self.sensor), &self.name, log.now - tolerances.latency);
        while self.risks.get(1).is_some_and(|next| next.0 < due) {
            self.risks.pop_front();
        }
        if let Some((_, risk)) = self.suspect.take_if(|(time, _)| *time < due) {
            let latest = self.risks.back().map_or(f64::NAN, |it| it.1);
            log.flag(Check::OldInput, sensors, || {
                format!("the risk {risk:.1} of {name}, while {latest:.1} is sent")
            });
        }
        // Every sensor is expected from the start.
        let since = self.heard.unwrap_or(*self.began.get_or_insert(log.now));
        let silent = !self.off && !self.is_unseen && log.now - since >= silence;
        if silent && !std::mem::replace(&mut self.silent, true) && !excused {
            log.flag(Check::Silence, sensors, || match self.heard {
                Some(_) => format!("{name} sent nothing for {silence}"),
                None => format!("{name} had sent nothing after {silence}"),
            });
        }
        if excused || self.is_drained {
            self.off_since = self.off_since.map(|_| log.now);
        }
        if self.off_since.take_if(|since| log.now - *since > tolerances.recharge).is_some() {
            log.flag(Check::Silence, sensors, || {
                format!("{name} has been off for {}", tolerances.recharge)
            });
        }
    }
}
