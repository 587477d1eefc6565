//! One track as a session sees it: what each message says, when it was sent, and what is missing.

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use serde_json::Value;

use super::{Bag, Role, Route, route, spool::Reader, track::Track};
use crate::{
    config::Session,
    core::{Answer, Channel, Component, Input, Observation, Time},
    link::wire::{
        binding::{Place, Slot, as_number},
        codec::{Codec, Topic},
        extract::Extract,
        schema::Schema,
    },
};

/// How many messages show a topic's habits.
const SAMPLE: usize = 200;
/// With no numbers to prove it, no more messages in a row than this are taken to be lost.
const MOST_SUSPECTED: f64 = 2.0;

pub struct Lane<'a> {
    pub route: &'a Route,
    pub track: &'a Track,
    pub meaning: Meaning,
    /// Of the message that comes next, or never.
    pub time: Time,
    /// Of the one before it.
    pub previous: Time,
    /// If it keeps one.
    pub period: Option<Time>,
    /// No time is earlier than this, and each is later by `shift`.
    floor: Time,
    shift: Time,
    number: u32,
    numbering: Numbering,
    reader: Reader<'a>,
    /// Of the message that comes next.
    extract: Extract,
}

pub enum Meaning {
    /// A reading or an outcome of the SA-BSN: which of its numbers it has, and room for them.
    Numbers(Topic, Vec<Option<f64>>),
    Event {
        of: Component,
        has_rate: bool,
    },
    Loop(Topic, Schema),
    Bound(Vec<(Channel, Slot)>),
}

#[derive(Clone, Copy, PartialEq)]
enum Numbering {
    /// The field that counts from 1.
    Seq(usize),
    /// ROS 1's, which counts from 0 or from 1.
    Header(usize),
    Bag,
    None,
}

/// What is missing between two messages.
#[derive(Clone, Copy, PartialEq)]
pub enum Loss {
    None,
    Counted(u32),
    /// A topic with a period and no numbers has missed a beat.
    Suspected,
}

impl<'a> Lane<'a> {
    /// None for the events of a node that is no part of the BSN.
    pub fn new(
        bag: &'a Bag,
        route: &'a Route,
        track: &'a Track,
        session: &Session,
        codec: &Codec,
    ) -> Result<Option<Self>> {
        let schema = track.topic.schema()?;
        let open = || {
            let Some((meaning, mut fields)) = Meaning::of(route, track, &schema, session, codec)?
            else {
                return Ok(None);
            };
            let has = |field: &str| {
                Place::find(&schema, field).is_ok_and(|it| it.primitive.holds(0.0).is_some())
            };
            let (seq, numbering) = match seq_field(route, session) {
                Some(seq) if has(seq) => (Some(seq), Numbering::Seq(fields.len())),
                _ if has("header.seq") => (Some("header.seq"), Numbering::Header(fields.len())),
                _ if bag.numbers_each_topic => (None, Numbering::Bag),
                _ => (None, Numbering::None),
            };
            fields.extend(seq.map(String::from));
            let extract = Extract::new(&schema, &fields)?;
            if let Meaning::Numbers(..) = meaning {
                let other = (0..fields.len()).find(|&field| !extract.is_number(field));
                ensure!(
                    other.is_none(),
                    "its field `{}` is not a number",
                    fields[other.unwrap_or(0)]
                );
            }
            let mut lane = Self {
                route,
                track,
                meaning,
                time: Time::ZERO,
                previous: Time::ZERO,
                period: None,
                floor: Time::ZERO,
                shift: Time::ZERO,
                number: 0,
                numbering,
                reader: bag.read(track)?,
                extract,
            };
            lane.learn_habits()?;
            anyhow::Ok(Some(lane))
        };
        open().with_context(|| track.topic.name.clone())
    }

    fn learn_habits(&mut self) -> Result<()> {
        let mut sample = Vec::new();
        self.load()?;
        while self.time != Time::NEVER && sample.len() < SAMPLE {
            sample.push((self.time, self.number));
            self.reader.advance()?;
            self.load()?;
        }
        let steps = || sample.iter().tuple_windows::<(_, _)>();
        // Numbers that are all zero, or that several publishers give, count nothing.
        let rising = steps().filter(|(a, b)| a.1 < b.1).count();
        if rising * 10 < steps().count() * 8 || sample.iter().all(|it| it.1 == 0) {
            self.numbering = Numbering::None;
        }
        let intervals = steps().map(|(a, b)| b.0 - a.0).sorted().collect_vec();
        self.period = intervals.get(intervals.len() / 3).copied().filter(|&period| {
            let kept = intervals.iter().filter(|&&it| beats(it, period).is_some()).count();
            intervals.len() >= 10 && kept * 10 >= intervals.len() * 9
        });
        Ok(())
    }

    /// Goes to the first message.
    pub fn start(&mut self, bag: &'a Bag, floor: Time, shift: Time) -> Result<()> {
        (self.reader, self.floor, self.shift) = (bag.read(self.track)?, floor, shift);
        self.load()
    }

    #[inline]
    fn load(&mut self) -> Result<()> {
        let Some(message) = self.reader.peek() else {
            self.time = Time::NEVER;
            return Ok(());
        };
        let sent = if self.track.delay().is_some() { message.published } else { message.logged };
        self.time = sent.max(self.floor) + self.shift;
        self.extract.read(message.bytes).with_context(|| {
            format!("the message that was logged at {:.3}", message.logged.secs())
        })?;
        self.number = match self.numbering {
            Numbering::Seq(field) | Numbering::Header(field) => {
                self.extract.number(field).unwrap_or_default() as u32
            }
            Numbering::Bag => message.number,
            Numbering::None => 0,
        };
        Ok(())
    }

    /// Goes on to the next message.
    #[inline]
    pub fn advance(&mut self) -> Result<Loss> {
        let (time, number) = (self.time, self.number);
        self.previous = time;
        self.reader.advance()?;
        self.load().with_context(|| self.track.topic.name.clone())?;
        let skips = |period| beats(self.time - time, period).is_some_and(|beats| beats > 1.0);
        Ok(match self.number.saturating_sub(number) {
            _ if self.time == Time::NEVER => Loss::None,
            step @ 2.. if number > 0 => Loss::Counted(step - 1),
            _ if !self.is_numbered() && self.period.is_some_and(skips) => Loss::Suspected,
            _ => Loss::None,
        })
    }

    pub fn is_numbered(&self) -> bool {
        self.numbering != Numbering::None
    }

    /// Whether the next message is the first that its publisher ever sent.
    pub fn is_at_birth(&self) -> bool {
        matches!(self.numbering, Numbering::Seq(_)) && self.number == 1
    }

    pub fn is_of_hub(&self) -> bool {
        matches!(self.route.role, Role::Outputs(_) | Role::SaBsn(Topic::Outcome))
            || matches!(self.meaning, Meaning::Event { of: Component::Hub, .. })
    }

    /// Orders the messages of one instant from cause to effect, as [`Observation::rank`] does.
    pub fn rank(&self) -> (u8, usize) {
        match self.meaning {
            Meaning::Event { of: Component::Sensor(sensor), .. } => (0, 2 * sensor),
            Meaning::Numbers(Topic::Reading(sensor), _) => (0, 2 * sensor + 1),
            Meaning::Event { .. } => (1, 0),
            Meaning::Loop(..) => (3, 0),
            _ => (2 * u8::from(self.is_of_hub()), 0),
        }
    }

    /// Adds what the next message says.
    #[inline]
    pub fn decode(&mut self, codec: &mut Codec, said: &mut Vec<Observation>) -> Result<()> {
        let (extract, mut fields) = (&self.extract, 0..);
        match &mut self.meaning {
            Meaning::Numbers(topic, numbers) => {
                for (number, field) in numbers.iter_mut().flatten().zip(fields) {
                    *number = extract.number(field).unwrap_or(f64::NAN);
                }
                said.push(codec.of_numbers(*topic, numbers));
            }
            &mut Meaning::Event { of, has_rate } => {
                let rate = if has_rate { extract.number(1) } else { None };
                said.extend(codec.of_event(of, extract.text(0), rate.unwrap_or(0.0)));
            }
            Meaning::Loop(topic, schema) => {
                let bytes = self.reader.peek().map_or(&[][..], |it| it.bytes);
                said.extend(codec.decode(*topic, &schema.decode(bytes)?)?);
            }
            Meaning::Bound(slots) => {
                for (channel, slot) in slots {
                    let own = fields.start..fields.start + slot.places().count();
                    fields.start = own.end;
                    let value = slot.interpret(own.map(|field| extract.value(field)));
                    said.extend(value.map(|value| observation(*channel, value)));
                }
            }
        }
        Ok(())
    }
}

impl Meaning {
    /// With the fields that it takes from each message.
    fn of(
        route: &Route,
        track: &Track,
        schema: &Schema,
        session: &Session,
        codec: &Codec,
    ) -> Result<Option<(Self, Vec<String>)>> {
        let spec = &session.spec;
        let slots: Result<Vec<_>> = match route.role {
            Role::SaBsn(Topic::Event) => {
                let namespace = route::namespace(session, route.bed).trim_matches('/');
                let source = &track.source;
                let within = source.strip_prefix('/').and_then(|it| it.strip_prefix(namespace));
                let of = codec.component(source).or_else(|| codec.component(within?));
                let fields = session.link.event.iter().map(|event| &event.fields);
                let fields = fields.flat_map(|it| [Some(&it.content), it.rate.as_ref()]);
                let fields = fields.flatten().cloned().collect_vec();
                return Ok(of.map(|of| (Self::Event { of, has_rate: fields.len() > 1 }, fields)));
            }
            Role::SaBsn(topic @ Topic::Loop(_)) => {
                return Ok(Some((Self::Loop(topic, track.topic.schema()?), Vec::new())));
            }
            Role::SaBsn(topic) => {
                let fields = codec.number_fields(topic);
                let numbers = fields.iter().map(|field| field.as_ref().map(|_| f64::NAN)).collect();
                let fields = fields.into_iter().flatten().collect();
                return Ok(Some((Self::Numbers(topic, numbers), fields)));
            }
            Role::Vitals(ref vitals) => {
                let slot = |at: usize| Slot::of_vital(&spec.vitals[at].binding, schema);
                vitals.iter().map(|&at| Ok((Channel::Vital(at), slot(at)?))).collect()
            }
            Role::Outputs(ref outputs) => {
                let slot = |at: usize| {
                    let names = spec.outputs[at].values.keys().collect_vec();
                    Slot::new(&spec.outputs[at].binding, schema).map(|it| it.with_names(&names))
                };
                outputs.iter().map(|&at| Ok((Channel::Output(at), slot(at)?))).collect()
            }
        };
        let slots = slots?;
        let fields = slots.iter().flat_map(|(_, slot)| slot.places().map(Place::path)).collect();
        Ok(Some((Self::Bound(slots), fields)))
    }
}

fn seq_field<'a>(route: &Route, session: &'a Session) -> Option<&'a str> {
    let link = &session.link;
    match route.role {
        Role::SaBsn(Topic::Reading(_)) => link.reading.fields.seq.as_deref(),
        Role::SaBsn(Topic::Outcome) => link.outcome.fields.seq.as_deref(),
        Role::SaBsn(Topic::Event) => link.event.as_ref()?.fields.seq.as_deref(),
        _ => Some("seq"),
    }
}

/// How many periods an interval is, if that is a small whole number.
#[inline]
fn beats(interval: Time, period: Time) -> Option<f64> {
    let beats = interval.nanos() as f64 / period.nanos() as f64;
    let whole = (beats + 0.5) as u32 as f64;
    ((1.0..=MOST_SUSPECTED + 1.0).contains(&whole) && (beats - whole).abs() <= 0.25)
        .then_some(whole)
}

#[inline]
fn observation(channel: Channel, value: Value) -> Observation {
    match channel {
        Channel::Vital(sensor) => {
            Observation::Reading { sensor, input: Input::of(as_number(&value)) }
        }
        Channel::Output(output) => {
            let answer = match value {
                Value::Bool(truth) => Answer::Truth(truth),
                Value::String(name) => Answer::Name(name.into()),
                number => Answer::Number(as_number(&number)),
            };
            Observation::Output { output, answer }
        }
    }
}
