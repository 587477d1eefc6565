//! Adaptive, field-based testing of Body Sensor Networks.
//!
//! A session is a stimulus, a target and judges, joined by one stream of observations.
//! docs/architecture.md says what each module is for.

// With no link built in, what the links share has no user.
#![cfg_attr(not(any(feature = "ros1", feature = "ros2")), allow(dead_code))]

pub mod adapt;
pub mod bsn;
pub mod cli;
pub mod domain;
pub mod exit;
pub mod field;
pub mod finding;
pub mod interrupt;
pub mod judge;
pub mod learning;
pub mod link;
pub mod mape;
pub mod mutants;
pub mod patient;
pub mod recording;
pub mod report;
pub mod session;
pub mod study;
pub mod suite;
pub mod text;
pub mod wire;
