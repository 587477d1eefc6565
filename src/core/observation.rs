use std::rc::Rc;

use serde::{Deserialize, Serialize};
use strum::FromRepr;

use super::{Adaptation, Fault, RuntimeModel, Step, Time};
use crate::spec::sa_bsn::{Level, State};

/// One thing that happened in a session. Stimulus, target and judges meet only through these.
#[derive(Clone, Debug, PartialEq)]
pub enum Observation {
    /// The sensors are now on a patient of the profile with this position in the configuration.
    Profile(usize),
    /// The tester began or ended a fault.
    Fault {
        component: Component,
        fault: Fault,
        active: bool,
    },
    /// A vital of the patient entered a state.
    State {
        sensor: usize,
        state: State,
    },
    /// The value that the patient gave a sensor.
    Truth {
        sensor: usize,
        value: f64,
    },
    /// A component announced that it is on or off.
    Switch {
        component: Component,
        on: bool,
        rate: f64,
    },
    Reading {
        sensor: usize,
        input: Input,
    },
    Adaptation(Rc<Adaptation>),
    Outcome(Rc<Outcome>),
    /// Only in a session that watches the BSN's own adaptation loop.
    Loop(Rc<LoopEvent>),
    /// What follows is about this bed, in a session that has several.
    Bed(usize),
    /// A message of one of a spec's outputs.
    Output {
        output: usize,
        answer: Answer,
    },
    /// What a suite or a user's oracle expects of an output from now on.
    Expected {
        output: usize,
        answer: Option<Answer>,
    },
    /// From now until its next message, nobody knows what happens on this channel.
    Unseen(Channel),
    /// Time has passed.
    Tick,
}

/// The value of an output.
#[derive(Clone, Debug, PartialEq)]
pub enum Answer {
    Number(f64),
    Truth(bool),
    Name(Rc<str>),
}

/// A vital or an output, by its position in the spec.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Channel {
    Vital(usize),
    Output(usize),
}

/// What a BSN's adaptation loop hears and says.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum LoopEvent {
    Cycle {
        component: Component,
        success: bool,
    },
    /// A target reliability for each sensor, then the hub.
    Plan(Vec<f64>),
    Command {
        component: Component,
        rate: f64,
    },
    /// What it knows after a stage.
    Model(Step, Rc<RuntimeModel>),
}

/// How much of an adaptation loop is seen.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Insight {
    /// Its messages.
    Black,
    /// Its models too, where it is simulated in this process.
    Grey,
}

impl Observation {
    /// Whether what a BSN says here still holds later, so that a session that begins then needs it.
    pub fn lasts(&self) -> bool {
        match self {
            Self::Loop(event) => matches!(**event, LoopEvent::Plan(_) | LoopEvent::Command { .. }),
            _ => matches!(self, Self::Switch { .. }),
        }
    }

    /// Orders the observations of one instant from cause to effect.
    pub fn rank(&self) -> (u8, usize) {
        match *self {
            Self::Profile(_) => (0, 0),
            Self::Fault { .. } => (0, 1),
            Self::State { sensor, .. } => (1, sensor),
            Self::Truth { sensor, .. } => (2, 3 * sensor),
            Self::Switch { component: Component::Sensor(sensor), .. } => (2, 3 * sensor + 1),
            Self::Reading { sensor, .. } => (2, 3 * sensor + 2),
            Self::Switch { component: Component::Hub, .. } => (3, 0),
            Self::Adaptation(_) => (4, 0),
            Self::Outcome(_) => (5, 0),
            Self::Loop(_) => (6, 0),
            Self::Output { .. } => (5, 0),
            Self::Bed(_) | Self::Tick => (0, 0),
            Self::Expected { .. } => (0, 2),
            Self::Unseen(_) => (7, 0),
        }
    }
}

/// Anything that takes observations, in order of time.
pub trait Observer {
    fn observe(&mut self, now: Time, observation: &Observation);
}

impl<F: FnMut(Time, &Observation)> Observer for F {
    #[inline(always)]
    fn observe(&mut self, now: Time, observation: &Observation) {
        self(now, observation);
    }
}

impl Observer for Vec<(Time, Observation)> {
    fn observe(&mut self, now: Time, observation: &Observation) {
        self.push((now, observation.clone()));
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Component {
    Sensor(usize),
    Hub,
}

impl Component {
    /// The sensors in their order, then the hub.
    pub fn all(sensors: usize) -> impl Iterator<Item = Self> {
        (0..sensors).map(Self::Sensor).chain([Self::Hub])
    }

    /// In that order.
    pub fn position(self, sensors: usize) -> usize {
        if let Self::Sensor(sensor) = self { sensor } else { sensors }
    }

    /// As [`Scheduled`](super::Scheduled) names it.
    pub fn sensor_name<V>(self, vitals: &indexmap::IndexMap<String, V>) -> Option<&String> {
        vitals.get_index(self.position(vitals.len())).map(|(name, _)| name)
    }
}

/// What a sensor tells the hub.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Input {
    pub value: f64,
    pub risk: f64,
    pub battery: f64,
}

impl Input {
    /// From a sensor that sends only its value.
    pub fn of(value: f64) -> Self {
        Self { value, risk: f64::NAN, battery: f64::NAN }
    }
}

/// One answer of the SA-BSN's hub.
#[derive(Clone, Debug, PartialEq)]
pub struct Outcome {
    pub status: f64,
    /// None if the status is off the scale.
    pub level: Option<Level>,
    /// For each sensor, the input that the hub's message shows.
    pub shown: Vec<Input>,
    /// For each sensor, the input that the hub says it fused.
    pub fused: Vec<Input>,
    pub source: InputSource,
}

/// Where [`Outcome::fused`] comes from, best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, FromRepr)]
#[serde(rename_all = "kebab-case")]
pub enum InputSource {
    HubLog,
    HubMessage,
    LastReadings,
}
