//! What a command leaves behind: its folder, its pages, and its summary in the terminal.

mod comparison;
mod fault_tree;
mod findings;
mod folder;
mod junit;
pub mod learned;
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
pub use mutants::mutants;
pub use overview::Overview;
pub use page::{GENERATOR, model_page};
pub use recorder::{Outputs, Recorder};
pub use replays::replays;
pub use study::{write_sessions, write_study};
pub use summary::{Summary, Verdict};
pub use terminal::describe_learning;
