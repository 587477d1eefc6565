//! Properties of a state, a sequence and an ensemble, as the settings state them.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::sample::Span;
use crate::{core::Time, judge::checks::Check};

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, remote = "Self")]
pub struct Property {
    pub signal: Signal,
    #[serde(default)]
    pub holds: Manner,
    pub at_least: Option<f64>,
    pub at_most: Option<f64>,
}

/// A number that is sampled each second, once or for each sensor.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Signal {
    Reliability,
    /// The same, where a part within the dead band under its target counts as on target: the
    /// corridor forbids the loop to move it.
    AttainedReliability,
    HubReliability,
    SensorReliability,
    HubRate,
    SensorRate,
    SensorBattery,
    UnwatchedVitals,
    /// The tester's own: sensors that are in the test cases while absent, or out while present.
    MiscountedSensors,
    /// How far its oracle's weight is from the profile's.
    WeightError,
    /// The sensors at high risk while it is not testing on demand.
    UntestedRisks,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Manner {
    #[default]
    Always,
    /// Some values that its parts had within this time, each at a moment of its own, fit the bounds.
    RestoredWithin(Time),
    /// The bounds are on how often in a minute it turns back by more than this.
    Reversals(f64),
    /// The bounds are on its mean.
    OnAverage,
}

/// How far a property is from being broken. It is negative if it is.
#[derive(Clone, Debug, Serialize)]
pub struct Margin {
    pub property: String,
    pub kind: &'static str,
    /// None if the signal never had a value, or not for long enough to break the property.
    pub margin: Option<f64>,
    pub unit: &'static str,
    /// The property as a sentence.
    pub requires: String,
    #[serde(skip)]
    pub check: Check,
}

impl<'de> Deserialize<'de> for Property {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let property = Self::deserialize(deserializer)?;
        let mistake = match (property.at_least, property.at_most) {
            (None, None) => "it cannot fail without `at_least` or `at_most`",
            (Some(least), Some(most)) if least > most => "`at_least` is above `at_most`",
            _ => return Ok(property),
        };
        Err(serde::de::Error::custom(mistake))
    }
}

impl Property {
    /// Those that only a property can have a finding in.
    pub const CHECKS: [Check; 5] =
        [Check::Invariant, Check::Recovery, Check::Oscillation, Check::Ensemble, Check::Tester];

    /// How far inside the bounds the span reaches. It is negative if no value in it fits them.
    pub fn margin(&self, span: Span) -> f64 {
        let above = self.at_least.map_or(f64::INFINITY, |least| span.most - least);
        above.min(self.at_most.map_or(f64::INFINITY, |most| most - span.least))
    }

    /// The end of a span that comes closest to the bounds that it misses.
    pub fn nearest(&self, span: Span) -> f64 {
        if self.at_least.is_some_and(|least| span.most < least) { span.most } else { span.least }
    }

    pub fn check(&self) -> Check {
        use Signal::*;
        match self.holds {
            _ if matches!(self.signal, MiscountedSensors | WeightError | UntestedRisks) => {
                Check::Tester
            }
            Manner::Always => Check::Invariant,
            Manner::RestoredWithin(_) => Check::Recovery,
            Manner::Reversals(_) => Check::Oscillation,
            Manner::OnAverage => Check::Ensemble,
        }
    }
}

impl fmt::Display for Property {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bounds = match (self.at_least, self.at_most) {
            (Some(least), Some(most)) => format!("from {least} to {most}"),
            (Some(least), None) => format!("at least {least}"),
            (None, most) => format!("at most {}", most.unwrap_or(f64::INFINITY)),
        };
        let signal = self.signal;
        match self.holds {
            Manner::Always => write!(f, "{signal} is always {bounds}"),
            Manner::RestoredWithin(time) => write!(f, "{signal} is {bounds} again within {time}"),
            Manner::Reversals(swing) => {
                write!(f, "{signal} turns back by over {swing} {bounds} times a minute")
            }
            Manner::OnAverage => write!(f, "{signal} is {bounds} on average"),
        }
    }
}

impl Margin {
    pub const ENSEMBLE: &str = "ensemble";
}
