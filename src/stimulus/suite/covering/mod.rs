//! Covering arrays: few rows, among which any `t` columns take every combination of values.

mod algebra;
mod ipog;
mod search;
mod tuples;

use anyhow::{Result, ensure};

use self::tuples::Tuples;
use crate::core::Seed;

/// A value for each column, or [`FREE`].
pub type Point = Vec<u8>;
const FREE: u8 = u8::MAX;

#[derive(Clone, Debug, Default)]
pub struct Space {
    /// How many values each column has.
    pub levels: Vec<u8>,
    /// Each a set of `(column, value)` that no row may have all of.
    pub forbidden: Vec<Vec<(usize, u8)>>,
}

impl Space {
    pub fn allows(&self, point: &[u8]) -> bool {
        !self.forbidden.iter().any(|cells| cells.iter().all(|&(column, it)| point[column] == it))
    }

    /// Whether the free cells can be filled in a way that is allowed.
    pub fn is_possible(&self, point: &[u8]) -> bool {
        self.forbidden.is_empty() || self.settle(&mut point.to_vec())
    }

    /// Fills the free cells that might complete a forbidden combination. Returns whether it could.
    fn settle(&self, point: &mut [u8]) -> bool {
        let threatens = |cells: &&Vec<(usize, u8)>| {
            cells.iter().all(|&(column, value)| [value, FREE].contains(&point[column]))
        };
        let free =
            |cells: &&Vec<(usize, u8)>| cells.iter().filter(|it| point[it.0] == FREE).count();
        let Some(nearest) = self.forbidden.iter().filter(threatens).min_by_key(free) else {
            return true;
        };
        let Some(&(column, _)) = nearest.iter().find(|it| point[it.0] == FREE) else {
            return false;
        };
        let settled = (0..self.levels[column]).any(|value| {
            point[column] = value;
            self.settle(point)
        });
        if !settled {
            point[column] = FREE;
        }
        settled
    }

    /// An allowed point, for which `draw` picks a value below a column's level where it can.
    pub fn draw(&self, mut draw: impl FnMut(usize, u8) -> u8) -> Point {
        let mut point = vec![FREE; self.levels.len()];
        for (column, &level) in self.levels.iter().enumerate() {
            let first = draw(column, level);
            (0..level).any(|next| {
                point[column] = (first + next) % level;
                self.is_possible(&point)
            });
        }
        point
    }

    pub fn check(&self) -> Result<()> {
        ensure!(self.is_possible(&vec![FREE; self.levels.len()]), "every row is forbidden");
        Ok(())
    }

    /// The usual way, as a baseline.
    pub fn cover_by_ipog(&self, strength: usize) -> Result<Vec<Point>> {
        Ok(ipog::cover(self, &mut Tuples::new(self, strength)?))
    }

    /// The smaller of IPOG's array and an algebraic one, made smaller by local search.
    pub fn cover(&self, strength: usize, seed: Seed) -> Result<Vec<Point>> {
        let (empty, mut random) = (Tuples::new(self, strength)?, seed.generator());
        let mut tuples = empty.clone();
        let mut rows = ipog::cover(self, &mut tuples);
        if let Some(mut built) = algebra::cover(&self.levels, strength, rows.len(), &mut random) {
            let mut covered = empty;
            built.retain(|row| self.allows(row));
            ipog::complete(self, &mut covered, &mut built);
            if built.len() < rows.len() {
                (rows, tuples) = (built, covered);
            }
        }
        let mut rows = search::shrink(self, tuples, rows, &mut random);
        rows.sort();
        Ok(rows)
    }
}
