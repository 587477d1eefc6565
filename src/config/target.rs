use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString};

use crate::{sim::sa_bsn::Variant, text};

/// The BSN under test.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Target {
    Sim(Variant),
    /// A hub that does what the spec requires.
    Reference,
    Ros2,
    Bsn2,
    Ros1,
}

/// What the tester plays.
#[derive(
    Clone, Copy, Debug, PartialEq, Serialize, Deserialize, Display, EnumString, clap::ValueEnum,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Attach {
    /// Publish readings, to test the hub alone
    Sensors,
    /// Answer the sensors' calls, to test sensors and hub
    Patient,
    /// Play nothing, beside the BSN's own patient
    Listen,
}

impl Target {
    const ALL: [Self; 7] = [
        Self::Sim(Variant::Paper),
        Self::Sim(Variant::Upstream),
        Self::Sim(Variant::Fixed),
        Self::Reference,
        Self::Ros2,
        Self::Bsn2,
        Self::Ros1,
    ];

    pub fn is_simulated(self) -> bool {
        matches!(self, Self::Sim(_) | Self::Reference)
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Sim(variant) => write!(f, "sim:{variant}"),
            Self::Reference => f.write_str("sim:spec"),
            Self::Ros2 => f.write_str("ros2"),
            Self::Bsn2 => f.write_str("ros2:bsn2"),
            Self::Ros1 => f.write_str("ros1"),
        }
    }
}

impl FromStr for Target {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let target =
            Self::ALL.into_iter().find(|target| target.to_string().eq_ignore_ascii_case(name));
        target.ok_or_else(|| {
            format!("unknown target `{name}`; the targets are {}", text::list(Self::ALL))
        })
    }
}

impl TryFrom<String> for Target {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        name.parse()
    }
}

impl From<Target> for String {
    fn from(target: Target) -> Self {
        target.to_string()
    }
}
