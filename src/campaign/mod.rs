//! Jobs of many sessions: the study, the mutation score, and the comparison of suites.

pub mod mutants;
pub mod study;
pub mod suites;
