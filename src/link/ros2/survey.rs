//! Reads a running graph, for a first spec.

use std::{
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use itertools::Itertools;

use super::{
    CLOCK,
    rcl::{Endpoint, Node, Side},
};
use crate::{
    core::Time,
    exit::CouldNotTest,
    interrupt,
    link::{draft::Topic, process::Started, wire::schema::Schema},
};

/// A graph that has not changed for this long is whole.
const STEADY: Duration = Duration::from_secs(2);

/// A hub is a node that both subscribes and publishes. What hubs publish are the outputs, and what
/// else they subscribe to are the inputs.
pub fn topics(wait: Time, bsn: &mut Started) -> Result<Vec<Topic>> {
    let node = Node::new("adapta").context(CouldNotTest("cannot start ROS 2".into()))?;
    let (began, mut changed, mut ends) = (Instant::now(), Instant::now(), Vec::new());
    while changed.elapsed() < STEADY && began.elapsed() < wait.into() && !interrupt::requested() {
        thread::sleep(Duration::from_millis(50));
        bsn.check().map_err(|error| CouldNotTest(error.to_string()))?;
        let now = of_hubs(node.all_endpoints()?);
        if now.is_empty() || now.len() != ends.len() {
            (changed, ends) = (Instant::now(), now);
        }
    }
    let none = format!(
        "waited {wait} in vain for a node that subscribes and publishes; {}",
        node.nearest("")?
    );
    ensure!(!ends.is_empty(), CouldNotTest(none));
    let topics = ends.iter().unique_by(|it| &it.topic).map(|end| Topic {
        name: end.topic.clone(),
        schema: Schema::installed(&end.r#type),
        is_input: Some(ends.iter().all(|it| it.topic != end.topic || it.side == Side::Subscribes)),
        is_latched: ends.iter().any(|it| it.topic == end.topic && it.is_latched()),
    });
    Ok(topics.collect())
}

fn of_hubs(mut ends: Vec<Endpoint>) -> Vec<Endpoint> {
    ends.retain(|it| {
        it.has_node() && it.topic != CLOCK && !it.topic.ends_with("/transition_event")
    });
    let is_hub = |end: &&Endpoint| ends.iter().any(|it| it.node == end.node && it.side != end.side);
    ends.iter().filter(is_hub).cloned().collect()
}
