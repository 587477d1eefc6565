use serde::Deserialize;

/// Where a vital or an output travels in a live BSN.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Binding {
    /// Relative to the bed's namespace, unless it begins with a slash. By default it is the name
    /// of the vital or the output. Vitals that share a topic are sent together, in one message.
    pub topic: String,
    /// With none, the type is taken from the other side.
    pub r#type: Option<String>,
    /// Such as `data`, `reading.value` or `data.2`.
    pub field: Option<String>,
}

impl Binding {
    /// They stand among the other keys of a vital or an output.
    pub const KEYS: &[&str] = &["topic", "type", "field"];
}
