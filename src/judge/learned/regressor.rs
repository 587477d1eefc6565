//! The five regressors. This is the only module that knows their libraries.

use anyhow::{Context, Result};
use friedrich::{gaussian_process::GaussianProcess, kernel::SquaredExp, prior::ConstantPrior};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use smartcore::{
    ensemble::random_forest_regressor::{RandomForestRegressor, RandomForestRegressorParameters},
    linalg::basic::matrix::DenseMatrix,
    linear::linear_regression::LinearRegression,
    svm::{
        Kernels,
        svr::{SVR, SVRParameters},
    },
    tree::decision_tree_regressor::{DecisionTreeRegressor, DecisionTreeRegressorParameters},
};
use statrs::statistics::Statistics;
use strum::{Display, VariantArray};

use crate::core::Seed;

type Matrix = DenseMatrix<f64>;
type Svr<'a> = SVR<'a, f64, Matrix, Vec<f64>>;

self_cell::self_cell!(
    /// smartcore's borrows what it was fitted with.
    struct OwnedSvr {
        owner: (Matrix, Vec<f64>, SVRParameters<f64>),
        #[covariant]
        dependent: Svr,
    }
);

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    Display,
    VariantArray,
    clap::ValueEnum,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Kind {
    StepwiseLinear,
    Tree,
    Ensemble,
    SupportVector,
    GaussianProcess,
}

enum Fitted {
    /// No feature tells anything, so the mean is the prediction.
    Nothing,
    Linear(LinearRegression<f64, f64, Matrix, Vec<f64>>),
    Tree(DecisionTreeRegressor<f64, f64, Matrix, Vec<f64>>),
    Forest(RandomForestRegressor<f64, f64, Matrix, Vec<f64>>),
    Svr(OwnedSvr),
    Gp(GaussianProcess<SquaredExp, ConstantPrior>),
}

/// The mean and the standard deviation of a column.
#[derive(Clone, Copy)]
pub struct Scale(f64, f64);

impl Scale {
    pub fn of(column: impl Iterator<Item = f64> + Clone) -> Self {
        Self(column.clone().mean(), column.population_std_dev().max(1e-9))
    }

    pub fn standardise(self, value: f64) -> f64 {
        (value - self.0) / self.1
    }
}

/// Inputs and their targets, with the features that tell something about those, the best first.
pub struct Sample<'a> {
    rows: Vec<(&'a [f64], f64)>,
    features: Vec<(usize, Scale)>,
    target: Scale,
}

pub struct Regressor {
    features: Vec<(usize, Scale)>,
    target: Scale,
    fitted: Fitted,
}

impl<'a> Sample<'a> {
    const MOST_FEATURES: usize = 16;

    /// Selects features forwards, for as long as one lowers the Bayesian information criterion.
    pub fn new(rows: Vec<(&'a [f64], f64)>) -> Self {
        let (count, width) = (rows.len() as f64, rows.first().map_or(0, |row| row.0.len()));
        let standard = |values: Vec<f64>| {
            let scale = Scale::of(values.iter().copied());
            (scale, values.into_iter().map(|it| scale.standardise(it)).collect_vec())
        };
        let (target, mut residual) = standard(rows.iter().map(|row| row.1).collect());
        let mut columns = (0..width)
            .map(|at| (at, standard(rows.iter().map(|row| row.0[at]).collect())))
            .collect_vec();
        let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
        let mut features = Vec::new();
        while features.len() < Self::MOST_FEATURES {
            // What the chosen ones explain is gone from the rest, and from the residual.
            columns.retain(|(_, (_, column))| dot(column, column) > 1e-4 * count);
            let gains = columns.iter().map(|(_, (_, it))| dot(it, &residual).powi(2) / dot(it, it));
            let Some((best, gain)) = gains.enumerate().max_by(|a, b| a.1.total_cmp(&b.1)) else {
                break;
            };
            let left = dot(&residual, &residual);
            if left < 1e-9 * count || count * (left / (left - gain).max(0.0)).ln() <= count.ln() {
                break;
            }
            let (feature, (scale, chosen)) = columns.swap_remove(best);
            let length = dot(&chosen, &chosen);
            for column in columns.iter_mut().map(|(_, (_, it))| it).chain([&mut residual]) {
                let share = dot(column, &chosen) / length;
                column.iter_mut().zip(&chosen).for_each(|(it, chosen)| *it -= share * chosen);
            }
            features.push((feature, scale));
        }
        Self { rows, features, target }
    }

    pub fn fit(&self, kind: Kind) -> Result<Regressor> {
        // The kernel methods take time with the square or the cube of their rows.
        let (most_rows, most_features) = match kind {
            Kind::StepwiseLinear => (usize::MAX, Self::MOST_FEATURES),
            Kind::Tree | Kind::Ensemble => (1000, 8),
            Kind::SupportVector | Kind::GaussianProcess => (160, 8),
        };
        let features = self
            .features
            .iter()
            .copied()
            .take(most_features.min(self.rows.len() / 3))
            .collect_vec();
        let mut regressor = Regressor { features, target: self.target, fitted: Fitted::Nothing };
        let width = regressor.features.len();
        if width == 0 {
            return Ok(regressor);
        }
        let (rows, y): (Vec<_>, Vec<_>) = spread(&self.rows, most_rows)
            .map(|(row, it)| (regressor.select(row), self.target.standardise(*it)))
            .unzip();
        let (x, reach) = (Matrix::from_2d_vec(&rows)?, 2.0 * (width as f64).sqrt());
        regressor.fitted = match kind {
            Kind::StepwiseLinear => {
                Fitted::Linear(LinearRegression::fit(&x, &y, Default::default())?)
            }
            Kind::Tree => {
                let parameters =
                    DecisionTreeRegressorParameters { seed: Some(1), ..Default::default() };
                Fitted::Tree(DecisionTreeRegressor::fit(
                    &x,
                    &y,
                    parameters.with_max_depth(8).with_min_samples_leaf(5),
                )?)
            }
            Kind::Ensemble => {
                let parameters = RandomForestRegressorParameters::default()
                    .with_n_trees(10)
                    .with_m(width.div_ceil(2));
                Fitted::Forest(RandomForestRegressor::fit(
                    &x,
                    &y,
                    parameters.with_max_depth(7).with_min_samples_leaf(5),
                )?)
            }
            Kind::SupportVector => {
                let kernel = Kernels::rbf().with_gamma(0.5 / reach.powi(2));
                let parameters = SVRParameters::default()
                    .with_eps(0.03)
                    .with_c(10.0)
                    .with_tol(0.02)
                    .with_kernel(kernel);
                Fitted::Svr(OwnedSvr::try_new((x, y, parameters), |(x, y, it)| SVR::fit(x, y, it))?)
            }
            Kind::GaussianProcess => {
                let (prior, kernel) = (ConstantPrior::new(0.0), SquaredExp::new(reach, 4.0));
                Fitted::Gp(GaussianProcess::new(prior, kernel, 0.1, None, rows, y))
            }
        };
        Ok(regressor)
    }
}

impl Regressor {
    fn select(&self, inputs: &[f64]) -> Vec<f64> {
        self.features.iter().map(|&(at, scale)| scale.standardise(inputs[at])).collect()
    }

    pub fn predict(&self, inputs: &[&[f64]]) -> Result<Vec<f64>> {
        let rows = inputs.iter().map(|row| self.select(row)).collect_vec();
        let x = || Matrix::from_2d_vec(&rows).context("cannot predict");
        let standard = match &self.fitted {
            _ if rows.is_empty() => Vec::new(),
            Fitted::Nothing => vec![0.0; rows.len()],
            Fitted::Linear(it) => it.predict(&x()?)?,
            Fitted::Tree(it) => it.predict(&x()?)?,
            Fitted::Forest(it) => it.predict(&x()?)?,
            Fitted::Svr(it) => it.borrow_dependent().predict(&x()?)?,
            Fitted::Gp(it) => it.predict(&rows),
        };
        Ok(standard.into_iter().map(|it| self.target.0 + self.target.1 * it).collect())
    }
}

/// At most so many of the items, from all over, and with no stride that could match a session's.
pub fn spread<T>(items: &[T], most: usize) -> impl Iterator<Item = &T> + Clone {
    let count = most.min(items.len());
    (0..count).map(move |number| {
        let (from, to) = (number * items.len() / count, (number + 1) * items.len() / count);
        &items[from + Seed(0).numbered(number as u64).0 as usize % (to - from)]
    })
}
