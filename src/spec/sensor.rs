//! One vital of a spec, and the edges at which its requirements change their mind.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use serde_json::Value;

use super::{
    Binding, Chart,
    document::{self, OnNan},
    expression::Names,
};
use crate::{
    core::{Range, Time},
    text,
};

/// The vitals of the built-in model, each with the value of a healthy adult at rest.
const TYPICAL: [(&str, f64); 7] = [
    ("heart-rate", 75.0),
    ("oxygen", 98.0),
    ("respiration", 16.0),
    ("temperature", 37.0),
    ("systolic", 120.0),
    ("diastolic", 75.0),
    ("glucose", 90.0),
];
/// The share by which a number may change on its way through a 32-bit field.
pub const FLOAT32: f64 = f32::EPSILON as f64;

#[derive(Clone, Debug)]
pub struct Sensor {
    pub unit: String,
    pub range: Range,
    pub step: f64,
    /// Where a suite keeps the vital while it tries another.
    pub normal: f64,
    /// The vital of the model that drives it.
    pub patient: Option<String>,
    pub every: Time,
    /// How long a reading stands.
    pub lasts: Time,
    pub nan: OnNan,
    /// An amount, and a share of the value.
    pub accuracy: [f64; 2],
    pub chart: Option<Arc<Chart>>,
    pub binding: Binding,
    pub enabled: bool,
    /// Rising.
    pub edges: Vec<Edge>,
    /// Whether the spec tells its values apart only by their side of each edge.
    pub stepwise: bool,
    pub zones: Vec<Zone>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Edge {
    /// The least value on its upper side.
    pub start: f64,
    /// It comes from rounding, so a value right on it may go either way.
    pub is_half: bool,
}

/// The values between two edges.
#[derive(Clone, Debug)]
pub struct Zone {
    pub name: String,
    /// One in its middle, the least and the greatest, as a sensor sends them.
    pub values: [f64; 3],
}

impl Sensor {
    pub(super) fn new(name: &str, entry: &Value, names: &mut Names) -> Result<Self> {
        let (written, binding): (document::Vital, _) = document::bound(name, entry)?;
        let (range, step) = (written.range, written.step.unwrap_or(1.0));
        ensure!(
            (1.0..=1e9).contains(&(range.width() / step)),
            "step: the range must have from one to a billion steps"
        );
        let every = written.every.unwrap_or(Time::from_secs(1));
        ensure!(every >= Time::from_millis(1), "every: must be at least 1ms");
        let lasts = written.lasts.unwrap_or(Time::NEVER);
        ensure!(lasts > every, "lasts: a reading must last until the next, which takes {every}");
        let chart = written.bands.map(|it| Chart::new(&it, step, range, names)).transpose();
        let like = written.patient.as_deref().unwrap_or(name);
        let typical = TYPICAL.iter().find(|it| text::same(it.0, like) && range.contains(it.1));
        let mut sensor = Self {
            unit: written.unit,
            range,
            step,
            normal: 0.0,
            patient: written.patient,
            every,
            lasts,
            nan: written.nan,
            accuracy: written
                .accuracy
                .as_deref()
                .map_or(Ok([0.0; 2]), accuracy)
                .context("accuracy")?,
            chart: chart.context("bands")?.map(Arc::new),
            binding,
            enabled: true,
            edges: Vec::new(),
            stepwise: true,
            zones: Vec::new(),
        };
        sensor.normal =
            written.normal.unwrap_or(sensor.measure(typical.map_or(range.at(0.5), |it| it.1)));
        ensure!(range.contains(sensor.normal), "normal: it lies outside the range");
        Ok(sensor)
    }

    /// What the sensor shows for a true value.
    #[inline]
    pub fn measure(&self, value: f64) -> f64 {
        tidy((value / self.step).round() * self.step).clamp(self.range.min, self.range.max)
    }

    pub(super) fn add_edge(&mut self, start: f64, is_half: bool) {
        if start.is_finite() && self.edges.iter().all(|it| it.start != start) {
            let position = self.edges.partition_point(|it| it.start < start);
            self.edges.insert(position, Edge { start, is_half });
        }
    }

    /// Makes a zone of each stretch between edges that holds a value of the sensor.
    pub(super) fn find_zones(&mut self) {
        let Range { min, max } = self.range;
        let first_from = |start: f64| {
            let near = self.measure(start);
            if near >= start { near } else { tidy(near + self.step) }
        };
        let starts = self.edges.iter().filter(|it| min < it.start && it.start <= max);
        let firsts = [min].into_iter().chain(starts.map(|it| first_from(it.start))).dedup();
        let firsts = firsts.filter(|&first| first <= max).collect_vec();
        let lasts = firsts[1..].iter().map(|next| tidy(next - self.step).max(min)).chain([max]);
        let zones = firsts.iter().zip(lasts).map(|(&first, last)| {
            let name = match (first == min, last == max) {
                (true, false) => format!("up to {last}"),
                (false, true) => format!("from {first}"),
                _ => format!("{first} to {last}"),
            };
            let has_normal = (first..=last).contains(&self.normal);
            let middle = if has_normal { self.normal } else { self.measure(first.midpoint(last)) };
            Zone { name, values: [middle, first, last] }
        });
        self.zones = zones.collect();
    }

    /// The position of the zone that holds a value, or of the one below it.
    pub fn zone_of(&self, value: f64) -> usize {
        self.zones
            .iter()
            .skip(1)
            .take_while(|it| value >= it.values[1].min(self.start_of(it)))
            .count()
    }

    /// Whether a value lies in an outermost zone that is not the normal one.
    pub fn is_extreme(&self, value: f64) -> bool {
        let zone = self.zone_of(value);
        !value.is_nan()
            && zone != self.zone_of(self.normal)
            && [0, self.zones.len() - 1].contains(&zone)
    }

    fn start_of(&self, zone: &Zone) -> f64 {
        let below = self.edges.iter().rfind(|edge| edge.start <= zone.values[1]);
        below.map_or(f64::NEG_INFINITY, |edge| edge.start)
    }

    /// The least and the greatest value that a reading can stand for. Of a stepwise vital, two
    /// readings that the spec cannot tell apart give the same.
    #[inline]
    pub fn widen(&self, value: f64) -> [f64; 2] {
        let error = self.accuracy[0] + self.accuracy[1] * value.abs();
        let (mut low, mut high) = (value - error, value + error);
        let rounding = FLOAT32 * value.abs();
        for edge in self.edges.iter().filter(|it| (it.start - value).abs() <= rounding) {
            // An edge of 36.1 is a little off in a 32-bit field, and that stands for it too.
            if edge.is_half || value != edge.start && value != edge.start.next_down() {
                (low, high) = (low.min(edge.start.next_down()), high.max(edge.start));
            }
        }
        if self.stepwise && !value.is_nan() {
            [low, high].map(|it| self.floor(it))
        } else {
            [low, high]
        }
    }

    /// One value that stands for all on the same side of every edge.
    #[inline]
    fn floor(&self, value: f64) -> f64 {
        let edge = self.edges.iter().rfind(|edge| value >= edge.start);
        edge.map_or(f64::MIN, |edge| edge.start)
    }

    /// Values from `low` to `high` that show all that the spec can make of those between.
    pub fn between(&self, [low, high]: [f64; 2]) -> impl Iterator<Item = f64> {
        let edges = self.edges.iter().map(|it| it.start).filter(move |&it| low < it && it <= high);
        let others = edges.clone().map(f64::next_down).chain([high]).filter(|_| !self.stepwise);
        [low].into_iter().chain(edges).chain(others)
    }

    /// Such as "pulse 90 bpm".
    pub fn describe(&self, name: &str, value: f64) -> String {
        match value {
            _ if value.is_nan() => format!("no {name}"),
            _ => format!("{name} {} {}", spell(value), self.unit).trim_end().into(),
        }
    }
}

/// Drops the digits that binary fractions add, as in 36.300000000000004.
#[inline]
pub fn tidy(value: f64) -> f64 {
    (value * 1e9).round() / 1e9
}

/// In no more digits than a 32-bit field carries.
pub fn spell(value: f64) -> String {
    format!("{value:.5e}").parse::<f64>().unwrap_or(value).to_string()
}

fn accuracy(written: &str) -> Result<[f64; 2]> {
    let share = written.trim().strip_suffix('%');
    let number = text::number(share.unwrap_or(written)).filter(|&it| it >= 0.0);
    let number = number.context("expected an amount such as 2, or a share such as 1.5%")?;
    Ok(if share.is_some() { [0.0, number / 100.0] } else { [number, 0.0] })
}
