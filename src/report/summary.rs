use std::{cmp::Reverse, time::Duration};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::Folder;
use crate::{
    domain::{Change, InputSource, Level, Seed, Time},
    exit::Exit,
    judge::{Count, Judge, Rate, Silence},
    session::{Attach, Ending, Session},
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
    pub findings: Vec<Finding>,
}

#[derive(Debug, Serialize)]
pub struct Pairing {
    pub expected: Level,
    pub actual: &'static str,
    #[serde(flatten)]
    pub count: Count,
}

/// Something that is wrong with the BSN.
#[derive(Debug, Serialize)]
pub struct Finding {
    pub check: &'static str,
    pub stage: &'static str,
    pub message: String,
    pub cases: u64,
    /// Whether it fails the session, or `min_pass_rate` tolerates it.
    pub fails: bool,
    /// A session document that shows it again.
    pub replay: &'static str,
}

impl Summary {
    pub const FORMAT: u32 = 1;

    pub fn new(session: &Session, judge: &Judge, ending: &Ending, wall: Duration) -> Self {
        let (tally, stall) = (&judge.tally, judge.watchdog.stall());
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
        let finding = |check, message, cases, fails| Finding {
            check,
            stage: "hub",
            message,
            cases,
            fails,
            replay: Folder::CONFIG,
        };
        // A silence from which the hub came back is one failure, which a lower bar tolerates.
        let stall_fails = judge.watchdog.overdue() || session.min_pass_rate == 100.0;
        let too_few = total.ptcr().is_some_and(|ptcr| ptcr < session.min_pass_rate);
        let findings = [
            (total.failed() > 0)
                .then(|| finding("oracle", describe_failures(total), total.failed(), too_few)),
            stall.map(|silence| finding("stall", describe_stall(silence), 1, stall_fails)),
        ];
        let findings: Vec<_> = findings.into_iter().flatten().collect();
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
            adaptations: Change::OBJECTS.into_iter().zip(tally.adaptations).collect(),
            simulated_seconds: ending.reached.secs(),
            wall_seconds: wall.as_secs_f64(),
            interrupted: ending.interrupted,
            lost_messages: ending.lost_messages,
            findings,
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
    if let Some(finding) = findings.iter().find(|finding| finding.fails) {
        return (Verdict::Failed, finding.message.clone());
    }
    match total.ptcr() {
        _ if ending.interrupted => {
            (Verdict::CouldNotTest, format!("interrupted after {}", whole_seconds(ending.reached)))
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

fn describe_failures(total: Count) -> String {
    format!(
        "the hub's level was wrong in {} of {} cases",
        count(total.failed()),
        count(total.cases)
    )
}

fn describe_stall(Silence { from, length }: Silence) -> String {
    let (from, length) = (whole_seconds(from), whole_seconds(length));
    format!("the hub stopped answering at {from}, for {length} while its sensors sent")
}

pub(super) fn whole_seconds(time: Time) -> Time {
    Time::from_secs(time.secs() as u64)
}
