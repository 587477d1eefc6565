//! Tells a change of a simulated BSN from its luck, which another seed changes too.

use anyhow::Result;
use serde_json::json;

use crate::{
    config::{Layers, Session, digest},
    run::{self, finding},
};

/// Plays the seed in which the known findings were counted, before a session with another.
///
/// If that shows something new, it becomes the session. If the BSN sends just what it sent then, it
/// is the known one, and what the other seed finds is not new.
pub fn controlled(layers: &Layers) -> Result<Layers> {
    let session = layers.session();

    let counted = session.accept_counted_in.as_ref().filter(|it| {
        session.is_erratic()
            && session.knows_scenes()
            && session.finding.is_none()
            && it.answers.is_some()
            && it.seed != session.seed
            && it.stimulus == session.stimulus()
    });
    let Some(counted) = counted else { return Ok(layers.clone()) };
    let known = Session { seed: counted.seed, ..session.clone() };
    let (judge, _) = run::judged(&known, &run::model(session)?, |_| false)?;
    if finding::findings(&known, &judge).iter().any(|it| it.fails) {
        tracing::info!(
            "the seed {} of the known findings shows new ones, so it is played",
            known.seed.0
        );
        return layers.clone().set(json!({ "seed": known.seed }));
    }
    let is_unchanged = judge.log.census.map(|it| digest(it.digest)) == counted.answers;
    Ok(layers.clone().with_unwritten(|it| it.is_unchanged = is_unchanged))
}
