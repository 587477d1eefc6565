//! Sessions under seeded faults, and what they show together.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt::Display,
};

use anyhow::Result;
use indexmap::IndexMap;
use rand::{RngExt, seq::IndexedRandom};
use rayon::prelude::*;
use serde_json::{Value, json};

use crate::{
    config::{Layers, Session},
    core::{Insight, Scheduled, Seed, Time, statistics},
    exit::CouldNotTest,
    interrupt,
    judge::{
        checks::{Check, Need},
        corridor::{Margin, Property},
    },
    records::Model,
    run::{
        self,
        finding::{self, Finding, Reproducer},
    },
    spec::sa_bsn::enabled,
    text::{count, counted},
};

const MOST_SENSOR_FAULTS: usize = 4;
const FAULT_SECONDS: std::ops::RangeInclusive<u64> = 5..=60;

/// One session: a setup, with a seed and faults of its own.
#[derive(Clone)]
pub struct Trial<'a> {
    pub setup: &'a Layers,
    pub seed: Seed,
    pub insight: Insight,
    pub faults: Vec<Scheduled>,
}

/// What one trial showed.
pub struct Played {
    pub findings: Vec<Finding>,
    pub margins: Vec<Margin>,
    /// The checks that could have had a finding.
    ran: Vec<Check>,
}

/// The first trial that showed a finding, and how many did.
pub struct Shown<'a> {
    pub finding: Finding,
    pub trials: u64,

    trial: Trial<'a>,
}

#[derive(Default)]
pub struct Campaign<'a> {
    pub shown: BTreeMap<Check, Shown<'a>>,
    /// The least of each property over all trials, or for an ensemble the mean.
    pub margins: Vec<Margin>,
    pub ran: BTreeSet<Check>,
    pub trials: u64,
    pub passed: u64,
    pub simulated: Time,
}

/// One property's margin in each trial that exercised it.
struct Margins<'t, 'a> {
    margin: Margin,
    of_trials: Vec<(f64, &'t Trial<'a>)>,
}

/// The settings of each setup that the seeds take in turn.
pub fn setups(layers: &Layers) -> Result<Vec<Layers>> {
    let others = layers.session().mape.setups.iter().map(|setup| layers.clone().set(setup.clone()));
    [Ok(layers.clone())].into_iter().chain(others).collect()
}

/// The faults leave the last third of a session for the loop to recover in.
pub fn draw_faults(session: &Session, seed: Seed) -> Vec<Scheduled> {
    let (mut random, kinds) = (seed.named("faults").generator(), &session.mape.faults);
    let sensors: Vec<_> = enabled(&session.vitals).map(|(name, _)| name).collect();
    let (count, with_hub) = (random.random_range(0..=MOST_SENSOR_FAULTS), random.random_bool(0.3));
    let drawn = (0..count + usize::from(with_hub)).filter_map(|number| {
        let sensor = sensors.choose(&mut random).filter(|_| number < count).map(|&it| it.clone());
        let fault =
            *if sensor.is_some() { &kinds.sensors } else { &kinds.hub }.choose(&mut random)?;
        let from = Time::from_secs(random.random_range(0..=session.duration.secs() as u64 / 2));
        let until = Some(from + Time::from_secs(random.random_range(FAULT_SECONDS)));
        Some(Scheduled { fault, sensor, from, until })
    });
    session.faults.iter().cloned().chain(drawn).collect()
}

pub fn seeded(setups: &[Layers], seeds: u64, insight: Insight) -> Vec<Trial<'_>> {
    let trials = setups.iter().cycle().zip(0..seeds).map(|(setup, number)| {
        // Short, for people to read.
        let seed = Seed(setup.session().seed.numbered(number).0 % 1_000_000_000);
        Trial { setup, seed, insight, faults: draw_faults(setup.session(), seed) }
    });
    trials.collect()
}

impl Trial<'_> {
    fn session(&self) -> Session {
        let mut session = self.setup.session().clone();
        (session.seed, session.mape.watch, session.faults) =
            (self.seed, Some(self.insight), self.faults.clone());
        session
    }

    fn layer(&self) -> Value {
        json!({ "seed": self.seed, "loop": { "watch": self.insight }, "faults": self.faults })
    }

    /// With `is_ensemble`, its means stand for those of all seeds.
    pub fn play(&self, model: &Model, is_ensemble: bool) -> Result<Played> {
        anyhow::ensure!(!interrupt::requested(), CouldNotTest("interrupted".into()));
        let session = self.session();
        let (mut judge, ending) = run::judged(&session, model, |_| false)?;
        ending.error.map_or(Ok(()), |error| Err(CouldNotTest(error)))?;
        anyhow::ensure!(
            judge.has(Need::LoopMessages),
            CouldNotTest(Need::LoopMessages.lack().into())
        );
        if is_ensemble {
            judge.is_ensemble = true;
            judge.close_loop();
        }
        let findings = finding::findings(&session, &judge);
        let margins: Vec<_> =
            judge.loop_judge.iter().flat_map(|loop_judge| loop_judge.margins()).collect();
        let not_run = finding::not_run(&session, &judge);
        let exercised = |check| {
            !Property::CHECKS.contains(&check)
                || margins.iter().any(|it| it.check == check && it.margin.is_some())
        };
        let ran = session.catalogue().filter(|&it| !not_run.contains_key(&it) && exercised(it));
        Ok(Played { findings, ran: ran.collect(), margins })
    }
}

impl<'a> Campaign<'a> {
    /// Of trials that were drawn at random, so that their mean says something.
    pub fn of_drawn(trials: &[Trial<'a>], model: &Model) -> Result<Self> {
        // A lone session is judged as a live one is, by its own minutes.
        let (mut campaign, means) = Self::play(trials, model, trials.len() == 1)?;
        for Margins { mut margin, of_trials } in means {
            let margins: Vec<_> = of_trials.iter().map(|it| it.0).collect();
            let seeds = statistics::describe(&margins);
            margin.margin = seeds.as_ref().map(|it| it.mean);
            // The mean of a few seeds can be below by chance.
            let failing = seeds.filter(|it| it.ci.is_some_and(|[_, most]| most < 0.0));
            let worst = of_trials.iter().min_by(|a, b| a.0.total_cmp(&b.0));
            if let Some((seeds, &(_, worst))) = failing.zip(worst) {
                // Where the mean fails, so does the worst seed alone, and that can be replayed.
                let alone = worst.play(model, true)?.findings.into_iter();
                for mut finding in alone.filter(|it| it.check == Check::Ensemble) {
                    finding.example = format!(
                        "`{}` requires that {}, and the mean of {} misses that by {:.3}",
                        margin.property,
                        margin.requires,
                        counted(margins.len() as u64, "session"),
                        -seeds.mean
                    );
                    let trials = margins.iter().filter(|&&it| it < 0.0).count() as u64;
                    let shown = Shown { finding, trials, trial: worst.clone() };
                    campaign.shown.entry(Check::Ensemble).or_insert(shown);
                }
            }
            campaign.ran.extend((margins.len() > 1).then_some(Check::Ensemble));
            campaign.margins.push(margin);
        }
        Ok(campaign)
    }

    /// Of trials that were chosen for their faults, whose mean says nothing.
    pub fn of_chosen(trials: &[Trial<'a>], model: &Model) -> Result<Self> {
        Ok(Self::play(trials, model, false)?.0)
    }

    /// Judges the trials one by one; `with_means`, their ensemble properties too.
    fn play<'t>(
        trials: &'t [Trial<'a>],
        model: &Model,
        with_means: bool,
    ) -> Result<(Self, Vec<Margins<'t, 'a>>)> {
        let (mut campaign, mut margins) = (Self::default(), IndexMap::new());
        let counts = |check: &Check| with_means || *check != Check::Ensemble;
        for batch in trials.chunks(256) {
            let played: Vec<_> =
                batch.par_iter().map(|it| it.play(model, false)).collect::<Result<_>>()?;
            for (trial, mut played) in batch.iter().zip(played) {
                played.findings.retain(|it| counts(&it.check));
                campaign.trials += 1;
                campaign.passed += u64::from(!played.findings.iter().any(|it| it.fails));
                campaign.simulated = campaign.simulated + trial.setup.session().duration;
                campaign.ran.extend(played.ran.into_iter().filter(counts));
                played.findings.into_iter().for_each(|it| campaign.note(it, trial));
                for margin in played.margins {
                    let value = margin.margin.map(|it| (it, trial));
                    let entry = margins.entry(margin.property.clone());
                    entry
                        .or_insert(Margins { margin, of_trials: Vec::new() })
                        .of_trials
                        .extend(value);
                }
            }
        }
        let (means, others): (_, Vec<_>) =
            margins.into_values().partition(|it| it.margin.kind == Margin::ENSEMBLE);
        let least = |Margins { margin, of_trials }| Margin {
            margin: of_trials.iter().map(|it| it.0).reduce(f64::min),
            ..margin
        };
        campaign.margins = others.into_iter().map(least).collect();
        Ok((campaign, means))
    }

    /// One that fails takes the place of one that is accepted.
    fn note(&mut self, finding: Finding, trial: &Trial<'a>) {
        let (check, earlier) = (finding.check, self.shown.remove(&finding.check));
        let trials = earlier.as_ref().map_or(0, |it| it.trials) + 1;
        let kept = earlier.filter(|it| it.finding.fails || !finding.fails);
        let shown = kept.unwrap_or_else(|| Shown { finding, trials, trial: trial.clone() });
        self.shown.insert(check, Shown { trials, ..shown });
    }
}

impl Shown<'_> {
    /// The finding, with how many of all the trials in its way showed it.
    pub fn told(&self, all: u64, way: impl Display) -> Finding {
        let often = format!("in {} of {} ({way})", count(self.trials), counted(all, "session"));
        self.finding.clone().recounted(&often)
    }

    pub fn reproduce(&self, model: &Model) -> Result<Reproducer> {
        let layers = self.trial.setup.clone().set(self.trial.layer())?;
        Ok(finding::reproduce(&self.finding, &layers, Some(model)))
    }
}
