use std::{collections::BTreeMap, time::Duration};

use indexmap::IndexMap;
use serde::Serialize;

use super::{
    Mode, Played,
    published::{Figure, published},
};
use crate::{
    config::{Session, Target},
    core::{
        Seed,
        statistics::{Description, Test, compare, describe},
    },
    judge::{Count, Rate, Tally, checks::Check},
};

/// The `summary.json` of a study. Its totals leave the control out; its times do not.
#[derive(Debug, Serialize)]
pub struct Results {
    pub format: u32,
    pub seed: Seed,
    pub target: Target,
    pub sessions: usize,
    #[serde(flatten)]
    pub total: Rate,
    pub simulated_seconds: f64,
    pub wall_seconds: f64,
    /// Both are there for programs that read any summary: a study loses and reports none.
    pub lost_messages: u64,
    pub findings: [(); 0],
    pub scenarios: IndexMap<String, Comparison>,
}

#[derive(Debug, Serialize)]
pub struct Comparison {
    pub baseline: Arm,
    pub adaptive: Arm,
    /// Baseline against adaptive.
    #[serde(flatten)]
    pub test: Option<Test>,
    pub published_test: Option<Test>,
}

/// One scenario in one mode.
#[derive(Debug, Serialize)]
pub struct Arm {
    #[serde(flatten)]
    pub ptcr: Sample,
    pub cases: u64,
    /// Each counted once, over all runs and profiles.
    pub situations: Rate,
    /// Sessions in which the hub stopped answering for a while.
    pub stalls: usize,
    /// In how many sessions each check had a finding.
    pub findings: BTreeMap<Check, u64>,
    pub profiles: IndexMap<String, ProfileRow>,
    /// On a correct BSN every failed case is a false alarm of the test.
    pub control: Control,
    pub published: Sample,
}

/// The pass rate of each run that had a case.
#[derive(Debug, Serialize)]
pub struct Sample {
    pub runs: Vec<f64>,
    #[serde(flatten)]
    pub description: Option<Description>,
}

#[derive(Debug, Serialize)]
pub struct ProfileRow {
    #[serde(flatten)]
    pub ptcr: Sample,
    pub published: Option<Figure>,
}

#[derive(Debug, Serialize)]
pub struct Control {
    pub cases: u64,
    pub false_alarms: u64,
    /// In percent.
    pub false_alarm_rate: Option<f64>,
}

impl Results {
    pub const FORMAT: u32 = 1;

    pub fn new(scenarios: &[Session], played: &[Played], wall: Duration) -> Self {
        let comparisons = scenarios.iter().map(|scenario| {
            let [baseline, adaptive] =
                [Mode::Baseline, Mode::Adaptive].map(|mode| Arm::new(scenario, mode, played));
            let test = compare(&baseline.ptcr.runs, &adaptive.ptcr.runs).map(|it| Test {
                difference_ci: it.difference_ci.map(|it| within(it, -100.0)),
                ..it
            });
            let published_test = compare(&baseline.published.runs, &adaptive.published.runs);
            (scenario.name.clone(), Comparison { baseline, adaptive, test, published_test })
        });
        Self {
            format: Self::FORMAT,
            seed: scenarios[0].seed,
            target: scenarios[0].target,
            sessions: played.len(),
            total: pooled(played.iter().filter(|it| it.trial.run.is_some())).total().into(),
            simulated_seconds: played.iter().map(|it| it.trial.scenario.duration.secs()).sum(),
            wall_seconds: wall.as_secs_f64(),
            lost_messages: 0,
            findings: [],
            scenarios: comparisons.collect(),
        }
    }

    /// Each arm with its scenario and mode, in the order of the paper's tables.
    pub fn arms(&self) -> impl Iterator<Item = (&str, Mode, &Arm)> {
        let scenarios = self.scenarios.iter();
        scenarios.flat_map(|(name, it)| {
            [(&**name, Mode::Baseline, &it.baseline), (name, Mode::Adaptive, &it.adaptive)]
        })
    }
}

impl Arm {
    fn new(scenario: &Session, mode: Mode, all: &[Played]) -> Self {
        let own = all
            .iter()
            .filter(|it| it.trial.scenario.name == scenario.name && it.trial.mode == mode);
        let (played, control): (Vec<_>, Vec<_>) = own.partition(|it| it.trial.run.is_some());
        let (tally, control) =
            (pooled(played.iter().copied()), pooled(control.into_iter()).total());
        let published = published(scenario, mode);
        let mut profiles = IndexMap::<&str, Vec<&Played>>::new();
        played.iter().for_each(|it| profiles.entry(it.trial.profile).or_default().push(it));
        let profiles = profiles.into_iter().map(|(name, played)| {
            (
                name.into(),
                ProfileRow {
                    ptcr: by_run(&played),
                    published: published.profiles.get(name).copied(),
                },
            )
        });
        Self {
            ptcr: by_run(&played),
            cases: tally.total().cases,
            situations: tally.distinct().into(),
            stalls: played.iter().filter(|it| it.finished.stalled).count(),
            findings: played.iter().flat_map(|it| &it.finished.findings).fold(
                BTreeMap::new(),
                |mut sessions, &check| {
                    *sessions.entry(check).or_default() += 1;
                    sessions
                },
            ),
            profiles: profiles.collect(),
            control: Control {
                cases: control.cases,
                false_alarms: control.failed(),
                false_alarm_rate: Count { passed: control.failed(), ..control }.ptcr(),
            },
            published: published.runs.into(),
        }
    }
}

impl From<Vec<f64>> for Sample {
    fn from(runs: Vec<f64>) -> Self {
        // The interval of a few runs reaches past what a pass rate can be.
        let cut = |it: Description| Description { ci: it.ci.map(|it| within(it, 0.0)), ..it };
        Self { description: describe(&runs).map(cut), runs }
    }
}

fn within(interval: [f64; 2], least: f64) -> [f64; 2] {
    interval.map(|end| end.clamp(least, 100.0))
}

/// As in the paper, a run's rate pools the cases of all its profiles.
fn by_run(played: &[&Played]) -> Sample {
    let mut runs = BTreeMap::<_, Tally>::new();
    played.iter().for_each(|it| runs.entry(it.trial.run).or_default().merge(&it.finished.tally));
    runs.values().filter_map(|tally| tally.total().ptcr()).collect::<Vec<_>>().into()
}

fn pooled<'a>(played: impl Iterator<Item = &'a Played<'a>>) -> Tally {
    let mut tally = Tally::default();
    played.for_each(|it| tally.merge(&it.finished.tally));
    tally
}
