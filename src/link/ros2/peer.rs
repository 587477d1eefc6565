//! What the four nodes have in common: spinning, heartbeats, and the session's clock.

use std::{
    collections::{HashMap, VecDeque},
    mem::ManuallyDrop,
    time::{Duration, Instant, SystemTime},
};

use anyhow::{Context, Result, bail, ensure};
use futures::{
    FutureExt, Stream, StreamExt,
    stream::{LocalBoxStream, SelectAll},
};
use r2r::{
    Client, Publisher, QosProfile, ServiceRequest, WrappedServiceTypeSupport, WrappedTypesupport,
    adapta::{
        msg::{Control, HubLog, Observation, Observations, Progress},
        srv::ReadVitals,
    },
    rosgraph_msgs::msg::Clock,
};

use super::{CLOCK, CONTROL, PROGRESS, Role, messages, rcl, service::Call, teardown};
use crate::{
    config::{Layers, Session},
    core::Time,
    exit::CouldNotTest,
    interrupt,
    link::wire::{codec::Topic, ledger::Ledger},
};

pub const HEARTBEAT: Duration = Duration::from_millis(250);
/// A node that is silent for this long has vanished, and a message this late is lost.
pub const TIMEOUT: Duration = Duration::from_secs(10);
/// The most messages to take in one go, so that a flood cannot keep a node from its work.
const BATCH: usize = 2000;

pub enum Incoming {
    Bsn(Topic, Vec<u8>),
    HubLog(HubLog),
    Profile(Observation),
    Observations(&'static str, Observations),
    Call(Call),
    Calls(ServiceRequest<ReadVitals::Service>),
}

enum Message {
    Control(Control),
    Clock(Clock),
    Progress(Progress),
    Other(Incoming),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Phase {
    Wait,
    Run,
    Stop,
}

pub struct Peer<'a> {
    pub node: ManuallyDrop<r2r::Node>,
    pub session: &'a Session,
    pub inbox: VecDeque<Incoming>,
    pub sent: Ledger,
    pub received: Ledger,
    /// What the next heartbeat will say.
    pub progress: Progress,
    /// The latest heartbeat of each other node, and when it came.
    pub others: HashMap<String, (Instant, Progress)>,
    pub phase: Phase,
    pub stop_bsn: bool,
    /// The oracle's simulated time.
    pub clock: Time,
    role: Role,
    streams: SelectAll<LocalBoxStream<'static, Message>>,
    heartbeat: Publisher<Progress>,
    last_beat: Instant,
    joined: Instant,
    oracle_heard: Option<Instant>,
    started: Instant,
    /// Since when the node has lacked messages that others say they sent.
    short_since: Option<Instant>,
}

/// Reliable, and deep enough for all that can be in flight.
pub fn lossless() -> QosProfile {
    QosProfile::default().reliable().keep_last(5000)
}

/// For messages of which the latest says it all.
pub fn latest() -> QosProfile {
    QosProfile::default().reliable().keep_last(50)
}

pub fn system_time() -> Time {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().into()
}

impl<'a> Peer<'a> {
    pub fn join(role: Role, layers: &'a Layers) -> Result<Self> {
        let namespace = rcl::namespaces(&layers.session().link)[0].trim_end_matches('/');
        let node =
            r2r::Context::create().and_then(|ros| r2r::Node::create(ros, role.into(), namespace));
        let mut node = node.context(CouldNotTest("cannot start ROS 2".into()))?;
        let mut streams = SelectAll::new();
        streams.push(node.subscribe(PROGRESS, latest())?.map(Message::Progress).boxed_local());
        if role != Role::Oracle {
            streams.push(node.subscribe(CONTROL, latest())?.map(Message::Control).boxed_local());
            if layers.session().link.use_sim_time {
                streams.push(node.subscribe(CLOCK, latest())?.map(Message::Clock).boxed_local());
            }
        }
        Ok(Self {
            heartbeat: node.create_publisher(PROGRESS, latest())?,
            node: ManuallyDrop::new(node),
            session: layers.session(),
            inbox: VecDeque::new(),
            sent: Ledger::default(),
            received: Ledger::default(),
            progress: Progress {
                source: role.to_string(),
                session: role.fingerprint(layers),
                waiting_for: "its first look at the graph".into(),
                ..Progress::default()
            },
            others: HashMap::new(),
            phase: Phase::Wait,
            stop_bsn: false,
            clock: Time::ZERO,
            role,
            streams,
            last_beat: Instant::now(),
            joined: Instant::now(),
            oracle_heard: None,
            started: Instant::now(),
            short_since: None,
        })
    }

    /// Brings a stream's items to the inbox.
    pub fn listen(&mut self, stream: impl Stream<Item = Incoming> + 'static) {
        self.streams.push(stream.map(Message::Other).boxed_local());
    }

    /// Subscribes to a topic whose messages are numbered.
    pub fn subscribe<T: WrappedTypesupport + 'static>(
        &mut self,
        topic: &'static str,
        qos: QosProfile,
        wrap: impl Fn(T) -> Incoming + 'static,
    ) -> Result<()> {
        let stream = self.node.subscribe(topic, qos)?;
        self.listen(stream.map(wrap));
        self.received.entry(topic);
        Ok(())
    }

    /// Waits for messages, and takes those that have come.
    ///
    /// r2r moves one message for each subscription in a spin, to a short channel that drops what
    /// does not fit. Emptying every channel after every spin is what keeps it from dropping any.
    pub fn spin(&mut self, timeout: Duration) -> Result<()> {
        let mut timeout = timeout.min(HEARTBEAT);
        for _ in 0..BATCH {
            self.node.spin_once(std::mem::take(&mut timeout));
            let mut idle = true;
            while let Some(Some(message)) = self.streams.next().now_or_never() {
                self.take(message);
                idle = false;
            }
            if idle {
                break;
            }
        }
        if self.last_beat.elapsed() >= HEARTBEAT {
            self.beat()?;
        }
        Ok(())
    }

    fn take(&mut self, message: Message) {
        match message {
            Message::Other(incoming) => self.inbox.push_back(incoming),
            Message::Clock(clock) => self.clock = self.clock.max(messages::time(&clock.clock)),
            Message::Progress(it) => {
                drop(self.others.insert(it.source.clone(), (Instant::now(), it)))
            }
            // A STOP before anything else is the end of an earlier session.
            Message::Control(it)
                if it.phase == Control::STOP as u8 && self.oracle_heard.is_none() => {}
            Message::Control(control) => {
                (self.oracle_heard, self.stop_bsn) = (Some(Instant::now()), control.stop_bsn);
                if control.phase == Control::STOP as u8 {
                    self.phase = Phase::Stop;
                } else if control.phase == Control::RUN as u8 && self.phase == Phase::Wait {
                    self.start(messages::time(&control.start));
                }
            }
        }
    }

    /// Begins the session, which started at this system time.
    pub fn start(&mut self, start: Time) {
        let ago = Duration::from(system_time() - start).min(TIMEOUT);
        (self.phase, self.started) = (Phase::Run, Instant::now() - ago);
    }

    /// Forgets a session that is over.
    pub fn rest(&mut self) {
        (self.phase, self.oracle_heard, self.received.lost) = (Phase::Wait, None, 0);
        self.progress.done = false;
    }

    /// The session's time, in wall time.
    pub fn now(&self) -> Time {
        if self.phase == Phase::Wait { Time::ZERO } else { self.started.elapsed().into() }
    }

    pub fn beat(&mut self) -> Result<()> {
        self.progress.lost = self.received.lost;
        (self.progress.channels, self.progress.sent) = self.sent.latest.clone().into_iter().unzip();
        self.last_beat = Instant::now();
        Ok(self.heartbeat.publish(&self.progress)?)
    }

    /// Says that all before `until` has been sent.
    pub fn acknowledge(&mut self, until: Time) -> Result<()> {
        self.progress.until = messages::stamp(until);
        self.beat()
    }

    /// Says the same for a part of this node that keeps its own time and has one channel.
    pub fn acknowledge_as(&mut self, channel: &str, seq: u32, until: Time) -> Result<()> {
        let (channels, sent, until) = (vec![channel.into()], vec![seq], messages::stamp(until));
        let progress =
            Progress { source: channel.into(), channels, sent, until, ..Progress::default() };
        Ok(self.heartbeat.publish(&progress)?)
    }

    /// The time before which all that these sources have sent has arrived, if that is known.
    pub fn complete_until(&mut self, sources: &[&str]) -> Result<Option<Time>> {
        let (mut until, mut missing) = (Time::NEVER, 0);
        for &source in sources {
            let Some((_, progress)) = self.others.get(source) else { return Ok(None) };
            let channels = progress.channels.iter().zip(&progress.sent);
            missing +=
                channels.map(|(it, &sent)| u64::from(self.received.missing(it, sent))).sum::<u64>();
            until = until.min(messages::time(&progress.until));
        }
        if missing == 0 {
            self.short_since = None;
        } else if self.short_since.get_or_insert_with(Instant::now).elapsed() > TIMEOUT {
            self.received.lost += missing;
            bail!("{missing} messages never reached the {} node", self.role);
        }
        Ok((missing == 0).then_some(until))
    }

    /// Says what the node still waits for, if anything.
    pub fn wait_for(&mut self, what: Option<String>) -> Result<()> {
        let what = what.unwrap_or_default();
        if what != std::mem::replace(&mut self.progress.waiting_for, what.clone()) {
            self.beat()
        } else {
            Ok(())
        }
    }

    /// Whether a node other than the oracle should go on.
    pub fn goes_on(&self) -> Result<bool> {
        let wait = self.session.link.wait;
        match self.oracle_heard {
            _ if self.phase == Phase::Stop || interrupt::requested() => return Ok(false),
            Some(heard) => ensure!(heard.elapsed() < TIMEOUT, "the oracle node vanished"),
            // In wall time the simulated BSN is like any other, and needs no tester.
            None if self.role == Role::Bsn && !self.session.link.use_sim_time => {}
            None => ensure!(
                self.joined.elapsed() < wait.into(),
                "no oracle node appeared within {wait}"
            ),
        }
        Ok(true)
    }

    /// Runs a node's work, and tells the oracle how it ended.
    pub fn serve(&mut self, work: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let result = work(self);
        self.progress.done = self.phase == Phase::Stop;
        self.progress.error = match &result {
            Err(error) => format!("{error:#}"),
            Ok(()) if self.progress.done => String::new(),
            Ok(()) => format!("the {} node was stopped", self.role),
        };
        // An oracle that hears of an error answers with STOP.
        let since = Instant::now();
        self.beat()?;
        while self.phase != Phase::Stop
            && self.oracle_heard.is_some()
            && since.elapsed() < 4 * HEARTBEAT
        {
            self.spin(HEARTBEAT)?;
        }
        result.map_err(|error| CouldNotTest(format!("{error:#}")).into())
    }

    /// The response, or none if the session ends or the time is up first.
    pub fn call<S: WrappedServiceTypeSupport + 'static>(
        &mut self,
        client: &Client<S>,
        request: &S::Request,
        timeout: Duration,
    ) -> Result<Option<S::Response>> {
        let (mut response, since) = (Box::pin(client.request(request)?), Instant::now());
        while self.goes_on()? && since.elapsed() < timeout {
            self.spin(timeout)?;
            if let Some(response) = (&mut response).now_or_never() {
                return Ok(Some(response?));
            }
        }
        Ok(None)
    }

    pub fn has_publisher(&self, topic: &str) -> Result<bool> {
        Ok(!self.node.get_publishers_info_by_topic(&self.resolve(topic)?, false)?.is_empty())
    }

    /// The name under which the graph knows a topic of this node.
    pub fn resolve(&self, topic: &str) -> Result<String> {
        rcl::resolve(topic, &self.node.fully_qualified_name()?)
    }
}

impl Drop for Peer<'_> {
    fn drop(&mut self) {
        // SAFETY: nothing uses the field after this.
        teardown::retire(unsafe { ManuallyDrop::take(&mut self.node) });
    }
}
