//! A simulated patient, whose vitals follow the chains of a profile or replay real stays.

mod chains;
mod itinerary;
mod probe;
mod replay;
mod score;
mod script;
mod steering;
mod values;

use std::{path::PathBuf, rc::Rc};

use anyhow::Result;
use serde::{Deserialize, Serialize};
use strum::Display;

use self::{
    chains::{Chains, Walk},
    replay::Replay,
};
pub use self::{
    itinerary::Itinerary,
    probe::Probe,
    score::{Scores, score},
    script::{Row, Script},
    steering::{STEERING_DELAY, Steering},
};
use crate::{
    core::{Change, Observation, Profile, Schedule, Seed, SensorSet, Time},
    records::{Model, Stay},
    spec::{
        Sensor,
        sa_bsn::{Range, State, Vitals},
    },
};

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    pub kind: Kind,
    pub records: Vec<PathBuf>,
    pub hour: Time,
    pub script: Vec<Row>,
    pub probe: probe::Settings,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, Display, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Kind {
    /// Independent chains, and values drawn evenly from each state's range
    Paper,
    /// Independent chains, and values as they were measured in each state
    Measured,
    /// Measured values, in chains that move together
    Joint,
    /// Real stays from --records, one after another
    Replay,
    /// The rows of `patient.script`, over and over
    Script,
}

/// What a patient is made from.
#[derive(Clone, Copy)]
pub enum Origin<'a> {
    Model(&'a Model, Kind),
    /// With how long an hour of a stay lasts.
    Stays(&'a [Rc<Stay>], Time),
    /// The BSN has its own patient, or a script gives the values.
    Elsewhere,
}

/// A part of a session with one profile.
pub struct Episode<'a> {
    pub start: Time,
    /// The profile's position in the configuration.
    pub index: usize,
    /// The profile's name in the model.
    pub name: &'a str,
    pub profile: &'a Profile,
}

#[derive(Clone)]
pub struct Patient {
    timeline: Rc<[Phase]>,
    /// Of its latest change.
    now: Time,
    /// How many phases have begun.
    begun: usize,
    course: Option<Course>,
    /// Where the course has the vitals.
    natural: Vec<Sign>,
    /// The last of these that is running overrules the course.
    scripts: Vec<Script>,
    /// It overrules the scripts too.
    steering: Option<Steering>,
    faults: Schedule,
    signs: Vec<Sign>,
    /// While a script runs, the vitals that it silences.
    silent: Option<SensorSet>,
    draws: Rc<[Seed]>,
}

struct Phase {
    start: Time,
    profile: usize,
    course: Option<Course>,
}

/// What moves the vitals of one patient.
#[derive(Clone)]
enum Course {
    Walk(Walk),
    Replay(Replay),
}

/// Where one vital stands.
#[derive(Clone, Copy)]
struct Sign {
    state: State,
    /// Each reading is drawn from these. Only for the paper's patient is it more than one value.
    values: Range,
}

impl Sign {
    fn at(state: State, value: f64) -> Self {
        Self { state, values: Range { min: value, max: value } }
    }
}

impl Patient {
    pub fn new(origin: Origin, vitals: &Vitals, episodes: &[Episode], seed: Seed) -> Result<Self> {
        let timeline = episodes.iter().zip(0..).map(|(episode, number)| {
            let seed = seed.named("course").numbered(number);
            let (start, profile) = (episode.start, episode.index);
            let course = match origin {
                Origin::Model(model, kind) => Course::Walk(Walk::new(
                    Chains::new(model, kind, vitals, episode.name)?,
                    vitals,
                    episode.start,
                    seed,
                )),
                Origin::Stays(stays, hour) => {
                    Course::Replay(Replay::new(stays, hour, vitals, episode, seed)?)
                }
                Origin::Elsewhere => return Ok(Phase { start, profile, course: None }),
            };
            Ok(Phase { start, profile, course: Some(course) })
        });
        let healthy: Vec<_> =
            vitals.values().map(|it| Sign::at(State::Low, it.ranges.healthy())).collect();
        Ok(Self {
            timeline: timeline.collect::<Result<_>>()?,
            now: Time::ZERO,
            begun: 0,
            course: None,
            natural: healthy.clone(),
            scripts: Vec::new(),
            steering: None,
            faults: Schedule::default(),
            signs: healthy,
            silent: None,
            draws: vitals.keys().map(|name| seed.named("values").named(name)).collect(),
        })
    }

    pub fn with(self, scripts: Vec<Script>, faults: Schedule, steering: Option<Steering>) -> Self {
        Self { scripts, faults, steering, ..self }
    }

    /// Whether [`follow`](Self::follow) can change it.
    pub fn is_steerable(&self) -> bool {
        self.steering.is_some()
    }

    /// Takes note of an adaptation that steers the patient, or ends that.
    pub fn follow(&mut self, now: Time, observation: &Observation) {
        if let (Some(steering), Observation::Adaptation(it)) = (&mut self.steering, observation)
            && let Change::Steered(steered) = it.change
        {
            steering.order(self.now.max(now + STEERING_DELAY), steered);
        }
    }

    /// When the patient next changes, or a fault does.
    pub fn due(&self) -> Time {
        let phase = self.timeline.get(self.begun).map_or(Time::NEVER, |phase| phase.start);
        let course = match &self.course {
            Some(Course::Walk(walk)) => walk.due(),
            Some(Course::Replay(replay)) => replay.due(),
            None => Time::NEVER,
        };
        let others =
            self.scripts.iter().map(|it| it.due).chain(self.steering.iter().map(Steering::due));
        others.fold(phase.min(course).min(self.faults.due()), Time::min)
    }

    /// Makes the changes that are due next.
    pub fn step(&mut self, mut report: impl FnMut(&Observation)) {
        let now = self.due();
        self.now = now;
        let admitted = self.timeline.get(self.begun).filter(|phase| phase.start == now);
        if let Some(phase) = admitted {
            (self.begun, self.course) = (self.begun + 1, phase.course.clone());
            report(&Observation::Profile(phase.profile));
        }
        while let Some(fault) = self.faults.pop(now) {
            report(&fault);
        }
        match &mut self.course {
            Some(Course::Walk(walk)) if walk.due() == now => walk.step(now, &mut self.natural),
            Some(Course::Replay(replay)) if replay.due() == now => {
                replay.step(now, &mut self.natural)
            }
            _ => {}
        }
        self.scripts
            .iter_mut()
            .filter(|script| script.due == now)
            .for_each(|it| it.step(&mut report));
        self.steering.iter_mut().for_each(|steering| steering.step(now, &self.signs));
        let scene = self.scripts.iter().rev().find_map(Script::scene);
        let scripted = scene.map(|it| &it.signs[..]);
        self.silent = scene.map(|it| it.silent);
        let Some(signs) = scripted.or(self.course.as_ref().map(|_| &self.natural[..])) else {
            return;
        };
        for (sensor, (sign, &next)) in self.signs.iter_mut().zip(signs).enumerate() {
            let held = self.steering.as_ref().and_then(|it| it.held(sensor));
            let next = held.unwrap_or(next);
            let before = std::mem::replace(sign, next);
            self.steering.iter_mut().for_each(|it| it.note(sensor, before, next));
            if before.state != next.state || admitted.is_some() {
                report(&Observation::State { sensor, state: next.state });
            }
        }
    }

    /// Makes the changes up to and including `now`, unobserved.
    pub fn skip_to(&mut self, now: Time) {
        while self.due() <= now {
            self.step(|_| {});
        }
    }

    /// What a spec's sensor shows, if anything. A script's values are sent as they are written.
    #[inline]
    pub fn measured(&self, now: Time, vital: usize, sensor: &Sensor) -> Option<f64> {
        let value = self.value(now, vital);
        self.silent.map_or(Some(sensor.measure(value)), |silent| {
            (!silent.contains(vital)).then_some(value)
        })
    }

    /// A reading depends on the time and not on earlier calls, so every BSN meets the same
    /// patient, however often it asks.
    #[inline]
    pub fn value(&self, now: Time, sensor: usize) -> f64 {
        self.signs[sensor].values.at(self.draws[sensor].numbered(now.nanos()).unit())
    }
}

/// The position at which a draw from `[0, 1)` falls among probabilities that add up to 1, and
/// how far into that position's share.
fn pick(probabilities: &[f64], mut draw: f64) -> (usize, f64) {
    let mut picked = (0, 0.0);
    for (position, &probability) in probabilities.iter().enumerate().filter(|(_, it)| **it > 0.0) {
        picked = (position, (draw / probability).min(1.0));
        draw -= probability;
        if draw < 0.0 {
            break;
        }
    }
    picked
}

fn normalised<const N: usize>(weights: [f64; N]) -> [f64; N] {
    let sum: f64 = weights.iter().sum();
    weights.map(|weight| weight / sum)
}
