use std::{
    path::{Path, PathBuf},
    time::Instant,
};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::run::Run;
use crate::{
    config::{Attach, Layers, Options, Target},
    core::Time,
    exit::{CouldNotTest, Exit},
    interrupt,
    link::child,
    regression::known,
    report::{self, Side},
    run::{Folder, Verdict, finding::Reproducer},
};

/// A live BSN has its own noise and pace, so a script is repeated for at least this long.
const LIVE_DURATION: Time = Time::from_secs(60);

/// Play findings again: exits 1 while one is still there
#[derive(clap::Args)]
#[command(after_help = "Examples:
  adapta replay out/findings/direction.yaml --target ros1
  adapta replay out/findings --target sim:fixed")]
pub struct Replay {
    /// Files from a findings/ folder, folders of them, or the results of a session
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The spec to judge by [default: the one that the finding names]
    #[arg(long, value_name = "NAME|FILE")]
    spec: Option<String>,
    /// Where relative topics lie; several are several beds
    #[arg(long, value_delimiter = ',', value_name = "NAMESPACE,...")]
    namespace: Vec<String>,
    /// Drive /clock, as `run --use-sim-time` does [default: as when it was found]
    #[arg(long)]
    use_sim_time: bool,
    /// The BSN to test [default: the one that had the finding]
    #[arg(long)]
    target: Option<Target>,
    /// What the tester plays [default: as when it was found]
    #[arg(long)]
    attach: Option<Attach>,
    /// The script repeats, which helps where noise matters [default: the file's; live, at least 1m]
    #[arg(long, value_name = "TIME")]
    duration: Option<Time>,
    /// A YAML file of settings, laid over each finding's
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// A shell command that starts the live BSN, afresh for each session
    #[arg(long, value_name = "COMMAND")]
    start: Option<String>,
    /// For a finding that a program had a part in: its shell command
    #[arg(long, value_name = "COMMAND")]
    program: Option<String>,
    /// Make one finding smaller on the target, and write it to shrunk.yaml in the results
    #[arg(long)]
    shrink: bool,
    /// A new or empty folder for the results [default: a new one in results/]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

impl Replay {
    pub fn execute(self) -> Result<Exit> {
        let files = known::files(&self.files)?;
        let sessions = files.iter().map(|file| self.layers(file, |layers| layers.file(file)));
        let sessions = sessions.collect::<Result<Vec<_>>>()?;
        match (&files[..], self.shrink) {
            ([], _) => Err(CouldNotTest("there is no finding to replay".into()).into()),
            ([file], true) => self.shrink(file, &sessions[0]),
            ([_], false) => Run {
                options: Options { out: self.out, ..Options::default() },
                start: self.start,
                program: None,
            }
            .play(&sessions[0]),
            (_, true) => anyhow::bail!("--shrink takes one finding"),
            (_, false) => self.play_all(&files, &sessions),
        }
    }

    fn layers(&self, file: &Path, finding: impl Fn(Layers) -> Result<Layers>) -> Result<Layers> {
        let found = finding(Layers::default())?;
        let check = found.session().finding.clone().with_context(|| {
            format!("{}: it is no finding: it has no key `finding`", file.display())
        })?;
        let target = self.target.unwrap_or(found.session().target);
        let layers =
            finding(Layers::default().with_program(self.program.as_ref()).target(target)?)?;
        let layers = if self.target.is_some() { layers.without_mutations()? } else { layers };
        let layers = self.config.iter().try_fold(layers, |layers, file| layers.config(file))?;
        // What is held against an earlier version is played just as that was.
        let is_exact = layers.session().against.is_some() || layers.session().knows_scenes();
        let least = if target.is_simulated() || is_exact || !layers.session().spec.is_sa_bsn() {
            Time::ZERO
        } else {
            LIVE_DURATION
        };
        let duration = self.duration.unwrap_or(layers.session().duration.max(least));
        let attach = self.attach.unwrap_or(layers.session().attach());
        let mut given =
            json!({ "name": check, "target": target, "duration": duration, "attach": attach });
        if let Some(name) = &self.spec {
            given["spec"] = Layers::spec_named(name, Path::new(""))?;
        }
        if !self.namespace.is_empty() {
            given["link"]["namespace"] = json!(self.namespace);
        }
        if self.use_sim_time {
            given["link"]["use_sim_time"] = json!(true);
        }
        if self.program.is_some() && layers.session().spec.is_sa_bsn() {
            given["loop"] = json!({ "external": true });
        }
        let layers = layers.set(given)?;
        layers.session().check_playable()?;
        Ok(layers)
    }

    fn play_all(&self, files: &[PathBuf], sessions: &[Layers]) -> Result<Exit> {
        let started = Instant::now();
        interrupt::catch()?;
        let config = serde_saphyr::to_string(&json!({ "format": 1, "replayed": files }))?;
        let folder = Folder::claim(self.out.as_deref(), "replay", &config)?;
        let replays = files.iter().zip(sessions).zip(1..).map(|((file, layers), number)| {
            ensure!(
                !interrupt::requested(),
                CouldNotTest(format!("interrupted before {}", file.display()))
            );
            let out = folder.path.join(format!("{number}-{}", layers.session().name));
            child::play(layers, self.start.as_ref(), &out)?;
            Ok((file.display().to_string(), Side::read(&out)?))
        });
        let (overview, verdict) = report::replays(&replays.collect::<Result<Vec<_>>>()?);
        overview.write(&folder, started.elapsed())?;
        Ok(verdict.into())
    }

    fn shrink(&self, file: &Path, layers: &Layers) -> Result<Exit> {
        interrupt::catch()?;
        let folder = Folder::claim(self.out.as_deref(), "shrink", &layers.to_yaml())?;
        let first = child::play(layers, self.start.as_ref(), &folder.path.join("0"))?;
        if first.verdict != Verdict::Failed {
            crate::say!("There is nothing to shrink: {}", first.reason);
            return Ok(first.verdict.into());
        }
        #[cfg(feature = "ros2")]
        let mut here = super::node::Attempts::new(layers, self.start.as_ref(), &folder)?;
        let play = |layers: &Layers, number: usize| {
            #[cfg(feature = "ros2")]
            if let Some(played) = here.play(layers.session()) {
                return played;
            }
            let out = folder.path.join(number.to_string());
            child::play(layers, self.start.as_ref(), &out).ok()?.first_finding()
        };
        let layers = |candidate: &Value| self.layers(file, |layers| layers.set(candidate.clone()));
        let shrunk = known::shrink(file, layers, play)?;
        folder.write("shrunk.yaml", &Reproducer(shrunk).to_yaml(&first.reason)?)?;
        crate::say!("{}", folder.path.join("shrunk.yaml").display());
        Ok(Exit::BsnFailed)
    }
}
