//! Talks with a user's program: a line of JSON each way.

use std::{
    io::{BufRead, BufReader, Read, Write},
    os::{
        fd::OwnedFd,
        unix::{net::UnixStream, process::CommandExt},
    },
    process::{Child, Command},
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, anyhow, ensure};
use rustix::process::{Pid, Signal, kill_process_group};
use serde::Serialize;

use crate::core::Time;

const MAX_LINE: u64 = 1 << 20;

pub struct Dialogue {
    child: Child,
    /// Unlike a pipe, a socket can time out.
    channel: BufReader<UnixStream>,
    timeout: Time,
}

impl Dialogue {
    pub fn start(command: &str, timeout: Time) -> Result<Self> {
        let (ours, theirs) = UnixStream::pair()?;
        ours.set_write_timeout(Some(timeout.into()))?;
        let mut shell = Command::new("sh");
        shell.args(["-c", command]).process_group(0).stdin(OwnedFd::from(theirs.try_clone()?));
        let child =
            shell.stdout(OwnedFd::from(theirs)).spawn().context("cannot start the program")?;
        Ok(Self { child, channel: BufReader::new(ours), timeout })
    }

    /// An error goes on from "the program".
    pub fn ask(&mut self, request: &impl Serialize) -> Result<Vec<u8>> {
        let mut request = serde_json::to_vec(request)?;
        request.push(b'\n');
        let line = self.exchange(&request).map_err(|_| self.absence())?;
        ensure!(line.ends_with(b"\n"), "printed a line longer than the limit of 1 MiB");
        Ok(line)
    }

    fn exchange(&mut self, request: &[u8]) -> Result<Vec<u8>> {
        let deadline = Instant::now() + self.timeout.into();
        self.channel.get_mut().write_all(request)?;
        let mut line = Vec::new();
        // Piece by piece, so that a trickle cannot outlast the deadline.
        while !line.ends_with(b"\n") && (line.len() as u64) < MAX_LINE {
            self.channel
                .get_ref()
                .set_read_timeout(Some(deadline.saturating_duration_since(Instant::now())))?;
            let ready = self.channel.fill_buf()?.len() as u64;
            ensure!(self.channel.by_ref().take(ready).read_until(b'\n', &mut line)? > 0);
        }
        Ok(line)
    }

    /// Why no answer came.
    fn absence(&mut self) -> anyhow::Error {
        // It closes its output a moment before it has an exit status.
        thread::sleep(Duration::from_millis(100));
        match self.child.try_wait() {
            Ok(Some(status)) => anyhow!("ended with {status}"),
            _ => anyhow!("gave no whole line within {}; does it flush its output?", self.timeout),
        }
    }
}

impl Drop for Dialogue {
    fn drop(&mut self) {
        _ = kill_process_group(Pid::from_child(&self.child), Signal::KILL);
        _ = self.child.wait();
    }
}
