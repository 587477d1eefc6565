use serde::{Deserialize, Serialize};
use strum::Display;

use super::{Part, RuntimeModel, Step};

/// A fault in one stage of a BSN's adaptation loop: it gets one field of the model wrong.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Flaw {
    pub stage: Step,
    pub access: Access,
    pub field: Field,
    pub change: Edit,
    #[serde(default)]
    pub by: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Access {
    Reads,
    Writes,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Field {
    SetPoint,
    Band,
    Period,
    Gain,
    SystemReliability,
    Replan,
    On,
    Reliability,
    HubReliability,
    Excluded,
    Planned,
    Target,
    MinRate,
    MaxRate,
    Command,
    HubCommand,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Edit {
    Times,
    Plus,
    /// True is 1, and false 0.
    As,
    Missing,
    /// Each part gets the value of the next.
    Shifted,
}

impl Flaw {
    pub fn corrupt(self, values: &mut [f64]) {
        for value in values.iter_mut() {
            match self.change {
                Edit::Times => *value *= self.by,
                Edit::Plus => *value += self.by,
                Edit::As => *value = self.by,
                Edit::Missing => *value = f64::NAN,
                Edit::Shifted => {}
            }
        }
        values.rotate_left(usize::from(self.change == Edit::Shifted));
    }
}

/// A field of the model as a number, with NaN for none.
pub trait Slot {
    fn get(&self) -> f64;
    fn set(&mut self, number: f64);
}

macro_rules! slot {
    ($type:ty, $get:expr, $set:expr) => {
        impl Slot for $type {
            fn get(&self) -> f64 {
                $get(*self)
            }

            fn set(&mut self, number: f64) {
                *self = $set(number);
            }
        }
    };
}

slot!(f64, f64::from, |it: f64| if it.is_nan() { 0.0 } else { it });
slot!(u64, |it| it as f64, |it| it as u64);
slot!(bool, f64::from, |it| it > 0.0);
slot!(Option<f64>, |it: Self| it.unwrap_or(f64::NAN), |it: f64| (!it.is_nan()).then_some(it));
slot!(Option<bool>, |it: Self| it.map_or(f64::NAN, f64::from), |it: f64| (!it.is_nan())
    .then_some(it > 0.0));

impl Field {
    pub fn slots(self, model: &mut RuntimeModel) -> Vec<&mut dyn Slot> {
        let of_part: fn(&mut Part) -> &mut dyn Slot = match self {
            Self::SetPoint => return vec![&mut model.set_point],
            Self::Band => return vec![&mut model.band],
            Self::Period => return vec![&mut model.period],
            Self::Gain => return vec![&mut model.gain],
            Self::SystemReliability => return vec![&mut model.reliability],
            Self::Replan => return vec![&mut model.replan],
            Self::HubReliability => return vec![&mut model.hub.reliability],
            Self::HubCommand => return vec![&mut model.hub.command],
            Self::On => |part| &mut part.on,
            Self::Reliability => |part| &mut part.reliability,
            Self::Excluded => |part| &mut part.excluded,
            Self::Planned => |part| &mut part.planned,
            Self::Target => |part| &mut part.target,
            Self::MinRate => |part| &mut part.min_rate,
            Self::MaxRate => |part| &mut part.max_rate,
            Self::Command => |part| &mut part.command,
        };
        model.parts_mut().map(of_part).collect()
    }
}
