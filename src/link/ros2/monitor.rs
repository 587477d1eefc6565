//! The `monitor` node: joins the topics into one ordered stream, and adapts the test.

use std::{
    collections::BTreeMap,
    rc::Rc,
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use r2r::{Publisher, adapta::msg};

use super::{
    ADAPTATIONS, ANSWERS, HUB_LOG, OBSERVATIONS, PROFILE, Role, TRUTH,
    graph::Graph,
    messages,
    peer::{HEARTBEAT, Incoming, Peer, Phase, latest, lossless},
    topics::{Received, Topics},
};
use crate::{
    adapt::Adapter,
    config::{Attach, Layers},
    core::{InputSource, Observation, Observer, Time},
    link::{pause::Pulse, wire::merge::Merge},
    run,
    spec::sa_bsn::Level,
};

/// In wall time, how long an observation is held for others that may have happened before it.
const HOLD: Time = Time::from_millis(300);
const RELEASE_EVERY: Time = Time::from_millis(100);
/// Taking messages in batches costs far less than waking for each.
const NAP: Duration = Duration::from_millis(20);

pub fn run(layers: &Layers) -> Result<()> {
    let session = layers.session();
    let topics = Topics::new(session)?;
    let mut peer = Peer::join(Role::Monitor, layers)?;
    topics.subscribe(&mut peer, &topics.codec.topics())?;
    peer.subscribe(PROFILE, latest().transient_local(), Incoming::Profile)?;
    peer.subscribe(HUB_LOG, lossless(), Incoming::HubLog)?;
    for topic in [TRUTH, ANSWERS] {
        peer.subscribe(topic, lossless(), move |batch| Incoming::Observations(topic, batch))?;
    }
    let mut node = Node {
        topics,
        graph: Graph::default(),
        merge: Merge::new(session.vitals.len()),
        outcomes: Vec::new(),
        logs: BTreeMap::new(),
        adapter: run::adapter(session),
        observations: peer.node.create_publisher(OBSERVATIONS, lossless())?,
        adaptations: peer.node.create_publisher(ADAPTATIONS, lossless())?,
    };
    peer.serve(|peer| node.run(peer))
}

struct Node {
    topics: Topics,
    graph: Graph,
    merge: Merge,
    /// Outcomes wait here for the log entries with their numbers.
    outcomes: Vec<Received>,
    logs: BTreeMap<u32, msg::HubLog>,
    adapter: Adapter,
    observations: Publisher<msg::Observations>,
    adaptations: Publisher<msg::Adaptation>,
}

impl Node {
    fn run(&mut self, peer: &mut Peer) -> Result<()> {
        let simulated = peer.session.link.use_sim_time;
        let answers = (peer.session.attach() == Attach::Patient).then_some(ANSWERS);
        let sources: Vec<_> =
            [Role::Patient.into(), Role::Bsn.into()].into_iter().chain(answers).collect();
        let (mut looked, mut pulse) = (Instant::now(), None);
        while peer.goes_on()? {
            if simulated && peer.phase == Phase::Run {
                peer.spin(HEARTBEAT)?;
            } else {
                std::thread::sleep(NAP);
                peer.spin(Duration::ZERO)?;
            }
            if peer.phase == Phase::Run {
                pulse.get_or_insert_with(|| Pulse::new(peer.session)).check()?;
            }
            while let Some(incoming) = peer.inbox.pop_front() {
                self.take(peer, incoming)?;
            }
            if peer.phase == Phase::Wait {
                let lacks = self.lacks(peer)?;
                peer.wait_for(lacks)?;
            } else if peer.phase == Phase::Run && looked.elapsed() > 2 * HEARTBEAT {
                self.graph.check(peer, &self.topics.codec)?;
                looked = Instant::now();
            }
            let until = if simulated {
                peer.complete_until(&sources)?.filter(|&until| until > self.merge.released())
            } else {
                Some(peer.now() - HOLD)
                    .filter(|&until| until >= self.merge.released() + RELEASE_EVERY)
            };
            if let Some(until) = until {
                self.release(peer, until)?;
            }
        }
        Ok(())
    }

    fn lacks(&mut self, peer: &mut Peer) -> Result<Option<String>> {
        Ok(if let Some(lack) = self.graph.lacks(peer, &self.topics)? {
            Some(lack)
        } else if !peer.has_publisher(TRUTH)? || !peer.has_publisher(PROFILE)? {
            Some("the patient node".into())
        } else {
            (self.observations.get_inter_process_subscription_count()? == 0)
                .then(|| "the oracle node".into())
        })
    }

    fn take(&mut self, peer: &mut Peer, incoming: Incoming) -> Result<()> {
        // A BSN in wall time does not wait for the session, and its past is not under test.
        let early = peer.phase == Phase::Wait && !peer.session.link.use_sim_time;
        let items = match incoming {
            Incoming::Bsn(topic, message) => {
                let Some(received) = self.topics.receive(peer, topic, &message)? else {
                    return Ok(());
                };
                match received.observation {
                    ref passing if early && !passing.lasts() => {}
                    Observation::Outcome(_) => self.outcomes.push(received),
                    _ => self.merge.observe(received.time, &received.observation),
                }
                return Ok(());
            }
            Incoming::HubLog(log) => {
                peer.received.receive(HUB_LOG, log.seq);
                self.logs.extend((!early).then_some((log.seq, log)));
                return Ok(());
            }
            Incoming::Profile(item) => {
                peer.received.next(PROFILE);
                vec![item]
            }
            Incoming::Observations(topic, batch) => {
                peer.received.receive(topic, batch.seq);
                batch.items
            }
            _ => return Ok(()),
        };
        for item in items {
            let (time, observation) = messages::unpack(&item, peer.session)?;
            self.merge.observe(time, &observation);
        }
        Ok(())
    }

    fn release(&mut self, peer: &mut Peer, until: Time) -> Result<()> {
        let session = peer.session;
        for Received { time, seq, mut observation } in
            self.outcomes.extract_if(.., |it| it.time < until)
        {
            if let (Observation::Outcome(outcome), Some(log)) =
                (&mut observation, self.logs.remove(&seq))
            {
                let outcome = Rc::make_mut(outcome);
                let complete =
                    [&log.data, &log.risk].iter().all(|it| it.len() == outcome.fused.len());
                ensure!(complete, "a message on {HUB_LOG} does not have one input for each vital");
                for (input, (value, risk)) in
                    outcome.fused.iter_mut().zip(log.data.into_iter().zip(log.risk))
                {
                    (input.value, input.risk) = (value, risk);
                }
                (outcome.level, outcome.source) =
                    (Level::from_repr(log.level.into()), InputSource::HubLog);
            }
            self.merge.observe(time, &observation);
        }

        let mut stream = Vec::new();
        self.merge.release(until, &mut self.adapter.before(&mut stream));
        for (now, observation) in &stream {
            if let Observation::Adaptation(adaptation) = observation {
                self.adaptations.publish(&msg::Adaptation {
                    stamp: messages::stamp(*now),
                    trigger: adaptation.trigger.describe(&session.vitals, &session.profiles),
                    object: adaptation.change.object().to_string(),
                    change: adaptation.change.describe(&session.spec),
                })?;
            }
        }
        let items = stream.iter().map(|(now, it)| messages::pack(*now, it, session)).collect();
        let (seq, until) = (peer.sent.next(OBSERVATIONS), messages::stamp(until));
        Ok(self.observations.publish(&msg::Observations { seq, until, items })?)
    }
}
