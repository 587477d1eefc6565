//! The BSNs that adapta can simulate.

pub mod sa_bsn;
