//! The settings of a test of a loop.

use std::path::Path;

use anyhow::{Result, ensure};
use itertools::Itertools;
use serde_json::json;

use crate::{
    config::{Attach, Layers, Session},
    judge::corridor::Manner,
};

/// Lays the scenario `loop` under the user's. Its rules join that one's, since its properties of
/// the tester rest on them.
pub fn scenarios(base: Layers, spec: Option<&str>, users: Option<&str>) -> Result<Layers> {
    if let Some(name) = spec {
        let layers = base.clone().spec(Layers::spec_named(name, Path::new(""))?)?;
        ensure!(
            layers.session().spec.is_sa_bsn(),
            "the tests of a loop are for the SA-BSN and its like, and the spec {name} describes no loop"
        );
    }
    let own = base.scenario("loop")?;
    let Some(users) = users else { return Ok(own) };
    let both = own.clone().scenario(users)?;
    let rules = [&both, &own].map(|it| it.differences()["rules"].take());
    let rules = rules.iter().filter_map(|it| it.as_array()).flatten().unique().collect_vec();
    both.set(json!({ "rules": rules }))
}

/// Fails unless the session has a loop to test.
pub fn check(session: &Session) -> Result<()> {
    ensure!(
        session.attach() != Attach::Sensors,
        "attach: with the tester's own sensors, a BSN has no loop to test"
    );
    Ok(())
}

pub fn warn_of_long_properties(session: &Session) {
    for (name, property) in &session.mape.properties {
        if matches!(property.holds, Manner::RestoredWithin(it) if it >= session.duration) {
            tracing::warn!("the property `{name}` cannot fail in {}", session.duration);
        }
    }
}
