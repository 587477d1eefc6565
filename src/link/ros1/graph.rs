//! Checks that the BSN is there, once, connected, and on the tester's clock.

use std::{collections::HashMap, sync::Arc};

use anyhow::{Context, Result, bail, ensure};
use rustix::process::Pid;

use super::{CLOCK, Wiring, master::Registrations, node::Node};
use crate::{config::Attach, link::wire::codec::Topic};

/// The one node of the SA-BSN that decides by the wall clock.
const REPOSITORY: &str = "/data_access";

pub struct Graph<'a> {
    node: &'a Arc<Node>,
    wiring: &'a Wiring,
    /// The hub's URI, once the BSN was complete.
    hub: Option<String>,
    /// By URI. None is a process that the tester cannot see.
    processes: HashMap<String, Option<Pid>>,
    /// The URI of each node that this look has asked for, if it lives.
    asked: HashMap<String, Option<String>>,
}

/// What one look at the graph shows.
#[derive(Default)]
pub struct Sight {
    /// What must still appear.
    pub lack: Option<String>,
    /// In simulated time, those that the clock must wait for.
    pub processes: Vec<Pid>,
}

/// Another node that is alive.
#[derive(Clone, PartialEq)]
struct Peer {
    name: String,
    uri: String,
}

impl<'a> Graph<'a> {
    pub fn new(node: &'a Arc<Node>, wiring: &'a Wiring) -> Self {
        Self { node, wiring, hub: None, processes: HashMap::new(), asked: HashMap::new() }
    }

    /// Fails if the BSN is no longer the one that was complete.
    pub fn look(&mut self) -> Result<Sight> {
        let (node, wiring) = (self.node, self.wiring);
        self.asked.clear();
        let (publishers, subscribers) = node.master.state().ok().with_context(|| self.gone())?;
        let (mut hubs, mut outcomes, mut senders, mut lack) = (Vec::new(), "", Vec::new(), None);
        for (topic, name) in &wiring.topics {
            let peers = self.living(&publishers, name)?;
            peers.iter().for_each(|peer| node.follow(name, &peer.uri));
            match *topic {
                Topic::Outcome => (hubs, outcomes) = (peers, name),
                Topic::Reading(sensor) if wiring.attach == Attach::Sensors => {
                    if let Some(Peer { name: other, .. }) = peers.first() {
                        bail!(
                            "{other} also publishes on {name}; stop it, or attach as the patient"
                        );
                    }
                    if self.hub.is_none() && wiring.enabled.contains(sensor) {
                        let peers = self.living(&subscribers, name)?;
                        if peers.is_empty() || !peers.iter().all(|it| node.reaches(name, &it.name))
                        {
                            lack = Some(format!("a hub that subscribes to {name}"));
                        }
                    }
                }
                Topic::Reading(_) => senders.extend(peers),
                _ => {}
            }
        }
        ensure!(hubs.len() <= 1, "a second hub publishes on {outcomes}");
        let hub = hubs.pop();
        match (&hub, &self.hub) {
            (None, None) => lack = Some(format!("a BSN that publishes on {outcomes}")),
            (None, Some(_)) => bail!("the BSN vanished: nothing publishes on {outcomes} any more"),
            (Some(now), Some(before)) => {
                ensure!(now.uri == *before, "the BSN restarted: {outcomes} has a new publisher")
            }
            (Some(hub), None) if !node.hears(outcomes) => {
                lack = Some(format!("a connection to {}", hub.name));
            }
            (Some(_), None) => {}
        }

        senders.extend(hub.clone());
        let followers = self.living(&subscribers, CLOCK)?;
        let mut sight = Sight::default();
        if wiring.simulated {
            if let Some(Peer { name, .. }) = self.living(&publishers, CLOCK)?.first() {
                bail!("{name} also publishes on {CLOCK}; stop it");
            }
            sight = self.in_simulated_time(&senders, &followers)?;
        } else {
            self.in_wall_time(hub.as_ref(), &followers)?;
        }
        sight.lack = lack.or(sight.lack);
        self.hub = self.hub.take().or(hub.filter(|_| sight.lack.is_none()).map(|it| it.uri));
        Ok(sight)
    }

    /// A node subscribes to the clock before it does anything else.
    fn in_simulated_time(&mut self, senders: &[Peer], followers: &[Peer]) -> Result<Sight> {
        for sender @ Peer { name, uri } in senders {
            ensure!(
                followers.contains(sender),
                "{name} ignores {CLOCK}; run `rosparam set /use_sim_time true` before it starts, \
                 or leave out --use-sim-time"
            );
            match self.process(uri) {
                Ok(process) => ensure!(
                    process.is_some(),
                    "simulated time must see the process of {name}; run adapta on its machine, \
                     in its container and as its user"
                ),
                Err(_) => {
                    return Ok(Sight { lack: Some(format!("{name} to answer")), ..<_>::default() });
                }
            }
        }
        if let Some(repository) = followers.iter().find(|it| it.name == REPOSITORY) {
            let why = "measures reliability in wall time, so its loop does not follow the clock";
            let watched = self.wiring.topics.iter().any(|it| matches!(it.0, Topic::Loop(_)));
            ensure!(!watched, "{REPOSITORY} {why}; test the loop without --use-sim-time");
            if !self.processes.contains_key(&repository.uri) {
                tracing::warn!("{REPOSITORY} {why}, and sets other rates than it would at 1x");
            }
        }
        let node = self.node;
        let unreached = followers.iter().find(|it| !node.reaches(CLOCK, &it.name));
        let uris = followers.iter().map(|it| &it.uri).chain([&node.master.uri]);
        Ok(Sight {
            lack: unreached.map(|it| format!("{} to connect to {CLOCK}", it.name)),
            processes: uris.filter_map(|uri| self.process(uri).ok()?).collect(),
        })
    }

    /// A hub that waits for a clock may never get as far as publishing.
    fn in_wall_time(&self, hub: Option<&Peer>, followers: &[Peer]) -> Result<()> {
        let follower = match hub {
            Some(hub) => Some(hub).filter(|it| followers.contains(it)),
            None => followers.first().filter(|_| self.node.master.is_true("/use_sim_time")),
        };
        follower.map_or(Ok(()), |Peer { name, .. }| {
            bail!(
                "{name} runs in simulated time, and the tester does not; give --use-sim-time, or \
                 run `rosparam set /use_sim_time false` before it starts"
            )
        })
    }

    fn process(&mut self, uri: &str) -> Result<Option<Pid>> {
        if !self.processes.contains_key(uri) {
            self.processes.insert(uri.into(), self.node.master.process(uri)?);
        }
        Ok(self.processes[uri])
    }

    fn living(&mut self, registrations: &Registrations, topic: &str) -> Result<Vec<Peer>> {
        let master = &self.node.master;
        let names = registrations.iter().filter(|(name, _)| name == topic).flat_map(|(_, it)| it);
        let found = names.filter(|&name| *name != master.caller).map(|name| {
            if !self.asked.contains_key(name) {
                let uri = master.living_node(name).ok().with_context(|| self.gone())?;
                self.asked.insert(name.clone(), uri);
            }
            Ok(self.asked[name].clone().map(|uri| Peer { name: name.clone(), uri }))
        });
        found.filter_map(Result::transpose).collect()
    }

    fn gone(&self) -> String {
        format!("the ROS master at {} went away", self.node.master.uri)
    }
}
