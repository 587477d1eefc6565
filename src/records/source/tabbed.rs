//! Tables of typed cells as tab-separated text, so that one reader serves every format.

use std::{
    fmt::Display,
    io::{self, Cursor, Read, Write},
    panic::{AssertUnwindSafe, catch_unwind},
};

use anyhow::{Result, anyhow};
use chrono::{DateTime, Datelike, Timelike};

/// No id, name, time or value is longer, and a note must not exceed the limit of a row.
const MAX_CELL_BYTES: usize = 256;

/// The text of one row, cell by cell.
#[derive(Default)]
pub struct Line(pub Vec<u8>);

impl Line {
    pub fn text(&mut self, text: &[u8]) {
        let bytes = text.iter().take(MAX_CELL_BYTES);
        self.0.extend(bytes.map(|&it| if it < b' ' || it == b'"' { b' ' } else { it }));
    }

    pub fn value(&mut self, value: impl Display) {
        write!(self.0, "{value}").expect("memory takes every write");
    }

    /// From milliseconds since 1970.
    pub fn date(&mut self, millis: i64) {
        let Some(it) = DateTime::from_timestamp_millis(millis) else { return self.value("#DATE") };
        self.value(format_args!("{:04}-{:02}-{:02} ", it.year(), it.month(), it.day()));
        self.clock(i64::from(it.num_seconds_from_midnight()) * 1000 + millis.rem_euclid(1000));
    }

    pub fn clock(&mut self, millis: i64) {
        let (sign, millis) = (if millis < 0 { "-" } else { "" }, millis.unsigned_abs());
        let (minutes, seconds) = (millis / 60_000, millis / 1000 % 60);
        self.value(format_args!("{sign}{:02}:{:02}:{seconds:02}", minutes / 60, minutes % 60));
        if millis % 1000 != 0 {
            self.value(format_args!(".{:03}", millis % 1000));
        }
    }
}

/// Reads what a function writes, until it writes nothing.
pub fn reader(more: impl FnMut(&mut Vec<u8>) -> Result<()>) -> impl Read {
    Tabbed { more, text: Cursor::default() }
}

struct Tabbed<F> {
    more: F,
    text: Cursor<Vec<u8>>,
}

impl<F: FnMut(&mut Vec<u8>) -> Result<()>> Read for Tabbed<F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.text.position() == self.text.get_ref().len() as u64 {
            self.text.get_mut().clear();
            self.text.set_position(0);
            // The decoder of Parquet's pages asserts what a damaged file need not keep to.
            let more = catch_unwind(AssertUnwindSafe(|| (self.more)(self.text.get_mut())));
            more.unwrap_or_else(|_| Err(anyhow!("the file is damaged")))
                .map_err(io::Error::other)?;
        }
        self.text.read(buffer)
    }
}
