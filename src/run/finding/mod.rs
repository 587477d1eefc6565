//! From what the checks saw to findings, each with a small session that shows it again.

mod files;
mod reproducer;
mod shrink;

use indexmap::IndexMap;
use serde::Serialize;

pub use self::{
    files::write_findings,
    reproducer::{Player, Reproducer, passes_when_fixed, reproduce, reproduce_with},
    shrink::shrink,
};
use crate::{
    config::Session,
    judge::{
        Judge,
        checks::{Cause, Check, Concern, Evidence, Stage},
    },
    spec::{Demand, sa_bsn::enabled},
    text,
};

/// Where the reproducers are among the results.
pub const FOLDER: &str = "findings";

/// One thing that is wrong with the BSN.
#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    #[serde(skip)]
    pub cause: Cause,
    pub check: Check,
    /// The id of the one that it breaks.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub requirement: Option<String>,
    pub stage: Stage,
    /// Of the adaptation loop: R-Detect, R-Solution or R-Distribution.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub responsibility: Option<&'static str>,
    /// One sentence: what is wrong, and how often.
    pub message: String,
    pub example: String,
    pub sensors: Vec<String>,
    /// How many cases, outcomes or readings showed it.
    pub cases: u64,
    /// How many stretches of time did.
    pub episodes: u64,
    pub first_seconds: f64,
    pub accepted: bool,
    /// Whether it fails the session.
    pub fails: bool,
    /// The reproducer's path in the results folder.
    pub replay: String,
}

/// The findings of a session, the most dangerous first.
pub fn findings(session: &Session, judge: &Judge) -> Vec<Finding> {
    let counts = |cause: &Cause| match cause.requirement {
        Some(_) => session.finding.as_ref().is_none_or(|only| *only == concern(*cause, session)),
        None => is_run(session, judge, cause.check),
    };
    let evidence = judge.log.evidence.iter().filter(|(cause, _)| counts(cause));
    evidence.map(|(&cause, evidence)| Finding::new(cause, evidence, session, judge)).collect()
}

/// What settings call it.
pub fn concern(cause: Cause, session: &Session) -> Concern {
    Concern(
        cause
            .requirement
            .map_or(cause.check.to_string(), |it| session.spec.requirements.keys()[it].clone()),
    )
}

/// For each check that did not run, the reason.
pub fn not_run(session: &Session, judge: &Judge) -> IndexMap<Check, &'static str> {
    let idle = session.catalogue().filter(|&check| !is_run(session, judge, check));
    idle.map(|check| {
        (
            check,
            if session.is_checking(check) { check.describe().1.lack() } else { "it is turned off" },
        )
    })
    .collect()
}

fn is_run(session: &Session, judge: &Judge, check: Check) -> bool {
    let is_self_evident =
        matches!(check, Check::Level | Check::Silence) && judge.log.of(check).is_some();
    session.is_checking(check) && (judge.has(check.describe().1) || is_self_evident)
}

impl Finding {
    /// With other words for how often, which end the message of a check.
    pub fn recounted(self, often: &str) -> Self {
        let wrong = self.message.rsplit_once(", ").map_or(&*self.message, |it| it.0);
        Self { message: format!("{wrong}, {often}."), ..self }
    }

    fn new(cause: Cause, evidence: &Evidence, session: &Session, judge: &Judge) -> Self {
        let (check, concern) = (cause.check, concern(cause, session));
        let (stage, _, wrong) = check.describe();
        let sensors: Vec<_> =
            evidence.sensors.iter().map(|sensor| session.vitals.keys()[sensor].clone()).collect();
        let all = sensors.len() > 2 && sensors.len() == enabled(&session.vitals).count();
        let whose = if all { "each vital".into() } else { text::list(&sensors) };
        let often = match if check.is_learned() { evidence.count } else { evidence.episodes } {
            1 if check.is_learned() => "in one measure".into(),
            count if check.is_learned() => format!("in {count} measures"),
            1 => "once".into(),
            count => format!("{} times", text::count(count)),
        };
        let requirement = session.spec.requirements.iter().find(|(id, it)| match &it.demand {
            Demand::Checks(names) => names.contains(&concern.0),
            _ => **id == concern.0,
        });
        let requirement = requirement.map(|(id, _)| id.clone());
        let is_its = |named: &Concern| {
            Some(&named.0) == requirement.as_ref()
                || cause.requirement.is_none() && named.is_check(check)
        };
        let accepted =
            session.accept.iter().filter(|(named, _)| is_its(named)).any(|(_, known)| {
                let is_known = |vital: &String| known.iter().any(|known| text::same(known, vital));
                known.is_empty()
                    || sensors.iter().all(is_known)
                        && (cause.requirement.is_none() || !sensors.is_empty())
            });
        // A lower bar is for the cases alone.
        let is_of_cases = check.explains_cases()
            || matches!(check, Check::Wrong | Check::Overdue) && !session.spec.is_sa_bsn();
        let meets_bar = session.min_pass_rate < 100.0
            && judge.tally.total().ptcr().is_some_and(|ptcr| ptcr >= session.min_pass_rate);
        let (message, file) = match cause.requirement {
            Some(position) => {
                // A file's name cannot have every character, and two names may differ only in those.
                let plain = |name: &str, position: usize| {
                    let is_plain =
                        name.chars().all(|it| it.is_alphanumeric() || it == '-' || it == '_')
                            && name.len() < 60;
                    if is_plain { name.to_owned() } else { (position + 1).to_string() }
                };
                let id = plain(&concern.0, position);
                let vital = cause.vital.map(|it| format!("-{}", plain(&sensors[0], it)));
                (
                    format!("{concern}: {} ({often}).", evidence.example),
                    format!("{id}-{check}{}", vital.unwrap_or_default()),
                )
            }
            None => (format!("{}, {often}.", wrong.replace("{}", &whose)), check.to_string()),
        };
        Self {
            cause,
            check,
            requirement,
            stage,
            responsibility: check.responsibility(),
            message,
            example: evidence.example.clone(),
            sensors,
            cases: evidence.count,
            episodes: evidence.episodes,
            first_seconds: evidence.first.secs(),
            accepted,
            fails: !(accepted || is_of_cases && meets_bar),
            replay: format!("{FOLDER}/{file}.yaml"),
        }
    }
}
