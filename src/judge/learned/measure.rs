use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use strum::{Display, VariantArray};

use crate::{core::Time, judge::checks::Check};

/// What a BSN does in one window.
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
pub enum Measure {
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
}

pub const MEASURES: usize = Measure::VARIANTS.len();

/// For each measure; NaN where there is none.
pub type Measures = [f64; MEASURES];

/// config/defaults.yaml explains each.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    pub window: Time,
    pub false_alarms: f64,
    pub tolerances: BTreeMap<Measure, Tolerance>,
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

impl Measure {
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
        }
    }

    pub fn check(self) -> Check {
        if self < Self::Battery { Check::Drift } else { Check::Cost }
    }

    /// Whether less is worse, and whether more is.
    pub fn is_worse(self) -> [bool; 2] {
        match self {
            Self::Status | Self::Level | Self::SensorPace | Self::HubPace => [true, true],
            Self::Reliability => [true, false],
            Self::AlarmDelay | Self::Battery | Self::Messages | Self::Downtime | Self::Latency => {
                [false, true]
            }
        }
    }
}
