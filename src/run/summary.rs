use std::{cmp::Reverse, time::Duration};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use strum::VariantArray;

use crate::{
    config::{Attach, Session},
    core::{InputSource, Object, Scheduled, Seed},
    exit::Exit,
    judge::{
        Count, Judge, Rate,
        checks::{Alarms, Check, Need},
        corridor::Margin,
        learned::Appraisal,
    },
    run::{
        Ending,
        finding::{self, Finding},
    },
    spec::sa_bsn::Level,
    text::count,
};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Passed,
    Failed,
    CouldNotTest,
}

impl From<Verdict> for Exit {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Passed => Self::Success,
            Verdict::Failed => Self::BsnFailed,
            Verdict::CouldNotTest => Self::CouldNotTest,
        }
    }
}

/// The `summary.json` of one session.
#[derive(Debug, Serialize)]
pub struct Summary {
    pub format: u32,
    pub verdict: Verdict,
    pub reason: String,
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
        let profiles = tally.by(|profile, _| profile).into_iter().filter_map(|(profile, count)| {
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
        let (verdict, reason) = decide(session, judge, &findings, ending);
        Self {
            format: Self::FORMAT,
            verdict,
            reason,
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
            alarms: judge.inspector.as_ref().and_then(|inspector| inspector.alarms()),
            margins: judge.warden.iter().flat_map(|warden| warden.margins()).collect(),
            learned: judge.appraisal().cloned(),
            findings,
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

fn decide(
    session: &Session,
    judge: &Judge,
    findings: &[Finding],
    ending: &Ending,
) -> (Verdict, String) {
    let total = judge.tally.total();
    if let Some(error) = &ending.error {
        return (Verdict::CouldNotTest, error.clone());
    }
    if ending.lost_messages > 0 {
        return (
            Verdict::CouldNotTest,
            format!("{} messages were lost", count(ending.lost_messages)),
        );
    }
    match findings.iter().filter(|finding| finding.fails).collect::<Vec<_>>()[..] {
        [] => {}
        [only] => return (Verdict::Failed, only.message.clone()),
        ref several => {
            return (Verdict::Failed, format!("{} things are wrong with the BSN", several.len()));
        }
    }
    if let Some(check) = session.finding.filter(|_| !ending.interrupted) {
        return match finding::not_run(session, judge).get(&check) {
            Some(lack) => {
                (Verdict::CouldNotTest, format!("the check `{check}` could not run: {lack}"))
            }
            None if !session.faults.iter().all(|it| session.can_inject(it)) => (
                Verdict::CouldNotTest,
                "the finding needs a fault that cannot be caused from here; try --attach sensors"
                    .into(),
            ),
            None => (Verdict::Passed, format!("the finding `{check}` did not show")),
        };
    }
    match total.ptcr() {
        _ if ending.interrupted => {
            (Verdict::CouldNotTest, format!("interrupted after {}", ending.reached.whole_seconds()))
        }
        _ if judge.appraisal().is_some_and(|it| it.windows == 0) => (
            Verdict::CouldNotTest,
            "the session is shorter than the learned oracle's window".into(),
        ),
        _ if session.oracle.is_some() && !judge.has(Need::Prediction) => {
            (Verdict::CouldNotTest, Need::Prediction.lack().into())
        }
        _ if session.mape.watch.is_some() && !judge.has(Need::LoopMessages) => {
            (Verdict::CouldNotTest, Need::LoopMessages.lack().into())
        }
        _ if session.mape.watch.is_some() => {
            (Verdict::Passed, "there is no new finding in the loop".into())
        }
        None if judge.tally.outcomes == 0 => {
            (Verdict::CouldNotTest, "the hub gave no outcome".into())
        }
        None => {
            let outcomes = count(judge.tally.outcomes);
            let reason =
                format!("none of {outcomes} outcomes was a test case; try a longer session");
            (Verdict::CouldNotTest, reason)
        }
        Some(_) if findings.iter().any(|it| it.accepted) => {
            (Verdict::Passed, "there is no new finding".into())
        }
        Some(_) if total.failed() == 0 => {
            (Verdict::Passed, format!("all {} cases passed", count(total.cases)))
        }
        Some(ptcr) => {
            let reason =
                format!("{ptcr:.2} % of the cases passed, and {} % must", session.min_pass_rate);
            (Verdict::Passed, reason)
        }
    }
}
