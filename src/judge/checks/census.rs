//! What went wrong in a session, scene by scene, so that it can be held against what is known.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Cause, Check, Witness, log::EPISODES_APART};
use crate::{
    core::{Observation, Seed, Time},
    spec::sa_bsn::Level,
};

/// What the inputs were while something went wrong, from the plainest to the vaguest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scene {
    Normal,
    /// One vital had a value of the script, or none, and the others were normal.
    Alone(Written),
    /// Any other values that had settled.
    Mixed,
    /// One of the values was like one that had gone wrong alone.
    Beside,
    Changing,
    /// The check is not about the values.
    Any,
}

/// A value as a 32-bit field holds it, which tells the values of a script apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Written(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Side {
    TooLow,
    TooHigh,
    Invalid,
}

/// Occurrences that have all of this in common are counted together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub check: Check,
    pub requirement: Option<usize>,
    pub scene: Scene,
    pub vital: Option<usize>,
    pub side: Option<Side>,
}

#[derive(Clone, Copy)]
pub struct Occurrence {
    pub place: Place,
    /// When its values began if they have settled, and else its own time. With none it is not counted.
    pub since: Option<Time>,
    pub off_by: f64,
    pub lasts: Time,
}

/// All occurrences in one place, with the worst as their example.
#[derive(Clone, Debug)]
pub struct Sighting {
    pub extent: Extent,
    last: Time,
    pub example: Example,
}

/// How often something went wrong, and how badly and for how long at its worst.
#[derive(Clone, Copy, Debug)]
pub struct Extent {
    pub times: u64,
    pub off_by: f64,
    pub lasts: Time,
}

#[derive(Clone, Debug)]
pub struct Example {
    pub cause: Cause,
    pub sentence: String,
    pub witness: Witness,
}

pub struct Census {
    pub sightings: BTreeMap<Place, Sighting>,
    /// Of all that the SA-BSN has sent.
    pub digest: Seed,
    /// How far the session has come, which for a recording is known only at its end.
    pub reached: Time,
    normal: Vec<Written>,
    /// For each vital, the values of the script, and whether each has gone wrong alone.
    scripted: Vec<BTreeMap<Written, bool>>,
}

impl Scene {
    pub fn is_settled(self) -> bool {
        self <= Self::Beside
    }

    /// Whether it says all that the hub was sent.
    pub fn is_exact(self) -> bool {
        self < Self::Mixed
    }
}

impl Written {
    pub fn of(value: f64) -> Self {
        Self(if value.is_nan() { f32::NAN } else { value as f32 }.to_bits())
    }

    pub fn value(self) -> f64 {
        f32::from_bits(self.0).to_string().parse().unwrap_or(f64::NAN)
    }
}

impl Occurrence {
    /// Of a check that is not about the values.
    pub fn of(cause: Cause, vital: Option<usize>, time: Time) -> Self {
        let Cause { check, requirement, .. } = cause;
        let place = Place { check, requirement, scene: Scene::Any, vital, side: None };
        Self { place, since: Some(time), off_by: 0.0, lasts: Time::ZERO }
    }
}

impl Census {
    pub fn new(normal: &[f64], scripted: impl Iterator<Item = (usize, f64)>) -> Self {
        let normal: Vec<_> = normal.iter().copied().map(Written::of).collect();
        let known = |&it| BTreeMap::from([(it, false), (Written::of(f64::NAN), false)]);
        let mut values: Vec<_> = normal.iter().map(known).collect();
        scripted.for_each(|(vital, value)| _ = values[vital].insert(Written::of(value), false));
        Self {
            sightings: BTreeMap::new(),
            digest: Seed(0),
            reached: Time::ZERO,
            normal,
            scripted: values,
        }
    }

    #[inline]
    pub fn observe(&mut self, now: Time, observation: &Observation) {
        self.reached = now;
        let sent = match observation {
            Observation::Reading { input, .. } => input.risk,
            Observation::Outcome(outcome) => {
                outcome.status + f64::from(Level::number(outcome.level))
            }
            _ => return,
        };
        self.digest = self.digest.numbered(now.nanos() ^ sent.to_bits());
    }

    /// Puts an occurrence into its scene. `settled` is when these values began, if they have settled.
    pub fn among(
        &self,
        values: impl Iterator<Item = (usize, f64)> + Clone,
        settled: Option<Time>,
        mut occurrence: Occurrence,
    ) -> Occurrence {
        let values = values.map(|(vital, value)| (vital, Written::of(value)));
        let mut odd = values.clone().filter(|&(vital, value)| value != self.normal[vital]);
        let is_beside =
            || values.clone().any(|(vital, value)| self.is_like_a_wrong_one(vital, value));
        let place = &mut occurrence.place;
        (place.scene, place.vital) = match (odd.next(), odd.next(), settled) {
            (None, _, Some(_)) => (Scene::Normal, None),
            (Some((vital, value)), None, Some(_)) if self.scripted[vital].contains_key(&value) => {
                (Scene::Alone(value), Some(vital))
            }
            _ if is_beside() => (Scene::Beside, None),
            (.., Some(_)) => (Scene::Mixed, place.vital),
            (.., None) => (Scene::Changing, None),
        };
        match place.scene {
            Scene::Changing => occurrence,
            _ if settled.is_none() => Occurrence { since: None, off_by: 0.0, ..occurrence },
            _ => Occurrence { since: settled, ..occurrence },
        }
    }

    /// By the nearest value of the script.
    fn is_like_a_wrong_one(&self, vital: usize, value: Written) -> bool {
        let scripted = &self.scripted[vital];
        let distance =
            |it: &Written| (f32::from_bits(it.0) - f32::from_bits(value.0)).abs().to_bits();
        let nearest = || scripted.iter().min_by_key(|(it, _)| distance(it)).map(|(_, it)| it);
        scripted.get(&value).or_else(nearest) == Some(&true)
    }

    /// Counts an occurrence. It needs an example only where it [is the worst](Self::is_worst).
    pub fn add(&mut self, it: Occurrence, example: Option<Example>) {
        let Occurrence { place, since, off_by, lasts } = it;
        match (self.sightings.get_mut(&place), example) {
            (Some(Sighting { extent, last, example: worst }), example) => {
                let apart = if place.scene.is_settled() { Time::ZERO } else { EPISODES_APART };
                let is_new = since.is_some_and(|it| extent.times == 0 || it > *last + apart);
                extent.times += u64::from(is_new);
                (extent.off_by, extent.lasts) =
                    (extent.off_by.max(off_by), extent.lasts.max(lasts));
                *last = since.unwrap_or_default().max(*last);
                example.into_iter().for_each(|it| *worst = it);
            }
            (None, example) => {
                if let (Scene::Alone(value), Some(vital)) = (place.scene, place.vital) {
                    self.scripted[vital].insert(value, true);
                }
                let (times, last) = (since.is_some().into(), since.unwrap_or_default());
                let first =
                    |example| Sighting { extent: Extent { times, off_by, lasts }, last, example };
                self.sightings.extend(example.map(|it| (place, first(it))));
            }
        }
    }

    pub fn is_worst(&self, it: &Occurrence) -> bool {
        let seen = self.sightings.get(&it.place).map(|it| it.extent);
        seen.is_none_or(|seen| it.off_by > seen.off_by || it.lasts > seen.lasts)
    }
}
