//! The numbers that properties are about.

use super::{
    property::Signal,
    view::{Seen, View},
};
use crate::{
    core::{Component, Observation, Profiles, Setup, Time},
    spec::sa_bsn::Labels,
};

/// What the tester's own loop should know, worked out apart from it.
pub struct Signals {
    silence: Time,
    heard: Vec<Time>,
    weights: Vec<f64>,
    weight: Option<f64>,
    high_risks: usize,
}

impl Signals {
    pub fn new(sensors: usize, silence: Time, profiles: &Profiles) -> Self {
        let weights = profiles.values().map(|profile| profile.weight).collect();
        Self { silence, heard: vec![Time::ZERO; sensors], weights, weight: None, high_risks: 0 }
    }

    pub fn observe(&mut self, now: Time, observation: &Observation, view: &View) {
        match *observation {
            Observation::Reading { sensor, .. }
            | Observation::Switch { component: Component::Sensor(sensor), .. } => {
                self.heard[sensor] = now
            }
            Observation::Profile(profile) => self.weight = Some(self.weights[profile]),
            Observation::Outcome(ref outcome) => {
                self.high_risks = Labels::of(&outcome.fused)
                    .high
                    .iter()
                    .filter(|&it| view.parts[it].enabled)
                    .count()
            }
            _ => {}
        }
    }

    /// One for each sensor, or a single one.
    pub fn values(&self, signal: Signal, view: &View, setup: Setup, now: Time) -> Vec<Option<f64>> {
        let (hub, sensors) = view.parts.split_last().expect("a view has a hub");
        let is_on = |part: &&Seen| part.on != Some(false);
        let of = |parts: &[Seen], value: &dyn Fn(&Seen) -> Option<f64>| {
            parts.iter().map(|part| Some(part).filter(is_on).and_then(value)).collect()
        };
        let (hub, complete) = (std::slice::from_ref(hub), view.is_complete(now, Time::ZERO));
        let reliability = |part: &Seen| view.reliability(part, now).filter(|_| complete);
        let present = |at: usize| is_on(&&sensors[at]) && now < self.heard[at] + self.silence;
        let count = |counts: &dyn Fn(usize) -> bool| {
            vec![Some(
                (0..sensors.len()).filter(|&at| sensors[at].enabled && counts(at)).count() as f64
            )]
        };
        match signal {
            Signal::Reliability => vec![complete.then(|| view.system_reliability(now))],
            Signal::HubReliability => of(hub, &reliability),
            Signal::SensorReliability => of(sensors, &reliability),
            Signal::HubRate => of(hub, &|part| part.rate),
            Signal::SensorRate => of(sensors, &|part| part.rate),
            Signal::SensorBattery => of(sensors, &|part| part.battery),
            Signal::UnwatchedVitals => count(&|at| !present(at)),
            Signal::MiscountedSensors => count(&|at| present(at) == setup.excluded.contains(at)),
            Signal::WeightError => vec![self.weight.map(|it| (it - setup.weight).abs())],
            Signal::UntestedRisks => {
                vec![Some(if setup.on_demand { 0.0 } else { self.high_risks as f64 })]
            }
        }
    }
}
