//! What happened in one short stretch of a session.

use serde::{Deserialize, Serialize};
use strum::VariantArray;

use crate::core::{Object, SensorSet};

/// Where [`Bin::counts`] has the cases in a test window, those on demand, those that failed, and the
/// first of the adaptations.
pub const PERIODIC: u8 = 0;
pub const ON_DEMAND: u8 = 1;
pub const FAILED: u8 = 2;
pub const ADAPTED: u8 = 3;

/// One thing to draw. Sensors and outputs are numbered through all the beds.
#[derive(Clone, Copy)]
pub enum Mark {
    Sent {
        sensor: u16,
        value: f32,
    },
    /// What a hub says that it has of a sensor, where no reading is seen.
    Fused {
        sensor: u16,
        value: f32,
    },
    True {
        sensor: u16,
        value: f32,
    },
    Switch {
        sensor: u16,
        on: bool,
    },
    /// The SA-BSN's answer, and then what its case expects.
    Level(u8),
    Expected(u8),
    Given {
        output: u16,
        code: f32,
    },
    Required {
        output: u16,
        code: f32,
    },
    Count(u8),
}

/// The names are short because a page holds thousands of bins.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Bin {
    /// For each sensor, the values and the number of its readings.
    #[serde(rename = "v")]
    pub readings: Vec<(Extent, u64)>,
    /// For each sensor, the patient's values. Stored only where they are not the ones sent.
    #[serde(rename = "t", default, skip_serializing_if = "Vec::is_empty")]
    truths: Vec<Extent>,
    /// For each output of a spec: its answers, their number, and the nearest right ones.
    #[serde(rename = "x", default, skip_serializing_if = "Vec::is_empty")]
    pub outputs: Vec<(Extent, u64, Extent)>,
    /// The sensors that were off at some time.
    #[serde(rename = "o")]
    off: SensorSet,
    /// The levels of the SA-BSN's cases.
    #[serde(rename = "e")]
    expected: Extent,
    /// Of all its outcomes.
    #[serde(rename = "a")]
    pub actual: Extent,
    /// The number of outcomes, and the sum of their levels.
    #[serde(rename = "s")]
    pub outcomes: [u64; 2],
    #[serde(rename = "n")]
    counts: [u64; ADAPTED as usize + Object::VARIANTS.len()],
}

/// The latest of everything, or NaN. It stands in a bin that has nothing newer.
#[derive(Clone)]
pub struct Latest {
    /// Sent and true.
    sensors: Vec<[f32; 2]>,
    /// Given and required.
    outputs: Vec<[f32; 2]>,
    level: [f32; 2],
    off: SensorSet,
}

/// The least and the greatest of some numbers. Stored rounded, or as null.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(from = "Option<[f32; 2]>", into = "Option<[f32; 2]>")]
pub struct Extent(f32, f32);

impl Latest {
    pub fn new(sensors: usize, outputs: usize) -> Self {
        let (none, off) = ([f32::NAN; 2], SensorSet::EMPTY);
        Self { sensors: vec![none; sensors], outputs: vec![none; outputs], level: none, off }
    }
}

impl Bin {
    pub fn after(latest: &Latest) -> Self {
        Self {
            readings: vec![Default::default(); latest.sensors.len()],
            truths: vec![Extent::default(); latest.sensors.len()],
            outputs: vec![Default::default(); latest.outputs.len()],
            off: latest.off,
            ..Self::default()
        }
    }

    #[inline(always)]
    pub fn add(&mut self, mark: Mark, latest: &mut Latest) {
        match mark {
            Mark::Sent { sensor, value } | Mark::Fused { sensor, value } => {
                let (values, count) = &mut self.readings[usize::from(sensor)];
                values.add(value, &mut latest.sensors[usize::from(sensor)][0]);
                *count += u64::from(matches!(mark, Mark::Sent { .. }));
            }
            Mark::True { sensor, value } => {
                let sensor = usize::from(sensor);
                self.truths[sensor].add(value, &mut latest.sensors[sensor][1]);
            }
            Mark::Switch { sensor, on } => {
                let sensor = SensorSet::only(sensor.into());
                latest.off = if on { latest.off - sensor } else { latest.off | sensor };
                self.off = self.off | latest.off;
            }
            Mark::Level(level) => {
                self.actual.add(level.into(), &mut latest.level[0]);
                self.outcomes = [self.outcomes[0] + 1, self.outcomes[1] + u64::from(level)];
                latest.level[1] = f32::NAN;
            }
            Mark::Expected(level) => self.expected.add(level.into(), &mut latest.level[1]),
            Mark::Given { output, code } => {
                let (codes, count, _) = &mut self.outputs[usize::from(output)];
                codes.add(code, &mut latest.outputs[usize::from(output)][0]);
                *count += 1;
            }
            Mark::Required { output, code } => {
                let output = usize::from(output);
                self.outputs[output].2.add(code, &mut latest.outputs[output][1]);
            }
            Mark::Count(kind) => self.counts[usize::from(kind)] += 1,
        }
    }

    /// Lets each value of which it had no news stand.
    pub fn hold(&mut self, latest: &Latest) {
        let sensors = self.readings.iter_mut().zip(&mut self.truths).zip(&latest.sensors);
        let sensors = sensors.map(|(((sent, _), truth), latest)| ([sent, truth], latest));
        let outputs = self.outputs.iter_mut().zip(&latest.outputs);
        let outputs = outputs.map(|((given, _, required), latest)| ([given, required], latest));
        let level = ([&mut self.actual, &mut self.expected], &latest.level);
        for (extents, latest) in sensors.chain(outputs).chain([level]) {
            for (extent, &value) in extents.into_iter().zip(latest) {
                if *extent == Extent::default() {
                    *extent = extent.joined(Extent(value, value));
                }
            }
        }
    }

    /// Drops the true values that tell nothing new.
    pub fn trim(&mut self) {
        for (truth, (sent, _)) in self.truths.iter_mut().zip(&self.readings) {
            if truth.ends() == sent.ends() {
                *truth = Extent::default();
            }
        }
        while self.truths.pop_if(|it| it.ends().is_none()).is_some() {}
    }

    /// Of a sensor or, with none, of the hub.
    pub fn messages(&self, sensor: Option<usize>) -> u64 {
        let of_hub = || self.outcomes[0] + self.outputs.iter().map(|it| it.1).sum::<u64>();
        sensor.map_or_else(of_hub, |sensor| self.readings[sensor].1)
    }

    pub fn joined(&self, other: &Self) -> Self {
        let readings = self.readings.iter().zip(&other.readings);
        let outputs = self.outputs.iter().zip(&other.outputs);
        Self {
            readings: readings.map(|(a, b)| (a.0.joined(b.0), a.1 + b.1)).collect(),
            truths: self.truths.iter().zip(&other.truths).map(|(a, b)| a.joined(*b)).collect(),
            outputs: outputs.map(|(a, b)| (a.0.joined(b.0), a.1 + b.1, a.2.joined(b.2))).collect(),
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
    fn add(&mut self, value: f32, latest: &mut f32) {
        (*self, *latest) = (self.joined(Self(value, value)), value);
    }

    /// It passes over NaN.
    #[inline]
    pub fn joined(self, other: Self) -> Self {
        Self(
            if other.0 < self.0 { other.0 } else { self.0 },
            if other.1 > self.1 { other.1 } else { self.1 },
        )
    }

    /// To two decimals, and small numbers to four.
    pub fn ends(self) -> Option<[f32; 2]> {
        let round = |end: f32| {
            let scale = if end.abs() < 10.0 { 1e4 } else { 1e2 };
            (end * scale).round() / scale
        };
        Some([self.0, self.1].map(round)).filter(|ends| ends.iter().all(|it| it.is_finite()))
    }
}

impl Default for Extent {
    fn default() -> Self {
        Self(f32::INFINITY, f32::NEG_INFINITY)
    }
}

impl From<Extent> for Option<[f32; 2]> {
    fn from(extent: Extent) -> Self {
        extent.ends()
    }
}

impl From<Option<[f32; 2]>> for Extent {
    fn from(ends: Option<[f32; 2]>) -> Self {
        ends.map_or_else(Self::default, |[least, greatest]| Self(least, greatest))
    }
}
