//! From ICU records to a model of patients.

mod counts;
mod export;
mod intake;
pub mod launch;
mod learn;
mod model;
mod omissions;
mod parse;
mod source;
mod stay;
mod units;

use std::sync::{Mutex, MutexGuard};

use anyhow::{Context, Result};
pub use counts::Counts;
pub use export::{MAPPINGS, Mapping};
pub use intake::Sink;
pub use learn::{Rules, learn, stays};
pub use model::{BINS, Chain, Histogram, Matrix, Model, ProfileModel, VitalModel};
pub use omissions::{LeftOut, Listing, Omissions};
pub use source::Records;
pub use stay::{Body, Sample, Stay};

fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().expect("no thread panics while it reads records")
}

/// It has no name, so it is gone however the process ends.
fn temporary_file() -> Result<std::fs::File> {
    tempfile::tempfile().with_context(no_room)
}

fn no_room() -> String {
    let folder = std::env::temp_dir();
    format!("cannot write a temporary file in {}; TMPDIR names another folder", folder.display())
}
