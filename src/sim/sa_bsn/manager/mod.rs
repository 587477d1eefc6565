//! The SA-BSN's own adaptation loop. It changes rates, to hold the system's reliability at a
//! set-point, in four stages over one [`RuntimeModel`].

mod enactor;
mod engine;
mod repository;

use std::rc::Rc;

use strum::VariantArray;

use self::repository::Repository;
use super::{Blueprint, Defects, Probes, Status};
use crate::core::{
    Access, ActiveFaults, Component, Fault, Field, Flaw, Insight, LoopEvent, Observation, Observer,
    Part, RuntimeModel, Step, Time,
};

/// The repository's window is 10.1 s, so it notes its counts this long before each tick.
const LEAD: Time = Time::from_millis(100);
const PERIOD: Time = Time::from_secs(1);
/// The real engine has run this many ticks when the last node of the system comes up.
const HEAD_START: u64 = 28;

#[derive(Clone)]
pub struct Manager {
    pub model: RuntimeModel,
    repository: Repository,
    defects: Defects,
    pub(super) faults: ActiveFaults,
    /// How much of itself it shows.
    insight: Option<Insight>,
    noted: bool,
}

impl Manager {
    pub fn new(blueprint: Blueprint, defects: Defects) -> Self {
        let Blueprint { settings, vitals, insight, .. } = blueprint;
        let part = |configured_rate: f64, real_floor: f64, max_rate| Part {
            on: None,
            battery: 100.0,
            reliability: None,
            announced_rate: None,
            excluded: false,
            planned: None,
            target: if defects.restless_enactor { 0.0 } else { 1.0 },
            rate: 0.0,
            min_rate: if defects.no_rate_floor { real_floor } else { configured_rate },
            max_rate,
            command: None,
            priority: engine::EVEN_PRIORITY,
            streak: 0,
        };
        let sensor = |name: &String| (name.clone(), part(settings.sensor_rate, 0.1, 40.0));
        let model = RuntimeModel {
            format: RuntimeModel::FORMAT,
            set_point: settings.set_point,
            band: 0.02,
            period: 50,
            gain: 1.5,
            ticks: HEAD_START,
            since_planning: HEAD_START,
            reliability: 0.0,
            replan: false,
            sensors: vitals.keys().map(sensor).collect(),
            hub: part(settings.hub_rate, f64::MIN_POSITIVE, settings.max_hub_rate),
        };
        let repository = Repository::new(vitals.len() + 1);
        Self { model, repository, defects, faults: ActiveFaults::default(), insight, noted: false }
    }

    #[inline]
    pub(super) fn record(
        &mut self,
        now: Time,
        component: Component,
        status: Status,
        world: &mut impl Observer,
    ) {
        self.repository.record(component.position(self.model.sensors.len()), status);
        if self.insight.is_some() {
            show(now, LoopEvent::Cycle { component, success: status == Status::Success }, world);
        }
    }

    pub(super) fn hear(&mut self, component: Component, on: bool, rate: f64) {
        self.repository.hear(component.position(self.model.sensors.len()), on, rate);
    }

    /// Returns the time until it is due again, and whether the model now has new commands.
    pub(super) fn tick(
        &mut self,
        now: Time,
        world: &mut impl Observer,
        probes: &mut impl Probes,
    ) -> (Time, bool) {
        self.noted = !self.noted;
        if self.noted {
            self.repository.note();
            return (LEAD, false);
        }
        for &step in Step::VARIANTS {
            self.run(step, probes);
            if let Some(insight) = self.insight {
                self.show(now, step, insight, world);
            }
        }
        (PERIOD - LEAD, true)
    }

    /// Runs one stage on the model.
    pub fn run(&mut self, step: Step, probes: &mut impl Probes) {
        let misread =
            if self.faults.any() { self.corrupt(step, Access::Reads) } else { Vec::new() };
        let model = &mut self.model;
        match step {
            _ if probes.take_over(step, model) => {}
            Step::Monitor => self.repository.monitor(model),
            Step::Analyse => engine::analyse(model, self.defects),
            Step::Plan => engine::plan(model),
            Step::Execute => enactor::execute(model, self.defects),
        }
        if self.faults.any() {
            for (field, values) in misread.into_iter().rev() {
                field
                    .slots(&mut self.model)
                    .into_iter()
                    .zip(values)
                    .for_each(|(slot, it)| slot.set(it));
            }
            self.corrupt(step, Access::Writes);
        }
    }

    /// Applies the flaws of a stage, and returns what their fields were.
    #[cold]
    fn corrupt(&mut self, step: Step, access: Access) -> Vec<(Field, Vec<f64>)> {
        let flaws = self.faults.iter().filter_map(|fault| match fault {
            Fault::Loop(flaw) if (flaw.stage, flaw.access) == (step, access) => Some(flaw),
            _ => None,
        });
        let apply = |flaw: Flaw| {
            let slots = flaw.field.slots(&mut self.model);
            let before: Vec<_> = slots.iter().map(|slot| slot.get()).collect();
            let mut after = before.clone();
            flaw.corrupt(&mut after);
            slots.into_iter().zip(after).for_each(|(slot, it)| slot.set(it));
            (flaw.field, before)
        };
        flaws.map(apply).collect()
    }

    #[cold]
    fn show(&self, now: Time, step: Step, insight: Insight, world: &mut impl Observer) {
        if insight == Insight::Grey {
            show(now, LoopEvent::Model(step, Rc::new(self.model.clone())), world);
        }
        if step == Step::Plan {
            self.model.plan().into_iter().for_each(|plan| show(now, LoopEvent::Plan(plan), world));
        }
        let components = Component::all(self.model.sensors.len());
        for (component, part) in
            components.zip(self.model.parts()).filter(|_| step == Step::Execute)
        {
            part.command.inspect(|&rate| show(now, LoopEvent::Command { component, rate }, world));
        }
    }
}

#[inline(never)]
fn show(now: Time, event: LoopEvent, world: &mut impl Observer) {
    world.observe(now, &Observation::Loop(Rc::new(event)));
}

/// The real nodes pass numbers to each other as text with six decimals.
fn as_sent(number: f64) -> f64 {
    (number * 1e6 + 0.5) as i64 as f64 / 1e6
}
