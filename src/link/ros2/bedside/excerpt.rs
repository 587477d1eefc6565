//! Tells a hub's fault from one that its clock has caused.
//!
//! A timer that is shorter than a step fires once in it, so a correct hub that counts its ticks is
//! slow. So is one that follows the clock and has a timer in wall time. The scene of the first
//! finding is therefore played again on the same hub: with the session's steps and with pauses, and
//! then with the finest steps.

use std::{thread, time::Duration};

use anyhow::{Result, bail, ensure};

use super::{
    held::Held,
    player::Seen,
    stepper::{MOMENT, Stepper, Stretch},
};
use crate::{
    config::Session,
    core::{Channel, Observation, Observer, Time},
    link::ros2::CLOCK,
    run,
};

/// A fault that comes and goes may by chance show with one step and not with the other.
const ROUNDS: usize = 3;
const SECOND: Time = Time::from_secs(1);
/// The least that is played before a finding.
const LEAD: Time = Time::from_secs(5);
/// The clock stands still for this long in all while the finding's deadline runs, since a fast
/// timer in wall time would else fire unnoticed.
const SHORT_PAUSES: Duration = Duration::from_millis(300);

/// The hub fails with the session's steps, and not with these.
#[derive(Debug)]
pub struct NeedsStep(pub Time);

impl std::fmt::Display for NeedsStep {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "what the BSN did wrong goes away when its clock moves in shorter steps, as when it \
             counts the ticks of a fast timer; it needs `--step {}`",
            self.0
        )
    }
}

impl std::error::Error for NeedsStep {}

/// The topic on which the hub published by itself.
#[derive(Debug)]
struct WallTimer(String);

impl std::fmt::Display for WallTimer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "the BSN published on {} while {CLOCK} stood still, so it has a timer in wall time; \
             use the node's clock, or leave out --use-sim-time",
            self.0
        )
    }
}

impl std::error::Error for WallTimer {}

/// With which steps a finding shows again.
#[derive(PartialEq)]
enum Shows {
    Never,
    WithLongSteps,
    Always,
}

/// Fails if the finding at `first` is the doing of the clock.
pub fn check_clock(stepper: &mut Stepper, first: Time) -> Result<()> {
    let (link, lost) = (&stepper.tester.session.link, stepper.tester.lost);
    let mut is_cleared = true;
    for _ in 0..ROUNDS {
        let shows = play_again(stepper, first);
        stepper.tester.lost = lost;
        match shows {
            Err(error) if error.is::<WallTimer>() => return Err(error),
            // A hub that cannot go on has not cleared itself.
            Err(_) | Ok(Shows::Always) => return Ok(()),
            Ok(shows) => is_cleared &= shows == Shows::WithLongSteps,
        }
    }
    ensure!(!is_cleared, NeedsStep((link.step / 10).max(link.finest_step)));
    Ok(())
}

fn play_again(stepper: &mut Stepper, first: Time) -> Result<Shows> {
    let Session { link, spec, .. } = stepper.tester.session;
    let (lead, deadline) = (spec.settling().max(LEAD), spec.deadline());
    let now = (first - lead).whole_seconds();
    // A slow hub may still show the answer that the scene demands, and is then late with the next.
    let coarse = Stretch { now, until: first + lead * 3, step: link.step };
    let (mut paused_at, mut has_waited) = (first - deadline, false);
    let pause = |stepper: &mut Stepper, now: Time, is_last: bool| {
        if has_waited || now <= paused_at && !is_last {
            return Ok(());
        }
        has_waited = is_last || now >= first;
        let share = (now - std::mem::replace(&mut paused_at, now)).secs() / deadline.secs();
        stand_still(stepper, if has_waited { MOMENT * 5 / 4 } else { SHORT_PAUSES.mul_f64(share) })
    };
    let Some(again) = first_finding(stepper, coarse, pause)? else { return Ok(Shows::Never) };
    let fine = Stretch { now, until: first.max(again) + deadline, step: link.finest_step };
    let stays =
        link.finest_step >= link.step || first_finding(stepper, fine, |_, _, _| Ok(()))?.is_some();
    Ok(if stays { Shows::Always } else { Shows::WithLongSteps })
}

fn stand_still(stepper: &mut Stepper, time: Duration) -> Result<()> {
    thread::sleep(time);
    let wiring = &mut stepper.tester.wiring;
    match wiring.take()?.first() {
        Some(heard) => bail!(WallTimer(wiring.outputs[heard.output].topic.clone())),
        None => Ok(()),
    }
}

/// The hub remembers the session, so the excerpt is judged like a bag that begins in the middle.
/// `pause` is called whenever the hub has caught up, and is told when that is for the last time.
fn first_finding(
    stepper: &mut Stepper,
    mut stretch: Stretch,
    mut pause: impl FnMut(&mut Stepper, Time, bool) -> Result<()>,
) -> Result<Option<Time>> {
    let (session, from, step) = (stepper.tester.session, stretch.now, stretch.step);
    stepper.idle_until(stepper.clock.shows.whole_seconds() + SECOND, step)?;

    // An earlier session's answers are of other times than the excerpt's.
    let alone = Session { earlier: None, ..session.clone() };
    let (mut judge, mut seen) = (run::judge(&alone, session.settling()), Seen::new());
    stepper.tester.rewind()?;
    let player = &mut stepper.tester.player;
    for bed in 0..session.beds() {
        let unseen = (0..session.spec.vitals.len()).map(Channel::Vital).map(Observation::Unseen);
        seen.extend([Observation::Bed(bed)].into_iter().chain(unseen).map(|it| (from, it)));
    }
    while player.due() < from {
        player.act(player.due(), &mut seen);
        seen.drain(..).filter(|(_, it)| sets_the_scene(it)).for_each(|(_, it)| {
            judge.observe(Time::ZERO, &it);
        });
    }
    for (output, message) in &stepper.latest {
        player.hear(from, *output, message, &mut seen)?;
    }
    let mut held = Held::new(stepper.tester, seen, Time::ZERO);
    while stretch.now < stretch.until && judge.log.evidence.is_empty() {
        stepper.advance(&mut stretch, &mut held)?;
        held.seen.drain(..).for_each(|(time, it)| judge.observe(time - from, &it));
        pause(stepper, stretch.now, false)?;
    }
    pause(stepper, stretch.now, true)?;
    judge.close(stretch.now - from, &mut None);
    Ok(judge.log.evidence.values().map(|it| from + it.first).min())
}

fn sets_the_scene(observation: &Observation) -> bool {
    use Observation::*;
    !matches!(observation, Reading { .. } | Truth { .. } | Tick)
}
