//! Checks one sensor's readings against the values that the patient gave it.

use std::collections::VecDeque;

use super::{Check, EvidenceLog, Tolerances, sensor::uncovered};
use crate::{
    core::{SensorSet, Time},
    spec::sa_bsn::Ranges,
};

/// How many different values are remembered, to recognise a late one.
const HISTORY: usize = 256;
/// A bias is judged over this many readings. An unbiased sensor then has far fewer than half of
/// them beyond the tolerance on either side.
const BIAS_READINGS: u32 = 600;

const WARM_UP: Time = Time::from_secs(30);

pub struct AnswerWatch {
    sensor: usize,
    name: String,
    ranges: Ranges,
    /// Errors are shares of the value, but of no less than this, or none would do for a zero.
    least_size: f64,
    /// Values that no reading has followed yet, and readings that no value explains yet. On a live
    /// link either can be seen first.
    given: VecDeque<(Time, f64)>,
    sent: VecDeque<(Time, f64)>,
    /// Each value with the last time at which it was given.
    history: VecDeque<(Time, f64)>,
    /// A sensor may need a few values before its first reading, but not for ever.
    warm_at: Time,
    /// Readings, and those too low and too high.
    errors: [u32; 3],
    /// Whether the tester makes its calls fail.
    pub unanswered: bool,
}

impl AnswerWatch {
    pub fn new(sensor: usize, name: &str, ranges: Ranges) -> Self {
        let [given, sent, history] = Default::default();
        Self {
            sensor,
            name: name.into(),
            ranges,
            least_size: ranges.scale().width() / 100.0,
            given,
            sent,
            history,
            warm_at: WARM_UP,
            errors: [0; 3],
            unanswered: false,
        }
    }

    #[inline]
    pub fn give(&mut self, value: f64, tolerances: &Tolerances, log: &mut EvidenceLog) {
        match self.history.back_mut() {
            Some(last) if last.1 == value => last.0 = log.now,
            _ => {
                if self.history.len() == HISTORY {
                    self.history.pop_front();
                }
                self.history.push_back((log.now, value));
            }
        }
        match self.sent.pop_front_if(|&mut (_, sent)| {
            (sent - value).abs() <= tolerances.value * value.abs().max(self.least_size)
        }) {
            Some((_, sent)) => self.compare(value, sent, false, tolerances, log),
            None => self.given.push_back((log.now, value)),
        }
    }

    #[inline]
    pub fn send(&mut self, value: f64, tolerances: &Tolerances, log: &mut EvidenceLog) {
        if log.now < self.warm_at {
            self.given.drain(..self.given.len().saturating_sub(1));
            self.warm_at = log.now;
        }
        // Only in simulated time do a call and its reading share an instant.
        if let Some((_, given)) = self.given.pop_back_if(|(time, _)| *time == log.now) {
            return self.compare(given, value, true, tolerances, log);
        }
        let distance = |&position: &usize| (self.given[position].1 - value).abs().to_bits();
        // With no answer to get wrong, a far reading is not that of an earlier, lost value.
        let may_explain = |&position: &usize| {
            let fault = || self.fault_of(self.given[position].1, value, tolerances);
            !self.unanswered || fault() != Some(Check::Value)
        };
        let nearest = (0..self.given.len()).min_by_key(distance).filter(may_explain);
        match nearest.and_then(|position| self.given.remove(position)) {
            Some((_, given)) => self.compare(given, value, false, tolerances, log),
            None => self.sent.push_back((log.now, value)),
        }
    }

    #[inline]
    fn compare(
        &mut self,
        given: f64,
        sent: f64,
        certain: bool,
        tolerances: &Tolerances,
        log: &mut EvidenceLog,
    ) {
        let margin = tolerances.bias * given.abs().max(self.least_size);
        let [readings, low, high] = &mut self.errors;
        (*readings, *low, *high) = (
            *readings + 1,
            *low + u32::from(sent < given - margin),
            *high + u32::from(sent > given + margin),
        );
        if *readings == BIAS_READINGS {
            let [_, low, high] = std::mem::take(&mut self.errors);
            if 2 * low.max(high) > BIAS_READINGS {
                log.flag_values(Check::Bias, self.sensor, [given; 2], || {
                    format!(
                        "of {BIAS_READINGS} readings of {}, {low} are too low and {high} too high",
                        self.name
                    )
                });
            }
        }
        if sent != given
            && let Some(check) = self.fault_of(given, sent, tolerances)
        {
            self.explain(check, given, sent, certain, tolerances, log);
        }
    }

    fn fault_of(&self, given: f64, sent: f64, tolerances: &Tolerances) -> Option<Check> {
        let (error, label) = ((sent - given).abs() / given.abs().max(self.least_size), |value| {
            self.ranges.state_of(value).label()
        });
        if error > tolerances.value {
            Some(Check::Value)
        } else {
            (error > tolerances.noise && label(given) != label(sent)).then_some(Check::Accuracy)
        }
    }

    /// The reading may belong to another value than the one that it was paired with.
    #[cold]
    fn explain(
        &self,
        check: Check,
        given: f64,
        sent: f64,
        certain: bool,
        tolerances: &Tolerances,
        log: &mut EvidenceLog,
    ) {
        let is_recent = |time: Time| log.now - time <= tolerances.latency;
        let others = self.history.iter().rev().take_while(|(time, _)| !certain && is_recent(*time));
        // The least that any of them would make it.
        let faults = others.map(|&(_, other)| self.fault_of(other, sent, tolerances));
        let Some(check) =
            faults.into_iter().try_fold(check, |least, fault| Some(least.max(fault?)))
        else {
            return;
        };
        let (check, before) = match self.history.iter().rfind(|&&(_, other)| other == sent) {
            Some(&(time, _)) if is_recent(time) => return,
            Some(_) => (Check::Late, sent),
            None => (check, self.history.iter().rev().nth(1).map_or(given, |it| it.1)),
        };
        log.flag_values(check, self.sensor, [before, given], || {
            format!("{} {given:.2} is sent as {sent:.2}", self.name)
        });
    }

    /// Gives up on what has waited too long for its counterpart.
    pub fn expire(&mut self, tolerances: &Tolerances, log: &mut EvidenceLog) {
        let (name, due) = (&self.name, log.now - tolerances.latency);
        while let Some((time, value)) = self.given.pop_front_if(|(time, _)| *time < due) {
            if time > self.warm_at {
                let check = uncovered(&self.ranges, value).unwrap_or(Check::Lost);
                log.flag_values(check, self.sensor, [value; 2], || {
                    format!("{name} {value:.3} is not sent")
                });
            }
        }
        while let Some((time, value)) = self.sent.pop_front_if(|(time, _)| *time < due) {
            // Its call may have come before the session, or a link may have repeated or held it.
            let mut candidates = self.history.iter().rev().take(8);
            let known =
                candidates.any(|it| self.fault_of(it.1, value, tolerances) != Some(Check::Value));
            if time > tolerances.latency && !known && self.history.iter().all(|it| it.1 != value) {
                log.flag(Check::Invented, SensorSet::only(self.sensor), || {
                    format!("{name} {value:.2}")
                });
            }
        }
    }

    /// Forgets the open values and readings, which an injected fault explains.
    pub fn excuse(&mut self) {
        self.given.clear();
        self.errors = [0; 3];
    }
}
