//! A spec as users write it. docs/specs.md explains each key.

use anyhow::{Context, Result};
use indexmap::IndexMap;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Map, Value};

use super::Binding;
use crate::{
    core::{Profiles, Range, Time},
    text,
};

/// Bands such as `21-24`, each with its points or its name.
pub type Bands = Map<String, Value>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a spec, with vitals, outputs and requirements")]
pub struct Document {
    pub format: Option<u32>,
    pub name: Option<String>,
    pub within: Option<Time>,
    #[serde(default)]
    pub vitals: IndexMap<String, Value>,
    pub outputs: IndexMap<String, Value>,
    #[serde(default)]
    pub parameters: IndexMap<String, f64>,
    #[serde(default)]
    pub profiles: Profiles,
    #[serde(default)]
    pub charts: IndexMap<String, Bands>,
    #[serde(default)]
    pub define: IndexMap<String, Value>,
    #[serde(default)]
    pub requirements: IndexMap<String, Requirement>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Vital {
    #[serde(default)]
    pub unit: String,
    pub range: Range,
    pub step: Option<f64>,
    pub normal: Option<f64>,
    pub patient: Option<String>,
    pub every: Option<Time>,
    pub lasts: Option<Time>,
    pub accuracy: Option<String>,
    #[serde(default)]
    pub nan: OnNan,
    pub bands: Option<Bands>,
}

/// What a hub is to make of a NaN.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum OnNan {
    /// It is no reading, and the last one stands.
    #[default]
    Ignored,
    /// The vital is absent until its next reading.
    Absent,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Output {
    #[serde(default)]
    pub unit: String,
    #[serde(default)]
    pub values: Vec<String>,
    pub alarm: Option<bool>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Requirement {
    #[serde(default)]
    pub text: String,
    #[serde(default)]
    pub output: Vec<String>,
    pub is: Option<Value>,
    pub at_least: Option<Value>,
    pub at_most: Option<Value>,
    pub sent: Option<String>,
    #[serde(default)]
    pub checks: Vec<String>,
    pub when: Option<Value>,
    pub within: Option<Time>,
    pub tolerance: Option<f64>,
}

/// Parts a vital or an output from its binding, whose keys stand among its own.
pub fn bound<T: DeserializeOwned>(name: &str, entry: &Value) -> Result<(T, Binding)> {
    let entry = if entry.is_null() { &Value::Object(Map::new()) } else { entry };
    let keys = entry.as_object().context("expected keys such as `topic`")?.clone().into_iter();
    let (bound, own): (Map<_, _>, Map<_, _>) =
        keys.partition(|(key, _)| Binding::KEYS.iter().any(|it| text::same(it, key)));
    let mut binding: Binding = text::typed(bound.into())?;
    if binding.topic.is_empty() {
        binding.topic = name.replace('-', "_");
    }
    Ok((text::typed(own.into())?, binding))
}
