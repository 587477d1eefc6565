//! Plays a session in simulated time: the tester steps `/clock`, and waits for the hub each time.

use std::{fs, io::Write, time::Instant};

use anyhow::{Result, bail, ensure};
use itertools::Itertools;

use super::{
    Tester,
    barrier::Barrier,
    excerpt,
    held::Held,
    note_of,
    player::Seen,
    stepper::{HubClock, MOMENT, Stepper, Stretch},
};
use crate::{
    core::Time,
    interrupt,
    link::ros2::{
        CLOCK, PROGRESS,
        rcl::{Endpoint, Side},
    },
};

const SECOND: Time = Time::from_secs(1);
/// How far the clock of a hub that runs on jumps between two sessions.
const REST: Time = Time::from_secs(60);

/// The hub is adapta's own `bsn` node, which has a faster way of keeping step.
#[derive(Debug)]
pub struct OwnBsn;

impl std::fmt::Display for OwnBsn {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("another node of adapta's is in this ROS domain")
    }
}

pub fn play(tester: &mut Tester) -> Result<()> {
    let mut clock = HubClock::new(&mut tester.wiring.node)?;
    tester.gather(|node| clock.run_on(node))?;
    let followers = await_followers(tester)?;
    let barrier = greet(tester, &followers, &mut clock)?;
    // The clock of a hub that runs on must not be turned back.
    let note = note_of("clock", followers.iter());
    let left_at = fs::read_to_string(&note).ok().and_then(|it| it.parse().ok());
    clock.shows = clock.shows.max(left_at.map_or(Time::ZERO, |it: Time| it + REST));

    let mut stepper = Stepper { tester, clock, barrier, latest: Vec::new(), rounds: 0 };
    let played = warm_up(&mut stepper).and_then(|seen| play_through(&mut stepper, seen));
    if !stepper.tester.started_it {
        let mut file = tempfile::NamedTempFile::new()?;
        write!(file, "{}", stepper.clock.shows)?;
        _ = file.persist(note);
    }
    played
}

/// The subscribers of the clock. Each bed's hub must be among them.
fn await_followers(tester: &mut Tester) -> Result<Vec<Endpoint>> {
    let since = Instant::now();
    loop {
        let wiring = &tester.wiring;
        ensure!(wiring.node.endpoints(Side::Publishes, PROGRESS)?.is_empty(), OwnBsn);
        if let Some(other) = wiring.node.endpoints(Side::Publishes, CLOCK)?.first() {
            bail!("{} also publishes {CLOCK}, which the tester must drive alone", other.node);
        }
        let followers = wiring.node.endpoints(Side::Subscribes, CLOCK)?;
        let follows = |end: &Endpoint| followers.iter().any(|it| it.node == end.node);
        let beds: Vec<_> =
            wiring.ends().filter(|(_, end)| follows(end)).map(|(bed, _)| bed).collect();
        let Some((_, end)) = wiring.ends().find(|(bed, _)| !beds.contains(bed)) else {
            return Ok(followers);
        };
        ensure!(
            since.elapsed() < 2 * MOMENT,
            "{} does not follow {CLOCK}; start it with `--ros-args -p use_sim_time:=true`, \
             or leave out --use-sim-time",
            end.node
        );
        tester.nap()?;
    }
}

/// Waits until the hub's nodes spin, and know of the tester.
fn greet(tester: &mut Tester, followers: &[Endpoint], clock: &mut HubClock) -> Result<Barrier> {
    let (wiring, link) = (&mut tester.wiring, &tester.session.link);
    let hub =
        wiring.ends().map(|(_, end)| (end, true)).chain(followers.iter().map(|it| (it, false)));
    let hub: Vec<_> = hub.unique_by(|(end, _)| &end.node).collect();
    let found = hub.iter().filter_map(|(end, _)| end.process());
    let processes = found.chain(tester.bsn.processes()).collect();
    let nodes = hub.iter().map(|(end, needed)| (end.node.clone(), *needed)).collect();
    let mut barrier = Barrier::new(&mut wiring.node, nodes, processes, link)?;
    for (all, limit) in [(false, link.wait.into()), (true, MOMENT)] {
        let since = Instant::now();
        while barrier.greet(&tester.wiring.node, all)? && since.elapsed() < limit {
            clock.run_on(&tester.wiring.node)?;
            tester.nap()?;
        }
    }
    if !barrier.end_greeting() {
        // Nothing tells when it has discovered the tester.
        std::thread::sleep(MOMENT);
    }
    Ok(barrier)
}

/// Runs the clock until the hub has spoken, and on to a whole second. One that only answers gets
/// `link.wait` of its own time.
fn warm_up(stepper: &mut Stepper) -> Result<Seen> {
    let link = &stepper.tester.session.link;
    let first = stepper.clock.shows.whole_seconds() + SECOND;
    let mut goal = first;
    loop {
        stepper.idle_until(goal, link.step)?;
        let Stepper { tester, latest, .. } = stepper;
        if goal == first {
            tester.await_latched(latest)?;
        }
        if tester.all_have_spoken(latest) || goal >= first + link.wait {
            return tester.begin(latest.clone(), REST);
        }
        tester.check_now_and_then()?;
        goal = goal + SECOND;
    }
}

fn play_through(stepper: &mut Stepper, seen: Seen) -> Result<()> {
    let (session, mut held) = (stepper.tester.session, Held::new(stepper.tester, seen, Time::ZERO));
    let (end, mut played) = (session.duration, Ok(()));
    let mut stretch = Stretch { now: Time::ZERO, until: end, step: session.link.step };
    while played.is_ok() && held.goes_on(stretch.now, end) && !interrupt::requested() {
        stretch.until = if stretch.now < end { end } else { Time::NEVER };
        played = stepper.advance(&mut stretch, &mut held);
        held.follow(stepper.tester, stretch.now);
    }
    held.release(stepper.tester, stretch.now + Time::from_nanos(1));
    played?;
    stepper.tester.check()?;
    match stepper.tester.witness.first_finding(stepper.tester.reached) {
        Some(first) if !stepper.barrier.has_stalled() => excerpt::check_clock(stepper, first),
        _ => Ok(()),
    }
}
