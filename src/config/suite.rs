//! Makes a session play a suite.

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::{Attach, Session};
use crate::{
    core::Time,
    stimulus::{
        patient::{Itinerary, Kind},
        suite::Terms,
    },
};

impl Session {
    pub fn terms(&self) -> Terms<'_> {
        Terms { spec: &self.spec, settings: &self.suite, probe: self.probe() }
    }

    /// The settings that make a session play an itinerary, and test all of it.
    pub fn layer_for(&self, tour: &Itinerary) -> Result<Value> {
        ensure!(self.attach() != Attach::Listen, "a tester that only listens cannot play a suite");
        Ok(json!({
            "duration": tour.end,
            "patient": { "kind": Kind::Script, "script": tour.rows, "probe": { "from": null } },
            "faults": self.faults.iter().chain(&tour.faults).collect::<Vec<_>>(),
            "test": { "pause": 0, "thorough": false },
        }))
    }

    /// A session that plays an itinerary. Far quicker than [`layer_for`](Self::layer_for), but with no document.
    pub fn playing(&self, tour: Itinerary) -> Self {
        let mut session = self.clone();
        (session.duration, session.profile_every, session.test.pause) =
            (tour.end, None, Time::ZERO);
        (session.patient.kind, session.patient.probe.from) = (Kind::Script, None);
        session.patient.script = tour.rows;
        session.faults.extend(tour.faults);
        session
    }
}
