use std::{ops::ControlFlow, path::Path};

use anyhow::{Result, ensure};
use indicatif::ProgressBar;

use crate::{
    config::Session,
    core::{Component, Observation, SensorSet, Time},
    spec::sa_bsn::Labels,
};

/// Long enough for every sensor of a real BSN to have come up.
const OUTCOMES: usize = 5000;

/// What the beginning of someone else's recording shows, and so what a test can ask of it.
#[derive(Default)]
pub struct Survey {
    windowed: bool,
    readings: bool,
    events: bool,
    labelled: SensorSet,
}

impl Survey {
    pub fn of(path: &Path, session: &Session) -> Result<Self> {
        let (mut survey, mut outcomes) = (Self::default(), 0);
        let about =
            super::play(path, session, &ProgressBar::hidden(), |_, observation: &Observation| {
                match observation {
                    Observation::Reading { .. } => survey.readings = true,
                    Observation::Switch { component: Component::Sensor(_), .. } => {
                        survey.events = true
                    }
                    Observation::Outcome(outcome) => {
                        survey.labelled = survey.labelled | Labels::of(&outcome.fused).known();
                        outcomes += 1;
                    }
                    Observation::Loop(_) if session.mape.watch.is_some() => {
                        outcomes = outcomes.max(1)
                    }
                    _ => {}
                }
                if outcomes < OUTCOMES { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
            })?;
        ensure!(
            outcomes > 0,
            "{}: found no outcome: it is neither a hub's log nor a bag with the topic {}",
            path.display(),
            session.link.outcome.topic
        );
        Ok(Self { windowed: about.windowed, ..survey })
    }

    /// Fits a session to the recording, and returns what must be assumed at its start.
    pub fn fit(&self, session: &mut Session) -> Vec<Observation> {
        if self.windowed {
            session.test.pause = Time::ZERO;
        }
        if !self.readings {
            session.test.silence = Time::NEVER;
        }
        if !self.labelled.is_empty() {
            for (sensor, vital) in session.vitals.values_mut().enumerate() {
                vital.enabled &= self.labelled.contains(sensor);
            }
        }
        let unannounced = self.labelled.iter().filter(|_| !self.readings && !self.events);
        unannounced
            .map(|sensor| Observation::Switch {
                component: Component::Sensor(sensor),
                on: true,
                rate: 0.0,
            })
            .collect()
    }
}
