//! From what the checks saw to findings, each with a small session that shows it again.

mod files;
mod reproducer;
mod shrink;

use indexmap::IndexMap;
use serde::Serialize;

pub use self::{
    files::write_findings,
    reproducer::{Reproducer, passes_when_fixed, reproduce},
    shrink::shrink,
};
use crate::{
    config::Session,
    judge::{
        Judge,
        checks::{Check, Evidence, Stage},
    },
    spec::sa_bsn::enabled,
    text,
};

/// Where the reproducers are among the results.
pub const FOLDER: &str = "findings";

/// One thing that is wrong with the BSN.
#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    pub check: Check,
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
    pub first_seconds: f64,
    pub accepted: bool,
    /// Whether it fails the session.
    pub fails: bool,
    /// The reproducer's path in the results folder.
    pub replay: String,
}

/// The findings of a session, the most dangerous first.
pub fn findings(session: &Session, judge: &Judge) -> Vec<Finding> {
    let evidence = judge.book.evidence.iter().filter(|(check, _)| is_run(session, judge, **check));
    evidence.map(|(&check, evidence)| Finding::new(check, evidence, session, judge)).collect()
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
    let off_scale = check == Check::Level && judge.book.evidence.contains_key(&check);
    session.is_checking(check) && (judge.has(check.describe().1) || off_scale)
}

impl Finding {
    fn new(check: Check, evidence: &Evidence, session: &Session, judge: &Judge) -> Self {
        let (stage, _, wrong) = check.describe();
        let sensors: Vec<_> =
            evidence.sensors.iter().map(|sensor| session.vitals.keys()[sensor].clone()).collect();
        let all = sensors.len() > 2 && sensors.len() == enabled(&session.vitals).count();
        let whose = if all { "each vital".into() } else { text::list(&sensors) };
        let often = match evidence.count {
            1 if check.is_learned() => "in one measure".into(),
            count if check.is_learned() => format!("in {count} measures"),
            1 => "once".into(),
            count => format!("{} times", text::count(count)),
        };
        let accepted = session.accept.get(&check).is_some_and(|known| {
            known.is_empty()
                || sensors.iter().all(|it| known.iter().any(|known| text::same(known, it)))
        });
        // A lower bar asks only for that pass rate, and for a hub that is still there.
        let below_bar = judge.tally.total().ptcr().is_some_and(|ptcr| ptcr < session.min_pass_rate);
        let counts = session.min_pass_rate == 100.0
            || below_bar && (check.explains_cases() || check == Check::Level)
            || check.is_of_loop()
            || check.is_learned()
            || check == Check::Stall && judge.watchdog.overdue();
        Self {
            check,
            stage,
            responsibility: check.responsibility(),
            message: format!("{}, {often}.", wrong.replace("{}", &whose)),
            example: evidence.example.clone(),
            sensors,
            cases: evidence.count,
            first_seconds: evidence.first.secs(),
            accepted,
            fails: counts && !accepted,
            replay: format!("{FOLDER}/{check}.yaml"),
        }
    }
}
