//! The service at which a BSN's own sensors ask the patient for a vital.

use anyhow::{Context, Result};
use serde_json::json;

use crate::{
    config::Link,
    link::{
        ros2::rcl::{Call, Node, Server},
        wire::{binding::Slot, schema::Schema},
    },
    spec::Binding,
};

pub struct PatientService {
    server: Server,
    request: (Schema, Slot),
    response: (Schema, Slot),
    /// Those that wait for an answer, each with the vital's key.
    calls: Vec<(String, Call)>,
}

impl PatientService {
    pub fn new(node: &mut Node, link: &Link) -> Result<Self> {
        let (name, r#type) = (&link.service.name, &link.service.r#type);
        let [request, response] = Schema::of_service(r#type)?;
        let key = Slot::of_name(&Binding::default(), &request, "a vital")?;
        let value = Slot::of_vital(&Binding::default(), &response)?;
        let server = node.serve(name, r#type).with_context(|| format!("cannot serve {name}"))?;
        Ok(Self { server, request: (request, key), response: (response, value), calls: Vec::new() })
    }

    /// Whether some sensor waits.
    pub fn is_called(&mut self, node: &mut Node) -> Result<bool> {
        let (schema, slot) = &self.request;
        while let Some((call, cdr)) = node.take_call(&mut self.server)? {
            let key = slot.read(&schema.decode(cdr)?);
            self.calls.push((key.as_ref().and_then(|it| it.as_str()).unwrap_or("").into(), call));
        }
        Ok(!self.calls.is_empty())
    }

    /// Answers in the order of the keys, which does not depend on who was first.
    pub fn answer(&mut self, node: &Node, mut value: impl FnMut(&str) -> f64) -> Result<()> {
        let (schema, slot) = &self.response;
        self.calls.sort_by(|(one, _), (other, _)| one.cmp(other));
        self.calls.drain(..).try_for_each(|(key, call)| {
            let mut response = json!({});
            slot.write_number(&mut response, value(&key));
            node.respond(&mut self.server, call, &schema.encode(&response)?)
        })
    }
}
