//! The `bsn` node as a stand-in for the real SA-BSN, whose traffic it puts on ROS 2 topics.

use std::time::Duration;

use anyhow::Result;
use r2r::{QosProfile, adapta::srv::PatientData};

use super::{
    PROFILE, Role, messages,
    peer::{HEARTBEAT, Incoming, Peer, TIMEOUT, latest},
    topics::Topics,
};
use crate::{
    config::{Attach, Layers},
    core::{Component, Observation},
    link::ros1::{self, Address, Link},
};

/// How long ROS 2's messages may wait while the node listens to ROS 1.
const TURN: Duration = Duration::from_millis(10);

pub fn run(layers: &Layers, address: &Address) -> Result<()> {
    let session = layers.session();
    let (mut topics, mut peer) = (Topics::new(session)?, Peer::join(Role::Bsn, layers)?);
    topics.stand_for_bsn(&mut peer)?;
    peer.subscribe(PROFILE, latest().transient_local(), Incoming::Profile)?;
    let patient = peer.node.create_client::<PatientData::Service>(
        &session.link.service.name,
        QosProfile::services_default(),
    )?;
    peer.serve(|peer| {
        // A real sensor that gets no answer would publish a zero.
        while session.attach() == Attach::Patient
            && peer.goes_on()?
            && peer.call(&patient, &Default::default(), HEARTBEAT)?.is_none()
        {}
        let (mut link, mut counted) = (Link::open(session, address)?, 0);
        while peer.goes_on()? {
            match link.receive(TURN)? {
                Some(ros1::Incoming::Observation(it)) => {
                    _ = topics.publish(peer, peer.now(), &it)?
                }
                Some(ros1::Incoming::Call(vital_sign, reply)) => {
                    let response =
                        peer.call(&patient, &PatientData::Request { vital_sign }, TIMEOUT)?;
                    response.into_iter().for_each(|response| _ = reply.send(response.data));
                }
                None => {}
            }
            peer.received.lost +=
                link.received.lost - std::mem::replace(&mut counted, link.received.lost);
            peer.wait_for(link.lacks())?;
            peer.spin(Duration::ZERO)?;
            while let Some(incoming) = peer.inbox.pop_front() {
                let received = match incoming {
                    Incoming::Bsn(topic, message) => {
                        topics.receive(peer, topic, &message)?.map(|it| it.observation)
                    }
                    Incoming::Profile(item) => Some(messages::unpack(&item, session)?.1),
                    _ => None,
                };
                let own = |it: &Observation| {
                    matches!(it, Observation::Switch { component: Component::Hub, .. })
                };
                received
                    .iter()
                    .filter(|it| !own(it))
                    .try_for_each(|observation| link.publish(observation).map(drop))?;
            }
        }
        Ok(())
    })
}
