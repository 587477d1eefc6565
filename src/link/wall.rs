//! When a session in wall time is over.

use anyhow::{Result, ensure};

use crate::{
    domain::{Observation, Time},
    report::Recorder,
    session::{Attach, Session},
};

/// Records a live session up to its end, and then gives the hub the last word: a hub that died
/// just before the end must not pass.
pub struct Overtime {
    end: Time,
    patience: Time,
    /// Only the tester's own sensors are known to be alive while they are silent.
    own_sensors: bool,
    last_heard: Time,
    last_outcome: Option<Time>,
}

impl Overtime {
    pub fn new(session: &Session) -> Self {
        Self {
            end: session.duration,
            patience: session.test.patience,
            own_sensors: session.attach() == Attach::Sensors,
            last_heard: Time::ZERO,
            last_outcome: None,
        }
    }

    /// Passes on what lies within the session. Of the rest only the watchdog hears.
    pub fn admit(&mut self, now: Time, observation: &Observation, recorder: &mut Recorder) -> bool {
        if let Observation::Outcome(_) | Observation::Reading { .. } = observation {
            self.last_heard = now;
        }
        if let Observation::Outcome(_) = observation {
            self.last_outcome = Some(now);
        }
        if now >= self.end {
            recorder.judge.watchdog.observe(now, observation);
        }
        now < self.end
    }

    pub fn is_over(&self, now: Time, recorder: &Recorder) -> Result<bool> {
        let (watchdog, quiet) = (&recorder.judge.watchdog, now - self.last_heard > self.patience);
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
