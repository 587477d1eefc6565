//! Messages as they travel and are stored, with no transport.

pub mod binding;
pub mod codec;
pub mod cursor;
pub mod definition;
pub mod extract;
pub mod fields;
mod layout;
pub mod ledger;
pub mod loop_text;
pub mod merge;
mod place;
pub mod schema;
