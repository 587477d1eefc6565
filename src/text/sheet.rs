//! Tables as people really save them: any separator or encoding, with titles and empty rows.

use std::io::Read;

use anyhow::{Result, ensure};
use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};

use super::rows::{Dialect, Rows, STRIDE};

pub const SEPARATORS: [u8; 4] = *b",;\t|";
/// Titles may push the header this far down.
pub const HEADER_WITHIN_LINES: usize = 20;
const HEAD_BYTES: u64 = 1 << 16;
const BLOCK_BYTES: usize = 1 << 18;
const MAX_ROW_BYTES: usize = 1 << 20;

/// A table that is read row by row, or in blocks of rows for several threads.
pub struct Sheet<R> {
    pub header: Vec<String>,
    dialect: Dialect,
    text: DecodeReaderBytes<R, Vec<u8>>,
    /// What is read but in no block yet, and its first line.
    rest: Vec<u8>,
    line: u64,
    rows: Option<Rows>,
}

impl<R: Read> Sheet<R> {
    /// None if no line near the top is a header.
    pub fn open(input: R, is_header: impl Fn(&[String]) -> bool) -> Result<Option<Self>> {
        let mut text =
            DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(input);
        let mut head = Vec::new();
        text.by_ref().take(HEAD_BYTES).read_to_end(&mut head)?;
        let newline = if count(b'\r', &head) > 2 * count(b'\n', &head) { b'\r' } else { b'\n' };
        let found = SEPARATORS.into_iter().filter_map(|separator| {
            let dialect = Dialect { separator, newline };
            let mut rows = Rows::new(head.clone(), dialect, usize::MAX, 1);
            let lines = std::iter::from_fn(|| rows.advance().ok()?.then(|| names(&rows)));
            let header = lines.take(HEADER_WITHIN_LINES).find(|names| is_header(names))?;
            Some((header, dialect, rows.rest()))
        });
        Ok(found.rev().max_by_key(|it| it.0.len()).map(|(header, dialect, (end, line))| {
            let rest = head.get(end..).unwrap_or_default().into();
            Self { header, dialect, text, rest, line, rows: None }
        }))
    }

    /// The first rows, which are still to be read.
    pub fn preview(&self) -> Rows {
        let is_all = (self.rest.len() as u64) < HEAD_BYTES / 2;
        let end = if is_all { self.rest.len() } else { self.dialect.last_row_end(&self.rest).0 };
        Rows::new(self.rest[..end].into(), self.dialect, usize::MAX, self.line)
    }

    pub fn next_block(&mut self) -> Result<Option<Rows>> {
        let (mut block, line) = (std::mem::take(&mut self.rest), self.line);
        let end = loop {
            block.reserve(BLOCK_BYTES + 2 * STRIDE);
            let read = self.text.by_ref().take(BLOCK_BYTES as u64).read_to_end(&mut block)?;
            let (end, in_quotes) = self.dialect.last_row_end(&block);
            if end > 0 && (read == BLOCK_BYTES || in_quotes) {
                break end;
            }
            ensure!(block.len() <= MAX_ROW_BYTES, "line {line}: longer than the limit of 1 MiB");
            if read < BLOCK_BYTES {
                ensure!(!in_quotes, "line {line}: a quote is never closed");
                break block.len();
            }
        };
        self.rest = block.split_off(end);
        self.line += count(self.dialect.newline, &block) as u64;
        Ok((end > 0).then(|| Rows::new(block, self.dialect, self.header.len(), line)))
    }

    /// Moves to the next row that is not empty. Returns whether there is one.
    pub fn advance(&mut self) -> Result<bool> {
        while !self.rows.as_mut().map_or(Ok(false), Rows::advance)? {
            let Some(rows) = self.next_block()? else { return Ok(false) };
            self.rows = Some(rows);
        }
        Ok(true)
    }

    pub fn line(&self) -> u64 {
        self.rows.as_ref().map_or(0, Rows::line)
    }

    pub fn cell(&self, column: usize) -> &[u8] {
        self.rows.as_ref().map_or(&[], |rows| rows.cell(column))
    }
}

fn count(byte: u8, text: &[u8]) -> usize {
    memchr::memchr_iter(byte, text).count()
}

fn names(row: &Rows) -> Vec<String> {
    row.cells().map(|cell| String::from_utf8_lossy(cell).trim().to_owned()).collect()
}
