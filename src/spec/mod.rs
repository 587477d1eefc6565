//! What a BSN has to do.

mod binding;
pub mod sa_bsn;

pub use binding::Binding;
