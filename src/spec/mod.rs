//! What a BSN has to do.

pub mod sa_bsn;
