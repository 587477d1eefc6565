use indexmap::IndexMap;
use serde::Deserialize;

use super::Property;
use crate::{
    core::{Component, Time},
    spec::sa_bsn::Range,
};

/// What a BSN's adaptation loop has to do. config/defaults.yaml explains each.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Corridor {
    pub reliability: Range,
    pub sensor_rate: Range,
    pub hub_rate: Range,
    pub battery: Range,
    pub unwatched: usize,
    pub window: Time,
    pub period: u64,
    pub gain: f64,
    pub dead_band: f64,
    pub lag: Time,
}

pub type Properties = IndexMap<String, Property>;

/// Numbers travel with six decimals.
pub const ROUNDING: f64 = 2e-5;

impl Corridor {
    pub fn rates(&self, component: Component) -> Range {
        if component == Component::Hub { self.hub_rate } else { self.sensor_rate }
    }

    /// Whether no reliability from the first to the second is in the band.
    pub fn is_broken(&self, (least, most): (f64, f64)) -> bool {
        most < self.reliability.min - ROUNDING || least > self.reliability.max + ROUNDING
    }

    /// Whether each of them is.
    pub fn is_kept(&self, (least, most): (f64, f64)) -> bool {
        least > self.reliability.min + ROUNDING && most < self.reliability.max - ROUNDING
    }
}
