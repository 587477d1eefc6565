//! Decides which of the hub's outcomes are test cases, and whether each passes.

mod oracle;
mod strategy;
mod tally;
mod watchdog;

use std::collections::VecDeque;

use serde::Deserialize;

use self::strategy::Windows;
pub use self::{
    oracle::Oracles,
    tally::{Count, Rate, Situation, Tally},
    watchdog::{Silence, Watchdog},
};
use crate::domain::{
    Labels, Level, Observation, OnUnknown, OracleKind, Outcome, SensorSet, Setup, Time, Vitals,
};

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    pub oracle: OracleKind,
    pub periodic: bool,
    pub window: Time,
    pub pause: Time,
    pub unknown: OnUnknown,
    pub tolerance: usize,
    pub silence: Time,
    pub patience: Time,
}

impl Settings {
    /// The test before any adaptation.
    pub fn setup(&self) -> Setup {
        Setup {
            excluded: SensorSet::EMPTY,
            unknown: self.unknown,
            oracle: self.oracle,
            weight: 1.0,
            periodic: self.periodic,
            on_demand: false,
        }
    }
}

/// One judged outcome.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Case {
    pub time: Time,
    pub status: f64,
    /// Whether it lies in a window of the periodic strategy, and so needed no demand.
    pub periodic: bool,
    pub situation: Situation,
}

pub struct Judge {
    oracles: Oracles,
    tolerance: usize,
    enabled: SensorSet,
    weighted: SensorSet,
    windows: Windows,
    setup: Setup,
    /// Earlier setups, each with the time until which a hub may still act on it.
    settling: VecDeque<(Time, Setup)>,
    settle: Time,
    profile: Option<usize>,
    previous: Option<Situation>,
    pub tally: Tally,
    pub watchdog: Watchdog,
}

impl Judge {
    /// A live hub learns of a change a little before or after the tester. For `settle` after an
    /// adaptation, an outcome that fits the test as it was also passes.
    pub fn new(settings: &Settings, oracles: &Oracles, vitals: &Vitals, settle: Time) -> Self {
        Self {
            oracles: oracles.clone(),
            tolerance: settings.tolerance,
            enabled: vitals.values().map(|vital| vital.enabled).collect(),
            weighted: vitals.values().map(|vital| vital.weighted).collect(),
            windows: Windows::new(settings.window, settings.pause),
            setup: settings.setup(),
            settling: VecDeque::new(),
            settle,
            profile: None,
            previous: None,
            tally: Tally::default(),
            watchdog: Watchdog::new(settings.patience),
        }
    }

    /// Counts on from a judge of an earlier session.
    pub fn succeed(&mut self, earlier: Self) {
        self.tally = earlier.tally;
        self.watchdog.remember(&earlier.watchdog);
    }

    #[inline(always)]
    pub fn observe(&mut self, now: Time, observation: &Observation) -> Option<Case> {
        self.watchdog.observe(now, observation);
        match observation {
            Observation::Profile(profile) => self.profile = Some(*profile),
            Observation::Adaptation(adaptation) => {
                self.settling.push_back((now + self.settle, self.setup));
                while self.settling.pop_front_if(|(until, _)| *until <= now).is_some() {}
                self.setup = self.setup.with(adaptation.change);
                self.tally.adaptations[adaptation.change.object()] += 1;
            }
            Observation::Outcome(outcome) => return self.judge(now, outcome),
            _ => {}
        }
        None
    }

    #[inline]
    fn judge(&mut self, now: Time, outcome: &Outcome) -> Option<Case> {
        self.tally.outcomes += 1;
        let periodic = self.windows.admit(now) && self.setup.periodic;
        if !periodic && !self.setup.on_demand {
            return None;
        }
        let labels = Labels::of(&outcome.fused).within(self.enabled);
        let mut situation = self.compare(self.setup, labels, outcome.level)?;
        if !situation.passed {
            let earlier = self.settling.iter().filter(|(until, _)| now < *until);
            let mut earlier =
                earlier.filter_map(|&(_, setup)| self.compare(setup, labels, outcome.level));
            situation = earlier.find(|situation| situation.passed).unwrap_or(situation);
        }
        self.previous = Some(situation);
        self.tally.add(self.profile, situation, outcome.source);
        Some(Case { time: now, status: outcome.status, periodic, situation })
    }

    #[inline]
    fn compare(&self, setup: Setup, labels: Labels, actual: Option<Level>) -> Option<Situation> {
        let complete = labels.known() == self.enabled;
        let labels = labels.within(self.enabled - setup.excluded);
        match setup.unknown {
            OnUnknown::LeaveOut if labels.known().is_empty() => return None,
            OnUnknown::Skip if !complete => return None,
            OnUnknown::Repeat if !complete => return self.previous,
            _ => {}
        }
        let expected = match setup.oracle {
            OracleKind::Default => self.oracles.by_counting(labels),
            OracleKind::Weighted => self.oracles.by_score(labels, self.weighted, setup.weight),
        };
        let near = |actual| (actual as usize).abs_diff(expected as usize) <= self.tolerance;
        Some(Situation { labels, expected, actual, passed: actual.is_some_and(near) })
    }
}
