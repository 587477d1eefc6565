//! The `oracle` node: conducts the session, judges it, and writes the results.

use std::time::Instant;

use anyhow::{Result, bail, ensure};
use r2r::{
    Publisher,
    adapta::msg::{Control, Observations, Progress, Verdict, WindowVerdict},
    rosgraph_msgs::msg::Clock,
};

use super::{
    CLOCK, CONTROL, OBSERVATIONS, Role, VERDICTS, WINDOWS, messages,
    peer::{HEARTBEAT, Incoming, Peer, Phase, TIMEOUT, latest, lossless, system_time},
    rcl,
};
use crate::{
    config::{Layers, Target},
    core::{Observer, Time},
    exit::Exit,
    interrupt,
    judge::learned::Point,
    link::{
        pause::Pulse,
        process::Started,
        wall::{Overtime, Waiting},
    },
    run::{Ending, Recorder, Results},
    spec::sa_bsn::Level,
};

/// How far the simulated clock moves at a time.
const STEP: Time = Time::from_secs(2);
/// By how many steps the clock may lead the judging, so that all nodes work at once.
const LEAD: u64 = 3;

/// A tester that is `hosted` in one process leaves a `bsn` node running, as it would any BSN.
pub fn run(layers: &Layers, recorder: Recorder, hosted: Option<&mut Started>) -> Result<Results> {
    let stop_bsn = hosted.is_none();
    let mut peer = Peer::join(Role::Oracle, layers)?;
    peer.subscribe(OBSERVATIONS, lossless(), |batch| Incoming::Observations(OBSERVATIONS, batch))?;
    let simulated = layers.session().link.use_sim_time;
    let mut node = Node {
        layers,
        recorder,
        hosted,
        overtime: Overtime::new(layers.session()),
        reached: Time::ZERO,
        control: Control { phase: Control::WAIT as u8, stop_bsn, ..Control::default() },
        controls: peer.node.create_publisher(CONTROL, latest())?,
        clock: simulated.then(|| peer.node.create_publisher(CLOCK, latest())).transpose()?,
        verdicts: peer.node.create_publisher(VERDICTS, lossless())?,
        windows: peer.node.create_publisher(WINDOWS, lossless())?,
        conducted: Instant::now(),
        peer,
    };
    let result = node.gather().and_then(|()| node.judge());
    node.dismiss()?;

    let lost = node
        .peer
        .others
        .iter()
        .filter(|(source, _)| *source != "oracle")
        .map(|(_, (_, it))| it.lost);
    let lost = node.peer.received.lost + lost.sum::<u64>();
    let mismatch = result.as_ref().is_err_and(|error| error.is::<Mismatch>());
    let mut results =
        node.recorder.finish(&Ending::of_live(layers.session(), node.reached, lost, result))?;
    if mismatch {
        results.exit = Exit::BadInput;
    }
    Ok(results)
}

/// A lack that is about a topic ends in its name.
fn with_nearest(error: anyhow::Error, lack: &str) -> anyhow::Error {
    let nearest = |topic| {
        let node = rcl::Node::new("adapta")?;
        // A new node takes a moment to learn the graph.
        std::thread::sleep(4 * HEARTBEAT);
        node.nearest(topic)
    };
    match lack.rfind(" /").map(|at| nearest(&lack[at + 1..])) {
        Some(Ok(nearest)) => anyhow::anyhow!("{error}; {nearest}"),
        _ => error,
    }
}

#[derive(Debug)]
struct Mismatch(Role);

impl std::fmt::Display for Mismatch {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let which = if self.0 == Role::Bsn {
            "`attach`, `scenario` and `use_sim_time`"
        } else {
            "parameters"
        };
        write!(f, "the {} node plays another session; give it the oracle's {which}", self.0)
    }
}

struct Node<'a> {
    peer: Peer<'a>,
    layers: &'a Layers,
    recorder: Recorder,
    hosted: Option<&'a mut Started>,
    overtime: Overtime,
    reached: Time,
    control: Control,
    controls: Publisher<Control>,
    clock: Option<Publisher<Clock>>,
    verdicts: Publisher<Verdict>,
    windows: Publisher<WindowVerdict>,
    conducted: Instant,
}

impl Node<'_> {
    /// Waits until every node is ready, and starts the session.
    fn gather(&mut self) -> Result<()> {
        let mut waiting = Waiting::new(self.layers.session());
        while !interrupt::requested() {
            self.conduct()?;
            self.peer.spin(HEARTBEAT / 10)?;
            self.check_others()?;
            let Some(lack) = self.lacks()? else {
                let start = system_time();
                self.peer.start(start);
                self.recorder.start_clock();
                (self.control.phase, self.control.start) =
                    (Control::RUN as u8, messages::stamp(start));
                break;
            };
            waiting.still(&lack).map_err(|error| with_nearest(error, &lack))?;
        }
        Ok(())
    }

    fn lacks(&self) -> Result<Option<String>> {
        let bridged = self.layers.session().target == Target::Ros1;
        for role in [Role::Monitor, Role::Patient, Role::Bsn] {
            match self.progress_of(role) {
                Some((_, it)) if !it.waiting_for.is_empty() => {
                    return Ok(Some(it.waiting_for.clone()));
                }
                // In wall time the BSN may be anyone's, and the monitor looks for it.
                None if role != Role::Bsn || self.clock.is_some() || bridged => {
                    return Ok(Some(format!("the {role} node")));
                }
                _ => {}
            }
        }
        Ok((!self.peer.has_publisher(OBSERVATIONS)?).then(|| "the monitor node".into()))
    }

    fn progress_of(&self, role: Role) -> Option<&(Instant, Progress)> {
        self.peer.others.get::<str>(role.into())
    }

    fn check_others(&mut self) -> Result<()> {
        self.hosted.as_deref_mut().map_or(Ok(()), Started::check)?;
        for role in [Role::Bsn, Role::Patient, Role::Monitor] {
            let Some((heard, progress)) = self.progress_of(role) else { continue };
            ensure!(progress.session == role.fingerprint(self.layers), Mismatch(role));
            ensure!(progress.error.is_empty(), "{}", progress.error);
            ensure!(heard.elapsed() < TIMEOUT, "the {role} node vanished");
        }
        Ok(())
    }

    fn judge(&mut self) -> Result<()> {
        let duration = self.layers.session().duration;
        let (mut advanced, mut pulse) = (Instant::now(), Pulse::new(self.layers.session()));
        self.conduct()?;
        while !interrupt::requested() {
            self.peer.spin(HEARTBEAT)?;
            pulse.check()?;
            let before = self.reached;
            while let Some(Incoming::Observations(_, batch)) = self.peer.inbox.pop_front() {
                self.take(&batch)?;
                advanced = Instant::now();
            }
            let over = match self.clock {
                Some(_) => self.reached >= duration,
                None => self.overtime.is_over(self.reached, &self.recorder.judge.watchdog)?,
            };
            if over {
                break;
            }
            if self.conducted.elapsed() >= HEARTBEAT {
                self.recorder.flush_now_and_then()?;
                self.check_others()?;
                self.conduct()?;
            } else if self.reached > before {
                self.tick()?;
            }
            if advanced.elapsed() > 3 * TIMEOUT {
                bail!("the session is stuck at {}", self.reached);
            }
        }
        Ok(())
    }

    fn take(&mut self, batch: &Observations) -> Result<()> {
        self.peer.received.receive(OBSERVATIONS, batch.seq);
        let watched = self.verdicts.get_inter_process_subscription_count()? > 0;
        for item in &batch.items {
            let (now, observation) = messages::unpack(item, self.peer.session)?;
            self.overtime.observe(now, &observation);
            if let Some(case) = self.recorder.record(now, &observation)
                && watched
            {
                self.verdicts.publish(&Verdict {
                    stamp: messages::stamp(now),
                    expected: case.situation.expected.to_string(),
                    actual: Level::name(case.situation.actual).into(),
                    status: case.status,
                    passed: case.situation.passed,
                })?;
            }
        }
        for window in self.recorder.take_windows() {
            let column = |of: fn(&Point) -> f64| window.measures.values().map(of).collect();
            self.windows.publish(&WindowVerdict {
                stamp: messages::stamp(Time::from_secs_f64(window.end)),
                familiar: window.familiar,
                measures: window.measures.keys().map(ToString::to_string).collect(),
                predicted: column(|it| it.predicted),
                measured: column(|it| it.measured),
                verdicts: column(|it| it.verdict.unwrap_or(f64::NAN)),
            })?;
        }
        self.reached = messages::time(&batch.until);
        Ok(())
    }

    /// Repeats the phase and the time, which is also the oracle's heartbeat.
    fn conduct(&mut self) -> Result<()> {
        self.conducted = Instant::now();
        self.controls.publish(&self.control)?;
        self.tick()
    }

    fn tick(&self) -> Result<()> {
        if let (Some(clock), Phase::Run) = (&self.clock, self.peer.phase) {
            let now = (self.reached + STEP * LEAD).min(self.layers.session().duration);
            clock.publish(&Clock { clock: messages::stamp(now) })?;
        }
        Ok(())
    }

    /// Ends the session, and waits a moment for the other nodes' last counts.
    fn dismiss(&mut self) -> Result<()> {
        (self.control.phase, self.peer.phase) = (Control::STOP as u8, Phase::Stop);
        let since = Instant::now();
        let busy = |node: &Self, role| {
            node.progress_of(role).is_some_and(|(_, it)| !it.done && it.error.is_empty())
        };
        loop {
            self.conduct()?;
            self.peer.spin(HEARTBEAT / 10)?;
            if since.elapsed() > 4 * HEARTBEAT
                || ![Role::Patient, Role::Monitor, Role::Bsn].into_iter().any(|it| busy(self, it))
            {
                return Ok(());
            }
        }
    }
}
