//! What the checks have seen, grouped by cause.

use std::collections::BTreeMap;

use super::Check;
use crate::{
    core::{Component, Fault, SensorSet, Time},
    stimulus::patient::Row,
};

/// With a fault, and again without.
const MOST_WITNESSES: usize = 6;
/// Occurrences that are closer than this are one episode.
const EPISODES_APART: Time = Time::from_secs(3);
const WITNESSES_APART: Time = Time::from_secs(15);
/// A fault that ended this long ago may still be the cause.
const FAULT_MEMORY: Time = Time::from_secs(30);

/// What one finding is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cause {
    pub check: Check,
    /// By their positions in the spec. The SA-BSN's checks have neither.
    pub requirement: Option<usize>,
    pub vital: Option<usize>,
}

impl From<Check> for Cause {
    fn from(check: Check) -> Self {
        Self { check, requirement: None, vital: None }
    }
}

#[derive(Clone, Debug)]
pub struct Evidence {
    pub count: u64,
    /// Stretches of time in which it showed.
    pub episodes: u64,
    pub first: Time,
    last: Time,
    pub sensors: SensorSet,
    pub example: String,
    pub witnesses: Vec<Witness>,
}

/// The scene of one occurrence, from which a short session can try to show it again.
#[derive(Clone, Debug)]
pub struct Witness {
    pub time: Time,
    pub profile: Option<usize>,
    /// Each vital's value before and at the time, or NaN if unknown.
    pub values: [Vec<f64>; 2],
    pub faults: Vec<(Component, Fault)>,
    /// Where the tester's own readings are the scene: those that led up to it.
    pub rows: Vec<Row>,
}

pub struct EvidenceLog {
    pub evidence: BTreeMap<Cause, Evidence>,
    pub now: Time,
    pub profile: Option<usize>,
    values: Vec<[f64; 2]>,
    /// Each with the time until which it is remembered.
    faults: Vec<(Component, Fault, Time)>,
}

impl EvidenceLog {
    pub fn new(sensors: usize) -> Self {
        let values = vec![[f64::NAN; 2]; sensors];
        Self {
            evidence: BTreeMap::new(),
            now: Time::ZERO,
            profile: None,
            values,
            faults: Vec::new(),
        }
    }

    /// The best that is known of a vital's value.
    #[inline]
    pub fn note_value(&mut self, sensor: usize, value: f64) {
        let [before, latest] = self.values[sensor];
        self.values[sensor] = [if value == latest { before } else { latest }, value];
    }

    pub fn value(&self, sensor: usize) -> f64 {
        self.values[sensor][1]
    }

    pub fn note_fault(&mut self, component: Component, fault: Fault, active: bool) {
        let now = self.now;
        self.faults.retain(|&(of, it, until)| until > now && (of, it) != (component, fault));
        self.faults.push((component, fault, if active { Time::NEVER } else { now + FAULT_MEMORY }));
    }

    pub fn recent_faults(&self) -> impl Iterator<Item = (Component, Fault)> {
        self.faults
            .iter()
            .filter(|it| it.2 > self.now)
            .map(|&(component, fault, _)| (component, fault))
    }

    pub fn of(&self, check: Check) -> Option<&Evidence> {
        self.evidence.get(&check.into())
    }

    /// Notes an occurrence. Returns its witness if it is kept, for the check to correct.
    pub fn flag(
        &mut self,
        check: Check,
        sensors: SensorSet,
        example: impl FnOnce() -> String,
    ) -> Option<&mut Witness> {
        let is_new = self.of(check).is_none_or(|it| self.now - it.last > EPISODES_APART);
        if self.note(self.now, check.into(), sensors, is_new, example) {
            let witness = self.witness(self.now);
            return self.evidence.get_mut(&check.into()).map(|it| it.witnesses.push_mut(witness));
        }
        None
    }

    /// The same for a stretch of time that began with this scene.
    pub fn episode(
        &mut self,
        witness: Witness,
        cause: Cause,
        sensors: SensorSet,
        is_new: bool,
        example: String,
    ) -> Option<&mut Witness> {
        let is_kept = self.note(witness.time, cause, sensors, is_new, || example);
        self.evidence.get_mut(&cause).filter(|_| is_kept).map(|it| it.witnesses.push_mut(witness))
    }

    /// The scene as it is.
    pub fn witness(&self, time: Time) -> Witness {
        let values = [0, 1].map(|when| self.values.iter().map(|pair| pair[when]).collect());
        Witness {
            time,
            profile: self.profile,
            values,
            faults: self.recent_faults().collect(),
            rows: Vec::new(),
        }
    }

    /// Returns whether its witness is wanted.
    fn note(
        &mut self,
        time: Time,
        cause: Cause,
        sensors: SensorSet,
        is_new: bool,
        example: impl FnOnce() -> String,
    ) -> bool {
        let evidence = self.evidence.entry(cause).or_insert_with(|| Evidence {
            count: 0,
            episodes: 0,
            first: Time::NEVER,
            last: time,
            sensors,
            example: String::new(),
            witnesses: Vec::new(),
        });
        if time < evidence.first {
            (evidence.first, evidence.example) = (time, example());
        }
        (evidence.count, evidence.episodes) =
            (evidence.count + 1, evidence.episodes + u64::from(is_new || evidence.count == 0));
        (evidence.last, evidence.sensors) = (time, evidence.sensors | sensors);
        let fresh =
            evidence.witnesses.last().is_none_or(|last| time - last.time >= WITNESSES_APART);
        // A scene with a fault is often the clearest, and may come late.
        let with_fault = self.faults.iter().any(|it| it.2 == Time::NEVER);
        let alike =
            evidence.witnesses.iter().filter(|it| it.faults.is_empty() != with_fault).count();
        fresh && alike < MOST_WITNESSES && evidence.witnesses.len() < 2 * MOST_WITNESSES
    }

    /// Notes an occurrence in the adaptation loop that is no one sensor's.
    pub fn flag_loop(&mut self, check: Check, example: impl FnOnce() -> String) {
        self.flag(check, SensorSet::EMPTY, example);
    }

    /// Notes an occurrence that these two values of one sensor show.
    pub fn flag_values(
        &mut self,
        check: Check,
        sensor: usize,
        values: [f64; 2],
        example: impl FnOnce() -> String,
    ) {
        if let Some(witness) = self.flag(check, SensorSet::only(sensor), example) {
            (witness.values[0][sensor], witness.values[1][sensor]) = values.into();
        }
    }
}
