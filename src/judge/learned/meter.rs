//! Cuts a session into windows, each with its inputs and what the BSN made of them.

use std::{collections::VecDeque, sync::Arc};

use serde::{Deserialize, Serialize};

use super::{
    format_1::OfRisks,
    inputs::{Features, Inputs, OfBands, OfEachBand},
    measure::{Aspect, Measure},
    rest::Rest,
};
use crate::{
    core::{Component, Input, InputSource, Observation, Outcome, Profiles, Time},
    spec::{
        Spec,
        sa_bsn::{Level, Vitals},
    },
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

/// Whose windows are measured.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub spec: &'a Arc<Spec>,
    pub vitals: &'a Vitals,
    pub profiles: &'a Profiles,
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
    sums: Vec<(f64, f64)>,
    spec: Arc<Spec>,
    /// The standing answer of each output of a spec, as a number.
    answers: Vec<f64>,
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
    /// `format` is that of the oracle that the windows are for.
    pub fn new(subject: Subject, format: u32, length: Time, origin: Time) -> Self {
        let Subject { spec, vitals, profiles } = subject;
        let features: Box<dyn Features> = match format {
            1 => Box::new(OfRisks::new(vitals)),
            _ if spec.is_sa_bsn() => Box::new(OfBands::default()),
            _ => Box::new(OfEachBand::default()),
        };
        Self {
            windows: VecDeque::new(),
            inputs: Inputs::new(spec, vitals, profiles, features),
            sensors: vitals.values().map(|_| Channel::default()).collect(),
            length,
            origin,
            next_sample: origin + SAMPLE / 2,
            end: origin + length,
            latest: None,
            sums: vec![(0.0, 0.0); Measure::all(spec).len()],
            spec: spec.clone(),
            answers: vec![f64::NAN; spec.outputs.len()],
            hub: Rest::default(),
            hub_is_off: false,
            faults: 0,
        }
    }

    fn add(&mut self, aspect: Aspect, value: f64, weight: f64) {
        self.add_to(aspect as usize, value, weight);
    }

    fn add_to(&mut self, column: usize, value: f64, weight: f64) {
        let (sum, weights) = &mut self.sums[column];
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
        self.inputs.sample(self.next_sample, self.next_sample - self.origin);
        self.next_sample = self.next_sample + SAMPLE;
        if !self.spec.is_sa_bsn() {
            for (output, answer) in self.answers.clone().into_iter().enumerate() {
                if answer.is_finite() {
                    self.add_to(2 * output, answer, 1.0);
                }
                self.add_to(2 * output + 1, 0.0, SAMPLE.secs());
            }
            return;
        }
        self.add(Aspect::Downtime, f64::from(self.hub_is_off), 1.0);
        if let Some((status, level)) = self.latest {
            if status.is_finite() {
                self.add(Aspect::Status, status, 1.0);
            }
            self.add(Aspect::Level, Level::number(level).into(), 1.0);
            let late = self.inputs.is_high() && level < Some(Level::Critical);
            self.add(Aspect::AlarmDelay, f64::from(late) * self.length.secs(), 1.0);
        }
    }

    fn close(&mut self) {
        if self.spec.is_sa_bsn() {
            self.close_sa_bsn();
        }
        let mean = |sums: &mut (f64, f64)| match std::mem::take(sums) {
            (sum, weights) if weights > 0.0 => sum / weights,
            _ => f64::NAN,
        };
        let measured = self.sums.iter_mut().map(mean).collect();
        self.windows.push_back(Window { inputs: self.inputs.take(), measured });
        self.end = self.end + self.length;
    }

    fn close_sa_bsn(&mut self) {
        self.add(Aspect::Messages, 0.0, self.length.secs());
        self.hub.rate.inspect(|&rate| self.add(Aspect::HubPace, rate, 1.0));
        for sensor in 0..self.sensors.len() {
            self.sensors[sensor].rest.rate.inspect(|&rate| self.add(Aspect::SensorPace, rate, 1.0));
        }
        // A hub that has said that it is off owes no answers.
        if self.sums[Aspect::Downtime as usize].0 > 0.0 {
            for aspect in [Aspect::Status, Aspect::Level, Aspect::AlarmDelay, Aspect::Latency] {
                self.sums[aspect as usize] = (0.0, 0.0);
            }
        }
    }

    #[inline]
    pub fn observe(&mut self, now: Time, observation: &Observation) {
        self.advance(now);
        self.inputs.observe(now, observation);
        match *observation {
            Observation::Output { output, ref answer } => {
                let own = &self.spec.outputs[output];
                let position =
                    own.name(own.code(answer)).and_then(|it| own.values.get_index_of(it));
                self.answers[output] = position.map_or(own.code(answer), |it| it as f64);
                self.add_to(2 * output + 1, 1.0, 0.0);
            }
            _ if !self.spec.is_sa_bsn() => {}
            Observation::Truth { .. } => self.add(Aspect::Reliability, 0.0, 1.0),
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
                self.add(Aspect::Messages, 1.0, 0.0);
                self.add(Aspect::Reliability, 1.0, 0.0);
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
                used.filter(|&it| it > 0.0).inspect(|&used| self.add(Aspect::Battery, used, 1.0));
            }
            Observation::Outcome(ref outcome) => self.conclude(now, outcome),
            _ => {}
        }
    }

    fn conclude(&mut self, now: Time, outcome: &Outcome) {
        self.latest = Some((outcome.status, outcome.level));
        self.add(Aspect::Messages, 1.0, 0.0);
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
        self.add(Aspect::Latency, waited.secs(), count as f64);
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
