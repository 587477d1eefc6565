//! A suite as CSV. docs/suites.md describes the columns.

use std::{fs::File, path::Path};

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use serde_json::Value;
use strum::VariantArray;

use super::{MAX_ROWS, Place, Row, Spot, Suite};
use crate::{
    core::{Fault, Time},
    spec::{Sensor, Spec},
    text::{self, Sheet},
};

pub const PLACE: &str = "place";
pub const FAULT: &str = "fault";
pub const NO_FAULT: &str = "none";
const NOTE: &str = "note";
const EXPECTED: &str = "expected";
const SILENT: &str = "silent";

#[derive(Clone, Copy, PartialEq)]
enum Column {
    Patient,
    Value(usize),
    Place(usize),
    Fault(usize),
    Hold,
    Expected(usize),
    Unknown,
}

impl Column {
    fn all(spec: &Spec) -> Vec<Self> {
        let each = [Self::Value, Self::Place, Self::Fault].into_iter();
        let each = each.flat_map(|column| (0..spec.vitals.len()).map(column));
        each.chain([Self::Hold, Self::Patient])
            .chain((0..spec.outputs.len()).map(Self::Expected))
            .collect()
    }

    fn name(self, spec: &Spec) -> String {
        match self {
            Self::Patient => "patient".into(),
            Self::Value(vital) => spec.vitals.keys()[vital].clone(),
            Self::Place(vital) => format!("{} {PLACE}", spec.vitals.keys()[vital]),
            Self::Fault(vital) => format!("{} {FAULT}", spec.vitals.keys()[vital]),
            Self::Hold => "hold".into(),
            Self::Expected(output) => format!("{EXPECTED} {}", spec.outputs.keys()[output]),
            Self::Unknown => String::new(),
        }
    }

    fn write(self, row: &Row, spec: &Spec) -> String {
        match self {
            Self::Patient => row.patient.iter().join(""),
            Self::Value(vital) => match row.cells[vital].value {
                Spot::Zone(zone, _) => spec.vitals[vital].zones[zone].name.clone(),
                Spot::Silent => SILENT.into(),
                Spot::Nan => "nan".into(),
                Spot::Exactly(value) => value.to_string(),
            },
            Self::Place(vital) => match row.cells[vital].value {
                Spot::Zone(_, place) => place.to_string(),
                _ => Place::Middle.to_string(),
            },
            Self::Fault(vital) => {
                row.cells[vital].fault.map_or(NO_FAULT.into(), |it| it.to_string())
            }
            Self::Hold => row.hold.iter().join(""),
            Self::Expected(_) | Self::Unknown => String::new(),
        }
    }

    fn read(self, cell: &str, row: &mut Row, spec: &Spec) -> Result<()> {
        match self {
            Self::Patient => {}
            Self::Expected(output) => {
                spec.outputs[output].parse(cell)?;
                row.expected.push((output, cell.into()));
            }
            // A cell that fits another column shows a slip in the name of this one.
            Self::Unknown => {
                let others = (0..spec.vitals.len()).map(Self::Value);
                let others = others.chain((0..spec.outputs.len()).map(Self::Expected));
                let mut others = others.chain([Self::Place(0), Self::Fault(0), Self::Hold]);
                ensure!(
                    text::same(cell, NO_FAULT)
                        || others.all(|it| it.read(cell, row, spec).is_err()),
                    "unknown column; there are {}, each also with `{PLACE}` or `{FAULT}`, `hold`, and the outputs \
 {}. A column whose name begins with `{NOTE}` is skipped",
                    text::list(spec.vitals.keys()),
                    text::list(spec.outputs.keys())
                );
            }
            Self::Value(vital) => row.cells[vital].value = spot(cell, &spec.vitals[vital])?,
            Self::Place(vital) => {
                let found = Place::VARIANTS.iter().find(|it| text::same(&it.to_string(), cell));
                let found = found.with_context(|| format!("`{cell}` is not middle, min or max"))?;
                if let Spot::Zone(_, place) = &mut row.cells[vital].value {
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
    pub fn to_csv(&self, spec: &Spec) -> Result<String> {
        let healthy = Row::normal(spec);
        let mut columns = Column::all(spec);
        columns.retain(|&column| match column {
            Column::Value(vital) => spec.vitals[vital].enabled,
            _ => self.0.iter().any(|row| column.write(row, spec) != column.write(&healthy, spec)),
        });
        let mut table = csv::Writer::from_writer(Vec::new());
        table.write_record(columns.iter().map(|it| text::as_text(&it.name(spec)).into_owned()))?;
        for row in &self.0 {
            table.write_record(columns.iter().map(|column| column.write(row, spec)))?;
        }
        Ok(String::from_utf8(table.into_inner()?)?)
    }
}

pub fn read(path: &Path, spec: &Spec) -> Result<Suite> {
    let known = Column::all(spec);
    let named = |name: &str| known.iter().copied().find(|it| text::same(&it.name(spec), name));
    // An output's column may go by the output's name alone.
    let find = |name: &String| {
        let bare = text::key(name).strip_suffix(EXPECTED).map_or(name.clone(), Into::into);
        named(name).or_else(|| named(&format!("{EXPECTED} {bare}")))
    };
    let is_header =
        |names: &[String]| names.iter().any(|it| matches!(find(it), Some(Column::Value(_))));
    let file =
        File::open(path).context("the suite is neither `quick` nor a file that can be read")?;
    let mut sheet = Sheet::open(file, is_header)?
        .with_context(|| format!("no header names a vital: {}", text::list(spec.vitals.keys())))?;
    let mut columns = Vec::new();
    for (position, name) in sheet.header.iter().enumerate().filter(|(_, name)| !name.is_empty()) {
        ensure!(
            find(name).is_some() || !text::key(name).starts_with("expect"),
            "the column `{name}` names no output; call it `{EXPECTED}` and one of {}",
            text::list(spec.outputs.keys())
        );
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
        let row = rows.push_mut(Row::normal(spec));
        for &(position, column) in columns.iter().filter(|it| !sheet.cell(it.0).is_empty()) {
            let read = column.read(&text::decode(sheet.cell(position)), row, spec);
            read.with_context(|| format!("line {}, {}", sheet.line(), sheet.header[position]))?;
        }
    }
    ensure!(!rows.is_empty(), "it has no row");
    Ok(Suite(rows))
}

fn spot(cell: &str, sensor: &Sensor) -> Result<Spot> {
    let names = || sensor.zones.iter().map(|zone| &zone.name);
    match (
        text::number(cell),
        names().position(|it| it == cell).or(names().position(|it| text::same(it, cell))),
    ) {
        (Some(value), _) => Ok(Spot::Exactly(value)),
        (_, Some(zone)) => Ok(Spot::Zone(zone, Place::Middle)),
        _ if text::same(cell, SILENT) => Ok(Spot::Silent),
        _ if text::same(cell, "nan") => Ok(Spot::Nan),
        _ => bail!("`{cell}` is neither a number nor one of {}", text::list(names())),
    }
}

fn fault(cell: &str) -> Result<Fault> {
    text::typed(
        cell.split_once(':')
            .map_or(cell.into(), |(name, size)| Value::from_iter([(name, size.trim())])),
    )
}
