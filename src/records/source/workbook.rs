//! The sheets of an Excel workbook as text, with each row on the line of its number.

use std::io::{Read, Seek};

use anyhow::{Context, Result, ensure};
use calamine::{DataRef, Reader, SheetType, Xlsx};

use super::{
    Visitor,
    tabbed::{self, Line},
};

/// Excel's own limits.
const MAX_ROWS: u32 = 1 << 20;
const MAX_COLUMNS: u32 = 1 << 14;

pub fn visit(name: &str, file: impl Read + Seek, visit: &mut dyn Visitor) -> Result<()> {
    let mut workbook = Xlsx::new(file).context("not a workbook")?;
    let sheets = workbook.sheets_metadata().iter().filter(|it| it.typ == SheetType::WorkSheet);
    let sheets: Vec<_> = sheets.map(|it| it.name.clone()).collect();
    for sheet in &sheets {
        let mut cells = workbook.worksheet_cells_reader(sheet)?;
        // A note beside the table must not make its row wider than the header.
        let last = cells.dimensions().end.1.min(1024);
        let (mut row, mut column, mut ended) = (0, 0, false);
        let mut text = tabbed::reader(|text| {
            let mut line = Line(std::mem::take(text));
            while !ended && line.0.len() < 1 << 14 {
                let Some(cell) = cells.next_cell()? else {
                    ended = true;
                    break;
                };
                let to = cell.get_position();
                let is_valid = to >= (row, column) && to.0 < MAX_ROWS && to.1 < MAX_COLUMNS;
                ensure!(is_valid, "its cells are out of order");
                if to.0 > row {
                    line.0.extend((column..last).map(|_| b'\t').chain((row..to.0).map(|_| b'\n')));
                    column = 0;
                }
                line.0.extend((column..to.1).map(|_| b'\t'));
                (row, column) = to;
                write(cell.get_value(), &mut line);
            }
            *text = line.0;
            Ok(())
        });
        let name = if sheets.len() > 1 { &format!("{name}: {sheet}") } else { name };
        visit(name, &mut text).with_context(|| format!("the sheet {sheet}"))?;
    }
    Ok(())
}

fn write(cell: &DataRef, line: &mut Line) {
    match cell {
        DataRef::Empty => {}
        DataRef::Int(it) => line.value(it),
        DataRef::Float(it) => line.value(it),
        DataRef::Bool(it) => line.value(it),
        DataRef::Error(it) => line.value(it),
        DataRef::SharedString(it) => line.text(it.as_bytes()),
        DataRef::String(it) | DataRef::DateTimeIso(it) | DataRef::DurationIso(it) => {
            line.text(it.as_bytes())
        }
        // Below the year 1901, it is a time of day or a span of time.
        DataRef::DateTime(it) if it.is_duration() || it.as_f64() < 366.0 => {
            line.clock((it.as_f64() * 86_400_000.0).round() as i64)
        }
        DataRef::DateTime(it) => {
            let (year, month, day, hours, minutes, seconds, millis) = it.to_ymd_hms_milli();
            line.value(format_args!("{year:04}-{month:02}-{day:02} "));
            let seconds = (i64::from(hours) * 60 + i64::from(minutes)) * 60 + i64::from(seconds);
            line.clock(seconds * 1000 + i64::from(millis));
        }
    }
}
