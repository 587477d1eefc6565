//! The patient of a BSN of the SA-BSN's kind, its sensors unless it has its own, and the tester's adaptation loop.

use anyhow::Result;
use serde_json::Value;

use super::player::{Player, Seen, Wanted};
use crate::{
    adapt::Adapter,
    config::{Attach, Session},
    core::{Component, Observation, Observer, Time},
    link::{
        ros2::rcl,
        wire::{
            codec::{self, Codec, Topic, UNKNOWN_VITAL},
            ledger::Ledger,
            merge::Merge,
            schema::Schema,
        },
    },
    records::Model,
    run::{self, Stage},
    sim::sa_bsn::{Bsn, Parts},
};

pub struct Sensors<'a> {
    session: &'a Session,
    stage: Stage,
    adapter: Adapter,
    codec: Codec,
    /// It tells an outcome which readings came last.
    merge: Merge,
    sent: Ledger,
    inputs: Vec<Topic>,
    outputs: Vec<Topic>,
}

impl<'a> Sensors<'a> {
    pub fn new(session: &'a Session, model: &Model) -> Result<Self> {
        let codec = Codec::new(session);
        let has_sensors = session.attach() == Attach::Sensors;
        let stage = Stage {
            patient: run::patient(session, model)?,
            bsn: if has_sensors { run::bsn(session, Parts::Sensors)? } else { Bsn::default() },
        };
        Ok(Self {
            inputs: if has_sensors { codec.sensor_topics() } else { Vec::new() },
            outputs: codec
                .topics()
                .into_iter()
                .filter(|it| !has_sensors || !matches!(it, Topic::Reading(_)))
                .collect(),
            adapter: run::adapter(session),
            merge: Merge::new(session.vitals.len()),
            sent: Ledger::default(),
            session,
            stage,
            codec,
        })
    }

    fn wanted(&self, topics: &[Topic]) -> Vec<Wanted> {
        let wanted = topics.iter().map(|&topic| {
            let (name, r#type) = self.codec.address(topic);
            let needed = match topic {
                Topic::Reading(sensor) => self.session.vitals[sensor].enabled,
                other => other == Topic::Outcome,
            };
            Wanted {
                topic: rcl::within(rcl::namespaces(&self.session.link)[0], name),
                r#type: Some(r#type.into()),
                bed: 0,
                needed,
            }
        });
        wanted.collect()
    }

    fn note(&mut self, now: Time, observation: &Observation, seen: &mut Seen) {
        let mut tester = |now, observation: &Observation| {
            self.stage.patient.follow(now, observation);
            seen.observe(now, observation);
        };
        self.merge.observe(now, observation);
        self.merge.release(now + Time::from_nanos(1), &mut |_, it: &Observation| {
            self.adapter.before(&mut tester).observe(now, it)
        });
    }
}

impl Player for Sensors<'_> {
    fn inputs(&self) -> Vec<Wanted> {
        self.wanted(&self.inputs)
    }

    fn outputs(&self) -> Vec<Wanted> {
        self.wanted(&self.outputs)
    }

    fn bind(&mut self, inputs: &[&Schema], outputs: &[&Schema]) -> Result<()> {
        let mut typed = self.inputs.iter().zip(inputs).chain(self.outputs.iter().zip(outputs));
        typed.try_for_each(|(&topic, schema)| self.codec.bind(topic, schema))
    }

    fn due(&self) -> Time {
        self.stage.due()
    }

    fn act(&mut self, now: Time, seen: &mut Seen) -> Vec<(usize, Value)> {
        let mut happened = Vec::new();
        self.stage.run_until(self.due() + Time::from_nanos(1), &mut happened);
        let messages = happened.into_iter().filter_map(|(_, observation)| {
            self.note(now, &observation, seen);
            self.codec.follow(&observation);
            let (topic, mut message) = self.codec.encode(&observation)?;
            if let Some((channel, field)) = self.codec.numbering(topic, &message) {
                codec::put(&mut message, Some(field), self.sent.next(&channel));
            }
            Some((self.inputs.iter().position(|&it| it == topic)?, message))
        });
        messages.collect()
    }

    fn read(&mut self, now: Time, key: &str, seen: &mut Seen) -> f64 {
        let Some(sensor) = self.codec.sensor_of_key(key) else { return UNKNOWN_VITAL };
        let value = self.stage.patient.value(now, sensor);
        self.note(now, &Observation::Truth { sensor, value }, seen);
        value
    }

    fn rehearse(&self, key: &str) -> f64 {
        let sensor = self.codec.sensor_of_key(key);
        sensor.map_or(UNKNOWN_VITAL, |it| self.stage.patient.value(Time::ZERO, it))
    }

    fn outdates(&self, output: usize, message: &Value, earlier: &Value) -> bool {
        self.outputs[output] != Topic::Event || message == earlier
    }

    fn hear(&mut self, now: Time, output: usize, message: &Value, seen: &mut Seen) -> Result<()> {
        match self.codec.decode(self.outputs[output], message)? {
            // The tester's own events come back on the topic that it shares with the hub.
            Some(Observation::Switch { component: Component::Sensor(_), .. })
                if !self.inputs.is_empty() => {}
            None => {}
            Some(passing) if now == Time::ZERO && !passing.lasts() => {}
            Some(observation) => self.note(now, &observation, seen),
        }
        Ok(())
    }

    fn miss(&mut self, _: Time, _: usize, _: &mut Seen) -> bool {
        false
    }
}
