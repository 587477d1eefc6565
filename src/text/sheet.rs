//! Tables as people really save them: any separator or encoding, with titles and empty rows.

use std::io::{Chain, Cursor, Read, Take};

use anyhow::{Result, ensure};
use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};

pub const SEPARATORS: [u8; 4] = *b",;\t|";
/// Titles and empty rows may push the header this far down.
pub const HEADER_WITHIN_LINES: usize = 20;
const MAX_ROW_BYTES: u64 = 1 << 20;

type Text<R> = Chain<Cursor<Vec<u8>>, DecodeReaderBytes<R, Vec<u8>>>;

/// A table that is read row by row.
pub struct Sheet<R> {
    pub header: Vec<String>,
    reader: csv::Reader<Take<Text<R>>>,
    row: csv::ByteRecord,
}

impl<R: Read> Sheet<R> {
    /// None if no line near the top is a header.
    pub fn open(input: R, is_header: impl Fn(&[String]) -> bool) -> Result<Option<Self>> {
        let mut text =
            DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(input);
        let mut start = Vec::new();
        text.by_ref().take(1 << 16).read_to_end(&mut start)?;
        let found = SEPARATORS.into_iter().filter_map(|separator| {
            let lines = parser(separator).from_reader(&start[..]).into_byte_records().flatten();
            let mut lines = lines.take(HEADER_WITHIN_LINES).map(|line| names(&line)).enumerate();
            lines.find(|(_, names)| is_header(names)).map(|found| (separator, found))
        });
        let Some((separator, (above, header))) = found.rev().max_by_key(|(_, (_, it))| it.len())
        else {
            return Ok(None);
        };
        let text = Cursor::new(start).chain(text).take(MAX_ROW_BYTES);
        let (mut reader, mut row) = (parser(separator).from_reader(text), csv::ByteRecord::new());
        for _ in 0..=above {
            reader.read_byte_record(&mut row)?;
        }
        Ok(Some(Self { header, reader, row }))
    }

    /// Moves to the next row that is not empty. Returns whether there is one.
    pub fn advance(&mut self) -> Result<bool> {
        loop {
            self.reader.get_mut().set_limit(MAX_ROW_BYTES);
            let more = self.reader.read_byte_record(&mut self.row)?;
            let line = self.line();
            ensure!(
                self.reader.get_ref().limit() > 0,
                "line {line}: longer than the limit of 1 MiB"
            );
            let filled = |column| !self.cell(column).is_empty();
            ensure!(
                !(self.header.len()..self.row.len()).any(filled),
                "line {line}: more cells than the header has; quote a decimal comma"
            );
            if !more || (0..self.row.len()).any(filled) {
                return Ok(more);
            }
        }
    }

    pub fn line(&self) -> u64 {
        self.row.position().map_or(0, csv::Position::line)
    }

    pub fn cell(&self, column: usize) -> &[u8] {
        self.row.get(column).unwrap_or_default().trim_ascii()
    }
}

fn parser(separator: u8) -> csv::ReaderBuilder {
    let mut parser = csv::ReaderBuilder::new();
    parser.delimiter(separator).has_headers(false).flexible(true).buffer_capacity(1 << 16);
    parser
}

fn names(line: &csv::ByteRecord) -> Vec<String> {
    line.iter().map(|cell| String::from_utf8_lossy(cell).trim().to_owned()).collect()
}
