use indexmap::IndexMap;
use serde::Deserialize;

use crate::core::Time;

/// Each by its name, as YAML.
pub const MAPPINGS: [(&str, &str); 8] = [
    ("bidmc", include_str!("../../../config/mappings/bidmc.yaml")),
    ("clif", include_str!("../../../config/mappings/clif.yaml")),
    ("eicu", include_str!("../../../config/mappings/eicu.yaml")),
    ("meds", include_str!("../../../config/mappings/meds.yaml")),
    ("mimic-iii", include_str!("../../../config/mappings/mimic-iii.yaml")),
    ("mimic-iv", include_str!("../../../config/mappings/mimic-iv.yaml")),
    ("omop", include_str!("../../../config/mappings/omop.yaml")),
    ("physionet-2019", include_str!("../../../config/mappings/physionet-2019.yaml")),
];

/// Where a table of many stays keeps what. config/defaults.yaml explains each.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Mapping {
    pub stay: Option<String>,
    pub patient: Option<String>,
    pub time: Vec<String>,
    pub time_unit: Time,
    pub dates: Option<DateOrder>,
    pub elapsed: bool,
    pub name: Vec<String>,
    pub value: Vec<String>,
    pub unit: Vec<String>,
    pub sources: IndexMap<String, Vec<Source>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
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
    /// A part of the names of the only files that it is taken from.
    pub r#in: Option<String>,
    pub unit: Option<String>,
    pub times: Option<f64>,
    pub plus: Option<f64>,
}
