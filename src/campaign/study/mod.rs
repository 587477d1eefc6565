//! The evaluation of the AdapTA paper: each scenario, adaptive against baseline, over many runs.

mod conduct;
mod journal;
mod live;
mod published;
mod results;

use anyhow::Result;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use strum::Display;

pub use self::{
    conduct::Study,
    journal::{Design, Entries, Journal, Shard},
    results::{Arm, Comparison, Results},
};
use crate::{
    adapt::Action,
    config::Session,
    core::Profile,
    judge::{Judge, Tally, checks::Check},
    records::Model,
    run::{self, finding},
};

pub const SCENARIOS: [&str; 3] = ["s1", "s2", "s3"];

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Mode {
    Baseline,
    Adaptive,
}

/// One session of a study.
#[derive(Clone, Copy)]
pub struct Trial<'a> {
    scenario: &'a Session,
    pub mode: Mode,
    /// None for the control, which is one run on a correct BSN.
    pub run: Option<u64>,
    pub profile: &'a str,
}

pub struct Played<'a> {
    pub trial: Trial<'a>,
    pub finished: Finished,
}

/// What a study keeps of a session.
#[derive(Serialize, Deserialize)]
pub struct Finished {
    pub tally: Tally,
    pub stalled: bool,
    pub findings: Vec<Check>,
}

/// Every session of a study of these scenarios.
pub fn plan(scenarios: &[Session], runs: u64) -> Vec<Trial<'_>> {
    let mut trials = Vec::new();
    for scenario in scenarios {
        // The paper runs the scenario that weighs by BMI on those profiles alone.
        let weighs = scenario
            .rules
            .iter()
            .flat_map(|rule| &rule.r#do)
            .any(|it| matches!(it, Action::WeighByProfile));
        let is_of_weight = |it: &Profile| it.bmi.is_some() || !it.parameters.is_empty();
        let profiles = scenario.profiles.iter().filter(|(_, it)| !weighs || is_of_weight(it));
        for mode in [Mode::Baseline, Mode::Adaptive] {
            for run in (0..runs).map(Some).chain([None]) {
                trials.extend(profiles.clone().map(|(profile, _)| Trial {
                    scenario,
                    mode,
                    run,
                    profile,
                }));
            }
        }
    }
    trials
}

pub fn played<'a>(trials: &[Trial<'a>], entries: Entries) -> Vec<Played<'a>> {
    entries
        .into_iter()
        .filter_map(|(at, finished)| Some(Played { trial: *trials.get(at)?, finished }))
        .collect()
}

impl Finished {
    /// Takes a judge that has been closed.
    pub fn new(session: &Session, judge: Judge) -> Self {
        let findings =
            finding::findings(session, &judge).into_iter().map(|it| it.check).dedup().collect();
        Self { stalled: judge.watchdog.stall().is_some(), findings, tally: judge.tally }
    }
}

impl Trial<'_> {
    /// Its seed comes from what it is, so no result depends on the order or number of jobs.
    pub fn session(&self) -> Session {
        let mut session = self.scenario.clone();
        let seed =
            session.seed.named(&session.name).named(&self.mode.to_string()).named(self.profile);
        session.seed = self.run.map_or(seed.named("control"), |run| seed.numbered(run));
        session.baseline = self.mode == Mode::Baseline;
        session.profile = vec![self.profile.into()];
        if self.run.is_none() {
            // The usual way of attaching depends on the target.
            session.attach = Some(session.attach());
            session.target = session.correct_target();
        }
        session
    }

    /// Fit for a folder.
    pub fn name(&self) -> String {
        let profile = self.profile.replace(|it: char| !it.is_alphanumeric(), "-");
        format!(
            "{}-{}-{profile}-{}",
            self.scenario.name,
            self.mode,
            self.run.map_or(0, |run| run + 1)
        )
    }

    /// On a simulated target.
    pub fn play(&self, model: &Model) -> Result<Finished> {
        let session = self.session();
        let (judge, _) = run::judged(&session, model, |_| false)?;
        Ok(Finished::new(&session, judge))
    }
}
