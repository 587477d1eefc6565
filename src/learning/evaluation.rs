//! The learned oracle against the regression oracle, which runs the old version on the same seed.

use std::sync::Arc;

use anyhow::{Result, ensure};
use indexmap::IndexMap;
use itertools::Itertools;
use rayon::prelude::*;
use serde::Serialize;
use strum::VariantArray;

use super::{known_profiles, simulate, train, vary};
use crate::{
    adapt::{Action, Rule, When},
    domain::{Fault, Scheduled, Time},
    field::Model,
    judge::{
        checks::Check,
        learned::{
            Appraiser, Oracle, Window,
            arbiter::{Arbiter, LEAST_THRESHOLDS},
            regressor::Kind,
        },
    },
    mutants, patient,
    session::Session,
    suite::{self, Factors, Variety, rules},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, VariantArray)]
#[serde(rename_all = "snake_case")]
pub enum Group {
    Functional,
    NonFunctional,
    Unchanged,
    /// Inputs unlike those of the training, for mutants and the unchanged version alike.
    Shifted,
}

/// A failure counts as a positive.
#[derive(Clone, Copy, Default)]
pub struct Confusion {
    /// By whether the regression oracle fails a session, then by the verdict: pass, fail, cannot tell.
    counts: [[u64; 3]; 2],
}

/// "Cannot tell" counts as wrong in all but `wrong`. A share with nothing to be a share of is NaN.
#[derive(Serialize)]
pub struct Scores {
    pub sessions: u64,
    /// By the regression oracle.
    pub failing: u64,
    pub precision: f64,
    pub recall: f64,
    pub f1: f64,
    pub accuracy: f64,
    pub balanced_accuracy: f64,
    pub cannot_tell: f64,
    pub false_alarms: f64,
    /// Passes that should have failed, and failures that should have passed.
    pub wrong: f64,
}

impl Confusion {
    pub fn scores(self) -> Scores {
        let [[passed, false_alarms, unsure_good], [missed, caught, unsure_bad]] =
            self.counts.map(|it| it.map(|it| it as f64));
        let (good, bad) = (passed + false_alarms + unsure_good, missed + caught + unsure_bad);
        let (precision, recall) = (caught / (caught + false_alarms), caught / bad);
        Scores {
            sessions: (good + bad) as u64,
            failing: bad as u64,
            precision,
            recall,
            f1: 2.0 * precision * recall / (precision + recall),
            accuracy: (passed + caught) / (good + bad),
            balanced_accuracy: (recall + passed / good) / 2.0,
            cannot_tell: (unsure_good + unsure_bad) / (good + bad),
            false_alarms: false_alarms / good,
            wrong: (false_alarms + missed) / (good + bad),
        }
    }
}

/// A new version of the BSN, as a change of a session.
type Version = (String, Box<dyn Fn(&mut Session) + Sync>);

fn mutated(name: String, mutation: Scheduled) -> Version {
    (name, Box::new(move |session| session.bsn.mutations.push(mutation.clone())))
}

/// Versions that give the same answers at another cost, from barely to grossly.
fn costlier(session: &Session) -> Vec<Version> {
    let mut versions = Vec::<Version>::new();
    type Setting = fn(&mut Session) -> &mut f64;
    let settings: [(&str, Setting, &[f64]); 3] = [
        ("drain", |it| &mut it.bsn.drain, &[0.8, 1.02, 1.04, 1.1, 1.25, 1.5, 2.0, 4.0]),
        ("sensor rate", |it| &mut it.bsn.sensor_rate, &[0.5, 0.8, 0.98, 1.02, 1.25, 1.5, 2.0, 4.0]),
        ("hub rate", |it| &mut it.bsn.hub_rate, &[0.5, 0.8, 0.98, 1.02, 1.1, 1.25, 2.0, 4.0]),
    ];
    for (name, setting, factors) in settings {
        for &factor in factors {
            versions.push((
                format!("{name} times {factor}"),
                Box::new(move |it| *setting(it) *= factor),
            ));
        }
    }
    let of = |sensor: Option<&String>, fault: Fault| {
        let mutation = Scheduled { fault, sensor: sensor.cloned(), from: Time::ZERO, until: None };
        mutated(format!("{}: {fault}", sensor.map_or("hub", |it| it)), mutation)
    };
    versions.extend(
        [10, 30, 60, 200, 500, 2000].map(|it| of(None, Fault::Delay(Time::from_millis(it)))),
    );
    versions.extend([1.02, 1.2, 2.0].map(|it| of(None, Fault::Slow(it))));
    let sensors = session.vitals.iter().filter(|(_, vital)| vital.enabled);
    versions.extend(
        sensors
            .cartesian_product([Fault::Repeat, Fault::Slow(1.5)])
            .map(|((name, _), it)| of(Some(name), it)),
    );
    versions
}

/// The same session with inputs of four other kinds, by turns.
fn shifted(mut session: Session, turn: usize) -> Result<Session> {
    match turn % 4 {
        0 => session.patient.kind = patient::Kind::Paper,
        1 => session.vitals.values_mut().for_each(|vital| vital.step = vital.step / 5),
        2 => session.rules.push(Rule { when: When::Start, r#do: vec![Action::Steer] }),
        _ => {
            let rows = (session.duration.nanos() / session.suite.hold.nanos()).max(1) as usize;
            let suite =
                rules::random(&Factors::new(&session, Variety::default())?, rows, session.seed)?;
            session = suite::playing(suite.itinerary(&session), &session);
        }
    }
    Ok(session)
}

pub struct Evaluation {
    /// For the choice by cross-validation, then for each regressor alone.
    pub scores: IndexMap<String, IndexMap<Group, Scores>>,
    /// The versions that the first got wrong on familiar inputs, and how often.
    pub errors: IndexMap<String, u64>,
}

/// Trains on half of the profiles, and tests on the others. `runs` scales the number of tests.
pub fn evaluate(
    base: &Session,
    model: &Model,
    sessions: u64,
    runs: usize,
    progress: &indicatif::ProgressBar,
) -> Result<Evaluation> {
    let profiles = known_profiles(base, model);
    ensure!(
        profiles.len() >= 2,
        "the model needs two profiles, to train on one and test on the other"
    );
    let [seen, unseen] =
        [0, 1].map(|first| profiles.iter().skip(first).step_by(2).cloned().collect_vec());
    let training = (0..sessions)
        .into_par_iter()
        .map(|it| simulate(&vary(base, base.seed.named("training").numbered(it), &seen), model));
    let training = training.collect::<Result<Vec<_>>>()?;
    let choices = [("chosen".to_owned(), Kind::VARIANTS)]
        .into_iter()
        .chain(Kind::VARIANTS.iter().map(|it| (it.to_string(), std::slice::from_ref(it))));
    let oracles = choices.map(|(name, kinds)| {
        anyhow::Ok((name, Arc::new(Oracle::new(train(&training, base, base, kinds)?)?)))
    });
    let oracles: IndexMap<_, _> = oracles.try_collect()?;

    let functional = mutants::mutants(&base.vitals)
        .into_iter()
        .map(|it| mutated(it.name, it.mutation))
        .collect_vec();
    let (costlier, unchanged): (_, Version) =
        (costlier(base), ("unchanged".into(), Box::new(|_| {})));
    let mixed = functional
        .iter()
        .step_by(9)
        .chain(costlier.iter().step_by(3))
        .flat_map(|it| [it, &unchanged]);
    let tests = [
        (Group::Functional, functional.iter().collect_vec(), 1),
        (Group::NonFunctional, costlier.iter().collect(), 3),
        (Group::Unchanged, vec![&unchanged], 200),
        (Group::Shifted, mixed.collect(), 1),
    ];
    let tests = tests
        .iter()
        .flat_map(|(group, versions, times)| {
            versions.iter().flat_map(move |&it| std::iter::repeat_n((*group, it), times * runs))
        })
        .collect_vec();
    progress.set_length(tests.len() as u64);

    let verdicts = tests.par_iter().enumerate().map(|(number, &(group, (_, change)))| {
        let old = vary(base, base.seed.named("test").numbered(number as u64), &unseen);
        let old = if group == Group::Shifted { shifted(old, number + number / 4)? } else { old };
        let mut new = old.clone();
        change(&mut new);
        let (windows, counts) = (simulate(&new, model)?, |check| match group {
            Group::Functional => check == Check::Drift,
            Group::NonFunctional => check == Check::Cost,
            Group::Unchanged | Group::Shifted => true,
        });
        let fails =
            group != Group::Unchanged && regresses(&simulate(&old, model)?, &windows, base, counts);
        let verdicts = oracles.values().map(|oracle| {
            let mut appraiser = Appraiser::new(oracle.clone());
            appraiser.judge(&windows)?;
            let appraisal = appraiser.appraisal();
            let failed = appraisal
                .measures
                .iter()
                .any(|(measure, it)| counts(measure.check()) && it.verdict < 0.0);
            Ok(appraisal.verdict.map_or(2, |_| usize::from(failed)))
        });
        progress.inc(1);
        Ok((usize::from(fails), verdicts.collect::<Result<Vec<_>>>()?))
    });
    let verdicts = verdicts.collect::<Result<Vec<_>>>()?;

    let (mut confusions, mut errors) =
        (vec![IndexMap::<Group, Confusion>::new(); oracles.len()], IndexMap::new());
    for (&(group, (name, _)), (truth, verdicts)) in tests.iter().zip(verdicts) {
        confusions
            .iter_mut()
            .zip(&verdicts)
            .for_each(|(it, &verdict)| it.entry(group).or_default().counts[truth][verdict] += 1);
        if group != Group::Shifted && verdicts[0] != truth {
            *errors
                .entry(format!("{name}: {}", ["missed", "false alarm", "cannot tell"][verdicts[0]]))
                .or_default() += 1;
        }
    }
    let scores = confusions
        .into_iter()
        .map(|it| it.into_iter().map(|(group, it)| (group, it.scores())).collect());
    Ok(Evaluation { scores: oracles.into_keys().zip(scores).collect(), errors })
}

/// The regression oracle: the same arbiter, with the old version's values as the expected ones.
fn regresses(
    old: &[Window],
    new: &[Window],
    session: &Session,
    counts: impl Fn(Check) -> bool,
) -> bool {
    session.learned.tolerances.iter().filter(|(measure, _)| counts(measure.check())).any(
        |(&measure, &tolerance)| {
            let mut arbiter = Arbiter::new(measure, tolerance);
            old.iter().zip(new).for_each(|(old, new)| {
                _ = arbiter.add(old.measured[measure as usize], new.measured[measure as usize])
            });
            arbiter.verdict(LEAST_THRESHOLDS).is_some_and(|(verdict, _)| verdict < 0.0)
        },
    )
}
