use super::Row;
use crate::core::{Fault, Scheduled, Time};

/// A script as it is put together, with the faults that go with its rows.
#[derive(Clone, Default)]
pub struct Itinerary {
    pub rows: Vec<Row>,
    pub faults: Vec<Scheduled>,
    pub end: Time,
}

impl Itinerary {
    pub fn add<'a>(&mut self, hold: Time, values: impl IntoIterator<Item = (&'a String, f64)>) {
        let values = values.into_iter().map(|(name, it)| (name.clone(), it)).collect();
        self.push(Row { hold, values, ..Row::default() });
    }

    pub fn push(&mut self, row: Row) {
        self.end = self.end + row.hold;
        self.rows.push(row);
    }

    /// Breaks a sensor, or with none the hub, some time into the row that is added next.
    pub fn fail(&mut self, fault: Fault, sensor: Option<&String>, after: Time, length: Time) {
        let from = self.end + after;
        let until = Some(from + length);
        self.faults.push(Scheduled { fault, sensor: sensor.cloned(), from, until });
    }
}
