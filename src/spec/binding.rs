use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::Value;

/// Where a vital or an output travels in a live BSN.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Binding {
    /// Relative to the bed's namespace, unless it begins with a slash. By default it is the name
    /// of the vital or the output. Vitals that share a topic and a `fill` make one message.
    pub topic: String,
    /// With none, the type is taken from the other side.
    pub r#type: Option<String>,
    /// Such as `data`, `reading.value` or `data.2`.
    pub field: Option<String>,
    /// The message holds the spec's number times `scale`, plus `offset`.
    pub scale: Option<f64>,
    pub offset: Option<f64>,
    /// Other fields, with what they hold. A message in which they differ is about something else.
    pub fill: IndexMap<String, Value>,
    /// The spec's names, each with the number, text or constant that stands for it in the message.
    pub names: IndexMap<String, Value>,
}

impl Binding {
    /// They stand among the other keys of a vital or an output.
    pub const KEYS: &[&str] = &["topic", "type", "field", "scale", "offset", "fill", "names"];

    /// The topic's full name in a namespace.
    pub fn topic_in(&self, namespace: &str) -> String {
        let namespace = if self.topic.starts_with('/') { "" } else { namespace };
        let parts = namespace.split('/').chain(self.topic.split('/'));
        parts.filter(|part| !part.is_empty()).map(|part| format!("/{part}")).collect()
    }
}
