//! The messages of a bag as observations.

use std::{collections::HashMap, ops::ControlFlow};

use anyhow::{Context, Result};

use super::Listener;
use crate::{
    config::Session,
    core::{Observation, Observer, Time},
    link::wire::{
        codec::{Codec, Topic},
        merge::Merge,
        schema::Schema,
    },
};

/// A bag's messages are out of order by less than this.
const DISORDER: Time = Time::from_secs(2);

pub struct Traffic<L> {
    codec: Codec,
    channels: HashMap<u32, (Topic, Schema)>,
    merge: Merge,
    origin: Option<Time>,
    listener: L,
}

impl<L: Listener> Traffic<L> {
    pub fn new(session: &Session, listener: L) -> Self {
        let merge = Merge::new(session.vitals.len());
        Self { codec: Codec::new(session), channels: HashMap::new(), merge, origin: None, listener }
    }

    /// Notes a channel, if its topic is one of the BSN's.
    pub fn add_channel(
        &mut self,
        id: u32,
        name: &str,
        schema: impl FnOnce() -> Result<Schema>,
    ) -> Result<()> {
        let named = |&topic: &Topic| {
            self.codec.address(topic).0.trim_start_matches('/') == name.trim_start_matches('/')
        };
        if let Some(topic) = self.codec.topics().into_iter().find(named) {
            self.channels
                .insert(id, (topic, schema().with_context(|| format!("the type of {name}"))?));
        }
        Ok(())
    }

    pub fn add_message(
        &mut self,
        channel: u32,
        received: Time,
        message: &[u8],
    ) -> Result<ControlFlow<()>> {
        let Some((topic, schema)) = self.channels.get(&channel) else {
            return Ok(ControlFlow::Continue(()));
        };
        let now = received - *self.origin.get_or_insert(received);
        let message = schema
            .decode(message)
            .with_context(|| format!("a message on {}", self.codec.address(*topic).0));
        let decoded = message.and_then(|message| self.codec.decode(*topic, &message));
        decoded
            .with_context(|| format!("at {:.3} s", now.secs()))?
            .iter()
            .for_each(|it| self.merge.observe(now, it));
        let due = now - DISORDER > self.merge.released() + DISORDER;
        Ok(if due { self.release(now - DISORDER) } else { ControlFlow::Continue(()) })
    }

    /// Passes on an observation that needs neither decoding nor ordering.
    pub fn pass(&mut self, now: Time, observation: &Observation) -> ControlFlow<()> {
        (self.listener)(now, observation)
    }

    fn release(&mut self, until: Time) -> ControlFlow<()> {
        let mut due = Vec::new();
        self.merge.release(until, &mut due);
        due.iter().try_for_each(|(now, observation)| (self.listener)(*now, observation))
    }

    /// Passes on what is still held, also when the bag was cut off.
    pub fn finish(mut self, read: Result<ControlFlow<()>>) -> Result<()> {
        if !matches!(read, Ok(ControlFlow::Break(()))) {
            _ = self.release(Time::NEVER);
        }
        read.map(drop)
    }
}
