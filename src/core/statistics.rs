//! Describes one sample, and compares two.

use serde::Serialize;
use statrs::{
    distribution::{ContinuousCDF, Normal, StudentsT},
    statistics::Statistics,
    stats_tests::{
        Alternative,
        mannwhitneyu::{MannWhitneyUMethod, mannwhitneyu},
    },
};

/// The upper end of a two-sided 95 % interval.
const QUANTILE: f64 = 0.975;
/// Up to this many values in both samples together, p is exact.
const EXACT_UP_TO: usize = 50;

#[derive(Clone, Debug, Serialize)]
pub struct Description {
    pub mean: f64,
    /// Over n and not n - 1, as in the paper's tables.
    pub std: f64,
    /// Student's 95 % interval for the mean.
    pub ci: Option<[f64; 2]>,
}

pub fn describe(sample: &[f64]) -> Option<Description> {
    let (mean, n) = (sample.mean(), sample.len() as f64);
    let ci = interval(mean, sample.variance() / n, n - 1.0);
    (!sample.is_empty()).then(|| Description { mean, std: sample.population_std_dev(), ci })
}

/// How far a first sample lies above a second. Both p are two-sided.
#[derive(Clone, Debug, Serialize)]
pub struct Test {
    /// Mann-Whitney's U: the pairs in which the first is greater, and half of the ties.
    pub u: f64,
    /// Exact for small samples, and else approximate.
    pub p: f64,
    pub p_exact: Option<f64>,
    /// By the normal approximation, corrected for ties and continuity.
    pub p_approximate: f64,
    /// Vargha and Delaney's effect size.
    pub a12: f64,
    pub a12_ci: [f64; 2],
    /// Of the means, with Welch's 95 % interval.
    pub difference: f64,
    pub difference_ci: Option<[f64; 2]>,
}

/// None if a sample is empty.
pub fn compare(first: &[f64], second: &[f64]) -> Option<Test> {
    let method = MannWhitneyUMethod::AsymptoticInclContinuityCorrection;
    let (u, p_approximate) = mannwhitneyu(first, second, method, Alternative::TwoSided).ok()?;
    let p_exact = (first.len() + second.len() <= EXACT_UP_TO).then(|| exact_p(first, second));
    let (m, n) = (first.len() as f64, second.len() as f64);
    let (a12, difference) = (u / (m * n), first.mean() - second.mean());
    let (a, b) = (first.variance() / m, second.variance() / n);
    let freedom = (a + b).powi(2) / (a * a / (m - 1.0) + b * b / (n - 1.0));
    Some(Test {
        u,
        p: p_exact.unwrap_or(p_approximate),
        p_exact,
        p_approximate,
        a12,
        a12_ci: [0.0, 1.0].map(|end| a12_bound(a12, end, m, n)),
        difference,
        difference_ci: interval(difference, a + b, freedom),
    })
}

fn interval(centre: f64, variance: f64, freedom: f64) -> Option<[f64; 2]> {
    let margin = StudentsT::new(0.0, 1.0, freedom).ok()?.inverse_cdf(QUANTILE) * variance.sqrt();
    Some([centre - margin, centre + margin])
}

/// Counts the ways to deal the ranks to the two samples. Unlike statrs's, it allows ties.
fn exact_p(first: &[f64], second: &[f64]) -> f64 {
    let all = || first.iter().chain(second);
    // Twice the mean rank among equals, which is a whole number.
    let rank = |value: &f64| {
        all().filter(|&it| it < value).count() + all().filter(|&it| it <= value).count() + 1
    };
    let most: usize = all().map(rank).sum();
    let mut ways = vec![vec![0.0; most + 1]; first.len() + 1];
    ways[0][0] = 1.0;
    for rank in all().map(rank) {
        for taken in (0..first.len()).rev() {
            for sum in rank..=most {
                ways[taken + 1][sum] += ways[taken][sum - rank];
            }
        }
    }
    let (ways, seen) = (&ways[first.len()], first.iter().map(rank).sum::<usize>());
    let count = |ways: &[f64]| ways.iter().sum::<f64>();
    (2.0 * count(&ways[..=seen]).min(count(&ways[seen..])) / count(ways)).min(1.0)
}

/// The bound towards `end` of Newcombe's score interval, which keeps a width when A12 is 0 or 1.
fn a12_bound(a12: f64, end: f64, m: f64, n: f64) -> f64 {
    let (z, size) = (Normal::standard().inverse_cdf(QUANTILE), (m + n) / 2.0 - 1.0);
    let plausible = |it: f64| {
        let spread = 1.0 + size * ((1.0 - it) / (2.0 - it) + it / (1.0 + it));
        (it - a12).powi(2) <= z * z * it * (1.0 - it) * spread / (m * n)
    };
    let halve = |(inside, outside): (f64, f64), _| {
        let middle = inside.midpoint(outside);
        if plausible(middle) { (middle, outside) } else { (inside, middle) }
    };
    (0..50).fold((a12, end), halve).0
}
