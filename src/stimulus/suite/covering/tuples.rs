use std::cmp::Reverse;

use anyhow::{Result, ensure};
use itertools::Itertools;

use super::{FREE, Space};

const MAX_TUPLES: usize = 20_000_000;
/// The count of a tuple that no allowed row has, and that is therefore never missing.
const IMPOSSIBLE: u32 = u32::MAX / 2;

/// How many rows have each combination of values, in each set of `t` columns.
#[derive(Clone)]
pub struct Tuples {
    /// The columns, those with most values first.
    pub order: Vec<usize>,
    pub sets: Vec<Set>,
    /// For each column, the sets that it is in, each with its stride there.
    pub with: Vec<Vec<(usize, usize)>>,
    pub counts: Vec<u32>,
}

#[derive(Clone)]
pub struct Set {
    /// Each column with its stride, in the order of [`Tuples::order`].
    columns: Vec<(usize, usize)>,
    pub tuples: std::ops::Range<usize>,
}

impl Tuples {
    pub fn new(space: &Space, strength: usize) -> Result<Self> {
        let level = |column: usize| usize::from(space.levels[column]);
        let order = (0..space.levels.len()).sorted_by_key(|&it| Reverse(level(it))).collect_vec();
        let (mut sets, mut with, mut total) = (Vec::new(), vec![Vec::new(); order.len()], 0);
        for chosen in order.iter().copied().combinations(strength) {
            let (mut size, mut columns) = (1, Vec::new());
            for column in chosen {
                columns.push((column, size));
                with[column].push((sets.len(), size));
                size *= level(column);
            }
            sets.push(Set { columns, tuples: total..total + size });
            total += size;
            ensure!(total <= MAX_TUPLES, "more than the limit of 20 million combinations to cover");
        }
        let mut counts = vec![0; total];
        for set in sets.iter().filter(|_| !space.forbidden.is_empty()) {
            let mut point = vec![FREE; order.len()];
            for tuple in set.tuples.clone() {
                set.write(tuple, &mut point);
                counts[tuple] = if space.is_possible(&point) { 0 } else { IMPOSSIBLE };
            }
        }
        Ok(Self { order, sets, with, counts })
    }

    pub fn add(&mut self, row: &[u8]) {
        self.sets.iter().for_each(|set| self.counts[set.tuple_of(row)] += 1);
    }

    pub fn set_of(&self, tuple: usize) -> &Set {
        &self.sets[self.sets.partition_point(|set| set.tuples.end <= tuple)]
    }

    /// No array can have fewer rows.
    pub fn lower_bound(&self) -> usize {
        let possible =
            |set: &Set| set.tuples.clone().filter(|&it| self.counts[it] < IMPOSSIBLE).count();
        self.sets.iter().map(possible).max().unwrap_or(0)
    }
}

impl Set {
    pub fn columns(&self) -> impl Iterator<Item = usize> {
        self.columns.iter().map(|&(column, _)| column)
    }

    /// The row has no free cell in these columns.
    #[inline]
    pub fn tuple_of(&self, row: &[u8]) -> usize {
        let term = |&(column, stride): &(usize, usize)| usize::from(row[column]) * stride;
        self.tuples.start + self.columns.iter().map(term).sum::<usize>()
    }

    /// Each column with the value that a tuple has there.
    pub fn cells(&self, tuple: usize) -> impl Iterator<Item = (usize, u8)> {
        self.columns.iter().rev().scan(tuple - self.tuples.start, |rest, &(column, stride)| {
            let value = *rest / stride;
            *rest %= stride;
            Some((column, value as u8))
        })
    }

    pub fn write(&self, tuple: usize, row: &mut [u8]) {
        self.cells(tuple).for_each(|(column, value)| row[column] = value);
    }
}
