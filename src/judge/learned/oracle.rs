//! A trained oracle, and its file.

use std::{collections::BTreeMap, path::Path};

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{
    familiar::Familiar,
    inputs::{age, stimulus_features},
    measure::{MEASURES, Measure, Tolerance},
    meter::{Meter, Window},
    regressor::{Kind, Regressor, Sample},
    window_judge::Scopes,
};
use crate::{
    core::{Profiles, Time},
    spec::sa_bsn::Vitals,
    text,
};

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
    pub measures: BTreeMap<Measure, Calibration>,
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
    /// How many the longest session of its training had.
    pub session_windows: f64,
    familiar: Familiar,
    /// In the order of the stored measures.
    regressors: Vec<Regressor>,
}

/// The windows that have a measure, as a sample to fit.
pub fn sample<'a>(windows: impl IntoIterator<Item = &'a Window>, measure: Measure) -> Sample<'a> {
    let rows = windows.into_iter().map(|it| (&it.inputs[..], it.measured[measure as usize]));
    Sample::new(rows.filter(|(_, measured)| measured.is_finite()).collect())
}

impl Oracle {
    pub const FORMAT: u32 = 1;
    pub const MOST_WINDOWS: usize = 3000;

    pub fn new(stored: Stored) -> Result<Self> {
        let fit =
            |(&measure, it): (_, &Calibration)| sample(&stored.windows, measure).fit(it.regressor);
        let regressors = stored.measures.iter().map(fit).try_collect()?;
        let familiar = Familiar::new(
            &stored.windows.iter().collect_vec(),
            stimulus_features(stored.vitals.len()),
        );
        let ages = stored.windows.iter().map(|it| age(&it.inputs, stored.vitals.len()));
        let session_windows = (ages.fold(0.0, f64::max) / stored.window.secs()).ceil();
        Ok(Self { stored, session_windows, familiar, regressors })
    }

    pub fn scenario_of(path: &Path) -> Result<Option<String>> {
        #[derive(Deserialize)]
        struct Head {
            scenario: Option<String>,
        }
        let head: Result<Head> = text::stored(&text::read(path)?, Self::FORMAT);
        Ok(head.with_context(|| path.display().to_string())?.scenario)
    }

    /// Fails unless it was trained for a session like this.
    pub fn load(path: &Path, vitals: &Vitals, profiles: &Profiles) -> Result<Self> {
        let text = text::read(path)?;
        let load = || {
            let stored: Stored = text::stored(&text, Self::FORMAT)?;
            ensure!(
                vitals.keys().eq(&stored.vitals),
                "it was trained on the vitals {}",
                text::list(&stored.vitals)
            );
            ensure!(stored.window >= Time::from_secs(1), "window: must be at least 1s");
            let mut meter = Meter::new(vitals, profiles, Time::from_secs(1), Time::ZERO);
            meter.advance(Time::from_secs(1));
            let fits = |it: &Window| {
                (it.inputs.len(), it.measured.len()) == (meter.windows[0].inputs.len(), MEASURES)
                    && it.inputs.iter().all(|it| it.is_finite())
            };
            ensure!(
                (1..=Self::MOST_WINDOWS).contains(&stored.windows.len())
                    && stored.windows.iter().all(fits),
                "its windows are damaged"
            );
            let positive = |it: &Calibration| it.thresholds.iter().all(|&it| it > 0.0);
            ensure!(
                !stored.measures.is_empty() && stored.measures.values().all(positive),
                "its measures are damaged"
            );
            Self::new(stored)
        };
        load().with_context(|| path.display().to_string())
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
