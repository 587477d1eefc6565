//! Adaptations in the words of a session.

use crate::{
    core::{Change, Profiles, SensorSet, Trigger},
    spec::{Spec, sa_bsn::Vitals},
    text,
};

impl Trigger {
    pub fn describe(self, vitals: &Vitals, profiles: &Profiles) -> String {
        match self {
            Self::Start => "the session started".into(),
            Self::Timer(rule) => format!("the time of rule {} came", rule + 1),
            Self::Condition(rule) => format!("the condition of rule {} came to hold", rule + 1),
            Self::SensorOn(sensor) => format!("{} came on", vitals.keys()[sensor]),
            Self::SensorOff(sensor) => format!("{} switched off", vitals.keys()[sensor]),
            Self::SensorSilent(sensor) => format!("{} fell silent", vitals.keys()[sensor]),
            Self::Profile(profile) => format!("the profile became {}", profiles.keys()[profile]),
            Self::HighRisk { now, .. } => format!("sensors at high risk: {now}"),
        }
    }
}

impl Change {
    pub fn describe(self, spec: &Spec) -> String {
        let keys = spec.vitals.keys();
        let names = |sensors: SensorSet| text::list(sensors.iter().map(|sensor| &keys[sensor]));
        match self {
            Self::Exclude(sensors) => format!("exclude {}", names(sensors)),
            Self::Include(sensors) => format!("include {}", names(sensors)),
            Self::Unknown(policy) => format!("on an unknown label: {policy}"),
            Self::Oracle(oracle) => format!("use the {oracle} oracle"),
            Self::Weight(weight) => format!("set the weight to {weight}"),
            Self::Parameter(at, value) => format!("set {} to {value}", spec.parameters.keys()[at]),
            Self::Periodic(true) => "resume periodic testing".into(),
            Self::Periodic(false) => "pause periodic testing".into(),
            Self::Always(true) => "test every outcome".into(),
            Self::Always(false) => "test as planned".into(),
            Self::Steered(true) => "steer the patient to new changes of state".into(),
            Self::Steered(false) => "let the patient go".into(),
            Self::OnDemand(true) => "start testing".into(),
            Self::OnDemand(false) => "stop testing".into(),
        }
    }
}
