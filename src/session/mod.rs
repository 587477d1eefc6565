//! A test session: one document that describes it, and the runner that plays it in this process.

mod document;
mod embedded;
mod ending;
mod interface;
mod layers;
mod limits;
mod loop_settings;
mod program;
mod target;

pub use document::{Session, SuiteSettings};
pub use embedded::{Embedded, Stage};
pub use ending::Ending;
pub use interface::{EventMessage, Link, OutcomeMessage, ReadingMessage};
pub use layers::{Layers, merge, remove_nulls, respell};
pub use loop_settings::{Faults, Fragment, LoopSettings, OneWay, Whose};
pub use program::Program;
pub use target::{Attach, Target};
