//! All tests that use adapta from outside, in one executable so that they link once.

mod adapting;
mod fixture;
mod golden;
mod judging;
mod learning;
mod ros2;
mod running;
mod simulator;
