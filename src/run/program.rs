//! A user's program in place of the loop's analyse and plan stages: one JSON model a line.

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

use crate::{
    core::{Insight, RuntimeModel, Step, Time},
    exit::CouldNotTest,
    sim::sa_bsn::Probes,
    text,
};

const MAX_LINE: u64 = 1 << 20;

pub struct Program {
    child: Child,
    /// Unlike a pipe, a socket can time out.
    channel: BufReader<UnixStream>,
    timeout: Time,
    insight: Insight,
    /// After the first, the program is asked nothing more.
    error: Option<String>,
}

#[derive(Serialize)]
struct Request<'a> {
    stage: &'static str,
    #[serde(flatten)]
    model: &'a RuntimeModel,
}

impl Program {
    pub fn start(command: &str, insight: Insight, timeout: Time) -> Result<Self> {
        let (ours, theirs) = UnixStream::pair()?;
        ours.set_write_timeout(Some(timeout.into()))?;
        let mut shell = Command::new("sh");
        shell.args(["-c", command]).process_group(0).stdin(OwnedFd::from(theirs.try_clone()?));
        let child =
            shell.stdout(OwnedFd::from(theirs)).spawn().context("cannot start the program")?;
        Ok(Self { child, channel: BufReader::new(ours), timeout, insight, error: None })
    }

    pub fn check(&self) -> Result<()> {
        self.error.as_ref().map_or(Ok(()), |error| Err(CouldNotTest(error.clone()).into()))
    }

    fn ask(&mut self, stage: &'static str, model: &mut RuntimeModel) -> Result<()> {
        let mut request = serde_json::to_vec(&Request { stage, model })?;
        request.push(b'\n');
        let line = self.exchange(&request).map_err(|_| self.absence())?;
        ensure!(line.ends_with(b"\n"), "printed a line longer than the limit of 1 MiB");
        let parse = || {
            let mut answer: serde_json::Map<_, _> = serde_json::from_slice(&line)?;
            answer.shift_remove("stage");
            text::typed::<RuntimeModel>(serde_json::Value::from(answer))
        };
        let start = || text::decode(&line).trim().chars().take(60).collect::<String>();
        let answer =
            parse().with_context(|| format!("printed {:?}, which is no model", start()))?;
        // It may write only what its stages do.
        if stage != "plan" {
            (model.reliability, model.replan) = (answer.reliability, answer.replan);
        }
        let sensors = model.sensors.keys().map(|name| {
            answer.sensors.get(name).with_context(|| format!("left out the sensor `{name}`"))
        });
        let parts: Vec<_> = sensors.chain([Ok(&answer.hub)]).collect::<Result<_>>()?;
        for (part, answer) in model.parts_mut().zip(parts) {
            part.excluded = if stage == "plan" { part.excluded } else { answer.excluded };
            part.planned = answer.planned.filter(|_| stage != "analyse");
        }
        Ok(())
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

impl Probes for Program {
    fn take_over(&mut self, step: Step, model: &mut RuntimeModel) -> bool {
        let stage = match (step, self.insight) {
            (Step::Monitor | Step::Execute, _) => return false,
            _ if self.error.is_some() => return true,
            (Step::Analyse, Insight::Grey) => "analyse",
            (Step::Plan, Insight::Grey) => "plan",
            (Step::Analyse, Insight::Black) => "analyse-plan",
            (Step::Plan, Insight::Black) => return true,
        };
        let error = self.ask(stage, model).err();
        self.error = error.map(|error| format!("asked to {stage}, the program {error:#}"));
        true
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        _ = kill_process_group(Pid::from_child(&self.child), Signal::KILL);
        _ = self.child.wait();
    }
}
