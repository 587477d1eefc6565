//! From what the checks saw to findings, each with a small session that shows it again.

mod accept_file;
mod files;
mod regression;
mod reproducer;
mod review;
mod shrink;

use std::collections::BTreeMap;

use indexmap::IndexMap;
use serde::Serialize;

use self::review::Review;
pub use self::{
    accept_file::{AcceptFile, is_same},
    files::write_findings,
    regression::mark_intermittent,
    reproducer::{Player, Reproducer, passes_when_fixed, reproduce, reproduce_with},
    review::Gone,
    shrink::shrink,
};
use crate::{
    config::{Entry, Session},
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
    #[serde(skip)]
    pub evidence: Evidence,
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
    /// Whether it is accepted only because the BSN is unchanged, and is not among the known findings.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub unlisted: bool,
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
    let (review, mut all) = (review(session, judge), BTreeMap::new());
    for (&cause, evidence) in judge.log.evidence.iter().filter(|(cause, _)| counts(cause)) {
        let is_accepted = is_accepted(cause, evidence, session);
        match review.as_ref().filter(|_| !is_accepted).and_then(|it| it.what_is_new(cause)) {
            Some(new) if new.is_empty() => all.extend([(cause, (evidence.clone(), true))]),
            Some(new) => all.extend(new.into_iter().map(|(cause, it)| (cause, (it, false)))),
            None => all.extend([(cause, (evidence.clone(), is_accepted))]),
        }
    }
    let finding =
        |(cause, (evidence, is_known))| Finding::new(cause, evidence, is_known, session, judge);
    all.into_iter().map(finding).collect()
}

/// Whether all that was seen of a cause is among the known scenes.
pub fn is_known(cause: Cause, session: &Session, judge: &Judge) -> bool {
    review(session, judge).and_then(|it| it.what_is_new(cause)).is_some_and(|it| it.is_empty())
}

/// The known scenes that went right.
pub fn gone(session: &Session, judge: &Judge) -> Vec<Gone> {
    review(session, judge).map(|it| it.gone()).unwrap_or_default()
}

fn review<'a>(session: &'a Session, judge: &'a Judge) -> Option<Review<'a>> {
    let census = judge.log.census.as_ref().filter(|_| session.knows_scenes())?;
    Some(Review::new(session, census))
}

/// Whether it is known for any cause, or for each of its vitals, whatever the scene.
fn is_accepted(cause: Cause, evidence: &Evidence, session: &Session) -> bool {
    entries(cause, session).any(|known| {
        let is_known = |sensor: usize| {
            let name = &session.vitals.keys()[sensor];
            known.iter().any(|it| matches!(it, Entry::Vital(it) if text::same(it, name)))
        };
        let has_vitals = known.iter().any(|it| it.scenes().is_none());
        let is_named = cause.requirement.is_none() || !evidence.sensors.is_empty();
        known.is_empty() || has_vitals && is_named && evidence.sensors.iter().all(is_known)
    })
}

/// The lists of `accept` that are about a cause.
fn entries(cause: Cause, session: &Session) -> impl Iterator<Item = &Vec<Entry>> {
    session.accept.iter().filter(move |(it, _)| names(it, cause, session)).map(|(_, list)| list)
}

fn names(named: &Concern, cause: Cause, session: &Session) -> bool {
    Some(&named.0) == requirement(cause, session)
        || cause.requirement.is_none() && named.is_check(cause.check)
}

/// The id of the one that a cause breaks.
fn requirement(cause: Cause, session: &Session) -> Option<&String> {
    let concern = concern(cause, session);
    let broken = session.spec.requirements.iter().find(|(id, it)| match &it.demand {
        Demand::Checks(names) => names.contains(&concern.0),
        _ => **id == concern.0 && (cause.requirement.is_some() || session.spec.is_sa_bsn()),
    });
    broken.map(|(id, _)| id)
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
    /// Reports leave out what is known, so that the new stands alone.
    pub fn is_shown(&self) -> bool {
        !self.accepted || self.unlisted
    }

    /// With other words for how often, which end the message of a check.
    pub fn recounted(self, often: &str) -> Self {
        let wrong = self.message.rsplit_once(", ").map_or(&*self.message, |it| it.0);
        Self { message: format!("{wrong}, {often}."), ..self }
    }

    fn new(
        cause: Cause,
        evidence: Evidence,
        is_known: bool,
        session: &Session,
        judge: &Judge,
    ) -> Self {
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
        let requirement = requirement(cause, session).cloned();
        let accepted =
            is_known || session.is_unchanged && !check.is_of_versions() && !check.is_learned();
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
            None if check.is_of_versions() => {
                (format!("{wrong}: {} ({often}).", evidence.example), check.to_string())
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
            unlisted: accepted && !is_known,
            fails: !(accepted || is_of_cases && meets_bar),
            replay: format!("{FOLDER}/{file}.yaml"),
            evidence,
        }
    }
}
