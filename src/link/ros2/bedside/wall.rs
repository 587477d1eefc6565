//! Plays a session in wall time.

use std::{
    thread,
    time::{Duration, Instant},
};

use anyhow::{Result, bail, ensure};

use super::{NAP, Tester, WATCH_EVERY, held::Held, wiring::Heard};
use crate::{
    core::Time,
    interrupt,
    link::{
        pause::Pulse,
        ros2::{
            CLOCK,
            peer::system_time,
            rcl::{Endpoint, Node, Side},
        },
    },
};

/// The judge stays this far behind, so that a message that the tester took late still counts from
/// when it was sent, and a hub that was killed is not blamed for its silence.
const HOLD: Time = Time::from_secs(2);
/// How long a hub that has its topics gets to discover the tester's, and to say its first word.
const SHORTEST_START: Duration = Duration::from_secs(1);
const LONGEST_START: Duration = Duration::from_secs(5);

pub fn play(tester: &mut Tester) -> Result<()> {
    let mut starved_since = None;
    // A hub that needs time to pass never comes up.
    tester.gather(|node| {
        let follower = follower(node, |_| true)?;
        starved_since = follower.is_some().then(|| starved_since.unwrap_or_else(Instant::now));
        refuse(follower.filter(|_| starved_since.is_some_and(|it| it.elapsed() > LONGEST_START)))
    })?;
    let is_hub = |node: &str| {
        tester.wiring.ends().any(|(_, it)| it.side == Side::Publishes && it.node == node)
    };
    refuse(follower(&tester.wiring.node, is_hub)?)?;

    let (since, mut latest) = (Instant::now(), Vec::new());
    tester.await_latched(&mut latest)?;
    while since.elapsed()
        < if tester.all_have_spoken(&latest) { SHORTEST_START } else { LONGEST_START }
    {
        tester.nap()?;
        tester.listen(&mut latest)?;
    }
    let seen = tester.begin(latest, Time::ZERO)?;
    let mut driver = Driver {
        held: Held::new(tester, seen, HOLD),
        second: (Time::ZERO, 0),
        started: Instant::now(),
        sound_until: Time::ZERO,
        tester,
    };
    let played = driver.play();
    // After a crash the rest is judged too, and must not lack what was sent.
    let crashed = driver.tester.await_crash().is_some();
    let until = if crashed { driver.now() } else { driver.sound_until };
    driver.held.release(driver.tester, until);
    played
}

fn follower(node: &Node, counts: impl Fn(&str) -> bool) -> Result<Option<Endpoint>> {
    Ok(node.endpoints(Side::Subscribes, CLOCK)?.into_iter().find(|it| counts(&it.node)))
}

fn refuse(follower: Option<Endpoint>) -> Result<()> {
    let Some(Endpoint { node, .. }) = follower else { return Ok(()) };
    bail!(
        "{node} is in simulated time and waits for {CLOCK}; add --use-sim-time, or start it without `use_sim_time`"
    )
}

struct Driver<'a, 'b> {
    tester: &'a mut Tester<'b>,
    started: Instant,
    held: Held,
    /// The start of the latest second, and the messages since.
    second: (Time, u64),
    /// Until then both the hub and the tester are known to have been there.
    sound_until: Time,
}

impl Driver<'_, '_> {
    fn now(&self) -> Time {
        self.started.elapsed().into()
    }

    fn play(&mut self) -> Result<()> {
        let (session, mut pulse) = (self.tester.session, Pulse::new(self.tester.session));
        while self.held.goes_on(self.sound_until, session.duration) && !interrupt::requested() {
            let due = Some(self.tester.player.due())
                .filter(|&it| self.held.goes_on(it, session.duration));
            thread::sleep(due.map_or(NAP, |due| Duration::from(due - self.now()).min(NAP)));
            pulse.check()?;
            let now = self.now();
            self.tester.wiring.take()?.into_iter().try_for_each(|heard| self.hear(heard))?;
            if due.is_some_and(|due| due <= now) {
                // A reading counts from before the hub can have it.
                for (input, message) in self.tester.player.act(self.now(), &mut self.held.seen) {
                    self.tester.wiring.publish(input, message, system_time())?;
                }
            }
            if self.tester.watched.elapsed() > WATCH_EVERY {
                self.tester.check()?;
                self.sound_until = now - NAP.into();
                self.held.follow(self.tester, now);
            }
        }
        Ok(())
    }

    fn hear(&mut self, heard: Heard) -> Result<()> {
        let link = &self.tester.session.link;
        // Another machine has another clock.
        let stamp = heard.sent.filter(|_| !link.allow_remote).or(heard.arrived);
        let age = stamp.map_or(Time::ZERO, |stamp| system_time() - stamp);
        let time = (self.now() - age).max(self.tester.reached);
        let (start, count) = self.second;
        self.second =
            if time < start + Time::from_secs(1) { (start, count + 1) } else { (time, 1) };
        ensure!(
            self.second.1 <= link.max_rate,
            "the BSN sends more than `link.max_rate`, {} messages a second",
            link.max_rate
        );
        self.held.hear(self.tester, time, &heard)
    }
}
