use std::{path::PathBuf, time::Instant};

use anyhow::{Result, ensure};
use serde_json::json;

use super::Common;
use crate::{
    cli::run::Run,
    config::{Attach, Layers, Options, Target},
    core::{Insight, Time},
    exit::Exit,
    interrupt,
    loop_test::{all_ways::Prepared, in_the_loop, settings},
    report, run,
    sim::sa_bsn::Variant,
};

/// Run every test of the loop that applies to the target
#[derive(clap::Args)]
#[command(after_help = "Examples:
  adapta loop test --target sim:fixed
  adapta loop test mine.yaml --program 'python3 planner.py'
  adapta loop test --target ros1 --duration 10m")]
pub struct Test {
    /// YAML files of one-way tests, besides the built-in ones
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// A shell command that analyses and plans in place of the simulated loop, one JSON model a
    /// line; the target is then sim:fixed by default
    #[arg(long, value_name = "COMMAND")]
    program: Option<String>,
    /// Sessions under seeded faults, in each box [default: 200; with a program, 10]
    #[arg(long, value_parser = clap::value_parser!(u64).range(0..=1_000_000))]
    seeds: Option<u64>,
    /// Ask for analysis and plan in one call, and never look at a model between stages
    #[arg(long)]
    black_box: bool,
    /// Of each session [default: 5m]
    #[arg(long, value_name = "TIME")]
    duration: Option<Time>,
    /// A file of known findings that do not fail the test, such as an earlier accept.yaml
    #[arg(long, value_name = "FILE")]
    accept: Option<PathBuf>,
    /// For a live BSN: patient or listen [default: patient]
    #[arg(long)]
    attach: Option<Attach>,
    /// A shell command that starts the live BSN
    #[arg(long, value_name = "COMMAND")]
    start: Option<String>,
    /// How long to wait for a live BSN to appear [default: 30s]
    #[arg(long, value_name = "TIME")]
    wait: Option<Time>,
    #[command(flatten)]
    common: Common,
}

impl Test {
    pub fn execute(self) -> Result<Exit> {
        let Self { duration, attach, wait, .. } = self;
        let (accept, out) = (self.accept.clone(), self.common.out.clone());
        let options =
            Options { duration, accept, attach, wait, out, ..self.common.subject.options() };
        let mut base = Layers::default().with_program(self.program.as_ref());
        if self.program.is_some() {
            base = base.set(
                json!({ "target": Target::Sim(Variant::Fixed), "loop": { "external": true } }),
            )?;
        }
        let mut layers = self.common.layers(&options, base)?;
        if self.black_box {
            layers = layers.set(json!({ "loop": { "watch": Insight::Black } }))?;
        }
        let session = layers.session();
        settings::warn_of_long_properties(session);
        if session.target.is_simulated() {
            ensure!(self.start.is_none(), "--start needs a live --target");
            return self.simulated(&layers);
        }
        ensure!(self.files.is_empty(), "one-way tests need a simulated target, or a program");
        let faults = in_the_loop::draw_faults(session, session.seed);
        Run { options, start: self.start, program: None }
            .play(&layers.clone().set(json!({ "faults": faults }))?)
    }

    fn simulated(&self, layers: &Layers) -> Result<Exit> {
        let (started, model) = (Instant::now(), run::model(layers.session())?);
        let prepared = Prepared::new(layers, &model, &self.files)?;
        interrupt::catch()?;
        let folder = self.common.claim(layers)?;
        let tested = prepared.play(self.seeds, &folder)?;
        report::loops::test(&tested).write(&folder, started.elapsed())?;
        Ok(tested.verdict().0.into())
    }
}
