//! In-Parameter-Order-General (Lei and others, 2007): grows an array column by column.

use itertools::Itertools;

use super::{
    FREE, Point, Space,
    tuples::{Set, Tuples},
};

/// Leaves the counts of its rows in `tuples`.
pub fn cover(space: &Space, tuples: &mut Tuples) -> Vec<Point> {
    let (mut rows, mut counts) = (Vec::<Point>::new(), tuples.counts.clone());
    for &column in &tuples.order {
        let sets =
            tuples.sets.iter().filter(|it| it.columns().last() == Some(column)).collect_vec();
        for row in &mut rows {
            extend(space, row, column, &sets, &mut counts);
        }
        sets.iter().for_each(|set| add_missing(space, set, &counts, &mut rows));
    }
    fill(space, tuples, &mut rows);
    rows
}

/// Adds rows for what the given ones lack, and leaves the counts of all in `tuples`.
pub fn complete(space: &Space, tuples: &mut Tuples, rows: &mut Vec<Point>) {
    rows.iter().for_each(|row| tuples.add(row));
    let mut added = Vec::new();
    tuples.sets.iter().for_each(|set| add_missing(space, set, &tuples.counts, &mut added));
    fill(space, tuples, &mut added);
    rows.extend(added);
}

/// Gives a row the value in a new column that covers most, if any covers something.
fn extend(space: &Space, row: &mut Point, column: usize, sets: &[&Set], counts: &mut [u32]) {
    let ready = |set: &&&Set| set.columns().all(|it| it == column || row[it] != FREE);
    let ready = sets.iter().filter(ready).collect_vec();
    let mut best = (0, FREE);
    for value in 0..space.levels[column] {
        row[column] = value;
        let gain = ready.iter().filter(|set| counts[set.tuple_of(row)] == 0).count();
        if gain > best.0 && space.is_possible(row) {
            best = (gain, value);
        }
    }
    row[column] = best.1;
    ready.iter().filter(|_| best.0 > 0).for_each(|set| counts[set.tuple_of(row)] += 1);
}

/// Writes each missing tuple of a set into the free cells of a row, or into a new row.
fn add_missing(space: &Space, set: &Set, counts: &[u32], rows: &mut Vec<Point>) {
    let is_open = |row: &Point| set.columns().any(|column| row[column] == FREE);
    let mut missing = set.tuples.clone().map(|tuple| counts[tuple] == 0).collect_vec();
    for row in rows.iter().filter(|row| !is_open(row)) {
        missing[set.tuple_of(row) - set.tuples.start] = false;
    }
    let mut open = rows.iter().positions(is_open).collect_vec();
    for (tuple, _) in set.tuples.clone().zip(missing).filter(|&(_, missing)| missing) {
        let cells = set.cells(tuple).collect_vec();
        let with_tuple = |mut row: Point| {
            set.write(tuple, &mut row);
            row
        };
        let takes = |&row: &usize| {
            cells.iter().all(|&(column, value)| [value, FREE].contains(&rows[row][column]))
                && space.is_possible(&with_tuple(rows[row].clone()))
        };
        match open.iter().position(takes) {
            Some(found) => set.write(tuple, &mut rows[open.swap_remove(found)]),
            None => rows.push(with_tuple(vec![FREE; space.levels.len()])),
        }
    }
}

fn fill(space: &Space, tuples: &mut Tuples, rows: &mut [Point]) {
    for (number, row) in rows.iter_mut().enumerate() {
        space.settle(row);
        for (cell, &level) in row.iter_mut().zip(&space.levels).filter(|(it, _)| **it == FREE) {
            *cell = (number % usize::from(level)) as u8;
        }
        tuples.add(row);
    }
}
