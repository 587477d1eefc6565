//! A Parquet file as text, with its header on the first line.

use std::{fs::File, io::Read};

use anyhow::{Context, Result, ensure};
use parquet::{
    basic::{ConvertedType, LogicalType, TimeUnit},
    column::reader::{ColumnReader, ColumnReaderImpl},
    data_type::DataType,
    file::reader::{FileReader, SerializedFileReader},
    schema::types::ColumnDescriptor,
};

use super::tabbed::{self, Line};

const BATCH_ROWS: usize = 1024;

/// Adds a column's next cells to these lines.
type Column = Box<dyn FnMut(&mut [Line]) -> Result<()>>;

pub fn text(file: File) -> Result<impl Read> {
    let file = SerializedFileReader::new(file).context("not a Parquet file")?;
    let schema = file.metadata().file_metadata().schema_descr_ptr();
    // Lists have no place in a table of values.
    let flat = (0..schema.num_columns()).filter(|&at| schema.column(at).max_rep_level() == 0);
    let flat: Vec<_> = flat.collect();
    let mut header = Line::default();
    for &at in &flat {
        header.text(schema.column(at).path().string().as_bytes());
        header.0.push(b'\t');
    }
    header.0.push(b'\n');

    let (mut groups, mut columns, mut left) = (0..file.num_row_groups(), Vec::new(), 0);
    let mut lines: Vec<Line> = Vec::new();
    let rows = tabbed::reader(move |text| {
        while left == 0 {
            let Some(group) = groups.next().filter(|_| !flat.is_empty()) else { return Ok(()) };
            let group = file.get_row_group(group)?;
            left = usize::try_from(group.metadata().num_rows())?;
            let open = |&at: &usize| Ok(column(group.get_column_reader(at)?, &schema.column(at)));
            columns = flat.iter().map(open).collect::<Result<_>>()?;
        }
        lines.resize_with(left.min(BATCH_ROWS), Line::default);
        left -= lines.len();
        columns.iter_mut().try_for_each(|column| column(&mut lines))?;
        for line in &mut lines {
            text.append(&mut line.0);
            text.push(b'\n');
        }
        Ok(())
    });
    Ok(std::io::Cursor::new(header.0).chain(rows))
}

fn column(reader: ColumnReader, about: &ColumnDescriptor) -> Column {
    let (meaning, present) = (Meaning::of(about), about.max_def_level());
    match reader {
        ColumnReader::BoolColumnReader(it) => cells(it, present, |it, line| line.value(it)),
        ColumnReader::FloatColumnReader(it) => cells(it, present, |it, line| line.value(it)),
        ColumnReader::DoubleColumnReader(it) => cells(it, present, |it, line| line.value(it)),
        ColumnReader::Int32ColumnReader(it) => {
            cells(it, present, move |&it, line| meaning.integer(it.into(), line))
        }
        ColumnReader::Int64ColumnReader(it) => {
            cells(it, present, move |&it, line| meaning.integer(it, line))
        }
        ColumnReader::Int96ColumnReader(it) => {
            cells(it, present, |it, line| line.date(it.to_millis()))
        }
        ColumnReader::ByteArrayColumnReader(it) => {
            cells(it, present, move |it, line| meaning.bytes(it.data(), line))
        }
        ColumnReader::FixedLenByteArrayColumnReader(it) => {
            cells(it, present, move |it, line| match meaning {
                Meaning::Plain => {
                    it.data().iter().take(64).for_each(|it| line.value(format_args!("{it:02x}")))
                }
                _ => meaning.bytes(it.data(), line),
            })
        }
    }
}

/// `present` is the level of definition at which a cell has a value.
fn cells<T: DataType>(
    mut reader: ColumnReaderImpl<T>,
    present: i16,
    write: impl Fn(&T::T, &mut Line) + 'static,
) -> Column {
    Box::new(move |lines| {
        let (mut levels, mut values) = (Vec::new(), Vec::new());
        let (rows, ..) = reader.read_records(lines.len(), Some(&mut levels), None, &mut values)?;
        ensure!(rows == lines.len(), "a column ends early");
        let mut values = values.iter();
        for (row, line) in lines.iter_mut().enumerate() {
            if levels.get(row).is_none_or(|&level| level == present) {
                write(values.next().context("a column lacks a value")?, line);
            }
            line.0.push(b'\t');
        }
        Ok(())
    })
}

/// What a column's integers or bytes stand for.
#[derive(Clone, Copy)]
enum Meaning {
    Plain,
    /// With this many decimals.
    Decimal(i32),
    Days,
    /// With this many in a millisecond.
    Instant(i64),
    Clock(i64),
}

impl Meaning {
    fn of(column: &ColumnDescriptor) -> Self {
        let in_milli = |unit| match unit {
            TimeUnit::MILLIS => 1,
            TimeUnit::MICROS => 1000,
            TimeUnit::NANOS => 1_000_000,
        };
        match (column.logical_type_ref(), column.converted_type()) {
            (Some(LogicalType::Timestamp(it)), _) => Self::Instant(in_milli(it.unit)),
            (Some(LogicalType::Time(it)), _) => Self::Clock(in_milli(it.unit)),
            (_, ConvertedType::TIMESTAMP_MILLIS) => Self::Instant(1),
            (_, ConvertedType::TIMESTAMP_MICROS) => Self::Instant(1000),
            (_, ConvertedType::TIME_MILLIS) => Self::Clock(1),
            (_, ConvertedType::TIME_MICROS) => Self::Clock(1000),
            (_, ConvertedType::DATE) => Self::Days,
            (_, ConvertedType::DECIMAL) => Self::Decimal(column.type_scale()),
            _ => Self::Plain,
        }
    }

    fn integer(self, number: i64, line: &mut Line) {
        match self {
            Self::Plain | Self::Decimal(0) => line.value(number),
            Self::Decimal(decimals) => line.value(number as f64 / 10f64.powi(decimals)),
            Self::Days => line.date(number.saturating_mul(86_400_000)),
            Self::Instant(in_milli) => line.date(number.div_euclid(in_milli)),
            Self::Clock(in_milli) => line.clock(number / in_milli),
        }
    }

    fn bytes(self, bytes: &[u8], line: &mut Line) {
        let Self::Decimal(decimals) = self else { return line.text(bytes) };
        let sign = -i128::from(bytes.first().is_some_and(|&it| it >= 0x80));
        let number = bytes.iter().fold(sign, |number, &it| number << 8 | i128::from(it));
        match i64::try_from(number) {
            Ok(number) => self.integer(number, line),
            Err(_) if decimals == 0 => line.value(number),
            Err(_) => line.value(format!("{number}e-{decimals}").parse().unwrap_or(f64::NAN)),
        }
    }
}
