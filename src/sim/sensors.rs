//! The tester's own sensors for a spec.

use std::sync::Arc;

use super::Distortion;
use crate::{
    core::{Component, Input, Observation, Observer, Seed, Time},
    spec::Spec,
    stimulus::patient::Patient,
};

pub struct Sensors {
    spec: Arc<Spec>,
    messages: Vec<Message>,
    distortions: Vec<Distortion>,
    values: Vec<Option<f64>>,
}

/// Vitals that are sent together.
struct Message {
    vitals: Vec<usize>,
    every: Time,
    due: Time,
}

impl Sensors {
    pub fn new(spec: &Arc<Spec>, seed: Seed) -> Self {
        let lasts = (0..spec.vitals.len()).filter(|&vital| spec.ends_message(vital));
        let messages = lasts.zip(0..).map(|(last, number)| {
            let vitals: Vec<_> = (0..=last).filter(|&it| spec.share_message(it, last)).collect();
            let every = vitals.iter().map(|&it| spec.vitals[it].every).min().unwrap_or_default();
            // Out of step with each other and with a hub's timer, or a wrong time-out could hide.
            let tenths = [1, 9, 5, 3, 7][number % 5];
            Message { vitals, every, due: every.min(Time::from_secs(1)) / 10 * tenths }
        });
        let distortions = spec.vitals.keys().map(|name| Distortion::new(seed.named(name)));
        Self {
            spec: spec.clone(),
            messages: messages.collect(),
            distortions: distortions.collect(),
            values: Vec::new(),
        }
    }

    #[inline]
    pub fn due(&self) -> Time {
        self.messages.iter().map(|it| it.due).fold(Time::NEVER, Time::min)
    }

    pub fn follow(&mut self, observation: &Observation) {
        if let Observation::Fault { component: Component::Sensor(vital), fault, active } =
            *observation
        {
            self.distortions[vital].faults.set(fault, active);
        }
    }

    /// Sends what is due. In a message that others fill, a silent vital is NaN.
    #[inline]
    pub fn send(&mut self, now: Time, patient: &Patient, observer: &mut impl Observer) {
        for message in self.messages.iter_mut().filter(|it| it.due == now) {
            message.due = now + message.every;
            self.values.clear();
            self.values.extend(message.vitals.iter().map(|&vital| {
                let value = patient.measured(now, vital, &self.spec.vitals[vital])?;
                self.distortions[vital].pass(now, value, message.every)
            }));
            if self.values.iter().all(Option::is_none) {
                observer.observe(now, &Observation::Tick);
                continue;
            }
            for (&sensor, value) in message.vitals.iter().zip(&self.values) {
                let input = Input::of(value.unwrap_or(f64::NAN));
                observer.observe(now, &Observation::Reading { sensor, input });
            }
        }
    }
}
