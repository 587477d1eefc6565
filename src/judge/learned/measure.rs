use std::{collections::BTreeMap, sync::Arc};

use serde::{Deserialize, Serialize};
use strum::{Display, VariantArray};

use crate::{core::Time, judge::checks::Check, spec::Spec};

/// A kind of thing that a BSN does in one window. The last two are for each output of a spec.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    Display,
    VariantArray,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Aspect {
    Status,
    Level,
    AlarmDelay,
    Reliability,
    Battery,
    Messages,
    SensorPace,
    HubPace,
    Downtime,
    Latency,
    Answer,
    Rate,
}

/// One thing that a BSN does in a window.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(into = "String")]
pub struct Measure {
    /// Its position among those of a window.
    pub column: usize,
    pub aspect: Aspect,
    pub name: Arc<str>,
}

impl Measure {
    pub fn all(spec: &Spec) -> Vec<Self> {
        let of_sa_bsn = Aspect::VARIANTS.iter().filter(|&&it| it < Aspect::Answer);
        let of_output = |name| {
            [(Aspect::Answer, format!("mean {name}")), (Aspect::Rate, format!("rate of {name}"))]
        };
        let named: Vec<_> = match spec.is_sa_bsn() {
            true => of_sa_bsn.map(|&it| (it, it.to_string())).collect(),
            false => spec.outputs.keys().flat_map(of_output).collect(),
        };
        let measure =
            |(column, (aspect, name)): (_, (_, String))| Self { column, aspect, name: name.into() };
        named.into_iter().enumerate().map(measure).collect()
    }
}

impl std::fmt::Display for Measure {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.name)
    }
}

impl From<Measure> for String {
    fn from(measure: Measure) -> Self {
        measure.to_string()
    }
}

/// config/defaults.yaml explains each.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    pub window: Time,
    pub false_alarms: f64,
    pub tolerances: BTreeMap<Aspect, Tolerance>,
}

/// By how much a session's mean may be worse: this much, and this share of what was expected.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Tolerance {
    pub by: f64,
    pub share: f64,
}

impl Tolerance {
    pub fn around(self, expected: f64) -> f64 {
        (self.by + self.share * expected.abs()).max(f64::EPSILON)
    }
}

impl Aspect {
    pub fn unit(self) -> &'static str {
        match self {
            Self::Status => "mean patient status",
            Self::Level => "mean level, 0 to 4",
            Self::AlarmDelay => "seconds at high risk with no alarm",
            Self::Reliability => "readings for each call to the patient",
            Self::Battery => "percent of a battery for each reading",
            Self::Messages => "readings and outcomes a second",
            Self::SensorPace => "the sensors' slowest rates so far, in Hz",
            Self::HubPace => "the hub's slowest rate so far, in Hz",
            Self::Downtime => "share of the time that the hub is off",
            Self::Latency => "seconds from a reading to its outcome",
            Self::Answer => "its mean over time; true is 1, and a name is its position from 0",
            Self::Rate => "messages a second",
        }
    }

    pub fn check(self) -> Check {
        if self < Self::Battery || self == Self::Answer { Check::Drift } else { Check::Cost }
    }

    /// Whether less is worse, and whether more is.
    pub fn is_worse(self) -> [bool; 2] {
        match self {
            Self::Status
            | Self::Level
            | Self::SensorPace
            | Self::HubPace
            | Self::Answer
            | Self::Rate => [true, true],
            Self::Reliability => [true, false],
            Self::AlarmDelay | Self::Battery | Self::Messages | Self::Downtime | Self::Latency => {
                [false, true]
            }
        }
    }
}

impl Settings {
    /// The measures of a spec that have a tolerance.
    pub fn measures(&self, spec: &Spec) -> Vec<(Measure, Tolerance)> {
        let tolerant =
            |it: Measure| self.tolerances.get(&it.aspect).map(|&tolerance| (it, tolerance));
        Measure::all(spec).into_iter().filter_map(tolerant).collect()
    }
}
