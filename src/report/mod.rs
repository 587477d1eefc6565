//! What a session leaves behind: its folder, and its summary in the terminal.

mod folder;
mod recorder;
mod summary;
mod tables;
mod terminal;

pub use folder::{Folder, write_whole};
pub use recorder::{Ending, Recorder};
pub use summary::{Summary, Verdict};
pub use terminal::describe_learning;
