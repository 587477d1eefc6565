//! The patients and sensors of a spec's beds, in the messages that its bindings name.

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use serde_json::{Value, json};

use super::player::{Player, Seen, Wanted};
use crate::{
    config::Session,
    core::{Channel, Input, Observation, Time},
    link::{
        ros2::rcl,
        wire::{binding::Slot, schema::Schema},
    },
    records::Model,
    run::Ward,
    spec::{Binding, Spec},
};

pub struct Beds<'a> {
    spec: &'a Spec,
    ward: Ward,
    /// The bed that the ward last spoke of.
    bed: usize,
    vitals: Bound,
    outputs: Bound,
}

/// All vitals, or all outputs, of all beds.
struct Bound {
    topics: Vec<Wanted>,
    /// For each bed and each of its vitals or outputs, the position of its topic.
    places: Vec<Vec<usize>>,
    /// In the same order.
    slots: Vec<Vec<Slot>>,
}

impl<'a> Beds<'a> {
    pub fn new(session: &'a Session, model: &Model) -> Result<Self> {
        let (spec, namespaces) = (&*session.spec, &rcl::namespaces(&session.link));
        Ok(Self {
            vitals: Bound::new(namespaces, spec.vitals.values().map(|it| &it.binding))?,
            outputs: Bound::new(namespaces, spec.outputs.values().map(|it| &it.binding))?,
            ward: Ward::new(session, model)?,
            bed: 0,
            spec,
        })
    }

    /// The judge is told the bed each time, since a link may sort other beds' answers in between.
    fn note(
        &self,
        now: Time,
        bed: usize,
        observations: impl IntoIterator<Item = Observation>,
        seen: &mut Seen,
    ) {
        let bed = (self.vitals.places.len() > 1).then_some(Observation::Bed(bed));
        seen.extend(bed.into_iter().chain(observations).map(|it| (now, it)));
    }

    /// The message for some readings, which then have the values that it holds. There is none if
    /// a field cannot hold a NaN, and the sensor is silent instead.
    fn message(&self, readings: &mut [(usize, f64)]) -> Option<(usize, Value)> {
        let mut message = json!({});
        for (vital, value) in readings.iter_mut() {
            *value = self.vitals.slots[self.bed][*vital].write_number(&mut message, *value)?;
        }
        Some((self.vitals.places[self.bed][readings.first()?.0], message))
    }

    /// The outputs that travel on a topic, after their bed.
    fn outputs_on(&self, topic: usize) -> (usize, impl Iterator<Item = (usize, &Slot)>) {
        let bed = self.outputs.topics[topic].bed;
        let own = self.outputs.places[bed].iter().positions(move |&it| it == topic);
        (bed, own.map(move |output| (output, &self.outputs.slots[bed][output])))
    }
}

impl Player for Beds<'_> {
    fn inputs(&self) -> Vec<Wanted> {
        self.vitals.topics.clone()
    }

    fn outputs(&self) -> Vec<Wanted> {
        self.outputs.topics.clone()
    }

    fn bind(&mut self, inputs: &[&Schema], outputs: &[&Schema]) -> Result<()> {
        let spec = self.spec;
        self.vitals.bind(inputs, |at, schema| {
            let slot = Slot::of_vital(&spec.vitals[at].binding, schema);
            slot.with_context(|| format!("vitals.{}", spec.vitals.keys()[at]))
        })?;
        for [one, other] in (0..spec.vitals.len()).array_combinations() {
            ensure!(
                !spec.share_message(one, other)
                    || !self.vitals.slots.iter().any(|it| it[one].overlaps(&it[other])),
                "vitals: {} and {} have one field; give each its own `field`, or its own `fill`",
                spec.vitals.keys()[one],
                spec.vitals.keys()[other]
            );
        }
        self.outputs.bind(outputs, |at, schema| {
            let slot = Slot::of_output(&spec.outputs[at], schema);
            slot.with_context(|| format!("outputs.{}", spec.outputs.keys()[at]))
        })
    }

    fn check(&self) -> Result<()> {
        self.ward.check()
    }

    fn due(&self) -> Time {
        self.ward.due()
    }

    fn act(&mut self, now: Time, seen: &mut Seen) -> Vec<(usize, Value)> {
        let (mut happened, mut readings, mut messages) = (Seen::new(), Vec::new(), Vec::new());
        self.ward.run_until(self.ward.due() + Time::from_nanos(1), &mut happened);
        for (_, observation) in happened {
            match observation {
                Observation::Bed(bed) => self.bed = bed,
                Observation::Reading { sensor, input } => {
                    readings.push((sensor, input.value));
                    if self.spec.ends_message(sensor) {
                        let message = self.message(&mut readings);
                        let sent = readings.drain(..).filter(|_| message.is_some());
                        let sent = sent.map(|(sensor, value)| Observation::Reading {
                            sensor,
                            input: Input::of(value),
                        });
                        self.note(now, self.bed, sent, seen);
                        messages.extend(message);
                    }
                }
                other => self.note(now, self.bed, [other], seen),
            }
        }
        messages
    }

    fn outdates(&self, topic: usize, message: &Value, earlier: &Value) -> bool {
        self.outputs_on(topic)
            .1
            .all(|(_, slot)| slot.read(message).is_some() || slot.read(earlier).is_none())
    }

    fn hear(&mut self, now: Time, topic: usize, message: &Value, seen: &mut Seen) -> Result<()> {
        let (bed, outputs) = self.outputs_on(topic);
        let answers = outputs.filter_map(|(output, slot)| {
            Some(Observation::Output { output, answer: slot.answer(message)? })
        });
        self.note(now, bed, answers, seen);
        Ok(())
    }

    fn miss(&mut self, since: Time, topic: usize, seen: &mut Seen) -> bool {
        let (bed, outputs) = self.outputs_on(topic);
        self.note(
            since,
            bed,
            outputs.map(|(output, _)| Observation::Unseen(Channel::Output(output))),
            seen,
        );
        true
    }
}

impl Bound {
    fn new<'a>(
        namespaces: &[&str],
        bindings: impl Iterator<Item = &'a Binding> + Clone,
    ) -> Result<Self> {
        let mut topics: Vec<Wanted> = Vec::new();
        let mut place = |bed, binding: &Binding| {
            let topic = rcl::within(namespaces[bed], &binding.topic);
            let at = topics.iter().position(|it| it.topic == topic).unwrap_or(topics.len());
            if at == topics.len() {
                topics.push(Wanted { topic, r#type: None, bed, needed: true });
            }
            let wanted = &mut topics[at];
            ensure!(
                wanted.bed == bed,
                "two beds have the topic {}; each needs its own",
                wanted.topic
            );
            wanted.r#type = wanted.r#type.take().or(binding.r#type.clone());
            Ok(at)
        };
        let places =
            (0..namespaces.len()).map(|bed| bindings.clone().map(|it| place(bed, it)).collect());
        Ok(Self { places: places.collect::<Result<_>>()?, topics, slots: Vec::new() })
    }

    fn bind(
        &mut self,
        schemas: &[&Schema],
        slot: impl Fn(usize, &Schema) -> Result<Slot>,
    ) -> Result<()> {
        let of_bed = |places: &Vec<usize>| {
            places.iter().enumerate().map(|(at, &topic)| slot(at, schemas[topic])).collect()
        };
        self.slots = self.places.iter().map(of_bed).collect::<Result<_>>()?;
        Ok(())
    }
}
