//! A simulated patient, whose vitals follow the chains of a profile.

use std::rc::Rc;

use anyhow::{Context, Result, ensure};
use rand::RngExt;
use strum::VariantArray;

use crate::{
    domain::{Generator, Observation, Range, Ranges, Seed, State, Time, Vitals},
    field::{Matrix, Model},
    text,
};

/// A part of a session with one profile.
pub struct Episode<'a> {
    pub start: Time,
    /// The profile's position in the configuration, and its name.
    pub profile: (usize, &'a str),
}

#[derive(Clone)]
pub struct Patient {
    timeline: Rc<[Phase]>,
    /// How many phases have begun.
    begun: usize,
    vitals: Vec<Course>,
}

struct Phase {
    start: Time,
    profile: usize,
    chains: Vec<Matrix<f64>>,
}

/// Where one vital stands.
#[derive(Clone)]
struct Course {
    ranges: Ranges,
    step: Time,
    state: State,
    range: Range,
    due: Time,
    steps: Generator,
    values: Seed,
}

impl Patient {
    pub fn new(model: &Model, vitals: &Vitals, episodes: &[Episode], seed: Seed) -> Result<Self> {
        let timeline = episodes.iter().map(|episode| Phase::new(model, vitals, episode));
        let courses = vitals.iter().map(|(name, vital)| Course {
            ranges: vital.ranges,
            step: vital.step,
            state: State::Low,
            range: vital.ranges.get(State::Low).expect("every vital has a low range"),
            due: Time::NEVER,
            steps: seed.named("steps").named(name).generator(),
            values: seed.named("values").named(name),
        });
        Ok(Self { timeline: timeline.collect::<Result<_>>()?, begun: 0, vitals: courses.collect() })
    }

    /// When the patient next changes.
    pub fn due(&self) -> Time {
        let phase = self.timeline.get(self.begun).map_or(Time::NEVER, |phase| phase.start);
        self.vitals.iter().map(|course| course.due).fold(phase, Time::min)
    }

    /// Makes the changes that are due next.
    pub fn step(&mut self, mut report: impl FnMut(&Observation)) {
        let now = self.due();
        let admitted = self.timeline.get(self.begun).filter(|phase| phase.start == now);
        if let Some(phase) = admitted {
            self.begun += 1;
            report(&Observation::Profile(phase.profile));
        }
        let chains = &self.timeline[self.begun - 1].chains;
        for (sensor, course) in self.vitals.iter_mut().enumerate() {
            let state = match admitted {
                Some(_) => State::Low,
                None if course.due == now => course.next_state(&chains[sensor]),
                None => continue,
            };
            course.due = now + course.step;
            if admitted.is_some() || state != course.state {
                (course.state, course.range) =
                    (state, course.ranges.get(state).unwrap_or(course.range));
                report(&Observation::State { sensor, state });
            }
        }
    }

    /// Makes the changes up to and including `now`, unobserved.
    pub fn skip_to(&mut self, now: Time) {
        while self.due() <= now {
            self.step(|_| {});
        }
    }

    /// A fresh draw from the range of the vital's state. It depends on the time and not on earlier
    /// calls, so every BSN meets the same patient, however often it asks.
    #[inline]
    pub fn value(&self, now: Time, sensor: usize) -> f64 {
        let course = &self.vitals[sensor];
        course.range.at(course.values.numbered(now.nanos()).unit())
    }
}

impl Course {
    fn next_state(&mut self, chain: &Matrix<f64>) -> State {
        let mut draw: f64 = self.steps.random();
        let next = chain[self.state as usize].iter().position(|probability| {
            draw -= probability;
            draw < 0.0
        });
        next.and_then(State::from_repr).unwrap_or(self.state)
    }
}

impl Phase {
    fn new(model: &Model, vitals: &Vitals, episode: &Episode) -> Result<Self> {
        let (profile, name) = episode.profile;
        let known = || model.profiles.iter().filter(|(_, profile)| profile.patients != Some(0));
        let (_, learned) = known().find(|(known, _)| *known == name).with_context(|| {
            let known = text::list(known().map(|(name, _)| name));
            format!("the model has no patient of the profile `{name}`, only of: {known}")
        })?;
        let chains = vitals.iter().map(|(vital, settings)| {
            if !settings.enabled {
                return Ok(Matrix::default());
            }
            let chain = learned.chains.get(vital);
            let chain =
                chain.with_context(|| format!("the model has no chain of {vital} for {name}"))?;
            let rows: Matrix<f64> = std::array::from_fn(|from| chain.row(State::VARIANTS[from]));
            for (from, _) in settings.ranges.iter() {
                for (&to, probability) in State::VARIANTS.iter().zip(rows[from as usize]) {
                    ensure!(
                        probability == 0.0 || settings.ranges.get(to).is_some(),
                        "the model takes {vital} of {name} to `{to}`, for which it has no range"
                    );
                }
            }
            Ok(rows)
        });
        Ok(Self { start: episode.start, profile, chains: chains.collect::<Result<_>>()? })
    }
}
