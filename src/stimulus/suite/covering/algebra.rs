//! Arrays from covering perfect hash families (Sherwood, Martirosyan and Colbourn, 2006).
//!
//! A block gives each column a vector of `t` numbers modulo a prime `q`, and has a row for each of
//! the `q^t` linear functions of them. Any `t` columns with independent vectors then take every
//! combination once. So it is enough to find blocks in which each set is independent somewhere.

use itertools::Itertools;
use rand::{RngExt, seq::IndexedRandom};

use super::Point;
use crate::core::Generator;

const MAX_STRENGTH: usize = 6;
/// How many sets may be tested for each number of blocks.
const BUDGET: usize = 1_500_000;
const CANDIDATES: usize = 30;

type Vector = [u32; MAX_STRENGTH];

/// None if it finds no array of fewer rows than `to_beat`.
pub fn cover(
    levels: &[u8],
    strength: usize,
    to_beat: usize,
    random: &mut Generator,
) -> Option<Vec<Point>> {
    let most = u32::from(*levels.iter().max()?).max(2);
    let prime = (most..).find(|number| (2..*number).all(|it| number % it != 0))?;
    let field = Field { prime, strength };
    let block = (prime as usize).pow(strength as u32) - 1;
    let blocks = (1..).take_while(|blocks| blocks * block + 1 < to_beat);
    let family = blocks.take(8).find_map(|blocks| field.family(blocks, levels.len(), random))?;
    let functions = (0..strength).map(|_| 0..prime).multi_cartesian_product();
    let rows = family.iter().cartesian_product(functions).map(|(block, function)| {
        let apply = |vector: &Vector| function.iter().zip(vector).map(|(a, b)| a * b).sum::<u32>();
        block.iter().zip(levels).map(|(it, level)| (apply(it) % prime) as u8 % level).collect()
    });
    Some(rows.unique().collect())
}

struct Field {
    prime: u32,
    strength: usize,
}

impl Field {
    /// Repairs one dependent set after another, with the vector that leaves fewest.
    fn family(
        &self,
        blocks: usize,
        columns: usize,
        random: &mut Generator,
    ) -> Option<Vec<Vec<Vector>>> {
        let sets = (0..columns).combinations(self.strength).collect_vec();
        let mut family = (0..blocks)
            .map(|_| (0..columns).map(|_| self.draw(random)).collect_vec())
            .collect_vec();
        // For each set, a bit for each block in which it is independent.
        let bits = |set: &Vec<usize>| {
            family.iter().rfold(0u8, |bits, it| bits << 1 | u8::from(self.is_independent(it, set)))
        };
        let (mut covered, mut spent) = (sets.iter().map(bits).collect_vec(), 0);
        while let Some(&set) = covered.iter().positions(|&it| it == 0).collect_vec().choose(random)
        {
            let (column, number) = (*sets[set].choose(random)?, random.random_range(0..blocks));
            let (block, bit) = (&mut family[number], 1 << number);
            let touched = sets.iter().positions(|set| set.contains(&column)).collect_vec();
            let at_stake = touched.iter().filter(|&&it| covered[it] & !bit == 0).collect_vec();
            block[column] = (0..CANDIDATES).map(|_| self.draw(random)).min_by_key(|&vector| {
                block[column] = vector;
                at_stake.iter().filter(|&&&it| !self.is_independent(block, &sets[it])).count()
            })?;
            spent += CANDIDATES * at_stake.len() + sets.len();
            for set in touched {
                let independent = self.is_independent(block, &sets[set]);
                covered[set] = covered[set] & !bit | if independent { bit } else { 0 };
            }
            if spent > BUDGET {
                return None;
            }
        }
        Some(family)
    }

    fn draw(&self, random: &mut Generator) -> Vector {
        std::array::from_fn(|_| random.random_range(0..self.prime))
    }

    /// By Gaussian elimination.
    fn is_independent(&self, block: &[Vector], set: &[usize]) -> bool {
        let (mut rows, size) = ([Vector::default(); MAX_STRENGTH], self.strength);
        rows.iter_mut().zip(set).for_each(|(row, &column)| *row = block[column]);
        (0..size).all(|step| {
            let Some(found) = (step..size).find(|&row| rows[row][step] != 0) else { return false };
            rows.swap(step, found);
            let pivot = rows[step];
            for row in &mut rows[step + 1..size] {
                let factor = self.prime - row[step];
                for column in step + 1..size {
                    row[column] = (row[column] * pivot[step] + pivot[column] * factor) % self.prime;
                }
            }
            true
        })
    }
}
