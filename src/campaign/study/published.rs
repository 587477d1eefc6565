use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::Mode;
use crate::text;

/// The paper's figures for one scenario and mode.
#[derive(Debug, Default, Deserialize)]
pub struct Published {
    pub runs: Vec<f64>,
    pub profiles: IndexMap<String, Figure>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Figure {
    pub mean: f64,
    pub std: f64,
}

pub fn published(scenario: &str, mode: Mode) -> Published {
    let mut all: IndexMap<String, Published> =
        text::yaml(include_str!("../../../config/published.yaml"))
            .expect("the published figures are valid");
    all.swap_remove(&format!("{scenario} {mode}")).unwrap_or_default()
}
