//! Tests of adaptation loops: one way, in the loop, at the boundary of what faults allow, and
//! against real traces.

pub mod boundary;
pub mod dcca;
pub mod hazards;
pub mod in_the_loop;
pub mod mutants;
pub mod one_way;
mod tester;
pub mod validation;
