//! What the messages of a BSN of the SA-BSN's kind mean. Their fields are bound as a spec's are.

use std::{collections::HashMap, rc::Rc};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use strum::VariantArray;

use super::{
    binding::{Place, Slot},
    layout::{InputSlots, Layout},
    loop_text::{self, LoopTopic},
    schema::Schema,
};
use crate::{
    config::{Link, Session},
    core::{Component, Fault, Input, InputSource, Observation, Outcome},
    spec::sa_bsn::{Level, Ranges, Wire, correct_risk},
};

/// What the SA-BSN's own patient says about a vital that it does not have.
pub const UNKNOWN_VITAL: f64 = -1.0;

/// One of a BSN's topics.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Topic {
    Reading(usize),
    Event,
    Outcome,
    Loop(LoopTopic),
}

pub struct Codec {
    link: Link,
    layout: Layout,
    sensors: Vec<Sensor>,
    watches_loop: bool,
    /// What each component's latest event said, since some BSNs repeat it as a heartbeat.
    switches: HashMap<Component, bool>,
}

struct Sensor {
    wire: Wire,
    ranges: Ranges,
    mistyped: bool,
}

impl Codec {
    pub fn new(session: &Session) -> Self {
        let sensors = session.vitals.iter().map(|(name, vital)| Sensor {
            wire: vital.wire.named_after(name),
            ranges: vital.ranges,
            mistyped: false,
        });
        let sensors: Vec<_> = sensors.collect();
        Self {
            layout: Layout::new(&session.link, sensors.iter().map(|it| &it.wire)),
            link: session.link.clone(),
            watches_loop: session.mape.watch.is_some() && session.link.event.is_some(),
            sensors,
            switches: HashMap::new(),
        }
    }

    /// The topics of the sensors, with that of the events if the BSN has one.
    pub fn sensor_topics(&self) -> Vec<Topic> {
        let readings = (0..self.sensors.len()).map(Topic::Reading);
        readings.chain(self.link.event.as_ref().map(|_| Topic::Event)).collect()
    }

    pub fn topics(&self) -> Vec<Topic> {
        let of_loop =
            LoopTopic::VARIANTS.iter().filter(|_| self.watches_loop).map(|&it| Topic::Loop(it));
        self.sensor_topics().into_iter().chain([Topic::Outcome]).chain(of_loop).collect()
    }

    pub fn topic_of_type(&self, name: &str) -> Option<Topic> {
        self.sensors.iter().position(|sensor| sensor.wire.r#type == name).map(Topic::Reading)
    }

    /// A topic's name and message type.
    pub fn address(&self, topic: Topic) -> (&str, &str) {
        let Link { reading, outcome, event, status, strategy, command, .. } = &self.link;
        match topic {
            Topic::Loop(which) => {
                let message = [status, strategy, command][which as usize];
                (&message.topic, &message.r#type)
            }
            Topic::Reading(sensor) => (&self.sensors[sensor].wire.topic, &reading.r#type),
            Topic::Outcome => (&outcome.topic, &outcome.r#type),
            Topic::Event => event.as_ref().map_or(("", ""), |event| (&event.topic, &event.r#type)),
        }
    }

    /// What a sensor asks the patient for.
    pub fn key(&self, sensor: usize) -> &str {
        &self.sensors[sensor].wire.key
    }

    pub fn sensor_of_key(&self, key: &str) -> Option<usize> {
        self.sensors.iter().position(|sensor| sensor.wire.key == key)
    }

    /// The channels on which a topic's messages are numbered.
    pub fn channels(&self, topic: Topic) -> Vec<String> {
        let name = self.address(topic).0;
        match topic {
            Topic::Event => {
                self.components().map(|(_, source)| format!("{name} {source}")).collect()
            }
            _ => vec![name.to_owned()],
        }
    }

    /// The channel of a message, and the field that numbers it.
    pub fn numbering(&self, topic: Topic, message: &Value) -> Option<(String, &str)> {
        let name = self.address(topic).0;
        Some(match topic {
            Topic::Loop(_) => (name.to_owned(), "seq"),
            Topic::Reading(_) => (name.to_owned(), self.link.reading.fields.seq.as_ref()?),
            Topic::Outcome => (name.to_owned(), self.link.outcome.fields.seq.as_ref()?),
            Topic::Event => {
                let source = self.layout.event.as_ref()?.source.held(message).ok()?.as_str()?;
                (format!("{name} {source}"), self.link.event.as_ref()?.fields.seq.as_ref()?)
            }
        })
    }

    /// Takes a topic's type, and fails if a field does not fit it. The type may lack `seq`, and its
    /// messages are then not counted.
    pub fn bind(&mut self, topic: Topic, schema: &Schema) -> Result<()> {
        match topic {
            Topic::Loop(which) => {
                let empty = schema.decode(&schema.encode(&json!({}))?)?;
                loop_text::decode(which, &empty, &self.nodes())
                    .map(drop)
                    .context(schema.name.clone())
            }
            Topic::Reading(sensor) => self.layout.bind_reading(sensor, schema),
            Topic::Outcome => self.layout.bind_outcome(schema),
            Topic::Event => self.layout.bind_event(schema),
        }
    }

    /// Takes note of a fault that changes the messages.
    pub fn follow(&mut self, observation: &Observation) {
        if let Observation::Fault {
            component: Component::Sensor(sensor),
            fault: Fault::Mistyped,
            active,
        } = *observation
        {
            self.sensors[sensor].mistyped = active;
        }
    }

    /// None for what a BSN does not say.
    pub fn encode(&self, observation: &Observation) -> Option<(Topic, Value)> {
        let mut message = json!({});
        let topic = match *observation {
            Observation::Loop(ref event) if self.watches_loop => {
                return loop_text::encode(event, &self.nodes())
                    .map(|(which, it)| (Topic::Loop(which), it));
            }
            Observation::Reading { sensor, input } => {
                let (Sensor { wire, mistyped, .. }, slots) =
                    (&self.sensors[sensor], &self.layout.readings[sensor]);
                write_input(&mut message, &slots.input, input);
                match &slots.kind {
                    Some(kind) if *mistyped => kind.write_unknown(&mut message),
                    Some(kind) => kind.write_name(&mut message, &wire.r#type),
                    None => {}
                }
                Topic::Reading(sensor)
            }
            Observation::Switch { component, on, rate } => {
                let (event, slots) = self.link.event.as_ref().zip(self.layout.event.as_ref())?;
                let (_, source) = self.components().find(|&(known, _)| known == component)?;
                let content = if on { &event.activate } else { &event.deactivate };
                slots.source.write_name(&mut message, source);
                slots.content.write_name(&mut message, content.first()?);
                slots.rate.iter().for_each(|it| _ = it.write_number(&mut message, rate));
                Topic::Event
            }
            Observation::Outcome(ref outcome) => {
                for (slots, &input) in self.layout.shown.iter().zip(&outcome.shown) {
                    write_input(&mut message, slots, input);
                }
                self.layout.status.write_number(&mut message, finite(outcome.status));
                Topic::Outcome
            }
            _ => return None,
        };
        Some((topic, message))
    }

    /// None for a message that tells the tester nothing new.
    pub fn decode(&mut self, topic: Topic, message: &Value) -> Result<Option<Observation>> {
        let decoded = match topic {
            Topic::Reading(_) | Topic::Outcome => {
                let numbers = self.number_slots(topic).map(|it| held(message, it));
                numbers.collect::<Result<Vec<_>>>().map(|it| Some(self.of_numbers(topic, &it)))
            }
            Topic::Event => self.decode_event(message),
            Topic::Loop(which) => loop_text::decode(which, message, &self.nodes())
                .map(|it| it.map(Rc::new).map(Observation::Loop)),
        };
        decoded.with_context(|| format!("a message on {}", self.address(topic).0))
    }

    fn decode_event(&mut self, message: &Value) -> Result<Option<Observation>> {
        let Some(slots) = &self.layout.event else { return Ok(None) };
        let (source, content) = (slots.source.held(message)?, slots.content.held(message)?);
        let rate = held(message, slots.rate.as_deref())?.unwrap_or(0.0);
        let component = source.as_str().and_then(|source| self.component(source));
        Ok(component.zip(content.as_str()).and_then(|(it, says)| self.of_event(it, says, rate)))
    }

    /// None for an event that tells the tester nothing new.
    pub fn of_event(&mut self, component: Component, says: &str, rate: f64) -> Option<Observation> {
        let event = self.link.event.as_ref()?;
        let [on, off] =
            [&event.activate, &event.deactivate].map(|it| it.iter().any(|it| it == says));
        ((on || off) && self.switches.insert(component, on) != Some(on))
            .then_some(Observation::Switch { component, on, rate })
    }

    /// The next event of a component is news, whatever it says.
    pub fn forget(&mut self, component: Component) {
        self.switches.remove(&component);
    }

    /// The fields of a reading or an outcome, with none for each that the BSN does not have.
    pub fn number_fields(&self, topic: Topic) -> Vec<Option<String>> {
        self.number_slots(topic).map(|slot| slot.map(Slot::path)).collect()
    }

    fn number_slots(&self, topic: Topic) -> impl Iterator<Item = Option<&Slot>> {
        let Layout { readings, status, shown, .. } = &self.layout;
        let (status, inputs) = match topic {
            Topic::Reading(sensor) => (None, std::slice::from_ref(&readings[sensor].input)),
            _ => (Some(Some(&**status)), &shown[..]),
        };
        status.into_iter().chain(inputs.iter().flatten().map(Option::as_deref))
    }

    /// The reading or the outcome that has these numbers in its [fields](Self::number_fields).
    #[inline]
    pub fn of_numbers(&self, topic: Topic, numbers: &[Option<f64>]) -> Observation {
        if let Topic::Reading(sensor) = topic {
            let input = self.sensors[sensor].input(&self.layout.readings[sensor].input, numbers);
            return Observation::Reading { sensor, input };
        }
        let status = self.layout.status.unscale(numbers[0].unwrap_or(f64::NAN));
        let inputs = self.sensors.iter().zip(&self.layout.shown).zip(numbers[1..].chunks(3));
        let shown: Vec<_> = inputs.map(|((it, slots), numbers)| it.input(slots, numbers)).collect();
        let (level, source) = (Level::of(status), self.input_source());
        Observation::Outcome(Rc::new(Outcome {
            status,
            level,
            fused: shown.clone(),
            shown,
            source,
        }))
    }

    pub fn input_source(&self) -> InputSource {
        let fields = &self.link.outcome.fields;
        let silent = fields.risk.is_none() && fields.value.is_none();
        if silent { InputSource::LastReadings } else { InputSource::HubMessage }
    }

    /// The sensor or the hub that an event names as its source.
    pub fn component(&self, source: &str) -> Option<Component> {
        let others = self.link.event.iter().flat_map(|it| &it.hub_also);
        let others = others.map(|it| (Component::Hub, it.as_str()));
        self.components().chain(others).find(|(_, known)| source == *known).map(|(it, _)| it)
    }

    fn nodes(&self) -> Vec<&str> {
        self.components().map(|(_, node)| node).collect()
    }

    fn components(&self) -> impl Iterator<Item = (Component, &str)> {
        let sensors = self.sensors.iter().enumerate();
        let hub = self.link.event.as_ref().map(|event| (Component::Hub, event.hub.as_str()));
        sensors.map(|(at, sensor)| (Component::Sensor(at), sensor.wire.node.as_str())).chain(hub)
    }
}

impl Sensor {
    /// A message with a value and no risk means the risk that the ranges give that value.
    #[inline]
    fn input(&self, slots: &InputSlots, numbers: &[Option<f64>]) -> Input {
        let [value, risk, battery] =
            [0, 1, 2].map(|at| Some(slots[at].as_ref()?.unscale(numbers[at]?)));
        let value = value.unwrap_or(f64::NAN);
        let implied = || if value.is_nan() { 0.0 } else { correct_risk(&self.ranges, value) };
        Input { value, risk: risk.unwrap_or_else(implied), battery: battery.unwrap_or(f64::NAN) }
    }
}

/// A field by a name such as `header.stamp` or `risks.2`.
pub fn field<'a>(message: &'a Value, name: &str) -> Result<&'a Value> {
    Place::parse(name).required(message)
}

pub fn put(message: &mut Value, name: Option<&str>, value: impl Into<Value>) {
    if let Some(name) = name {
        Place::parse(name).set(message, value.into());
    }
}

/// The number in a field, as it is. JSON has no NaN, and turns it into null.
fn held(message: &Value, slot: Option<&Slot>) -> Result<Option<f64>> {
    let Some(slot) = slot else { return Ok(None) };
    let value = slot.held(message)?;
    ensure!(value.is_number() || value.is_null(), "its field `{}` is not a number", slot.path());
    Ok(Some(value.as_f64().unwrap_or(f64::NAN)))
}

fn write_input(message: &mut Value, slots: &InputSlots, input: Input) {
    for (slot, value) in slots.iter().zip([input.value, input.risk, input.battery]) {
        slot.iter().for_each(|it| _ = it.write_number(message, finite(value)));
    }
}

/// JSON cannot hold NaN, so it travels as another number that is off every scale.
fn finite(number: f64) -> f64 {
    if number.is_finite() { number } else { f64::MAX }
}
