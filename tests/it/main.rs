//! All tests that use adapta from outside, in one executable so that they link once.

mod adapting;
mod browser;
mod checking;
mod ending;
mod enduring;
mod exporting;
mod fidelity;
mod finding;
mod fixture;
mod golden;
mod judging;
mod launching;
mod learning;
mod looping;
mod manual;
mod patients;
mod predicting;
mod reporting;
mod ros1;
mod ros2;
mod running;
mod sharding;
mod simulator;
mod studying;
mod suites;
