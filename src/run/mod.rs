//! The one runner: it plays a session, judges it, and keeps what it finds.

mod assembly;
mod dialogue;
mod embedded;
mod ending;
pub mod finding;
mod folder;
mod oracle_program;
pub mod packed;
mod play;
mod program;
mod recorder;
mod stimuli;
mod summary;
pub mod tables;
pub mod timeline;
mod verdict;
mod ward;
pub mod writer;

pub use assembly::{adapter, bsn, judge, model, patient, versions};
pub use embedded::{Embedded, Stage};
pub use ending::Ending;
pub use folder::{Folder, OutFile, VERSION, command_line};
pub use play::{Simulation, judged};
pub use program::Program;
pub use recorder::{Notes, Outputs, Recorder, Results};
pub use stimuli::{Approach, Stimuli};
pub use summary::Summary;
pub use verdict::{Standing, Status, Verdict};
pub use ward::Ward;
pub use writer::{Beginning, Writer};
