//! Picks a regressor for each measure, and its thresholds, by cross-validation over sessions.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use rayon::prelude::*;
use statrs::{
    distribution::{ContinuousCDF, StudentsT},
    statistics::Statistics,
};

use crate::{
    config::{Layers, Session},
    judge::learned::{
        Calibration, Measure, Oracle, Stored, Tolerance, Window,
        familiar::Familiar,
        regressor::{Kind, Regressor, spread},
        sample, stimulus_features,
        window_judge::{LEAST_THRESHOLDS, Scopes, WindowJudge},
    },
};

const FOLDS: usize = 3;
/// A measure that fewer windows have is left out.
const FEWEST_WINDOWS: usize = 12;
/// Of each fold, so many windows decide between the regressors and set the radius.
const TRIAL_WINDOWS: usize = 400;
/// The share of held-out windows that count as familiar.
const FAMILIAR: f64 = 0.995;

/// Sessions may all have one stimulus, which the file holds in fewer digits.
const LEAST_RADIUS: f64 = 1e-3;
/// A threshold, in tolerances, that nothing reaches and that JSON can hold.
const WIDEST: f64 = 1e9;

/// Sessions that are held out, and windows of the others.
struct Fold<'a> {
    held_out: Vec<&'a [Window]>,
    trial: Vec<&'a Window>,
    training: Vec<&'a Window>,
}

/// `played` is what the sessions were, and `kinds` are the regressors to choose among.
pub fn train(
    sessions: &[Vec<Window>],
    session: &Session,
    played: &Session,
    kinds: &[Kind],
) -> Result<Stored> {
    let settings = &session.learned;
    ensure!(
        sessions.len() >= FOLDS,
        "it takes at least {FOLDS} sessions, to hold some out; there are {}",
        sessions.len()
    );
    ensure!(
        sessions.iter().all(|it| !it.is_empty()),
        "a session is shorter than `learned.window`, {}",
        settings.window
    );
    let folds = (0..FOLDS).map(|fold| {
        let part = |held_out: bool| {
            sessions
                .iter()
                .enumerate()
                .filter(move |(at, _)| (at % FOLDS == fold) == held_out)
                .map(|(_, it)| &it[..])
        };
        let choose = |held_out, most| {
            spread(&part(held_out).flatten().collect_vec(), most).copied().collect()
        };
        Fold {
            held_out: part(true).collect(),
            trial: choose(true, TRIAL_WINDOWS),
            training: choose(false, Oracle::MOST_WINDOWS),
        }
    });
    let folds = folds.collect_vec();

    let is_common = |measure: &Measure| {
        folds.iter().all(|fold| {
            fold.training.iter().filter(|it| it.measured[measure.column].is_finite()).count()
                >= FEWEST_WINDOWS
        })
    };
    let measures =
        settings.measures(&session.spec).into_iter().filter(|(it, _)| is_common(it)).collect_vec();
    ensure!(
        !measures.is_empty(),
        "the sessions are too short: each two thirds of them need {FEWEST_WINDOWS} windows of {}",
        settings.window
    );
    let each = settings.false_alarms / 100.0 / (measures.len() * LEAST_THRESHOLDS.len()) as f64;
    let calibrated = measures.into_par_iter().with_max_len(1).map(|(measure, tolerance)| {
        Ok((measure.to_string(), calibrate(&measure, tolerance, &folds, kinds, each)?))
    });

    let all = sessions.iter().flatten().collect_vec();
    Ok(Stored {
        format: Oracle::FORMAT,
        vitals: session.vitals.keys().cloned().collect(),
        scenario: Some(played.name.clone()).filter(|it| Layers::is_built_in(it)),
        attach: played.attach().to_string(),
        window: settings.window,
        sessions: sessions.len(),
        false_alarms: settings.false_alarms,
        radius: radius(&folds, stimulus_features(session.vitals.len())),
        measures: calibrated.collect::<Result<Vec<_>>>()?.into_iter().collect(),
        windows: spread(&all, Oracle::MOST_WINDOWS).map(|&it| it.clone()).collect(),
    })
}

/// `false_alarms` is the share of sessions that may exceed each threshold.
fn calibrate(
    measure: &Measure,
    tolerance: Tolerance,
    folds: &[Fold],
    kinds: &[Kind],
    false_alarms: f64,
) -> Result<Calibration> {
    let samples =
        folds.iter().map(|fold| sample(fold.training.iter().copied(), measure)).collect_vec();
    let pairs = |regressor: &Regressor, windows: &[&Window]| {
        let predicted =
            regressor.predict(&windows.iter().map(|it| &it.inputs[..]).collect_vec())?;
        anyhow::Ok(
            predicted
                .into_iter()
                .zip(windows.iter().map(|it| it.measured[measure.column]))
                .collect_vec(),
        )
    };
    let mut fitted = BTreeMap::new();
    for &kind in kinds {
        let regressors: Vec<_> = samples.iter().map(|it| it.fit(kind)).try_collect()?;
        let tried: Vec<_> =
            regressors.iter().zip(folds).map(|(it, fold)| pairs(it, &fold.trial)).try_collect()?;
        let error =
            tried.iter().flatten().map(|(a, b)| a - b).filter(|it| it.is_finite()).quadratic_mean();
        fitted.insert(kind, (error, regressors));
    }
    let (&regressor, (_, regressors)) =
        fitted.iter().min_by(|a, b| a.1.0.total_cmp(&b.1.0)).context("no regressor is named")?;

    let mut excesses = Vec::<Scopes>::new();
    for (regressor, fold) in regressors.iter().zip(folds) {
        for session in &fold.held_out {
            // The regressor is fitted once more, and may then err to the other side.
            let mut window_judge = WindowJudge::of_either_side(tolerance);
            pairs(regressor, &session.iter().collect_vec())?
                .into_iter()
                .for_each(|(a, b)| _ = window_judge.add(a, b));
            excesses.push(window_judge.excess);
        }
    }
    let threshold = |scope: usize| {
        bound(excesses.iter().map(|it| it[scope]).collect(), LEAST_THRESHOLDS[scope], false_alarms)
    };
    let errors = fitted.iter().map(|(&kind, (error, _))| (kind, *error)).collect();
    Ok(Calibration { regressor, errors, tolerance, thresholds: std::array::from_fn(threshold) })
}

/// What one more value exceeds with at most this chance, but no less than `least`: by Student's
/// prediction interval or, if the tail is heavier than that, by the tail.
fn bound(mut values: Vec<f64>, least: f64, chance: f64) -> f64 {
    let count = values.len() as f64;
    let factor =
        StudentsT::new(0.0, 1.0, count - 1.0).map_or(f64::MAX, |it| it.inverse_cdf(1.0 - chance));
    let normal = (&values).mean() + factor * (&values).std_dev() * (1.0 + 1.0 / count).sqrt();
    let seen = quantile(&mut values, 1.0 - chance);

    // Hill's estimate, from the largest quarter. With `least` added, small values have no tail.
    let tail = (values.len() / 4).max(2);
    let (first, logarithm) = (values.len() - tail, |it: &f64| (it + least).ln());
    let (start, mean) =
        (logarithm(&values[first - 1]), values[first..].iter().map(logarithm).mean());
    let rarity = (tail + 1) as f64 / (count + 1.0) / chance;
    let pareto = (start + (mean - start) * rarity.ln()).exp() - least;
    [normal, seen, pareto].into_iter().fold(least, f64::max).min(WIDEST)
}

/// Leaves the values sorted.
fn quantile(values: &mut [f64], share: f64) -> f64 {
    values.sort_by(f64::total_cmp);
    values[((share * values.len() as f64) as usize).min(values.len() - 1)]
}

fn radius(folds: &[Fold], features: usize) -> f64 {
    let distances = folds.par_iter().flat_map_iter(|fold| {
        let familiar = Familiar::new(&fold.training, features);
        fold.trial.iter().map(move |window| familiar.nearest(window))
    });
    quantile(&mut distances.collect::<Vec<_>>(), FAMILIAR).max(LEAST_RADIUS)
}
