//! The real SA-BSN, spoken to in ROS 1 with no ROS installed.

mod api;
mod client;
mod clock;
mod followers;
mod graph;
mod inbox;
mod master;
mod messages;
mod node;
mod tcpros;
pub mod tester;

use std::{
    collections::HashSet,
    env, fs,
    net::{Ipv4Addr, ToSocketAddrs, UdpSocket},
    sync::{Arc, mpsc},
    time::Duration,
};

use anyhow::{Context, Result};
use serde_json::Value;

use self::{
    client::Client,
    graph::Sight,
    inbox::Inbox,
    messages::{Type, type_of},
    node::Node,
};
use super::claim::Claim;
use crate::{
    config::{Attach, Session},
    core::{Component, Fault, Observation, SensorSet},
    exit::CouldNotTest,
    link::wire::{
        codec::{self, Codec, Topic},
        ledger::Ledger,
    },
    sim::sa_bsn::risk::RealRisk,
};

const CLOCK: &str = "/clock";
/// How many messages may wait for the tester before their senders have to.
const QUEUE: usize = 10_000;

/// Which master a session uses, and how far its node can be reached.
pub struct Address {
    master: String,
    listen_on: Ipv4Addr,
    /// The name that other nodes are given for this machine.
    host: String,
    _claim: Claim,
}

impl Address {
    /// # Safety
    /// It changes the environment, so no other thread may be running.
    pub unsafe fn choose(session: &Session) -> Result<Self> {
        let named = session
            .link
            .master
            .clone()
            .or(env::var("ROS_MASTER_URI").ok())
            .filter(|it| !it.is_empty());
        let master = named.unwrap_or("http://localhost:11311".into());
        let found = master::authority(&master).to_socket_addrs().ok().and_then(|mut it| it.next());
        let found = found.filter(|_| master.starts_with("http://"));
        let found = found.with_context(|| {
            format!("the ROS master `{master}` is not a known http://host:port")
        })?;
        // Only an address of this machine can be bound.
        let local = found.ip().is_loopback() || UdpSocket::bind((found.ip(), 0)).is_ok();
        let confined = local && !session.link.allow_remote;
        // SAFETY: the caller runs no other thread.
        unsafe {
            env::set_var("ROS_MASTER_URI", &master);
            if confined {
                env::remove_var("ROS_HOSTNAME");
                env::set_var("ROS_IP", Ipv4Addr::LOCALHOST.to_string());
            }
        }
        let variable = |name| env::var(name).ok().filter(|it| !it.is_empty());
        let host = match variable("ROS_HOSTNAME").or_else(|| variable("ROS_IP")) {
            Some(host) => host,
            None => fs::read_to_string("/proc/sys/kernel/hostname")?.trim().into(),
        };
        // Any number of testers can listen.
        let place = if local { found.port().to_string() } else { found.to_string() };
        let role = if session.attach() == Attach::Listen { std::process::id() } else { 0 };
        let _claim = Claim::take(&format!("ros1/{place}/{role}")).context(CouldNotTest(
            format!("another session is attached to the ROS master at {master}"),
        ))?;
        Ok(Self {
            master,
            host,
            listen_on: if confined { Ipv4Addr::LOCALHOST } else { Ipv4Addr::UNSPECIFIED },
            _claim,
        })
    }
}

/// What the client's thread needs to know of a session.
struct Wiring {
    attach: Attach,
    /// Whether the tester drives the clock.
    simulated: bool,
    enabled: SensorSet,
    topics: Vec<(Topic, String)>,
    service: String,
    /// The ranges that the SA-BSN's sensors read from its patient's launch file, and crash without.
    parameters: Vec<(String, String)>,
}

impl Wiring {
    fn publications(&self) -> impl Iterator<Item = (&str, &'static Type)> {
        let own = self.topics.iter().filter(|(topic, _)| {
            self.attach == Attach::Sensors && matches!(topic, Topic::Reading(_) | Topic::Event)
        });
        let clock = self.simulated.then(|| (CLOCK, &*messages::CLOCK));
        own.map(|(topic, name)| (name.as_str(), type_of(*topic))).chain(clock)
    }

    fn subscriptions(&self) -> impl Iterator<Item = (&str, Topic)> {
        let foreign = self.topics.iter().filter(|(topic, _)| {
            self.attach != Attach::Sensors || !matches!(topic, Topic::Reading(_))
        });
        foreign.map(|(topic, name)| (name.as_str(), *topic))
    }
}

enum News {
    Message(Topic, Value),
    Call(String, mpsc::Sender<f64>),
    /// How the BSN stands, or what is wrong with it.
    Graph(Result<Sight>),
}

pub enum Incoming {
    Observation(Observation),
    /// A sensor waits for the value of the vital with this key.
    Call(String, mpsc::Sender<f64>),
}

/// A connection to the SA-BSN. Dropping it leaves the graph.
pub struct Link {
    pub codec: Codec,
    pub received: Ledger,
    sent: Ledger,
    attach: Attach,
    sight: Sight,
    answered: bool,
    /// The keys of the vitals whose calls are to fail.
    failing: HashSet<String>,
    /// How many calls have come.
    calls: u64,
    node: Arc<Node>,
    inbox: Inbox,
    /// Declared last, so that no thread still waits for room in the inbox when it leaves the graph.
    _client: Client,
}

impl Link {
    pub fn open(session: &Session, address: &Address) -> Result<Self> {
        let codec = Codec::new(session);
        let parameters = session.vitals.values().enumerate().flat_map(|(sensor, vital)| {
            let key = codec.key(sensor);
            RealRisk::new(&vital.ranges)
                .parameters()
                .map(|(name, it)| (format!("/{key}_{name}"), format!("{},{}", it.min, it.max)))
        });
        let wiring = Wiring {
            attach: session.attach(),
            simulated: session.link.use_sim_time,
            enabled: SensorSet::enabled(&session.vitals),
            topics: codec
                .topics()
                .into_iter()
                .map(|topic| (topic, codec.address(topic).0.into()))
                .collect(),
            service: session.link.service.name.clone(),
            parameters: parameters.collect(),
        };
        let (post, inbox) = Inbox::new()?;
        let node = Node::start(address, &wiring, post)
            .context(CouldNotTest("cannot start a ROS 1 node".into()))?;
        let lack = Some(format!("a ROS master at {}", address.master));
        Ok(Self {
            codec,
            received: Ledger::default(),
            sent: Ledger::default(),
            attach: session.attach(),
            sight: Sight { lack, ..Sight::default() },
            answered: false,
            failing: HashSet::new(),
            inbox,
            calls: 0,
            _client: Client::start(node.clone(), wiring),
            node,
        })
    }

    /// What must still happen before a session can begin. The SA-BSN's own sensors take half a
    /// minute to come up, and their first outcome shows that they have.
    pub fn lacks(&self) -> Option<String> {
        let starting = self.attach != Attach::Sensors && !self.answered;
        self.sight.lack.clone().or(starting.then(|| "the hub's first outcome".into()))
    }

    /// The next thing that concerns the tester. None if nothing does for now: either the time is
    /// up, or something else came.
    pub fn receive(&mut self, mut timeout: Duration) -> Result<Option<Incoming>> {
        for _ in 0..QUEUE {
            let Some(news) = self.inbox.next(std::mem::take(&mut timeout)) else { break };
            match news {
                News::Graph(sight) => self.sight = sight?,
                News::Call(key, reply) => {
                    self.calls += 1;
                    // With no reply, the service reports a failure.
                    if !self.failing.contains(&key) {
                        return Ok(Some(Incoming::Call(key, reply)));
                    }
                }
                News::Message(topic, message) => {
                    if let Some(observation) = self.decode(topic, &message)? {
                        return Ok(Some(Incoming::Observation(observation)));
                    }
                }
            }
        }
        Ok(None)
    }

    fn decode(&mut self, topic: Topic, message: &Value) -> Result<Option<Observation>> {
        // The SA-BSN does not number its events, or its loop's messages.
        if matches!(topic, Topic::Reading(_) | Topic::Outcome) {
            self.received.receive(
                self.codec.address(topic).0,
                message["header"]["seq"].as_u64().unwrap_or(0) as u32,
            );
        }
        self.answered |= topic == Topic::Outcome;
        let echo = |it: &Observation| {
            self.attach == Attach::Sensors
                && matches!(it, Observation::Switch { component: Component::Sensor(_), .. })
        };
        Ok(self.codec.decode(topic, message)?.filter(|it| !echo(it)))
    }

    /// Publishes what the tester's own sensors say, and follows the faults that it injects.
    /// Returns whether there was a message.
    pub fn publish(&mut self, observation: &Observation) -> Result<bool> {
        if let Observation::Fault {
            component: Component::Sensor(sensor),
            fault: Fault::CallFails,
            active,
        } = *observation
        {
            let key = self.codec.key(sensor);
            _ = if active { self.failing.insert(key.into()) } else { self.failing.remove(key) };
        }
        self.codec.follow(observation);
        let Some((topic, mut message)) = self.codec.encode(observation) else { return Ok(false) };
        let name = self.codec.address(topic).0;
        codec::put(&mut message, Some("header.seq"), self.sent.next(name));
        self.node.publish(name, &message).map(|()| true)
    }
}
