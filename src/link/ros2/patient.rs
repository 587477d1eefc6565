//! The `patient` node: runs the chains, and plays the sensors or answers their calls.

use std::time::Duration;

use anyhow::{Context, Result};
use futures::StreamExt;
use r2r::{
    Publisher, QosProfile, ServiceRequest,
    adapta::{msg, srv::ReadVitals},
};

use super::{
    ANSWERS, OBSERVATIONS, PROFILE, READ_VITALS, Role, TRUTH, messages,
    peer::{HEARTBEAT, Incoming, Peer, Phase, latest, lossless, system_time},
    service::{self, Call},
    topics::Topics,
};
use crate::{
    config::{Attach, Layers},
    core::{Observation, Time},
    link::{
        pause::Pulse,
        wire::codec::{Topic, UNKNOWN_VITAL},
    },
    run::{self, Stage},
    sim::sa_bsn::{Bsn, Parts},
    stimulus::patient::{Patient, STEERING_DELAY},
};

/// In wall time, true values are published in batches this far apart.
const BATCH: Time = Time::from_millis(100);

pub fn run(layers: &Layers, patient: Patient) -> Result<()> {
    let session = layers.session();
    let mut topics = Topics::new(session)?;
    let mut peer = Peer::join(Role::Patient, layers)?;
    let sensors = match session.attach() {
        Attach::Sensors => {
            topics.advertise(&mut peer, &topics.codec.sensor_topics())?;
            run::bsn(session, Parts::Sensors)?
        }
        Attach::Patient if session.link.use_sim_time => {
            let calls = peer.node.create_service(READ_VITALS, QosProfile::services_default())?;
            peer.listen(calls.map(Incoming::Calls));
            Bsn::default()
        }
        Attach::Patient => {
            service::of(session)?(&mut peer)?;
            Bsn::default()
        }
        Attach::Listen => Bsn::default(),
    };
    if patient.is_steerable() {
        peer.subscribe(OBSERVATIONS, lossless(), |it| Incoming::Observations(OBSERVATIONS, it))?;
    }
    let mut node = Node {
        certain_until: if patient.is_steerable() { STEERING_DELAY } else { Time::NEVER },
        answering: patient.clone(),
        stage: Stage { patient, bsn: sensors },
        topics,
        profile: peer.node.create_publisher(PROFILE, latest().transient_local())?,
        truth: peer.node.create_publisher(TRUTH, lossless())?,
        answers: peer.node.create_publisher(ANSWERS, lossless())?,
        answered_steps: 0,
        unsent: Vec::new(),
        sent_until: Time::ZERO,
    };
    peer.serve(|peer| node.run(peer))
}

struct Node {
    stage: Stage,
    /// The same patient again. In simulated time calls come after the clock has moved on.
    answering: Patient,
    topics: Topics,
    profile: Publisher<msg::Observation>,
    truth: Publisher<msg::Observations>,
    answers: Publisher<msg::Observations>,
    answered_steps: u32,
    /// No adaptation that is yet to arrive can change the patient before this.
    certain_until: Time,
    unsent: Vec<msg::Observation>,
    sent_until: Time,
}

impl Node {
    fn run(&mut self, peer: &mut Peer) -> Result<()> {
        let (simulated, mut pulse) = (peer.session.link.use_sim_time, None);
        while peer.goes_on()? {
            let mut sleep = HEARTBEAT;
            if peer.phase == Phase::Wait {
                peer.wait_for(self.lacks(peer)?)?;
                sleep /= 10;
            } else if simulated && peer.clock > self.sent_until && peer.clock <= self.certain_until
            {
                self.advance(peer, peer.clock)?;
                self.send_truth(peer, peer.clock)?;
                peer.acknowledge(self.sent_until)?;
            } else if !simulated {
                pulse.get_or_insert_with(|| Pulse::new(peer.session)).check()?;
                let now = peer.now();
                self.advance(peer, now)?;
                if now >= self.sent_until + BATCH {
                    self.send_truth(peer, now)?;
                }
                sleep = Duration::from(self.stage.due().min(self.sent_until + BATCH) - peer.now());
            }
            peer.spin(sleep)?;
            for incoming in std::mem::take(&mut peer.inbox) {
                match incoming {
                    Incoming::Observations(_, batch) => self.follow(peer, &batch)?,
                    Incoming::Calls(calls)
                        if messages::time(&calls.message.until) > self.certain_until =>
                    {
                        peer.inbox.push_back(Incoming::Calls(calls));
                    }
                    Incoming::Call(call) => self.answer(peer, call),
                    Incoming::Calls(calls) => self.answer_step(peer, calls)?,
                    _ => {}
                }
            }
        }
        Ok(())
    }

    fn lacks(&self, peer: &Peer) -> Result<Option<String>> {
        if [&self.truth, &self.answers]
            .iter()
            .any(|it| it.get_inter_process_subscription_count().unwrap_or(0) == 0)
        {
            return Ok(Some("the monitor node".into()));
        }
        if self.stage.patient.is_steerable() && !peer.has_publisher(OBSERVATIONS)? {
            return Ok(Some("the monitor node".into()));
        }
        // The monitor is one subscriber, and the hub another. Only the simulated hub must hear events.
        let needs = |topic| match topic {
            Topic::Reading(sensor) => 1 + usize::from(peer.session.vitals[sensor].enabled),
            _ => 1 + usize::from(peer.session.link.use_sim_time),
        };
        Ok(self.topics.unheard(needs).map(|topic| format!("a hub that subscribes to {topic}")))
    }

    fn follow(&mut self, peer: &mut Peer, batch: &msg::Observations) -> Result<()> {
        peer.received.receive(OBSERVATIONS, batch.seq);
        for item in &batch.items {
            let (now, observation) = messages::unpack(item, peer.session)?;
            self.stage.patient.follow(now, &observation);
            self.answering.follow(now, &observation);
        }
        self.certain_until = messages::time(&batch.until) + STEERING_DELAY;
        Ok(())
    }

    fn advance(&mut self, peer: &mut Peer, until: Time) -> Result<()> {
        let mut happened = Vec::new();
        self.stage.run_until(until, &mut happened);
        for (now, observation) in happened {
            let packed = || messages::pack(now, &observation, peer.session);
            match observation {
                Observation::Profile(_) | Observation::Fault { .. } => {
                    self.topics.codec.follow(&observation);
                    self.profile.publish(&packed())?;
                    peer.sent.next(PROFILE);
                }
                Observation::State { .. }
                | Observation::Truth { .. }
                | Observation::Expected { .. } => self.unsent.push(packed()),
                _ => _ = self.topics.publish(peer, now, &observation)?,
            }
        }
        Ok(())
    }

    fn send_truth(&mut self, peer: &mut Peer, until: Time) -> Result<()> {
        self.sent_until = until;
        if self.unsent.is_empty() {
            return Ok(());
        }
        let items = std::mem::take(&mut self.unsent);
        Ok(self.truth.publish(&msg::Observations {
            seq: peer.sent.next(TRUTH),
            until: messages::stamp(until),
            items,
        })?)
    }

    fn answer(&mut self, peer: &Peer, call: Call) {
        let sensor = self.topics.codec.sensor_of_key(&call.key);
        (call.reply)(sensor.map_or(UNKNOWN_VITAL, |sensor| self.read(peer, sensor)));
    }

    /// Sensors may call before the session begins, and a hub may need that to come up.
    fn read(&mut self, peer: &Peer, sensor: usize) -> f64 {
        let now = peer.now();
        self.answering.skip_to(now);
        if peer.phase != Phase::Run {
            return self.answering.value(system_time(), sensor);
        }
        let value = self.answering.value(now, sensor);
        self.unsent.push(messages::pack(now, &Observation::Truth { sensor, value }, peer.session));
        value
    }

    fn answer_step(
        &mut self,
        peer: &mut Peer,
        calls: ServiceRequest<ReadVitals::Service>,
    ) -> Result<()> {
        let ReadVitals::Request { vital_signs, stamps, until, rehearsal } = &calls.message;
        let mut patient = self.answering.clone();
        let (mut data, mut items) = (Vec::new(), Vec::new());
        for (key, now) in vital_signs.iter().zip(stamps.iter().map(messages::time)) {
            let sensor = self
                .topics
                .codec
                .sensor_of_key(key)
                .with_context(|| format!("a call for the unknown `{key}`"))?;
            patient.skip_to(now);
            let value = patient.value(now, sensor);
            data.push(value);
            items.extend(
                (!rehearsal).then(|| {
                    messages::pack(now, &Observation::Truth { sensor, value }, peer.session)
                }),
            );
        }
        if !rehearsal {
            self.answering = patient;
            self.answered_steps += 1;
            self.answers.publish(&msg::Observations {
                seq: self.answered_steps,
                until: until.clone(),
                items,
            })?;
            peer.acknowledge_as(ANSWERS, self.answered_steps, messages::time(until))?;
        }
        Ok(calls.respond(ReadVitals::Response { data })?)
    }
}
