//! A suite as CSV. docs/suites.md describes the columns.

use std::{fs::File, path::Path};

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use serde_json::Value;
use strum::VariantArray;

use super::{MAX_ROWS, Place, Row, Spot, Suite};
use crate::{
    core::{Fault, Time},
    spec::sa_bsn::{Vital, Vitals},
    text::{self, Sheet},
};

pub const PLACE: &str = "place";
pub const FAULT: &str = "fault";
pub const NO_FAULT: &str = "none";
const NOTE: &str = "note";

#[derive(Clone, Copy, PartialEq)]
enum Column {
    Patient,
    Value(usize),
    Place(usize),
    Fault(usize),
    Hold,
    Unknown,
}

impl Column {
    fn all(vitals: &Vitals) -> Vec<Self> {
        let each = [Self::Value, Self::Place, Self::Fault].into_iter();
        let each = each.flat_map(|column| (0..vitals.len()).map(column));
        each.chain([Self::Hold, Self::Patient]).collect()
    }

    fn name(self, vitals: &Vitals) -> String {
        match self {
            Self::Patient => "patient".into(),
            Self::Value(vital) => vitals.keys()[vital].clone(),
            Self::Place(vital) => format!("{} {PLACE}", vitals.keys()[vital]),
            Self::Fault(vital) => format!("{} {FAULT}", vitals.keys()[vital]),
            Self::Hold => "hold".into(),
            Self::Unknown => String::new(),
        }
    }

    fn write(self, row: &Row) -> String {
        match self {
            Self::Patient => row.patient.iter().join(""),
            Self::Value(vital) => match row.cells[vital].value {
                Spot::State(state, _) => state.to_string(),
                Spot::Exactly(value) => value.to_string(),
            },
            Self::Place(vital) => match row.cells[vital].value {
                Spot::State(_, place) => place.to_string(),
                Spot::Exactly(_) => Place::Middle.to_string(),
            },
            Self::Fault(vital) => {
                row.cells[vital].fault.map_or(NO_FAULT.into(), |it| it.to_string())
            }
            Self::Hold => row.hold.iter().join(""),
            Self::Unknown => String::new(),
        }
    }

    fn read(self, cell: &str, row: &mut Row, vitals: &Vitals) -> Result<()> {
        match self {
            Self::Patient => {}
            // A cell that fits another column shows a slip in the name of this one.
            Self::Unknown => {
                let others = (0..vitals.len()).map(Self::Value);
                let mut others = others.chain([Self::Place(0), Self::Fault(0), Self::Hold]);
                ensure!(
                    text::same(cell, NO_FAULT)
                        || others.all(|it| it.read(cell, row, vitals).is_err()),
                    "unknown column; there are {}, each also with `{PLACE}` or `{FAULT}`, and \
                     `hold`. A column whose name begins with `{NOTE}` is skipped",
                    text::list(vitals.keys())
                );
            }
            Self::Value(vital) => row.cells[vital].value = spot(cell, &vitals[vital])?,
            Self::Place(vital) => {
                let found = Place::VARIANTS.iter().find(|it| text::same(&it.to_string(), cell));
                let found = found.with_context(|| format!("`{cell}` is not middle, min or max"))?;
                if let Spot::State(_, place) = &mut row.cells[vital].value {
                    *place = *found;
                }
            }
            Self::Fault(_) if text::same(cell, NO_FAULT) => {}
            Self::Fault(vital) => row.cells[vital].fault = Some(fault(cell)?),
            Self::Hold => {
                let hold: Time = cell.parse().map_err(anyhow::Error::msg)?;
                ensure!(hold >= Time::from_millis(1), "must be at least 1ms");
                row.hold = Some(hold);
            }
        }
        Ok(())
    }
}

impl Suite {
    /// With a column for each enabled vital, and the others only where they say something.
    pub fn to_csv(&self, vitals: &Vitals) -> Result<String> {
        let healthy = Row::healthy(vitals);
        let mut columns = Column::all(vitals);
        columns.retain(|&column| match column {
            Column::Value(vital) => vitals[vital].enabled,
            _ => self.0.iter().any(|row| column.write(row) != column.write(&healthy)),
        });
        let mut table = csv::Writer::from_writer(Vec::new());
        table
            .write_record(columns.iter().map(|it| text::as_text(&it.name(vitals)).into_owned()))?;
        for row in &self.0 {
            table.write_record(columns.iter().map(|column| column.write(row)))?;
        }
        Ok(String::from_utf8(table.into_inner()?)?)
    }
}

pub fn read(path: &Path, vitals: &Vitals) -> Result<Suite> {
    let known = Column::all(vitals);
    let find = |name: &String| known.iter().copied().find(|it| text::same(&it.name(vitals), name));
    let is_header =
        |names: &[String]| names.iter().any(|it| matches!(find(it), Some(Column::Value(_))));
    let file =
        File::open(path).context("the suite is neither `quick` nor a file that can be read")?;
    let mut sheet = Sheet::open(file, is_header)?
        .with_context(|| format!("no header names a vital: {}", text::list(vitals.keys())))?;
    let mut columns = Vec::new();
    for (position, name) in sheet.header.iter().enumerate().filter(|(_, name)| !name.is_empty()) {
        let unknown = (!text::key(name).starts_with(NOTE)).then_some(Column::Unknown);
        let Some(column) = find(name).or(unknown) else { continue };
        ensure!(
            column == Column::Unknown || columns.iter().all(|&(_, it)| it != column),
            "two columns are called `{name}`"
        );
        columns.push((position, column));
    }
    // A place needs its state.
    columns.sort_by_key(|&(_, column)| !matches!(column, Column::Value(_)));

    let mut rows = Vec::new();
    while sheet.advance()? {
        ensure!(
            rows.len() < MAX_ROWS,
            "more than the limit of {} rows",
            text::count(MAX_ROWS as u64)
        );
        let row = rows.push_mut(Row::healthy(vitals));
        for &(position, column) in columns.iter().filter(|it| !sheet.cell(it.0).is_empty()) {
            let read = column.read(&text::decode(sheet.cell(position)), row, vitals);
            read.with_context(|| format!("line {}, {}", sheet.line(), sheet.header[position]))?;
        }
    }
    ensure!(!rows.is_empty(), "it has no row");
    Ok(Suite(rows))
}

fn spot(cell: &str, vital: &Vital) -> Result<Spot> {
    let state = vital.ranges.states().find(|&state| text::same(state.into(), cell));
    match (state, text::number(cell)) {
        (Some(state), _) => Ok(Spot::State(state, Place::Middle)),
        (_, Some(value)) => Ok(Spot::Exactly(value)),
        _ => bail!("`{cell}` is neither a number nor one of {}", text::list(vital.ranges.states())),
    }
}

fn fault(cell: &str) -> Result<Fault> {
    text::typed(
        cell.split_once(':')
            .map_or(cell.into(), |(name, size)| Value::from_iter([(name, size.trim())])),
    )
}
