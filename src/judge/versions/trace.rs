//! What a BSN was given and what it answered, as the moments at which either changed.

use indexmap::IndexMap;
use serde_json::{Value, json};

use crate::{
    core::{Answer, Channel, Component, Fault, Observation, Observer, Outcome, Time},
    spec::{Spec, sa_bsn::Level},
};

// The lanes of the SA-BSN.
const STATUS: usize = 0;
const LEVEL: usize = 1;
const EVENT: usize = 2;
const RATE: usize = 3;
const SHOWN: usize = 4;

/// Values, each with the time from which it stands.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Steps<T>(pub Vec<(Time, T)>);

/// One output of one bed, or one field of the SA-BSN's message.
#[derive(Clone, Debug, Default)]
pub struct Lane {
    /// None while messages may pass unseen.
    pub answers: Steps<Option<Value>>,
    /// Of the lanes that share a message, only the first has them.
    pub messages: Vec<Time>,
}

#[derive(Clone, Debug, Default)]
pub struct BedTrace {
    /// For each vital, the bits of what its sensor sends, or none while it is silent.
    pub inputs: Vec<Steps<Option<u64>>>,
    pub lanes: IndexMap<String, Lane>,
    /// When a sensor sent another risk, which it may do for the same value.
    pub rerated: Vec<Time>,
    /// The tester's own.
    pub faults: Steps<Vec<(Component, Fault)>>,
    risks: Vec<u64>,
    heard: Vec<Time>,
}

#[derive(Clone, Debug)]
pub struct Trace {
    pub beds: Vec<BedTrace>,
    pub end: Time,
    /// How many changes and messages it holds.
    size: usize,
    bed: usize,
    /// For each vital, after how long its sensor counts as silent.
    patience: Vec<Time>,
    is_sa_bsn: bool,
}

impl<T: PartialEq> Steps<T> {
    /// Returns whether it is a change.
    fn set(&mut self, now: Time, value: T) -> bool {
        let is_change = self.0.last().is_none_or(|(_, last)| *last != value);
        self.0.extend(is_change.then_some((now, value)));
        is_change
    }

    /// The step that stands at a time.
    pub fn at(&self, time: Time) -> Option<&(Time, T)> {
        self.0[..self.0.partition_point(|(from, _)| *from <= time)].last()
    }

    pub fn times(&self) -> impl Iterator<Item = Time> {
        self.0.iter().map(|(from, _)| *from)
    }
}

impl Trace {
    /// About a gigabyte.
    pub const MOST: usize = 20_000_000;
    const FIELDS: [&str; 3] = ["value", "risk", "battery"];

    pub fn new(spec: &Spec, beds: usize, end: Time) -> Self {
        let names = if spec.is_sa_bsn() {
            let shown = spec.vitals.keys().flat_map(|vital| {
                Self::FIELDS.map(|field| format!("{field} that the hub shows of {vital}"))
            });
            let own = ["status", "level", "hub's event", "hub's announced rate"].map(String::from);
            own.into_iter().chain(shown).collect()
        } else {
            Vec::from_iter(spec.outputs.keys().cloned())
        };
        let mut bed = BedTrace {
            inputs: vec![Steps::default(); spec.vitals.len()],
            lanes: names.into_iter().map(|name| (name, Lane::default())).collect(),
            rerated: Vec::new(),
            faults: Steps::default(),
            risks: vec![0; spec.vitals.len()],
            heard: vec![Time::ZERO; spec.vitals.len()],
        };
        if spec.is_sa_bsn() {
            // A hub's first event may be a heartbeat, which comes at any time.
            bed.lanes[EVENT].answers.set(Time::ZERO, Some(json!("on")));
            bed.lanes[RATE].answers.set(Time::ZERO, None);
        }
        Self {
            beds: vec![bed; beds],
            end,
            size: 0,
            bed: 0,
            patience: spec.vitals.values().map(|it| it.every + it.every / 2).collect(),
            is_sa_bsn: spec.is_sa_bsn(),
        }
    }

    pub fn is_full(&self) -> bool {
        self.size >= Self::MOST
    }

    fn answer(&mut self, now: Time, lane: usize, answer: Option<Value>) {
        self.size += usize::from(self.beds[self.bed].lanes[lane].answers.set(now, answer));
    }

    fn message(&mut self, now: Time, lane: usize, answer: Value) {
        self.answer(now, lane, Some(answer));
        self.beds[self.bed].lanes[lane].messages.push(now);
        self.size += 1;
    }

    fn conclude(&mut self, now: Time, outcome: &Outcome) {
        self.message(now, STATUS, number(outcome.status));
        self.answer(now, LEVEL, Some(json!(Level::name(outcome.level))));
        let fields = outcome.shown.iter().flat_map(|it| [it.value, it.risk, it.battery]);
        fields.zip(SHOWN..).for_each(|(field, lane)| self.answer(now, lane, Some(number(field))));
    }

    /// Notes which sensors have fallen silent by now.
    fn listen(&mut self, now: Time) {
        let bed = &mut self.beds[self.bed];
        for ((input, &heard), &patience) in
            bed.inputs.iter_mut().zip(&bed.heard).zip(&self.patience)
        {
            if now > heard + patience && !input.0.is_empty() {
                input.set(heard + patience, None);
            }
        }
    }
}

impl Observer for Trace {
    fn observe(&mut self, now: Time, observation: &Observation) {
        if now >= self.end || self.is_full() {
            return;
        }
        self.listen(now);
        match *observation {
            Observation::Bed(bed) => self.bed = bed.min(self.beds.len() - 1),
            Observation::Reading { sensor, input } => {
                let bed = &mut self.beds[self.bed];
                let value = if input.value.is_nan() { f64::NAN } else { input.value };
                self.size += usize::from(bed.inputs[sensor].set(now, Some(value.to_bits())));
                bed.heard[sensor] = now;
                let risk = std::mem::replace(&mut bed.risks[sensor], input.risk.to_bits());
                bed.rerated.extend((risk != input.risk.to_bits()).then_some(now));
            }
            Observation::Output { output, ref answer } => {
                let answer = match answer {
                    Answer::Number(it) => number(*it),
                    Answer::Truth(it) => json!(it),
                    Answer::Name(it) => json!(**it),
                };
                self.message(now, output, answer)
            }
            Observation::Outcome(ref outcome) => self.conclude(now, outcome),
            Observation::Switch { component: Component::Hub, on, rate } if self.is_sa_bsn => {
                self.message(now, EVENT, json!(if on { "on" } else { "off" }));
                self.answer(now, RATE, Some(number(rate)));
            }
            Observation::Fault { component, fault, active } => {
                let faults = &mut self.beds[self.bed].faults;
                let mut all = faults.0.last().map(|it| it.1.clone()).unwrap_or_default();
                all.retain(|it| *it != (component, fault));
                all.extend(active.then_some((component, fault)));
                faults.set(now, all);
            }
            Observation::Unseen(Channel::Output(output)) => self.answer(now, output, None),
            _ => {}
        }
    }
}

/// JSON has no NaN and no infinity.
fn number(it: f64) -> Value {
    if it.is_finite() { json!(it) } else { json!(it.to_string()) }
}
