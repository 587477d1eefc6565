//! The parent of the user's BSN. Its standard input is a socket to the tester, which the kernel
//! closes even if the tester is killed. The keeper then stops all that the command started.

use std::{
    collections::HashSet,
    ffi::OsStr,
    fs,
    io::{self, Read, Write},
    os::{
        fd::AsFd,
        unix::{
            net::UnixStream,
            process::{CommandExt, ExitStatusExt},
        },
    },
    process::{Command, ExitStatus, Stdio},
    thread,
    time::{Duration, Instant},
};

use rustix::process::{Pid, Signal, WaitOptions, getpid, kill_process, set_child_subreaper, wait};

use crate::{console, interrupt};

const LOOK_EVERY: Duration = Duration::from_millis(20);
/// How long each signal is given.
const GRACE: Duration = Duration::from_secs(3);
/// The exit code 127, as a shell gives for a program that it cannot start.
const NOT_STARTED: i32 = 127 << 8;

pub fn keep(command: &OsStr) {
    let Ok(tester) = io::stdin().as_fd().try_clone_to_owned() else { return };
    let mut tester = UnixStream::from(tester);
    let failure = watch(command, &mut tester).unwrap_or_else(|error| {
        console::complain(format_args!("cannot start the BSN: {error}"));
        Some(ExitStatus::from_raw(NOT_STARTED))
    });
    if let Some(status) = failure {
        _ = tester.write_all(&status.into_raw().to_ne_bytes());
    }
    stop_all();
}

/// Returns when the tester has left, or with the status of a command that has failed.
fn watch(command: &OsStr, tester: &mut UnixStream) -> io::Result<Option<ExitStatus>> {
    interrupt::catch()?;
    // Orphans, such as daemons, now become our children.
    set_child_subreaper(Some(getpid()))?;
    tester.set_read_timeout(Some(LOOK_EVERY))?;
    let mut shell = Command::new("sh");
    let shell = shell.arg("-c").arg(command).stdin(Stdio::null()).process_group(0).spawn()?;
    while tester.read(&mut [0]).is_err() && !interrupt::requested() {
        let failed = ended().find(|(id, it)| *id == Pid::from_child(&shell) && !it.success());
        if let Some((_, status)) = failed {
            return Ok(Some(status));
        }
    }
    Ok(None)
}

/// Reaps the children that have ended.
fn ended() -> impl Iterator<Item = (Pid, ExitStatus)> {
    std::iter::from_fn(|| wait(WaitOptions::NOHANG).ok()?)
        .map(|(id, status)| (id, ExitStatus::from_raw(status.as_raw())))
}

fn stop_all() {
    for signal in [Signal::INT, Signal::TERM, Signal::KILL] {
        let (since, mut told) = (Instant::now(), HashSet::new());
        while since.elapsed() < GRACE {
            ended().for_each(drop);
            let family = descendants(getpid());
            if family.is_empty() {
                return;
            }
            for id in family.into_iter().filter(|&id| told.insert(id)) {
                _ = kill_process(id, signal);
            }
            thread::sleep(LOOK_EVERY);
        }
    }
}

/// A process group would not do: roslaunch gives each node a session of its own.
pub fn descendants(of: Pid) -> Vec<Pid> {
    let pid = |text: &str| Pid::from_raw(text.parse().ok()?);
    let with_parent = |entry: fs::DirEntry| {
        let id = pid(entry.file_name().to_str()?)?;
        let stat = fs::read(entry.path().join("stat")).ok()?;
        let stat = String::from_utf8_lossy(&stat);
        Some((id, pid(stat.rsplit_once(')')?.1.split_whitespace().nth(1)?)?))
    };
    let all: Vec<_> =
        fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(with_parent).collect();
    let (mut family, mut parents) = (Vec::new(), vec![of]);
    while let Some(parent) = parents.pop() {
        let children = all.iter().filter(|&&(_, of)| of == parent).map(|&(id, _)| id);
        family.extend(children.clone());
        parents.extend(children);
    }
    family
}
