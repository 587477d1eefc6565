//! Plays the smaller sessions that shrink a live finding, each against a fresh hub.

use std::{
    path,
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};

use super::{process::Started, witness::Witness};
use crate::{
    config::Session,
    core::{Observation, Observer, Time},
    interrupt,
    judge::{Judge, Watchdog},
    records::Model,
    run::{self, Ending, Folder, Recorder, Results, finding},
};

/// For all of a session's findings together. One that has not yet shown again gets twice its share.
const BUDGET: Duration = Duration::from_secs(14);
const TIME_IS_UP: &str = "the time for shrinking is up";

/// Plays a session against a live hub, and says how it ended.
pub type Play<'a> = &'a dyn Fn(&Session, &Model, &mut Started, &mut dyn Witness) -> Result<Ending>;

/// Ends a live session, whose hub has been stopped. Its findings are shrunk at once if the tester
/// drives the clock, and has a command that starts the hub afresh.
pub fn finish(
    recorder: Recorder,
    ending: &Ending,
    model: &Model,
    start: Option<&String>,
    play: Play,
) -> Result<Results> {
    let Some(start) = start.filter(|_| recorder.session.link.use_sim_time && ending.is_sound())
    else {
        return recorder.finish(ending);
    };
    let (name, config) =
        (recorder.session.name.clone(), path::absolute(recorder.folder.path.join(Folder::CONFIG))?);
    let share = BUDGET / finding::findings(&recorder.session, &recorder.judge).len().max(1) as u32;
    let deadline = Instant::now() + 2 * BUDGET;
    let (mut concern, mut since, mut has_shown) = (None, Instant::now(), false);
    let mut attempt = |session: &Session| {
        if concern != session.finding {
            (concern, since, has_shown) = (session.finding.clone(), Instant::now(), false);
        }
        let end = deadline.min(since + if has_shown { share } else { 2 * share });
        ensure!(Instant::now() < end && !interrupt::requested(), TIME_IS_UP);
        let about = [("ADAPTA_SCENARIO", name.as_ref()), ("ADAPTA_CONFIG", config.as_os_str())];
        let mut hub = Started::spawn(start, about, tempfile::tempfile()?)?;
        let (judge, ending) = judged(session, model, &mut hub, play, Some(deadline))?;
        has_shown |= !finding::findings(session, &judge).is_empty();
        Ok((judge, ending))
    };
    recorder.finish_with(ending, Some((&mut attempt, model)))
}

/// Plays and judges a session in this process, and writes nothing.
pub fn judged(
    session: &Session,
    model: &Model,
    hub: &mut Started,
    play: Play,
    deadline: Option<Instant>,
) -> Result<(Judge, Ending)> {
    let mut attempt = Attempt { judge: run::judge(session, session.settling()), deadline };
    let mut ending = play(session, model, hub, &mut attempt)?;
    attempt.judge.close(ending.reached, &mut ending.error);
    Ok((attempt.judge, ending))
}

/// It blames the clock for nothing, since the first session has shown that the hub follows that.
struct Attempt {
    judge: Judge,
    deadline: Option<Instant>,
}

impl Observer for Attempt {
    fn observe(&mut self, now: Time, observation: &Observation) {
        self.judge.observe(now, observation);
    }
}

impl Witness for Attempt {
    fn watchdog(&self) -> &Watchdog {
        &self.judge.watchdog
    }

    fn flush(&mut self) -> Result<()> {
        ensure!(self.deadline.is_none_or(|it| Instant::now() < it), TIME_IS_UP);
        Ok(())
    }
}
