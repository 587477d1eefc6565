//! The learned oracle against the regression oracle, which runs the old version on the same seed.

mod scores;
mod versions;

use std::sync::Arc;

use anyhow::{Result, ensure};
use indexmap::IndexMap;
use indicatif::ProgressBar;
use itertools::Itertools;
use rayon::prelude::*;
use serde::Serialize;
use strum::VariantArray;

pub use self::scores::Scores;
use self::{
    scores::{Confusion, Verdict},
    versions::Version,
};
use super::{known_profiles, simulate, simulate_training, train, vary};
use crate::{
    config::Session,
    judge::{
        checks::Check,
        learned::{
            Appraiser, Oracle, Window,
            regressor::Kind,
            window_judge::{LEAST_THRESHOLDS, WindowJudge},
        },
    },
    records::Model,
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

pub struct Evaluation {
    /// For the choice by cross-validation, then for each regressor alone.
    pub scores: IndexMap<String, IndexMap<Group, Scores>>,
    /// The versions that the first got wrong on familiar inputs, and how often.
    pub errors: IndexMap<String, u64>,
}

impl Group {
    /// Whether a failure of this check counts, for the learned oracle and the regression oracle.
    fn counts(self, check: Check) -> bool {
        match self {
            Self::Functional => check == Check::Drift,
            Self::NonFunctional => check == Check::Cost,
            Self::Unchanged | Self::Shifted => true,
        }
    }
}

/// Trains on half of the profiles, and tests on the others. `runs` scales the number of tests.
pub fn evaluate(
    base: &Session,
    model: &Model,
    sessions: u64,
    runs: usize,
    progress: &ProgressBar,
) -> Result<Evaluation> {
    let profiles = known_profiles(base, model);
    ensure!(
        profiles.len() >= 2,
        "the model needs two profiles, to train on one and test on the other"
    );
    let [seen, unseen] =
        [0, 1].map(|first| profiles.iter().skip(first).step_by(2).cloned().collect_vec());
    let training = simulate_training(base, model, sessions, &seen, &ProgressBar::hidden())?;
    let oracles = train_each(&training, base)?;

    let (functional, costlier) = (versions::functional(base), versions::costlier(base));
    let unchanged = versions::unchanged();
    let tests = plan(&functional, &costlier, &unchanged, runs);
    progress.set_length(tests.len() as u64);
    let verdicts = tests.par_iter().enumerate().map(|(number, &(group, (_, change)))| {
        let mut old = vary(base, base.seed.named("test").numbered(number as u64), &unseen);
        if group == Group::Shifted {
            old = versions::shifted(old, number + number / 4)?;
        }
        let mut new = old.clone();
        change(&mut new);
        let windows = simulate(&new, model)?;
        let fails =
            group != Group::Unchanged && regresses(&simulate(&old, model)?, &windows, base, group);
        let verdicts: Vec<_> =
            oracles.values().map(|it| judge(it, &windows, group)).try_collect()?;
        progress.inc(1);
        Ok((if fails { Verdict::Fail } else { Verdict::Pass }, verdicts))
    });
    let verdicts = verdicts.collect::<Result<Vec<_>>>()?;

    let mut confusions = vec![IndexMap::<Group, Confusion>::new(); oracles.len()];
    let mut errors = IndexMap::new();
    for (&(group, (name, _)), (truth, verdicts)) in tests.iter().zip(verdicts) {
        for (confusion, &verdict) in confusions.iter_mut().zip(&verdicts) {
            confusion.entry(group).or_default().add(truth, verdict);
        }
        if group != Group::Shifted && verdicts[0] != truth {
            let error = match verdicts[0] {
                Verdict::Pass => "missed",
                Verdict::Fail => "false alarm",
                Verdict::CannotTell => "cannot tell",
            };
            *errors.entry(format!("{name}: {error}")).or_default() += 1;
        }
    }
    let scores = confusions
        .into_iter()
        .map(|it| it.into_iter().map(|(group, it)| (group, it.scores())).collect());
    Ok(Evaluation { scores: oracles.into_keys().zip(scores).collect(), errors })
}

/// The oracle that chooses its regressors, then one for each regressor alone.
fn train_each(sessions: &[Vec<Window>], base: &Session) -> Result<IndexMap<String, Arc<Oracle>>> {
    let alone = Kind::VARIANTS.iter().map(|it| (it.to_string(), std::slice::from_ref(it)));
    let choices = [("chosen".to_owned(), Kind::VARIANTS)].into_iter().chain(alone);
    let oracle = |kinds| Oracle::new(train(sessions, base, base, kinds)?, &base.spec).map(Arc::new);
    choices.map(|(name, kinds)| Ok((name, oracle(kinds)?))).collect()
}

/// One item for each session to test.
fn plan<'a>(
    functional: &'a [Version],
    costlier: &'a [Version],
    unchanged: &'a Version,
    runs: usize,
) -> Vec<(Group, &'a Version)> {
    let some = functional.iter().step_by(9).chain(costlier.iter().step_by(3));
    let groups = [
        (Group::Functional, functional.iter().collect_vec(), 1),
        (Group::NonFunctional, costlier.iter().collect(), 3),
        (Group::Unchanged, vec![unchanged], 200),
        (Group::Shifted, some.flat_map(|it| [it, unchanged]).collect(), 1),
    ];
    let tests = groups.into_iter().flat_map(|(group, versions, times)| {
        versions.into_iter().flat_map(move |it| std::iter::repeat_n((group, it), times * runs))
    });
    tests.collect()
}

fn judge(oracle: &Arc<Oracle>, windows: &[Window], group: Group) -> Result<Verdict> {
    let mut appraiser = Appraiser::new(oracle.clone());
    appraiser.judge(windows)?;
    let appraisal = appraiser.appraisal();
    let mut counted = appraisal.measures.iter().filter(|(it, _)| group.counts(it.aspect.check()));
    Ok(match appraisal.verdict {
        None => Verdict::CannotTell,
        Some(_) if counted.any(|(_, it)| it.verdict < 0.0) => Verdict::Fail,
        Some(_) => Verdict::Pass,
    })
}

/// The regression oracle: the same judge, with the old version's values as the expected ones.
fn regresses(old: &[Window], new: &[Window], session: &Session, group: Group) -> bool {
    let measures = session.learned.measures(&session.spec).into_iter();
    measures.filter(|(it, _)| group.counts(it.aspect.check())).any(|(measure, tolerance)| {
        let mut window_judge = WindowJudge::new(measure.aspect, tolerance);
        for (old, new) in old.iter().zip(new) {
            window_judge.add(old.measured[measure.column], new.measured[measure.column]);
        }
        window_judge.verdict(LEAST_THRESHOLDS).is_some_and(|(verdict, _)| verdict < 0.0)
    })
}
