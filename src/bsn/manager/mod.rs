//! The SA-BSN's own adaptation loop. It changes rates, to hold the system's reliability at a
//! set-point, in four stages over one [`Model`].

mod enactor;
mod engine;
mod repository;

use serde::{Deserialize, Serialize};

use self::repository::Repository;
pub use self::{
    enactor::execute,
    engine::{analyse, plan},
};
use super::{Blueprint, Defects, Status};
use crate::domain::{Component, Time};

/// What the loop knows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Model {
    /// The sensors in their order, then the hub.
    pub parts: Vec<Part>,
    pub set_point: f64,
    /// Of the whole system, as analysis found it.
    pub reliability: f64,
    pub ticks: u64,
    pub ticks_since_planning: u64,
    /// What analysis decided.
    pub replan: bool,
    /// A target for each part, from planning until the enactor adopts it.
    pub plan: Option<Vec<f64>>,
}

/// What the loop knows of one component.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Part {
    /// What its latest event said.
    pub on: Option<bool>,
    /// The share of its recent cycles that succeeded, if it had any.
    pub reliability: Option<f64>,
    pub target: f64,
    /// In Hz, as the enactor believes it to be.
    pub rate: f64,
    pub min_rate: f64,
    pub max_rate: f64,
    /// Left out of planning.
    pub excluded: bool,
    pub priority: i32,
    /// For how many ticks in a row it was off target, or on target if negative.
    pub streak: i32,
    /// The rate in an event that the enactor has yet to read, 0 for switching off.
    pub announced_rate: Option<f64>,
}

/// The repository's window is 10.1 s, so it notes its counts this long before each tick.
const LEAD: Time = Time::from_millis(100);
const PERIOD: Time = Time::from_secs(1);
/// The real engine has run this many ticks when the last node of the system comes up.
const HEAD_START: u64 = 28;

#[derive(Clone)]
pub(super) struct Manager {
    model: Model,
    repository: Repository,
    defects: Defects,
    noted: bool,
}

impl Model {
    pub fn new(blueprint: Blueprint, defects: Defects) -> Self {
        let part = |configured_rate: f64, real_floor: f64, max_rate| Part {
            on: None,
            reliability: None,
            target: if defects.restless_enactor { 0.0 } else { 1.0 },
            rate: 0.0,
            min_rate: if defects.no_rate_floor { real_floor } else { configured_rate },
            max_rate,
            excluded: false,
            priority: engine::EVEN_PRIORITY,
            streak: 0,
            announced_rate: None,
        };
        let sensor = part(blueprint.settings.sensor_rate, 0.1, 40.0);
        let mut parts = vec![sensor; blueprint.vitals.len()];
        parts.push(part(
            blueprint.settings.hub_rate,
            f64::MIN_POSITIVE,
            blueprint.settings.max_hub_rate,
        ));
        Self {
            parts,
            set_point: 0.9,
            reliability: 0.0,
            ticks: HEAD_START,
            ticks_since_planning: HEAD_START,
            replan: false,
            plan: None,
        }
    }

    fn position(&self, component: Component) -> usize {
        match component {
            Component::Sensor(sensor) => sensor,
            Component::Hub => self.parts.len() - 1,
        }
    }
}

impl Manager {
    pub fn new(blueprint: Blueprint, defects: Defects) -> Self {
        let model = Model::new(blueprint, defects);
        Self { repository: Repository::new(model.parts.len()), model, defects, noted: false }
    }

    pub fn record(&mut self, component: Component, status: Status) {
        self.repository.record(self.model.position(component), status);
    }

    pub fn hear(&mut self, component: Component, on: bool, rate: f64) {
        let position = self.model.position(component);
        let part = &mut self.model.parts[position];
        part.on = Some(on);
        part.announced_rate = Some(if on { rate } else { 0.0 });
    }

    /// Returns the time until it is due again.
    pub fn tick(&mut self, mut command: impl FnMut(Component, f64)) -> Time {
        self.noted = !self.noted;
        if self.noted {
            self.repository.note();
            return LEAD;
        }
        let model = &mut self.model;
        let hub = model.position(Component::Hub);
        self.repository.monitor(model);
        analyse(model, self.defects);
        plan(model);
        execute(model, self.defects, |part, rate| {
            command(if part == hub { Component::Hub } else { Component::Sensor(part) }, rate);
        });
        PERIOD - LEAD
    }
}

/// The real nodes pass numbers to each other as text with six decimals.
fn as_sent(number: f64) -> f64 {
    (number * 1e6 + 0.5) as i64 as f64 / 1e6
}
