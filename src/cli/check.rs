use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;

use super::progress;
use crate::{
    config::{Attach, Layers, Options, Session, Target},
    core::OnUnknown,
    exit::Exit,
    link::recording,
    run::{Beginning, Outputs},
};

/// How someone else's recording is judged when `check` is told nothing.
const EVERY_OUTCOME: &str = "{name: every-outcome, test: {pause: 0}}";
/// The paper's scripts skip the outcomes that lack a vital while a BSN starts. Later ones are judged.
const BUT_THE_FIRST: &str = "{name: every-outcome, test: {pause: 0, unknown: skip},
    rules: [{when: {at: 1m}, do: [{on-unknown: leave-out}]}]}";

/// Judge recordings, ROS bags and hub logs
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  adapta check my_bag --spec news2 --namespace /bed3\n  \
                        adapta check hub.log.xz --scenario s2 --profile obesity-3")]
pub struct Check {
    /// ROS 2 bags or their files, ROS 1 bags, adapta's recordings or their folders, or logs of the
    /// SA-BSN's hub. Their cases are counted together
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// What the BSN has to do: sa-bsn, news2, limit-alarm, risk-index, or a YAML file [default:
    /// that of adapta's recording, or else sa-bsn]
    #[arg(long, value_name = "NAME|FILE")]
    spec: Option<String>,
    /// Where the topics lie in a bag; several are several beds
    #[arg(long, value_delimiter = ',', value_name = "NAMESPACE,...")]
    namespace: Vec<String>,
    /// s1, s2, s3, full, or a YAML file [default: that of --oracle or of adapta's recording, or
    /// else every outcome, by the default oracle]
    #[arg(long)]
    scenario: Option<String>,
    /// Turn adaptation off
    #[arg(long)]
    baseline: bool,
    /// The patient's profile, or one for each file [default: what a recording says]
    #[arg(long, value_delimiter = ',', value_name = "NAME,...")]
    profile: Vec<String>,
    /// ros2:bsn2 for a bag of that BSN
    #[arg(long)]
    target: Option<Target>,
    /// The share of cases that must pass [default: 100]
    #[arg(long, value_name = "PERCENT")]
    min_pass_rate: Option<f64>,
    /// A YAML file of settings, laid over the scenario
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// A new or empty folder for the results [default: a new one in results/]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// A file of known findings that do not fail the check, such as an earlier accept.yaml
    #[arg(long, value_name = "FILE")]
    accept: Option<PathBuf>,
    /// Also judge by a file from `adapta oracle train`
    #[arg(long, value_name = "FILE")]
    oracle: Option<PathBuf>,
    /// Judge only the cases, and check no stage
    #[arg(long)]
    no_checks: bool,
    /// Do not write cases.csv
    #[arg(long)]
    no_cases: bool,
}

impl Check {
    pub fn execute(self) -> Result<Exit> {
        let check = recording::check::Check {
            paths: &self.files,
            layers: &|recorded| self.layers(recorded),
            is_default_test: !self.names_test() && self.config.is_none() && self.oracle.is_none(),
            profiles: &self.profile,
            progress: &progress::bar("Checking", 0),
        };
        let outputs =
            Outputs { folder: self.out.as_deref(), cases: !self.no_cases, recording: false };
        crate::report::write_session(&check.run(outputs)?)
    }

    fn names_test(&self) -> bool {
        self.scenario.is_some() || self.baseline || !self.profile.is_empty()
    }

    fn layers(&self, recorded: Option<&Beginning>) -> Result<Layers> {
        let options = Options {
            spec: self.spec.clone(),
            namespace: self.namespace.clone(),
            scenario: self.scenario.clone(),
            baseline: self.baseline,
            profile: self.profile.clone(),
            target: self.target,
            min_pass_rate: self.min_pass_rate,
            config: self.config.clone(),
            accept: self.accept.clone(),
            oracle: self.oracle.clone(),
            no_checks: self.no_checks,
            ..Options::default()
        };
        let as_recorded = recorded.filter(|_| self.scenario.is_none() && self.oracle.is_none());
        if let Some(beginning) = as_recorded {
            return options.pile(Layers::default().yaml(&beginning.config)?);
        }
        let (base, is_untold) = (recording::vocabulary(recorded)?, !self.names_test());
        let mut layers = options.layers_over(&base, is_untold.then_some(EVERY_OUTCOME))?;
        let Session { spec, test, .. } = layers.session();
        if is_untold && spec.is_sa_bsn() && test.unknown == OnUnknown::LeaveOut {
            layers = options.layers_over(&base, Some(BUT_THE_FIRST))?;
        }
        let attach =
            recorded.filter(|_| self.oracle.is_some()).map(Beginning::session).transpose()?;
        layers.set(json!({
            "profile": self.profile,
            "attach": attach.map_or(Attach::Listen, |it| it.attach()),
            "test": { "thorough": false },
        }))
    }
}
