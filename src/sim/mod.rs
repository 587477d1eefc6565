//! What adapta can simulate: a reference hub and plain sensors for any spec, and the SA-BSN.

mod delayed;
mod distortion;
mod reference;
pub mod sa_bsn;
mod sensors;

use self::delayed::Delayed;
pub use self::{distortion::Distortion, reference::ReferenceHub, sensors::Sensors};
