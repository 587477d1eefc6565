//! The ROS 2 graph: four nodes, each a thin driver of the core. docs/ros2.md draws it.

pub mod bedside;
#[cfg(feature = "ros1")]
pub mod bridge;
pub mod bsn;
mod graph;
mod isolation;
mod messages;
pub mod monitor;
mod native;
pub mod oracle;
pub mod patient;
mod peer;
mod rcl;
pub mod reference;
mod serialised;
mod service;
pub mod survey;
mod teardown;
mod topics;

use strum::{Display, IntoStaticStr};

pub use self::{isolation::Isolation, teardown::leave};
use crate::{
    config::{Attach, Layers, Session},
    core::Seed,
};

#[derive(Clone, Copy, Debug, PartialEq, Display, IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Role {
    Patient,
    Monitor,
    Oracle,
    Bsn,
}

impl Role {
    /// A fingerprint of the settings that this node must share with the oracle. The simulated BSN
    /// may differ in all that does not change the meaning of its messages.
    fn fingerprint(self, layers: &Layers) -> u64 {
        if self != Self::Bsn {
            return layers.fingerprint();
        }
        let session = layers.session();
        let attach = session.attach();
        let vitals =
            session.vitals.iter().map(|(name, it)| (name, it.enabled || attach == Attach::Sensors));
        let shared = (attach, session.link.use_sim_time, vitals.collect::<Vec<_>>());
        Seed(0).named(&format!("{shared:?}")).0
    }
}

/// Fails if ROS refuses the command line, or lacks the messages that the session names.
pub fn check(session: &Session) -> anyhow::Result<()> {
    rcl::check_arguments()?;
    if !session.spec.is_sa_bsn() {
        return Ok(());
    }
    topics::Topics::new(session)?;
    if session.attach() == Attach::Patient && !bedside::plays(session) {
        service::of(session)?;
    }
    Ok(())
}

const CONTROL: &str = "/adapta/control";
const PROGRESS: &str = "/adapta/progress";
const CLOCK: &str = "/clock";
const PROFILE: &str = "/adapta/profile";
const TRUTH: &str = "/adapta/truth";
const ANSWERS: &str = "/adapta/answers";
const READ_VITALS: &str = "/adapta/read_vitals";
const HUB_LOG: &str = "/hub_log";
const OBSERVATIONS: &str = "/adapta/observations";
const ADAPTATIONS: &str = "/adapta/adaptations";
const WINDOWS: &str = "/adapta/windows";
const VERDICTS: &str = "/adapta/verdicts";
