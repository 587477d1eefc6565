//! Judges the hub against what the patient really was.

use serde::Serialize;

use super::{Book, Check};
use crate::{
    core::{SensorSet, Time},
    spec::sa_bsn::Level,
};

/// An alarm is a level of critical or above.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Alarms {
    /// Stretches in which the sensors that were on should have caused an alarm.
    pub due: u64,
    pub raised: u64,
    /// Stretches, not outcomes, in which the hub was wrong beyond the allowance for delay.
    pub missed: u64,
    pub false_alarms: u64,
    /// From the start of a stretch to its alarm.
    pub mean_seconds: Option<f64>,
    pub longest_seconds: Option<f64>,
    /// Summed over the vitals: the time with a sensor off or silent.
    pub unwatched_seconds: f64,
}

#[derive(Default)]
pub struct AlarmWatch {
    pub alarms: Alarms,
    expected: Option<Level>,
    /// Since when the patient and the sensors have been as they are.
    since: Time,
    awaited_since: Option<Time>,
    counted: bool,
}

impl AlarmWatch {
    /// None if no sensor is on.
    pub fn expect(&mut self, now: Time, level: Option<Level>) {
        let alarming = |level: Option<Level>| level >= Some(Level::Critical);
        if alarming(level) != alarming(self.expected) {
            self.awaited_since = alarming(level).then_some(now);
            self.alarms.due += u64::from(alarming(level));
            self.counted = false;
        }
        (self.expected, self.since) = (level, now);
    }

    /// Returns the expected level, if the hub has had its time and is too far from it.
    #[inline]
    pub fn disagreement(
        &mut self,
        now: Time,
        actual: Level,
        tolerance: usize,
        delay: Time,
    ) -> Option<Level> {
        if actual >= Level::Critical
            && let Some(since) = self.awaited_since.take()
        {
            let Alarms { raised, mean_seconds, longest_seconds, .. } = &mut self.alarms;
            let (seconds, mean) = ((now - since).secs(), mean_seconds.unwrap_or(0.0));
            *raised += 1;
            *mean_seconds = Some(mean + (seconds - mean) / *raised as f64);
            *longest_seconds = Some(seconds.max(longest_seconds.unwrap_or(0.0)));
        }
        let expected = self.expected?;
        let far = (actual as usize).abs_diff(expected as usize) > tolerance;
        (far && (actual >= Level::Critical) != (expected >= Level::Critical)
            && now - self.since > delay)
            .then_some(expected)
    }

    pub fn flag(
        &mut self,
        expected: Level,
        actual: Level,
        book: &mut Book,
        patient: impl FnOnce() -> String,
    ) {
        let (check, stretches) = if expected > actual {
            (Check::MissedAlarm, &mut self.alarms.missed)
        } else {
            (Check::FalseAlarm, &mut self.alarms.false_alarms)
        };
        *stretches += u64::from(!std::mem::replace(&mut self.counted, true));
        book.flag(check, SensorSet::EMPTY, || {
            format!("{actual} where {expected} is due, with {}", patient())
        });
    }
}
