//! How a command ends.

use std::{fmt, process::ExitCode};

/// The exit codes, which scripts may rely on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    /// The BSN passed, or a command that gives no verdict did its job.
    Success = 0,
    BsnFailed = 1,
    BadInput = 2,
    CouldNotTest = 3,
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}

impl From<&anyhow::Error> for Exit {
    fn from(error: &anyhow::Error) -> Self {
        if error.is::<CouldNotTest>() { Self::CouldNotTest } else { Self::BadInput }
    }
}

/// An error, or the context of one, that is not the fault of the user's input.
#[derive(Debug)]
pub struct CouldNotTest(pub String);

impl fmt::Display for CouldNotTest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for CouldNotTest {}
