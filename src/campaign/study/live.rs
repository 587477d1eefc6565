//! A session of a study against a live BSN.

use anyhow::Result;
use serde_json::json;

use super::{Finished, Trial};
use crate::{
    config::Layers,
    core::{Observation, Observer},
    exit::CouldNotTest,
    link::{child, claim::Port, recording},
    run::{self, Folder},
};

/// In a process of its own, with a ROS domain or a master of its own. None if it could not test.
pub fn play(
    trial: &Trial,
    scenarios: &[Layers],
    start: &String,
    folder: &Folder,
) -> Result<Option<Finished>> {
    let (session, port) = (trial.session(), Port::take()?);
    let scenario =
        scenarios.iter().find(|it| it.session().name == session.name).unwrap_or(&scenarios[0]);
    let master = session.link.master.clone().unwrap_or(format!("http://127.0.0.1:{}", port.number));
    let own = json!({
        "seed": session.seed,
        "baseline": session.baseline,
        "profile": session.profile,
        "link": { "master": master },
    });
    // What an earlier attempt left may tell why it failed.
    let mut attempts = (1..)
        .map(|attempt| folder.path.join("sessions").join(format!("{}.{attempt}", trial.name())));
    let out = attempts.find(|it| !it.exists()).unwrap_or_default();
    let played = match child::play_apart(&scenario.clone().set(own)?, Some(start), &out) {
        Err(error) if error.is::<CouldNotTest>() => {
            tracing::warn!("{error}");
            return Ok(None);
        }
        played => played?,
    };
    let (mut judge, mut adapter) =
        (run::judge(&session, session.settling()), run::adapter(&session));
    let mut within = |now, observation: &Observation| {
        if now < session.duration {
            judge.observe(now, observation)
        } else {
            judge.watchdog.observe(now, observation)
        }
    };
    let about = recording::read(&out, &session, &mut adapter.before(&mut within))?;
    // A session with no case, as one of S3 may be, has still done its part.
    if !about.ending.is_some_and(|it| it.is_sound() && !it.interrupted) || judge.tally.outcomes == 0
    {
        tracing::warn!("{}: {}", out.display(), played.reason);
        return Ok(None);
    }
    judge.close(session.duration, &mut None);
    Ok(Some(Finished::new(&session, judge)))
}
