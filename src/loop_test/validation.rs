//! Whether the simulator admits a real trace: could it have done each thing that the trace shows?

use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use serde_json::json;
use strum::VariantNames;

use crate::{
    config::{Fragment, OneWay, Session, Whose},
    core::{Component, LoopEvent, Observation, Observer, RuntimeModel, Step, Time},
    judge::corridor::{ObservedModel, PLANNING_LAGS, Pace},
    link::recording,
    sim::sa_bsn::{Defects, Manager, risk},
    spec::sa_bsn::{Ranges, correct_risk},
};

const RATE_TOLERANCE: f64 = 1e-4;
const TARGET_TOLERANCE: f64 = 0.002;
/// How many reliabilities within the bounds the planner is given.
const SAMPLES: u32 = 400;

/// What a trace shows.
#[derive(Clone, Copy, strum::VariantNames)]
#[strum(serialize_all = "kebab-case")]
pub enum Kind {
    Readings,
    Commands,
    Plans,
    Paces,
}

/// The first thing that the simulator would not have done.
#[derive(Serialize)]
pub struct Departure {
    pub seconds: f64,
    pub what: String,
}

#[derive(Default, Serialize)]
pub struct Validity {
    /// For each [`Kind`]: how many were admitted, and how many seen.
    pub counts: [(u64, u64); Kind::VARIANTS.len()],
    pub first_departure: Option<Departure>,
    /// For the first command that is not admitted, a one-way test that asks for it.
    #[serde(skip)]
    regression: Option<OneWay>,
    /// Without the components' statuses, any reliability must be allowed for.
    pub has_statuses: bool,
}

/// Gives a recording, a bag or a folder of tables to a simulator with these defects.
pub fn validate(trace: &Path, session: &Session, defects: Defects) -> Result<Validity> {
    let mut validator = Validator::new(session, defects);
    recording::read(trace, session, &mut validator)?;
    ensure!(
        validator.validity.counts.iter().any(|it| it.1 > 0),
        "{}: found no reading, command or plan",
        trace.display()
    );
    Ok(validator.validity)
}

/// A file of the one-way tests that ask for what the simulator would not have done, if any.
pub fn regression_tests<'a>(all: impl Iterator<Item = &'a Validity>) -> Result<Option<String>> {
    let tests: Vec<_> = all.filter_map(|it| it.regression.as_ref()).collect();
    let file = json!({ "format": RuntimeModel::FORMAT, "tests": tests });
    let yaml = (!tests.is_empty()).then(|| serde_saphyr::to_string(&file));
    yaml.transpose().context("cannot write the one-way tests")
}

struct Validator {
    validity: Validity,
    view: ObservedModel,
    manager: Manager,
    defects: Defects,
    ranges: Vec<Ranges>,
    paces: Vec<Pace>,
    was_off: Vec<bool>,
}

impl Validator {
    fn new(session: &Session, defects: Defects) -> Self {
        let parts = session.vitals.len() + 1;
        Self {
            validity: Validity::default(),
            view: ObservedModel::new(&session.vitals, &session.mape.corridor),
            manager: Manager::new(session.blueprint(), defects),
            defects,
            ranges: session.vitals.values().map(|vital| vital.ranges).collect(),
            paces: vec![Pace::default(); parts],
            was_off: vec![false; parts],
        }
    }

    fn note(&mut self, kind: Kind, now: Time, departure: Option<String>) {
        let (admitted, seen) = &mut self.validity.counts[kind as usize];
        (*admitted, *seen) = (*admitted + u64::from(departure.is_none()), *seen + 1);
        let departure = departure.map(|what| Departure { seconds: now.secs(), what });
        self.validity.first_departure = self.validity.first_departure.take().or(departure);
    }

    fn reading(&self, sensor: usize, value: f64, seen: f64) -> Option<String> {
        let ranges = &self.ranges[sensor];
        let own = if self.defects.skewed_risk {
            risk::RealRisk::new(ranges).of(value)
        } else {
            correct_risk(ranges, value)
        };
        ((own - seen).abs() > 1e-6).then(|| {
            format!(
                "{} {value:.2} has the risk {seen:.2}, not {own:.2}",
                self.view.parts[sensor].name
            )
        })
    }

    /// A test that the simulator fails, if it would not have sent it. None if that cannot be told.
    fn command(&mut self, now: Time, component: Component, seen: f64) -> Option<Option<OneWay>> {
        let part = self.view.part(component);
        let (rate, target) = self.view.aim(part, now)?;
        let model = &mut self.manager.model;
        // Before the first plan, the target is whatever the simulated loop starts with.
        let target =
            if self.view.planned.is_some() { target } else { model.part_mut(component).target };
        let (least, most) = self.view.bounds(part, now, self.view.lag);
        // The one that explains the command, less what keeps a rate on its floor from rounding below.
        let reliability = (target - (seen - rate) / model.gain - 1e-9).clamp(least - 1e-9, most);
        let mut manager = self.manager.clone();
        let given = manager.model.part_mut(component);
        (given.rate, given.target, given.reliability) = (rate, target, Some(reliability));
        manager.run(Step::Execute, &mut ());
        let own = manager.model.part_mut(component).command;
        Some(own.is_none_or(|own| (own - seen).abs() > RATE_TOLERANCE).then(|| {
            let what = format!(
                "{} goes from {rate} to {seen} Hz at a reliability of {least:.2} to {most:.2} \
                 and a target of {target}",
                part.name
            );
            let of_part = |fields| match component {
                Component::Hub => json!({ "hub": fields }),
                Component::Sensor(_) => json!({ "sensors": { &part.name: fields } }),
            };
            OneWay {
                name: what,
                whose: Whose::Bsn,
                stage: Fragment::Execute,
                given: of_part(
                    json!({ "rate": rate, "target": target, "reliability": reliability }),
                ),
                faults: Vec::new(),
                expect: of_part(json!({ "command": seen })),
                tolerance: RATE_TOLERANCE,
            }
        }))
    }

    /// Tries each reliability that the loop can have found, with each part first or last in turn.
    fn plan(&self, now: Time, seen: &[f64]) -> Option<String> {
        let mut manager = self.manager.clone();
        for ((part, seen), &was_off) in
            manager.model.parts_mut().zip(&self.view.parts).zip(&self.was_off)
        {
            (part.on, part.excluded) = (seen.on.or(Some(true)), was_off);
        }
        manager.run(Step::Analyse, &mut ());
        let (least, most) = self.view.system_bounds(now, self.view.lag * PLANNING_LAGS);
        let lowest = (0..seen.len()).min_by(|&a, &b| seen[a].total_cmp(&seen[b]));
        let admitted = (0..=SAMPLES).any(|sample| {
            let model = &mut manager.model;
            (model.reliability, model.replan) =
                (least + (most - least) * f64::from(sample) / f64::from(SAMPLES), true);
            let side = if model.reliability < model.set_point { 1 } else { -1 };
            for (at, part) in model.parts_mut().enumerate() {
                (part.planned, part.priority) = (None, if Some(at) == lowest { side } else { 0 });
            }
            manager.run(Step::Plan, &mut ());
            manager.model.plan().is_some_and(|own| {
                own.iter().zip(seen).all(|(a, b)| (a - b).abs() <= TARGET_TOLERANCE)
            })
        });
        (!admitted)
            .then(|| format!("the plan {seen:.3?} at a reliability of {least:.2} to {most:.2}"))
    }
}

impl Observer for Validator {
    fn observe(&mut self, now: Time, observation: &Observation) {
        match *observation {
            Observation::Reading { sensor, input } => {
                self.note(Kind::Readings, now, self.reading(sensor, input.value, input.risk))
            }
            Observation::Switch { component, on, rate } => {
                let at = self.view.position(component);
                self.was_off[at] |= !on;
                self.paces[at].excuse(now);
                // A hub that misreports its rate runs at any until its first command.
                if !(self.defects.ignored_rates
                    && component == Component::Hub
                    && self.view.is_starting(component, now))
                {
                    self.paces[at].set(rate);
                }
            }
            Observation::Loop(ref event) => match **event {
                LoopEvent::Command { component, rate } => {
                    self.paces[self.view.position(component)].set(rate);
                    if let Some(departure) = self.command(now, component, rate) {
                        self.note(
                            Kind::Commands,
                            now,
                            departure.as_ref().map(|test| test.name.clone()),
                        );
                        self.validity.regression = self.validity.regression.take().or(departure);
                    }
                }
                LoopEvent::Plan(ref targets) => {
                    self.note(Kind::Plans, now, self.plan(now, targets))
                }
                LoopEvent::Cycle { component, .. } => {
                    let at = self.view.position(component);
                    let part = &self.view.parts[at];
                    let checked = self.paces[at].check(part, &self.view, now);
                    let departure =
                        checked.map(|it| it.err().map(|it| format!("{} {it}", part.name)));
                    departure.into_iter().for_each(|it| self.note(Kind::Paces, now, it));
                    self.validity.has_statuses = true;
                }
                LoopEvent::Model(..) => {}
            },
            _ => {}
        }
        self.view.observe(now, observation);
    }
}
