//! Checks that the BSN is there, once, and speaks as configured.

use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use r2r::qos::ReliabilityPolicy;

use super::{
    CLOCK,
    peer::{Peer, lossless},
    topics::Topics,
};
use crate::{
    config::Attach,
    link::wire::codec::{Codec, Topic},
};

#[derive(Default)]
pub struct Graph {
    /// The identity of the hub's publisher.
    hub: Option<Vec<u8>>,
    best_effort: bool,
    /// Since when some node has waited for a clock that nobody publishes.
    starved_since: Option<Instant>,
}

impl Graph {
    /// What must still appear before a session can begin.
    pub fn lacks(&mut self, peer: &mut Peer, topics: &Topics) -> Result<Option<String>> {
        self.hub = look(peer, &topics.codec)?;
        let topic = peer.resolve(topics.codec.address(Topic::Outcome).0)?;
        let hubs = peer.node.get_publishers_info_by_topic(&topic, false)?;
        let best_effort =
            hubs.iter().any(|it| it.qos_profile.reliability == ReliabilityPolicy::BestEffort);
        // An outcome that is lost is only a case less.
        if best_effort && !std::mem::replace(&mut self.best_effort, true) {
            topics.subscribe_with(peer, Topic::Outcome, lossless().best_effort())?;
        }
        if !peer.session.link.use_sim_time
            && peer.node.get_topic_names_and_types()?.contains_key(CLOCK)
            && !peer.has_publisher(CLOCK)?
        {
            let since = self.starved_since.get_or_insert_with(Instant::now);
            ensure!(
                since.elapsed() < Duration::from_secs(3),
                "a node is in simulated time and waits for {CLOCK}; add --use-sim-time, \
                 or start it without `use_sim_time`"
            );
            return Ok(Some(format!("a publisher of {CLOCK}")));
        }
        Ok(self.hub.is_none().then(|| format!("a BSN that publishes on {topic}")))
    }

    /// Fails if the BSN is no longer the one that the session began with.
    pub fn check(&self, peer: &Peer, codec: &Codec) -> Result<()> {
        let topic = codec.address(Topic::Outcome).0;
        match look(peer, codec)? {
            None => bail!("the BSN vanished: nothing publishes on {topic} any more"),
            hub if hub != self.hub => bail!("the BSN restarted: {topic} has a new publisher"),
            _ => Ok(()),
        }
    }
}

fn look(peer: &Peer, codec: &Codec) -> Result<Option<Vec<u8>>> {
    let mut hub = None;
    for topic in codec.topics() {
        let (name, expected) = codec.address(topic);
        let name = peer.resolve(name)?;
        let publishers = peer.node.get_publishers_info_by_topic(&name, false)?;
        for publisher in &publishers {
            let (node, found) = (&publisher.node_name, &publisher.topic_type);
            ensure!(
                found == expected,
                "{node} publishes {found} on {name}, where {expected} is configured"
            );
            ensure!(
                topic == Topic::Outcome
                    || publisher.qos_profile.reliability != ReliabilityPolicy::BestEffort,
                "{node} publishes on {name} with best-effort QoS, which loses messages unseen; make it reliable"
            );
        }
        match topic {
            Topic::Reading(_) if peer.session.attach() == Attach::Sensors => ensure!(
                publishers.len() <= 1,
                "the BSN's own sensor also publishes on {name}; stop it, or attach as the patient"
            ),
            Topic::Outcome => {
                ensure!(
                    publishers.len() <= 1,
                    "a second hub publishes on {name}, or the first restarted"
                );
                hub = publishers.first().map(|publisher| publisher.endpoint_gid.to_vec());
            }
            _ => {}
        }
    }
    Ok(hub)
}
