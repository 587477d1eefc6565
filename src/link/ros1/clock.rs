//! Simulated time for a BSN that follows `/clock`, and gives no other help.

use std::{
    thread,
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use serde_json::json;

use super::{
    CLOCK, Incoming, Link, QUEUE,
    followers::{Activity, Followers},
};
use crate::{
    config::{Attach, Session},
    core::{Component, Observation, Time},
    interrupt,
    link::{idle::Processes, wire::codec::Topic},
};

const SECOND: Time = Time::from_secs(1);
/// While the BSN starts, the clock gains a second this often.
pub const STARTING: Duration = Duration::from_millis(50);
/// roscpp sleeps in simulated time by looking at the clock every millisecond.
const POLL: Duration = Duration::from_micros(1200);
/// The wait after a look at a busy node. It doubles, since each look takes a core from that node.
const FIRST_NAP: Duration = Duration::from_micros(30);
/// How long to wait for a hub that has answered every step of late, before looking at its threads.
const EXPECT: Duration = Duration::from_millis(250);
/// How long the clock is held to see whether a silent hub answers all the same.
const HOLD: Duration = Duration::from_millis(1500);

/// What is done with each thing that the BSN says.
pub type Listener<'a> = dyn FnMut(&Link, Incoming) + 'a;

pub struct Clock {
    pub step: Time,
    followers: Followers,
    /// Whether the hub is the only node that acts by the clock.
    hub_alone: bool,
    /// What `/clock` says.
    now: Time,
    ticked: Instant,
    /// Whether the hub has given an outcome since the last tick, and after how many in a row.
    answered: bool,
    streak: u64,
    /// For how long the hub has given none. None while it says that it is off.
    silence: Option<Time>,
    /// The longest silence that is known not to be a wait in wall time.
    trusted: Time,
}

impl Clock {
    pub fn new(session: &Session) -> Self {
        let hub_alone = session.attach() == Attach::Sensors;
        // The SA-BSN's nodes begin each cycle at the time that wakes them, so a step that does
        // not divide the period lengthens it. Under its own loop the periods are not known.
        let rate = if hub_alone { session.bsn.hub_rate } else { session.bsn.max_hub_rate };
        let period = (1e9 / rate).ceil().max(1.0) as u64;
        let step = Time::from_nanos(period.div_ceil(period.div_ceil(SECOND.nanos())));
        let is_called = session.attach() == Attach::Patient;
        let own = if is_called { Processes::own() } else { Processes::default() };
        Self {
            step,
            followers: Followers::new(
                step.max(SECOND / 10).into(),
                session.test.patience.into(),
                own,
            ),
            hub_alone,
            now: Time::ZERO,
            ticked: Instant::now(),
            answered: false,
            streak: 0,
            silence: Some(Time::ZERO),
            trusted: SECOND * 2,
        }
    }

    /// Keeps time going while the BSN starts. It moves by whole seconds, so that a timer's phase
    /// does not depend on how long that takes.
    pub fn run_on(&mut self, link: &Link) -> Result<()> {
        if self.ticked.elapsed() < STARTING { Ok(()) } else { self.publish(link, SECOND) }
    }

    /// Brings every node to the time at which the session begins.
    pub fn begin(&mut self, link: &mut Link, listener: &mut Listener) -> Result<()> {
        self.settle(link, listener)?;
        self.tick(link, SECOND, listener)
    }

    /// Sends what the tester's sensors said in a step, moves on by that step, and returns when the
    /// BSN has caught up.
    pub fn advance(
        &mut self,
        link: &mut Link,
        own: &[(Time, Observation)],
        listener: &mut Listener,
    ) -> Result<()> {
        self.followers.renew();
        self.silence = self.silence.map(|it| it + self.step);
        for (_, observation) in own {
            // One at a time, since messages on different topics can overtake each other.
            if link.publish(observation)? {
                self.settle(link, listener)?;
            }
        }
        self.tick(link, self.step, listener)?;
        let topic = link.codec.address(Topic::Outcome).0;
        ensure!(link.node.hears(topic), "the BSN vanished: nothing publishes on {topic} any more");
        self.check_silence(link, listener)
    }

    fn publish(&mut self, link: &Link, step: Time) -> Result<()> {
        (self.now, self.ticked) = (self.now + step, Instant::now());
        let (sec, nanosec) = self.now.to_stamp();
        link.node.publish(CLOCK, &json!({ "clock": { "sec": sec, "nanosec": nanosec } }))
    }

    fn tick(&mut self, link: &mut Link, step: Time, listener: &mut Listener) -> Result<()> {
        self.answered = false;
        self.publish(link, step)?;
        if self.hub_alone && self.streak >= 3 {
            self.listen(link, EXPECT, listener)?;
        }
        // A node that polls is asleep until it next looks, unless its answer shows that it has.
        if !self.has_looked() {
            self.settle(link, listener)?;
            self.listen(link, POLL, listener)?;
        }
        self.settle(link, listener)?;
        self.streak = if self.answered { self.streak + 1 } else { 0 };
        Ok(())
    }

    fn has_looked(&self) -> bool {
        self.hub_alone && self.answered
    }

    /// A hub that keeps wall time would seem to stall, since the clock runs away from it.
    fn check_silence(&mut self, link: &mut Link, listener: &mut Listener) -> Result<()> {
        if self.silence.is_some_and(|it| it > self.trusted) {
            (self.trusted, self.answered) = (self.trusted * 2, false);
            self.listen(link, HOLD, listener)?;
            ensure!(
                !self.answered,
                "the hub answered while {CLOCK} stood still, so it waits in wall time; leave out \
                 --use-sim-time"
            );
        }
        Ok(())
    }

    /// Listens for this long, or until the hub alone has answered.
    fn listen(&mut self, link: &mut Link, time: Duration, listener: &mut Listener) -> Result<()> {
        let end = Instant::now() + time;
        while !self.has_looked()
            && let Some(left) = end.checked_duration_since(Instant::now())
        {
            self.take(link, left, listener)?;
        }
        Ok(())
    }

    /// Listens until the BSN has nothing left to do.
    fn settle(&mut self, link: &mut Link, listener: &mut Listener) -> Result<()> {
        // Many nodes that poll are never all still for the length of a look.
        let enough = if self.hub_alone { 20 } else { 2 };
        let (mut stirring, mut nap) = (0, FIRST_NAP);
        while !interrupt::requested() {
            let (activity, calls) = (self.followers.look(&link.sight.processes), link.calls);
            for _ in 0..QUEUE {
                if !self.take(link, Duration::ZERO, listener)? {
                    break;
                }
            }
            if activity == Activity::Busy || link.calls > calls {
                thread::sleep(nap);
                (stirring, nap) = (0, POLL.min(2 * nap));
            } else if activity == Activity::Stirring && stirring + 1 < enough {
                stirring += 1;
            } else {
                break;
            }
        }
        Ok(())
    }

    /// Whether something came.
    fn take(&mut self, link: &mut Link, wait: Duration, listener: &mut Listener) -> Result<bool> {
        let Some(incoming) = link.receive(wait)? else { return Ok(false) };
        match incoming {
            Incoming::Observation(Observation::Outcome(_)) => {
                (self.answered, self.silence) = (true, Some(Time::ZERO));
            }
            Incoming::Observation(Observation::Switch {
                component: Component::Hub, on, ..
            }) => {
                self.silence = on.then_some(Time::ZERO);
            }
            _ => {}
        }
        listener(link, incoming);
        Ok(true)
    }
}
