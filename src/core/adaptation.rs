use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr, VariantArray};

use super::SensorSet;

/// The part of a test that can change while it runs.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Setup {
    /// The sensors that test cases leave out.
    pub excluded: SensorSet,
    pub unknown: OnUnknown,
    pub oracle: OracleKind,
    pub weight: f64,
    pub periodic: bool,
    pub on_demand: bool,
    /// Every outcome is a case, whatever the other two say.
    pub always: bool,
    /// The patient is led to what the session has not had yet, and every outcome is a case.
    pub steered: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum OracleKind {
    Default,
    Weighted,
}

/// What becomes of a case in which a sensor has no label.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum OnUnknown {
    /// Judge the other sensors, if there are any.
    LeaveOut,
    Skip,
    /// Count the previous case again, as the paper's S3 script does.
    Repeat,
}

/// A change to the running test, with its cause.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Adaptation {
    pub trigger: Trigger,
    pub change: Change,
}

/// Something that the monitor noticed.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Trigger {
    Start,
    /// The time of the rule at this position has come.
    Timer(usize),
    /// The condition of the rule at this position has come to hold.
    Condition(usize),
    SensorOn(usize),
    SensorOff(usize),
    SensorSilent(usize),
    Profile(usize),
    /// The number of sensors at high risk changed.
    HighRisk {
        before: Option<usize>,
        now: usize,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Change {
    Exclude(SensorSet),
    Include(SensorSet),
    Unknown(OnUnknown),
    Oracle(OracleKind),
    Weight(f64),
    /// Of the spec.
    Parameter(usize, f64),
    Periodic(bool),
    OnDemand(bool),
    Always(bool),
    Steered(bool),
}

/// The paper's three things to adapt.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Display, IntoStaticStr, VariantArray)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Object {
    TestCases,
    Oracle,
    Strategy,
}

impl Setup {
    /// Whether every answer is a case now, whatever the windows say.
    pub fn is_demanded(self) -> bool {
        self.on_demand || self.always || self.steered
    }

    pub fn with(self, change: Change) -> Self {
        match change {
            Change::Exclude(sensors) => Self { excluded: self.excluded | sensors, ..self },
            Change::Include(sensors) => Self { excluded: self.excluded - sensors, ..self },
            Change::Unknown(unknown) => Self { unknown, ..self },
            Change::Oracle(oracle) => Self { oracle, ..self },
            Change::Weight(weight) => Self { weight, ..self },
            Change::Parameter(..) => self,
            Change::Periodic(periodic) => Self { periodic, ..self },
            Change::OnDemand(on_demand) => Self { on_demand, ..self },
            Change::Always(always) => Self { always, ..self },
            Change::Steered(steered) => Self { steered, ..self },
        }
    }
}

impl Change {
    pub fn object(self) -> Object {
        match self {
            Self::Exclude(_) | Self::Include(_) | Self::Unknown(_) | Self::Steered(_) => {
                Object::TestCases
            }
            Self::Oracle(_) | Self::Weight(_) | Self::Parameter(..) => Object::Oracle,
            Self::Periodic(_) | Self::OnDemand(_) | Self::Always(_) => Object::Strategy,
        }
    }
}
