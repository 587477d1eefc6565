//! A patient who relives real stays.

use std::rc::Rc;

use anyhow::{Result, ensure};
use rand::seq::SliceRandom;

use super::{Episode, Sign};
use crate::{
    core::{Seed, Time},
    records::Stay,
    spec::sa_bsn::{Ranges, State, Vitals},
};

const HOUR: Time = Time::from_secs(3600);

/// Plays the stays of a profile in a seeded order, and again when all have been played.
#[derive(Clone)]
pub struct Replay {
    stays: Rc<[Rc<Stay>]>,
    ranges: Rc<[Ranges]>,
    hour: Time,
    stay: usize,
    admitted: Time,
    /// The next sample of the stay, or none before its admission.
    sample: Option<usize>,
}

impl Replay {
    pub fn new(
        all: &[Rc<Stay>],
        hour: Time,
        vitals: &Vitals,
        episode: &Episode,
        seed: Seed,
    ) -> Result<Self> {
        let fitting = all
            .iter()
            .filter(|stay| episode.profile.includes(&stay.admission) && !stay.samples.is_empty());
        let mut stays: Vec<_> = fitting.cloned().collect();
        ensure!(!stays.is_empty(), "the records hold no stay of the profile `{}`", episode.name);
        stays.shuffle(&mut seed.generator());
        let ranges = vitals.values().map(|vital| vital.ranges).collect();
        Ok(Self {
            stays: stays.into(),
            ranges,
            hour,
            stay: 0,
            admitted: episode.start,
            sample: None,
        })
    }

    pub fn due(&self) -> Time {
        self.sample
            .map_or(self.admitted, |next| self.when(self.stays[self.stay].samples[next].time))
    }

    fn when(&self, since_admission: Time) -> Time {
        self.admitted + Time::from_secs_f64(since_admission.secs() * self.hour.secs() / HOUR.secs())
    }

    /// A value holds until the next, and the first also from admission. A vital that was never
    /// measured stays in the middle of `low`.
    pub fn step(&mut self, now: Time, signs: &mut [Sign]) {
        let samples = &self.stays[self.stay].samples;
        let sign = |vital: usize, value| Sign::at(self.ranges[vital].state_of(value), value);
        if self.sample.is_none() {
            for (vital, ranges) in self.ranges.iter().enumerate() {
                let first =
                    samples.iter().find(|sample| sample.vital == vital).map(|sample| sample.value);
                signs[vital] = sign(
                    vital,
                    first.or(ranges.get(State::Low).map(|low| low.at(0.5))).unwrap_or(0.0),
                );
            }
        }
        let mut next = self.sample.unwrap_or(0);
        while let Some(sample) = samples.get(next).filter(|sample| self.when(sample.time) <= now) {
            signs[sample.vital] = sign(sample.vital, sample.value);
            next += 1;
        }
        self.sample = Some(next).filter(|&next| next < samples.len());
        if self.sample.is_none() {
            (self.stay, self.admitted) = ((self.stay + 1) % self.stays.len(), now + self.hour);
        }
    }
}
