//! Whether a window's stimulus is like any that an oracle was trained on.

use itertools::Itertools;

use super::{meter::Window, regressor::spread};

const MOST_REFERENCES: usize = 1500;

pub struct Familiar {
    /// For each feature, its least value and its span.
    spans: Vec<(f64, f64)>,
    references: Vec<Vec<f64>>,
}

impl Familiar {
    /// `features` is how many of the inputs are the stimulus.
    pub fn new(windows: &[&Window], features: usize) -> Self {
        let span = |at: usize| {
            let (least, most) =
                windows.iter().map(|it| it.inputs[at]).minmax().into_option().unwrap_or_default();
            (least, if most - least > 1e-6 { most - least } else { 1.0 })
        };
        let mut familiar =
            Self { spans: (0..features).map(span).collect(), references: Vec::new() };
        familiar.references =
            spread(windows, MOST_REFERENCES).map(|it| familiar.place(it)).collect();
        familiar
    }

    fn place(&self, window: &Window) -> Vec<f64> {
        window
            .inputs
            .iter()
            .zip(&self.spans)
            .map(|(it, (least, span))| (it - least) / span)
            .collect()
    }

    /// To each reference, in a space in which each feature's span is 1.
    fn distances(&self, window: &Window) -> impl Iterator<Item = f64> {
        let place = self.place(window);
        self.references
            .iter()
            .map(move |it| it.iter().zip(&place).map(|(a, b)| (a - b).powi(2)).sum::<f64>().sqrt())
    }

    pub fn nearest(&self, window: &Window) -> f64 {
        self.distances(window).fold(f64::MAX, f64::min)
    }

    pub fn knows(&self, window: &Window, radius: f64) -> bool {
        self.distances(window).any(|distance| distance <= radius)
    }
}
