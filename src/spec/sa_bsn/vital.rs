use indexmap::IndexMap;
use serde::Deserialize;

use crate::{
    core::{SensorSet, Time},
    spec::sa_bsn::{Range, Ranges},
};

/// The vitals of a session by name. Their order numbers the sensors.
pub type Vitals = IndexMap<String, Vital>;

/// Those whose sensors start.
pub fn enabled(vitals: &Vitals) -> impl Iterator<Item = (&String, &Vital)> + Clone {
    vitals.iter().filter(|(_, vital)| vital.enabled)
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Vital {
    #[serde(default)]
    pub unit: String,
    pub ranges: Ranges,
    pub record: Option<Record>,
    /// How often the vital's chain moves.
    pub step: Time,
    /// A sensor that is not enabled never starts, and no oracle looks at it.
    #[serde(default = "yes")]
    pub enabled: bool,
    /// Whether the profile's weight applies.
    #[serde(default)]
    pub weighted: bool,
    /// A vital that this one stays below in a joint patient.
    pub below: Option<String>,
    pub noise: Option<Noise>,
    #[serde(default)]
    pub wire: Wire,
    /// In a session with a spec: which of the model's vitals it follows.
    #[serde(skip)]
    pub follows: Follows,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Follows {
    #[default]
    Namesake,
    Other(String),
    /// The model has none like it, so it stays as it is.
    None,
}

impl Vital {
    /// Its name in the model, where its own is this.
    pub fn in_model<'a>(&'a self, name: &'a str) -> Option<&'a str> {
        match &self.follows {
            Follows::Namesake => Some(name),
            Follows::Other(other) => Some(other),
            Follows::None => None,
        }
    }

    /// The values that records may have.
    pub fn plausible(&self) -> Range {
        self.record.as_ref().map_or(self.ranges.scale(), |record| record.plausible)
    }

    /// Those that most have, unless their unit is wrong.
    pub fn usual(&self) -> Range {
        Range { min: self.plausible().min.max(self.ranges.scale().min), ..self.plausible() }
    }
}

fn yes() -> bool {
    true
}

/// Where field records keep a vital.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Record {
    pub column: String,
    pub plausible: Range,
}

/// Bursts of noise in a simulated BSN, timed in ticks of its injector.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Noise {
    pub amplitude: f64,
    pub first: u64,
    pub every: u64,
}

/// The names of a vital and its sensor in a live BSN.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Wire {
    pub topic: String,
    /// What a reading says that it is.
    pub r#type: String,
    /// What the sensor asks the patient for.
    pub key: String,
    /// The source of the sensor's events.
    pub node: String,
    /// How the vital's fields in the hub's message begin.
    pub prefix: String,
}

impl Wire {
    /// Takes each name that is not given from the vital's.
    pub fn named_after(&self, vital: &str) -> Self {
        let name = vital.replace('-', "_");
        let or = |given: &String, default: &str| {
            if given.is_empty() { default } else { given }.to_owned()
        };
        Self {
            topic: or(&self.topic, &format!("/{name}")),
            r#type: or(&self.r#type, &name),
            key: or(&self.key, &name),
            node: or(&self.node, &name),
            prefix: or(&self.prefix, &name),
        }
    }
}

impl SensorSet {
    pub fn enabled(vitals: &Vitals) -> Self {
        vitals.values().map(|vital| vital.enabled).collect()
    }
}
