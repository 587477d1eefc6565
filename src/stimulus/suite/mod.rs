//! Suites: rows of states to hold one after another, made by rule or by search.

pub mod covering;
mod factors;
mod file;
pub mod quick;
pub mod rules;

use std::path::Path;

use anyhow::{Context, Result};
use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::Value;
use strum::{Display, VariantArray};

pub use self::factors::{Factors, Variety};
use crate::{
    core::{Fault, Time},
    spec::{Sensor, Spec},
    stimulus::patient::{self, Itinerary, Probe},
};

pub const MAX_ROWS: usize = 100_000;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    pub hold: Time,
    pub faults: Vec<Fault>,
    pub forbid: Vec<IndexMap<String, String>>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Suite(pub Vec<Row>);

#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    /// For each vital of the session.
    pub cells: Vec<Cell>,
    pub hold: Option<Time>,
    /// A number that the rows of one patient share.
    pub patient: Option<usize>,
    /// Outputs, each with the answer that it must give.
    pub expected: Vec<(usize, Value)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cell {
    pub value: Spot,
    pub fault: Option<Fault>,
}

/// Where a row puts a vital.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Spot {
    Zone(usize, Place),
    Exactly(f64),
    Silent,
    Nan,
}

#[derive(Clone, Copy, Debug, PartialEq, Display, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Place {
    Middle,
    Min,
    Max,
}

impl Row {
    pub fn normal(spec: &Spec) -> Self {
        let cell = |sensor: &Sensor| Cell {
            value: Spot::Zone(sensor.zone_of(sensor.normal), Place::Middle),
            fault: None,
        };
        Self {
            cells: spec.vitals.values().map(cell).collect(),
            hold: None,
            patient: None,
            expected: Vec::new(),
        }
    }
}

impl Suite {
    /// Adds its rows. `hold` is for those that do not say.
    pub fn add_to(&self, tour: &mut Itinerary, spec: &Spec, hold: Time) {
        for row in &self.0 {
            let expect = row
                .expected
                .iter()
                .map(|(output, it)| (spec.outputs.keys()[*output].clone(), it.clone()));
            let mut played = patient::Row {
                hold: row.hold.unwrap_or(hold),
                expect: expect.collect(),
                ..Default::default()
            };
            for ((name, sensor), cell) in
                spec.vitals.iter().zip(&row.cells).filter(|((_, it), _)| it.enabled)
            {
                cell.fault.inspect(|&fault| tour.fail(fault, Some(name), Time::ZERO, played.hold));
                match cell.value {
                    Spot::Zone(zone, place) => {
                        _ = played
                            .values
                            .insert(name.clone(), sensor.zones[zone].values[place as usize])
                    }
                    Spot::Exactly(value) => _ = played.values.insert(name.clone(), value),
                    Spot::Silent => played.silent.push(name.clone()),
                    Spot::Nan => played.nan.push(name.clone()),
                }
            }
            tour.push(played);
        }
    }

    pub fn itinerary(&self, terms: &Terms) -> Itinerary {
        let mut tour = Itinerary::default();
        self.add_to(&mut tour, terms.spec, terms.hold());
        tour
    }
}

/// All that suites are made from.
#[derive(Clone)]
pub struct Terms<'a> {
    pub spec: &'a Spec,
    pub settings: &'a Settings,
    /// The parts of the SA-BSN's tour.
    pub probe: Probe<'a>,
}

impl Terms<'_> {
    /// For a row that does not say.
    pub fn hold(&self) -> Time {
        if self.spec.is_sa_bsn() {
            self.settings.hold
        } else {
            self.settings.hold.max(self.spec.settling())
        }
    }

    /// The tour with which a scenario interrupts its patient.
    pub fn probe(&self, start: Time) -> Result<Itinerary> {
        if self.spec.is_sa_bsn() {
            return Ok(self.probe.whole(start));
        }
        quick::itinerary(self).map(|tour| Itinerary { end: start + tour.end, ..tour })
    }

    /// The built-in suite of that name, or else the file.
    pub fn named(&self, name: &str) -> Result<Itinerary> {
        if is_quick(name) {
            return quick::itinerary(self);
        }
        Ok(file::read(Path::new(name), self.spec).with_context(|| name.to_owned())?.itinerary(self))
    }
}

pub fn is_quick(name: &str) -> bool {
    name.eq_ignore_ascii_case("quick")
}

/// Picks, greedily, few of the sets that together have all that any has. Each is a list of bytes,
/// with a bit for each member.
pub fn prune(sets: &[&[u8]]) -> Vec<usize> {
    let mut have = vec![0; sets.first().map_or(0, |set| set.len())];
    let adds = |set: &[u8], have: &[u8]| {
        set.iter().zip(have).map(|(it, have)| (it & !have).count_ones()).sum::<u32>()
    };
    let mut picked = Vec::new();
    while let Some(best) = (0..sets.len()).rev().max_by_key(|&it| adds(sets[it], &have))
        && adds(sets[best], &have) > 0
    {
        have.iter_mut().zip(sets[best]).for_each(|(have, it)| *have |= it);
        picked.push(best);
    }
    picked
}
