//! Plays a session in a process of its own, because a ROS session changes the environment and
//! can run only once.

use std::{
    fs,
    path::Path,
    process::{Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use rustix::process::{Pid, Signal, kill_process};

use super::process;
use crate::{
    config::Layers,
    exit::{CouldNotTest, Exit},
    interrupt,
    run::{Folder, Verdict},
    text,
};
use serde::Deserialize;

/// How often it is looked at: less often as it goes on.
const SOON: Duration = Duration::from_millis(2);
const SELDOM: Duration = Duration::from_millis(100);

/// How the session went.
#[derive(Deserialize)]
pub struct Conclusion {
    pub verdict: Verdict,
    pub reason: String,
    findings: Vec<serde_json::Value>,
}

impl Conclusion {
    /// When the first of its findings first showed, in seconds.
    pub fn first_finding(&self) -> Option<f64> {
        self.findings.first()?["first_seconds"].as_f64()
    }
}

/// `start` applies only to a live target.
pub fn play(layers: &Layers, start: Option<&String>, out: &Path) -> Result<Conclusion> {
    let mut run = process::dependent();
    run.arg("run");
    play_with(run, layers, start, out)
}

/// The same, in a ROS domain that no other session has, and with no finding shrunk.
pub fn play_apart(layers: &Layers, start: Option<&String>, out: &Path) -> Result<Conclusion> {
    let mut run = process::dependent();
    run.env_remove("ROS_DOMAIN_ID").args(["run", "--no-shrink"]);
    play_with(run, layers, start, out)
}

fn play_with(
    mut run: Command,
    layers: &Layers,
    start: Option<&String>,
    out: &Path,
) -> Result<Conclusion> {
    let config = tempfile::NamedTempFile::new()?;
    fs::write(&config, layers.to_yaml())?;
    let start = start.filter(|_| !layers.session().target.is_simulated());
    run.arg("--config").arg(config.path()).arg("--out").arg(out).stdout(Stdio::null());
    run.args(layers.session().mape.program.iter().flat_map(|command| ["--program", command]));
    run.args(start.into_iter().flat_map(|command| ["--start", command]));
    let (mut child, since) = (run.spawn()?, Instant::now());
    while child.try_wait()?.is_none() && !interrupt::requested() {
        thread::sleep((since.elapsed() / 32).clamp(SOON, SELDOM));
    }
    if child.try_wait()?.is_none() {
        kill_process(Pid::from_child(&child), Signal::TERM)?;
    }
    ensure!(
        child.wait()?.code() != Some(Exit::BadInput as i32),
        "the session in {} could not start",
        out.display()
    );
    let unfinished = CouldNotTest(format!("the session in {} did not finish", out.display()));
    ensure!(out.join(Folder::SUMMARY).exists(), unfinished);
    Ok(serde_json::from_str(&text::read(&out.join(Folder::SUMMARY))?)?)
}
