//! The one document that describes a session, and the layers that it is made of.

mod document;
mod interface;
mod known;
mod layers;
mod limits;
mod loop_settings;
mod options;
mod spec;
mod suite;
mod target;

pub use document::Session;
pub use interface::{EventMessage, Link, NumberField, OutcomeMessage, ReadingMessage};
pub use known::{Accepted, CountedIn, Entry, Known, When, digest};
pub use layers::{Layers, merge, remove_nulls, respell};
pub use loop_settings::{Faults, Fragment, LoopSettings, OneWay, Whose};
pub use options::Options;
pub use target::{Attach, Target};
