use serde::{Deserialize, Serialize};
use strum::{Display, FromRepr, IntoStaticStr, VariantArray};

use super::Ranges;
use crate::core::{Input, SensorSet};

/// The risk of the whole patient.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    Display,
    FromRepr,
    IntoStaticStr,
    VariantArray,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Level {
    VeryLow,
    Low,
    Moderate,
    Critical,
    VeryCritical,
}

impl Level {
    /// The level of a hub's status, or none for a status off the scale.
    pub fn of(status: f64) -> Option<Self> {
        Self::under(Self::TOPS, status)
    }

    /// The status at which each level ends.
    pub const TOPS: [f64; 5] = [20.0, 40.0, 60.0, 80.0, 100.0];

    #[inline]
    pub fn under(tops: [f64; 5], status: f64) -> Option<Self> {
        let exceeded = tops.iter().filter(|&&top| status > top).count();
        Self::from_repr(exceeded).filter(|_| !status.is_nan())
    }

    /// How far a status lies from this level.
    pub fn distance(self, status: f64) -> f64 {
        let bottom = (self as usize).checked_sub(1).map_or(f64::MIN, |below| Self::TOPS[below]);
        (bottom - status).max(status - Self::TOPS[self as usize]).max(0.0)
    }

    /// 0 to 4, and 5 for off the scale.
    pub fn number(level: Option<Self>) -> u8 {
        level.map_or(Self::VARIANTS.len() as u8, |level| level as u8)
    }

    pub fn name(level: Option<Self>) -> &'static str {
        level.map_or("off-scale", Into::into)
    }
}

/// The risk of one vital.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Display, IntoStaticStr, VariantArray,
)]
#[strum(serialize_all = "kebab-case")]
pub enum Label {
    Low,
    Medium,
    High,
}

impl Label {
    /// The label of a sensor's risk. Zero has none: the SA-BSN shows it until a first reading.
    #[inline]
    pub fn of(risk: f64) -> Option<Self> {
        let exceeded = Self::EDGES.iter().filter(|&&edge| risk > edge).count();
        Self::VARIANTS.get(exceeded.wrapping_sub(1)).copied()
    }

    /// In a reading, a risk of zero is a low one.
    #[inline]
    pub fn of_reading(risk: f64) -> Option<Self> {
        if risk == 0.0 { Some(Self::Low) } else { Self::of(risk) }
    }

    const EDGES: [f64; 4] = [0.0, 20.0, 65.0, 100.0];
}

/// The label of every sensor. A sensor in none of the sets has no label.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Labels {
    pub low: SensorSet,
    pub medium: SensorSet,
    pub high: SensorSet,
}

impl Labels {
    #[inline]
    pub fn of(inputs: &[Input]) -> Self {
        let mut above = [SensorSet::EMPTY; 4];
        for input in inputs.iter().rev() {
            for (sensors, edge) in above.iter_mut().zip(Label::EDGES) {
                sensors.push_front(input.risk > edge);
            }
        }
        let [low, medium, high, off_scale] = above;
        Self { low: low - medium, medium: medium - high, high: high - off_scale }
    }

    pub fn known(self) -> SensorSet {
        self.low | self.medium | self.high
    }

    pub fn within(self, sensors: SensorSet) -> Self {
        Self { low: self.low & sensors, medium: self.medium & sensors, high: self.high & sensors }
    }

    pub fn get(self, sensor: usize) -> Option<Label> {
        [(self.low, Label::Low), (self.medium, Label::Medium), (self.high, Label::High)]
            .into_iter()
            .find_map(|(sensors, label)| sensors.contains(sensor).then_some(label))
    }
}

/// A risk for every value, which rises as the value gets worse. It is never 0, which hubs show
/// for a sensor that they have not heard.
#[inline]
pub fn correct_risk(ranges: &Ranges, value: f64) -> f64 {
    let state = ranges.state_of(value);
    risk_in(state.label(), ranges.severity(state, value).0)
}

/// The risk of a value that lies this far towards the worse end of its range.
#[inline]
pub fn risk_in(label: Label, severity: f64) -> f64 {
    [1.0, 21.0, 66.0][label as usize] + [19.0, 44.0, 34.0][label as usize] * severity
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_status_on_a_threshold_has_the_lower_level() {
        assert_eq!(Level::of(-1.0), Some(Level::VeryLow));
        assert_eq!(Level::of(60.0), Some(Level::Moderate));
        assert_eq!(Level::of(60.01), Some(Level::Critical));
        assert_eq!(Level::of(100.0), Some(Level::VeryCritical));
        assert_eq!([100.01, f64::NAN].map(Level::of), [None; 2]);
    }

    #[test]
    fn only_risks_on_the_scale_have_labels() {
        assert_eq!([-1.0, 0.0, 100.5, f64::NAN].map(Label::of), [None; 4]);
        let labels = [Label::Low, Label::Medium, Label::Medium, Label::High].map(Some);
        assert_eq!([20.0, 20.5, 65.0, 100.0].map(Label::of), labels);
    }
}
