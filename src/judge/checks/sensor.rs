//! Checks one sensor's readings against its ranges.

use super::{Check, EvidenceLog, Tolerances};
use crate::{
    core::Input,
    spec::sa_bsn::{Label, Ranges, State},
};

/// How far into its range, towards the worse end, a value lies, with that value and its risk.
#[derive(Clone, Copy)]
struct Point {
    severity: f64,
    input: Input,
}

pub struct RiskWatch {
    sensor: usize,
    name: String,
    ranges: Ranges,
    /// The mildest and the worst reading in each state, with two places for the halves of `low`.
    ends: [Option<[Point; 2]>; State::COUNT + 1],
}

impl RiskWatch {
    pub fn new(sensor: usize, name: &str, ranges: Ranges) -> Self {
        Self { sensor, name: name.into(), ranges, ends: [None; _] }
    }

    #[inline]
    pub fn check(&mut self, input: Input, tolerances: &Tolerances, log: &mut EvidenceLog) {
        let (Input { value, risk, .. }, name) = (input, &self.name);
        let state = self.ranges.state_of(value);
        let example = || format!("{name} {value:.2} has the risk {risk:.1}");
        match Label::of_reading(risk) {
            Some(label) if label == state.label() => {
                self.check_direction(state, input, tolerances, log)
            }
            Some(label) if self.ranges.allows(value, label) => {}
            label => {
                let check =
                    label.map_or(uncovered(&self.ranges, value), |_| None).unwrap_or(Check::Risk);
                log.flag_values(check, self.sensor, [value; 2], example);
            }
        }
    }

    #[inline]
    fn check_direction(
        &mut self,
        state: State,
        input: Input,
        tolerances: &Tolerances,
        log: &mut EvidenceLog,
    ) {
        let (severity, falling) = self.ranges.severity(state, input.value);
        let place = if state == State::Low && falling { State::COUNT } else { state as usize };
        let point = Point { severity, input };
        let [mildest, worst] = self.ends[place].get_or_insert([point; 2]);
        for (milder, worse) in [(*mildest, point), (point, *worst)] {
            if (worse.severity > milder.severity)
                & (worse.input.risk < milder.input.risk - tolerances.risk)
            {
                let (milder, worse) = (milder.input, worse.input);
                log.flag_values(Check::Direction, self.sensor, [milder.value, worse.value], || {
                    format!(
                        "{} {:.2} has the risk {:.1}, and {:.2} only {:.1}",
                        self.name, milder.value, milder.risk, worse.value, worse.risk
                    )
                });
                break;
            }
        }
        if severity < mildest.severity {
            *mildest = point;
        } else if severity > worst.severity {
            *worst = point;
        }
    }
}

/// Why a value may have got no risk, if no range holds it.
pub fn uncovered(ranges: &Ranges, value: f64) -> Option<Check> {
    let held = ranges.iter().any(|(_, range)| range.contains(value));
    (!held).then(|| if ranges.scale().contains(value) { Check::Gap } else { Check::Extreme })
}
