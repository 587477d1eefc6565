//! Plays a session in a process of its own, because a ROS session changes the environment and
//! can run only once.

use std::{
    env, fs,
    path::Path,
    process::{Command, Stdio},
};

use anyhow::{Result, ensure};

use crate::{
    exit::{CouldNotTest, Exit},
    report::Side,
    session::Layers,
};

/// `start` applies only to a live target.
pub fn play(layers: &Layers, start: Option<&String>, out: &Path) -> Result<Side> {
    let config = tempfile::NamedTempFile::new()?;
    fs::write(&config, layers.to_yaml())?;
    let start = start.filter(|_| !layers.session().target.is_simulated());
    let mut run = Command::new(env::current_exe()?);
    run.arg("run").arg("--config").arg(config.path()).arg("--out").arg(out).stdout(Stdio::null());
    run.args(layers.session().mape.program.iter().flat_map(|command| ["--program", command]));
    let status = run.args(start.into_iter().flat_map(|command| ["--start", command])).status()?;
    ensure!(
        status.code() != Some(Exit::BadInput as i32),
        "the session in {} could not start",
        out.display()
    );
    let unfinished = CouldNotTest(format!("the session in {} did not finish", out.display()));
    ensure!(out.join("summary.json").exists(), unfinished);
    Side::read(out)
}
