//! What a BSN is fed: patients, and suites of values to hold one after another.

pub mod patient;
pub mod search;
pub mod suite;
mod tour;
