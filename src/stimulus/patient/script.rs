//! A patient whose values are written down.

use std::rc::Rc;

use anyhow::{Context, Result, ensure};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::Sign;
use crate::{core::Time, spec::sa_bsn::Vitals, text};

/// Values to hold for a while. A vital that is not named is healthy.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Row {
    pub hold: Time,
    #[serde(default)]
    pub values: IndexMap<String, f64>,
}

#[derive(Clone)]
pub struct Script {
    rows: Rc<[(Time, Vec<Sign>)]>,
    repeats: bool,
    /// How many rows have begun.
    begun: usize,
    pub due: Time,
}

impl Script {
    pub fn new(rows: &[Row], vitals: &Vitals, start: Time, repeats: bool) -> Result<Self> {
        ensure!(!rows.is_empty(), "patient.script: it needs a row");
        let rows = rows.iter().enumerate().map(|(number, row)| {
            let mut values: Vec<_> = vitals.values().map(|vital| vital.ranges.healthy()).collect();
            for (name, &value) in &row.values {
                let unknown = || format!("patient.script[{number}]: unknown vital `{name}`");
                values[text::position(vitals, name).with_context(unknown)?] = value;
            }
            ensure!(
                row.hold >= Time::from_millis(1),
                "patient.script[{number}].hold: must be at least 1ms"
            );
            let signs = vitals
                .values()
                .zip(values)
                .map(|(vital, value)| Sign::at(vital.ranges.state_of(value), value));
            Ok((row.hold, signs.collect()))
        });
        Ok(Self { rows: rows.collect::<Result<_>>()?, repeats, begun: 0, due: start })
    }

    pub fn step(&mut self) {
        self.begun += 1;
        self.due = self.row().map_or(Time::NEVER, |(hold, _)| self.due + *hold);
    }

    fn row(&self) -> Option<&(Time, Vec<Sign>)> {
        let current = self.begun.checked_sub(1)?;
        self.rows.get(if self.repeats { current % self.rows.len() } else { current })
    }

    /// None before the script and after it.
    pub(super) fn signs(&self) -> Option<&[Sign]> {
        self.row().map(|(_, signs)| &signs[..])
    }
}
