use serde::{Deserialize, Serialize};

use super::{Labels, Level, Oracles, Vitals};
use crate::core::{OnUnknown, OracleKind, SensorSet, Setup};

/// What a case was about. A faster hub repeats a situation as more cases.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Situation {
    /// Of the sensors in the case.
    pub labels: Labels,
    pub expected: Level,
    pub actual: Option<Level>,
    pub passed: bool,
}

/// How an outcome is marked at the moment.
pub struct Rubric {
    pub setup: Setup,
    pub tolerance: usize,
    oracles: Oracles,
    enabled: SensorSet,
    weighted: SensorSet,
}

impl Rubric {
    pub fn new(setup: Setup, tolerance: usize, oracles: &Oracles, vitals: &Vitals) -> Self {
        Self {
            setup,
            tolerance,
            oracles: oracles.clone(),
            enabled: SensorSet::enabled(vitals),
            weighted: vitals.values().map(|vital| vital.weighted).collect(),
        }
    }

    #[inline]
    pub fn expected(&self, setup: Setup, labels: Labels) -> Level {
        match setup.oracle {
            OracleKind::Default => self.oracles.by_counting(labels),
            OracleKind::Weighted => self.oracles.by_score(labels, self.weighted, setup.weight),
        }
    }

    /// None if the outcome is no case.
    #[inline]
    pub fn compare(
        &self,
        setup: Setup,
        labels: Labels,
        actual: Option<Level>,
        previous: Option<Situation>,
    ) -> Option<Situation> {
        let complete = labels.known() & self.enabled == self.enabled;
        let labels = labels.within(self.enabled - setup.excluded);
        match setup.unknown {
            OnUnknown::LeaveOut if labels.known().is_empty() => return None,
            OnUnknown::Skip if !complete => return None,
            OnUnknown::Repeat if !complete => return previous,
            _ => {}
        }
        let expected = self.expected(setup, labels);
        let near = |actual| (actual as usize).abs_diff(expected as usize) <= self.tolerance;
        Some(Situation { labels, expected, actual, passed: actual.is_some_and(near) })
    }
}
