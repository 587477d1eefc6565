//! The words that all other modules share.

mod active_faults;
mod adaptation;
mod fault;
mod flaw;
mod observation;
mod profile;
mod random;
mod range;
mod runtime_model;
mod sensor_set;
pub mod statistics;
mod time;

pub use active_faults::ActiveFaults;
pub use adaptation::{Adaptation, Change, Object, OnUnknown, OracleKind, Setup, Trigger};
pub use fault::{Fault, Schedule, Scheduled};
pub use flaw::{Access, Edit, Field, Flaw};
pub use observation::{
    Answer, Channel, Component, Input, InputSource, Insight, LoopEvent, Observation, Observer,
    Outcome,
};
pub use profile::{Admission, Profile, Profiles};
pub use random::{Generator, Seed};
pub use range::Range;
pub use runtime_model::{Part, RuntimeModel, Step};
pub use sensor_set::SensorSet;
pub use time::Time;
