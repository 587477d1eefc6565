//! What the checks have seen, grouped by cause.

use std::{cell::LazyCell, collections::BTreeMap};

use super::{Census, Check, Example, Occurrence};
use crate::{
    core::{Component, Fault, SensorSet, Time},
    stimulus::patient::Row,
};

/// With a fault, and again without.
const MOST_WITNESSES: usize = 6;
/// Occurrences that are closer than this are one episode.
pub(super) const EPISODES_APART: Time = Time::from_secs(3);
/// A hub has caught up with values that have stood for this long.
pub(super) const STEADY: Time = Time::from_secs(1);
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
    pub last: Time,
    pub sensors: SensorSet,
    pub example: String,
    pub witnesses: Vec<Witness>,
    /// Given if it is only what is new of something that is partly known.
    pub news: Option<News>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum News {
    Scene,
    Answer,
    Length,
    Rate,
}

impl Evidence {
    /// With nothing counted yet.
    pub fn at(first: Time, example: String) -> Self {
        Self {
            count: 0,
            episodes: 0,
            first,
            last: first,
            sensors: SensorSet::EMPTY,
            example,
            witnesses: Vec::new(),
            news: None,
        }
    }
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
    /// Kept only where known findings are read or written.
    pub census: Option<Box<Census>>,
    pub now: Time,
    pub profile: Option<usize>,
    values: Vec<[f64; 2]>,
    changed: Time,
    /// Each with the time until which it is remembered.
    faults: Vec<(Component, Fault, Time)>,
}

impl EvidenceLog {
    pub fn new(sensors: usize) -> Self {
        let values = vec![[f64::NAN; 2]; sensors];
        Self {
            evidence: BTreeMap::new(),
            census: None,
            now: Time::ZERO,
            changed: Time::ZERO,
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
        self.changed = if value == latest { self.changed } else { self.now };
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
        let occurrence = |log: &Self| Occurrence::of(check.into(), sensors.single(), log.now);
        self.flag_as(check, sensors, occurrence, example)
    }

    /// The same for a status that is off by this much, for the values that the vitals have now.
    pub fn flag_status(
        &mut self,
        check: Check,
        sensors: SensorSet,
        off_by: f64,
        example: impl FnOnce() -> String,
    ) {
        let occurrence = |log: &Self| {
            let occurrence = Occurrence::of(check.into(), sensors.single(), log.now);
            log.among_values(STEADY, Occurrence { off_by: off_by.max(0.0), ..occurrence })
        };
        self.flag_as(check, sensors, occurrence, example);
    }

    /// Puts an occurrence into the scene of the latest values, which settle in this time.
    pub fn among_values(&self, settling: Time, occurrence: Occurrence) -> Occurrence {
        let values = self.values.iter().map(|it| it[1]).enumerate();
        let settled = Some(self.changed).filter(|&it| occurrence.since >= Some(it + settling));
        let values = values.filter(|(_, value)| !value.is_nan());
        self.census.as_ref().map_or(occurrence, |it| it.among(values, settled, occurrence))
    }

    fn flag_as(
        &mut self,
        check: Check,
        sensors: SensorSet,
        occurrence: impl FnOnce(&Self) -> Occurrence,
        example: impl FnOnce() -> String,
    ) -> Option<&mut Witness> {
        let (cause, example) = (check.into(), LazyCell::new(example));
        if self.census.is_some() {
            self.count(occurrence(self), |log| Example {
                cause,
                sentence: example.clone(),
                witness: log.witness(log.now),
            });
        }
        let is_new = self.of(check).is_none_or(|it| self.now - it.last > EPISODES_APART);
        if self.note(self.now, cause, sensors, is_new, || example.clone()) {
            let witness = self.witness(self.now);
            return self.evidence.get_mut(&cause).map(|it| it.witnesses.push_mut(witness));
        }
        None
    }

    /// Adds an occurrence to the census.
    pub fn count(&mut self, occurrence: Occurrence, example: impl FnOnce(&Self) -> Example) {
        let is_worst = self.census.as_ref().is_some_and(|it| it.is_worst(&occurrence));
        let example = is_worst.then(|| example(self));
        if let Some(census) = &mut self.census {
            census.add(occurrence, example);
        }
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
        let evidence =
            self.evidence.entry(cause).or_insert_with(|| Evidence::at(Time::NEVER, String::new()));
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
