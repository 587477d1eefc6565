//! A session in a bounded number of equal bins, for the report to draw and for comparisons.

use std::ops::Range;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use strum::VariantArray;

use crate::{
    core::{Component, Object, Observation, SensorSet, Time, Trigger},
    judge::Case,
    spec::sa_bsn::Level,
    text,
};

const FINEST_SECONDS: f64 = 0.125;
const MAX_BINS: usize = 4096;
/// Bins times sensors, which keeps the page under 2 MB however many sensors there are.
const MAX_CELLS: usize = 50_000;

#[derive(Default, Serialize, Deserialize)]
pub struct Timeline {
    format: u32,
    pub vitals: Vec<String>,
    /// For each sensor, how long it was known to be off or silent.
    pub seconds_off: Vec<f64>,
    /// Of a bin, in seconds.
    pub width: f64,
    bins: Vec<Bin>,
    #[serde(skip)]
    open: Bin,
    #[serde(skip)]
    open_until: Time,
    #[serde(skip)]
    off_since: Vec<Option<Time>>,
    #[serde(skip)]
    heard: bool,
}

/// The names are short because a page holds thousands of bins.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Bin {
    /// For each sensor, the values and the number of its readings.
    #[serde(rename = "v")]
    readings: Vec<(Extent, u64)>,
    /// The sensors that were off at some time.
    #[serde(rename = "o")]
    off: SensorSet,
    /// Of the cases.
    #[serde(rename = "e")]
    expected: Extent,
    /// Of all outcomes.
    #[serde(rename = "a")]
    actual: Extent,
    /// The number of outcomes, and the sum of their levels.
    #[serde(rename = "s")]
    outcomes: [u64; 2],
    /// Cases in a window, cases on demand, failed cases, and adaptations of each object.
    #[serde(rename = "n")]
    counts: [u64; 3 + Object::VARIANTS.len()],
}

/// The least and the greatest of some numbers. Stored to two decimals, or as null.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(from = "Option<[f32; 2]>", into = "Option<[f32; 2]>")]
struct Extent(f32, f32);

impl Timeline {
    pub const FILE: &str = "timeline.json";
    const FORMAT: u32 = 1;

    pub fn new(vitals: Vec<String>) -> Self {
        Self {
            format: Self::FORMAT,
            seconds_off: vec![0.0; vitals.len()],
            width: FINEST_SECONDS,
            open: Bin { readings: vec![Default::default(); vitals.len()], ..Bin::default() },
            open_until: Time::from_secs_f64(FINEST_SECONDS),
            off_since: vec![None; vitals.len()],
            vitals,
            ..Self::default()
        }
    }

    #[inline(always)]
    pub fn observe(&mut self, now: Time, observation: &Observation) {
        while now >= self.open_until && self.open_until < Time::NEVER {
            self.close_bin();
        }
        match *observation {
            Observation::Reading { sensor, input } => {
                let (values, count) = &mut self.open.readings[sensor];
                values.add(input.value);
                (*count, self.heard) = (*count + 1, true);
            }
            Observation::Switch { component: Component::Sensor(sensor), on, .. } => {
                self.switch(now, sensor, on)
            }
            Observation::Adaptation(ref adaptation) => {
                self.open.counts[3 + adaptation.change.object() as usize] += 1;
                match adaptation.trigger {
                    Trigger::SensorSilent(sensor) => self.switch(now, sensor, false),
                    Trigger::SensorOn(sensor) => self.switch(now, sensor, true),
                    _ => {}
                }
            }
            Observation::Outcome(ref outcome) => {
                let level = Level::number(outcome.level);
                self.open.actual.add(level.into());
                self.open.outcomes =
                    [self.open.outcomes[0] + 1, self.open.outcomes[1] + u64::from(level)];
                // A hub's log has values and no readings.
                if !self.heard {
                    let inputs = self.open.readings.iter_mut().zip(&outcome.fused);
                    inputs
                        .filter(|(_, it)| it.risk > 0.0)
                        .for_each(|((values, _), it)| values.add(it.value));
                }
            }
            _ => {}
        }
    }

    fn switch(&mut self, now: Time, sensor: usize, on: bool) {
        self.seconds_off[sensor] +=
            self.off_since[sensor].map_or(0.0, |since| (now - since).secs());
        self.off_since[sensor] = (!on).then_some(now);
        self.open.off = self.open.off | self.off();
    }

    fn off(&self) -> SensorSet {
        self.off_since.iter().map(Option::is_some).collect()
    }

    #[inline]
    pub fn add_case(&mut self, case: &Case) {
        self.open.expected.add((case.situation.expected as u8).into());
        self.count_case(case.periodic, case.situation.passed);
    }

    #[inline]
    pub fn count_case(&mut self, periodic: bool, passed: bool) {
        self.open.counts[usize::from(!periodic)] += 1;
        self.open.counts[2] += u64::from(!passed);
    }

    /// Closes the bins up to the end of the session.
    pub fn finish(&mut self, end: Time) {
        while self.open_until < end {
            self.close_bin();
        }
        self.close_bin();
        (0..self.vitals.len()).for_each(|sensor| self.switch(end, sensor, true));
    }

    #[cold]
    fn close_bin(&mut self) {
        let sensors = self.vitals.len();
        let next =
            Bin { readings: vec![Default::default(); sensors], off: self.off(), ..Bin::default() };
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
            self.width *= 2.0;
        }
        self.open_until = Time::from_secs_f64(self.width) * (self.bins.len() as u64 + 1);
    }
}

/// Questions to a finished timeline. A `sensor` of none means the hub, and spans are in seconds.
impl Timeline {
    /// Fails unless a stored timeline can answer them.
    pub fn check(&self) -> Result<()> {
        text::check_format(self.format, Self::FORMAT)?;
        let mut lengths =
            self.bins.iter().map(|bin| bin.readings.len()).chain([self.seconds_off.len()]);
        ensure!(
            self.width >= FINEST_SECONDS && lengths.all(|it| it == self.vitals.len()),
            "it is damaged"
        );
        Ok(())
    }

    pub fn mean_level(&self, span: Range<f64>) -> Option<f64> {
        let [outcomes, levels] = [0, 1].map(|part| {
            self.within(&span).iter().map(|bin| bin.outcomes[part] as f64).sum::<f64>()
        });
        (outcomes > 0.0).then(|| levels / outcomes)
    }

    /// Messages a second.
    pub fn rate(&self, sensor: Option<usize>, span: Range<f64>) -> Option<f64> {
        let bins = self.within(&span);
        let messages: f64 = bins.iter().map(|bin| bin.messages(sensor) as f64).sum();
        (!bins.is_empty()).then(|| messages / (bins.len() as f64 * self.width))
    }

    /// To the width of a bin. None for one that never sent.
    pub fn longest_silence(&self, sensor: Option<usize>, until: f64) -> Option<f64> {
        let bins = self.within(&(0.0..until));
        let longest = bins.split(|bin| bin.messages(sensor) > 0).map(<[Bin]>::len).max()?;
        (longest < bins.len()).then_some(longest as f64 * self.width)
    }

    fn within(&self, span: &Range<f64>) -> &[Bin] {
        let [first, end] = [span.start, span.end]
            .map(|time| ((time / self.width).round() as usize).min(self.bins.len()));
        &self.bins[first..end]
    }
}

impl Bin {
    fn messages(&self, sensor: Option<usize>) -> u64 {
        sensor.map_or(self.outcomes[0], |sensor| self.readings[sensor].1)
    }

    fn joined(&self, other: &Self) -> Self {
        let readings = self.readings.iter().zip(&other.readings);
        Self {
            readings: readings
                .map(|(ours, theirs)| (ours.0.joined(theirs.0), ours.1 + theirs.1))
                .collect(),
            off: self.off | other.off,
            expected: self.expected.joined(other.expected),
            actual: self.actual.joined(other.actual),
            outcomes: std::array::from_fn(|part| self.outcomes[part] + other.outcomes[part]),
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

impl From<Extent> for Option<[f32; 2]> {
    fn from(Extent(least, greatest): Extent) -> Self {
        Some([least, greatest].map(|end| (end * 100.0).round() / 100.0))
            .filter(|ends| ends.iter().all(|it| it.is_finite()))
    }
}

impl From<Option<[f32; 2]>> for Extent {
    fn from(ends: Option<[f32; 2]>) -> Self {
        ends.map_or_else(Self::default, |[least, greatest]| Self(least, greatest))
    }
}
