//! A signal's mean over one session, and how sure it is.

use statrs::distribution::{ContinuousCDF, StudentsT};

/// Samples a second apart are far from independent. The means of a minute's samples nearly are.
const BATCH: f64 = 60.0;
/// The upper end of a two-sided 95 % interval.
const QUANTILE: f64 = 0.975;

/// Takes one sample a second.
#[derive(Clone, Copy, Default)]
pub struct Mean {
    all: Sums,
    open_batch: Sums,
    batches: Sums,
}

#[derive(Clone, Copy, Default)]
struct Sums {
    count: f64,
    values: f64,
    squares: f64,
}

impl Mean {
    pub fn add(&mut self, value: f64) {
        self.all.add(value);
        self.open_batch.add(value);
        if self.open_batch.count >= BATCH {
            self.batches.add(std::mem::take(&mut self.open_batch).values / BATCH);
        }
    }

    pub fn value(&self) -> Option<f64> {
        (self.all.count > 0.0).then(|| self.all.values / self.all.count)
    }

    /// Half the width of its 95 % interval. It takes two minutes to tell.
    pub fn doubt(&self) -> Option<f64> {
        let Sums { count, values, squares } = self.batches;
        let spread = StudentsT::new(0.0, 1.0, count - 1.0).ok()?.inverse_cdf(QUANTILE);
        let variance = (squares - values * values / count).max(0.0) / (count - 1.0);
        Some(spread * (variance / count).sqrt())
    }
}

impl Sums {
    fn add(&mut self, value: f64) {
        self.count += 1.0;
        self.values += value;
        self.squares += value * value;
    }
}
