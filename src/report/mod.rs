//! What a command leaves behind: its folder, its pages, and its summary in the terminal.

mod comparison;
mod findings;
mod folder;
mod grid;
mod junit;
pub mod learned;
mod learning;
pub mod loops;
mod mutants;
mod overview;
mod page;
mod recorder;
mod replays;
mod study;
pub mod suites;
mod summary;
mod tables;
mod terminal;
mod timeline;

pub use comparison::{Side, write_comparison};
pub use findings::write_findings;
pub use folder::{Folder, OutFile};
use grid::Grid;
pub use learning::describe_learning;
pub use mutants::mutants;
pub use overview::Overview;
pub use page::{GENERATOR, model_page};
pub use recorder::{Outputs, Recorder};
pub use replays::replays;
pub use study::{write_sessions, write_study};
pub use summary::{Summary, Verdict};
