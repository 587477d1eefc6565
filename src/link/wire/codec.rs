//! Translates between observations and a BSN's own messages, by the field names in the session.

use std::{collections::HashMap, rc::Rc};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use strum::VariantArray;

use super::loop_text::{self, LoopTopic};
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

/// The names of the value, the risk and the battery of one input.
type InputFields = [Option<String>; 3];

pub struct Codec {
    link: Link,
    sensors: Vec<Sensor>,
    watches_loop: bool,
    /// What each component's latest event said, since some BSNs repeat it as a heartbeat.
    switches: HashMap<Component, bool>,
}

struct Sensor {
    wire: Wire,
    ranges: Ranges,
    in_reading: InputFields,
    in_outcome: InputFields,
    mistyped: bool,
}

impl Codec {
    pub fn new(session: &Session) -> Self {
        let (reading, outcome) = (&session.link.reading.fields, &session.link.outcome.fields);
        let sensors = session.vitals.iter().map(|(name, vital)| {
            let wire = vital.wire.named_after(name);
            let own =
                |field: &Option<String>| field.as_ref().map(|it| it.replace("{}", &wire.prefix));
            Sensor {
                in_reading: [&reading.value, &reading.risk, &reading.battery].map(own),
                in_outcome: [&outcome.value, &outcome.risk, &outcome.battery].map(own),
                mistyped: false,
                ranges: vital.ranges,
                wire,
            }
        });
        Self {
            link: session.link.clone(),
            watches_loop: session.mape.watch.is_some() && session.link.event.is_some(),
            sensors: sensors.collect(),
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
                let fields = &self.link.event.as_ref()?.fields;
                (
                    format!("{name} {}", field(message, &fields.source).ok()?.as_str()?),
                    fields.seq.as_ref()?,
                )
            }
        })
    }

    /// Fails if a message of the topic's type, such as an empty one, lacks a configured field.
    /// It may lack `seq`, and its messages are then not counted.
    pub fn check(&self, topic: Topic, message: &Value) -> Result<()> {
        let Link { reading, outcome, event, .. } = &self.link;
        let names: Vec<Option<&String>> = match topic {
            Topic::Loop(which) => {
                return loop_text::decode(which, message, &self.nodes()).map(drop);
            }
            Topic::Reading(sensor) => {
                let own = [&reading.fields.r#type];
                self.sensors[sensor].in_reading.iter().chain(own).map(Option::as_ref).collect()
            }
            Topic::Outcome => {
                let inputs = self.sensors.iter().flat_map(|sensor| &sensor.in_outcome);
                inputs.map(Option::as_ref).chain([Some(&outcome.fields.status)]).collect()
            }
            Topic::Event => {
                let fields = event.iter().map(|event| &event.fields);
                fields
                    .flat_map(|it| [Some(&it.source), Some(&it.content), it.rate.as_ref()])
                    .collect()
            }
        };
        let checked =
            names.into_iter().flatten().try_for_each(|name| field(message, name).map(drop));
        checked.with_context(|| self.address(topic).1.to_owned())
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
                put_input(&mut message, &self.sensors[sensor].in_reading, input);
                put(
                    &mut message,
                    self.link.reading.fields.r#type.as_deref(),
                    if self.sensors[sensor].mistyped {
                        "unknown"
                    } else {
                        &self.sensors[sensor].wire.r#type
                    },
                );
                Topic::Reading(sensor)
            }
            Observation::Switch { component, on, rate } => {
                let event = self.link.event.as_ref()?;
                let (_, source) = self.components().find(|&(known, _)| known == component)?;
                let content = if on { &event.activate } else { &event.deactivate };
                put(&mut message, Some(&event.fields.source), source);
                put(&mut message, Some(&event.fields.content), &**content.first()?);
                put(&mut message, event.fields.rate.as_deref(), rate);
                Topic::Event
            }
            Observation::Outcome(ref outcome) => {
                for (sensor, &input) in self.sensors.iter().zip(&outcome.shown) {
                    put_input(&mut message, &sensor.in_outcome, input);
                }
                put(&mut message, Some(&self.link.outcome.fields.status), finite(outcome.status));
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
                let numbers = self.number_fields(topic).into_iter().map(|it| number(message, it));
                numbers.collect::<Result<Vec<_>>>().map(|it| Some(self.of_numbers(topic, &it)))
            }
            Topic::Event => self.decode_event(message),
            Topic::Loop(which) => loop_text::decode(which, message, &self.nodes())
                .map(|it| it.map(Rc::new).map(Observation::Loop)),
        };
        decoded.with_context(|| format!("a message on {}", self.address(topic).0))
    }

    fn decode_event(&mut self, message: &Value) -> Result<Option<Observation>> {
        let Some(event) = &self.link.event else { return Ok(None) };
        let (source, content) =
            (field(message, &event.fields.source)?, field(message, &event.fields.content)?);
        let rate = number(message, event.fields.rate.as_deref())?.unwrap_or(0.0);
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
    pub fn number_fields(&self, topic: Topic) -> Vec<Option<&str>> {
        match topic {
            Topic::Reading(sensor) => {
                self.sensors[sensor].in_reading.iter().map(Option::as_deref).collect()
            }
            _ => {
                let inputs = self.sensors.iter().flat_map(|sensor| &sensor.in_outcome);
                let status = Some(self.link.outcome.fields.status.as_str());
                [status].into_iter().chain(inputs.map(Option::as_deref)).collect()
            }
        }
    }

    /// The reading or the outcome that has these numbers in its [fields](Self::number_fields).
    #[inline]
    pub fn of_numbers(&self, topic: Topic, numbers: &[Option<f64>]) -> Observation {
        if let Topic::Reading(sensor) = topic {
            return Observation::Reading { sensor, input: self.sensors[sensor].input(numbers) };
        }
        let status = numbers[0].unwrap_or(f64::NAN);
        let inputs = self.sensors.iter().zip(numbers[1..].chunks(3));
        let shown: Vec<_> = inputs.map(|(sensor, numbers)| sensor.input(numbers)).collect();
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
        self.components().find(|(_, known)| source == *known).map(|(it, _)| it)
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
    fn input(&self, numbers: &[Option<f64>]) -> Input {
        let [value, risk, battery] = [0, 1, 2].map(|at| numbers[at]);
        let value = value.unwrap_or(f64::NAN);
        let implied = || if value.is_nan() { 0.0 } else { correct_risk(&self.ranges, value) };
        Input { value, risk: risk.unwrap_or_else(implied), battery: battery.unwrap_or(f64::NAN) }
    }
}

/// A field by a name such as `header.stamp` or `risks.2`.
pub fn field<'a>(message: &'a Value, name: &str) -> Result<&'a Value> {
    let step = |value: &'a Value, part: &str| {
        value.get(part).or_else(|| value.get(part.parse::<usize>().ok()?))
    };
    name.split('.').try_fold(message, step).with_context(|| format!("it has no field `{name}`"))
}

/// JSON has no NaN or infinity, and turns them into null.
fn number(message: &Value, name: Option<&str>) -> Result<Option<f64>> {
    let Some(name) = name else { return Ok(None) };
    let value = field(message, name)?;
    ensure!(value.is_number() || value.is_null(), "its field `{name}` is not a number");
    Ok(Some(value.as_f64().unwrap_or(f64::NAN)))
}

pub fn put(message: &mut Value, name: Option<&str>, value: impl Into<Value>) {
    if let Some(name) = name {
        *name.split('.').fold(message, |message, part| &mut message[part]) = value.into();
    }
}

fn put_input(message: &mut Value, names: &InputFields, input: Input) {
    for (name, value) in names.iter().zip([input.value, input.risk, input.battery]) {
        put(message, name.as_deref(), finite(value));
    }
}

/// JSON cannot hold NaN, so it travels as another number that is off every scale.
fn finite(number: f64) -> f64 {
    if number.is_finite() { number } else { f64::MAX }
}
