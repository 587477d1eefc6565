use std::{num::NonZero, path::PathBuf, time::Instant};

use anyhow::{Result, bail};

use super::progress;
use crate::{
    campaign::study::{self, Shard, Study},
    config::{Attach, Options, Target},
    core::Time,
    exit::{CouldNotTest, Exit},
    interrupt, report,
};

/// Run the AdapTA paper's study: three scenarios, adaptive against baseline
#[derive(clap::Args)]
#[command(after_help = "Examples:
  adapta experiment --runs 20 --target sim:upstream
  adapta experiment --target ros1 --start ./bsn.sh --jobs 4 --shard 1/8 --resume --out shard-1")]
pub struct Experiment {
    /// What the BSN has to do: sa-bsn, news2, limit-alarm, risk-index, or a YAML file [default: sa-bsn]
    #[arg(long, value_name = "NAME|FILE")]
    spec: Option<String>,
    /// Independent runs of each scenario in each mode
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u64).range(1..=1000))]
    runs: u64,
    /// For each profile in each run [default: 1h]
    #[arg(long, value_name = "TIME")]
    duration: Option<Time>,
    /// sim:paper, sim:upstream, sim:fixed, ros2, ros2:bsn2 or ros1 [default: sim:paper]
    #[arg(long)]
    target: Option<Target>,
    /// For a live target: a shell command that starts the BSN, afresh for each session
    #[arg(long, value_name = "COMMAND")]
    start: Option<String>,
    /// What the tester plays [default: patient when simulated, sensors when live]
    #[arg(long)]
    attach: Option<Attach>,
    /// For a live target: drive /clock as fast as the BSN keeps up
    #[arg(long)]
    use_sim_time: bool,
    /// Decides every session [default: 1]
    #[arg(long)]
    seed: Option<u64>,
    /// Sessions at a time; the results do not depend on it [default: all cores; live, 1]
    #[arg(long)]
    jobs: Option<NonZero<u8>>,
    /// Play only this share of the sessions, for `adapta merge`
    #[arg(long, value_name = "I/N", default_value_t = Shard::WHOLE, hide_default_value = true)]
    shard: Shard,
    /// Go on with the study in --out if there is one, and repeat no finished session
    #[arg(long, requires = "out")]
    resume: bool,
    /// Also check each stage, and count the sessions with each finding
    #[arg(long)]
    checks: bool,
    /// A model from `adapta learn` [default: built in, from PhysioNet/CinC Challenge 2012]
    #[arg(long, value_name = "FILE")]
    model: Option<PathBuf>,
    /// A YAML file of settings, laid over each scenario
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// A new or empty folder for the results [default: a new one in results/]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

impl Experiment {
    pub fn execute(self) -> Result<Exit> {
        let started = Instant::now();
        let Self { spec, duration, target, seed, attach, use_sim_time, model, config, .. } = self;
        let options = Options {
            spec,
            duration,
            target,
            seed,
            attach,
            use_sim_time,
            model,
            config,
            ..Options::default()
        };
        let layers = study::SCENARIOS.iter().map(|name| options.of_study(name, self.checks));
        let study = Study::new(
            layers.collect::<Result<_>>()?,
            self.runs,
            self.shard,
            self.start,
            self.jobs,
        )?;
        interrupt::catch()?;
        let folder = study.folder(self.out.as_deref(), self.resume)?;
        let (played, left) = study.play(&folder, progress::bar("Studying", 0))?;
        if left > 0 {
            report::write_sessions(&folder, &played)?;
            let why =
                if interrupt::requested() { "interrupted" } else { "some sessions could not test" };
            bail!(CouldNotTest(format!(
                "{why}; --resume --out {} plays the {left} that are left",
                folder.path.display()
            )));
        }
        report::write_study(&folder, self.shard, &study.scenarios, &played, started.elapsed())?;
        Ok(Exit::Success)
    }
}
