//! Splits whole rows of a table into their cells.

use anyhow::{Result, ensure};
use csv_core::Terminator;
use wide::u8x32;

/// How many bytes are searched at a time.
pub(super) const STRIDE: usize = 32;

#[derive(Clone, Copy)]
pub(super) struct Dialect {
    pub separator: u8,
    /// The last byte of a line.
    pub newline: u8,
}

/// Some rows of a table, of which one is the current one.
pub struct Rows {
    dialect: Dialect,
    /// That of the header.
    width: usize,
    /// The rows, and room for a stride beyond their end.
    bytes: Vec<u8>,
    row: (usize, usize),
    cells: Vec<(usize, usize)>,
    line: u64,
    next_line: u64,
    /// For the rare row with a separator, a line end or a quote inside a cell.
    parser: Option<Box<csv_core::Reader>>,
}

impl Rows {
    pub(super) fn new(mut bytes: Vec<u8>, dialect: Dialect, width: usize, line: u64) -> Self {
        bytes.extend([dialect.newline; STRIDE + 1]);
        let cells = Vec::new();
        Self { dialect, width, bytes, row: (0, 0), cells, line, next_line: line, parser: None }
    }

    /// Moves to the next row that is not empty. Returns whether there is one.
    #[inline]
    pub fn advance(&mut self) -> Result<bool> {
        while self.row.1 + STRIDE < self.bytes.len() {
            (self.line, self.next_line) = (self.next_line, self.next_line + 1);
            if self.split() && !self.strip_quotes() {
                self.parse();
            }
            let filled = |column| !self.cell(column).is_empty();
            ensure!(
                !(self.width..self.cells.len()).any(filled),
                "line {}: more cells than the header has; quote a decimal comma",
                self.line
            );
            if (0..self.cells.len()).any(filled) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub fn line(&self) -> u64 {
        self.line
    }

    #[inline]
    pub fn cell(&self, column: usize) -> &[u8] {
        self.cells.get(column).map_or(&[], |&(start, end)| self.bytes[start..end].trim_ascii())
    }

    pub fn cells(&self) -> impl Iterator<Item = &[u8]> {
        (0..self.cells.len()).map(|column| self.cell(column))
    }

    /// Equal for two copies of a row.
    #[inline]
    pub fn bytes(&self) -> &[u8] {
        self.bytes[self.row.0..self.row.1].trim_ascii_end()
    }

    /// The offset and the line at which the next row begins.
    pub(super) fn rest(&self) -> (usize, u64) {
        (self.row.1, self.next_line)
    }

    /// Cuts the next line at each separator. Returns whether it has a quote.
    #[inline]
    fn split(&mut self) -> bool {
        let (mut start, mut at, mut quotes) = (self.row.1, self.row.1, 0);
        self.cells.clear();
        loop {
            let stride = u8x32::from_array(*self.bytes[at..].first_chunk().expect("there is room"));
            let find = |byte| stride.simd_eq(u8x32::splat(byte)).to_bitmask();
            let newlines = find(self.dialect.newline);
            let in_line = newlines ^ newlines.wrapping_sub(1);
            let mut ends = (find(self.dialect.separator) | newlines) & in_line;
            quotes |= find(b'"') & in_line;
            while ends != 0 {
                let end = at + ends.trailing_zeros() as usize;
                self.cells.push((start, end));
                (start, ends) = (end + 1, ends & (ends - 1));
            }
            if newlines != 0 {
                self.row = (self.row.1, start);
                return quotes != 0;
            }
            at += STRIDE;
        }
    }

    /// Returns false if some cell has more to it than a quote at each end.
    fn strip_quotes(&mut self) -> bool {
        self.cells.iter_mut().all(|(start, end)| match self.bytes[*start..*end].trim_ascii_end() {
            [b'"', inner @ .., b'"'] => {
                (*start, *end) = (*start + 1, *start + 1 + inner.len());
                !inner.contains(&b'"')
            }
            cell => !cell.starts_with(b"\""),
        })
    }

    /// Reads the row again by all rules of quoting, and puts its cells in its place.
    #[cold]
    fn parse(&mut self) {
        let Dialect { separator, newline } = self.dialect;
        let parser = self.parser.get_or_insert_with(|| {
            let mut parser = csv_core::ReaderBuilder::new();
            parser.delimiter(separator).terminator(Terminator::Any(newline)).build().into()
        });
        let (start, limit) = (self.row.0, self.bytes.len() - STRIDE);
        let (mut at, mut cell_start, mut written, mut part) = (start, start, start, [0; 256]);
        self.cells.clear();
        while at < limit {
            let (result, read, length) = parser.read_field(&self.bytes[at..limit], &mut part);
            self.bytes[written..written + length].copy_from_slice(&part[..length]);
            self.next_line += part[..length].iter().filter(|&&it| it == newline).count() as u64;
            (at, written) = (at + read, written + length);
            if let csv_core::ReadFieldResult::Field { record_end } = result {
                self.cells.push((std::mem::replace(&mut cell_start, written), written));
                if record_end {
                    break;
                }
            }
        }
        self.row.1 = at;
    }
}

impl Dialect {
    /// Where the last whole row ends, and whether the text ends inside quotes.
    pub fn last_row_end(self, text: &[u8]) -> (usize, bool) {
        let (mut end, mut outside_since, mut inside) = (0, 0, false);
        let mut look = |from: usize, to: usize| {
            end = memchr::memrchr(self.newline, &text[from..to]).map_or(end, |it| from + it + 1);
        };
        for at in memchr::memchr_iter(b'"', text) {
            // A quote opens at the start of a cell, or again if it is the second of a pair.
            let opens =
                || at == outside_since || [self.separator, self.newline].contains(&text[at - 1]);
            if inside {
                (inside, outside_since) = (false, at + 1);
            } else if opens() {
                look(outside_since, at);
                inside = true;
            }
        }
        if !inside {
            look(outside_since, text.len());
        }
        (end, inside)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { failure_persistence: None, cases: 2000, ..Default::default() })]

        #[test]
        fn whole_rows_have_the_cells_that_the_csv_crate_finds(text in "(a|bcdefghijkl|,|,|\"|\n|\r\n| ){0,60}") {
            let dialect = Dialect { separator: b',', newline: b'\n' };
            let (whole, rest) = text.as_bytes().split_at(dialect.last_row_end(text.as_bytes()).0);
            let mut found = Vec::new();
            for part in [whole, rest] {
                let mut rows = Rows::new(part.into(), dialect, usize::MAX, 1);
                while rows.advance().unwrap() {
                    found.push(rows.cells().map(<[u8]>::to_vec).collect::<Vec<_>>());
                }
            }
            let mut reader = csv::ReaderBuilder::new();
            let rows = reader.has_headers(false).flexible(true).from_reader(text.as_bytes());
            let rows = rows.into_byte_records().map(|row| {
                row.unwrap().iter().map(|it| it.trim_ascii().to_vec()).collect::<Vec<_>>()
            });
            if !dialect.last_row_end(text.as_bytes()).1 {
                prop_assert_eq!(found, rows.filter(|it| !it.concat().is_empty()).collect::<Vec<_>>());
            }
        }
    }
}
