use std::{path::PathBuf, sync::Arc};

use anyhow::{Context, Result};
use serde::Deserialize;
use strum::VariantArray;

use super::{Accepted, Attach, CountedIn, Link, LoopSettings, Target};
use crate::{
    adapt::Rule,
    core::{Fault, Profiles, Scheduled, Seed, Time},
    judge::{
        self,
        checks::{self, Check, Concern},
        learned,
        versions::Trace,
    },
    records::{self, Body},
    sim::{
        Distortion,
        sa_bsn::{self, Blueprint, Variant},
    },
    spec::{
        Spec,
        sa_bsn::{Oracles, Vitals},
    },
    stimulus::{
        patient::{self, Probe},
        suite,
    },
    text,
};

/// Everything that decides a session. config/defaults.yaml explains each setting.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Session {
    pub format: u32,
    pub name: String,
    #[serde(skip)]
    pub spec: Arc<Spec>,
    pub seed: Seed,
    pub duration: Time,
    pub target: Target,
    pub attach: Option<Attach>,
    pub baseline: bool,
    pub profile: Vec<String>,
    pub profile_every: Option<Time>,
    pub model: Option<PathBuf>,
    pub oracle: Option<PathBuf>,
    pub learned: learned::Settings,
    pub accept: Accepted,
    pub accept_counted_in: Option<CountedIn>,
    /// Whether the BSN has just repeated all that it sent in that session.
    #[serde(skip)]
    pub is_unchanged: bool,
    pub against: Option<PathBuf>,
    pub against_slack: Option<Time>,
    /// The answers in those results, and whether their BSN was simulated.
    #[serde(skip)]
    pub earlier: Option<(Arc<Trace>, bool)>,
    pub finding: Option<Concern>,
    pub faults: Vec<Scheduled>,
    pub checks: checks::Settings,
    pub min_pass_rate: f64,
    pub patient: patient::Settings,
    pub suite: suite::Settings,
    pub vitals: Vitals,
    pub other_vitals: Vitals,
    pub profiles: Profiles,
    pub body: Body,
    pub export: records::Mapping,
    pub bsn: sa_bsn::Settings,
    pub test: judge::Settings,
    pub oracles: Oracles,
    pub rules: Vec<Rule>,
    #[serde(rename = "loop")]
    pub mape: LoopSettings,
    pub link: Link,
}

impl Session {
    pub const FORMAT: u32 = 1;

    pub fn attach(&self) -> Attach {
        self.attach.unwrap_or(if self.target.is_simulated() && self.spec.is_sa_bsn() {
            Attach::Patient
        } else {
            Attach::Sensors
        })
    }

    pub fn field_rules(&self) -> records::Rules<'_> {
        records::Rules {
            vitals: &self.vitals,
            other_vitals: &self.other_vitals,
            profiles: &self.profiles,
            body: self.body,
            export: &self.export,
            timed: false,
        }
    }

    pub fn profile_every(&self) -> Time {
        self.profile_every.unwrap_or(self.duration / self.profile.len().max(1) as u64)
    }

    /// The simulated BSN that meets the spec.
    pub fn correct_target(&self) -> Target {
        if self.spec.is_sa_bsn() { Target::Sim(Variant::Fixed) } else { Target::Reference }
    }

    /// Whether the seed decides all that the BSN does, its noise and its timing too.
    pub fn has_luck(&self) -> bool {
        matches!(self.target, Target::Sim(_)) && self.attach() != Attach::Listen
    }

    /// Whether another seed makes it behave like another BSN, by its noise and its own loop.
    pub fn is_erratic(&self) -> bool {
        self.has_luck() && self.attach() == Attach::Patient
    }

    pub fn beds(&self) -> usize {
        self.link.namespace.len().max(1)
    }

    pub fn probe(&self) -> Probe<'_> {
        let settings = &self.patient.probe;
        let lag = if self.attach() == Attach::Patient { settings.sensor_lag } else { Time::ZERO };
        Probe::new(&self.vitals, settings.hold.max(lag))
    }

    /// Whether the tester can cause a fault from where it is attached.
    pub fn can_inject(&self, scheduled: &Scheduled) -> bool {
        let is_plain = |fault| !self.spec.is_sa_bsn() && !Distortion::knows(fault);
        match self.attach() {
            _ if is_plain(scheduled.fault) => false,
            _ if self.target.is_simulated() => true,
            Attach::Sensors => {
                scheduled.component(&self.vitals).is_ok_and(|it| !scheduled.fault.is_in_hub(it))
            }
            Attach::Patient => self.target == Target::Ros1 && scheduled.fault == Fault::CallFails,
            Attach::Listen => false,
        }
    }

    /// Those that can apply: the loop's where it is watched, and those of an oracle or an earlier session with one.
    pub fn catalogue(&self) -> impl Iterator<Item = Check> {
        Check::VARIANTS.iter().copied().filter(|it| match it {
            _ if it.is_of_versions() => self.against.is_some(),
            _ if it.is_learned() => self.oracle.is_some(),
            _ if it.is_of_loop() => self.mape.watch.is_some(),
            _ => self.spec.is_sa_bsn() && !it.is_of_any_spec(),
        })
    }

    pub fn is_checking(&self, check: Check) -> bool {
        self.finding.as_ref().map_or(self.checks.is_on(check), |only| only.is_check(check))
    }

    pub fn measured(&self) -> learned::Subject<'_> {
        learned::Subject { spec: &self.spec, vitals: &self.vitals, profiles: &self.profiles }
    }

    pub fn blueprint(&self) -> Blueprint<'_> {
        let seed = self.seed.named("bsn");
        Blueprint {
            settings: &self.bsn,
            vitals: &self.vitals,
            profiles: &self.profiles,
            seed,
            insight: self.mape.watch,
        }
    }

    pub fn profile_index(&self, name: &str) -> Result<usize> {
        text::position(&self.profiles, name).with_context(|| {
            format!(
                "unknown profile `{name}`; the profiles are {}",
                text::list(self.profiles.keys())
            )
        })
    }
}
