//! Tells a hub's fault from one that the steps of its clock have caused.
//!
//! A timer that is shorter than a step fires once in it, so a correct hub that counts its ticks is
//! slow. The scene of the first finding is therefore played again, on the same hub, with the
//! session's steps and with the finest ones.

use anyhow::Result;

use super::{
    held::Held,
    player::Seen,
    stepper::{Stepper, Stretch},
};
use crate::{
    config::Session,
    core::{Channel, Observation, Observer, Time},
    run,
};

/// A fault that comes and goes may by chance show with one step and not with the other.
const ROUNDS: usize = 3;
const SECOND: Time = Time::from_secs(1);
/// The least that is played before a finding.
const LEAD: Time = Time::from_secs(5);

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

/// Fails if the finding at `first` is the doing of the steps.
pub fn check_steps(stepper: &mut Stepper, first: Time) -> Result<(), NeedsStep> {
    let (link, lost) = (&stepper.tester.session.link, stepper.tester.lost);
    // A hub that cannot go on has not cleared itself.
    let is_cleared = link.finest_step < link.step
        && (0..ROUNDS).all(|_| goes_away(stepper, first).unwrap_or(false));
    stepper.tester.lost = lost;
    if is_cleared { Err(NeedsStep((link.step / 10).max(link.finest_step))) } else { Ok(()) }
}

fn goes_away(stepper: &mut Stepper, first: Time) -> Result<bool> {
    let Session { link, spec, .. } = stepper.tester.session;
    let lead = spec.settling().max(LEAD);
    let now = (first - lead).whole_seconds();
    // A slow hub may still show the answer that the scene demands, and is then late with the next.
    let coarse = Stretch { now, until: first + lead * 3, step: link.step };
    let Some(again) = first_finding(stepper, coarse)? else { return Ok(false) };
    let fine = Stretch { now, until: first.max(again) + spec.deadline(), step: link.finest_step };
    Ok(first_finding(stepper, fine)?.is_none())
}

/// The hub remembers the session, so the excerpt is judged like a bag that begins in the middle.
fn first_finding(stepper: &mut Stepper, mut stretch: Stretch) -> Result<Option<Time>> {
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
    }
    judge.close(stretch.now - from, &mut None);
    Ok(judge.log.evidence.values().map(|it| from + it.first).min())
}

fn sets_the_scene(observation: &Observation) -> bool {
    use Observation::*;
    !matches!(observation, Reading { .. } | Truth { .. } | Tick)
}
