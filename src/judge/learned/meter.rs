//! Cuts a session into windows, each with its inputs and what the BSN made of them.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::{
    inputs::Inputs,
    measure::{MEASURES, Measure, Measures},
    rest::Rest,
};
use crate::{
    core::{Component, Input, InputSource, Observation, Outcome, Profiles, Time},
    spec::sa_bsn::{Level, Vitals},
};

/// Levels are sampled in time, so that a faster hub does not weigh more.
const SAMPLE: Time = Time::from_millis(500);
const LONGEST_GAP: Time = Time::from_secs(3600);
/// A noisy sensor is sped up after its first cycles, so its pace has to be taken from few. A hub's
/// is taken from many, so that a hiccup of the machine is none.
const SENSOR_BLOCK: Time = Time::from_millis(500);
const HUB_BLOCK: Time = Time::from_secs(10);
/// Of each sensor's readings that no outcome has shown yet.
const MOST_WAITING: usize = 4096;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Window {
    #[serde(with = "compact")]
    pub inputs: Vec<f64>,
    #[serde(with = "compact")]
    pub measured: Vec<f64>,
}

pub struct Meter {
    /// Those that have ended.
    pub windows: VecDeque<Window>,
    inputs: Inputs,
    sensors: Vec<Channel>,
    length: Time,
    origin: Time,
    next_sample: Time,
    end: Time,
    latest: Option<(f64, Option<Level>)>,
    /// For each measure, a sum and what to divide it by.
    sums: [(f64, f64); MEASURES],
    hub: Rest,
    hub_is_off: bool,
    /// How many of the tester's own are active.
    faults: i32,
}

#[derive(Default)]
struct Channel {
    rest: Rest,
    battery: Option<f64>,
    shown: Input,
    waiting: VecDeque<(Time, Input)>,
}

impl Meter {
    pub fn new(vitals: &Vitals, profiles: &Profiles, length: Time, origin: Time) -> Self {
        Self {
            windows: VecDeque::new(),
            inputs: Inputs::new(vitals, profiles),
            sensors: vitals.values().map(|_| Channel::default()).collect(),
            length,
            origin,
            next_sample: origin + SAMPLE / 2,
            end: origin + length,
            latest: None,
            sums: Default::default(),
            hub: Rest::default(),
            hub_is_off: false,
            faults: 0,
        }
    }

    fn add(&mut self, measure: Measure, value: f64, weight: f64) {
        let (sum, weights) = &mut self.sums[measure as usize];
        (*sum, *weights) = (*sum + value, *weights + weight);
    }

    /// Ends the windows that are over by now.
    #[inline]
    pub fn advance(&mut self, now: Time) {
        // A recording's clock may jump, and no window is made of the gap.
        let gap = (now - self.end - LONGEST_GAP).nanos();
        if gap > 0 {
            let skipped = self.length * gap.div_ceil(self.length.nanos());
            (self.next_sample, self.end) = (self.next_sample + skipped, self.end + skipped);
        }
        while self.next_sample.min(self.end) <= now {
            if self.end <= self.next_sample { self.close() } else { self.sample() }
        }
    }

    fn sample(&mut self) {
        self.inputs.sample(self.next_sample - self.origin);
        self.next_sample = self.next_sample + SAMPLE;
        self.add(Measure::Downtime, f64::from(self.hub_is_off), 1.0);
        if let Some((status, level)) = self.latest {
            if status.is_finite() {
                self.add(Measure::Status, status, 1.0);
            }
            self.add(Measure::Level, Level::number(level).into(), 1.0);
            let late = self.inputs.is_high() && level < Some(Level::Critical);
            self.add(Measure::AlarmDelay, f64::from(late) * self.length.secs(), 1.0);
        }
    }

    fn close(&mut self) {
        self.add(Measure::Messages, 0.0, self.length.secs());
        self.hub.rate.inspect(|&rate| self.add(Measure::HubPace, rate, 1.0));
        for sensor in 0..self.sensors.len() {
            self.sensors[sensor]
                .rest
                .rate
                .inspect(|&rate| self.add(Measure::SensorPace, rate, 1.0));
        }
        let mean =
            |(sum, weights): (f64, f64)| if weights > 0.0 { sum / weights } else { f64::NAN };
        let mut measured: Measures = std::mem::take(&mut self.sums).map(mean);
        // A hub that has said that it is off owes no answers.
        if measured[Measure::Downtime as usize] > 0.0 {
            for measure in [Measure::Status, Measure::Level, Measure::AlarmDelay, Measure::Latency]
            {
                measured[measure as usize] = f64::NAN;
            }
        }
        self.windows.push_back(Window { inputs: self.inputs.take(), measured: measured.into() });
        self.end = self.end + self.length;
    }

    #[inline]
    pub fn observe(&mut self, now: Time, observation: &Observation) {
        self.advance(now);
        self.inputs.observe(observation);
        match *observation {
            Observation::Truth { .. } => self.add(Measure::Reliability, 0.0, 1.0),
            Observation::Switch { component: Component::Hub, on, .. } => {
                self.hub_is_off = !on;
                self.hub.interrupt();
                self.sensors.iter_mut().for_each(|it| it.waiting.clear());
            }
            Observation::Switch { component: Component::Sensor(sensor), .. } => {
                self.sensors[sensor].rest.interrupt()
            }
            Observation::Fault { active, .. } => {
                self.faults += if active { 1 } else { -1 };
                self.sensors
                    .iter_mut()
                    .map(|it| &mut it.rest)
                    .chain([&mut self.hub])
                    .for_each(Rest::interrupt);
            }
            Observation::Reading { sensor, input } => {
                self.add(Measure::Messages, 1.0, 0.0);
                self.add(Measure::Reliability, 1.0, 0.0);
                let channel = &mut self.sensors[sensor];
                if self.faults == 0 {
                    channel.rest.hear(now, SENSOR_BLOCK);
                }
                if channel.waiting.len() < MOST_WAITING {
                    channel.waiting.push_back((now, input));
                }
                // A rise is a recharge.
                let used =
                    channel.battery.replace(input.battery).map(|before| before - input.battery);
                used.filter(|&it| it > 0.0).inspect(|&used| self.add(Measure::Battery, used, 1.0));
            }
            Observation::Outcome(ref outcome) => self.conclude(now, outcome),
            _ => {}
        }
    }

    fn conclude(&mut self, now: Time, outcome: &Outcome) {
        self.latest = Some((outcome.status, outcome.level));
        self.add(Measure::Messages, 1.0, 0.0);
        if self.faults == 0 {
            self.hub.hear(now, HUB_BLOCK);
        }
        let (mut waited, mut count) = (Time::ZERO, 0);
        for (channel, &shown) in self.sensors.iter_mut().zip(&outcome.shown) {
            let same = |a: &Input, b: &Input| {
                a.risk == b.risk && (a.battery == b.battery || b.battery.is_nan())
            };
            let covered = match outcome.source {
                InputSource::LastReadings => channel.waiting.len(),
                _ if same(&std::mem::replace(&mut channel.shown, shown), &shown)
                    && !shown.battery.is_nan() =>
                {
                    0
                }
                _ => channel
                    .waiting
                    .iter()
                    .rposition(|(_, it)| same(it, &shown))
                    .map_or(0, |at| at + 1),
            };
            waited =
                channel.waiting.drain(..covered).fold(waited, |sum, (time, _)| sum + (now - time));
            count += covered;
        }
        self.add(Measure::Latency, waited.secs(), count as f64);
    }
}

/// Stores numbers with single precision, and NaN as null.
mod compact {
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(numbers: &[f64], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(numbers.iter().map(|&it| it as f32))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<f64>, D::Error> {
        let numbers = Vec::<Option<f32>>::deserialize(deserializer)?;
        Ok(numbers.into_iter().map(|it| it.map_or(f64::NAN, f64::from)).collect())
    }
}
