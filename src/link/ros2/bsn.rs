//! The `bsn` node: the simulated SA-BSN under its own topic and service names.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use r2r::{
    Client, Publisher, QosProfile,
    adapta::{
        msg::HubLog,
        srv::{PatientData, ReadVitals},
    },
    std_msgs::msg::Header,
};

use super::{
    HUB_LOG, PROFILE, READ_VITALS, Role, messages,
    peer::{HEARTBEAT, Incoming, Peer, Phase, TIMEOUT, latest, lossless, system_time},
    topics::Topics,
};
use crate::{
    config::{Attach, Layers},
    core::{Observation, Observer, Time},
    link::wire::merge::Merge,
    run,
    sim::sa_bsn::{Bsn, Parts, Surroundings, Variant},
    spec::sa_bsn::Level,
};

type Happenings = Vec<(Time, Observation)>;

pub fn run(layers: &Layers, variant: Variant) -> Result<()> {
    let session = layers.session();
    ensure!(
        session.attach() != Attach::Listen,
        "attach: a simulated BSN has no patient of its own"
    );
    let whole = session.attach() == Attach::Patient;
    let fresh = run::bsn(session, if whole { Parts::Whole(variant) } else { Parts::Hub(variant) })?;
    let mut topics = Topics::new(session)?;
    let mut peer = Peer::join(Role::Bsn, layers)?;
    topics.stand_for_bsn(&mut peer)?;
    peer.subscribe(PROFILE, latest().transient_local(), Incoming::Profile)?;
    let qos = QosProfile::services_default;
    let patient = match (whole, session.link.use_sim_time) {
        (false, _) => Service::None,
        (true, false) => {
            Service::Single(peer.node.create_client(&session.link.service.name, qos())?)
        }
        (true, true) => Service::Stepwise(peer.node.create_client(READ_VITALS, qos())?),
    };
    let log = peer.node.create_publisher(HUB_LOG, lossless())?;
    let mut node =
        Node { topics, log, patient, inputs: Merge::new(session.vitals.len()), bsn: fresh.clone() };
    loop {
        peer.serve(|peer| {
            if session.link.use_sim_time { node.follow_clock(peer) } else { node.follow_wall(peer) }
        })?;
        if peer.phase != Phase::Stop || peer.stop_bsn || session.link.use_sim_time {
            return Ok(());
        }
        // The tester has left, and the next one should meet a fresh BSN.
        peer.rest();
        (node.bsn, node.inputs) = (fresh.clone(), Merge::new(session.vitals.len()));
    }
}

/// How the sensors reach the patient.
enum Service {
    None,
    Single(Client<PatientData::Service>),
    Stepwise(Client<ReadVitals::Service>),
}

struct Node {
    topics: Topics,
    log: Publisher<HubLog>,
    patient: Service,
    inputs: Merge,
    bsn: Bsn,
}

impl Node {
    fn follow_wall(&mut self, peer: &mut Peer) -> Result<()> {
        while peer.goes_on()? && !self.patient_answers(peer)? {
            peer.wait_for(Some("a patient".into()))?;
        }
        peer.wait_for(None)?;
        let started = Instant::now();
        while peer.goes_on()? {
            peer.spin(Duration::from(self.bsn.due() - started.elapsed().into()))?;
            let now = started.elapsed().into();
            for (_, input) in self.take_inputs(peer, Time::NEVER)? {
                self.bsn.receive(now, &input);
            }
            let (patient, codec) = (&self.patient, &self.topics.codec);
            let happened = play(&mut self.bsn, now, &[], |_, sensor| {
                let Service::Single(client) = patient else { return None };
                let request = PatientData::Request { vital_sign: codec.key(sensor).into() };
                peer.call(client, &request, TIMEOUT).ok().flatten().map(|response| response.data)
            });
            self.publish(peer, &happened)?;
        }
        Ok(())
    }

    fn follow_clock(&mut self, peer: &mut Peer) -> Result<()> {
        while peer.goes_on()? && peer.phase == Phase::Wait {
            let heard = self.topics.unheard(|_| 1).is_none()
                && self.log.get_inter_process_subscription_count()? > 0;
            let ready = self.patient_answers(peer)? && peer.has_publisher(PROFILE)?;
            peer.wait_for((!heard || !ready).then(|| "the patient and monitor nodes".into()))?;
            peer.spin(HEARTBEAT / 10)?;
        }
        let mut done = Time::ZERO;
        while peer.goes_on()? {
            self.take_inputs(peer, Time::ZERO)?;
            let Some(until) =
                peer.complete_until(&[Role::Patient.into()])?.filter(|&until| until > done)
            else {
                peer.spin(HEARTBEAT)?;
                continue;
            };
            let inputs = self.take_inputs(peer, until)?;
            let Some(happened) = self.step(peer, until, &inputs)? else { continue };
            self.publish(peer, &happened)?;
            peer.acknowledge(until)?;
            done = until;
        }
        Ok(())
    }

    /// Plays one step of simulated time, or none if the session ends first.
    ///
    /// A round trip for each reading would be slow, and which readings the sensors take depends on
    /// the answers. So a copy of the BSN rehearses the step until it lacks no answer.
    fn step(
        &mut self,
        peer: &mut Peer,
        until: Time,
        inputs: &Happenings,
    ) -> Result<Option<Happenings>> {
        let mut answers = foldhash::HashMap::default();
        loop {
            let (mut bsn, mut calls, mut guessed) = (self.bsn.clone(), Vec::new(), false);
            let happened = play(&mut bsn, until, inputs, |now, sensor| {
                calls.push((now, sensor));
                let answer = answers.get(&(now, sensor)).copied();
                guessed |= answer.is_none();
                answer.or(peer.session.vitals[sensor]
                    .ranges
                    .iter()
                    .next()
                    .map(|(_, range)| range.at(0.5)))
            });
            if let Service::Stepwise(client) = &self.patient {
                let request = ReadVitals::Request {
                    vital_signs: calls
                        .iter()
                        .map(|&(_, sensor)| self.topics.codec.key(sensor).into())
                        .collect(),
                    stamps: calls.iter().map(|&(now, _)| messages::stamp(now)).collect(),
                    until: messages::stamp(until),
                    rehearsal: guessed,
                };
                let Some(response) = peer.call(client, &request, TIMEOUT)? else {
                    ensure!(!peer.goes_on()?, "the patient node stopped answering");
                    return Ok(None);
                };
                ensure!(response.data.len() == calls.len(), "the patient left calls unanswered");
                answers.extend(calls.into_iter().zip(response.data));
            }
            if !guessed {
                self.bsn = bsn;
                return Ok(Some(happened));
            }
        }
    }

    fn patient_answers(&self, peer: &mut Peer) -> Result<bool> {
        Ok(match &self.patient {
            Service::None => true,
            Service::Single(client) => {
                peer.call(client, &PatientData::Request::default(), HEARTBEAT)?.is_some()
            }
            Service::Stepwise(client) => {
                let request = ReadVitals::Request { rehearsal: true, ..Default::default() };
                peer.call(client, &request, HEARTBEAT)?.is_some()
            }
        })
    }

    /// What has come for the hub from before `until`, in order.
    fn take_inputs(&mut self, peer: &mut Peer, until: Time) -> Result<Happenings> {
        while let Some(incoming) = peer.inbox.pop_front() {
            let input = match incoming {
                Incoming::Bsn(topic, message) => {
                    self.topics.receive(peer, topic, &message)?.map(|it| (it.time, it.observation))
                }
                Incoming::Profile(item) => {
                    peer.received.next(PROFILE);
                    Some(
                        messages::unpack(&item, peer.session)
                            .context("give the bsn node the tester's profiles")?,
                    )
                }
                _ => None,
            };
            input.iter().for_each(|(time, input)| self.inputs.observe(*time, input));
        }
        let mut inputs = Vec::new();
        self.inputs.release(until, &mut inputs);
        Ok(inputs)
    }

    fn publish(&mut self, peer: &mut Peer, happened: &Happenings) -> Result<()> {
        for (now, observation) in happened {
            let seq = self.topics.publish(peer, *now, observation)?;
            if let (Observation::Outcome(outcome), Some(seq)) = (observation, seq) {
                let stamp = if peer.session.link.use_sim_time { *now } else { system_time() };
                *peer.sent.entry(HUB_LOG) = seq;
                self.log.publish(&HubLog {
                    header: Header { stamp: messages::stamp(stamp), ..Header::default() },
                    seq,
                    level: Level::number(outcome.level),
                    data: outcome.fused.iter().map(|input| input.value).collect(),
                    risk: outcome.fused.iter().map(|input| input.risk).collect(),
                })?;
            }
        }
        Ok(())
    }
}

/// Runs a BSN up to `until`, giving it each input at its time.
fn play(
    bsn: &mut Bsn,
    until: Time,
    inputs: &[(Time, Observation)],
    read: impl FnMut(Time, usize) -> Option<f64>,
) -> Happenings {
    struct World<F>(F, Happenings);
    impl<F> Observer for World<F> {
        fn observe(&mut self, now: Time, observation: &Observation) {
            self.1.observe(now, observation);
        }
    }
    impl<F: FnMut(Time, usize) -> Option<f64>> Surroundings for World<F> {
        fn read(&mut self, now: Time, sensor: usize) -> Option<f64> {
            self.0(now, sensor)
        }
    }
    let mut world = World(read, Vec::new());
    for (time, input) in inputs {
        bsn.run_until(*time, &mut world, &mut ());
        bsn.receive(*time, input);
    }
    bsn.run_until(until, &mut world, &mut ());
    world.1
}
