//! Checks that the BSN is there, once, and speaks as configured.

use anyhow::{Result, bail, ensure};
use r2r::qos::ReliabilityPolicy;

use super::peer::Peer;
use crate::{
    config::Attach,
    link::wire::codec::{Codec, Topic},
};

#[derive(Default)]
pub struct Graph {
    /// The identity of the hub's publisher.
    hub: Option<Vec<u8>>,
}

impl Graph {
    /// What must still appear before a session can begin.
    pub fn lacks(&mut self, peer: &Peer, codec: &Codec) -> Result<Option<String>> {
        self.hub = look(peer, codec)?;
        let topic = codec.address(Topic::Outcome).0;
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
        let publishers = peer.node.get_publishers_info_by_topic(name, false)?;
        for publisher in &publishers {
            let (node, found) = (&publisher.node_name, &publisher.topic_type);
            ensure!(
                found == expected,
                "{node} publishes {found} on {name}, where {expected} is configured"
            );
            ensure!(
                publisher.qos_profile.reliability != ReliabilityPolicy::BestEffort,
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
