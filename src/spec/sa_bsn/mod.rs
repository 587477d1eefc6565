//! The scales of the SA-BSN, and the oracles that rate its cases.

mod oracle;
mod ranges;
mod risk;
mod rubric;
mod settings;
mod vital;

pub use crate::core::Range;
pub use oracle::Oracles;
pub use ranges::{Ranges, State};
pub use risk::{Label, Labels, Level, correct_risk, risk_in};
pub use rubric::{Rubric, Situation};
pub use settings::{NEAR, Settings};
pub use vital::{Follows, Noise, Vital, Vitals, Wire, enabled};
