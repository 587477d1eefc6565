use std::{path::PathBuf, time::Instant};

use anyhow::{Result, ensure};
use rayon::prelude::*;
use serde_json::json;

use super::{options::Options, progress};
use crate::{
    campaign::{
        mutants::{self, Exhaustive, Fate, Way},
        study::{self, Mode},
    },
    config::Target,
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
        let mut options = Options {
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
            let scenarios = study::SCENARIOS.map(|name| {
                options.scenario = Some(name.into());
                Ok(options
                    .layers()?
                    .set(json!({ "name": name, "checks": { "all": false } }))?
                    .session()
                    .clone())
            });
            let scenarios = scenarios.into_iter().collect::<Result<Vec<_>>>()?;
            let trials = study::plan(&scenarios, 1);
            let sessions = trials
                .iter()
                .filter(|trial| trial.run.is_some())
                .map(|trial| (trial.mode, trial.session()));
            let way = |name: &str, scenario: &str, mode| {
                let own = sessions
                    .clone()
                    .filter(|(of, session)| *of == mode && session.name == scenario);
                Way { name: name.into(), sessions: own.map(|(_, session)| session).collect() }
            };
            ways.extend(study::SCENARIOS.map(|name| way(name, name, Mode::Adaptive)));
            // That of S1 fails a correct BSN, and that of S2 is nearly the same as this.
            ways.push(way("baseline", "s3", Mode::Baseline));
        }
        for way in &ways {
            let alarm = way.hunt(None, &model)?.map(|catch| catch.check.to_string());
            ensure!(
                alarm.is_none(),
                "{} cannot be scored: it reports `{}` on a correct BSN",
                way.name,
                alarm.unwrap_or_default()
            );
        }

        let folder = Folder::claim(out.as_deref(), "mutants", &layers.to_yaml())?;
        let (all, exhaustive) = (mutants::mutants(session), Exhaustive::new(session, &model)?);
        let bar = progress::bar("Hunting", all.len() as u64);
        let fates = all.into_par_iter().with_max_len(1).map(|mutant| {
            let caught =
                ways.iter().map(|way| Ok((way.name.clone(), way.hunt(Some(&mutant), &model)?)));
            let caught: indexmap::IndexMap<_, _> = caught.collect::<Result<_>>()?;
            let survivor = exhaustive.as_ref().filter(|_| caught.values().all(Option::is_none));
            let equivalent = survivor.map_or(Ok(false), |it| it.cannot_tell(&mutant, &model))?;
            bar.inc(1);
            Ok(Fate { mutant, equivalent, caught })
        });
        let fates = fates.collect::<Result<Vec<_>>>()?;
        drop(bar);
        report::mutants(session.seed, &ways, &fates).write(&folder, started.elapsed())?;
        Ok(Exit::Success)
    }
}
