//! Tells whether a new version of a BSN is worse than a trusted one.

pub mod known;
pub mod learning;
