//! Starts the user's BSN, and stops all of it afterwards.

use std::{
    collections::HashSet,
    ffi::OsStr,
    fs::{self, File},
    os::unix::process::CommandExt,
    process::{self, Child, Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};

/// The processes of a command, if there was one. They end when this is dropped.
#[derive(Default)]
pub struct Started(Option<Child>);

impl Started {
    pub const LOG: &str = "bsn.log";

    /// `about` are variables that tell the command which session it is for.
    pub fn spawn(command: &str, about: [(&str, &OsStr); 2], log: File) -> Result<Self> {
        let mut shell = Command::new("sh");
        // In a group of its own it does not get the user's Ctrl-C before the results are in.
        shell
            .args(["-c", command])
            .envs(about)
            .process_group(0)
            .stdin(Stdio::null())
            .stderr(log.try_clone()?)
            .stdout(log);
        // SAFETY: the call takes no pointers. Orphans, such as daemons, now become our children.
        unsafe { libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1) };
        Ok(Self(Some(shell.spawn().context("cannot start the BSN")?)))
    }

    /// A command may start the BSN in the background and return, but it may not fail.
    pub fn check(&mut self) -> Result<()> {
        if let Some(status) = self.0.as_mut().map(Child::try_wait).transpose()?.flatten() {
            ensure!(status.success(), "the BSN's command ended with {status}; see {}", Self::LOG);
        }
        Ok(())
    }
}

impl Drop for Started {
    fn drop(&mut self) {
        if self.0.is_none() {
            return;
        }
        for (signal, grace) in [(libc::SIGINT, 3), (libc::SIGTERM, 3), (libc::SIGKILL, 3)] {
            let (since, mut told) = (Instant::now(), HashSet::new());
            while since.elapsed() < Duration::from_secs(grace) {
                // SAFETY: a null status is allowed, and every child of this process is the BSN's.
                while unsafe { libc::waitpid(-1, std::ptr::null_mut(), libc::WNOHANG) } > 0 {}
                let family = descendants();
                if family.is_empty() {
                    return;
                }
                for id in family.into_iter().filter(|&id| told.insert(id)) {
                    // SAFETY: the call takes no pointers.
                    unsafe { libc::kill(id, signal) };
                }
                thread::sleep(Duration::from_millis(20));
            }
        }
    }
}

/// A process group would not do: roslaunch gives each node a session of its own.
fn descendants() -> Vec<i32> {
    let with_parent = |entry: fs::DirEntry| {
        let id: i32 = entry.file_name().to_str()?.parse().ok()?;
        let stat = fs::read_to_string(entry.path().join("stat")).ok()?;
        Some((id, stat.rsplit_once(')')?.1.split_whitespace().nth(1)?.parse::<i32>().ok()?))
    };
    let all: Vec<_> =
        fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(with_parent).collect();
    let (mut family, mut parents) = (Vec::new(), vec![process::id() as i32]);
    while let Some(parent) = parents.pop() {
        let children = all.iter().filter(|&&(_, of)| of == parent).map(|&(id, _)| id);
        family.extend(children.clone());
        parents.extend(children);
    }
    family
}
