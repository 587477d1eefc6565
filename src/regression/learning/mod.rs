//! Trains a learned oracle on a trusted version of a BSN, and measures how good it is.

pub mod evaluation;
pub mod recorded;
mod training;

use anyhow::Result;
use indicatif::ProgressBar;
use rayon::prelude::*;

pub use self::training::train;
use crate::{
    config::Session,
    core::{Observation, Seed, Time},
    judge::learned::{Meter, Oracle, Window},
    records::Model,
    run::Simulation,
};

pub fn meter(session: &Session) -> Meter {
    Meter::new(session.measured(), Oracle::FORMAT, session.learned.window, Time::ZERO)
}

/// The windows of a simulated session.
fn simulate(session: &Session, model: &Model) -> Result<Vec<Window>> {
    let mut meter = meter(session);
    let mut observer = |now, it: &Observation| meter.observe(now, it);
    Simulation::new(session, model)?.play(session.duration, &mut observer, |_, _| Ok(true))?;
    meter.advance(session.duration);
    Ok(meter.windows.into())
}

/// So many sessions like this one, with patients of these profiles.
pub fn simulate_training(
    base: &Session,
    model: &Model,
    sessions: u64,
    profiles: &[String],
    progress: &ProgressBar,
) -> Result<Vec<Vec<Window>>> {
    let session = |number| vary(base, base.seed.named("training").numbered(number), profiles);
    let windows = |number| simulate(&session(number), model).inspect(|_| progress.inc(1));
    (0..sessions).into_par_iter().map(windows).collect()
}

/// A session like this with a seed of its own, and as many profiles as it has, drawn from those.
fn vary(base: &Session, seed: Seed, profiles: &[String]) -> Session {
    let draw = |number| {
        profiles[(seed.named("profile").numbered(number).unit() * profiles.len() as f64) as usize]
            .clone()
    };
    Session { seed, profile: (0..base.profile.len() as u64).map(draw).collect(), ..base.clone() }
}

/// The profiles of a session for which its model has patients.
pub fn known_profiles(session: &Session, model: &Model) -> Vec<String> {
    let known = |name: &&String| model.profile(name).is_ok();
    session.profiles.keys().filter(known).cloned().collect()
}
