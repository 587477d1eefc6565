//! Reads one stay in the form of the PhysioNet 2012 records: rows of time, parameter and value.

use anyhow::{Context, Result, anyhow, ensure};
use csv_core::ReadRecordResult;

use super::{
    Body, LeftOut, Rules, Stay,
    stay::{Chart, Parameter, UNKNOWN},
};
use crate::{
    core::Time,
    text::{self, HEADER_WITHIN_LINES, SEPARATORS},
};

const HEADER: [&str; 3] = ["time", "parameter", "value"];
const MAX_COLUMNS: usize = 64;

/// What a row is about.
#[derive(Clone)]
enum Subject {
    Number(Parameter),
    Id,
    Trait(String),
    Nothing,
}

pub struct Parser {
    subjects: Subjects,
    body: Body,
    /// The column that only a table of many stays has.
    stay: Option<String>,
    /// One for each separator, since building one takes longer than reading a stay.
    readers: [Option<csv_core::Reader>; SEPARATORS.len()],
    cells: Vec<u8>,
}

struct Subjects {
    known: Vec<(String, Subject)>,
    /// By the very bytes of each name that has come up.
    seen: foldhash::HashMap<Vec<u8>, Subject>,
}

impl Parser {
    pub fn new(rules: Rules) -> Self {
        let recorded = rules.vitals.values().enumerate().filter_map(|(index, vital)| {
            let record = vital.record.as_ref()?;
            Some((&*record.column, Parameter::Vital(index, record.plausible)))
        });
        let general = [
            ("Age", Parameter::Age),
            ("ICUType", Parameter::IcuType),
            ("Height", Parameter::Height),
            ("Weight", Parameter::Weight),
        ];
        let numbers =
            recorded.chain(general).map(|(name, it)| (name.to_owned(), Subject::Number(it)));
        let traits = rules.traits().map(|name| (name.clone(), Subject::Trait(text::key(name))));
        let known = numbers.chain([("RecordID".into(), Subject::Id)]).chain(traits).collect();
        let (subjects, stay) =
            (Subjects { known, seen: Default::default() }, rules.export.stay.clone());
        Self { subjects, body: rules.body, stay, readers: Default::default(), cells: Vec::new() }
    }

    /// By the start of a file.
    pub fn is_record(&self, head: &[u8]) -> bool {
        let text = text::decode(head);
        let is_stay = |name: &&str| self.stay.as_ref().is_some_and(|it| text::same(name, it));
        Header::find(&text).is_some_and(|header| !header.names.iter().any(is_stay))
    }

    pub fn parse(&mut self, bytes: &[u8]) -> Result<Stay> {
        let text = text::decode(bytes);
        let header = Header::find(&text).context("it has no header")?;
        let reader = self.readers[header.separator].get_or_insert_with(|| {
            csv_core::ReaderBuilder::new().delimiter(SEPARATORS[header.separator]).build()
        });
        reader.reset();
        self.cells.resize(text.len().max(self.cells.len()), 0);

        let mut chart = Chart::default();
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
            let spare_cells = || (header.names.len()..width).any(|column| !cell(column).is_empty());
            let row = match result {
                ReadRecordResult::End => return Ok(chart.into_stay(self.body)),
                ReadRecordResult::Record if !spare_cells() => {
                    self.subjects.add(header.columns.map(cell), &mut chart)
                }
                _ => Err(anyhow!("more cells than the header has; quote a decimal comma")),
            };
            row.with_context(|| format!("line {}", text[..offset].trim_end().lines().count()))?;
        }
    }
}

struct Header<'a> {
    separator: usize,
    /// Where time, parameter and value stand.
    columns: [usize; 3],
    names: Vec<&'a str>,
    end: usize,
}

impl<'a> Header<'a> {
    fn find(text: &'a str) -> Option<Self> {
        let mut end = 0;
        text.split_inclusive(['\n', '\r']).take(2 * HEADER_WITHIN_LINES).find_map(|line| {
            end += line.len();
            (0..SEPARATORS.len()).find_map(|separator| {
                let names = || line.split(char::from(SEPARATORS[separator])).take(MAX_COLUMNS);
                let [time, parameter, value] =
                    HEADER.map(|wanted| names().position(|it| text::same(it, wanted)));
                let columns = [time?, parameter?, value?];
                Some(Self { separator, columns, names: names().collect(), end })
            })
        })
    }
}

impl Subjects {
    fn add(&mut self, [time, name, value]: [&[u8]; 3], chart: &mut Chart) -> Result<()> {
        if name.is_empty() && !value.is_empty() {
            *chart.stay.left_out.entry(LeftOut::NoParameter).or_default() += 1;
        }
        let subject = match self.seen.get(name) {
            Some(subject) => subject,
            None => {
                let found =
                    self.known.iter().find(|(known, _)| text::same(known, &text::decode(name)));
                self.seen
                    .entry(name.into())
                    .or_insert(found.map_or(Subject::Nothing, |it| it.1.clone()))
            }
        };
        let invalid = |cell, what| format!("`{}` is not {what}", text::decode(cell));
        let number = || {
            let text = str::from_utf8(value).ok();
            let number = text.and_then(|it| {
                text::number(it).or_else(|| text::is_missing(it).then_some(UNKNOWN))
            });
            number.with_context(|| invalid(value, "a number"))
        };
        match subject {
            Subject::Nothing => {}
            Subject::Trait(name) => drop(
                chart
                    .stay
                    .admission
                    .traits
                    .insert(name.clone(), text::decode(value).to_lowercase()),
            ),
            Subject::Id => {
                let id = Some(number()?).filter(|&it| it != UNKNOWN);
                ensure!(
                    chart.stay.id.is_none() || chart.stay.id == id,
                    "a second stay; give each its own file"
                );
                chart.stay.id = id;
            }
            &Subject::Number(parameter) => {
                let seconds = text::hours_and_minutes(time)
                    .with_context(|| invalid(time, "a time such as 27:45"))?;
                chart.add(Time::from_secs(seconds), parameter, number()?);
            }
        }
        Ok(())
    }
}
