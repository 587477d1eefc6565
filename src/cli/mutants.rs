use std::{path::PathBuf, time::Instant};

use anyhow::Result;

use super::progress;
use crate::{
    campaign::mutants::{self, Way},
    config::{Options, Target},
    core::Time,
    exit::Exit,
    report,
    run::{self, Folder},
};

/// Score ways of testing by the mutants of a correct BSN that they catch
#[derive(clap::Args)]
#[command(after_help = "Example:\n  adapta mutants --scenario mine.yaml")]
pub struct Mutants {
    /// What the BSN has to do: sa-bsn, news2, limit-alarm, risk-index, or a YAML file [default: sa-bsn]
    #[arg(long, value_name = "NAME|FILE")]
    spec: Option<String>,

    /// Score only one session of this scenario [default: score `run`, the paper's scenarios and its
    /// baseline]
    #[arg(long)]
    scenario: Option<String>,
    /// Score only this suite: quick, or a CSV file
    #[arg(long)]
    suite: Option<String>,
    /// Turn that scenario's adaptation off
    #[arg(long, requires = "scenario")]
    baseline: bool,
    /// Of each session [default: 1h]
    #[arg(long, value_name = "TIME")]
    duration: Option<Time>,
    /// Decides every session [default: 1]
    #[arg(long)]
    seed: Option<u64>,
    /// A YAML file of settings, laid over each scenario
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// A new or empty folder for the results [default: a new one in results/]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

impl Mutants {
    pub fn execute(self) -> Result<Exit> {
        let started = Instant::now();
        let Self { spec, scenario, suite, baseline, duration, seed, config, out } = self;
        let (is_default, target) = (scenario.is_none() && suite.is_none(), Some(Target::Reference));
        let options = Options {
            spec,
            scenario,
            suite,
            baseline,
            duration,
            seed,
            config,
            target,
            ..Options::default()
        };
        let layers = options.layers()?;
        let (session, model) = (layers.session(), run::model(layers.session())?);
        let name = if is_default { "default" } else { &session.name };
        let mut ways = vec![Way { name: name.into(), sessions: vec![session.clone()] }];
        if is_default && session.spec.is_sa_bsn() {
            ways.extend(mutants::ways_of_study(&options)?);
        }
        ways.iter().try_for_each(|way| way.ensure_no_false_alarm(&model))?;

        let folder = Folder::claim(out.as_deref(), "mutants", &layers.to_yaml())?;
        let bar = progress::bar("Hunting", 0);
        let fates = mutants::fates(&ways, session, &model, &bar)?;
        drop(bar);
        report::mutants(session.seed, &ways, &fates).write(&folder, started.elapsed())?;
        Ok(Exit::Success)
    }
}
