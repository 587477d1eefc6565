//! Judges a BSN's own adaptation loop, back to back with a corridor and with properties.

mod mean;
mod pace;
mod property;
mod property_judge;
mod sample;
mod settings;
mod signals;
pub mod solver;
mod stages;
mod view;

pub use self::{
    pace::Pace,
    property::{Manner, Margin, Property},
    settings::{Corridor, Properties},
    view::{ObservedModel, ObservedPart},
};
use std::rc::Rc;

use self::{property_judge::PropertyJudge, settings::ROUNDING, signals::Signals};
use super::checks::{Check, EvidenceLog, Need};
use crate::{
    core::{
        ActiveFaults, Component, Fault, LoopEvent, Observation, Profiles, RuntimeModel, SensorSet,
        Setup, Time,
    },
    spec::sa_bsn::Vitals,
};

const ROUND: Time = Time::from_secs(1);
/// For so many rounds a part may be below its target with no command.
const IDLE_ROUNDS: u32 = 5;
/// Planning takes longer than the other stages, so a plan may rest on this many lags' older news.
pub const PLANNING_LAGS: u64 = 4;

pub struct LoopJudge {
    corridor: Corridor,
    /// Of the sensors, and of the hub.
    configured_rates: [f64; 2],
    pub view: ObservedModel,
    histories: Vec<PartHistory>,
    signals: Signals,
    properties: Vec<PropertyJudge>,
    /// After the latest stage, if the loop shows its models.
    model: Option<Rc<RuntimeModel>>,
    /// Since when a plan has been due, as far as shows outside.
    broken_since: Option<Time>,
    acted: bool,
    next_round: Time,
}

#[derive(Clone, Default)]
struct PartHistory {
    pace: Pace,
    idle_rounds: u32,
    /// The injected ones that are active.
    faults: ActiveFaults,
    last_fault_ended: Option<Time>,
    /// A fault has stopped or slowed it, and it has not had a cycle since that ended.
    held_up: bool,
}

impl PartHistory {
    /// Whether an injected fault is active, or ended less than `aftermath` ago.
    fn is_in_doubt(&self, now: Time, aftermath: Time) -> bool {
        self.faults.any() || self.last_fault_ended.is_some_and(|end| now < end + aftermath)
    }

    fn is_hindered(&self) -> bool {
        self.faults.iter().any(|it| matches!(it, Fault::Dead | Fault::Slow(_)))
    }
}

impl LoopJudge {
    pub fn new(
        (corridor, properties): (Corridor, &Properties),
        configured_rates: [f64; 2],
        silence: Time,
        vitals: &Vitals,
        profiles: &Profiles,
    ) -> Self {
        let settling = ROUND * corridor.period + corridor.window;
        Self {
            corridor,
            configured_rates,
            view: ObservedModel::new(vitals, &corridor),
            histories: vec![PartHistory::default(); vitals.len() + 1],
            signals: Signals::new(vitals.len(), silence, corridor.dead_band, profiles),
            properties: properties
                .iter()
                .map(|(name, it)| PropertyJudge::new(name, it, vitals.len(), settling))
                .collect(),
            model: None,
            broken_since: None,
            acted: false,
            next_round: ROUND,
        }
    }

    pub fn has(&self, need: Need) -> bool {
        match need {
            Need::Models => self.model.is_some(),
            _ => self.acted || self.view.has_cycles(),
        }
    }

    pub fn margins(&self) -> Vec<Margin> {
        self.properties.iter().map(PropertyJudge::margin).collect()
    }

    /// Judges the session's means. A reproducer `stands_for_all` the seeds that it was chosen from.
    pub fn close(&self, stands_for_all: bool, log: &mut EvidenceLog) {
        for judge @ PropertyJudge { name, property, .. } in &self.properties {
            if let Some(mean) = judge.failing_mean(stands_for_all) {
                log.flag_loop(property.check(), || {
                    format!("`{name}` requires that {property}, and the mean is {mean:.3}")
                });
            }
        }
    }

    #[inline(never)]
    pub fn observe(&mut self, observation: &Observation, setup: Setup, log: &mut EvidenceLog) {
        let now = log.now;
        match *observation {
            Observation::Switch { component, on, rate } => self.switch(component, on, rate, log),
            Observation::Fault { component, fault, active } => {
                let history = &mut self.histories[self.view.position(component)];
                history.faults.set(fault, active);
                history.last_fault_ended = history.last_fault_ended.max((!active).then_some(now));
                history.held_up |= history.is_hindered();
            }
            Observation::Loop(ref event) => match **event {
                LoopEvent::Command { component, rate } => self.command(component, rate, log),
                LoopEvent::Plan(ref targets) => self.plan(targets, log),
                LoopEvent::Model(step, ref model) => {
                    self.inspect(step, model, log);
                    self.model = Some(model.clone());
                }
                LoopEvent::Cycle { component, .. } => {
                    let history = &mut self.histories[self.view.position(component)];
                    // No round may have passed since the fault began, if all else was off.
                    if history.held_up {
                        history.pace.excuse(now);
                    }
                    history.held_up = history.is_hindered();
                }
            },
            _ => {}
        }
        self.view.observe(now, observation);
        self.signals.observe(now, observation, &self.view);
        // An adaptation comes just before its cause, and until then seems to have none.
        if now >= self.next_round && !matches!(observation, Observation::Adaptation(_)) {
            self.next_round = now + ROUND;
            self.round(setup, log);
        }
    }

    fn switch(&mut self, component: Component, on: bool, rate: f64, log: &mut EvidenceLog) {
        let due = self.configured_rates[usize::from(component == Component::Hub)];
        if on && self.view.is_starting(component, log.now) && (rate - due).abs() > ROUNDING {
            let example =
                || format!("says that it starts at {rate} Hz, where {due} Hz is configured");
            blame(log, Check::StartRate, self.view.part(component), example);
        }
        let pace = &mut self.histories[self.view.position(component)].pace;
        pace.excuse(log.now);
        pace.set(rate);
    }

    fn plan(&mut self, targets: &[f64], log: &mut EvidenceLog) {
        (self.acted, self.broken_since) = (true, None);
        if self.model.is_none() {
            self.check_plan(targets, self.view.parts.iter().map(|it| !it.enabled), log);
            let bounds = self.view.system_bounds(log.now, self.view.lag * PLANNING_LAGS);
            if self.corridor.is_kept(bounds) {
                log.flag_loop(Check::Needless, || {
                    format!("at a reliability of about {:.3}", bounds.0)
                });
            }
        }
    }

    fn check_plan(
        &self,
        targets: &[f64],
        left_out: impl Iterator<Item = bool>,
        log: &mut EvidenceLog,
    ) {
        let product: f64 = targets.iter().zip(left_out).filter(|it| !it.1).map(|it| it.0).product();
        if self.corridor.is_broken((product, product))
            || !targets.iter().all(|it| (0.0..=1.0).contains(it))
        {
            log.flag_loop(Check::BadPlan, || {
                format!("the targets {targets:.3?} give {product:.3}")
            });
        }
    }

    /// What the loop can have found a part's reliability to be, if it had one.
    fn reliability(&self, at: usize, now: Time) -> Option<(f64, f64)> {
        match &self.model {
            Some(model) => model.parts().nth(at)?.reliability.map(|it| (it, it)),
            None => Some(self.view.bounds(&self.view.parts[at], now, self.view.lag)),
        }
    }

    fn command(&mut self, component: Component, rate: f64, log: &mut EvidenceLog) {
        let (at, now) = (self.view.position(component), log.now);
        (self.acted, self.histories[at].idle_rounds) = (true, 0);
        // Until now it may have had another rate than it said, which is a finding of its own.
        if self.view.parts[at].commanded.is_none() {
            self.histories[at].pace.excuse(now);
        }
        self.histories[at].pace.set(rate);
        let (part, Corridor { gain, dead_band, .. }) = (&self.view.parts[at], self.corridor);
        let limits = self.corridor.rates(component);
        if !limits.contains(rate) {
            blame(log, Check::RateLimit, part, || {
                format!("is set to {rate} Hz, outside {} to {}", limits.min, limits.max)
            });
        }
        let Some((before, target)) = self.view.aim(part, now) else { return };
        let step = rate - before;
        let example = || format!("goes from {before} to {rate} Hz");
        let Some((least, most)) = self.reliability(at, now) else {
            return blame(log, Check::WrongStep, part, || {
                format!("{} with nothing measured", example())
            });
        };
        if !(gain * (target - most) - ROUNDING..=gain * (target - least) + ROUNDING).contains(&step)
        {
            let measured = least.midpoint(most);
            blame(log, Check::WrongStep, part, || {
                format!("{} at a reliability of {measured:.2} and a target of {target}", example())
            });
        } else if step.abs() < gain * dead_band * target - ROUNDING {
            blame(log, Check::Restless, part, example);
        }
    }

    fn round(&mut self, setup: Setup, log: &mut EvidenceLog) {
        for at in 0..self.histories.len() {
            self.check_part(at, log);
        }
        if self.model.is_none() {
            self.check_silence(log);
        }
        self.check_properties(setup, log);
    }

    fn check_properties(&mut self, setup: Setup, log: &mut EvidenceLog) {
        let now = log.now;
        for judge in &mut self.properties {
            let aftermath = judge.aftermath();
            let in_doubt =
                |at: usize| aftermath.is_some_and(|it| self.histories[at].is_in_doubt(now, it));
            let samples =
                self.signals.samples(judge.property.signal, (&self.view, setup, now), in_doubt);
            let of_sensors = samples.len() > 1;
            for (at, figure) in judge.sample(now, samples) {
                let PropertyJudge { name, property, .. } = &judge;
                let whose = if of_sensors { &self.view.parts[at].name } else { "it" };
                log.flag_loop(property.check(), || {
                    format!("`{name}` requires that {property}, and {whose} is at {figure:.3}")
                });
            }
        }
    }

    fn check_part(&mut self, at: usize, log: &mut EvidenceLog) {
        let (part, now) = (&self.view.parts[at], log.now);
        let Corridor { gain, dead_band, .. } = self.corridor;
        let lagging = self.view.aim(part, now).zip(self.reliability(at, now)).filter(
            |&((rate, target), (least, most))| {
                let room = rate + gain * (target - least)
                    < self.corridor.rates(part.component).max - ROUNDING;
                room && most < target * (1.0 - dead_band) - ROUNDING
            },
        );
        let history = &mut self.histories[at];
        history.idle_rounds = lagging.map_or(0, |_| history.idle_rounds + 1);
        if let Some(((_, target), (_, most))) =
            lagging.filter(|_| history.idle_rounds > IDLE_ROUNDS)
        {
            blame(log, Check::Idle, part, || {
                format!("has a reliability of {most:.2} and a target of {target}")
            });
        }
        if history.held_up {
            history.pace.excuse(now);
        }
        if let Some(Err(mismatch)) = history.pace.check(part, &self.view, now) {
            let check = if part.commanded.is_some() { Check::Unapplied } else { Check::StartRate };
            blame(log, check, part, || mismatch.to_string());
        }
    }

    /// From outside, a loop that does not try looks the same as one that tries and fails.
    fn check_silence(&mut self, log: &mut EvidenceLog) {
        let (now, bounds) = (log.now, self.view.system_bounds(log.now, self.view.lag));
        let due = self.corridor.is_broken(bounds)
            && bounds.0 > 0.0
            && solver::solve(&self.corridor, &self.view, now).is_some();
        self.broken_since = due.then(|| self.broken_since.unwrap_or(now));
        // A busy engine's ticks slip.
        if self
            .broken_since
            .take_if(|since| {
                now - *since > ROUND * (2 * self.corridor.period) + self.view.lag * PLANNING_LAGS
            })
            .is_some()
        {
            log.flag_loop(Check::Undetected, || {
                format!("no plan came at a reliability of about {:.3}", bounds.1)
            });
        }
    }
}

fn blame(
    log: &mut EvidenceLog,
    check: Check,
    part: &ObservedPart,
    example: impl FnOnce() -> String,
) {
    let sensors = if let Component::Sensor(it) = part.component {
        SensorSet::only(it)
    } else {
        SensorSet::EMPTY
    };
    log.flag(check, sensors, || format!("{} {}", part.name, example()));
}
