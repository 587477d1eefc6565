//! Takes a row out of a covering array, and repairs the rest cell by cell, for as long as that works.

use indexmap::IndexSet;
use itertools::Itertools;
use rand::RngExt;

use super::{Point, Space, tuples::Tuples};
use crate::core::Generator;

/// In looks at a tuple or a row, so that the result does not depend on the machine.
const BUDGET: usize = 400_000_000;
/// How much of that one row may take.
const PATIENCE: usize = 100_000_000;
/// For how many moves a changed cell is left alone.
const TENURE: usize = 3;
const ROWS_CONSIDERED: usize = 64;

pub fn shrink(
    space: &Space,
    tuples: Tuples,
    rows: Vec<Point>,
    random: &mut Generator,
) -> Vec<Point> {
    let (least, weights) = (tuples.lower_bound().max(1), vec![1; tuples.counts.len()]);
    let mut best = rows.clone();
    let (missing, recent) = Default::default();
    let mut search = Search { space, tuples, rows, weights, missing, recent, moves: 0, spent: 0 };
    while best.len() > least && search.spent < BUDGET {
        search.remove_a_row(random);
        let deadline = search.spent + PATIENCE;
        while !search.missing.is_empty() {
            if search.spent > deadline {
                return best;
            }
            search.repair(random);
        }
        best.clone_from(&search.rows);
        search.spent += best.len() * space.levels.len();
    }
    best
}

struct Search<'a> {
    space: &'a Space,
    tuples: Tuples,
    rows: Vec<Point>,
    /// A tuple that stays missing grows heavier, which leads out of local optima.
    weights: Vec<u32>,
    missing: IndexSet<usize, foldhash::fast::FixedState>,
    /// The row and the column of the latest moves.
    recent: [(usize, usize); TENURE],
    moves: usize,
    spent: usize,
}

impl Search<'_> {
    fn remove_a_row(&mut self, random: &mut Generator) {
        let Tuples { sets, counts, .. } = &mut self.tuples;
        let alone = |&row: &usize| {
            sets.iter().filter(|it| counts[it.tuple_of(&self.rows[row])] == 1).count()
        };
        let considered = (0..ROWS_CONSIDERED).map(|_| random.random_range(0..self.rows.len()));
        let row = self.rows.swap_remove(considered.min_by_key(alone).unwrap_or(0));
        for tuple in sets.iter().map(|set| set.tuple_of(&row)) {
            counts[tuple] -= 1;
            self.missing.extend((counts[tuple] == 0).then_some(tuple));
        }
        self.spent += ROWS_CONSIDERED * sets.len();
        self.weights.fill(1);
        self.spent += self.weights.len() / 16;
    }

    /// Covers one missing tuple, in the row where one changed cell does most good.
    fn repair(&mut self, random: &mut Generator) {
        let tuple = self.missing[random.random_range(0..self.missing.len())];
        let cells = self.tuples.set_of(tuple).cells(tuple).collect_vec();
        let mut best = None;
        for row in 0..self.rows.len() {
            let differing =
                cells.iter().filter(|&&(column, value)| self.rows[row][column] != value);
            let Ok(&(column, value)) = differing.exactly_one() else { continue };
            if !self.recent.contains(&(row, column)) && self.allows(row, &[(column, value)]) {
                let rank = (self.gain(row, column, value), random.random::<u16>());
                best = best.max(Some((rank, row)));
                self.spent += 2 * self.tuples.with[column].len();
            }
        }
        self.spent += self.rows.len() + self.missing.len();
        if best.is_none_or(|((gain, _), _)| gain <= 0) {
            self.missing.iter().for_each(|&tuple| self.weights[tuple] += 1);
        }
        let row = best.map_or_else(|| random.random_range(0..self.rows.len()), |(_, row)| row);
        if self.allows(row, &cells) {
            cells.into_iter().for_each(|(column, value)| self.change(row, column, value));
        }
    }

    fn allows(&self, row: usize, cells: &[(usize, u8)]) -> bool {
        self.space.forbidden.is_empty() || {
            let mut changed = self.rows[row].clone();
            cells.iter().for_each(|&(column, value)| changed[column] = value);
            self.space.allows(&changed)
        }
    }

    /// The tuples that a row has before and after one of its cells changes.
    fn exchanges(
        &self,
        row: usize,
        column: usize,
        value: u8,
    ) -> impl Iterator<Item = (usize, usize)> {
        let row = &self.rows[row];
        self.tuples.with[column].iter().map(move |&(set, stride)| {
            let before = self.tuples.sets[set].tuple_of(row);
            (before, before - usize::from(row[column]) * stride + usize::from(value) * stride)
        })
    }

    fn gain(&self, row: usize, column: usize, value: u8) -> i64 {
        let weight = |tuple: usize, count| {
            i64::from(self.weights[tuple]) * i64::from(self.tuples.counts[tuple] == count)
        };
        self.exchanges(row, column, value).map(|(lost, won)| weight(won, 0) - weight(lost, 1)).sum()
    }

    fn change(&mut self, row: usize, column: usize, value: u8) {
        if self.rows[row][column] == value {
            return;
        }
        for (lost, won) in self.exchanges(row, column, value).collect_vec() {
            let counts = &mut self.tuples.counts;
            (counts[lost], counts[won]) = (counts[lost] - 1, counts[won] + 1);
            self.missing.extend((counts[lost] == 0).then_some(lost));
            if counts[won] == 1 {
                self.missing.swap_remove(&won);
            }
        }
        (self.rows[row][column], self.recent[self.moves % TENURE]) = (value, (row, column));
        self.moves += 1;
    }
}
