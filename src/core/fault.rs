use anyhow::{Context, Result, ensure};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::{Component, Flaw, Observation, Time};
use crate::{
    spec::sa_bsn::{Level, State},
    text,
};

/// Something wrong with a sensor, its link or the hub. A scenario injects these as a stimulus,
/// and a mutant is a correct BSN with one that the tester is not told about.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Fault {
    /// Does nothing, and says nothing about it. For a sensor or the hub.
    Dead,
    /// Runs this many times slower. For a sensor or the hub.
    Slow(f64),
    /// Its messages arrive this much later. For a sensor or the hub.
    Delay(Time),
    /// Its battery is flat, and is full afterwards. For a sensor or the hub.
    Drained,
    /// Keeps sending its last value.
    Stuck,
    /// Each value errs by one to two times this share.
    Noisy(f64),
    /// Each value is off by this share.
    Biased(f64),
    CallFails,
    /// This share of its readings is lost.
    Drop(f64),
    /// Each reading arrives twice.
    Repeat,
    /// Its readings carry this risk.
    Garbled(f64),
    /// Its readings say that they are of an unknown type.
    Mistyped,
    /// It switches off and on with no event.
    Unannounced,
    /// The edge at which this state begins moves up by this much.
    MoveEdge(State, f64),
    /// Within this state's range, the risk runs backwards.
    Reverse(State),
    /// The hub multiplies the sensor's risk by this before fusing it.
    Scale(f64),
    /// The hub takes the sensor's readings for those of the sensor this many places on, and back.
    Swap(usize),
    /// The hub goes on fusing the sensor while it is off or silent.
    StillFused,
    /// The status at which this level of the hub ends moves up by this much.
    MoveThreshold(Level, f64),
    Loop(Flaw),
}

/// As in a scenario, but with no braces: `drained`, or `slow: 3`.
impl std::fmt::Display for Fault {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(
            serde_json::json!(self)
                .to_string()
                .replace(['{', '}', '"'], "")
                .replace(':', ": ")
                .trim_end_matches(".0"),
        )
    }
}

impl Fault {
    /// Whether it happens inside the hub.
    pub fn is_in_hub(self, component: Component) -> bool {
        component == Component::Hub
            || matches!(self, Self::Scale(_) | Self::Swap(_) | Self::StillFused)
    }

    /// Whether it parts the risk that the hub fuses from the value that was read.
    pub fn changes_risks(self) -> bool {
        self.is_malformed()
            || matches!(
                self,
                Self::Garbled(_)
                    | Self::MoveEdge(..)
                    | Self::Reverse(_)
                    | Self::Scale(_)
                    | Self::Swap(_)
                    | Self::StillFused
            )
    }

    pub fn is_malformed(self) -> bool {
        match self {
            Self::Garbled(risk) => !(0.0..=100.0).contains(&risk),
            _ => self == Self::Mistyped,
        }
    }
}

/// A fault with its component and its time, as a session has it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Scheduled {
    pub fault: Fault,
    /// A vital, or none for the hub.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sensor: Option<String>,
    #[serde(default)]
    pub from: Time,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub until: Option<Time>,
}

impl Scheduled {
    /// Fails if the fault cannot be as it says.
    pub fn component<V>(&self, vitals: &IndexMap<String, V>) -> Result<Component> {
        use Fault::*;
        ensure!(self.until.is_none_or(|until| until > self.from), "`until` is not after `from`");
        let sized = match self.fault {
            Slow(times) => (1.0..=1e6).contains(&times),
            Drop(share) => (0.0..=1.0).contains(&share),
            Delay(delay) => delay <= Time::from_secs(3600),
            _ => true,
        };
        ensure!(sized, "`slow` is at least 1, `drop` from 0 to 1, and `delay` at most an hour");
        let Some(name) = &self.sensor else {
            ensure!(
                matches!(
                    self.fault,
                    Dead | Drained | Slow(_) | Delay(_) | MoveThreshold(..) | Loop(_)
                ),
                "this fault needs a `sensor`"
            );
            return Ok(Component::Hub);
        };
        ensure!(
            !matches!(self.fault, MoveThreshold(..) | Loop(_)),
            "this fault is the hub's, and takes no `sensor`"
        );
        text::position(vitals, name)
            .map(Component::Sensor)
            .with_context(|| format!("unknown sensor `{name}`"))
    }
}

/// The starts and ends of faults that are still to come.
#[derive(Clone, Default)]
pub struct Schedule {
    /// Latest first.
    changes: Vec<(Time, Component, Fault, bool)>,
}

impl Schedule {
    pub fn new<'a, V>(
        faults: impl IntoIterator<Item = &'a Scheduled>,
        vitals: &IndexMap<String, V>,
    ) -> Result<Self> {
        let mut changes = Vec::new();
        for scheduled in faults {
            let (component, fault) = (scheduled.component(vitals)?, scheduled.fault);
            changes.push((scheduled.from, component, fault, true));
            changes.extend(scheduled.until.map(|until| (until, component, fault, false)));
        }
        changes.sort_by_key(|&(time, .., active)| (time, active));
        changes.reverse();
        Ok(Self { changes })
    }

    pub fn due(&self) -> Time {
        self.changes.last().map_or(Time::NEVER, |change| change.0)
    }

    pub fn pop(&mut self, now: Time) -> Option<Observation> {
        let (_, component, fault, active) = self.changes.pop_if(|change| change.0 <= now)?;
        Some(Observation::Fault { component, fault, active })
    }
}
