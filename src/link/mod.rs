//! Drivers that join the core to a live BSN, or to a recorded one.

pub mod again;
pub mod child;
pub mod claim;
pub mod draft;
pub mod idle;
mod pause;
pub mod process;
pub mod recording;
#[cfg(feature = "ros1")]
pub mod ros1;
#[cfg(feature = "ros2")]
pub mod ros2;
mod wall;
pub mod wire;
pub mod witness;
