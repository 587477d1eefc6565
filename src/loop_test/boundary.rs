//! Tests from DCCA: the sets of faults on the boundary of a hazard, and just inside it.

use std::collections::BTreeMap;

use anyhow::Result;
use itertools::Itertools;
use rayon::prelude::*;
use serde::Serialize;
use strum::VariantArray;

use super::{
    dcca::{Analysis, Set, interior},
    hazards::{Hazard, HazardSimulator},
    in_the_loop::Trial,
};
use crate::{
    config::Layers,
    core::{Insight, Scheduled, Time},
    judge::checks::Check,
    records::Model,
};

/// The loop meets the faults, plans under them, and then has to recover.
const FAULTS: std::ops::Range<Time> = Time::from_secs(10)..Time::from_secs(90);
const BRUTE_FORCE_FAULTS: usize = 12;
/// In each order.
pub const MOST_TESTS: usize = 400;

/// The analysis of one hazard, and on request how other ways compare.
pub struct HazardStudy {
    pub hazard: Hazard,
    pub analysis: Analysis,
    pub others: Option<Others>,
}

#[derive(Serialize)]
pub struct Others {
    pub plain_simulations: usize,
    pub plain_agrees: bool,
    pub brute_force_faults: usize,
    /// With both other ways, on those few.
    pub brute_force_agrees: bool,
    /// Of those few, the sets in which one fault hides the hazard that the others cause.
    pub masking_sets: usize,
    #[serde(skip)]
    plain_order: Vec<Set>,
}

impl HazardStudy {
    pub fn of_each_hazard(simulator: &HazardSimulator, compare: bool) -> Result<Vec<Self>> {
        Hazard::VARIANTS.iter().map(|&hazard| Self::new(simulator, hazard, compare)).collect()
    }

    fn new(simulator: &HazardSimulator, hazard: Hazard, compare: bool) -> Result<Self> {
        let (count, test) = (simulator.faults.len(), |set| simulator.happens(hazard, set));
        let analysis = Analysis::heuristic(count, test)?;
        let others = compare.then(|| {
            let (plain, few) =
                (Analysis::plain(count, test)?, simulator.with_only(BRUTE_FORCE_FAULTS));
            let (count, test) = (few.faults.len(), |set| few.happens(hazard, set));
            let (all, masking) = Analysis::brute_force(count, test)?;
            let of_few = [Analysis::plain(count, test)?, Analysis::heuristic(count, test)?];
            anyhow::Ok(Others {
                plain_simulations: plain.tried.len(),
                plain_agrees: plain.cut_sets == analysis.cut_sets,
                brute_force_faults: count,
                brute_force_agrees: of_few.iter().all(|it| it.cut_sets == all.cut_sets),
                masking_sets: masking.len(),
                plain_order: plain.tried,
            })
        });
        Ok(Self { hazard, others: others.transpose()?, analysis })
    }
}

/// Each cut set, and each set with one fault fewer, in each setup.
pub fn trials<'a>(
    studies: &[HazardStudy],
    simulator: &HazardSimulator,
    setups: &'a [Layers],
    insight: Insight,
) -> Vec<Trial<'a>> {
    let cut_sets = studies.iter().flat_map(|study| &study.analysis.cut_sets);
    let sets = cut_sets.flat_map(|&set| interior(set).chain([set])).unique();
    sets.cartesian_product(setups)
        .map(|(set, setup)| trial(set, simulator, setup, insight))
        .collect()
}

fn trial<'a>(
    set: Set,
    simulator: &HazardSimulator,
    setup: &'a Layers,
    insight: Insight,
) -> Trial<'a> {
    let timed =
        |it: &Scheduled| Scheduled { from: FAULTS.start, until: Some(FAULTS.end), ..it.clone() };
    Trial {
        setup,
        seed: setup.session().seed,
        insight,
        faults: simulator.chosen(set).map(timed).collect(),
    }
}

/// For each order of the sets of faults, after how many sets each finding first shows.
pub fn orders(
    study: &HazardStudy,
    simulator: &HazardSimulator,
    setups: &[Layers],
    model: &Model,
) -> Result<Vec<(&'static str, BTreeMap<Check, usize>)>> {
    let plain = study.others.as_ref().map_or(&[][..], |it| &it.plain_order);
    let depth_first = depth_first(simulator.faults.len()).take(MOST_TESTS).collect_vec();
    let orders = [
        ("depth first", &depth_first[..]),
        ("DCCA", plain),
        ("DCCA with heuristics", &study.analysis.tried),
    ];
    let until_shown = |sets: &[Set]| {
        let tests = sets.iter().take(MOST_TESTS).zip(1..).cartesian_product(setups).collect_vec();
        let played = tests.par_iter().map(|&((&set, number), setup)| {
            let played = trial(set, simulator, setup, Insight::Grey).play(model, false)?;
            Ok(played.findings.into_iter().map(|it| (it.check, number)).collect_vec())
        });
        let shown = played.collect::<Result<Vec<_>>>()?.into_iter().flatten();
        anyhow::Ok(shown.unique_by(|&(check, _)| check).collect())
    };
    orders.into_iter().map(|(name, sets)| Ok((name, until_shown(sets)?))).collect()
}

/// Adds fault after fault, and goes back only when none is left to add.
fn depth_first(faults: usize) -> impl Iterator<Item = Set> {
    let mut stack: Vec<(Set, usize)> = vec![(0, 0)];
    std::iter::from_fn(move || {
        let (set, next) = stack.pop()?;
        stack.extend((next..faults).rev().map(|fault| (set | 1 << fault, fault + 1)));
        Some(set)
    })
}
