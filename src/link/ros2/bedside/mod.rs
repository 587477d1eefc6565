//! The whole tester in one node, beside hubs that know nothing of it.

mod barrier;
mod beds;
mod excerpt;
mod held;
mod player;
mod sa_bsn;
mod service;
mod simulated;
mod stepper;
mod wall;
mod wiring;

use std::{
    env,
    fs::File,
    io::ErrorKind,
    os::unix::process::ExitStatusExt,
    path::PathBuf,
    process::ExitStatus,
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, anyhow, ensure};
use itertools::Itertools;
use rustix::process::Signal;
use serde_json::Value;

use self::{
    beds::Beds,
    player::{Player, Seen},
    sa_bsn::Sensors,
    service::PatientService,
    wiring::{Heard, Lack, Wiring},
};
pub use self::{excerpt::NeedsStep, simulated::OwnBsn};
use super::rcl::{Endpoint, Node};
use crate::{
    config::{Attach, Session, Target},
    core::{Channel, Observation, Time},
    exit::CouldNotTest,
    interrupt,
    link::{process::Started, wall::Waiting, witness::Witness},
    records::Model,
    run::Ending,
};

/// How often the tester makes sure that the hub is still there.
const WATCH_EVERY: Duration = Duration::from_millis(500);
/// How long it sleeps between two looks at the graph, or at its subscriptions.
const NAP: Duration = Duration::from_millis(20);

/// Whether a session is played here, and not by the four nodes together.
pub fn plays(session: &Session) -> bool {
    let is_foreign = matches!(session.target, Target::Ros2 | Target::Bsn2);
    !session.spec.is_sa_bsn()
        || is_foreign && session.link.use_sim_time && session.attach() != Attach::Listen
}

/// Plays a session, and says how it ended. It fails only for a fault in the user's settings, or
/// for one that the caller can cure by playing it another way.
pub fn play(
    session: &Session,
    model: &Model,
    bsn: &mut Started,
    witness: &mut dyn Witness,
) -> Result<Ending> {
    let player = player(session, model)?;
    ensure!(
        session.attach() == Attach::Sensors || session.spec.is_sa_bsn(),
        "attach: a live hub with a spec is tested as its sensors; judge a bag to listen"
    );
    let node = Node::new("adapta").context(CouldNotTest("cannot start ROS 2".into()))?;
    let mut wiring = Wiring::new(node, player.inputs(), player.outputs())?;
    if session.attach() == Attach::Patient {
        let service = PatientService::new(&mut wiring.node, &session.link);
        wiring.service = Some(service.context("link.service")?);
    }
    let mut tester = Tester {
        wiring,
        waiting: Waiting::new(session),
        session,
        model,
        player,
        bsn,
        witness,
        reached: Time::ZERO,
        lost: 0,
        missed: 0,
        started_it: false,
        began: false,
        watched: Instant::now(),
    };
    let played = if session.link.use_sim_time {
        simulated::play(&mut tester)
    } else {
        wall::play(&mut tester)
    };
    match played {
        Err(error) if error.is::<Misfit>() || error.is::<OwnBsn>() && session.spec.is_sa_bsn() => {
            Err(error)
        }
        Err(error) if error.is::<NeedsStep>() && tester.started_it => Err(error),
        played => {
            let crash = played.err().map(|error| tester.play_past_crash(error)).transpose();
            let loss = (tester.missed > 0).then(|| {
                format!(
                    "{} of the hub's messages were lost, and may have been wrong",
                    tester.missed
                )
            });
            let doubt = crash.as_ref().ok().cloned().flatten().or(loss);
            Ok(Ending {
                doubt,
                ..Ending::of_live(session, tester.reached, tester.lost, crash.map(drop))
            })
        }
    }
}

fn player<'a>(session: &'a Session, model: &Model) -> Result<Box<dyn Player + 'a>> {
    Ok(if session.spec.is_sa_bsn() {
        Box::new(Sensors::new(session, model)?)
    } else {
        Box::new(Beds::new(session, model)?)
    })
}

/// The context of an error in a binding.
#[derive(Debug)]
struct Misfit;

impl std::fmt::Display for Misfit {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("the spec does not fit the hub's messages")
    }
}

struct Tester<'a> {
    session: &'a Session,
    model: &'a Model,
    wiring: Wiring,
    player: Box<dyn Player + 'a>,
    bsn: &'a mut Started,
    witness: &'a mut dyn Witness,
    waiting: Waiting,
    /// All before this has been given to the witness.
    reached: Time,
    /// Messages that were lost: those that the judge could not allow for, and those that it could.
    lost: u64,
    missed: u64,
    /// Whether the tester started the hub, and whether the session has begun.
    started_it: bool,
    began: bool,
    watched: Instant,
}

impl Tester<'_> {
    /// Waits until the hub has all its topics, and does something `meanwhile`.
    fn gather(&mut self, mut meanwhile: impl FnMut(&Node) -> Result<()>) -> Result<()> {
        while let Some(Lack { what, topic }) = self.wiring.connect()? {
            if let Err(error) = self.waiting.still(&what) {
                return Err(anyhow!("{error}; {}", self.wiring.node.nearest(&topic)?));
            }
            meanwhile(&self.wiring.node)?;
            self.nap()?;
        }
        self.bind()
    }

    /// Takes the patients back to the session's start.
    fn rewind(&mut self) -> Result<()> {
        self.player = player(self.session, self.model)?;
        self.bind()
    }

    fn bind(&mut self) -> Result<()> {
        let inputs: Vec<_> = self.wiring.inputs.iter().filter_map(|it| it.schema()).collect();
        let outputs: Vec<_> = self.wiring.outputs.iter().filter_map(|it| it.schema()).collect();
        self.player.bind(&inputs, &outputs).context(Misfit)
    }

    fn nap(&mut self) -> Result<()> {
        thread::sleep(NAP);
        ensure!(!interrupt::requested(), "interrupted");
        self.bsn.check()
    }

    /// Takes what the hub has said before the session, and keeps the latest of each topic.
    fn listen(&mut self, latest: &mut Vec<(usize, Value)>) -> Result<()> {
        self.wiring.take()?.into_iter().for_each(|heard| self.keep(heard, latest));
        Ok(())
    }

    fn keep(&self, heard: Heard, latest: &mut Vec<(usize, Value)>) {
        let outdated =
            |earlier: &Value| self.player.outdates(heard.output, &heard.message, earlier);
        latest.retain(|(output, earlier)| *output != heard.output || !outdated(earlier));
        latest.push((heard.output, heard.message));
    }

    /// A publisher that keeps its latest message sends it a moment after it has met the tester.
    fn await_latched(&mut self, latest: &mut Vec<(usize, Value)>) -> Result<()> {
        for _ in 0..100 {
            self.listen(latest)?;
            if !self.wiring.awaits_latched(|output| latest.iter().any(|(it, _)| *it == output)) {
                break;
            }
            self.nap()?;
        }
        Ok(())
    }

    /// Whether each bed's hub has said something, and so has come up. So must sensors of its own.
    fn all_have_spoken(&self, latest: &[(usize, Value)]) -> bool {
        let outputs = &self.wiring.outputs;
        let spoken =
            latest.iter().map(|(output, _)| &outputs[*output].wanted).filter(|it| it.needed);
        if self.wiring.service.is_some() {
            return spoken.count() == outputs.iter().filter(|it| it.wanted.needed).count();
        }
        outputs.iter().all(|wire| spoken.clone().any(|it| it.bed == wire.wanted.bed))
    }

    /// Begins the session, and returns what stands at its time zero. By the hub's clock, any earlier
    /// session ended at least a `rest` ago.
    fn begin(&mut self, latest: Vec<(usize, Value)>, rest: Time) -> Result<Seen> {
        let mut seen = Seen::new();
        self.witness.begin();
        (self.began, self.started_it) = (true, !self.bsn.processes().is_empty());
        let spec = &self.session.spec;
        if !self.started_it && !spec.is_sa_bsn() && self.was_tested() {
            // The hub may still hold that session's last readings.
            let lasting = spec.vitals.values().positions(|it| it.lasts > rest);
            let unseen = lasting.map(Channel::Vital).map(Observation::Unseen);
            for bed in 0..self.session.beds() {
                let bed = (self.session.beds() > 1).then_some(Observation::Bed(bed));
                seen.extend(bed.into_iter().chain(unseen.clone()).map(|it| (Time::ZERO, it)));
            }
        }
        for (output, message) in latest {
            self.player.hear(Time::ZERO, output, &message, &mut seen)?;
        }
        Ok(seen)
    }

    /// Whether an earlier session has left its mark for this hub. It leaves one itself.
    fn was_tested(&self) -> bool {
        let mark = note_of("tested", self.wiring.ends().map(|(_, end)| end));
        File::create_new(mark).is_err_and(|it| it.kind() == ErrorKind::AlreadyExists)
    }

    fn tell(&mut self, seen: impl IntoIterator<Item = (Time, Observation)>) {
        seen.into_iter().for_each(|(time, observation)| self.witness.observe(time, &observation));
    }

    fn check(&mut self) -> Result<()> {
        self.watched = Instant::now();
        self.bsn.check()?;
        self.wiring.check()?;
        self.player.check()?;
        self.witness.flush()
    }

    fn check_now_and_then(&mut self) -> Result<()> {
        if self.watched.elapsed() < WATCH_EVERY { Ok(()) } else { self.check() }
    }

    /// How the hub's command ended, if it did so of itself in the session. A hub leaves the graph
    /// a moment before that.
    fn await_crash(&mut self) -> Option<ExitStatus> {
        let (since, gone) = (Instant::now(), self.wiring.check().is_err() && self.started_it);
        while gone && self.bsn.failure().is_none() && since.elapsed() < 4 * WATCH_EVERY {
            thread::sleep(NAP);
        }
        self.bsn.failure().filter(|&it| self.began && is_crash(it) && !interrupt::requested())
    }

    /// A hub that ends itself on some input has failed, by all the answers that it still owes. One
    /// that somebody else ended was not tested. It returns why the session cannot pass.
    fn play_past_crash(&mut self, error: anyhow::Error) -> Result<String> {
        let Some(status) = self.await_crash() else { return Err(error) };
        let crash = format!(
            "the BSN's command ended with {status} at {}; see {}",
            self.reached,
            Started::LOG
        );
        let mut seen = Seen::new();
        while self.player.due() < self.session.duration {
            self.player.act(self.player.due().max(self.reached), &mut seen);
            self.tell(seen.drain(..));
        }
        tracing::warn!("{crash}");
        self.reached = self.session.duration;
        Ok(crash)
    }
}

/// Where something is noted for the next session with a hub that runs on.
fn note_of<'a>(subject: &str, ends: impl Iterator<Item = &'a Endpoint>) -> PathBuf {
    let id = ends.map(|it| &it.id).min().into_iter().flatten();
    env::temp_dir().join(format!("adapta-{subject}-{:02x}", id.format("")))
}

/// A shell tells of a signal as 128 more.
fn is_crash(status: ExitStatus) -> bool {
    let signal = status.signal().or(status.code().map(|code| code - 128));
    let from_outside = [Signal::HUP, Signal::INT, Signal::KILL, Signal::TERM];
    !from_outside.iter().any(|it| Some(it.as_raw()) == signal)
}
