//! Checks that the BSN is there, once, and speaks the SA-BSN's types.

use std::collections::HashSet;

use anyhow::{Context, Result, bail, ensure};

use super::{
    Wiring,
    master::{Master, Registrations},
    messages::type_of,
};
use crate::{config::Attach, link::wire::codec::Topic};

#[derive(Default)]
pub struct Graph {
    /// The hub's URI, once the BSN was complete.
    hub: Option<String>,
    /// The nodes and topics whose types are known to fit.
    checked: HashSet<(String, Topic)>,
}

impl Graph {
    /// What must still appear. Fails if the BSN is no longer the one that was complete.
    pub fn lacks(&mut self, master: &Master, wiring: &Wiring) -> Result<Option<String>> {
        let gone = || format!("the ROS master at {} went away", master.uri);
        let (publishers, subscribers) = master.state().ok().with_context(gone)?;
        let living = |registrations: &Registrations,
                      topic: &str|
         -> Result<Vec<(String, String)>> {
            let nodes =
                registrations.iter().filter(|(name, _)| name == topic).flat_map(|(_, nodes)| nodes);
            let others = nodes.filter(|&node| *node != master.caller);
            let found = others.map(|node| {
                Ok(master.living_node(node).ok().with_context(gone)?.map(|uri| (node.clone(), uri)))
            });
            found.filter_map(Result::transpose).collect()
        };

        let (mut hubs, mut outcomes, mut lack) = (Vec::new(), "", None);
        for (topic, name) in &wiring.topics {
            let nodes = living(&publishers, name)?;
            for (node, uri) in &nodes {
                self.check_type(master, (node, uri), *topic, name)?;
            }
            match *topic {
                Topic::Outcome => (hubs, outcomes) = (nodes, name),
                Topic::Reading(sensor) if wiring.attach == Attach::Sensors => {
                    if let Some((node, _)) = nodes.first() {
                        bail!("{node} also publishes on {name}; stop it, or attach as the patient");
                    }
                    if self.hub.is_none()
                        && wiring.enabled.contains(sensor)
                        && living(&subscribers, name)?.is_empty()
                    {
                        lack = Some(format!("a hub that subscribes to {name}"));
                    }
                }
                _ => {}
            }
        }
        ensure!(hubs.len() <= 1, "a second hub publishes on {outcomes}");
        match (hubs.pop().map(|(_, uri)| uri), &self.hub) {
            (None, None) => return Ok(Some(format!("a BSN that publishes on {outcomes}"))),
            (None, Some(_)) => bail!("the BSN vanished: nothing publishes on {outcomes} any more"),
            (Some(now), Some(before)) => {
                ensure!(now == *before, "the BSN restarted: {outcomes} has a new publisher")
            }
            (found, None) => self.hub = found.filter(|_| lack.is_none()),
        }
        Ok(lack)
    }

    fn check_type(
        &mut self,
        master: &Master,
        (node, uri): (&str, &str),
        topic: Topic,
        name: &str,
    ) -> Result<()> {
        if self.checked.contains(&(uri.into(), topic)) {
            return Ok(());
        }
        // A node that is too busy to answer is asked again next time.
        let Ok((r#type, md5)) = master.published_type(uri, name) else { return Ok(()) };
        let (expected, expected_md5) = type_of(topic);
        ensure!(
            md5 == expected_md5,
            "{node} publishes {type} with md5 {md5} on {name}, \
             where the SA-BSN has {expected} with md5 {expected_md5}"
        );
        self.checked.insert((uri.into(), topic));
        Ok(())
    }
}
