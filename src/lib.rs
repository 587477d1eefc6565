//! Adaptive, field-based testing of Body Sensor Networks.
//!
//! A session is a stimulus, a target and judges, joined by one stream of observations.
//! docs/architecture.md says what each module is for.

// With no link built in, what the links share has no user.
#![cfg_attr(not(any(feature = "ros1", feature = "ros2")), allow(dead_code))]

pub mod adapt;
pub mod campaign;
pub mod cli;
pub mod config;
pub mod console;
pub mod core;
pub mod exit;
pub mod interrupt;
pub mod judge;
pub mod link;
pub mod loop_test;
pub mod records;
pub mod regression;
pub mod report;
pub mod run;
pub mod sim;
pub mod spec;
pub mod stimulus;
pub mod text;
