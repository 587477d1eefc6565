//! Tells whether a new version of a BSN is worse than a trusted one.

pub mod control;
pub mod earlier;
pub mod known;
pub mod learning;
pub mod update;
