use std::{path::PathBuf, time::Instant};

use anyhow::{Result, ensure};
use itertools::Itertools;
use serde_json::json;
use strum::VariantArray;

use super::{progress, subject::Subject};
use crate::{
    config::{Layers, Options, Session},
    core::Time,
    exit::Exit,
    judge::learned::{Window, regressor::Kind},
    link::recording,
    regression::learning::{self, evaluation, recorded},
    report,
    run::{self, Folder, OutFile},
};

/// Learn what a trusted version of a BSN does, to judge later ones with `--oracle`
#[derive(clap::Subcommand)]
pub enum Oracle {
    Train(Train),
    /// Score learned oracles on mutants, against running the old version beside the new
    #[command(after_help = "Example:\n  adapta oracle evaluate --runs 1")]
    Evaluate {
        /// How often each mutant is tested, each time on another seed
        #[arg(long, default_value_t = 2, value_parser = clap::value_parser!(u8).range(1..))]
        runs: u8,
        #[command(flatten)]
        simulated: Simulated,
        /// A new or empty folder for the results [default: a new one in results/]
        #[arg(long, value_name = "DIR")]
        out: Option<PathBuf>,
    },
}

/// Train an oracle on recordings, or on simulated sessions
#[derive(clap::Args)]
#[command(after_help = "Examples:
  adapta oracle train results/v1-* --out v1.json
  adapta oracle train --target sim:fixed --out fixed.json")]
pub struct Train {
    /// At least three: recordings, ROS bags, or the results of sessions that have a recording
    /// [default: simulate sessions]
    #[arg(value_name = "RECORDING")]
    recordings: Vec<PathBuf>,
    /// The file to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Choose only among these [default: all five]
    #[arg(long, value_delimiter = ',', value_name = "KIND,...")]
    regressor: Vec<Kind>,
    #[command(flatten)]
    simulated: Simulated,
}

#[derive(clap::Args)]
pub struct Simulated {
    /// Simulated sessions to train on
    #[arg(long, default_value_t = 100, value_parser = clap::value_parser!(u64).range(3..=100_000))]
    sessions: u64,
    /// Of each; the oracle knows no longer sessions [default: 1h]
    #[arg(long, value_name = "TIME")]
    duration: Option<Time>,
    #[command(flatten)]
    subject: Subject,
}

impl Simulated {
    /// By default the correct simulated BSN; for the SA-BSN, in the scenario `steady`.
    fn layers(&self, base: Layers) -> Result<Layers> {
        let options = Options { duration: self.duration, ..self.subject.options() };
        let session = options.base(&base)?.session().clone();
        let scenario =
            options.scenario.clone().or(session.spec.is_sa_bsn().then(|| "steady".into()));
        let base = base.set(json!({ "target": session.correct_target() }))?;
        Options { scenario, ..options }.layers_over(&base, None)
    }
}

impl Oracle {
    pub fn execute(self) -> Result<Exit> {
        match self {
            Self::Train(train) => train.execute()?,
            Self::Evaluate { runs, simulated, out } => {
                let (started, layers) = (Instant::now(), simulated.layers(Layers::default())?);
                let (session, model) = (layers.session(), run::model(layers.session())?);
                session.spec.ensure_sa_bsn("`oracle evaluate`")?;
                ensure!(
                    session.target.is_simulated(),
                    "mutants need a simulated target, not {}",
                    session.target
                );
                let (folder, bar) = (
                    Folder::claim(out.as_deref(), "oracle", &layers.to_yaml())?,
                    progress::bar("Evaluating", 1),
                );
                let evaluation =
                    evaluation::evaluate(session, &model, simulated.sessions, runs.into(), &bar)?;
                drop(bar);
                report::learned::evaluation(session.seed, &evaluation)
                    .write(&folder, started.elapsed())?;
            }
        }
        Ok(Exit::Success)
    }
}

impl Train {
    fn execute(self) -> Result<()> {
        let out = OutFile::claim(&self.out, "\"thresholds\"", "an oracle")?;
        let files = &self.recordings;
        let beginnings: Vec<_> = files.iter().map(|it| recording::beginning(it)).try_collect()?;
        let layers =
            self.simulated.layers(recording::vocabulary(beginnings.iter().flatten().next())?)?;
        let session = layers.session();
        ensure!(session.beds() == 1, "a learned oracle is for one bed");
        let (sessions, played) = if files.is_empty() {
            (self.simulate(session)?, session.clone())
        } else {
            recorded::windows(files, &beginnings, session)?
        };
        let kinds = if self.regressor.is_empty() { Kind::VARIANTS } else { &self.regressor };
        let stored = learning::train(&sessions, session, &played, kinds)?;
        out.write(&(serde_json::to_string(&stored)? + "\n"))?;
        crate::say!(
            "{}\nOracle: {}",
            report::learned::describe_training(&stored),
            self.out.display()
        );
        Ok(())
    }

    fn simulate(&self, base: &Session) -> Result<Vec<Vec<Window>>> {
        ensure!(
            base.target.is_simulated(),
            "for {}, run at least three sessions and name their results",
            base.target
        );
        let model = run::model(base)?;
        let profiles = learning::known_profiles(base, &model);
        ensure!(!profiles.is_empty(), "the model has no patient of any profile");
        let sessions = self.simulated.sessions;
        let bar = progress::bar("Simulating", sessions);
        learning::simulate_training(base, &model, sessions, &profiles, &bar)
    }
}
