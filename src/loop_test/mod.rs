//! Tests of adaptation loops: one way, in the loop, at the boundary of what faults allow, and
//! against real traces.

pub mod all_ways;
pub mod boundary;
pub mod dcca;
pub mod hazards;
pub mod in_the_loop;
pub mod mutants;
pub mod one_way;
pub mod settings;
mod tester;
pub mod validation;
