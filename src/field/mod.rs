//! From ICU records to a model of patients.

mod counts;
mod learn;
mod model;
mod parse;
mod source;
mod stay;

pub use counts::Counts;
pub use learn::{Omissions, Rules, learn, stays};
pub use model::{BINS, Chain, Histogram, Matrix, Model, ProfileModel, VitalModel};
pub use source::Records;
pub use stay::{Body, LeftOut, Sample, Stay};
