use indexmap::IndexMap;
use serde::Deserialize;

use crate::core::Time;

/// Where a table of many stays keeps what. config/defaults.yaml explains each.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Mapping {
    pub stay: String,
    pub patient: Option<String>,
    pub time: Vec<String>,
    pub time_unit: Time,
    pub dates: Option<DateOrder>,
    pub name: String,
    pub value: String,
    pub unit: String,
    pub sources: IndexMap<String, Vec<Source>>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum DateOrder {
    DayFirst,
    MonthFirst,
}

/// A column of a wide table, or a name in a long one.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Source {
    pub from: String,
    pub unit: Option<String>,
    pub times: Option<f64>,
    pub plus: Option<f64>,
}
