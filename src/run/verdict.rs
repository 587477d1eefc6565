//! From what a judge has seen to the verdict on each requirement, and on the session.

use serde::{Deserialize, Serialize};

use super::{
    Ending,
    finding::{self, Finding},
};
use crate::{
    config::Session,
    exit::Exit,
    judge::{
        Judge,
        checks::{Check, Concern, Need},
        requirements::Exercise,
    },
    spec::Demand,
    text::{self, count},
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

#[derive(Clone, Copy, Debug, PartialEq, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Status {
    Met,
    Broken,
    NotExercised,
}

/// How one requirement has fared.
#[derive(Clone, Debug, Serialize)]
pub struct Standing {
    pub id: String,
    pub text: String,
    pub verdict: Status,
    #[serde(flatten)]
    pub exercise: Exercise,
    /// Whether a thorough session has to exercise it.
    #[serde(skip)]
    is_needed: bool,
}

pub fn standings(session: &Session, judge: &Judge, findings: &[Finding]) -> Vec<Standing> {
    let not_run = finding::not_run(session, judge);
    let requirements =
        session.spec.requirements.iter().enumerate().map(|(position, (id, requirement))| {
            let checks = match &requirement.demand {
                Demand::Checks(names) => names.clone(),
                _ => vec![id.clone()],
            };
            let checks = checks.into_iter().filter_map(|name| Concern(name).check());
            let checks: Vec<_> = checks.filter(|_| session.spec.is_sa_bsn()).collect();
            let idle = checks.iter().map(|check| not_run.get(check)).collect::<Option<Vec<_>>>();
            let idle = idle.and_then(|reasons| Some(reasons.first()?.to_string()));
            let own = judge.requirements.as_ref().map(|it| it.exercise(position));
            let exercise = match (&requirement.demand, own) {
                (Demand::Value(_) | Demand::Sent(_), Some(own)) if idle.is_none() => own,
                _ if idle.is_some() => Exercise { lacks: idle, ..Exercise::default() },
                _ => {
                    let is_of_cases = checks.iter().all(|it| it.explains_cases());
                    let cases =
                        if is_of_cases { judge.tally.total().cases } else { judge.tally.outcomes };
                    Exercise { cases, ..Exercise::default() }
                }
            };
            let verdict = match exercise.lacks {
                _ if findings.iter().any(|it| it.requirement.as_ref() == Some(id)) => {
                    Status::Broken
                }
                Some(_) => Status::NotExercised,
                None => Status::Met,
            };
            let is_needed = !matches!(requirement.demand, Demand::Checks(_))
                && checks.iter().all(|&it| session.is_checking(it));
            Standing {
                id: id.clone(),
                text: requirement.text.clone(),
                verdict,
                exercise,
                is_needed,
            }
        });
    requirements.collect()
}

pub fn decide(
    session: &Session,
    judge: &Judge,
    standings: &[Standing],
    findings: &[Finding],
    ending: &Ending,
) -> (Verdict, String) {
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
    let lack = match &session.finding {
        _ if ending.interrupted => {
            Some(format!("interrupted after {}", ending.reached.whole_seconds()))
        }
        _ if ending.doubt.is_some() => ending.doubt.clone(),
        _ if session.against.is_some() && judge.versions.is_none() => {
            Some("only `run` and `replay` can hold a session against an earlier one".into())
        }
        _ if judge.incomparable.is_some() => judge.incomparable.clone(),
        Some(concern) => lack_of_replay(concern, session, judge, standings),
        None => lack_of_session(session, judge, standings),
    };
    match lack {
        Some(lack) => (Verdict::CouldNotTest, lack),
        None => (Verdict::Passed, why_passed(session, judge, standings, findings)),
    }
}

/// What kept a replay from reaching its scene.
pub(super) fn lack_of_replay(
    concern: &Concern,
    session: &Session,
    judge: &Judge,
    standings: &[Standing],
) -> Option<String> {
    let not_run =
        concern.check().and_then(|check| finding::not_run(session, judge).get(&check).copied());
    let standing = standings.iter().find(|it| it.id == concern.0);
    if let Some(lack) = not_run {
        return Some(format!("the check `{concern}` could not run: {lack}"));
    }
    if !session.faults.iter().all(|it| session.can_inject(it)) {
        return Some(
            "the finding needs a fault that cannot be caused from here; try --attach sensors"
                .into(),
        );
    }
    let stalled = judge.log.evidence.iter().find(|&(&cause, _)| {
        cause.check == Check::Stall && !finding::is_known(cause, session, judge)
    });
    let is_loop = session.mape.watch.is_some();
    let unreached = (stalled.filter(|_| !is_loop).map(|(_, it)| it.example.clone()))
        .or_else(|| unheard(session, judge).filter(|_| !is_loop))
        .or_else(|| {
            standing.filter(|it| it.exercise.cases == 0).and_then(|it| it.exercise.lacks.clone())
        });
    unreached.map(|why| format!("the replay did not reach its scene: {why}"))
}

fn lack_of_session(session: &Session, judge: &Judge, standings: &[Standing]) -> Option<String> {
    let (spec, undecided) =
        (&session.spec, judge.requirements.as_ref().map_or(0, |it| it.undecided()));
    let is_due = |&(position, it): &(usize, &Standing)| {
        it.is_needed
            && it.verdict == Status::NotExercised
            && (session.test.thorough || spec.is_expectation(position))
    };
    let unexercised = standings.iter().enumerate().find(is_due).map(|(_, it)| it);
    Some(match judge.tally.total().cases {
        _ if judge.appraisal().is_some_and(|it| it.windows == 0) => {
            "the session is shorter than the learned oracle's window".into()
        }
        _ if session.oracle.is_some() && !judge.has(Need::Prediction) => {
            Need::Prediction.lack().into()
        }
        _ if session.mape.watch.is_some() => {
            return (!judge.has(Need::LoopMessages)).then(|| Need::LoopMessages.lack().into());
        }
        0 if judge.tally.outcomes == 0 => "the hub gave no outcome".into(),
        _ if spec.requirements.is_empty()
            && (judge.versions.is_some() || session.oracle.is_some()) =>
        {
            return None;
        }
        _ if spec.requirements.is_empty() => {
            "the spec has no requirement, so these results serve only for --against or an oracle"
                .into()
        }
        0 if spec.is_sa_bsn() || spec.requirements.values().any(|it| it.bounds().is_some()) => {
            format!(
                "none of {} outcomes was a test case; try a longer session",
                count(judge.tally.outcomes)
            )
        }
        _ if undecided > 0 => format!(
            "{} came while too many vitals were changing to tell whether it is right",
            text::counted(undecided, "answer")
        ),
        _ if let Some(it) = unexercised => format!(
            "{} was not exercised: {}",
            it.id,
            it.exercise.lacks.as_deref().unwrap_or_default()
        ),
        _ if standings.iter().all(|it| it.verdict == Status::NotExercised) => {
            "no requirement was exercised".into()
        }
        _ => return unheard(session, judge).filter(|_| session.is_checking(Check::Silence)),
    })
}

/// A sensor that has not sent yet, in a session too short to call that a finding.
fn unheard(session: &Session, judge: &Judge) -> Option<String> {
    let stage_judge = judge.stage_judge.as_ref().filter(|it| it.has(Need::Sensors))?;
    let known = judge.log.of(Check::Silence).filter(|_| session.finding.is_none());
    let unheard = stage_judge.unheard() - known.map(|it| it.sensors).unwrap_or_default();
    let names = unheard.iter().map(|sensor| session.vitals.keys()[sensor].clone());
    (!unheard.is_empty()).then(|| format!("no reading of {} was seen", text::list(names)))
}

fn why_passed(
    session: &Session,
    judge: &Judge,
    standings: &[Standing],
    findings: &[Finding],
) -> String {
    let total = judge.tally.total();
    let idle: Vec<_> = standings
        .iter()
        .filter(|it| it.is_needed && it.verdict == Status::NotExercised)
        .map(|it| &it.id)
        .collect();
    let reason = match (&session.finding, total.ptcr()) {
        (Some(concern), _) => return format!("the finding `{concern}` did not show"),
        _ if session.mape.watch.is_some() => return "there is no new finding in the loop".into(),
        _ if judge.versions.is_some() => {
            "no settled answer, delay or pace differs from the earlier session's".into()
        }
        _ if session.spec.requirements.is_empty() => "the learned oracle finds no change".into(),
        _ if findings.iter().any(|it| it.unlisted) => {
            "the BSN is unchanged on the seed of the known findings, so those of this seed are not new".into()
        }
        _ if findings.iter().any(|it| it.accepted) => "there is no new finding".into(),
        (_, Some(ptcr)) if ptcr < session.min_pass_rate => format!(
            "{ptcr:.2} % of the cases passed; the checks that the others fail are turned off"
        ),
        (_, Some(ptcr)) if total.failed() > 0 => {
            format!("{ptcr:.2} % of the cases passed, and {} % must", session.min_pass_rate)
        }
        _ if !session.spec.is_sa_bsn() && idle.is_empty() => {
            format!("every requirement is met, in {}", text::counted(total.cases, "case"))
        }
        _ => format!("all {} cases passed", count(total.cases)),
    };
    let has_no_alarm = judge.alarms().is_some_and(|it| it.raised + it.missed == 0);
    match &idle[..] {
        [] => reason,
        _ if has_no_alarm => format!("{reason}, but no alarm was exercised"),
        _ => format!("{reason}, but this was not exercised: {}", text::list(idle)),
    }
}
