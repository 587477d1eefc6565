use std::{collections::BTreeMap, path::PathBuf, rc::Rc};

use anyhow::{Context, Result, bail, ensure};
use indexmap::IndexMap;
use serde::Deserialize;
use strum::VariantArray;

use super::{Attach, Link, LoopSettings, Target};
use crate::{
    adapt::{Action, Adapter, Rule},
    bsn::{self, Blueprint, Parts, Variant, fusion},
    domain::{Fault, Profiles, Schedule, Scheduled, Seed, Time, Vitals},
    field::{self, Body, Model, Records},
    judge::{
        self, Judge, Oracles,
        checks::{self, Check, Inspector},
        corridor::Warden,
        learned,
    },
    patient::{self, Episode, Kind, Origin, Patient, Probe, Script, Steering},
    text,
};

/// Everything that decides a session. config/defaults.yaml explains each setting.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Session {
    pub format: u32,
    pub name: String,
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
    pub accept: BTreeMap<Check, Vec<String>>,
    pub finding: Option<Check>,
    pub faults: Vec<Scheduled>,
    pub checks: checks::Settings,
    pub min_pass_rate: f64,
    pub patient: patient::Settings,
    pub suite: SuiteSettings,
    pub vitals: Vitals,
    pub profiles: Profiles,
    pub body: Body,
    pub export: field::Mapping,
    pub bsn: bsn::Settings,
    pub test: judge::Settings,
    pub oracles: Oracles,
    pub rules: Vec<Rule>,
    #[serde(rename = "loop")]
    pub mape: LoopSettings,
    pub link: Link,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SuiteSettings {
    pub hold: Time,
    pub faults: Vec<Fault>,
    pub forbid: Vec<IndexMap<String, String>>,
}

impl Session {
    pub const FORMAT: u32 = 1;

    pub fn attach(&self) -> Attach {
        self.attach.unwrap_or(if self.target.is_simulated() {
            Attach::Patient
        } else {
            Attach::Sensors
        })
    }

    pub fn load_model(&self) -> Result<Model> {
        Model::load(self.model.as_deref())
    }

    pub fn field_rules(&self) -> field::Rules<'_> {
        field::Rules {
            vitals: &self.vitals,
            profiles: &self.profiles,
            body: self.body,
            export: &self.export,
            timed: false,
        }
    }

    pub fn profile_every(&self) -> Time {
        self.profile_every.unwrap_or(self.duration / self.profile.len().max(1) as u64)
    }

    pub fn probe(&self) -> Probe<'_> {
        let settings = &self.patient.probe;
        let lag = if self.attach() == Attach::Patient { settings.sensor_lag } else { Time::ZERO };
        Probe::new(&self.vitals, settings.hold.max(lag))
    }

    /// With the scripts and the faults that go with it.
    pub fn patient(&self, model: &Model) -> Result<Patient> {
        let (mut scripts, mut faults) = (Vec::new(), self.faults.clone());
        if self.attach() != Attach::Listen {
            if self.patient.kind == Kind::Script {
                scripts.push(Script::new(&self.patient.script, &self.vitals, Time::ZERO, true)?);
            }
            if let Some(start) = self.patient.probe.from {
                let probe = self.probe().whole(start);
                scripts.push(Script::new(&probe.rows, &self.vitals, start, false)?);
                faults.extend(probe.faults);
            }
        }
        let faults =
            Schedule::new(faults.iter().filter(|fault| self.can_inject(fault)), &self.vitals)?;
        let mut actions = self.rules.iter().flat_map(|rule| &rule.r#do);
        let steers = !self.baseline && actions.any(|it| matches!(it, Action::Steer));
        let steering = steers.then(|| Steering::new(&self.vitals, self.suite.hold));
        Ok(self.natural_patient(model)?.with(scripts, faults, steering))
    }

    /// Whether the tester can cause a fault from where it is attached.
    pub fn can_inject(&self, scheduled: &Scheduled) -> bool {
        match self.attach() {
            _ if self.target.is_simulated() => true,
            Attach::Sensors => {
                scheduled.component(&self.vitals).is_ok_and(|it| !scheduled.fault.is_in_hub(it))
            }
            Attach::Patient => self.target == Target::Ros1 && scheduled.fault == Fault::CallFails,
            Attach::Listen => false,
        }
    }

    /// Those that can apply: the loop's where it is watched, and a learned oracle's with one.
    pub fn catalogue(&self) -> impl Iterator<Item = Check> {
        Check::VARIANTS.iter().copied().filter(|it| {
            (!it.is_of_loop() || self.mape.watch.is_some())
                && (!it.is_learned() || self.oracle.is_some())
        })
    }

    pub fn is_checking(&self, check: Check) -> bool {
        self.finding.map_or(self.checks.is_on(check), |only| only == check)
    }

    fn natural_patient(&self, model: &Model) -> Result<Patient> {
        let share = self.profile_every();
        let episodes = self.profile.iter().zip(0..).map(|(name, earlier)| {
            let index = self.profile_index(name)?;
            Ok(Episode { start: share * earlier, index, name, profile: &self.profiles[index] })
        });
        let episodes = episodes.collect::<Result<Vec<_>>>()?;
        let patient =
            |origin| Patient::new(origin, &self.vitals, &episodes, self.seed.named("patient"));
        let patient::Settings { kind, records, hour, .. } = &self.patient;
        if self.attach() == Attach::Listen || *kind == Kind::Script {
            return patient(Origin::Elsewhere);
        }
        if *kind == Kind::Replay {
            ensure!(!records.is_empty(), "a replayed patient needs --records");
            let stays = field::stays(&Records::find(records)?, self.field_rules())?;
            let stays: Vec<_> = stays.into_iter().map(Rc::new).collect();
            return patient(Origin::Stays(&stays, *hour));
        }
        patient(Origin::Model(model, *kind)).with_context(|| match &self.model {
            Some(path) => path.display().to_string(),
            None => "the built-in model does not fit; make one with `adapta learn`".into(),
        })
    }

    pub fn bsn(&self, parts: Parts) -> Result<bsn::Bsn> {
        if let Parts::Whole(variant) | Parts::Hub(variant) | Parts::SensorsAndHub(variant) = parts
            && variant != Variant::Fixed
            && let Some(name) =
                self.vitals.keys().find(|name| !fusion::SLOTS.contains(&name.as_str()))
        {
            bail!("vitals.{name}: the SA-BSN has no such sensor; sim:fixed takes any");
        }
        bsn::Bsn::new(self.blueprint(), parts)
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

    pub fn adapter(&self) -> Adapter {
        let rules = if self.baseline { &[][..] } else { &self.rules };
        Adapter::new(rules, self.test.setup(), self.test.silence, &self.vitals, &self.profiles)
    }

    pub fn judge(&self, settle: Time) -> Judge {
        let own_sensors = self.attach() == Attach::Sensors;
        let inspector = (self.checks.any_of_stages() || self.finding.is_some()).then(|| {
            Inspector::new(self.checks.tolerances, self.test.silence, &self.vitals, own_sensors)
        });
        let mut judge = Judge::new(&self.test, &self.oracles, &self.vitals, settle, inspector);
        judge.is_ensemble = self.finding == Some(Check::Ensemble);
        judge.warden = self.mape.watch.map(|_| {
            let (rules, rates) = (
                (self.mape.corridor, &self.mape.properties),
                [self.bsn.sensor_rate, self.bsn.hub_rate],
            );
            Box::new(Warden::new(rules, rates, self.test.silence, &self.vitals, &self.profiles))
        });
        judge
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
