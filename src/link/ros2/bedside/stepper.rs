//! Moves a hub's clock, sends what is due, and hears the answers.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use r2r::{QosProfile, WrappedTypesupport, rosgraph_msgs::msg::Clock};
use serde_json::Value;

use super::{Tester, barrier::Barrier, held::Held, player::Seen, simulated::OwnBsn};
use crate::{
    core::Time,
    link::ros2::{
        CLOCK, PROGRESS, messages,
        rcl::{Node, Publisher, Side},
    },
};

/// How long a node gets for what it does as it is made.
pub const MOMENT: Duration = Duration::from_secs(1);
/// With steps up to this long, the clock also stops for each reading. With longer ones a reading
/// waits for the next step, or they would save little.
const SHORT_STEP: Time = Time::from_millis(100);
/// While a hub starts up, its clock moves by a second this often.
const START_PACE: Duration = Duration::from_millis(250);
/// Sensors that never stop asking cannot hold the clock for more rounds than this.
const MOST_ROUNDS: usize = 100;

pub struct HubClock {
    port: Publisher,
    pub shows: Time,
    followed_since: Option<Instant>,
}

impl HubClock {
    pub fn new(node: &mut Node) -> Result<Self> {
        let qos = QosProfile::default().keep_last(1);
        let port = node.advertise(CLOCK, "rosgraph_msgs/msg/Clock", qos)?;
        Ok(Self { port, shows: Time::ZERO, followed_since: None })
    }

    fn show(&mut self, node: &Node, time: Time) -> Result<()> {
        self.shows = time;
        node.publish(self.port, &Clock { clock: messages::stamp(time) }.to_serialized_bytes()?)
    }

    /// A hub may need time to pass before it comes up. It passes in whole seconds, so that the hub's
    /// timers have the same phase in every session.
    pub fn run_on(&mut self, node: &Node) -> Result<()> {
        ensure!(node.endpoints(Side::Publishes, PROGRESS)?.is_empty(), OwnBsn);
        if node.count_subscribers(self.port) == 0 {
            return Ok(());
        }
        let followed = self.followed_since.get_or_insert_with(Instant::now).elapsed();
        let seconds = followed.saturating_sub(MOMENT).div_duration_f64(START_PACE) as u64;
        self.show(node, Time::from_secs(seconds))
    }
}

pub struct Stepper<'a, 'b> {
    pub tester: &'a mut Tester<'b>,
    pub clock: HubClock,
    pub barrier: Barrier,
    /// The messages that stand on the hub's outputs.
    pub latest: Vec<(usize, Value)>,
    /// How often it has looked for the sensors' calls since the last step.
    pub rounds: usize,
}

/// A part of a session that is being played.
pub struct Stretch {
    pub now: Time,
    pub until: Time,
    pub step: Time,
}

impl Stepper<'_, '_> {
    /// Sends what is due or, if nothing is, takes one step. So the hub has seen each time before it
    /// gets the readings of that time, and each answer counts from the time that its clock showed.
    pub fn advance(&mut self, stretch: &mut Stretch, held: &mut Held) -> Result<()> {
        let (Stretch { now, until, step }, due) = (stretch, self.tester.player.due());
        if due <= *now {
            self.send(*now, &mut held.seen)?;
        } else if self.is_called()? {
            let player = &mut self.tester.player;
            let value = |key: &str| player.read(*now, key, &mut held.seen);
            self.tester.wiring.answer(value)?;
            self.barrier.wait(&mut self.tester.wiring.node, Time::ZERO)?;
        } else {
            let stop = if *step <= SHORT_STEP { due.min(*until) } else { *until };
            let next = next_multiple(*now, *step).min(stop);
            self.step_to(self.clock.shows + (next - *now))?;
            *now = next;
        }
        self.hear(*now, held)?;
        if self.barrier.has_lost_a_node() {
            self.tester.check()
        } else {
            self.tester.check_now_and_then()
        }
    }

    /// Lets time pass with no readings, and nobody judging.
    pub fn idle_until(&mut self, goal: Time, step: Time) -> Result<()> {
        while self.clock.shows < goal {
            self.step_to(next_multiple(self.clock.shows, step).min(goal))?;
            while self.is_called()? {
                let player = &mut self.tester.player;
                self.tester.wiring.answer(|key| player.rehearse(key))?;
                self.barrier.wait(&mut self.tester.wiring.node, Time::ZERO)?;
            }
            self.tester.listen(&mut self.latest)?;
        }
        Ok(())
    }

    fn is_called(&mut self) -> Result<bool> {
        self.rounds += 1;
        Ok(self.rounds <= MOST_ROUNDS && self.tester.wiring.is_called()?)
    }

    fn step_to(&mut self, time: Time) -> Result<()> {
        let (node, step) = (&mut self.tester.wiring.node, time - self.clock.shows);
        self.clock.show(node, time)?;
        self.rounds = 0;
        self.barrier.wait(node, step)
    }

    fn send(&mut self, now: Time, seen: &mut Seen) -> Result<()> {
        let (Tester { player, wiring, .. }, mut in_flight) = (&mut *self.tester, Vec::new());
        while player.due() <= now {
            for (input, message) in player.act(now, seen) {
                // The hub's queue may hold only one.
                if in_flight.contains(&input) {
                    self.barrier.wait(&mut wiring.node, Time::ZERO)?;
                    in_flight.clear();
                }
                wiring.publish(input, message, self.clock.shows)?;
                in_flight.push(input);
            }
        }
        if in_flight.is_empty() { Ok(()) } else { self.barrier.wait(&mut wiring.node, Time::ZERO) }
    }

    fn hear(&mut self, now: Time, held: &mut Held) -> Result<()> {
        for heard in self.tester.wiring.take()? {
            held.hear(self.tester, now, &heard)?;
            if self.tester.wiring.outputs[heard.output].wanted.needed {
                self.tester.keep(heard, &mut self.latest);
            }
        }
        Ok(())
    }
}

fn next_multiple(after: Time, step: Time) -> Time {
    step * (after.nanos() / step.nanos() + 1)
}
