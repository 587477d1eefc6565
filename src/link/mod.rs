//! Drivers that join the core to a live BSN.

pub mod claim;
pub mod process;
#[cfg(feature = "ros1")]
pub mod ros1;
#[cfg(feature = "ros2")]
pub mod ros2;
mod wall;
