//! The evaluation of the AdapTA paper: each scenario, adaptive against baseline, over many runs.

mod published;
mod results;
pub mod statistics;

use anyhow::Result;
use rayon::prelude::*;
use serde::Serialize;
use strum::Display;

pub use self::results::{Arm, Comparison, Results};
use crate::{
    bsn::Variant,
    domain::Time,
    field::Model,
    finding,
    judge::{Tally, checks::Check},
    session::{Embedded, Session, Target},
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
    pub tally: Tally,
    pub stalled: bool,
    pub findings: Vec<Check>,
}

/// Every session of a study of these scenarios.
pub fn plan(scenarios: &[Session], runs: u64) -> Vec<Trial<'_>> {
    let mut trials = Vec::new();
    for scenario in scenarios {
        // S2 is about BMI, and the paper runs it on those profiles alone.
        let profiles =
            scenario.profiles.iter().filter(|(_, it)| scenario.name != "s2" || it.bmi.is_some());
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

/// Plays the trials on the current thread pool, each only if `proceed` agrees.
pub fn play<'a>(
    trials: &[Trial<'a>],
    model: &Model,
    proceed: impl Fn() -> bool + Sync,
) -> Result<Vec<Played<'a>>> {
    trials.par_iter().with_max_len(1).filter(|_| proceed()).map(|trial| trial.play(model)).collect()
}

impl<'a> Trial<'a> {
    /// Its seed comes from what it is, so no result depends on the order or number of jobs.
    pub fn session(&self) -> Session {
        let mut session = self.scenario.clone();
        let seed =
            session.seed.named(&session.name).named(&self.mode.to_string()).named(self.profile);
        session.seed = self.run.map_or(seed.named("control"), |run| seed.numbered(run));
        session.baseline = self.mode == Mode::Baseline;
        session.profile = vec![self.profile.into()];
        if self.run.is_none() {
            session.target = Target::Sim(Variant::Fixed);
        }
        session
    }

    fn play(self, model: &Model) -> Result<Played<'a>> {
        let session = self.session();
        let mut judge = session.judge(Time::ZERO);
        Embedded::new(&session, model)?.run_until(session.duration, &mut judge);
        judge.close(&mut None);
        let findings = finding::findings(&session, &judge).into_iter().map(|it| it.check).collect();
        Ok(Played {
            trial: self,
            stalled: judge.watchdog.stall().is_some(),
            findings,
            tally: judge.tally,
        })
    }
}
