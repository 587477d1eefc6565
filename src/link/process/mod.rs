//! Starts the user's BSN, or another session, so that neither outlives this process.
//!
//! Both are this executable again, which learns its role from the name that it is started under.

mod keeper;

use std::{
    env,
    ffi::OsStr,
    fs::File,
    io::Read,
    net::Shutdown,
    os::{
        fd::OwnedFd,
        unix::{
            net::UnixStream,
            process::{CommandExt, ExitStatusExt},
        },
    },
    process::{self, Child, Command, ExitCode, ExitStatus},
};

use anyhow::{Context, Result, bail};
use rustix::process::{Pid, Signal, getppid, set_parent_process_death_signal};

use crate::exit::{CouldNotTest, Exit};

/// Unlike the path of its file, this outlasts a build that replaces the file.
const THIS_PROGRAM: &str = "/proc/self/exe";
const KEEPER: &str = "bsn-keeper";
/// The parent's process id follows.
const DEPENDENT: &str = "adapta-under-";

/// Call this first. It returns an exit code if the role leaves nothing else to do.
pub fn take_role() -> Option<ExitCode> {
    let mut words = env::args_os();
    let name = words.next()?.into_string().ok()?;
    if name == KEEPER {
        keeper::keep(&words.next()?);
        return Some(ExitCode::SUCCESS);
    }
    let parent = Pid::from_raw(name.strip_prefix(DEPENDENT)?.parse().ok()?);
    _ = set_parent_process_death_signal(Some(Signal::TERM));
    (getppid() != parent).then_some(Exit::CouldNotTest.into())
}

/// An `adapta` that gets SIGTERM when the thread that spawned it ends, however that ends.
pub fn dependent() -> Command {
    let mut adapta = Command::new(THIS_PROGRAM);
    adapta.arg0(format!("{DEPENDENT}{}", process::id()));
    adapta
}

/// The processes of a command, if there was one. They end when this is dropped, or when this
/// process is killed.
#[derive(Default)]
pub struct Started(Option<Keeper>);

struct Keeper {
    process: Child,
    line: UnixStream,
    failure: Option<ExitStatus>,
}

impl Started {
    pub const LOG: &str = "bsn.log";

    /// `about` are variables that tell the command which session it is for.
    pub fn spawn(command: &str, about: [(&str, &OsStr); 2], log: File) -> Result<Self> {
        let (ours, theirs) = UnixStream::pair()?;
        ours.set_nonblocking(true)?;
        // Under this path it is called `exe`, so killing every `adapta` spares it. In a group of
        // its own it does not get the user's Ctrl-C before the results are in.
        let mut keeper = Command::new(THIS_PROGRAM);
        keeper.arg0(KEEPER).arg(command).envs(about).process_group(0);
        keeper.stdin(OwnedFd::from(theirs)).stderr(log.try_clone()?).stdout(log);
        let process = keeper.spawn().context(CouldNotTest("cannot start the BSN".into()))?;
        Ok(Self(Some(Keeper { process, line: ours, failure: None })))
    }

    /// How the command ended, if it has failed. All that it started is then being stopped.
    pub fn failure(&mut self) -> Option<ExitStatus> {
        let Keeper { line, failure, .. } = self.0.as_mut()?;
        let mut status = [0; 4];
        if failure.is_none() && line.read_exact(&mut status).is_ok() {
            *failure = Some(ExitStatus::from_raw(i32::from_ne_bytes(status)));
        }
        *failure
    }

    /// A command may start the BSN in the background and return, but it may not fail.
    pub fn check(&mut self) -> Result<()> {
        match self.failure() {
            Some(status) => bail!("the BSN's command ended with {status}; see {}", Self::LOG),
            None => Ok(()),
        }
    }

    /// All processes that the command has started, and that still run.
    pub fn processes(&self) -> Vec<Pid> {
        self.0.iter().flat_map(|it| keeper::descendants(Pid::from_child(&it.process))).collect()
    }
}

impl Drop for Keeper {
    fn drop(&mut self) {
        _ = self.line.shutdown(Shutdown::Both);
        _ = self.process.wait();
    }
}
