//! The one runner: it plays a session, judges it, and keeps what it finds.

mod assembly;
mod embedded;
mod ending;
pub mod finding;
mod folder;
pub mod packed;
mod program;
mod recorder;
mod summary;
pub mod tables;
pub mod timeline;
pub mod writer;

pub use assembly::{adapter, bsn, judge, model, patient};
pub use embedded::{Embedded, Stage};
pub use ending::Ending;
pub use folder::{Folder, OutFile};
pub use program::Program;
pub use recorder::{Notes, Outputs, Recorder, Results};
pub use summary::{Summary, Verdict};
pub use writer::{Beginning, Writer};
