//! Every test of a simulated loop or a program, and their one verdict.

use std::{collections::BTreeMap, path::PathBuf};

use anyhow::{Context, Result};
use itertools::Itertools;
use rayon::prelude::*;
use serde_json::json;
use strum::Display;

use super::{
    boundary::{self, HazardStudy},
    hazards::HazardSimulator,
    in_the_loop::{self, Campaign, Shown},
    one_way::{self, Difference},
};
use crate::{
    config::{Fragment, Layers, OneWay, Session, Whose},
    core::{Insight, Time},
    judge::{checks::Check, corridor::Margin},
    records::Model,
    run::{
        self, Folder, Verdict,
        finding::{self, AcceptFile, Finding, Reproducer},
    },
    text,
};

/// A way of choosing sessions and of watching them.
#[derive(Clone, Copy, PartialEq, Display)]
pub enum Way {
    #[strum(to_string = "grey box")]
    GreyBox,
    #[strum(to_string = "black box")]
    BlackBox,
    #[strum(to_string = "boundary")]
    Boundary,
}

/// What is known before the first session, so that bad input ends the test before it has a folder.
pub struct Prepared<'a> {
    layers: &'a Layers,
    model: &'a Model,
    setups: Vec<Layers>,
    pub simulator: HazardSimulator<'a>,
    pub one_way: Vec<(OneWay, Vec<Difference>)>,
}

pub struct Tested<'a> {
    pub prepared: &'a Prepared<'a>,
    pub studies: Vec<HazardStudy>,
    pub campaigns: Vec<(Way, Campaign<'a>)>,
    pub findings: Vec<Finding>,
}

impl<'a> Prepared<'a> {
    /// Runs the one-way tests, with those in `files`.
    pub fn new(layers: &'a Layers, model: &'a Model, files: &[PathBuf]) -> Result<Self> {
        let session = layers.session();
        let (setups, simulator) =
            (in_the_loop::setups(layers)?, HazardSimulator::new(session, model)?);
        let looks_inside = |it: &OneWay| {
            it.whose == Whose::Bsn && matches!(it.stage, Fragment::Analyse | Fragment::Plan)
        };
        let is_black = session.mape.watch == Some(Insight::Black);
        let built_in =
            one_way::built_in(session).into_iter().filter(|it| !(is_black && looks_inside(it)));
        let run = |test: OneWay| one_way::run(&test, session, model).map(|it| (test, it));
        let mut one_way: Vec<_> =
            built_in.chain(session.mape.tests.clone()).map(run).try_collect()?;
        for file in files {
            let tests = one_way::parse(&text::read(file)?)
                .and_then(|it| it.into_iter().map(run).collect::<Result<Vec<_>>>());
            one_way.extend(tests.with_context(|| file.display().to_string())?);
        }
        Ok(Self { layers, model, setups, simulator, one_way })
    }

    pub fn session(&self) -> &Session {
        self.layers.session()
    }

    /// Plays the sessions, and writes a reproducer of each finding.
    pub fn play(&'a self, seeds: Option<u64>, folder: &Folder) -> Result<Tested<'a>> {
        let (settings, studies) =
            (&self.session().mape, HazardStudy::of_each_hazard(&self.simulator, false)?);
        let seeds = seeds.unwrap_or(if settings.external { 10 } else { 200 });
        let insight = settings.watch.unwrap_or(Insight::Grey);
        let grey_seeds = if insight == Insight::Grey { seeds } else { 0 };
        let ways = [
            (Way::GreyBox, in_the_loop::seeded(&self.setups, grey_seeds, Insight::Grey)),
            (Way::BlackBox, in_the_loop::seeded(&self.setups, seeds, Insight::Black)),
            (Way::Boundary, boundary::trials(&studies, &self.simulator, &self.setups, insight)),
        ];
        let mut campaigns = Vec::new();
        for (way, trials) in ways.iter().filter(|(_, trials)| !trials.is_empty()) {
            let play = if *way == Way::Boundary { Campaign::of_chosen } else { Campaign::of_drawn };
            campaigns.push((*way, play(trials, self.model)?));
        }

        let reproduced = decisive(&campaigns).into_par_iter().map(|(way, campaign, shown)| {
            Ok((shown.told(campaign.trials, way), shown.reproduce(self.model)?))
        });
        let mut found = reproduced.collect::<Result<Vec<_>>>()?;
        found.extend(self.one_way_finding());
        let all = campaigns.iter().flat_map(|(_, it)| it.shown.values().map(|it| &it.finding));
        let hidden = all.filter(|it| found.iter().all(|(shown, _)| shown.check != it.check));
        let accept = AcceptFile::of_findings(hidden.chain(found.iter().map(|(it, _)| it)));
        finding::write_findings(folder, &found, (!found.is_empty()).then_some(accept))?;
        let findings = found.into_iter().map(|(finding, _)| finding).collect();
        Ok(Tested { prepared: self, studies, campaigns, findings })
    }

    /// Its reproducer holds the tests that fail.
    fn one_way_finding(&self) -> Option<(Finding, Reproducer)> {
        let mut judge = run::judge(self.session(), Time::ZERO);
        for (test, differences) in &self.one_way {
            one_way::record(test, differences, &mut judge);
        }
        let failing = self.one_way.iter().filter(|it| !it.1.is_empty()).map(|it| &it.0);
        let failing = failing.collect_vec();
        let mut settings = self.layers.differences();
        settings["finding"] = json!(Check::OneWay);
        settings["duration"] = json!(Time::from_secs(1));
        settings["loop"]["tests"] = json!(failing);
        settings.as_object_mut()?.shift_remove("accept");
        let finding = finding::findings(self.session(), &judge).pop()?;
        let often = format!("in {} of {} one-way tests", failing.len(), self.one_way.len());
        Some((finding.recounted(&often), Reproducer(settings)))
    }
}

/// For each check with a finding, the campaign that tells of it.
fn decisive<'c, 'a>(
    campaigns: &'c [(Way, Campaign<'a>)],
) -> Vec<(Way, &'c Campaign<'a>, &'c Shown<'a>)> {
    // From outside a fault can seem to be a later stage's, so the grey box has the last word.
    let fails = |campaign: &Campaign| campaign.shown.values().any(|it| it.finding.fails);
    let grey_fails = campaigns.iter().any(|(way, it)| *way == Way::GreyBox && fails(it));
    let mut chosen = BTreeMap::new();
    for (way, campaign) in campaigns.iter().filter(|it| !(grey_fails && it.0 == Way::BlackBox)) {
        for (check, shown) in &campaign.shown {
            let kept = chosen.entry(check).or_insert((*way, campaign, shown));
            if shown.finding.fails && !kept.2.finding.fails {
                *kept = (*way, campaign, shown);
            }
        }
    }
    chosen.into_values().collect()
}

impl Tested<'_> {
    /// How many one-way tests and sessions ran, and how many of them passed.
    pub fn totals(&self) -> (u64, u64) {
        let one_way = &self.prepared.one_way;
        let own =
            (one_way.len() as u64, one_way.iter().filter(|it| it.1.is_empty()).count() as u64);
        self.campaigns.iter().fold(own, |sum, (_, it)| (sum.0 + it.trials, sum.1 + it.passed))
    }

    /// The least of each property in any of the ways. Both boxes draw the same seeds, so the first
    /// one's mean stands.
    pub fn margins(&self) -> Vec<Margin> {
        let mut least = indexmap::IndexMap::<&str, Margin>::new();
        for margin in self.campaigns.iter().flat_map(|(_, it)| &it.margins) {
            let kept = least.entry(&margin.property).or_insert_with(|| margin.clone());
            if margin.kind != Margin::ENSEMBLE {
                kept.margin = kept.margin.into_iter().chain(margin.margin).reduce(f64::min);
            }
        }
        least.into_values().collect()
    }

    /// Whether any test could have shown the check's finding.
    pub fn ran(&self, check: Check) -> bool {
        match check {
            Check::OneWay => !self.prepared.one_way.is_empty(),
            _ => self.campaigns.iter().any(|(_, it)| it.ran.contains(&check)),
        }
    }

    pub fn verdict(&self) -> (Verdict, String) {
        let session = self.prepared.session();
        let subject = match session.mape.external {
            true => "the program".into(),
            false => format!("the loop of {}", session.target),
        };
        match self.findings.iter().filter(|it| it.fails).collect_vec()[..] {
            [] if self.totals().0 == 0 => {
                (Verdict::CouldNotTest, "Could not test: no test applies".into())
            }
            [] => (Verdict::Passed, format!("Passed: there is no new finding in {subject}")),
            [only] if only.check == Check::Tester => {
                (Verdict::CouldNotTest, format!("Could not test: {}", only.message))
            }
            [_] => (Verdict::Failed, format!("Failed: one thing is wrong with {subject}")),
            ref all => {
                (Verdict::Failed, format!("Failed: {} things are wrong with {subject}", all.len()))
            }
        }
    }
}
