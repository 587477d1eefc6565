//! Whether a component runs at the rate that it was last given.

use super::view::{ObservedModel, ObservedPart};
use crate::core::Time;

/// The share by which a busy machine may fall behind, and the cycles that may straddle a window.
const SLACK: (f64, f64) = (0.25, 2.0);

/// The least and the most rate that a component had in this window and in the one before.
#[derive(Clone, Copy, Default)]
pub struct Pace {
    latest: Option<f64>,
    spans: [Option<(f64, f64)>; 2],
    began: Time,
}

/// In Hz.
pub struct Mismatch {
    pub measured: f64,
    pub due: (f64, f64),
}

impl Pace {
    pub fn set(&mut self, rate: f64) {
        self.latest = Some(rate);
        self.spans[1] = self.spans[1].map(|(least, most)| (least.min(rate), most.max(rate)));
    }

    /// Forgets the windows so far, in which it could not keep its pace.
    pub fn excuse(&mut self, now: Time) {
        (self.spans, self.began) = ([None; 2], now);
    }

    /// Says, once in each window, whether it kept its pace.
    pub fn check(
        &mut self,
        part: &ObservedPart,
        view: &ObservedModel,
        now: Time,
    ) -> Option<Result<(), Mismatch>> {
        if part.on == Some(false) || !view.has_cycles() {
            self.excuse(now);
        }
        let length = (now - self.began).secs();
        if length < view.window.secs() {
            return None;
        }
        let (good, bad) = part.count(now - view.window, now);
        let [before, lately] = self.spans;
        (self.spans, self.began) = ([lately, self.latest.map(|it| (it, it))], now);
        let (before, lately) = (before.or(lately)?, lately?);
        let due = (before.0.min(lately.0), before.1.max(lately.1));
        let (measured, spare) = ((good + bad) / view.window.secs(), SLACK.1 / view.window.secs());
        let fits =
            (due.0 * (1.0 - SLACK.0) - spare..=due.1 * (1.0 + SLACK.0) + spare).contains(&measured);
        Some(if fits { Ok(()) } else { Err(Mismatch { measured, due }) })
    }
}

impl std::fmt::Display for Mismatch {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (least, most) = self.due;
        write!(f, "runs at {:.1} Hz, where it should have {least:.1}", self.measured)?;
        if most - least < 0.05 { Ok(()) } else { write!(f, " to {most:.1}") }
    }
}
