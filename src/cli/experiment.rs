use std::{num::NonZero, path::PathBuf, time::Instant};

use anyhow::{Result, bail, ensure};
use rayon::prelude::*;
use serde_json::json;

use super::{child, options::Options, progress};
use crate::{
    campaign::study::{self, Design, Finished, Journal, Shard, Trial},
    config::{Attach, Layers, Target},
    core::{Observation, Observer, Time},
    exit::{CouldNotTest, Exit},
    interrupt,
    link::{claim::Port, recording},
    report,
    run::{self, Folder},
    text,
};

/// Run the AdapTA paper's study: three scenarios, adaptive against baseline
#[derive(clap::Args)]
#[command(after_help = "Examples:
  adapta experiment --runs 20 --target sim:upstream
  adapta experiment --target ros1 --start ./bsn.sh --jobs 4 --shard 1/8 --resume --out shard-1")]
pub struct Experiment {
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
        let layers =
            study::SCENARIOS.iter().map(|name| self.layers(name)).collect::<Result<Vec<_>>>()?;
        let scenarios: Vec<_> = layers.iter().map(|it| it.session().clone()).collect();
        let (live, model) = (!scenarios[0].target.is_simulated(), run::model(&scenarios[0])?);
        ensure!(
            !live || self.start.is_some(),
            "a study of {} needs --start, to give each session a fresh BSN",
            scenarios[0].target
        );
        ensure!(live || self.start.is_none(), "--start needs a live --target");
        ensure!(scenarios[0].attach() != Attach::Listen, "attach: a study plays its own patients");
        let jobs = self.jobs.map_or(usize::from(live), |it| it.get().into());
        ensure!(
            scenarios[0].link.master.is_none() || !live || jobs == 1,
            "link.master: sessions at the same time cannot share a master"
        );
        let trials = study::plan(&scenarios, self.runs);
        for trial in trials.iter().filter(|trial| trial.run.is_none()) {
            run::patient(&trial.session(), &model)?;
        }

        interrupt::catch()?;
        let played = |name| text::find(&scenarios[0].vitals, name).is_some_and(|it| it.enabled);
        let unplayed: Vec<_> = scenarios[0].other_vitals.keys().filter(|it| !played(it)).collect();
        let design = Design {
            format: Journal::FORMAT,
            runs: self.runs,
            scenarios: layers.iter().map(Layers::to_yaml).collect(),
            model: match scenarios[0].model {
                Some(_) => model.fingerprint()?,
                // A study outlasts a release that adds a vital to the built-in model.
                None => model.without(&unplayed).fingerprint()?,
            },
            shard: self.shard,
        };
        let folder = match self
            .out
            .as_deref()
            .filter(|out| self.resume && out.join(Folder::CONFIG).exists())
        {
            Some(out) if Journal::read(out).is_ok_and(|(begun, _)| begun == design) => {
                Folder { path: out.into() }
            }
            Some(out) => Folder::reopen(out, &design.to_yaml())?,
            None => Folder::claim(self.out.as_deref(), "experiment", &design.to_yaml())?,
        };
        let (journal, mut entries) = Journal::open(&folder.path, &design)?;
        let due: Vec<_> = trials
            .iter()
            .enumerate()
            .filter(|(at, _)| self.shard.has(*at) && !entries.contains_key(at))
            .collect();
        let bar = progress::bar("Studying", due.len() as u64);
        let play = |&(at, trial): &(usize, &Trial)| {
            let finished = if live && trial.run.is_some() {
                self.play_live(trial, &layers, &folder)?
            } else {
                Some(trial.play(&model)?)
            };
            bar.inc(1);
            finished
                .map(|it| folder.writing(Journal::FILE, journal.add(at, &it)).map(|()| (at, it)))
                .transpose()
        };
        let pool = rayon::ThreadPoolBuilder::new().num_threads(jobs).build()?;
        let played = pool.install(|| {
            due.par_iter()
                .with_max_len(1)
                .filter(|_| !interrupt::requested())
                .map(play)
                .collect::<Result<Vec<_>>>()
        })?;
        drop(bar);

        let finished: Vec<_> = played.into_iter().flatten().collect();
        let left = due.len() - finished.len();
        entries.extend(finished);
        if left > 0 {
            report::write_sessions(&folder, &study::played(&trials, entries))?;
            let why =
                if interrupt::requested() { "interrupted" } else { "some sessions could not test" };
            bail!(CouldNotTest(format!(
                "{why}; --resume --out {} plays the {left} that are left",
                folder.path.display()
            )));
        }
        report::write_study(
            &folder,
            self.shard,
            &scenarios,
            &study::played(&trials, entries),
            started.elapsed(),
        )?;
        Ok(Exit::Success)
    }

    fn layers(&self, scenario: &str) -> Result<Layers> {
        let Self { duration, target, seed, attach, use_sim_time, .. } = *self;
        let (model, config) = (self.model.clone(), self.config.clone());
        let options = Options {
            scenario: Some(scenario.into()),
            duration,
            target,
            seed,
            attach,
            use_sim_time,
            model,
            config,
            ..Options::default()
        };
        options.layers()?.set(json!({ "name": scenario, "checks": { "all": self.checks } }))
    }

    /// In a process of its own, with a ROS domain or a master of its own. None if it could not test.
    fn play_live(
        &self,
        trial: &Trial,
        scenarios: &[Layers],
        folder: &Folder,
    ) -> Result<Option<Finished>> {
        let (session, port) = (trial.session(), Port::take()?);
        let scenario =
            scenarios.iter().find(|it| it.session().name == session.name).unwrap_or(&scenarios[0]);
        let master =
            session.link.master.clone().unwrap_or(format!("http://127.0.0.1:{}", port.number));
        let own = json!({
            "seed": session.seed,
            "baseline": session.baseline,
            "profile": session.profile,
            "link": { "master": master },
        });
        // What an earlier attempt left may tell why it failed.
        let mut attempts = (1..).map(|attempt| {
            folder.path.join("sessions").join(format!("{}.{attempt}", trial.name()))
        });
        let out = attempts.find(|it| !it.exists()).unwrap_or_default();
        let played = match child::play_apart(&scenario.clone().set(own)?, self.start.as_ref(), &out)
        {
            Err(error) if error.is::<CouldNotTest>() => {
                tracing::warn!("{error}");
                return Ok(None);
            }
            played => played?,
        };
        let (mut judge, mut adapter) =
            (run::judge(&session, session.settling()), run::adapter(&session));
        let mut within = |now, observation: &Observation| {
            if now < session.duration {
                judge.observe(now, observation)
            } else {
                judge.watchdog.observe(now, observation)
            }
        };
        let about = recording::read(&out, &session, &mut adapter.before(&mut within))?;
        // A session with no case, as one of S3 may be, has still done its part.
        if !about.ending.is_some_and(|it| it.is_sound() && !it.interrupted)
            || judge.tally.outcomes == 0
        {
            tracing::warn!("{}: {}", out.display(), played.reason);
            return Ok(None);
        }
        Ok(Some(Finished::new(&session, judge)))
    }
}
