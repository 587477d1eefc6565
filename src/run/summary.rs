use std::{cmp::Reverse, time::Duration};

use indexmap::IndexMap;
use serde::Serialize;
use strum::VariantArray;

use super::verdict::{self, Standing, Verdict};
use crate::{
    config::{Attach, Session},
    core::{InputSource, Object, Scheduled, Seed},
    judge::{
        Count, Judge, Rate, checks::Check, corridor::Margin, learned::Appraisal,
        requirements::Alarms,
    },
    run::{
        Ending,
        finding::{self, Finding, Gone},
    },
    spec::sa_bsn::Level,
};

/// The `summary.json` of one session.
#[derive(Debug, Serialize)]
pub struct Summary {
    pub format: u32,
    pub verdict: Verdict,
    pub reason: String,
    pub spec: String,
    pub requirements: Vec<Standing>,
    pub scenario: String,
    pub baseline: bool,
    /// Or the files that were checked.
    pub target: String,
    pub attach: Attach,
    pub seed: Seed,
    #[serde(flatten)]
    pub total: Rate,
    pub min_pass_rate: f64,
    pub situations: Rate,
    pub outcomes: u64,
    pub inputs_from: Option<InputSource>,
    pub profiles: IndexMap<String, Rate>,
    /// Each pair of levels that came up, the most frequent first.
    pub levels: Vec<Pairing>,
    pub adaptations: IndexMap<&'static str, u64>,
    pub simulated_seconds: f64,
    pub wall_seconds: f64,
    pub interrupted: bool,
    pub lost_messages: u64,
    /// Against what the patient really was.
    pub alarms: Option<Alarms>,
    /// Of the properties of an adaptation loop.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub margins: Vec<Margin>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub learned: Option<Appraisal>,
    pub findings: Vec<Finding>,
    /// The known scenes that went right.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub gone: Vec<Gone>,
    #[serde(skip)]
    pub checks: Vec<Check>,
    pub checks_not_run: IndexMap<Check, &'static str>,
    /// The scenario's faults that the tester could not cause from where it was attached.
    pub faults_not_injected: Vec<Scheduled>,
}

#[derive(Debug, Serialize)]
pub struct Pairing {
    pub expected: Level,
    pub actual: &'static str,
    #[serde(flatten)]
    pub count: Count,
}

impl Summary {
    pub const FORMAT: u32 = 1;

    pub fn new(session: &Session, judge: &Judge, ending: &Ending, wall: Duration) -> Self {
        let tally = &judge.tally;
        let total = tally.total();
        let profiles = tally.by_profile().into_iter().filter_map(|(profile, count)| {
            Some((session.profiles.keys()[profile?].clone(), count.into()))
        });
        let pairs = tally.by(|_, situation| (situation.expected, situation.actual)).into_iter();
        let mut levels: Vec<_> = pairs
            .map(|((expected, actual), count)| Pairing {
                expected,
                actual: Level::name(actual),
                count,
            })
            .collect();
        levels.sort_by_key(|pairing| Reverse(pairing.count.cases));
        let findings = finding::findings(session, judge);
        let requirements = verdict::standings(session, judge, &findings);
        let (verdict, reason) = verdict::decide(session, judge, &requirements, &findings, ending);
        let is_whole = verdict != Verdict::CouldNotTest && ending.reached >= session.duration;
        Self {
            format: Self::FORMAT,
            verdict,
            reason,
            spec: session.spec.name.clone(),
            requirements,
            scenario: session.name.clone(),
            baseline: session.baseline,
            target: ending.subject.clone().unwrap_or_else(|| session.target.to_string()),
            attach: session.attach(),
            seed: session.seed,
            total: total.into(),
            min_pass_rate: session.min_pass_rate,
            situations: tally.distinct().into(),
            outcomes: tally.outcomes,
            inputs_from: tally.source,
            profiles: profiles.collect(),
            levels,
            adaptations: Object::VARIANTS.iter().map(Into::into).zip(tally.adaptations).collect(),
            simulated_seconds: ending.reached.secs(),
            wall_seconds: wall.as_secs_f64(),
            interrupted: ending.interrupted,
            lost_messages: ending.lost_messages,
            alarms: judge.alarms(),
            margins: judge.loop_judge.iter().flat_map(|loop_judge| loop_judge.margins()).collect(),
            learned: judge.appraisal().cloned(),
            findings,
            gone: if is_whole { finding::gone(session, judge) } else { Vec::new() },
            checks: session.catalogue().collect(),
            checks_not_run: finding::not_run(session, judge),
            faults_not_injected: session
                .faults
                .iter()
                .filter(|it| !session.can_inject(it))
                .cloned()
                .collect(),
        }
    }
}
