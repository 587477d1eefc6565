//! Holds a hub to the requirements of a spec, by the one rule of [`Recent`].

mod alarms;
mod bed;
mod blame;
mod memo;
mod scene;
mod sending;
mod value;

use std::sync::Arc;

use serde::Serialize;

pub use self::{alarms::Alarms, bed::Bed};
use super::checks::EvidenceLog;
use crate::{
    core::{Answer, Channel, Component, Observation, Setup, Time},
    spec::Spec,
};

/// One judged answer: a message, or the standing answer when a deadline has passed.
#[derive(Clone, Debug)]
pub struct Answered {
    pub time: Time,
    pub bed: usize,
    pub requirement: usize,
    /// The least and the greatest of the nearest answer that would be right.
    pub required: [f64; 2],
    pub answer: Option<Answer>,
    pub passed: bool,
    /// Whether it lies in a window of the periodic strategy, and so needed no demand.
    pub periodic: bool,
    /// The latest of each vital, or NaN.
    pub values: Vec<f64>,
}

/// How far a session has put one requirement to the test.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Exercise {
    pub cases: u64,
    #[serde(skip)]
    pub passed: u64,
    /// What the session has yet to demand. None once it has demanded each answer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lacks: Option<String>,
    /// The least that was left of a deadline.
    pub margin_seconds: Option<f64>,
}

/// What the watches of all beds write to.
pub struct Outbox<'a> {
    pub log: &'a mut EvidenceLog,
    pub cases: &'a mut Vec<Answered>,
}

pub struct Requirements {
    pub spec: Arc<Spec>,
    beds: Vec<Bed>,
    /// The one that observations are about.
    current: usize,
    due: Time,
    /// Those since someone last took them.
    pub cases: Vec<Answered>,
    /// Of earlier sessions that count with this one.
    earlier: Vec<Exercise>,
    earlier_alarms: Option<Alarms>,
}

impl Requirements {
    /// `slack` is added to each deadline, for a caller that holds the answers back by as much.
    pub fn new(spec: &Arc<Spec>, beds: &[String], setup: Setup, slack: Time) -> Self {
        let name = |bed: usize| beds.get(bed).filter(|_| beds.len() > 1).cloned();
        let beds = (0..beds.len().max(1)).map(|bed| Bed::new(spec, bed, name(bed), setup, slack));
        let (cases, earlier) = Default::default();
        Self {
            spec: spec.clone(),
            beds: beds.collect(),
            current: 0,
            due: Time::ZERO,
            cases,
            earlier,
            earlier_alarms: None,
        }
    }

    /// Lets something happen to the present bed, once all that was due before has been judged.
    #[inline]
    pub fn at(
        &mut self,
        now: Time,
        log: &mut EvidenceLog,
        happen: impl FnOnce(&mut Bed, &mut Outbox),
    ) {
        let outbox = &mut Outbox { log, cases: &mut self.cases };
        if self.due <= now {
            self.beds.iter_mut().for_each(|bed| bed.advance(now, outbox));
            self.due = self.beds.iter().map(Bed::due).fold(Time::NEVER, Time::min);
        }
        let bed = &mut self.beds[self.current];
        happen(bed, outbox);
        self.due = self.due.min(bed.due());
    }

    /// For any BSN but the SA-BSN, whose messages need translating first.
    #[inline]
    pub fn observe(
        &mut self,
        now: Time,
        observation: &Observation,
        in_window: bool,
        log: &mut EvidenceLog,
    ) {
        if let Observation::Bed(bed) = *observation {
            self.current = bed.min(self.beds.len() - 1);
        }
        self.at(now, log, |bed, outbox| {
            bed.test(now, in_window, outbox);
            match *observation {
                Observation::Reading { sensor, input } => bed.read(now, sensor, input.value),
                Observation::Output { output, ref answer } => bed.hear(now, output, answer, outbox),
                Observation::Expected { output, ref answer } => {
                    bed.expect(now, output, answer.as_ref())
                }
                Observation::Unseen(Channel::Vital(vital)) => bed.lose_vital(now, vital),
                Observation::Unseen(Channel::Output(output)) => {
                    bed.lose_output(now, output, outbox)
                }
                Observation::Fault { component: Component::Hub, fault, active } => {
                    bed.disturb(now, fault, active, outbox)
                }
                Observation::Adaptation(ref it) => bed.adapt(now, it.change, in_window, outbox),
                _ => {}
            }
        });
    }

    pub fn bed(&self) -> usize {
        self.current
    }

    /// Judges what was due before the end, and what is still wrong then.
    pub fn close(&mut self, end: Time, log: &mut EvidenceLog) {
        let outbox = &mut Outbox { log, cases: &mut self.cases };
        self.beds.iter_mut().for_each(|bed| bed.close(end, outbox));
    }

    /// Counts on from an earlier session, which ended at `start`.
    pub fn succeed(&mut self, earlier: &Self, start: Time) {
        self.beds.iter_mut().for_each(|bed| bed.begin_at(start));
        self.earlier_alarms = earlier.alarms();
        self.earlier =
            (0..earlier.spec.requirements.len()).map(|it| earlier.exercise(it)).collect();
    }

    /// Every bed has to exercise a requirement, in any one of the sessions.
    pub fn exercise(&self, requirement: usize) -> Exercise {
        let own = self.beds.iter().flat_map(|bed| bed.exercise(requirement));
        let mut own = own.fold(Exercise::default(), Exercise::joined);
        if let Some(earlier) = self.earlier.get(requirement) {
            let lacks = own.lacks.take().filter(|_| earlier.lacks.is_some());
            own = Exercise { lacks, ..own.joined(earlier.clone()) };
        }
        own
    }

    /// None if the spec has no alarm.
    pub fn alarms(&self) -> Option<Alarms> {
        self.beds.iter().flat_map(Bed::alarms).chain(self.earlier_alarms).reduce(Alarms::joined)
    }

    /// Answers that were neither explained nor shown to be wrong, since too many inputs had changed.
    pub fn undecided(&self) -> u64 {
        self.beds.iter().map(Bed::undecided).sum()
    }
}

impl Exercise {
    fn joined(self, other: Self) -> Self {
        Self {
            cases: self.cases + other.cases,
            passed: self.passed + other.passed,
            lacks: self.lacks.or(other.lacks),
            margin_seconds: self
                .margin_seconds
                .into_iter()
                .chain(other.margin_seconds)
                .reduce(f64::min),
        }
    }

    fn count(&mut self, passed: bool) {
        (self.cases, self.passed) = (self.cases + 1, self.passed + u64::from(passed));
    }

    fn note_margin(&mut self, margin: Time) {
        self.margin_seconds = Some(self.margin_seconds.unwrap_or(f64::MAX).min(margin.secs()));
    }
}
