//! The BSN's own topics, whose types the session names.

use std::collections::HashMap;

use anyhow::{Context, Result};
use futures::StreamExt;
use r2r::QosProfile;
use serde_json::Value;

use super::{
    peer::{Incoming, Peer, lossless, system_time},
    serialised::{self, Outlet},
};
use crate::{
    config::{Attach, Session},
    core::{Observation, Time},
    link::wire::{
        binding,
        codec::{self, Codec, Topic},
        schema::Schema,
    },
};

/// A stamp older than this is from another clock, and the message counts from its arrival.
const OLDEST_STAMP: Time = Time::from_secs(5);

pub struct Topics {
    pub codec: Codec,
    schemas: HashMap<Topic, Schema>,
    publishers: HashMap<Topic, Box<dyn Outlet>>,
}

/// A message of the BSN, understood.
pub struct Received {
    pub time: Time,
    pub seq: u32,
    pub observation: Observation,
}

impl Topics {
    pub fn new(session: &Session) -> Result<Self> {
        let mut codec = Codec::new(session);
        let mut schemas = HashMap::new();
        for topic in codec.topics() {
            let schema = Schema::installed(codec.address(topic).1).context("link")?;
            codec.bind(topic, &schema).context("link")?;
            schemas.insert(topic, schema);
        }
        Ok(Self { codec, schemas, publishers: HashMap::new() })
    }

    pub fn advertise(&mut self, peer: &mut Peer, topics: &[Topic]) -> Result<()> {
        for &topic in topics {
            let (name, r#type) = self.codec.address(topic);
            let publisher = serialised::publisher(&mut peer.node, name, r#type, lossless());
            self.publishers
                .insert(topic, publisher.with_context(|| format!("cannot publish on {name}"))?);
        }
        Ok(())
    }

    pub fn subscribe(&self, peer: &mut Peer, topics: &[Topic]) -> Result<()> {
        topics.iter().try_for_each(|&topic| self.subscribe_with(peer, topic, lossless()))
    }

    pub fn subscribe_with(&self, peer: &mut Peer, topic: Topic, qos: QosProfile) -> Result<()> {
        let (name, r#type) = self.codec.address(topic);
        // A full queue holds the sender back, where one of fixed depth would drop the oldest.
        let stream = serialised::subscribe(&mut peer.node, name, r#type, qos.keep_all());
        let stream = stream.with_context(|| format!("cannot subscribe to {name}"))?;
        peer.listen(stream.map(move |message| Incoming::Bsn(topic, message)));
        self.codec.channels(topic).iter().for_each(|channel| _ = peer.received.entry(channel));
        Ok(())
    }

    /// Takes the BSN's side of every topic.
    pub fn stand_for_bsn(&mut self, peer: &mut Peer) -> Result<()> {
        let hub_alone = peer.session.attach() == Attach::Sensors;
        if hub_alone {
            self.subscribe(peer, &self.codec.sensor_topics())?;
        }
        let own = self
            .codec
            .topics()
            .into_iter()
            .filter(|it| !hub_alone || !matches!(it, Topic::Reading(_)));
        self.advertise(peer, &own.collect::<Vec<_>>())
    }

    /// The name of an advertised topic that has fewer subscribers than it needs.
    pub fn unheard(&self, needs: impl Fn(Topic) -> usize) -> Option<&str> {
        let subscribers = |topic| Some(self.publishers.get(&topic)?.subscribers());
        let unheard = self
            .codec
            .topics()
            .into_iter()
            .find(|&it| subscribers(it).is_some_and(|count| count < needs(it)));
        unheard.map(|topic| self.codec.address(topic).0)
    }

    /// Publishes an observation if it belongs on an advertised topic, and returns its number.
    pub fn publish(
        &mut self,
        peer: &mut Peer,
        now: Time,
        observation: &Observation,
    ) -> Result<Option<u32>> {
        let Some((topic, mut message)) = self.codec.encode(observation) else { return Ok(None) };
        let Some(publisher) = self.publishers.get(&topic) else { return Ok(None) };
        let stamp = if peer.session.link.use_sim_time { now } else { system_time() };
        binding::stamp(&mut message, &self.schemas[&topic], stamp);
        let seq = self.codec.numbering(topic, &message).map(|(channel, field)| {
            let seq = peer.sent.next(&channel);
            codec::put(&mut message, Some(field), seq);
            seq
        });
        let failed = || format!("cannot publish on {}", self.codec.address(topic).0);
        let sent = self.schemas[&topic].encode(&message).and_then(|cdr| publisher.send(cdr));
        sent.with_context(failed).map(|()| seq)
    }

    pub fn receive(
        &mut self,
        peer: &mut Peer,
        topic: Topic,
        cdr: &[u8],
    ) -> Result<Option<Received>> {
        let message = &self.schemas[&topic].decode(cdr)?;
        let seq = self.codec.numbering(topic, message).map_or(0, |(channel, field)| {
            let seq = codec::field(message, field).ok().and_then(Value::as_u64).unwrap_or(0) as u32;
            peer.received.receive(&channel, seq);
            seq
        });
        let part = |name| message["header"]["stamp"][name].as_u64().unwrap_or(0);
        let stamp = Time::from_secs(part("sec")) + Time::from_nanos(part("nanosec"));
        let time = match system_time() - stamp {
            _ if peer.session.link.use_sim_time => stamp,
            age if age < OLDEST_STAMP => peer.now() - age,
            _ => peer.now(),
        };
        Ok(self.codec.decode(topic, message)?.map(|observation| Received {
            time,
            seq,
            observation,
        }))
    }
}
