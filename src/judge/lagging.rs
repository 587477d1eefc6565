//! The inputs that a hub may have used, where its outcomes do not show them or messages are unseen.

use itertools::Itertools;

use crate::{
    core::{Channel, Component, Observation, SensorSet, Setup, Time},
    spec::sa_bsn::{Label, Labels},
};

/// More than this are not tried for one outcome.
const MAX_CHOICES: usize = 4096;
const LABELS: [Option<Label>; 4] = [None, Some(Label::Low), Some(Label::Medium), Some(Label::High)];

pub struct Lagging {
    /// How long a reading may take to reach an outcome.
    lag: Time,
    /// For each sensor and label, until when the hub may hold it.
    until: Vec<[Time; LABELS.len()]>,
    /// Those that may be on or off, and may have sent anything.
    pub unseen: SensorSet,
    /// For each sensor that is seen again, until when the hub may not have heard it.
    vague_until: Vec<Time>,
}

impl Lagging {
    pub fn new(sensors: usize, lag: Time) -> Self {
        let unheard = [Time::NEVER, Time::ZERO, Time::ZERO, Time::ZERO];
        Self {
            lag,
            until: vec![unheard; sensors],
            unseen: SensorSet::EMPTY,
            vague_until: vec![Time::ZERO; sensors],
        }
    }

    #[inline]
    pub fn observe(&mut self, now: Time, observation: &Observation) {
        match *observation {
            Observation::Reading { sensor, input } => {
                let (latest, ends) = (Label::of(input.risk), now + self.lag);
                for (until, label) in self.until[sensor].iter_mut().zip(LABELS) {
                    *until = if label == latest { Time::NEVER } else { ends.min(*until) };
                }
                self.see(now, sensor);
            }
            Observation::Switch { component: Component::Sensor(sensor), .. } => {
                self.see(now, sensor);
            }
            Observation::Unseen(Channel::Vital(sensor)) => {
                self.until[sensor] = [Time::NEVER; _];
                self.unseen = self.unseen | SensorSet::only(sensor);
            }
            _ => {}
        }
    }

    #[inline]
    fn see(&mut self, now: Time, sensor: usize) {
        if self.unseen.contains(sensor) {
            self.unseen = self.unseen - SensorSet::only(sensor);
            self.vague_until[sensor] = now + self.lag;
        }
    }

    /// The test with each sensor that was unseen within the lag in it, or not.
    pub fn setups(&self, now: Time, setup: Setup) -> impl Iterator<Item = Setup> {
        let vague = self.unseen | self.vague_until.iter().map(|&until| now < until).collect();
        vague.iter().powerset().take(MAX_CHOICES).map(move |off| {
            let off = off.into_iter().fold(SensorSet::EMPTY, |all, it| all | SensorSet::only(it));
            Setup { excluded: (setup.excluded - vague) | off, ..setup }
        })
    }

    /// Each sensor has, independently, any label that it had within the lag.
    pub fn choices(&self, now: Time) -> impl Iterator<Item = Labels> {
        let held = self.until.iter().map(move |until| {
            LABELS.into_iter().zip(until).filter(move |it| now < *it.1).map(|(label, _)| label)
        });
        held.multi_cartesian_product().take(MAX_CHOICES).map(|labels| {
            let with = |label| labels.iter().map(|&it| it == Some(label)).collect();
            Labels { low: with(Label::Low), medium: with(Label::Medium), high: with(Label::High) }
        })
    }
}
