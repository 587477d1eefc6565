//! The `bsn` node for a spec: its reference hub, on the spec's topics like any other hub.

use std::time::Instant;

use anyhow::{Context, Result};
use itertools::Itertools;
use r2r::{QosProfile, WrappedTypesupport, rosgraph_msgs::msg::Clock};
use serde_json::json;

use super::{
    CLOCK, messages,
    peer::{HEARTBEAT, lossless, system_time},
    rcl::{self, Node, Publisher, Subscription},
};
use crate::{
    config::Session,
    core::{Answer, Input, Observation, Time},
    exit::CouldNotTest,
    interrupt,
    link::wire::{
        binding::{self, Slot},
        schema::Schema,
    },
    run::{self, Simulation},
    sim::ReferenceHub,
    spec::{Binding, Kind, Spec},
};

/// It ends when the tester has left.
pub fn run(session: &Session) -> Result<()> {
    let mut node = Node::new("bsn").context(CouldNotTest("cannot start ROS 2".into()))?;
    let clock = session
        .link
        .use_sim_time
        .then(|| node.subscribe(CLOCK, "rosgraph_msgs/msg/Clock", lossless()));
    let clock = clock.transpose()?;
    let Simulation::Reference(_, hubs) = Simulation::new(session, &run::model(session)?)? else {
        anyhow::bail!("the SA-BSN has a node of its own");
    };
    let hubs = hubs.into_iter().zip(rcl::namespaces(&session.link));
    let mut beds: Vec<_> = hubs
        .map(|(hub, namespace)| Bed::new(&mut node, &session.spec, namespace, hub))
        .try_collect()?;
    let (started, mut now, mut met) = (Instant::now(), Time::ZERO, false);
    while !interrupt::requested() {
        while let Some(taken) = clock.map(|clock| node.take(clock)).transpose()?.flatten() {
            now = now.max(messages::time(&Clock::from_serialized_bytes(taken.cdr)?.clock));
        }
        if clock.is_none() {
            now = started.elapsed().into();
        }
        let stamp = if clock.is_some() { now } else { system_time() };
        beds.iter_mut().try_for_each(|bed| bed.work(&mut node, now, stamp))?;
        let is_tested = node.count_publishers(beds[0].inlets[0].0) > 0;
        if std::mem::replace(&mut met, is_tested) && !is_tested {
            break;
        }
        let due = beds.iter().map(|bed| bed.hub.due() - now).min().filter(|_| clock.is_none());
        node.await_message(due.map_or(HEARTBEAT, |due| HEARTBEAT.min(due.into())))?;
    }
    Ok(())
}

/// Those that travel on one topic, each with its position in the spec.
type Vitals = Vec<(usize, Slot)>;

struct Bed {
    hub: ReferenceHub,
    inlets: Vec<(Subscription, Schema, Vitals)>,
    /// One for each output.
    outlets: Vec<(Publisher, Schema, Slot)>,
}

impl Bed {
    fn new(node: &mut Node, spec: &Spec, namespace: &str, hub: ReferenceHub) -> Result<Self> {
        let (mut inlets, mut outlets) = (Vec::new(), Vec::new());
        let bindings = spec.vitals.values().map(|it| &it.binding).enumerate();
        for (_, first) in bindings.clone().unique_by(|(_, it)| &it.topic) {
            let is_item = first.field.as_ref().is_some_and(|it| it.starts_with("data."));
            let (r#type, schema) =
                type_of(first, if is_item { "Float64MultiArray" } else { "Float64" })?;
            let own = bindings.clone().filter(|(_, it)| it.topic == first.topic);
            let slots = own
                .map(|(vital, it)| Slot::of_vital(it, &schema).map(|slot| (vital, slot)))
                .try_collect()?;
            inlets.push((
                node.subscribe(&rcl::within(namespace, &first.topic), &r#type, lossless())?,
                schema,
                slots,
            ));
        }
        anyhow::ensure!(
            spec.outputs.values().map(|it| &it.binding.topic).all_unique(),
            "the bsn node gives each output a topic of its own; `adapta run` plays this spec with no ROS"
        );
        for output in spec.outputs.values() {
            let plain = match output.kind {
                Some(Kind::Truth) => "Bool",
                Some(Kind::Name) => "String",
                _ => "Float64",
            };
            let (r#type, schema) = type_of(&output.binding, plain)?;
            let (topic, latched) = (
                rcl::within(namespace, &output.binding.topic),
                QosProfile::default().keep_last(1).transient_local(),
            );
            let slot = Slot::of_output(output, &schema)?;
            outlets.push((node.advertise(&topic, &r#type, latched)?, schema, slot));
        }
        Ok(Self { hub, inlets, outlets })
    }

    fn work(&mut self, node: &mut Node, now: Time, stamp: Time) -> Result<()> {
        for (port, schema, slots) in &self.inlets {
            while let Some(taken) = node.take(*port)? {
                let message = schema.decode(taken.cdr)?;
                for (sensor, value) in slots
                    .iter()
                    .filter_map(|(vital, slot)| Some((*vital, slot.read_number(&message)?)))
                {
                    self.hub
                        .receive(now, &Observation::Reading { sensor, input: Input::of(value) });
                }
            }
        }
        let mut said = Vec::new();
        if self.hub.due() <= now {
            self.hub.act(now, &mut said);
        }
        for (_, observation) in said {
            let Observation::Output { output, answer } = observation else { continue };
            let ((port, schema, slot), mut message) = (&self.outlets[output], json!({}));
            match answer {
                Answer::Name(name) => slot.write_name(&mut message, &name),
                Answer::Number(number) => _ = slot.write_number(&mut message, number),
                Answer::Truth(truth) => _ = slot.write_number(&mut message, truth.into()),
            }
            binding::stamp(&mut message, schema, stamp);
            node.publish(*port, &schema.encode(&message)?)?;
        }
        Ok(())
    }
}

/// `plain` is the type of `std_msgs` for a binding that names none.
fn type_of(binding: &Binding, plain: &str) -> Result<(String, Schema)> {
    let schema = Schema::installed(&binding.r#type.clone().unwrap_or(format!("std_msgs/{plain}")))?;
    Ok((schema.name.replace('/', "/msg/"), schema))
}
