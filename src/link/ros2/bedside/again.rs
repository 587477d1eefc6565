//! Plays the smaller sessions that shrink a live finding, each against a fresh hub.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use super::Witness;
use crate::{
    config::Session,
    interrupt,
    judge::Judge,
    link::process::Started,
    records::Model,
    run::{self, Ending},
};

/// For all of a session's findings together.
const BUDGET: Duration = Duration::from_secs(15);

/// Each finding gets its share of the time. `start` starts the hub.
pub fn shrinker<'a>(
    model: &'a Model,
    findings: usize,
    start: impl Fn() -> Result<Started> + 'a,
) -> impl FnMut(&Session) -> Result<(Judge, Ending)> + 'a {
    let (began, mut turn) = (Instant::now(), (None, Instant::now()));
    move |session| {
        if turn.0 != session.finding {
            turn = (session.finding.clone(), Instant::now());
        }
        let has_time =
            turn.1.elapsed() < BUDGET / findings.max(1) as u32 && began.elapsed() < 2 * BUDGET;
        ensure!(has_time && !interrupt::requested(), "the time for shrinking is up");
        let mut judge = run::judge(session, session.settling());
        let mut ending = super::play(session, model, &mut start()?, &mut judge)?;
        judge.close(ending.reached, &mut ending.error);
        Ok((judge, ending))
    }
}

/// The first session has shown that the hub follows the clock.
impl Witness for Judge {}
