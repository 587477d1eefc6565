//! Deductive Cause-Consequence Analysis: the minimal sets of faults that cause a hazard.

use anyhow::{Result, ensure};
use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use rayon::prelude::*;

/// A bit for each fault.
pub type Set = u128;
const MAX_SIMULATIONS: usize = 3_000_000;

pub trait Hazardous: Fn(Set) -> Result<bool> + Sync {}
impl<F: Fn(Set) -> Result<bool> + Sync> Hazardous for F {}

#[derive(Default)]
pub struct Analysis {
    /// By size.
    pub cut_sets: Vec<Set>,
    /// Each set that was simulated, in order.
    pub tried: Vec<Set>,
    known: HashMap<Set, bool>,
}

pub fn members(set: Set) -> impl Iterator<Item = usize> {
    (0..Set::BITS as usize).filter(move |fault| set >> fault & 1 == 1)
}

/// The sets with one fault fewer.
pub fn interior(set: Set) -> impl Iterator<Item = Set> {
    members(set).map(move |fault| set & !(1 << fault))
}

fn contains(set: Set, subset: Set) -> bool {
    set & subset == subset
}

impl Analysis {
    /// By rising size, with no superset of a cut set tried.
    pub fn plain(faults: usize, hazardous: impl Hazardous) -> Result<Self> {
        let mut analysis = Self::default();
        analysis.climb(faults, faults, &hazardous)?;
        Ok(analysis.sorted())
    }

    /// Tries the largest sets that might be safe: if one is, so is all within it, provided that no
    /// fault masks another. It does not rely on that for single faults and pairs.
    pub fn heuristic(faults: usize, hazardous: impl Hazardous) -> Result<Self> {
        let mut analysis = Self::default();
        for size in [1, 2] {
            analysis.climb(faults, size, &hazardous)?;
            while let Some(found) =
                analysis.first_hazardous(analysis.largest_candidates(faults), &hazardous)?
            {
                let mut minimal = found;
                while let Some(smaller) =
                    analysis.first_hazardous(interior(minimal).collect(), &hazardous)?
                {
                    minimal = smaller;
                }
                analysis.add(minimal);
            }
        }
        Ok(analysis.sorted())
    }

    /// Tries every set. Also returns the safe sets in which one more fault masks a hazard.
    pub fn brute_force(faults: usize, hazardous: impl Hazardous) -> Result<(Self, Vec<Set>)> {
        let (mut analysis, all) = (Self::default(), (0..1 << faults).collect_vec());
        analysis.simulate(&all, &hazardous)?;
        let (cutting, safe): (Vec<Set>, Vec<Set>) =
            all.into_iter().partition(|set| analysis.known[set]);
        let is_minimal = |&&set: &&Set| !cutting.iter().any(|&it| it != set && contains(set, it));
        analysis.cut_sets = cutting.iter().filter(is_minimal).copied().collect();
        let masked =
            safe.into_iter().filter(|&set| interior(set).any(|it| analysis.known[&it])).collect();
        Ok((analysis.sorted(), masked))
    }

    fn climb(&mut self, faults: usize, largest: usize, hazardous: &impl Hazardous) -> Result<()> {
        let mut candidates: Vec<Set> = vec![0];
        for _ in 0..=largest {
            self.simulate(&candidates, hazardous)?;
            let (cutting, safe): (Vec<Set>, Vec<Set>) =
                candidates.into_iter().partition(|set| self.known[set]);
            cutting.into_iter().for_each(|set| self.add(set));
            let is_safe: HashSet<Set> = safe.iter().copied().collect();
            let grown = safe.into_iter().flat_map(|set| {
                ((Set::BITS - set.leading_zeros()) as usize..faults)
                    .map(move |fault| set | 1 << fault)
            });
            candidates =
                grown.filter(|&set| interior(set).all(|it| is_safe.contains(&it))).collect();
        }
        Ok(())
    }

    /// The maximal sets that hold no known cut set.
    fn largest_candidates(&self, faults: usize) -> Vec<Set> {
        let all = (0..faults).fold(0, |all, fault| all | 1 << fault);
        self.cut_sets.iter().fold(vec![all], |sets, &cut_set| {
            let split = |set: Set| match contains(set, cut_set) {
                true => members(cut_set).map(|fault| set & !(1 << fault)).collect(),
                false => vec![set],
            };
            let sets = sets.into_iter().flat_map(split).unique().collect_vec();
            sets.iter()
                .copied()
                .filter(|&set| !sets.iter().any(|&it| it != set && contains(it, set)))
                .collect()
        })
    }

    fn first_hazardous(
        &mut self,
        sets: Vec<Set>,
        hazardous: &impl Hazardous,
    ) -> Result<Option<Set>> {
        for set in sets {
            self.simulate(&[set], hazardous)?;
            if self.known[&set] {
                return Ok(Some(set));
            }
        }
        Ok(None)
    }

    fn simulate(&mut self, sets: &[Set], hazardous: &impl Hazardous) -> Result<()> {
        let new = sets.iter().copied().filter(|set| !self.known.contains_key(set)).collect_vec();
        ensure!(
            self.tried.len() + new.len() <= MAX_SIMULATIONS,
            "loop.dcca: more than the limit of 3 million sets of faults to try"
        );
        let results: Vec<_> = new.par_iter().map(|&set| hazardous(set)).collect::<Result<_>>()?;
        self.known.extend(new.iter().copied().zip(results));
        self.tried.extend(new);
        Ok(())
    }

    fn add(&mut self, cut_set: Set) {
        self.cut_sets.retain(|&it| !contains(it, cut_set));
        self.cut_sets.push(cut_set);
    }

    fn sorted(mut self) -> Self {
        self.cut_sets.sort_by_key(|&set| (set.count_ones(), members(set).collect_vec()));
        self
    }
}
