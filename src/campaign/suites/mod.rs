//! Measures what suites cover, and searches for suites that cover more.

pub mod black_hole;
pub mod contest;
pub mod coverage;
