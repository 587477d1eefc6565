//! A session in a bounded number of equal bins, for the report to draw.

use serde::{Serialize, Serializer};

use crate::{
    domain::{Change, Component, Level, Observation, SensorSet, Time, Trigger},
    judge::Case,
};

const FINEST: Time = Time::from_millis(125);
/// Bins times sensors, which keeps the page under 2 MB however long the session is.
const MAX_CELLS: usize = 50_000;
const MAX_BINS: usize = 8192;

#[derive(Serialize)]
pub struct Timeline {
    #[serde(serialize_with = "seconds")]
    width: Time,
    bins: Vec<Bin>,
    #[serde(skip)]
    open: Bin,
    #[serde(skip)]
    open_until: Time,
    #[serde(skip)]
    off: SensorSet,
    #[serde(skip)]
    heard: bool,
}

/// The names are short because the page holds thousands of bins.
#[derive(Clone, Default, Serialize)]
struct Bin {
    /// The readings of each sensor.
    #[serde(rename = "v")]
    values: Vec<Extent>,
    /// The sensors that were off at some time.
    #[serde(rename = "o")]
    off: SensorSet,
    /// Of the cases.
    #[serde(rename = "e")]
    expected: Extent,
    /// Of all outcomes.
    #[serde(rename = "a")]
    actual: Extent,
    /// Cases in a window, cases on demand, failed cases, and adaptations of each object.
    #[serde(rename = "n")]
    counts: [u64; 3 + Change::OBJECTS.len()],
}

#[derive(Clone, Copy)]
struct Extent(f32, f32);

impl Timeline {
    pub fn new(sensors: usize) -> Self {
        let open = Bin { values: vec![Extent::default(); sensors], ..Bin::default() };
        Self {
            width: FINEST,
            bins: Vec::new(),
            open,
            open_until: FINEST,
            off: SensorSet::EMPTY,
            heard: false,
        }
    }

    #[inline(always)]
    pub fn observe(&mut self, now: Time, observation: &Observation) {
        while now >= self.open_until {
            self.close_bin();
        }
        match *observation {
            Observation::Reading { sensor, input } => {
                self.open.values[sensor].add(input.value);
                self.heard = true;
            }
            Observation::Switch { component: Component::Sensor(sensor), on, .. } => {
                self.switch(sensor, on);
            }
            Observation::Adaptation(ref adaptation) => {
                self.open.counts[3 + adaptation.change.object()] += 1;
                match adaptation.trigger {
                    Trigger::SensorSilent(sensor) => self.switch(sensor, false),
                    Trigger::SensorOn(sensor) => self.switch(sensor, true),
                    _ => {}
                }
            }
            Observation::Outcome(ref outcome) => {
                self.open.actual.add(Level::number(outcome.level).into());
                if !self.heard {
                    self.open
                        .values
                        .iter_mut()
                        .zip(&outcome.fused)
                        .filter(|(_, it)| it.risk > 0.0)
                        .for_each(|(values, it)| values.add(it.value));
                }
            }
            _ => {}
        }
    }

    fn switch(&mut self, sensor: usize, on: bool) {
        let sensor = SensorSet::only(sensor);
        self.off = if on { self.off - sensor } else { self.off | sensor };
        self.open.off = self.open.off | self.off;
    }

    #[inline]
    pub fn add_case(&mut self, case: &Case) {
        self.open.expected.add((case.situation.expected as u8).into());
        self.open.counts[usize::from(!case.periodic)] += 1;
        self.open.counts[2] += u64::from(!case.situation.passed);
    }

    /// Closes the bins up to the end of the session.
    pub fn finish(&mut self, end: Time) {
        while self.open_until - self.width < end {
            self.close_bin();
        }
    }

    #[cold]
    fn close_bin(&mut self) {
        let sensors = self.open.values.len();
        let next =
            Bin { values: vec![Extent::default(); sensors], off: self.off, ..Bin::default() };
        self.bins.push(std::mem::replace(&mut self.open, next));
        if self.bins.len() >= MAX_BINS.min(MAX_CELLS / sensors) && self.bins.len().is_multiple_of(2)
        {
            self.bins = self
                .bins
                .as_chunks()
                .0
                .iter()
                .map(|[first, second]| first.joined(second))
                .collect();
            self.width = self.width * 2;
        }
        self.open_until = self.width * (self.bins.len() as u64 + 1);
    }
}

impl Bin {
    fn joined(&self, other: &Self) -> Self {
        Self {
            values: self
                .values
                .iter()
                .zip(&other.values)
                .map(|(ours, theirs)| ours.joined(*theirs))
                .collect(),
            off: self.off | other.off,
            expected: self.expected.joined(other.expected),
            actual: self.actual.joined(other.actual),
            counts: std::array::from_fn(|kind| self.counts[kind] + other.counts[kind]),
        }
    }
}

impl Extent {
    #[inline]
    fn add(&mut self, value: f64) {
        *self = self.joined(Self(value as f32, value as f32));
    }

    #[inline]
    fn joined(self, other: Self) -> Self {
        Self(
            if other.0 < self.0 { other.0 } else { self.0 },
            if other.1 > self.1 { other.1 } else { self.1 },
        )
    }
}

impl Default for Extent {
    fn default() -> Self {
        Self(f32::INFINITY, f32::NEG_INFINITY)
    }
}

/// `[least, greatest]` to two decimals, or null.
impl Serialize for Extent {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (self.0 <= self.1)
            .then(|| [self.0, self.1].map(|end| (end * 100.0).round() / 100.0))
            .serialize(serializer)
    }
}

fn seconds<S: Serializer>(time: &Time, serializer: S) -> Result<S::Ok, S::Error> {
    time.secs().serialize(serializer)
}
