use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::core::{OnUnknown, OracleKind, Time};

/// One line of a scenario: when this happens, do that.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    pub when: When,
    pub r#do: Vec<Action>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum When {
    Start,
    At(Time),
    /// A sensor says that it is on, or is heard after a silence.
    SensorOn,
    SensorOff,
    SensorSilent,
    ProfileChanged,
    ProfileIs(String),
    HighRiskAtLeast(usize),
    HighRiskBelow(usize),
    /// An expression of the spec comes to hold.
    Holds(String),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Action {
    /// The sensor of the trigger or, if the trigger has none, all sensors.
    ExcludeSensor,
    IncludeSensor,
    OnUnknown(OnUnknown),
    UseOracle(OracleKind),
    SetWeight(f64),
    WeighByProfile,
    /// Parameters of the spec.
    Set(IndexMap<String, f64>),
    SetByProfile,
    Exclude(Vec<String>),
    Include(Vec<String>),
    ResumePeriodic,
    PausePeriodic,
    StartTesting,
    StopTesting,
    TestAlways,
    TestAsPlanned,
    Steer,
    StopSteering,
}

impl Rule {
    pub fn condition(&self) -> Option<&String> {
        if let When::Holds(condition) = &self.when { Some(condition) } else { None }
    }
}
