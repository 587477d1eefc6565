//! A trained oracle, and its file.

use std::{collections::BTreeMap, path::Path};

use anyhow::{Context, Result, ensure};
use indexmap::IndexMap;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{
    familiar::Familiar,
    inputs::{age, stimulus_features},
    measure::{Measure, Tolerance},
    meter::{Meter, Subject, Window},
    regressor::{Kind, Regressor, Sample},
    window_judge::Scopes,
};
use crate::{core::Time, spec::Spec, text};

/// The file holds the windows and not the fitted regressors, so that it depends on no library.
#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Stored {
    pub format: u32,
    pub vitals: Vec<String>,
    /// The built-in scenario that it was trained with, if any.
    pub scenario: Option<String>,
    /// What the tester played.
    pub attach: String,
    pub window: Time,
    pub sessions: usize,
    /// The percentage of unchanged sessions that the thresholds allow to fail.
    pub false_alarms: f64,
    /// How far from all of `windows` one may be, and still be familiar.
    pub radius: f64,
    pub measures: IndexMap<String, Calibration>,
    pub windows: Vec<Window>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Calibration {
    pub regressor: Kind,
    /// Of each regressor that was tried: the root mean square on held-out sessions.
    pub errors: BTreeMap<Kind, f64>,
    pub tolerance: Tolerance,
    pub thresholds: Scopes,
}

pub struct Oracle {
    pub stored: Stored,
    /// In the order of the stored ones.
    pub measures: Vec<Measure>,
    /// How many the longest session of its training had.
    pub session_windows: f64,
    familiar: Familiar,
    /// In the order of the stored measures.
    regressors: Vec<Regressor>,
}

/// The windows that have a measure, as a sample to fit.
pub fn sample<'a>(windows: impl IntoIterator<Item = &'a Window>, measure: &Measure) -> Sample<'a> {
    let rows = windows.into_iter().map(|it| (&it.inputs[..], it.measured[measure.column]));
    Sample::new(rows.filter(|(_, measured)| measured.is_finite()).collect())
}

impl Oracle {
    pub const FORMAT: u32 = 2;
    pub const MOST_WINDOWS: usize = 3000;

    pub fn new(stored: Stored, spec: &Spec) -> Result<Self> {
        let all = Measure::all(spec);
        let measures = stored.measures.keys().map(|name| {
            let measure = all.iter().find(|it| *it.name == *name).cloned();
            measure.with_context(|| {
                format!("it predicts `{name}`, which the spec {} does not have", spec.name)
            })
        });
        let measures: Vec<_> = measures.try_collect()?;
        let fit =
            |(measure, it): (_, &Calibration)| sample(&stored.windows, measure).fit(it.regressor);
        let regressors = measures.iter().zip(stored.measures.values()).map(fit).try_collect()?;
        let familiar = Familiar::new(
            &stored.windows.iter().collect_vec(),
            stimulus_features(stored.vitals.len()),
        );
        let ages = stored.windows.iter().map(|it| age(&it.inputs, stored.vitals.len()));
        let session_windows = (ages.fold(0.0, f64::max) / stored.window.secs()).ceil();
        Ok(Self { stored, measures, session_windows, familiar, regressors })
    }

    pub fn scenario_of(path: &Path) -> Result<Option<String>> {
        #[derive(Deserialize)]
        struct Head {
            scenario: Option<String>,
        }
        let head: Result<Head> = parse(&text::read(path)?);
        Ok(head.with_context(|| path.display().to_string())?.scenario)
    }

    /// Fails unless it was trained for a session like this.
    pub fn load(path: &Path, subject: Subject) -> Result<Self> {
        let text = text::read(path)?;
        let load = || {
            let stored: Stored = parse(&text)?;
            ensure!(
                subject.vitals.keys().eq(&stored.vitals),
                "it was trained on the vitals {}",
                text::list(&stored.vitals)
            );
            ensure!(stored.window >= Time::from_secs(1), "window: must be at least 1s");
            let mut meter = Meter::new(subject, stored.format, Time::from_secs(1), Time::ZERO);
            meter.advance(Time::from_secs(1));
            let fits = |it: &Window| {
                (it.inputs.len(), it.measured.len())
                    == (meter.windows[0].inputs.len(), meter.windows[0].measured.len())
                    && it.inputs.iter().all(|it| it.is_finite())
            };
            ensure!(
                (1..=Self::MOST_WINDOWS).contains(&stored.windows.len())
                    && stored.windows.iter().all(fits),
                "its windows are damaged, or are of a spec with other bands or outputs"
            );
            let positive = |it: &Calibration| it.thresholds.iter().all(|&it| it > 0.0);
            ensure!(
                !stored.measures.is_empty() && stored.measures.values().all(positive),
                "its measures are damaged"
            );
            Self::new(stored, subject.spec)
        };
        load().with_context(|| path.display().to_string())
    }

    pub fn calibrated(&self) -> impl Iterator<Item = (&Measure, &Calibration)> {
        self.measures.iter().zip(self.stored.measures.values())
    }

    pub fn knows(&self, window: &Window) -> bool {
        self.familiar.knows(window, self.stored.radius)
    }

    /// For each stored measure, a value for each window.
    pub fn predict(&self, windows: &[Window]) -> Result<Vec<Vec<f64>>> {
        let inputs = windows.iter().map(|it| &it.inputs[..]).collect_vec();
        self.regressors.iter().map(|it| it.predict(&inputs)).collect()
    }
}

/// Format 1 differs only in what its windows' inputs mean.
fn parse<T: serde::de::DeserializeOwned>(json: &str) -> Result<T> {
    text::stored(json, Oracle::FORMAT).or_else(|error| text::stored(json, 1).map_err(|_| error))
}
