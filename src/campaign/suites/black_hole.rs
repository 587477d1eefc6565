//! The binary black hole search and its variants: rows are stars, which fall towards the best one.

use anyhow::Result;
use itertools::Itertools;
use rand::RngExt;
use strum::{Display, VariantArray};

use crate::{
    campaign::suites::coverage::Coverage,
    core::{Generator, Seed},
    stimulus::suite::{Factors, Row, Suite, covering::Point, prune},
};

/// A star stays if this many times the branches that it covers better than the black hole make up
/// for those that it covers worse.
const LENIENCY: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Display, VariantArray)]
pub enum Variant {
    #[strum(to_string = "BBH")]
    Bbh,
    #[strum(to_string = "BBH*")]
    BbhStar,
    #[strum(to_string = "BBHCC")]
    Bbhcc,
    #[strum(to_string = "BBHCC*")]
    BbhccStar,
    #[strum(to_string = "BH-AllStar")]
    AllStar,
}

#[derive(Clone, Copy, clap::Args)]
pub struct Budget {
    /// Stars at a time
    #[arg(long, default_value_t = 10, value_parser = clap::value_parser!(u16).range(2..=1000))]
    pub population: u16,
    /// How often the whole population is played
    #[arg(long, default_value_t = 50, value_parser = clap::value_parser!(u16).range(1..=10_000))]
    pub iterations: u16,
}

/// Plays rows, and says what each covers.
pub trait Guide: FnMut(Vec<Row>) -> Result<Vec<Coverage>> {}
impl<F: FnMut(Vec<Row>) -> Result<Vec<Coverage>>> Guide for F {}

type Star = (Point, Coverage);

/// With no variant, every iteration draws new stars and the best of all are kept: the control.
pub fn search(
    variant: Option<Variant>,
    factors: &Factors,
    budget: Budget,
    seed: Seed,
    mut guide: impl Guide,
) -> Result<Suite> {
    use Variant::*;
    let mut random = seed.generator();
    let mut points = (0..budget.population).map(|_| factors.draw(&mut random)).collect_vec();
    let (mut result, mut history) = (Vec::new(), Vec::<Star>::new());
    let total = |stars: &[Star]| Coverage::union(stars.iter().map(|star| &star.1));
    for _ in 0..budget.iterations {
        let coverages = guide(factors.suite(&points).0)?;
        let stars = points.into_iter().zip(coverages).collect_vec();
        let hole = stars.iter().position_max_by_key(|star| star.1.count()).unwrap_or(0);
        let next = |at: usize| {
            let stays = match variant {
                None => false,
                _ if at == hole => true,
                Some(Bbh | BbhStar) => is_outside_horizon(&stars, at, hole, factors),
                Some(_) => is_useful(&stars, at, hole),
            };
            if stays {
                fall(&stars[at].0, &stars[hole].0, factors, &mut random)
            } else {
                factors.draw(&mut random)
            }
        };
        points = (0..stars.len()).map(next).collect();
        if matches!(variant, None | Some(AllStar)) {
            let known = total(&history);
            history.extend(stars.iter().filter(|it| it.1.without(&known).count() > 0).cloned());
        }
        if matches!(variant, Some(Bbh | Bbhcc)) || total(&stars).count() > total(&result).count() {
            result = stars;
        }
    }
    result.extend(history);
    let kept = prune(&result.iter().map(|star| &star.1.0[..]).collect_vec());
    Ok(factors.suite(kept.into_iter().map(|at| &result[at].0)))
}

/// The horizon's radius is the black hole's share of all fitness, in a space whose sides are 1.
fn is_outside_horizon(stars: &[Star], star: usize, hole: usize, factors: &Factors) -> bool {
    let fitness = |at: usize| stars[at].1.count() as f64;
    let gaps = stars[star].0.iter().zip(&stars[hole].0).zip(&factors.space.levels);
    let squares = gaps
        .map(|((a, b), &level)| (f64::from(a.abs_diff(*b)) / f64::from(level.max(2) - 1)).powi(2));
    squares.sum::<f64>().sqrt() >= fitness(hole) / (0..stars.len()).map(fitness).sum::<f64>()
}

fn is_useful(stars: &[Star], star: usize, hole: usize) -> bool {
    let (own, best) = (&stars[star].1, &stars[hole].1);
    let others = stars.iter().enumerate().filter(|&(at, _)| at != star).map(|(_, it)| &it.1);
    own.without(&Coverage::union(others)).count() > 0
        || LENIENCY * own.without(best).branches() >= best.without(own).branches()
}

/// Each value moves to one between its own and the black hole's.
fn fall(star: &Point, hole: &Point, factors: &Factors, random: &mut Generator) -> Point {
    factors.space.draw(|at, _| random.random_range(star[at].min(hole[at])..=star[at].max(hole[at])))
}
