//! From ICU records to a model of patients.

mod learn;
mod model;
mod source;
mod stay;

pub use learn::{Learned, learn};
pub use model::{Chain, Matrix, Model, ProfileModel};
pub use source::Records;
pub use stay::{Body, LeftOut, Sample, Stay};
