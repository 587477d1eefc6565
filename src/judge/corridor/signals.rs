//! The numbers that properties are about.

use std::ops::Range;

use super::{
    property::Signal,
    sample::{Sample, Span},
    view::{ObservedModel, ObservedPart},
};
use crate::{
    core::{Component, Observation, Profiles, Setup, Time},
    spec::sa_bsn::Labels,
};

/// What the tester's own loop should know, worked out apart from it.
pub struct Signals {
    silence: Time,
    dead_band: f64,
    heard: Vec<Time>,
    weights: Vec<f64>,
    weight: Option<f64>,
    high_risks: usize,
}

impl Signals {
    pub fn new(sensors: usize, silence: Time, dead_band: f64, profiles: &Profiles) -> Self {
        let weights = profiles.values().map(|profile| profile.weight).collect();
        let heard = vec![Time::ZERO; sensors];
        Self { silence, dead_band, heard, weights, weight: None, high_risks: 0 }
    }

    pub fn observe(&mut self, now: Time, observation: &Observation, view: &ObservedModel) {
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

    /// One for each sensor, or a single one. A part that is `in_doubt` may have any value.
    pub fn samples(
        &self,
        signal: Signal,
        (view, setup, now): (&ObservedModel, Setup, Time),
        in_doubt: impl Fn(usize) -> bool,
    ) -> Vec<Option<Sample>> {
        let (hub, complete) = (view.parts.len() - 1, view.is_complete(now, Time::ZERO));
        let is_on = |at: usize| view.parts[at].on != Some(false);
        let each = |parts: Range<usize>, value: &dyn Fn(&ObservedPart) -> Option<f64>| {
            let sample = |at| {
                let value = value(&view.parts[at]).filter(|_| is_on(at))?;
                Some(if in_doubt(at) { Span::ANY.into() } else { value.into() })
            };
            parts.map(sample).collect()
        };
        let product = |factor: &dyn Fn(&ObservedPart) -> f64| {
            let span =
                |at| if in_doubt(at) { Span::ANY_SHARE } else { factor(&view.parts[at]).into() };
            vec![complete.then(|| Sample((0..=hub).map(span).collect()))]
        };
        let count = |counts: &dyn Fn(usize) -> bool| {
            (0..hub).filter(|&at| view.parts[at].enabled && counts(at)).count() as f64
        };
        let reliability = |part: &ObservedPart| view.reliability(part, now).filter(|_| complete);
        let present = |at: usize| is_on(at) && now < self.heard[at] + self.silence;
        match signal {
            Signal::Reliability => product(&|part| view.factor(part, now)),
            Signal::AttainedReliability => product(&|it| self.attained(it, view.factor(it, now))),
            Signal::HubReliability => each(hub..hub + 1, &reliability),
            Signal::SensorReliability => each(0..hub, &reliability),
            Signal::HubRate => each(hub..hub + 1, &|part| part.rate),
            Signal::SensorRate => each(0..hub, &|part| part.rate),
            Signal::SensorBattery => each(0..hub, &|part| part.battery),
            Signal::UnwatchedVitals => {
                let least = count(&|at| !present(at) && !in_doubt(at));
                vec![Some(Span { least, most: count(&|at| !present(at) || in_doubt(at)) }.into())]
            }
            // The tester knows its own faults, so they leave nothing in doubt for it.
            Signal::MiscountedSensors => {
                vec![Some(count(&|at| present(at) == setup.excluded.contains(at)).into())]
            }
            Signal::WeightError => vec![self.weight.map(|it| (it - setup.weight).abs().into())],
            Signal::UntestedRisks => {
                vec![Some(if setup.on_demand { 0.0 } else { self.high_risks as f64 }.into())]
            }
        }
    }

    fn attained(&self, part: &ObservedPart, measured: f64) -> f64 {
        let highest = (measured / (1.0 - self.dead_band)).min(1.0);
        match part.target {
            Some(target) if (measured..=highest).contains(&target) => target,
            Some(_) => measured,
            // The tester came too late to hear the plan.
            None => highest,
        }
    }
}
