//! A learned oracle (DARIO): what would a trusted version of the BSN have done with these inputs?

pub mod familiar;
mod format_1;
mod inputs;
mod measure;
mod meter;
mod oracle;
pub mod regressor;
mod rest;
pub mod window_judge;

use std::{collections::BTreeMap, sync::Arc};

use anyhow::Result;
use serde::Serialize;

use self::window_judge::{SCOPES, WindowJudge};
pub use self::{
    inputs::stimulus_features,
    measure::{Aspect, Measure, Settings, Tolerance},
    meter::{Meter, Subject, Window},
    oracle::{Calibration, Oracle, Stored, sample},
};
use super::checks::EvidenceLog;
use crate::core::{Observation, SensorSet, Time};

/// With more than this share of unfamiliar windows, the oracle cannot tell. What a BSN does in the
/// others may stem from those.
const MOST_UNFAMILIAR: f64 = 0.2;

/// What the oracle makes of one window.
#[derive(Clone, Serialize)]
pub struct Judged {
    pub end: f64,
    pub familiar: bool,
    pub measures: BTreeMap<Measure, Point>,
}

#[derive(Clone, Copy, Serialize)]
pub struct Point {
    pub predicted: f64,
    pub measured: f64,
    /// How far off a single window may be.
    pub band: f64,
    /// From -1 to 1, and negative for a failure. None if the oracle cannot tell.
    pub verdict: Option<f64>,
}

/// What it makes of a session.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Appraisal {
    /// The least of the measures'. None if the oracle cannot tell.
    pub verdict: Option<f64>,
    pub windows: u64,
    pub unfamiliar: u64,
    pub measures: BTreeMap<Measure, Ruling>,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Ruling {
    pub verdict: f64,
    pub scope: &'static str,
    pub predicted: f64,
    pub measured: f64,
}

/// Judges the windows of one session.
pub struct Appraiser {
    oracle: Arc<Oracle>,
    judges: Vec<WindowJudge>,
    windows: u64,
    unfamiliar: u64,
}

impl Appraiser {
    pub fn new(oracle: Arc<Oracle>) -> Self {
        let judges =
            oracle.calibrated().map(|(measure, it)| WindowJudge::new(measure.aspect, it.tolerance));
        Self { judges: judges.collect(), oracle, windows: 0, unfamiliar: 0 }
    }

    pub fn judge(&mut self, windows: &[Window]) -> Result<Vec<Judged>> {
        let (predictions, stored) = (self.oracle.predict(windows)?, &self.oracle.stored);
        let judged = windows.iter().enumerate().map(|(number, window)| {
            let familiar = self.oracle.knows(window);
            (self.windows, self.unfamiliar) =
                (self.windows + 1, self.unfamiliar + u64::from(!familiar));
            let measures = self.oracle.calibrated().zip(&mut self.judges).zip(&predictions);
            let points = measures.map(|(((measure, calibration), window_judge), predictions)| {
                let (predicted, measured, threshold) = (
                    predictions[number],
                    window.measured[measure.column],
                    calibration.thresholds[0],
                );
                let excess = familiar.then(|| window_judge.add(predicted, measured)).flatten();
                let verdict = excess.map(|it| (1.0 - it / threshold).max(-1.0));
                (
                    measure.clone(),
                    Point {
                        predicted,
                        measured,
                        band: threshold * calibration.tolerance.around(predicted),
                        verdict,
                    },
                )
            });
            Judged {
                end: (stored.window * self.windows).secs(),
                familiar,
                measures: points.collect(),
            }
        });
        Ok(judged.collect())
    }

    pub fn appraisal(&self) -> Appraisal {
        let Self { windows, unfamiliar, .. } = *self;
        let can_tell = unfamiliar as f64 <= MOST_UNFAMILIAR * windows as f64;
        let rulings = self.oracle.calibrated().zip(&self.judges).filter(|_| can_tell).filter_map(
            |((measure, it), window_judge)| {
                let thresholds = window_judge.fit(it.thresholds, self.oracle.session_windows);
                let (verdict, scope) = window_judge.verdict(thresholds)?;
                let [predicted, measured] = window_judge.values[scope];
                Some((
                    measure.clone(),
                    Ruling { verdict, scope: SCOPES[scope], predicted, measured },
                ))
            },
        );
        let measures: BTreeMap<_, _> = rulings.collect();
        Appraisal {
            verdict: measures.values().map(|it| it.verdict).reduce(f64::min),
            windows,
            unfamiliar,
            measures,
        }
    }
}

/// The oracle as a judge of a stream of observations.
pub struct Predictor {
    meter: Meter,
    appraiser: Appraiser,
    /// For the driver to take.
    pub judged: Vec<Judged>,
    /// Of the session or, of several, of the worst.
    pub appraisal: Option<Appraisal>,
}

impl Predictor {
    pub fn new(oracle: Arc<Oracle>, subject: Subject, origin: Time) -> Self {
        let meter = Meter::new(subject, oracle.stored.format, oracle.stored.window, origin);
        Self { meter, appraiser: Appraiser::new(oracle), judged: Vec::new(), appraisal: None }
    }

    #[inline(never)]
    pub fn observe(&mut self, now: Time, observation: &Observation) {
        self.meter.observe(now, observation);
        self.take_windows();
    }

    fn take_windows(&mut self) {
        while let Some(window) = self.meter.windows.pop_front() {
            // A window that cannot be predicted is one that the oracle does not know.
            match self.appraiser.judge(&[window]) {
                Ok(judged) => self.judged.extend(judged),
                Err(_) => self.appraiser.unfamiliar += 1,
            }
        }
    }

    /// Ends the session at this time, and notes what got worse.
    pub fn conclude(&mut self, end: Time, log: &mut EvidenceLog) {
        self.meter.advance(end);
        self.take_windows();
        let appraisal = self.appraiser.appraisal();
        let mut failing: Vec<_> =
            appraisal.measures.iter().filter(|(_, it)| it.verdict < 0.0).collect();
        failing.sort_by(|a, b| a.1.verdict.total_cmp(&b.1.verdict));
        log.now = end;
        for (measure, Ruling { scope, predicted, measured, .. }) in failing {
            let example = || {
                format!(
                    "{measure} is {measured:.3} {scope}, where {predicted:.3} is predicted ({})",
                    measure.aspect.unit()
                )
            };
            log.flag(measure.aspect.check(), SensorSet::EMPTY, example);
        }
        // A failure is worse than not knowing, and that is worse than a pass.
        let rank = |it: &Appraisal| it.verdict.unwrap_or(-f64::MIN_POSITIVE);
        self.appraisal = [appraisal]
            .into_iter()
            .chain(self.appraisal.take())
            .min_by(|a, b| rank(a).total_cmp(&rank(b)));
    }
}
