use std::{num::NonZero, path::PathBuf, time::Instant};

use anyhow::{Result, bail, ensure};

use super::{options::Options, progress};
use crate::{
    domain::Time,
    exit::{CouldNotTest, Exit},
    interrupt,
    report::{self, Folder},
    session::Target,
    study::{self, Results},
};

/// Run the AdapTA paper's study: three scenarios, adaptive against baseline
#[derive(clap::Args)]
#[command(after_help = "Example:\n  adapta experiment --runs 20 --target sim:upstream")]
pub struct Experiment {
    /// Independent runs of each scenario in each mode
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u64).range(1..=1000))]
    runs: u64,
    /// For each profile in each run [default: 1h]
    #[arg(long, value_name = "TIME")]
    duration: Option<Time>,
    /// sim:paper, sim:upstream or sim:fixed [default: sim:paper]
    #[arg(long)]
    target: Option<Target>,
    /// Decides every session [default: 1]
    #[arg(long)]
    seed: Option<u64>,
    /// Sessions at a time; the results do not depend on it [default: all cores]
    #[arg(long)]
    jobs: Option<NonZero<u8>>,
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
        let Self { runs, duration, target, seed, jobs, checks, model, config, out } = self;
        let mut options = Options { duration, target, seed, model, config, ..Options::default() };
        let (mut scenarios, mut config) =
            (Vec::new(), format!("# A study of {runs} runs of each of these.\n"));
        for name in study::SCENARIOS {
            options.scenario = Some(name.into());
            let layers = options
                .layers()?
                .set(serde_json::json!({ "name": name, "checks": { "all": checks } }))?;
            config += &format!("---\n{}", layers.to_yaml());
            scenarios.push(layers.session().clone());
        }
        let target = scenarios[0].target;
        ensure!(target.is_simulated(), "a study needs a simulated target, not {target}");
        let (model, trials) = (scenarios[0].load_model()?, study::plan(&scenarios, runs));
        for trial in trials.iter().filter(|trial| trial.run.is_none()) {
            trial.session().patient(&model)?;
        }

        interrupt::catch()?;
        let folder = Folder::claim(out.as_deref(), "experiment", &config)?;
        let bar = progress::bar("Studying", trials.len() as u64);
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(jobs.map_or(0, |it| it.get().into()))
            .build()?;
        let played = pool.install(|| {
            study::play(&trials, &model, || {
                bar.inc(1);
                !interrupt::requested()
            })
        })?;
        drop(bar);

        report::write_sessions(&folder, &played)?;
        if played.len() < trials.len() {
            let (done, folder) = (played.len(), folder.path.display());
            bail!(CouldNotTest(format!(
                "interrupted; the {done} finished sessions are in {folder}"
            )));
        }
        let results = Results::new(&scenarios, &played, started.elapsed());
        report::write_study(&folder, &results)?;
        ensure!(
            results.total.ptcr.is_some(),
            CouldNotTest("no case was judged; try a longer --duration".into())
        );
        Ok(Exit::Success)
    }
}
