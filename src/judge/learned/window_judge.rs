//! From one measure's expected and measured values to a verdict.

use std::collections::VecDeque;

use super::measure::{Aspect, Tolerance};

const STRETCH: usize = 5;

/// For the worst window, the worst stretch of windows, and the whole session; in tolerances.
pub type Scopes = [f64; 3];
pub const SCOPES: [&str; 3] =
    ["in its worst window", "over its worst five windows", "over the session"];
/// A window may be further off than a session, in which chance evens out.
pub const LEAST_THRESHOLDS: Scopes = [4.0, 2.0, 1.0];

#[derive(Clone)]
pub struct WindowJudge {
    /// Whether less is worse, and whether more is.
    is_worse: [bool; 2],
    tolerance: Tolerance,
    windows: f64,
    /// How much worse than expected it was.
    pub excess: Scopes,
    /// The mean expected and measured value, behind each of those.
    pub values: [[f64; 2]; 3],
    recent: VecDeque<[f64; 2]>,
    sums: [f64; 2],
}

impl WindowJudge {
    pub fn new(aspect: Aspect, tolerance: Tolerance) -> Self {
        Self { is_worse: aspect.is_worse(), ..Self::of_either_side(tolerance) }
    }

    pub fn of_either_side(tolerance: Tolerance) -> Self {
        Self {
            is_worse: [true; 2],
            tolerance,
            windows: 0.0,
            excess: [0.0; 3],
            values: [[0.0; 2]; 3],
            recent: VecDeque::new(),
            sums: [0.0; 2],
        }
    }

    /// Takes the next window, and returns its own excess.
    pub fn add(&mut self, expected: f64, measured: f64) -> Option<f64> {
        (measured - expected).is_finite().then_some(())?;
        self.recent.push_back([expected, measured]);
        self.recent.drain(..self.recent.len().saturating_sub(STRETCH));
        (self.sums, self.windows) =
            ([self.sums[0] + expected, self.sums[1] + measured], self.windows + 1.0);

        let of_stretch =
            [0, 1].map(|side| self.recent.iter().map(|it| it[side]).sum::<f64>() / STRETCH as f64);
        let stretch = (self.recent.len() == STRETCH).then_some((1, of_stretch));
        self.excess[2] = f64::MIN;
        for (scope, values) in
            [(0, [expected, measured]), (2, self.sums.map(|it| it / self.windows))]
                .into_iter()
                .chain(stretch)
        {
            if self.excess_of(values) > self.excess[scope] {
                (self.excess[scope], self.values[scope]) = (self.excess_of(values), values);
            }
        }
        Some(self.excess_of([expected, measured]))
    }

    fn excess_of(&self, [expected, measured]: [f64; 2]) -> f64 {
        let (above, [less, more]) =
            ((measured - expected) / self.tolerance.around(expected), self.is_worse);
        (f64::from(more) * above).max(f64::from(less) * -above)
    }

    /// Thresholds for sessions of `trained` windows, fitted to this one. Less evens out in fewer.
    pub fn fit(&self, [window, stretch, session]: Scopes, trained: f64) -> Scopes {
        let widened = session * (trained / self.windows).sqrt();
        let most = if self.windows < STRETCH as f64 { window } else { stretch };
        [window, stretch, widened.min(most).max(session)]
    }

    /// With the scope that decides it. None if no window had the measure.
    pub fn verdict(&self, thresholds: Scopes) -> Option<(f64, usize)> {
        let verdicts =
            (0..SCOPES.len()).map(|scope| (1.0 - self.excess[scope] / thresholds[scope], scope));
        let (worst, scope) =
            verdicts.min_by(|a, b| a.0.total_cmp(&b.0)).filter(|_| self.windows > 0.0)?;
        Some((worst.max(-1.0), scope))
    }
}
