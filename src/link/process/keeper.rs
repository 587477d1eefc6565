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

use crate::interrupt;

const LOOK_EVERY: Duration = Duration::from_millis(20);
/// How long each signal is given.
const GRACE: Duration = Duration::from_secs(3);

pub fn keep(command: &OsStr) {
    let Ok(tester) = io::stdin().as_fd().try_clone_to_owned() else { return };
    let mut tester = UnixStream::from(tester);
    if let Err(failure) = watch(command, &mut tester) {
        _ = tester.write_all(failure.to_string().as_bytes());
    }
    stop_all();
}

/// Returns when the tester has left, and fails if the command does.
fn watch(command: &OsStr, tester: &mut UnixStream) -> io::Result<()> {
    interrupt::catch()?;
    // Orphans, such as daemons, now become our children.
    set_child_subreaper(Some(getpid()))?;
    tester.set_read_timeout(Some(LOOK_EVERY))?;
    let mut shell = Command::new("sh");
    let shell = shell.arg("-c").arg(command).stdin(Stdio::null()).process_group(0).spawn();
    let shell = shell.map_err(|error| io::Error::other(format!("did not start: {error}")))?;
    while tester.read(&mut [0]).is_err() && !interrupt::requested() {
        if let Some((_, status)) =
            ended().find(|(id, status)| *id == Pid::from_child(&shell) && !status.success())
        {
            return Err(io::Error::other(format!("ended with {status}")));
        }
    }
    Ok(())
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
            let family = descendants();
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
fn descendants() -> Vec<Pid> {
    let pid = |text: &str| Pid::from_raw(text.parse().ok()?);
    let with_parent = |entry: fs::DirEntry| {
        let id = pid(entry.file_name().to_str()?)?;
        let stat = fs::read(entry.path().join("stat")).ok()?;
        let stat = String::from_utf8_lossy(&stat);
        Some((id, pid(stat.rsplit_once(')')?.1.split_whitespace().nth(1)?)?))
    };
    let all: Vec<_> =
        fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(with_parent).collect();
    let (mut family, mut parents) = (Vec::new(), vec![getpid()]);
    while let Some(parent) = parents.pop() {
        let children = all.iter().filter(|&&(_, of)| of == parent).map(|&(id, _)| id);
        family.extend(children.clone());
        parents.extend(children);
    }
    family
}
