//! Suites: rows of states to hold one after another, made by rule or by search.

pub mod covering;
mod factors;
mod file;
pub mod quick;
pub mod rules;

use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use strum::{Display, VariantArray};

pub use self::factors::{Factors, Variety};
use crate::{
    config::{Attach, Session},
    core::{Fault, Time},
    spec::sa_bsn::{Ranges, State, Vitals},
    stimulus::patient::{Itinerary, Kind, NEAR},
};

pub const MAX_ROWS: usize = 100_000;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Suite(pub Vec<Row>);

#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    /// For each vital of the session.
    pub cells: Vec<Cell>,
    pub hold: Option<Time>,
    /// A number that the rows of one patient share.
    pub patient: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cell {
    pub value: Spot,
    pub fault: Option<Fault>,
}

/// Where a row puts a vital.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Spot {
    State(State, Place),
    Exactly(f64),
}

#[derive(Clone, Copy, Debug, PartialEq, Display, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Place {
    Middle,
    Min,
    Max,
}

impl Row {
    pub fn healthy(vitals: &Vitals) -> Self {
        let cell = Cell { value: Spot::State(State::Low, Place::Middle), fault: None };
        Self { cells: vec![cell; vitals.len()], hold: None, patient: None }
    }
}

impl Spot {
    fn value(self, ranges: &Ranges) -> f64 {
        // Just inside, since an edge belongs to only one of the two states that meet there.
        let near = NEAR * ranges.iter().map(|(_, range)| range.width()).fold(f64::MAX, f64::min);
        match self {
            Self::Exactly(value) => value,
            Self::State(state, place) => match (ranges.get(state), place) {
                (Some(range), Place::Min) => range.min + near,
                (Some(range), Place::Max) => range.max - near,
                _ => ranges.middle(state),
            },
        }
    }
}

impl Suite {
    /// Adds its rows. `hold` is for those that do not say.
    pub fn add_to(&self, tour: &mut Itinerary, vitals: &Vitals, hold: Time) {
        for row in &self.0 {
            let cells = || vitals.iter().zip(&row.cells).filter(|((_, vital), _)| vital.enabled);
            let hold = row.hold.unwrap_or(hold);
            for ((name, _), cell) in cells() {
                cell.fault.inspect(|&fault| tour.fail(fault, Some(name), Time::ZERO, hold));
            }
            tour.add(hold, cells().map(|((name, it), cell)| (name, cell.value.value(&it.ranges))));
        }
    }

    pub fn itinerary(&self, session: &Session) -> Itinerary {
        let mut tour = Itinerary::default();
        self.add_to(&mut tour, &session.vitals, session.suite.hold);
        tour
    }
}

/// The built-in suite of that name, or else the file.
pub fn named(name: &str, session: &Session) -> Result<Itinerary> {
    if name.eq_ignore_ascii_case("quick") {
        return quick::itinerary(session);
    }
    let suite = file::read(Path::new(name), &session.vitals).with_context(|| name.to_owned())?;
    Ok(suite.itinerary(session))
}

/// The settings that make a session play an itinerary, and test all of it.
pub fn layer(tour: &Itinerary, session: &Session) -> Result<Value> {
    ensure!(session.attach() != Attach::Listen, "a tester that only listens cannot play a suite");
    Ok(json!({
        "duration": tour.end,
        "patient": { "kind": Kind::Script, "script": tour.rows, "probe": { "from": null } },
        "faults": session.faults.iter().chain(&tour.faults).collect::<Vec<_>>(),
        "test": { "pause": 0 },
    }))
}

/// A session that plays an itinerary. Far quicker than [`layer`], but with no document.
pub fn playing(tour: Itinerary, base: &Session) -> Session {
    let mut session = base.clone();
    (session.duration, session.profile_every, session.test.pause) = (tour.end, None, Time::ZERO);
    (session.patient.kind, session.patient.probe.from) = (Kind::Script, None);
    session.patient.script = tour.rows;
    session.faults.extend(tour.faults);
    session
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
