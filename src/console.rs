//! Standard output and error, which may be a full disk or a terminal that has hung up.

use std::{
    fmt::Display,
    io::{ErrorKind, Write},
    sync::atomic::{AtomicBool, Ordering},
};

use crate::exit::Exit;

static LOST: AtomicBool = AtomicBool::new(false);

/// As `println!`, but it never panics, and shows colours only to a terminal.
#[macro_export]
macro_rules! say {
    ($($words:tt)*) => { $crate::console::print(format_args!("{}\n", format_args!($($words)*))) };
}

pub fn print(text: impl Display) {
    let mut stdout = anstream::stdout();
    // A reader that has left, as `head` does, wants no more.
    if let Err(error) = write!(stdout, "{text}").and_then(|()| stdout.flush())
        && error.kind() != ErrorKind::BrokenPipe
        && !LOST.swap(true, Ordering::Relaxed)
    {
        complain(format_args!("cannot write to standard output: {error}"));
    }
}

pub fn complain(text: impl Display) {
    _ = writeln!(anstream::stderr(), "error: {text}");
}

/// A command whose output was lost has not done its job.
pub fn conclude(exit: Exit) -> Exit {
    if exit == Exit::Success && LOST.load(Ordering::Relaxed) { Exit::CouldNotTest } else { exit }
}
