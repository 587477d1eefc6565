//! The tester's ends of a hub's topics, with the types and the QoS that the hub has.

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use r2r::{QosProfile, qos::LivelinessPolicy};
use rustix::process::Pid;
use serde_json::Value;

use super::{player::Wanted, service::PatientService};
use crate::{
    core::Time,
    link::{
        idle,
        ros2::rcl::{self, Endpoint, Node, Publisher, Side, Subscription},
        wire::{binding, schema::Schema},
    },
};

/// More than a hub sends between two looks.
const DEPTH: usize = 1000;

pub struct Wiring {
    pub node: Node,
    pub inputs: Vec<Wire<Publisher>>,
    pub outputs: Vec<Wire<Subscription>>,
    /// Those that publish the outputs, if they are on this machine.
    pub processes: Vec<Pid>,
    /// Given where the tester is the patient.
    pub service: Option<PatientService>,
}

pub struct Wire<Port> {
    pub wanted: Wanted,
    /// As the graph knows it.
    pub topic: String,
    /// The other side.
    pub ends: Vec<Endpoint>,
    port: Option<(Port, Schema)>,
    /// Of the latest message that was taken.
    number: Option<u64>,
}

/// What a hub said on one of its topics.
pub struct Heard {
    pub output: usize,
    pub message: Value,
    /// By the system's clock, if the middleware says.
    pub sent: Option<Time>,
    pub arrived: Option<Time>,
    /// How many were lost just before it.
    pub lost: u64,
}

/// What is still missing, and the topic that it is about.
pub struct Lack {
    pub what: String,
    pub topic: String,
}

impl Wiring {
    pub fn new(node: Node, inputs: Vec<Wanted>, outputs: Vec<Wanted>) -> Result<Self> {
        let name = node.name();
        let inputs = inputs.into_iter().map(|it| Wire::new(it, &name)).try_collect()?;
        let outputs = outputs.into_iter().map(|it| Wire::new(it, &name)).try_collect()?;
        Ok(Self { node, inputs, outputs, processes: Vec::new(), service: None })
    }

    /// Joins each topic that has appeared, and says what the first of the others lacks.
    pub fn connect(&mut self) -> Result<Option<Lack>> {
        let (node, mut lacks) = (&mut self.node, Vec::new());
        for wire in &mut self.inputs {
            if let Some(r#type) = wire.look(node, Side::Subscribes)? {
                let (schema, qos) = (Schema::installed(&r#type)?, offer(&wire.ends));
                wire.port = Some((node.advertise(&wire.wanted.topic, &r#type, qos)?, schema));
            }
            let joined = wire.port.as_ref().map(|(port, _)| node.count_subscribers(*port));
            lacks.extend(wire.lack(joined, "a hub that subscribes to"));
        }
        for wire in &mut self.outputs {
            if let Some(r#type) = wire.look(node, Side::Publishes)? {
                let (schema, qos) = (Schema::installed(&r#type)?, request(&wire.ends));
                wire.port = Some((node.subscribe(&wire.wanted.topic, &r#type, qos)?, schema));
            }
            let joined = wire.port.as_ref().map(|(port, _)| node.count_publishers(*port));
            lacks.extend(wire.lack(joined, "a BSN that publishes on"));
        }
        if lacks.is_empty() {
            let hubs = self.ends().map(|(_, it)| it).filter(|it| it.side == Side::Publishes);
            self.processes = hubs.filter_map(Endpoint::process).unique().collect();
            self.check()?;
        }
        Ok(lacks.into_iter().next())
    }

    /// The hub's ends of the topics that it must have, each with its bed.
    pub fn ends(&self) -> impl Iterator<Item = (usize, &Endpoint)> {
        let inputs = self.inputs.iter().map(|it| (&it.wanted, &it.ends));
        let all = inputs.chain(self.outputs.iter().map(|it| (&it.wanted, &it.ends)));
        all.filter(|(wanted, _)| wanted.needed)
            .flat_map(|(wanted, ends)| ends.iter().map(|it| (wanted.bed, it)))
    }

    /// Fails unless the hub is still the one that was found, and is alone with the tester.
    pub fn check(&self) -> Result<()> {
        for Wire { topic, .. } in self.inputs.iter().filter(|it| it.wanted.needed) {
            if let Some(sensor) = self.node.endpoints(Side::Publishes, topic)?.first() {
                anyhow::bail!(
                    "the BSN's own sensor {} also publishes on {topic}; stop it",
                    sensor.node
                );
            }
        }
        for Wire { topic, ends, .. } in self.outputs.iter().filter(|it| it.wanted.needed) {
            let now = self.node.endpoints(Side::Publishes, topic)?;
            ensure!(now.len() <= 1, "a second hub publishes on {topic}, or the first restarted");
            let hub = now.first().with_context(|| {
                format!("the BSN vanished: nothing publishes on {topic} any more")
            })?;
            ensure!(
                ends.iter().any(|it| it.id == hub.id),
                "the BSN restarted: {topic} has a new publisher"
            );
        }
        // The graph takes many seconds to miss one that was killed.
        ensure!(
            self.processes.iter().all(|&id| idle::is_alive(id)),
            "the BSN vanished: its process has ended"
        );
        Ok(())
    }

    /// `stamp` is the time by the hub's clock.
    pub fn publish(&self, input: usize, mut message: Value, stamp: Time) -> Result<()> {
        let Wire { port, topic, .. } = &self.inputs[input];
        let Some((port, schema)) = port else { return Ok(()) };
        binding::stamp(&mut message, schema, stamp);
        let published = schema.encode(&message).and_then(|cdr| self.node.publish(*port, &cdr));
        published.with_context(|| format!("cannot publish on {topic}"))
    }

    pub fn take(&mut self) -> Result<Vec<Heard>> {
        let mut heard = Vec::new();
        for (output, wire) in self.outputs.iter_mut().enumerate() {
            let Some((port, schema)) = &wire.port else { continue };
            for _ in 0..DEPTH {
                let Some(taken) = self.node.take(*port)? else { break };
                let message = schema
                    .decode(taken.cdr)
                    .with_context(|| format!("a message on {}", wire.topic))?;
                // The numbers of several publishers say nothing together.
                let number = taken.number.filter(|_| wire.wanted.needed);
                let gap = std::mem::replace(&mut wire.number, number).zip(number);
                let lost = gap.map_or(0, |(before, now)| now.saturating_sub(before + 1));
                heard.push(Heard {
                    output,
                    message,
                    sent: taken.sent,
                    arrived: taken.arrived,
                    lost,
                });
            }
        }
        Ok(heard)
    }

    /// Whether a sensor of the BSN's own waits for a value.
    pub fn is_called(&mut self) -> Result<bool> {
        self.service.as_mut().map_or(Ok(false), |it| it.is_called(&mut self.node))
    }

    pub fn answer(&mut self, value: impl FnMut(&str) -> f64) -> Result<()> {
        self.service.as_mut().map_or(Ok(()), |it| it.answer(&self.node, value))
    }

    /// Whether a publisher keeps a message for late-comers, and none has come.
    pub fn awaits_latched(&self, heard: impl Fn(usize) -> bool) -> bool {
        self.outputs
            .iter()
            .enumerate()
            .any(|(at, it)| it.ends.iter().any(Endpoint::is_latched) && !heard(at))
    }
}

impl<Port> Wire<Port> {
    fn new(wanted: Wanted, node: &str) -> Result<Self> {
        let topic = rcl::resolve(&wanted.topic, node)?;
        Ok(Self { wanted, topic, ends: Vec::new(), port: None, number: None })
    }

    pub fn schema(&self) -> Option<&Schema> {
        self.port.as_ref().map(|(_, schema)| schema)
    }

    /// Returns the type, if it is time to make the port.
    fn look(&mut self, node: &Node, side: Side) -> Result<Option<String>> {
        self.ends = node.endpoints(side, &self.topic)?;
        let found = self.ends.first().map(|it| &it.r#type);
        let Some(r#type) = self.wanted.r#type.as_ref().or(found) else { return Ok(None) };
        let r#type = r#type.replace("/msg/", "/").replace('/', "/msg/");
        if let Some(other) = self.ends.iter().find(|it| it.r#type != r#type) {
            anyhow::bail!("{type} is expected, but the graph has {other}");
        }
        Ok((self.port.is_none() && (found.is_some() || !self.wanted.needed)).then_some(r#type))
    }

    fn lack(&self, joined: Option<usize>, who: &str) -> Option<Lack> {
        let ready = joined.is_some_and(|it| it >= self.ends.len().max(1))
            && self.ends.iter().all(Endpoint::has_node);
        (self.wanted.needed && !ready)
            .then(|| Lack { what: format!("{who} {}", self.topic), topic: self.topic.clone() })
    }
}

/// What satisfies each of these subscribers.
fn offer(subscribers: &[Endpoint]) -> QosProfile {
    subscribers.iter().fold(QosProfile::default().keep_last(DEPTH), |mut qos, it| {
        // Zero is no limit.
        let tighter = |one, other| {
            [one, other].into_iter().filter(|it: &std::time::Duration| !it.is_zero()).min()
        };
        qos.deadline = tighter(qos.deadline, it.qos.deadline).unwrap_or_default();
        qos.liveliness_lease_duration =
            tighter(qos.liveliness_lease_duration, it.qos.liveliness_lease_duration)
                .unwrap_or_default();
        if it.qos.liveliness == LivelinessPolicy::ManualByTopic {
            qos.liveliness = LivelinessPolicy::ManualByTopic;
        }
        if it.is_latched() { qos.transient_local() } else { qos }
    })
}

/// The most that these publishers all give.
fn request(publishers: &[Endpoint]) -> QosProfile {
    let qos = QosProfile::default().keep_last(DEPTH);
    let qos = if publishers.iter().any(Endpoint::is_best_effort) { qos.best_effort() } else { qos };
    let latched = !publishers.is_empty() && publishers.iter().all(Endpoint::is_latched);
    if latched { qos.transient_local() } else { qos }
}
