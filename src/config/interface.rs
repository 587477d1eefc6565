//! How to reach a live BSN, and what its messages look like.

use anyhow::{Result, ensure};
use serde::Deserialize;
use serde_json::{Value, json};

use super::Session;
use crate::{core::Time, spec::Binding, text};

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Link {
    /// One for each bed. With none there is one bed, in the root.
    pub namespace: Vec<String>,
    pub use_sim_time: bool,
    pub allow_remote: bool,
    pub wait: Time,
    pub settle: Time,
    /// By how much the reader of a bag holds answers back, so that they follow their causes.
    #[serde(skip)]
    pub skew: Time,
    pub step: Time,
    pub finest_step: Time,
    pub max_rate: u64,
    pub master: Option<String>,
    pub service: Service,
    pub reading: ReadingMessage,
    pub outcome: OutcomeMessage,
    pub event: Option<EventMessage>,
    pub status: LoopMessage,
    pub strategy: LoopMessage,
    pub command: LoopMessage,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LoopMessage {
    pub topic: String,
    pub r#type: String,
}

impl Session {
    /// What a judge allows a live hub. adapta's own needs nothing in simulated time.
    pub fn settling(&self) -> Time {
        let own = self.link.use_sim_time && self.target.is_simulated();
        if own { Time::ZERO } else { self.link.settle }
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Service {
    pub name: String,
    pub r#type: String,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ReadingMessage {
    pub r#type: String,
    pub fields: ReadingFields,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ReadingFields {
    pub seq: Option<String>,
    pub r#type: Option<String>,
    pub value: Option<NumberField>,
    pub risk: Option<NumberField>,
    pub battery: Option<NumberField>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OutcomeMessage {
    pub topic: String,
    pub r#type: String,
    pub fields: OutcomeFields,
}

/// In `value`, `risk` and `battery`, `{}` stands for a vital's prefix.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OutcomeFields {
    pub seq: Option<String>,
    pub status: NumberField,
    pub value: Option<NumberField>,
    pub risk: Option<NumberField>,
    pub battery: Option<NumberField>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct EventMessage {
    pub topic: String,
    pub r#type: String,
    pub fields: EventFields,
    /// The source of the hub's events.
    pub hub: String,
    /// Other sources that are the hub, whose node may be named in several ways.
    pub hub_also: Vec<String>,
    /// The contents that mean on, and off. The tester's sensors send the first of each.
    pub activate: Vec<String>,
    pub deactivate: Vec<String>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct EventFields {
    pub seq: Option<String>,
    pub source: String,
    pub content: String,
    pub rate: Option<String>,
}

/// The name of a field, or a binding with a `field`, a `scale` and an `offset`.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "Value")]
pub struct NumberField(Binding);

impl NumberField {
    /// `prefix` is the vital's.
    pub fn binding(&self, prefix: &str) -> Binding {
        let field = self.0.field.as_ref().map(|it| it.replace("{}", prefix));
        Binding { field, ..self.0.clone() }
    }
}

impl TryFrom<Value> for NumberField {
    type Error = anyhow::Error;

    fn try_from(given: Value) -> Result<Self> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Keys {
            field: String,
            scale: Option<f64>,
            offset: Option<f64>,
        }
        let keys = if given.is_object() { given } else { json!({ "field": given }) };
        let Keys { field, scale, offset } = text::typed(keys)?;
        ensure!(
            scale.is_none_or(f64::is_normal) && offset.is_none_or(f64::is_finite),
            "`scale` must be a number other than 0"
        );
        Ok(Self(Binding { field: Some(field), scale, offset, ..Binding::default() }))
    }
}
