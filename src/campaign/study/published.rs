use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::Mode;
use crate::{config::Session, text};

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

/// The paper has none for another spec than the SA-BSN's.
pub fn published(scenario: &Session, mode: Mode) -> Published {
    let mut all: IndexMap<String, Published> =
        text::yaml(include_str!("../../../config/published.yaml"))
            .expect("the published figures are valid");
    let own = all.swap_remove(&format!("{} {mode}", scenario.name));
    own.filter(|_| scenario.spec.is_sa_bsn()).unwrap_or_default()
}
