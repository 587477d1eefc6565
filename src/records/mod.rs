//! From ICU records to a model of patients.

mod counts;
mod export;
pub mod launch;
mod learn;
mod model;
mod parse;
mod source;
mod stay;
mod units;

pub use counts::Counts;
pub use export::Mapping;
pub use learn::{Omissions, Rules, learn, stays};
pub use model::{BINS, Chain, Histogram, Matrix, Model, ProfileModel, VitalModel};
pub use source::Records;
pub use stay::{Body, LeftOut, Sample, Stay};
