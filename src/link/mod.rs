//! Drivers that join the core to a live BSN.

pub mod codec;
pub mod ledger;
pub mod merge;
#[cfg(feature = "ros2")]
pub mod ros2;
pub mod wall;
