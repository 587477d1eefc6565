//! Suites that follow from a rule, with no BSN in the loop.

use anyhow::{Result, ensure};
use itertools::Itertools;

use super::{
    Factors, MAX_ROWS, Row, Suite,
    covering::{Point, Space},
    prune,
};
use crate::core::{Seed, Time};

/// The percentages of its time that a patient of a mix may spend in one state.
const SHARES: [u8; 6] = [0, 20, 33, 34, 50, 100];

pub fn t_way(factors: &Factors, strength: usize, ipog: bool, seed: Seed) -> Result<Suite> {
    let (space, columns) = (&factors.space, factors.space.levels.len());
    ensure!(
        strength <= columns,
        "a strength of {strength} needs as many things to vary, not {columns}"
    );
    let rows = if ipog { space.cover_by_ipog(strength)? } else { space.cover(strength, seed)? };
    ensure!(rows.len() <= MAX_ROWS, too_many());
    Ok(factors.suite(rows))
}

/// Every pair of values, or each value if only one thing varies.
pub fn pairs(factors: &Factors, seed: Seed) -> Result<Suite> {
    t_way(factors, 2.min(factors.space.levels.len()), false, seed)
}

pub fn all(factors: &Factors) -> Result<Suite> {
    let levels = &factors.space.levels;
    let count = levels.iter().try_fold(1usize, |count, &level| count.checked_mul(level.into()));
    ensure!(count.is_some_and(|count| count <= MAX_ROWS), too_many());
    let points = levels.iter().map(|&level| 0..level).multi_cartesian_product();
    Ok(factors.suite(points.filter(|point| factors.space.allows(point))))
}

pub fn random(factors: &Factors, rows: usize, seed: Seed) -> Result<Suite> {
    ensure!(rows <= MAX_ROWS, too_many());
    let mut random = seed.generator();
    Ok(factors.suite((0..rows).map(|_| factors.draw(&mut random))))
}

/// Every column goes from each value to each, itself too, in the fewest rows that can do it.
pub fn transitions(factors: &Factors) -> Result<Suite> {
    ensure!(factors.space.forbidden.is_empty(), "a tour cannot avoid forbidden combinations");
    // The Lyndon words of one and two letters, in order, are a de Bruijn cycle: each pair once.
    let cycle = |&level: &u8| {
        let words =
            |first| [first].into_iter().chain((first + 1..level).flat_map(move |it| [first, it]));
        (0..level).flat_map(words).collect_vec()
    };
    let cycles = factors.space.levels.iter().map(cycle).collect_vec();
    let moves = cycles.iter().map(Vec::len).max().unwrap_or(0);
    // Each starts elsewhere in its cycle, so that alike vitals do not move as one.
    let point = |row: usize| {
        cycles
            .iter()
            .enumerate()
            .map(|(column, it)| it[(row + 4 * column) % it.len()])
            .collect_vec()
    };
    Ok(factors.suite((0..=moves).map(point)))
}

/// Patients who share their time among states. Any two shares that can go together do so in one.
pub fn mixes(factors: &Factors, percent: Time, seed: Seed) -> Result<Suite> {
    ensure!(factors.space.forbidden.is_empty(), "mixes cannot avoid forbidden combinations");
    let mixes = factors.space.levels.iter().map(|&states| Mixes::new(states)).collect_vec();
    let space =
        Space { levels: mixes.iter().map(|it| it.base as u8).collect(), ..Space::default() };
    let mut patients = space.cover(2.min(mixes.len()), seed)?;
    let rest = mixes.iter().map(|it| it.mixes.len() - it.base).max().unwrap_or(0);
    patients.extend(
        (0..rest)
            .map(|row| mixes.iter().map(|it| ((it.base + row) % it.mixes.len()) as u8).collect()),
    );

    let mut rows = Vec::new();
    for (patient, number) in patients.iter().zip(1..) {
        let state_at = |shares: &Point, moment: u8| {
            shares
                .iter()
                .scan(0, |end, share| Some(*end + share).inspect(|sum| *end = *sum))
                .take_while(|&end| end <= moment)
                .count() as u8
        };
        let point = |moment| {
            mixes
                .iter()
                .zip(patient)
                .map(|(it, &mix)| state_at(&it.mixes[usize::from(mix)], moment))
                .collect_vec()
        };
        for (moments, point) in (0..100).map(point).dedup_with_count() {
            let hold = Some(percent * moments as u64);
            rows.push(Row { hold, patient: Some(number), ..factors.row(&point) });
        }
    }
    Ok(Suite(rows))
}

/// The ways in which one vital shares its time, each as a percentage for each state.
struct Mixes {
    mixes: Vec<Point>,
    /// This many at the front have every share of every state. The rest add its pairs of shares.
    base: usize,
}

impl Mixes {
    fn new(states: u8) -> Self {
        let all = (0..states).map(|_| SHARES).multi_cartesian_product();
        let all =
            all.filter(|mix| mix.iter().map(|&it| u32::from(it)).sum::<u32>() == 100).collect_vec();
        let bit = |share: u8, among: usize| u8::from(SHARES[among] == share);
        let bits = |share: u8| (0..SHARES.len()).fold(0, |bits, at| bits | bit(share, at) << at);
        let singles = |mix: &Point| mix.iter().map(|&share| bits(share)).collect_vec();
        let pairs = |mix: &Point| {
            let pairs = mix.iter().array_combinations().cartesian_product(0..SHARES.len());
            pairs.map(|([&first, &second], at)| bit(first, at) * bits(second)).collect_vec()
        };
        let pick = |features: &dyn Fn(&Point) -> Vec<u8>| {
            let features = all.iter().map(features).collect_vec();
            prune(&features.iter().map(Vec::as_slice).collect_vec())
        };
        let base = pick(&singles);
        let chosen = base.iter().copied().chain(pick(&pairs)).unique();
        Self { mixes: chosen.map(|at| all[at].clone()).collect(), base: base.len() }
    }
}

fn too_many() -> String {
    format!(
        "the suite would have more than the limit of {} rows",
        crate::text::count(MAX_ROWS as u64)
    )
}
