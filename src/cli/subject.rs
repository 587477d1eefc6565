use std::path::PathBuf;

use crate::config::{Options, Target};

/// The options that say which BSN a command is about.
#[derive(clap::Args)]
pub struct Subject {
    /// What the BSN has to do: sa-bsn, news2, limit-alarm, risk-index, or a YAML file [default: sa-bsn]
    #[arg(long, value_name = "NAME|FILE")]
    pub spec: Option<String>,
    /// sim:paper, sim:upstream, sim:fixed, ros2, ros2:bsn2 or ros1 [default: sim:paper, or
    /// sim:fixed where a correct BSN is needed]
    #[arg(long)]
    pub target: Option<Target>,
    /// s1, s2, s3, full, or a YAML file [default: full; for `loop`, loop; for `oracle`, steady]
    #[arg(long)]
    pub scenario: Option<String>,
    /// A YAML file of settings, laid over the scenario
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// Decides all that is random [default: 1]
    #[arg(long)]
    pub seed: Option<u64>,
}

impl Subject {
    pub fn options(&self) -> Options {
        let (scenario, config) = (self.scenario.clone(), self.config.clone());
        Options {
            spec: self.spec.clone(),
            target: self.target,
            scenario,
            config,
            seed: self.seed,
            ..Options::default()
        }
    }
}
