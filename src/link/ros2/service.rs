//! The patient's service, in each type that this build knows. r2r has no untyped server.

use anyhow::{Result, bail};
use futures::StreamExt;
use r2r::{QosProfile, WrappedServiceTypeSupport};

use super::peer::{Incoming, Peer};
use crate::config::Session;

type Advertise = fn(&mut Peer) -> Result<()>;

/// A sensor that waits for the value of a vital.
pub struct Call {
    pub key: String,
    pub reply: Box<dyn FnOnce(f64)>,
}

pub fn of(session: &Session) -> Result<Advertise> {
    Ok(match session.link.service.r#type.as_str() {
        "adapta/srv/PatientData" => |peer| {
            use r2r::adapta::srv::PatientData::{Response, Service};
            advertise::<Service>(peer, |request| &request.vital_sign, |data| Response { data })
        },
        #[cfg(feature = "bsn2")]
        "bsn_interfaces/srv/PatientData" => |peer| {
            use r2r::bsn_interfaces::srv::PatientData::{Response, Service};
            advertise::<Service>(
                peer,
                |request| &request.vital_sign,
                |datapoint| Response { datapoint },
            )
        },
        other => bail!("link.service.type: this build cannot serve {other}"),
    })
}

fn advertise<S: WrappedServiceTypeSupport + 'static>(
    peer: &mut Peer,
    key: fn(&S::Request) -> &String,
    response: fn(f64) -> S::Response,
) -> Result<()> {
    let calls = peer
        .node
        .create_service::<S>(&peer.session.link.service.name, QosProfile::services_default())?;
    peer.listen(calls.map(move |call| {
        let key = key(&call.message).clone();
        // A caller that has left is no reason to stop.
        Incoming::Call(Call {
            key,
            reply: Box::new(move |value| _ = call.respond(response(value))),
        })
    }));
    Ok(())
}
