use std::{collections::BTreeMap, path::PathBuf, time::Instant};

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use serde_json::json;

use super::{Common, study_hazards};
use crate::{
    cli::{options::Options, run::Run},
    config::{Attach, Fragment, Layers, OneWay, Target, Whose},
    core::{Insight, Time},
    exit::Exit,
    interrupt,
    judge::{checks::Check, corridor::Manner},
    loop_test::{
        boundary,
        hazards::Rig,
        in_the_loop::{self, Campaign},
        one_way::{self, Difference},
    },
    records::Model,
    report::{self, loops::Tested},
    run::{
        self,
        finding::{self, Finding, Reproducer},
    },
    sim::sa_bsn::Variant,
    text,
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
        ensure!(
            session.attach() != Attach::Sensors,
            "attach: with the tester's own sensors, a BSN has no loop to test"
        );
        for (name, property) in &session.mape.properties {
            if matches!(property.holds, Manner::RestoredWithin(it) if it >= session.duration) {
                tracing::warn!("the property `{name}` cannot fail in {}", session.duration);
            }
        }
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
        let (started, session) = (Instant::now(), layers.session());
        let (model, setups) = (run::model(session)?, in_the_loop::setups(layers)?);
        let (rig, one_way) = (Rig::new(session, &model)?, self.one_way(layers, &model)?);
        interrupt::catch()?;
        let folder = self.common.claim(layers)?;

        let (insight, studies) =
            (session.mape.watch.unwrap_or(Insight::Grey), study_hazards(&rig, false)?);
        let seeds = self.seeds.unwrap_or(if session.mape.external { 10 } else { 200 });
        let ways = [
            (
                "grey box",
                in_the_loop::seeded(
                    &setups,
                    if insight == Insight::Grey { seeds } else { 0 },
                    Insight::Grey,
                ),
            ),
            ("black box", in_the_loop::seeded(&setups, seeds, Insight::Black)),
            ("boundary", boundary::trials(&studies, &rig, &setups, insight)),
        ];
        let campaigns = ways.iter().filter(|(_, trials)| !trials.is_empty());
        let campaigns = campaigns
            .map(|(name, trials)| Ok((*name, Campaign::play(trials, &model)?)))
            .collect::<Result<Vec<_>>>()?;

        // From outside a fault can seem to be a later stage's, so the grey box has the last word.
        let grey_fails = campaigns
            .iter()
            .any(|(name, it)| *name == "grey box" && it.shown.values().any(|it| it.finding.fails));
        let mut shown = BTreeMap::new();
        for (_, campaign) in
            campaigns.iter().filter(|(name, _)| !(grey_fails && *name == "black box"))
        {
            for (check, it) in &campaign.shown {
                let kept = shown.entry(check).or_insert(it);
                *kept = if it.finding.fails && !kept.finding.fails { it } else { kept };
            }
        }
        let found =
            shown.into_par_iter().map(|(_, it)| Ok((it.finding.clone(), it.reproduce(&model)?)));
        let mut found = found.collect::<Result<Vec<_>>>()?;
        found.extend(one_way_finding(&one_way, layers));
        let all = campaigns.iter().flat_map(|(_, it)| it.shown.values().map(|it| &it.finding));
        let hidden = all.filter(|it| found.iter().all(|(shown, _)| shown.check != it.check));
        run::finding::write_findings(&folder, &found, &hidden.collect::<Vec<_>>())?;

        let findings = found.into_iter().map(|(finding, _)| finding).collect();
        let hazards = report::loops::hazards(session, &studies, &rig, &[]);
        let (overview, verdict) = report::loops::test(Tested {
            session,
            one_way: &one_way,
            campaigns: &campaigns,
            hazards,
            findings,
        });
        overview.write(&folder, started.elapsed())?;
        Ok(verdict.into())
    }

    fn one_way(&self, layers: &Layers, model: &Model) -> Result<Vec<(OneWay, Vec<Difference>)>> {
        let session = layers.session();
        let apart = |it: &OneWay| {
            it.whose == Whose::Bsn && matches!(it.stage, Fragment::Analyse | Fragment::Plan)
        };
        let built_in =
            one_way::built_in(session).into_iter().filter(|it| !(self.black_box && apart(it)));
        let run = |test: OneWay| {
            one_way::run(&test, session, model).map(|differences| (test, differences))
        };
        let mut results =
            built_in.chain(session.mape.tests.clone()).map(run).collect::<Result<Vec<_>>>()?;
        for file in &self.files {
            let tests = one_way::parse(&text::read(file)?)
                .and_then(|it| it.into_iter().map(run).collect::<Result<Vec<_>>>());
            results.extend(tests.with_context(|| file.display().to_string())?);
        }
        Ok(results)
    }
}

/// Its reproducer holds the tests that fail.
fn one_way_finding(
    results: &[(OneWay, Vec<Difference>)],
    layers: &Layers,
) -> Option<(Finding, Reproducer)> {
    let (session, mut settings) = (layers.session(), layers.differences());
    let mut judge = run::judge(session, Time::ZERO);
    results.iter().for_each(|(test, differences)| one_way::record(test, differences, &mut judge));
    settings["finding"] = json!(Check::OneWay);
    settings["duration"] = json!(Time::from_secs(1));
    settings["loop"]["tests"] =
        results.iter().filter(|it| !it.1.is_empty()).map(|(test, _)| json!(test)).collect();
    settings.as_object_mut()?.shift_remove("accept");
    Some((finding::findings(session, &judge).pop()?, Reproducer(settings)))
}
