//! The real SA-BSN, spoken to in ROS 1 with no ROS installed.

mod client;
mod graph;
mod loopback;
mod master;
mod messages;
pub mod tester;

use std::{
    collections::HashSet,
    env,
    net::{Ipv4Addr, ToSocketAddrs, UdpSocket},
    sync::mpsc,
    thread,
    time::Duration,
};

use anyhow::{Context, Result};
use serde_json::Value;

use self::{client::Client, master::Master};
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

/// Which master a session uses, and how far its node can be reached.
pub struct Address {
    master: String,
    listen_on: Ipv4Addr,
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
            env::set_var("NO_PROXY", "*");
            if confined {
                env::remove_var("ROS_HOSTNAME");
                env::set_var("ROS_IP", Ipv4Addr::LOCALHOST.to_string());
            }
        }
        // Any number of testers can listen.
        let place = if local { found.port().to_string() } else { found.to_string() };
        let role = if session.attach() == Attach::Listen { std::process::id() } else { 0 };
        let _claim = Claim::take(&format!("ros1/{place}/{role}")).context(CouldNotTest(
            format!("another session is attached to the ROS master at {master}"),
        ))?;
        Ok(Self {
            master,
            listen_on: if confined { Ipv4Addr::LOCALHOST } else { Ipv4Addr::UNSPECIFIED },
            _claim,
        })
    }
}

/// What the client's thread needs to know of a session.
#[derive(Clone)]
struct Wiring {
    attach: Attach,
    enabled: SensorSet,
    topics: Vec<(Topic, String)>,
    service: String,
    /// The ranges that the SA-BSN's sensors read from its patient's launch file, and crash without.
    parameters: Vec<(String, String)>,
}

enum News {
    Message(Topic, Value),
    Call(String, mpsc::Sender<f64>),
    /// What the BSN still lacks, or what is wrong with it.
    Graph(Result<Option<String>>),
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
    lack: Option<String>,
    answered: bool,
    /// The keys of the vitals whose calls are to fail.
    failing: HashSet<String>,
    news: mpsc::Receiver<News>,
    outgoing: tokio::sync::mpsc::UnboundedSender<(Topic, Value)>,
    /// Declared last, so that it is dropped after the channels whose end stops the thread.
    _client: Leaving,
}

/// Gives the client a moment to unregister, which a master that hangs could make last.
struct Leaving(mpsc::Receiver<()>);

impl Drop for Leaving {
    fn drop(&mut self) {
        _ = self.0.recv_timeout(Duration::from_secs(2));
    }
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
            enabled: SensorSet::enabled(&session.vitals),
            topics: codec
                .topics()
                .into_iter()
                .map(|topic| (topic, codec.address(topic).0.into()))
                .collect(),
            service: session.link.service.name.clone(),
            parameters: parameters.collect(),
        };
        let master = Master {
            uri: address.master.clone(),
            caller: format!("/adapta_{}", std::process::id()),
        };
        let ((report, news), (running, left)) =
            (mpsc::sync_channel(client::QUEUE), mpsc::channel());
        let (outgoing, to_publish) = tokio::sync::mpsc::unbounded_channel();
        let client = Client { master, wiring, address: address.listen_on, news: report };
        thread::spawn(move || {
            client.run(to_publish);
            drop(running);
        });
        Ok(Self {
            codec,
            received: Ledger::default(),
            sent: Ledger::default(),
            attach: session.attach(),
            lack: Some(format!("a ROS master at {}", address.master)),
            answered: false,
            failing: HashSet::new(),
            news,
            outgoing,
            _client: Leaving(left),
        })
    }

    /// What must still happen before a session can begin. The SA-BSN's own sensors take half a
    /// minute to come up, and their first outcome shows that they have.
    pub fn lacks(&self) -> Option<String> {
        let starting = self.attach != Attach::Sensors && !self.answered;
        self.lack.clone().or(starting.then(|| "the hub's first outcome".into()))
    }

    /// The next thing that happens within the time, if it concerns the tester.
    pub fn receive(&mut self, timeout: Duration) -> Result<Option<Incoming>> {
        let (topic, message) = match self.news.recv_timeout(timeout) {
            Ok(News::Message(topic, message)) => (topic, message),
            // With no reply, the service reports a failure.
            Ok(News::Call(key, _)) if self.failing.contains(&key) => return Ok(None),
            Ok(News::Call(key, reply)) => return Ok(Some(Incoming::Call(key, reply))),
            Ok(News::Graph(lack)) => {
                self.lack = lack?;
                return Ok(None);
            }
            Err(_) => return Ok(None),
        };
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
        Ok(self.codec.decode(topic, &message)?.filter(|it| !echo(it)).map(Incoming::Observation))
    }

    /// Publishes what the tester's own sensors say, and follows the faults that it injects.
    pub fn publish(&mut self, observation: &Observation) {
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
        if let Some((topic, mut message)) = self.codec.encode(observation) {
            codec::put(
                &mut message,
                Some("header.seq"),
                self.sent.next(self.codec.address(topic).0),
            );
            // If the client has failed, `receive` says why.
            _ = self.outgoing.send((topic, message));
        }
    }
}
