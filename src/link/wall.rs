//! When a session in wall time begins and ends.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use crate::{
    config::{Attach, Session},
    core::{Observation, Observer, Time},
    judge::Watchdog,
};

/// Waits for what a session lacks. Each new lack gets the whole time, since a BSN that comes up
/// part by part is making progress.
pub struct Waiting {
    limit: Time,
    since: Instant,
    lacks: Vec<String>,
    told: bool,
}

impl Waiting {
    const QUIETLY: Duration = Duration::from_secs(3);

    pub fn new(session: &Session) -> Self {
        Self { limit: session.link.wait, since: Instant::now(), lacks: Vec::new(), told: false }
    }

    pub fn still(&mut self, lack: &str) -> Result<()> {
        if !self.lacks.iter().any(|known| known == lack) {
            self.lacks.push(lack.into());
            (self.since, self.told) = (Instant::now(), false);
        }
        ensure!(
            self.since.elapsed() < self.limit.into(),
            "waited {} in vain for {lack}",
            self.limit
        );
        if self.since.elapsed() > Self::QUIETLY && !std::mem::replace(&mut self.told, true) {
            tracing::info!("waiting for {lack}");
        }
        Ok(())
    }
}

/// Gives the hub the last word: one that died just before the end must not pass.
pub struct Overtime {
    end: Time,
    patience: Time,
    /// Only the tester's own sensors are known to be alive while they are silent.
    own_sensors: bool,
    last_heard: Time,
    max_rate: u64,
    /// The start of the latest second, and the messages since.
    second: (Time, u64),
    flooded: bool,
    last_outcome: Option<Time>,
}

impl Overtime {
    pub fn new(session: &Session) -> Self {
        Self {
            end: session.duration,
            patience: session.test.patience,
            own_sensors: session.attach() == Attach::Sensors,
            last_heard: Time::ZERO,
            max_rate: session.link.max_rate,
            second: (Time::ZERO, 0),
            flooded: false,
            last_outcome: None,
        }
    }

    pub fn is_over(&self, now: Time, watchdog: &Watchdog) -> Result<bool> {
        ensure!(
            !self.flooded,
            "the BSN sends more than `link.max_rate`, {} messages a second",
            self.max_rate
        );
        let quiet = now - self.last_heard > self.patience;
        ensure!(
            self.own_sensors || !quiet,
            "neither the sensors nor the hub sent anything for {}",
            self.patience
        );
        let answered = self.last_outcome.is_none_or(|last| last >= self.end);
        let owes_nothing = self.own_sensors && !watchdog.waiting();
        Ok(watchdog.overdue() || now >= self.end && (answered || owes_nothing))
    }
}

impl Observer for Overtime {
    fn observe(&mut self, now: Time, observation: &Observation) {
        let (start, count) = self.second;
        self.second = if now < start + Time::from_secs(1) { (start, count + 1) } else { (now, 1) };
        self.flooded |= self.second.1 > self.max_rate;
        match observation {
            Observation::Outcome(_) => (self.last_heard, self.last_outcome) = (now, Some(now)),
            Observation::Reading { .. } => self.last_heard = now,
            _ => {}
        }
    }
}
