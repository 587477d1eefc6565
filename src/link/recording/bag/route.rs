//! Which topics of a bag a session is about.

use itertools::Itertools;

use crate::{
    config::Session,
    core::Channel,
    link::wire::codec::{self, Codec},
    spec::Binding,
};

pub struct Route {
    pub topic: String,
    pub bed: usize,
    pub role: Role,
    /// The field that tells the senders apart, if each numbers its own messages.
    pub source: Option<String>,
}

pub enum Role {
    SaBsn(codec::Topic),
    /// Those of the spec that travel on the topic.
    Vitals(Vec<usize>),
    Outputs(Vec<usize>),
}

impl Route {
    pub fn all(session: &Session) -> Vec<Self> {
        let of_bed = if session.spec.is_sa_bsn() { Self::of_sa_bsn } else { Self::of_spec };
        (0..session.beds()).flat_map(|bed| of_bed(session, bed)).collect()
    }

    fn of_sa_bsn(session: &Session, bed: usize) -> Vec<Self> {
        let codec = Codec::new(session);
        let route = |topic| {
            // The SA-BSN's topics are written with a slash, and still follow their nodes.
            let name = codec.address(topic).0.trim_start_matches('/').into();
            let event = session.link.event.as_ref().filter(|_| topic == codec::Topic::Event);
            Self {
                topic: Binding { topic: name, ..Binding::default() }
                    .topic_in(namespace(session, bed)),
                bed,
                role: Role::SaBsn(topic),
                source: event.map(|it| it.fields.source.clone()),
            }
        };
        codec.topics().into_iter().map(route).collect()
    }

    fn of_spec(session: &Session, bed: usize) -> Vec<Self> {
        let routes = |bindings: Vec<&Binding>, role: fn(Vec<usize>) -> Role| {
            let topics =
                bindings.iter().map(|it| it.topic_in(namespace(session, bed))).collect_vec();
            let routes = topics.iter().unique().map(|topic| Self {
                topic: topic.clone(),
                bed,
                role: role(topics.iter().positions(|it| it == topic).collect()),
                source: None,
            });
            routes.collect_vec()
        };
        let spec = &session.spec;
        let vitals = routes(spec.vitals.values().map(|it| &it.binding).collect(), Role::Vitals);
        let outputs = routes(spec.outputs.values().map(|it| &it.binding).collect(), Role::Outputs);
        vitals.into_iter().chain(outputs).collect()
    }
}

pub fn namespace(session: &Session, bed: usize) -> &str {
    session.link.namespace.get(bed).map_or("", String::as_str)
}

impl Role {
    /// Those that its messages speak of.
    pub fn channels(&self) -> Vec<Channel> {
        match self {
            &Self::SaBsn(codec::Topic::Reading(sensor)) => vec![Channel::Vital(sensor)],
            Self::SaBsn(codec::Topic::Outcome) => vec![Channel::Output(0)],
            Self::SaBsn(_) => Vec::new(),
            Self::Vitals(vitals) => vitals.iter().copied().map(Channel::Vital).collect(),
            Self::Outputs(outputs) => outputs.iter().copied().map(Channel::Output).collect(),
        }
    }
}
