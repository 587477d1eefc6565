use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use strum::{Display, VariantArray};

use super::Component;

/// A stage of a BSN's own adaptation loop.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, Display, VariantArray)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Step {
    Monitor,
    Analyse,
    Plan,
    Execute,
}

/// What a BSN's adaptation loop knows. docs/loop.md says which stage writes what.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RuntimeModel {
    pub format: u32,
    pub set_point: f64,
    /// The share of the set-point by which reliability may differ from it.
    pub band: f64,
    /// The fewest ticks between two attempts to plan.
    pub period: u64,
    /// Hz for each unit by which a part's reliability is below its target.
    pub gain: f64,
    pub ticks: u64,
    pub since_planning: u64,
    /// Of the whole system.
    pub reliability: f64,
    pub replan: bool,
    pub sensors: IndexMap<String, Part>,
    pub hub: Part,
}

/// What the loop knows of one component.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Part {
    /// What its latest event said.
    pub on: Option<bool>,
    pub battery: f64,
    /// The share of its recent cycles that succeeded, if it had any.
    pub reliability: Option<f64>,
    /// The rate in an event that the enactor has yet to read, 0 for switching off.
    pub announced_rate: Option<f64>,
    /// Left out of planning.
    pub excluded: bool,
    /// Its target in this tick's plan.
    pub planned: Option<f64>,
    pub target: f64,
    /// In Hz, as the enactor believes it to be.
    pub rate: f64,
    pub min_rate: f64,
    pub max_rate: f64,
    /// The rate that it is sent in this tick.
    pub command: Option<f64>,
    pub priority: i32,
    /// For how many ticks in a row it was off target, or on target if negative.
    pub streak: i32,
}

impl RuntimeModel {
    pub const FORMAT: u32 = 1;

    /// The sensors in their order, then the hub.
    pub fn parts(&self) -> impl Iterator<Item = &Part> + Clone {
        self.sensors.values().chain([&self.hub])
    }

    pub fn parts_mut(&mut self) -> impl Iterator<Item = &mut Part> {
        self.sensors.values_mut().chain([&mut self.hub])
    }

    pub fn part_mut(&mut self, component: Component) -> &mut Part {
        match component {
            Component::Sensor(sensor) => &mut self.sensors[sensor],
            Component::Hub => &mut self.hub,
        }
    }

    /// A target for each part, if any is planned. One that the plan leaves out keeps its own.
    pub fn plan(&self) -> Option<Vec<f64>> {
        let planned = self.parts().any(|part| part.planned.is_some());
        planned.then(|| self.parts().map(|part| part.planned.unwrap_or(part.target)).collect())
    }
}
