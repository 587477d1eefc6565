//! Properties of a state, a sequence and an ensemble, each with its margin.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use crate::{core::Time, judge::checks::Check};

/// How far back a steady signal's reversals are counted.
const MINUTE: Time = Time::from_secs(60);

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Property {
    pub signal: Signal,
    #[serde(default)]
    pub holds: Manner,
    pub at_least: Option<f64>,
    pub at_most: Option<f64>,
}

/// A number that is sampled each second, once or for each sensor.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Signal {
    Reliability,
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
    /// It may leave its bounds for this long, and for as long as a fault is injected.
    RestoredWithin(Time),
    /// The bounds are on how often in a minute it turns back by more than this.
    Reversals(f64),
    /// The bounds are on its mean, over the time with no fault and over all seeds.
    OnAverage,
}

/// How far a property is from being broken. It is negative if it is.
#[derive(Clone, Debug, Serialize)]
pub struct Margin {
    pub property: String,
    pub kind: &'static str,
    /// None if the signal never had a value.
    pub margin: Option<f64>,
    pub unit: &'static str,
}

#[derive(Clone, Default)]
struct Track {
    broken_since: Option<Time>,
    /// The furthest point of the current swing, and whether that rises.
    extreme: Option<(f64, bool)>,
    reversals: VecDeque<Time>,
}

pub struct Tracker {
    pub name: String,
    pub property: Property,
    tracks: Vec<Track>,
    least_margin: Option<f64>,
    sum: (f64, f64),
    /// How long a plan may take to have its effect. A mean leaves that out, after the start and
    /// after each fault.
    settling: Time,
    counts_from: Time,
}

impl Property {
    fn margin(&self, value: f64) -> f64 {
        let (least, most) = (self.at_least.unwrap_or(f64::MIN), self.at_most.unwrap_or(f64::MAX));
        (value - least).min(most - value)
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

impl Tracker {
    pub fn new(name: &str, property: &Property, sensors: usize, settling: Time) -> Self {
        let tracks = vec![Track::default(); sensors];
        Self {
            name: name.into(),
            property: property.clone(),
            tracks,
            least_margin: None,
            sum: (0.0, 0.0),
            settling,
            counts_from: settling,
        }
    }

    /// Takes a sample of one sensor's signal, or as 0 of the only one. Returns the margin, if the
    /// property is broken now.
    pub fn sample(
        &mut self,
        now: Time,
        sensor: usize,
        value: Option<f64>,
        disturbed: bool,
    ) -> Option<f64> {
        let (track, property) = (&mut self.tracks[sensor], &self.property);
        let Some(value) = value else {
            *track = Track::default();
            return None;
        };
        let margin = match property.holds {
            Manner::Always => property.margin(value),
            Manner::RestoredWithin(limit) => {
                let excused = disturbed && property.check() != Check::Tester;
                track.broken_since = (property.margin(value) < 0.0 && !excused)
                    .then(|| track.broken_since.unwrap_or(now));
                limit.secs() - (now - track.broken_since.unwrap_or(now)).secs()
            }
            Manner::Reversals(swing) => property.margin(track.reversals(now, value, swing)),
            Manner::OnAverage => {
                if disturbed {
                    self.counts_from = now + self.settling;
                } else if now >= self.counts_from {
                    self.sum = (self.sum.0 + value, self.sum.1 + 1.0);
                }
                return None;
            }
        };
        self.least_margin = Some(self.least_margin.map_or(margin, |it| it.min(margin)));
        (margin < 0.0).then_some(margin)
    }

    pub fn margin(&self) -> Margin {
        let of_mean = (self.sum.1 > 0.0).then(|| self.property.margin(self.sum.0 / self.sum.1));
        let (kind, unit) = match self.property.holds {
            Manner::Always => ("state", ""),
            Manner::RestoredWithin(_) => ("sequence", "s"),
            Manner::Reversals(_) => ("sequence", "a minute"),
            Manner::OnAverage => (Margin::ENSEMBLE, ""),
        };
        Margin { property: self.name.clone(), kind, margin: self.least_margin.or(of_mean), unit }
    }
}

impl Margin {
    pub const ENSEMBLE: &str = "ensemble";
}

impl Track {
    fn reversals(&mut self, now: Time, value: f64, swing: f64) -> f64 {
        let (extreme, rising) = self.extreme.unwrap_or((value, true));
        let back = if rising { extreme - value } else { value - extreme };
        self.extreme = Some(if back > swing {
            (value, !rising)
        } else {
            (if back < 0.0 { value } else { extreme }, rising)
        });
        self.reversals.extend((back > swing).then_some(now));
        while self.reversals.pop_front_if(|time| *time + MINUTE < now).is_some() {}
        self.reversals.len() as f64
    }
}
