use serde::Serialize;

#[derive(Clone, Copy, PartialEq)]
pub enum Verdict {
    Pass,
    Fail,
    CannotTell,
}

/// A failure counts as a positive.
#[derive(Clone, Copy, Default)]
pub struct Confusion {
    /// By the regression oracle's verdict, then by the learned one's.
    counts: [[u64; 3]; 2],
}

/// "Cannot tell" counts as wrong in all but `wrong`. A share with nothing to be a share of is NaN.
#[derive(Serialize)]
pub struct Scores {
    pub sessions: u64,
    /// By the regression oracle.
    pub failing: u64,
    pub precision: f64,
    pub recall: f64,
    pub f1: f64,
    pub accuracy: f64,
    pub balanced_accuracy: f64,
    pub cannot_tell: f64,
    pub false_alarms: f64,
    /// Passes that should have failed, and failures that should have passed.
    pub wrong: f64,
}

impl Confusion {
    pub fn add(&mut self, truth: Verdict, verdict: Verdict) {
        self.counts[truth as usize][verdict as usize] += 1;
    }

    pub fn scores(self) -> Scores {
        let [[passed, false_alarms, unsure_good], [missed, caught, unsure_bad]] =
            self.counts.map(|it| it.map(|it| it as f64));
        let (good, bad) = (passed + false_alarms + unsure_good, missed + caught + unsure_bad);
        let (precision, recall) = (caught / (caught + false_alarms), caught / bad);
        Scores {
            sessions: (good + bad) as u64,
            failing: bad as u64,
            precision,
            recall,
            f1: 2.0 * precision * recall / (precision + recall),
            accuracy: (passed + caught) / (good + bad),
            balanced_accuracy: (recall + passed / good) / 2.0,
            cannot_tell: (unsure_good + unsure_bad) / (good + bad),
            false_alarms: false_alarms / good,
            wrong: (false_alarms + missed) / (good + bad),
        }
    }
}
