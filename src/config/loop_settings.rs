//! How to test a BSN's own adaptation loop. config/defaults.yaml explains each setting.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    core::{Fault, Insight, Scheduled, Time},
    judge::corridor::{Corridor, Properties},
};

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LoopSettings {
    pub watch: Option<Insight>,
    pub corridor: Corridor,
    pub properties: Properties,
    pub faults: Faults,
    pub setups: Vec<Value>,
    pub dcca: Dcca,
    pub tests: Vec<OneWay>,
    /// Whether analyse and plan are a program's.
    pub external: bool,
    pub timeout: Time,
    /// Only the command line names it, so that no file can run a command.
    #[serde(skip)]
    pub program: Option<String>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Faults {
    pub sensors: Vec<Fault>,
    pub hub: Vec<Fault>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Dcca {
    pub faults: Faults,
    pub critical: Vec<String>,
    pub deadline: Time,
}

/// A model in, a part of a loop, and what must come out.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OneWay {
    pub name: String,
    #[serde(default, rename = "loop")]
    pub whose: Whose,
    pub stage: Fragment,
    #[serde(default)]
    pub given: Value,
    /// The broken state that the test adapter imposes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub faults: Vec<Scheduled>,
    pub expect: Value,
    #[serde(default = "rounding")]
    pub tolerance: f64,
}

fn rounding() -> f64 {
    1e-5
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Whose {
    #[default]
    Bsn,
    Tester,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Fragment {
    Analyse,
    Plan,
    AnalysePlan,
    Execute,
    ExecuteMonitor,
}
