//! Plays a session in simulated time: the tester steps `/clock`, and waits for the hub each time.

use std::{
    env, fs,
    io::Write,
    path::PathBuf,
    time::{Duration, Instant},
};

use anyhow::{Result, bail, ensure};
use itertools::Itertools;
use r2r::{QosProfile, WrappedTypesupport, rosgraph_msgs::msg::Clock};

use super::{Tester, barrier::Barrier, player::Seen};
use crate::{
    core::Time,
    interrupt,
    link::ros2::{
        CLOCK, PROGRESS, messages,
        rcl::{Endpoint, Node, Publisher, Side},
    },
};

const SECOND: Time = Time::from_secs(1);
/// How long a node gets for what it does as it is made.
const MOMENT: Duration = Duration::from_secs(1);

/// The hub is adapta's own `bsn` node, which has a faster way of keeping step.
#[derive(Debug)]
pub struct OwnBsn;

impl std::fmt::Display for OwnBsn {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("another node of adapta's is in this ROS domain")
    }
}

pub fn play(tester: &mut Tester) -> Result<()> {
    let qos = QosProfile::default().keep_last(1);
    let port = tester.wiring.node.advertise(CLOCK, "rosgraph_msgs/msg/Clock", qos)?;
    let mut clock = HubClock { port, shows: Time::ZERO, followed_since: None };
    tester.gather(|node| clock.run_on(node))?;
    let followers = await_followers(tester)?;
    let barrier = greet(tester, &followers, &mut clock)?;
    let note = note_of(&followers);
    let left_at = fs::read_to_string(&note).ok().and_then(|it| it.parse().ok());
    clock.shows = clock.shows.max(left_at.map_or(Time::ZERO, |it: Time| it + SECOND * 60));

    let mut driver = Driver { tester, clock, barrier };
    let played = driver.warm_up().and_then(|seen| driver.play(seen));
    if !driver.tester.started_it {
        let mut file = tempfile::NamedTempFile::new()?;
        write!(file, "{}", driver.clock.shows)?;
        _ = file.persist(note);
    }
    played
}

/// Where the time is noted that a hub which runs on was left at. The next session must not turn
/// its clock back.
fn note_of(followers: &[Endpoint]) -> PathBuf {
    let id = followers.iter().map(|it| &it.id).min().into_iter().flatten();
    env::temp_dir().join(format!("adapta-clock-{:02x}", id.format("")))
}

struct HubClock {
    port: Publisher,
    shows: Time,
    followed_since: Option<Instant>,
}

impl HubClock {
    fn show(&mut self, node: &Node, time: Time) -> Result<()> {
        self.shows = time;
        node.publish(self.port, &Clock { clock: messages::stamp(time) }.to_serialized_bytes()?)
    }

    /// A hub may need time to pass before it comes up. One that does not finds the clock at zero,
    /// so that its timers have the same phase in every session.
    fn run_on(&mut self, node: &Node) -> Result<()> {
        ensure!(node.endpoints(Side::Publishes, PROGRESS)?.is_empty(), OwnBsn);
        if node.count_subscribers(self.port) == 0 {
            return Ok(());
        }
        let followed = self.followed_since.get_or_insert_with(Instant::now).elapsed();
        self.show(node, followed.saturating_sub(MOMENT).into())
    }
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

struct Driver<'a, 'b> {
    tester: &'a mut Tester<'b>,
    clock: HubClock,
    barrier: Barrier,
}

impl Driver<'_, '_> {
    /// Runs the clock until the hub has spoken, and on to a whole second. One that only answers
    /// gets `link.wait` of its own time.
    fn warm_up(&mut self) -> Result<Seen> {
        let (link, mut latest) = (&self.tester.session.link, Vec::new());
        let first = self.clock.shows.whole_seconds() + SECOND;
        let mut goal = first;
        loop {
            while self.clock.shows < goal {
                self.step(next_multiple(self.clock.shows, link.step).min(goal))?;
                self.tester.listen(&mut latest)?;
            }
            if goal == first {
                self.tester.await_latched(&mut latest)?;
            }
            if self.tester.all_have_spoken(&latest) || goal >= first + link.wait {
                return self.tester.begin(latest);
            }
            self.tester.check_now_and_then()?;
            goal = goal + SECOND;
        }
    }

    /// The hub has seen each time before it gets the readings of that time, and each answer counts
    /// from the time that its clock showed.
    fn play(&mut self, mut seen: Seen) -> Result<()> {
        let (session, origin) = (self.tester.session, self.clock.shows);
        let mut now = Time::ZERO;
        while now < session.duration && !interrupt::requested() {
            if self.tester.player.due() <= now {
                let messages = self.tester.player.act(now, &mut seen);
                let sent = !messages.is_empty();
                messages.into_iter().try_for_each(|(input, it)| {
                    self.tester.wiring.publish(input, it, origin + now)
                })?;
                if sent {
                    self.barrier.wait(&mut self.tester.wiring.node, Time::ZERO)?;
                }
            } else {
                now = next_multiple(now, session.link.step)
                    .min(self.tester.player.due())
                    .min(session.duration);
                self.step(origin + now)?;
            }
            self.hear(now, &mut seen)?;
            if self.barrier.has_lost_a_node() {
                self.tester.check()
            } else {
                self.tester.check_now_and_then()
            }?;
            self.tester.tell(seen.drain(..));
            self.tester.reached = now;
        }
        self.tester.check()?;
        if self.tester.witness.suspects(now) { self.check_stands_still() } else { Ok(()) }
    }

    fn step(&mut self, time: Time) -> Result<()> {
        let (node, step) = (&mut self.tester.wiring.node, time - self.clock.shows);
        self.clock.show(node, time)?;
        self.barrier.wait(node, step)
    }

    fn hear(&mut self, now: Time, seen: &mut Seen) -> Result<()> {
        for heard in self.tester.wiring.take()? {
            // By now the judge has gone past what was lost.
            self.tester.lost += heard.lost;
            self.tester.player.hear(now, heard.output, &heard.message, seen)?;
        }
        Ok(())
    }

    /// A node may subscribe to the clock and still have timers in wall time. It then seems to miss
    /// its deadlines, and goes on talking when the clock has stopped.
    fn check_stands_still(&mut self) -> Result<()> {
        let since = Instant::now();
        while since.elapsed() < MOMENT * 5 / 4 && !self.barrier.has_stalled() {
            self.tester.nap()?;
            if let Some(heard) = self.tester.wiring.take()?.first() {
                bail!(
                    "the BSN published on {} while {CLOCK} stood still, so it has a timer in wall time; \
                     use the node's clock, or leave out --use-sim-time",
                    self.tester.wiring.outputs[heard.output].topic
                );
            }
        }
        Ok(())
    }
}

fn next_multiple(after: Time, step: Time) -> Time {
    step * (after.nanos() / step.nanos() + 1)
}
