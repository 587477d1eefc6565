//! The scales of the SA-BSN, and the oracles that rate its cases.

mod oracle;
mod ranges;
mod risk;
mod rubric;
mod vital;

pub use oracle::Oracles;
pub use ranges::{Range, Ranges, State};
pub use risk::{Label, Labels, Level};
pub use rubric::{Rubric, Situation};
pub use vital::{Noise, Vital, Vitals, Wire, enabled};
