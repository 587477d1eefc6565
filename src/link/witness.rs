//! What a live session is played for: its results, or only its judge.

use anyhow::Result;

use crate::{
    core::{Observer, Time},
    judge::Watchdog,
    run::Recorder,
};

/// Takes a session's observations.
pub trait Witness: Observer {
    fn watchdog(&self) -> &Watchdog;

    /// The wait for the hub is over.
    fn begin(&mut self) {}

    /// It is called now and then, and an error ends the session.
    fn flush(&mut self) -> Result<()> {
        Ok(())
    }

    /// When the session, which ends here, first failed a hub that the clock may have wronged.
    fn first_finding(&mut self, _end: Time) -> Option<Time> {
        None
    }
}

impl Witness for Recorder {
    fn watchdog(&self) -> &Watchdog {
        &self.judge.watchdog
    }

    fn begin(&mut self) {
        self.start_clock();
    }

    fn flush(&mut self) -> Result<()> {
        self.flush_now_and_then()
    }

    fn first_finding(&mut self, end: Time) -> Option<Time> {
        self.judge.close_requirements(end);
        let stall = self.judge.watchdog.stall().map(|it| it.from + it.length);
        self.judge.log.evidence.values().map(|it| it.first).chain(stall).min()
    }
}
