//! Reads one stay in the form of the PhysioNet 2012 records: rows of time, parameter and value.

use anyhow::{Context, Result, anyhow, ensure};
use csv_core::ReadRecordResult;

use super::{Body, LeftOut, Sample, Stay};
use crate::{
    domain::{Range, Time, Vitals},
    text,
};

const SEPARATORS: [u8; 4] = *b",;\t|";
const HEADER: [&str; 3] = ["time", "parameter", "value"];
/// Titles and empty rows may push the header this far down.
const HEADER_WITHIN_LINES: usize = 20;
const MAX_COLUMNS: usize = 64;
const UNKNOWN: f64 = -1.0;

#[derive(Clone, Copy)]
enum Parameter {
    Vital(usize, Range),
    Id,
    Age,
    IcuType,
    Height,
    Weight,
}

pub struct Parser {
    parameters: Vec<(String, Parameter)>,
    body: Body,
    /// One for each separator, since building one takes longer than reading a stay.
    readers: [Option<csv_core::Reader>; SEPARATORS.len()],
    cells: Vec<u8>,
}

impl Parser {
    pub fn new(vitals: &Vitals, body: Body) -> Self {
        let recorded = vitals.values().enumerate().filter_map(|(index, vital)| {
            let record = vital.record.as_ref()?;
            Some((record.column.clone(), Parameter::Vital(index, record.plausible)))
        });
        let general = [
            ("RecordID", Parameter::Id),
            ("Age", Parameter::Age),
            ("ICUType", Parameter::IcuType),
            ("Height", Parameter::Height),
            ("Weight", Parameter::Weight),
        ];
        let parameters = recorded.chain(general.map(|(name, it)| (name.to_owned(), it))).collect();
        Self { parameters, body, readers: Default::default(), cells: Vec::new() }
    }

    /// None if the file has no header, and so is no record.
    pub fn parse(&mut self, bytes: &[u8]) -> Result<Option<Stay>> {
        let text = text::decode(bytes);
        let Some(header) = Header::find(&text) else { return Ok(None) };
        let reader = self.readers[header.separator].get_or_insert_with(|| {
            csv_core::ReaderBuilder::new().delimiter(SEPARATORS[header.separator]).build()
        });
        reader.reset();
        self.cells.resize(text.len().max(self.cells.len()), 0);

        let mut rows = Rows::default();
        let mut ends = [0; MAX_COLUMNS + 1];
        let mut offset = header.end;
        loop {
            let (mut result, read, written, mut width) =
                reader.read_record(&text.as_bytes()[offset..], &mut self.cells, &mut ends[1..]);
            if result == ReadRecordResult::InputEmpty {
                // The last row has no line end.
                let (last, _, _, more) =
                    reader.read_record(&[], &mut self.cells[written..], &mut ends[1 + width..]);
                (result, width) = (last, width + more);
            }
            offset += read;
            let cell = |column: usize| {
                let bytes = &self.cells[ends[column]..ends[column + 1].max(ends[column])];
                if column < width { bytes.trim_ascii() } else { &[] }
            };
            let spare_cells = || (header.width..width).any(|column| !cell(column).is_empty());
            let row = match result {
                ReadRecordResult::End => return Ok(Some(rows.into_stay(self.body))),
                ReadRecordResult::Record if !spare_cells() => {
                    rows.add(header.columns.map(cell), &self.parameters)
                }
                _ => Err(anyhow!("more cells than the header has; quote a decimal comma")),
            };
            row.with_context(|| format!("line {}", text[..offset].trim_end().lines().count()))?;
        }
    }
}

struct Header {
    separator: usize,
    /// Where time, parameter and value stand.
    columns: [usize; 3],
    width: usize,
    end: usize,
}

impl Header {
    fn find(text: &str) -> Option<Self> {
        let mut end = 0;
        text.split_inclusive(['\n', '\r']).take(2 * HEADER_WITHIN_LINES).find_map(|line| {
            end += line.len();
            (0..SEPARATORS.len()).find_map(|separator| {
                let names = || line.split(char::from(SEPARATORS[separator])).take(MAX_COLUMNS);
                let [time, parameter, value] = HEADER.map(|wanted| {
                    names().position(|it| it.trim().trim_matches('"').eq_ignore_ascii_case(wanted))
                });
                let columns = [time?, parameter?, value?];
                Some(Self { separator, columns, width: names().count(), end })
            })
        })
    }
}

#[derive(Default)]
struct Rows {
    stay: Stay,
    heights: Vec<(Time, f64)>,
    weights: Vec<(Time, f64)>,
}

impl Rows {
    fn add(
        &mut self,
        [time, name, value]: [&[u8]; 3],
        known: &[(String, Parameter)],
    ) -> Result<()> {
        let stay = &mut self.stay;
        if name.is_empty() && !value.is_empty() {
            *stay.left_out.entry(LeftOut::NoParameter).or_default() += 1;
        }
        let named = |(known, _): &&(String, _)| known.as_bytes().eq_ignore_ascii_case(name);
        let Some(&(_, parameter)) = known.iter().find(named) else { return Ok(()) };
        let invalid = |cell, what| format!("`{}` is not {what}", text::decode(cell));
        let time = parse_time(time).with_context(|| invalid(time, "a time such as 27:45"))?;
        let value = parse_value(value).with_context(|| invalid(value, "a number"))?;
        let given = (value != UNKNOWN).then_some(value);
        match parameter {
            Parameter::Vital(vital, plausible) if plausible.contains(value) => {
                stay.samples.push(Sample { time, vital, value });
            }
            Parameter::Vital(vital, _) => {
                let why =
                    given.map_or(LeftOut::Unknown { vital }, |_| LeftOut::Implausible { vital });
                *stay.left_out.entry(why).or_default() += 1;
            }
            Parameter::Id => {
                ensure!(
                    stay.id.is_none_or(|id| id == value),
                    "a second stay; give each its own file"
                );
                stay.id = given;
            }
            Parameter::Age => stay.admission.age = stay.admission.age.or(given),
            Parameter::IcuType => stay.admission.icu_type = stay.admission.icu_type.or(given),
            Parameter::Height => self.heights.push((time, value)),
            Parameter::Weight => self.weights.push((time, value)),
        }
        Ok(())
    }

    fn into_stay(mut self, body: Body) -> Stay {
        let first = |values: &[(Time, f64)], plausible: Range| {
            let values = values.iter().filter(|(_, value)| plausible.contains(*value));
            values.min_by_key(|(time, _)| time).map(|&(_, value)| value)
        };
        let measures =
            first(&self.heights, body.height_cm).zip(first(&self.weights, body.weight_kg));
        self.stay.admission.bmi = measures.map(|(cm, kg)| kg / (cm / 100.0).powi(2));
        self.stay.samples.sort_by_key(|sample| (sample.time, sample.vital));
        self.stay
    }
}

/// Hours and minutes since admission. Spreadsheets add seconds.
fn parse_time(cell: &[u8]) -> Option<Time> {
    let mut parts = cell.split(|&byte| byte == b':').map(|digits| {
        let valid = (1..=6).contains(&digits.len()) && digits.iter().all(u8::is_ascii_digit);
        valid.then(|| digits.iter().fold(0, |sum, digit| 10 * sum + u64::from(digit - b'0')))
    });
    let (hours, minutes, seconds) =
        (parts.next()??, parts.next()??, parts.next().unwrap_or(Some(0))?);
    (minutes < 60 && seconds < 60 && parts.next().is_none())
        .then(|| Time::from_secs(3600 * hours + 60 * minutes + seconds))
}

/// No vital reaches the thousands in a form like 1,234, so a comma is a decimal one.
fn parse_value(cell: &[u8]) -> Option<f64> {
    let text = str::from_utf8(cell).ok()?;
    let number = text.parse().or_else(|_| text.replacen(',', ".", 1).parse::<f64>());
    let missing =
        || ["", "na", "n/a", "nan", "null"].iter().any(|it| it.eq_ignore_ascii_case(text));
    number.ok().filter(|number| number.is_finite()).or_else(|| missing().then_some(UNKNOWN))
}
