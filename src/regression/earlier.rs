//! The answers of a finished session, for a later one to be held against.

use std::{path::Path, sync::Arc};

use anyhow::{Context, Result, ensure};

use crate::{
    config::{Attach, Layers, Session},
    judge::versions::Trace,
    link::recording,
    run::{self, Folder, Simulation, writer},
    text,
};

/// A finished session.
pub struct Earlier {
    pub session: Session,
    pub trace: Trace,
}

impl Earlier {
    /// A simulated session that has no recording is played again.
    pub fn read(results: &Path) -> Result<Self> {
        ensure!(
            results.join(Folder::SUMMARY).exists(),
            "it is not the results of a finished session"
        );
        let session = Layers::default().yaml(&text::read(&results.join(Folder::CONFIG))?)?;
        let session = session.session().clone();
        ensure!(
            session.attach() != Attach::Listen,
            "that session only listened, so it has no stimulus to play"
        );
        let mut trace = Trace::new(&session.spec, session.beds(), session.duration);
        let ending = if results.join(writer::FILE).exists() {
            recording::read(results, &session, &mut trace)?.ending.unwrap_or_default()
        } else {
            ensure!(session.target.is_simulated(), "it has no {}", writer::FILE);
            let simulation = Simulation::new(&session, &run::model(&session)?)?;
            simulation.play(session.duration, &mut trace, |trace, _| Ok(!trace.is_full()))?
        };
        ensure!(
            trace.is_full() || ending.is_sound() && ending.reached >= session.duration,
            "that session was not played to its end, or lost messages"
        );
        Ok(Self { session, trace })
    }

    /// Fails unless a session puts the same to its BSN, or the first part of that.
    pub fn check(&self, later: &Session) -> Result<()> {
        let earlier = &self.session;
        let whole = Session {
            duration: later.duration.max(earlier.duration),
            profile_every: Some(later.profile_every()),
            ..later.clone()
        };
        ensure!(later.seed == earlier.seed, "that session had the seed {}", earlier.seed.0);
        ensure!(
            whole.stimulus() == earlier.stimulus() && later.vitals.keys().eq(earlier.vitals.keys()),
            "that session played another stimulus; leave out the options that choose one"
        );
        ensure!(
            later.attach() == Attach::Sensors
                || later.target.is_simulated() && earlier.target.is_simulated(),
            "a live BSN's own sensors never send the same twice; attach as the sensors, or train an oracle"
        );
        Ok(())
    }
}

/// Gives a session the answers that its setting `against` names.
pub fn with_earlier(layers: &Layers) -> Result<Layers> {
    let Some(results) = &layers.session().against else { return Ok(layers.clone()) };
    let read = || {
        let earlier = Earlier::read(results)?;
        earlier.check(layers.session())?;
        anyhow::Ok(earlier)
    };
    let Earlier { session, trace } =
        read().with_context(|| format!("against: {}", results.display()))?;
    let was_simulated = session.target.is_simulated();
    Ok(layers.clone().with_unwritten(|it| it.earlier = Some((Arc::new(trace), was_simulated))))
}

/// A sentence for each way in which the second of two finished sessions differs from the first.
pub fn differences(results: [&Path; 2]) -> Result<Vec<String>> {
    let (earlier, later) = (Earlier::read(results[0])?, Earlier::read(results[1])?);
    earlier.check(&later.session)?;
    let earlier = (Arc::new(earlier.trace), earlier.session.target.is_simulated());
    let versions = run::versions(&later.session, earlier, later.trace);
    let smallest = versions.smallest(later.session.duration).map_err(anyhow::Error::msg)?;
    Ok(smallest.into_iter().map(|(it, _)| it.sentence).collect())
}
