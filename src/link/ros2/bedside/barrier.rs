//! Waits until a hub has caught up with all that it was sent, with no help from its code.
//!
//! There are two signs of that. Its processes are idle, which costs the hub nothing and holds for
//! any executor that sleeps until a message wakes it. Or each of its nodes has answered two calls
//! of a service that every node has, which also holds for one that polls. The first sign is
//! trusted for as long as calls now and then bear it out.

use std::{
    thread,
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use itertools::Itertools;
use rustix::process::Pid;
use serde_json::json;

use crate::{
    config::Link,
    core::Time,
    interrupt,
    link::{
        idle::{Doing, Processes},
        ros2::rcl::{Client, Node},
        wire::{cursor::Dialect, schema::Schema},
    },
};

/// Idleness is put to the test in each of the first waits, and then in one of so many.
const TESTED: (u64, u64) = (10, 97);
/// A hub that works for this long is asked whether it still listens.
const LONG_WORK: Duration = Duration::from_millis(300);
/// A node that had the CPU, or did not want it, for this long without answering has stalled.
const STALL: Duration = Duration::from_secs(5);
const LOOK_EVERY: Duration = Duration::from_millis(100);

pub struct Barrier {
    hub: Processes,
    /// The tester's middleware must have taken in what the hub sent.
    own: Processes,
    callees: Vec<Callee>,
    trusts_idleness: bool,
    /// Whether it is never idle.
    restless: bool,
    /// Whether a node has ended or stalled in the latest wait.
    lost_a_node: bool,
    waits: u64,
    limit: Time,
    asked: Option<Instant>,
}

struct Callee {
    client: Client,
    /// One with no topic of the session may be a node that nothing spins.
    needed: bool,
    stalled: bool,
}

impl Barrier {
    /// Each of `nodes` comes with whether it has a topic of the session.
    pub fn new(
        own: &mut Node,
        nodes: Vec<(String, bool)>,
        processes: Vec<Pid>,
        link: &Link,
    ) -> Result<Self> {
        let (services, mut callees) = (own.services()?, Vec::new());
        for (node, needed) in nodes {
            let client = client(own, &node, &services)?;
            callees.extend(client.map(|client| Callee { client, needed, stalled: false }));
        }
        let hub = Processes::new(processes.into_iter().unique());
        let (trusts_idleness, own) = (!hub.is_empty(), Processes::own());
        Ok(Self {
            hub,
            own,
            callees,
            trusts_idleness,
            restless: false,
            lost_a_node: false,
            waits: 0,
            limit: link.wait,
            asked: None,
        })
    }

    /// Calls the nodes until each has answered once, and says whether one has not. An answer also
    /// shows that the node knows of every port that the tester made before the client.
    pub fn greet(&mut self, own: &Node, all: bool) -> Result<bool> {
        // A call is lost if it comes before the node knows of the client.
        let again = self.asked.is_none_or(|it| it.elapsed() > LOOK_EVERY);
        for Callee { client, .. } in &mut self.callees {
            own.is_answered(client);
            if again && !client.was_ever_answered() && own.is_served(client) {
                own.ask(client)?;
                self.asked = Some(Instant::now());
            }
        }
        let mut awaited = self.callees.iter().filter(|it| all || it.needed);
        Ok(awaited.any(|it| !it.client.was_ever_answered()))
    }

    /// Goes on without the nodes that never answered, and says whether any did.
    pub fn end_greeting(&mut self) -> bool {
        self.callees.retain(|it| it.client.was_ever_answered());
        !self.callees.is_empty()
    }

    /// Where there is no sign at all, the hub gets the time that the `step` of its clock stands for.
    pub fn wait(&mut self, own: &mut Node, step: Time) -> Result<()> {
        (self.waits, self.lost_a_node) = (self.waits + 1, false);
        if self.trusts_idleness {
            let tested = self.waits <= TESTED.0 || self.waits.is_multiple_of(TESTED.1);
            if tested {
                self.ask(own)?;
            }
            if self.await_idleness()? {
                self.trusts_idleness = !tested || self.is_answered(own);
                if self.trusts_idleness {
                    return Ok(());
                }
            }
        }
        // The first call may be taken together with what it follows.
        for _ in 0..2 {
            self.ask(own)?;
            self.await_answers(own)?;
        }
        if !self.hub.is_empty() && !self.restless {
            self.restless = !self.await_idleness()?;
            self.trusts_idleness &= !self.restless;
        } else if self.callees.is_empty() {
            thread::sleep(step.into());
        }
        Ok(())
    }

    pub fn has_lost_a_node(&self) -> bool {
        self.lost_a_node
    }

    pub fn has_stalled(&self) -> bool {
        self.callees.iter().any(|it| it.stalled)
    }

    /// False if the hub works on and on.
    fn await_idleness(&mut self) -> Result<bool> {
        let (before, mut stopped) = (self.hub.cpu_time(), Duration::ZERO);
        let long = if self.callees.is_empty() { STALL } else { LONG_WORK };
        loop {
            match self.hub.wait_as_usual() {
                done @ (Doing::Nothing | Doing::Ended) => {
                    self.lost_a_node |= done == Doing::Ended;
                    break;
                }
                Doing::Stopped => self.bear(&mut stopped)?,
                Doing::Work if self.hub.cpu_time().saturating_sub(before) > long => {
                    return Ok(false);
                }
                Doing::Work => {}
            }
            ensure!(!interrupt::requested(), "interrupted");
        }
        while self.own.wait() == Doing::Work && !interrupt::requested() {}
        Ok(true)
    }

    fn ask(&mut self, own: &Node) -> Result<()> {
        self.callees.iter_mut().filter(|it| !it.stalled).try_for_each(|it| own.ask(&mut it.client))
    }

    /// Nobody waits for a node that has stalled, until it answers again.
    fn is_answered(&mut self, own: &Node) -> bool {
        self.callees.iter_mut().all(|callee| {
            let answered = own.is_answered(&mut callee.client);
            callee.stalled &= !answered;
            answered || callee.stalled
        })
    }

    /// Only the time that the hub could have used counts against it, so load changes nothing.
    fn await_answers(&mut self, own: &mut Node) -> Result<()> {
        let (before, mut unused, mut stopped) =
            (self.hub.cpu_time(), Duration::ZERO, Duration::ZERO);
        let stall = if self.hub.is_empty() { self.limit.into() } else { STALL };
        while !self.is_answered(own) {
            ensure!(!interrupt::requested(), "interrupted");
            if own.await_response(LOOK_EVERY)? {
                continue;
            }
            match self.hub.look() {
                Doing::Ended if !self.hub.is_empty() => unused = stall,
                Doing::Nothing | Doing::Ended => unused += LOOK_EVERY,
                Doing::Stopped => self.bear(&mut stopped)?,
                Doing::Work => {}
            }
            if unused + self.hub.cpu_time().saturating_sub(before) >= stall {
                self.lost_a_node = true;
                self.callees
                    .iter_mut()
                    .for_each(|it| it.stalled = !own.is_answered(&mut it.client));
            }
        }
        Ok(())
    }

    fn bear(&self, stopped: &mut Duration) -> Result<()> {
        *stopped += LOOK_EVERY;
        ensure!(*stopped < self.limit.into(), "the BSN was stopped by a signal for {}", self.limit);
        Ok(())
    }
}

/// For a service of the node that changes nothing. The second is there even with no parameters.
fn client(own: &mut Node, node: &str, services: &[String]) -> Result<Option<Client>> {
    let unused_hash = format!("RIHS01_{:064}", 0);
    let choices = [
        ("get_parameters", "rcl_interfaces/srv/GetParameters", "string[] names"),
        (
            "get_type_description",
            "type_description_interfaces/srv/GetTypeDescription",
            "string type_name\nstring type_hash\nbool include_type_sources",
        ),
    ];
    for (service, r#type, request) in choices {
        let service = format!("{node}/{service}");
        if services.contains(&service) {
            let request = Schema::parse(Dialect::Cdr, r#type, request)?;
            let request = request.encode(&json!({ "type_hash": unused_hash }))?;
            return own.client(&service, r#type, &request).map(Some);
        }
    }
    Ok(None)
}
