//! Turns the rows of one table, long or wide, into entries.

use std::borrow::Cow;

use anyhow::{Context, Result, ensure};
use foldhash::HashMap;
use unicode_normalization::UnicodeNormalization;

use super::{
    Export,
    entry::{Entry, Kind, hash},
    feed::{Cell, Feed, NULL},
    layout::{Layout, Owner},
    moment::{Calendar, Form, Moment},
    spill::Hopper,
    tally::Tally,
    timing::Timing,
};
use crate::{
    records::{Omissions, lock},
    text::{self, Rows},
};

/// Of the names of a long table and the values of a trait, how many are remembered.
const MOST_NAMES: usize = 1 << 16;

/// What all readers of one file share.
pub struct Table<'a, 'b> {
    pub export: &'b Export<'a>,
    pub name: &'b str,
    pub file: u32,
    pub header: Vec<String>,
    pub layout: Layout,
    /// The cells of the first row in the layout's suspects.
    pub first: Vec<Vec<u8>>,
}

/// Reads blocks of a table on one thread at a time.
#[derive(Clone)]
pub struct Reader<'a> {
    pub tally: Tally<'a>,
    /// Equal for two files with the same rows of values.
    pub contents: u64,
    /// Whether it had vitals but no column for their time.
    pub lacks_time: bool,
    timing: Option<Timing>,
    births: Calendar,
    /// The feeds of each name that has come up in a long table.
    named: HashMap<Box<[u8]>, Vec<usize>>,
    /// For each trait, the entry's value for each cell that has come up.
    traits: Vec<HashMap<Box<[u8]>, Option<f64>>>,
    /// What the row says: a kind, a number, a value, and perhaps a moment of its own.
    said: Vec<(Kind, u16, f64, Option<Moment>)>,
}

/// Where one thread puts its entries.
struct Outlet<'a> {
    stays: Hopper<'a>,
    patients: Hopper<'a>,
    recent: &'a mut Recent,
}

/// Facts that were lately passed on, with their time and line. Tables repeat an age on every row,
/// and only its first mention matters.
pub struct Recent(Vec<(u64, f64, u32)>);

impl Default for Recent {
    fn default() -> Self {
        Self(vec![(0, 0.0, 0); 1 << 18])
    }
}

impl Recent {
    #[inline]
    fn is_news(&mut self, fact: &Entry) -> bool {
        let Entry { owner, moment, value, file, line, kind, number, .. } = *fact;
        let is_comparable =
            moment.form != Form::Either && !matches!(kind, Kind::Birth | Kind::BirthYear);
        let when = if is_comparable { 0 } else { moment.seconds.to_bits() };
        let what = u64::from(file) << 32 | u64::from(number) << 8 | kind as u64;
        let (key, slots) = (hash((owner, value.to_bits(), what, when)), self.0.len());
        let slot = &mut self.0[key as usize & (slots - 1)];
        let is_news = slot.0 != key || (moment.seconds, line) < (slot.1, slot.2);
        if is_news {
            *slot = (key, moment.seconds, line);
        }
        is_news
    }
}

impl<'a> Reader<'a> {
    pub fn new(tally: Tally<'a>, timing: Option<Timing>) -> Self {
        let traits = vec![HashMap::default(); tally.traits.len()];
        let (births, named, said) = Default::default();
        Self { tally, contents: 0, lacks_time: false, timing, births, named, traits, said }
    }

    pub fn merge(mut self, other: Self) -> Self {
        self.tally.merge(other.tally);
        self.contents = self.contents.wrapping_add(other.contents);
        self.lacks_time |= other.lacks_time;
        self
    }

    pub fn read(&mut self, table: &Table, mut rows: Rows) -> Result<()> {
        let Export { stays, patients, recent, .. } = table.export;
        let recent = &mut lock(&recent[rayon::current_thread_index().unwrap_or(0)]);
        let mut outlet = Outlet { stays: stays.hopper(), patients: patients.hopper(), recent };
        let whole = owner(super::stem(table.name).as_bytes()).or(Some(hash(table.name)));
        while rows.advance()? {
            self.said.clear();
            self.take_values(table, &rows);
            let Layout { long, traits, patient, .. } = &table.layout;
            if !self.said.is_empty() || !traits.is_empty() || patient.is_some() && long.is_none() {
                self.pass_on(table, &rows, whole, &mut outlet)?;
            }
        }
        Ok(())
    }

    #[inline]
    fn take_values(&mut self, table: &Table, row: &Rows) {
        let Self { tally, said, named, births, timing, .. } = self;
        let Layout { long, unit, wide, .. } = &table.layout;
        let mut sharing: &[usize] = &[];
        if let Some((name, _)) = *long {
            let name = row.cell(name);
            sharing = match named.get(name) {
                Some(feeds) => feeds,
                None => {
                    if named.len() == MOST_NAMES {
                        named.clear();
                    }
                    let spelled = text::decode(identifier(name));
                    let feeds = Feed::sharing(&tally.feeds, |from| text::same(from, &spelled));
                    named.entry(name.into()).or_insert(feeds)
                }
            };
        }
        let mut take = |at: usize, column: usize, unit: &[u8], is_second: bool| {
            let (feed, cell) = (&mut tally.feeds[at], row.cell(column));
            let (kind, number) = (feed.quantity.kind, feed.quantity.number);
            // Both pressures share the cell, which the first has taken or listed if it is no pair.
            if is_second && !cell.contains(&b'/') {
                return;
            }
            match feed.take(cell, unit, births) {
                Cell::Value(value) => said.push((kind, number, value, None)),
                Cell::Birth(moment, kind, value) => said.push((kind, 0, value, Some(moment))),
                // In a table of events, a birth is one with a time and no value.
                Cell::Empty if kind == Kind::Age && long.is_some_and(|it| it.1 == column) => {
                    let is_birth = text::key(&feed.source.from).contains("birth");
                    let moment = timing.as_mut().filter(|_| is_birth).and_then(|it| it.read(row));
                    said.extend(
                        moment.filter(|it| it.is_dated()).map(|it| (Kind::Birth, 0, 0.0, Some(it))),
                    );
                }
                Cell::Empty => {}
                Cell::Odd(why) => {
                    let listing =
                        if cell == NULL { &mut tally.nulls } else { &mut tally.odd_cells[at] };
                    listing.note(table.name, row.line(), || format!("{}: {why}", feed.source.from));
                }
            }
        };
        for (nth, &feed) in sharing.iter().enumerate() {
            take(feed, long.map_or(0, |it| it.1), unit.map_or(&[], |it| row.cell(it)), nth > 0);
        }
        let mut before = None;
        for (feed, column, unit) in wide {
            take(*feed, *column, unit.as_bytes(), before.replace(column) == Some(column));
        }
    }

    #[inline]
    fn pass_on(
        &mut self,
        table: &Table,
        row: &Rows,
        whole: Option<u64>,
        out: &mut Outlet,
    ) -> Result<()> {
        let (layout, has_values) = (&table.layout, !self.said.is_empty());
        let (id, column) = match layout.owner {
            Owner::Stay(column) | Owner::Patient(column) => (owner(row.cell(column)), column),
            Owner::File => (whole, 0),
        };
        let Some(id) = id else {
            if has_values {
                let why = || format!("`{}` is empty", table.header[column]);
                self.tally.ownerless.note(table.name, row.line(), why);
            }
            return Ok(());
        };
        let line =
            u32::try_from(row.line()).ok().context("more than the limit of 4 billion lines")?;
        let (mut moment, mut copy) = (Moment::ALWAYS, 0);
        if has_values {
            table.check_is_one_stay(row)?;
            (moment, copy) = (self.moment(table, row), hash(row.bytes()));
            self.contents = self.contents.wrapping_add(copy);
            self.tally.owned += 1;
        }
        for &(number, column) in &layout.traits {
            let value = self.trait_value(table, number.into(), row.cell(column));
            self.said.extend(value.map(|it| (Kind::Trait, number, it, Some(Moment::ALWAYS))));
        }

        let (file, row_hash) = (table.file, copy as u32);
        let blank = Entry {
            owner: id,
            moment,
            value: 0.0,
            file,
            line,
            row: row_hash,
            kind: Kind::Stay,
            number: 0,
        };
        let is_of_patient = matches!(layout.owner, Owner::Patient(_));
        let hopper = if is_of_patient { &mut out.patients } else { &mut out.stays };
        for &(kind, number, value, own) in &self.said {
            let entry = Entry { kind, number, value, moment: own.unwrap_or(moment), ..blank };
            self.tally.forms.note(entry.moment);
            if kind == Kind::Vital || out.recent.is_news(&entry) {
                hopper.push(&entry)?;
            }
        }
        if let Some(patient) = layout.patient.and_then(|it| owner(row.cell(it))) {
            let link = Entry {
                owner: patient,
                moment: Moment::ALWAYS,
                value: f64::from_bits(id),
                ..blank
            };
            if out.recent.is_news(&link) {
                out.patients.push(&link)?;
            }
        }
        Ok(())
    }

    /// Drops the row's vitals if it has no time. What is not a vital needs none.
    #[inline]
    fn moment(&mut self, table: &Table, row: &Rows) -> Moment {
        let moment = self.timing.as_mut().and_then(|it| it.read(row));
        if self.said.iter().any(|it| it.0 == Kind::Vital) {
            match (&self.timing, moment) {
                (Some(timing), Some(moment)) => {
                    let cell = timing.columns.last().map_or(&[][..], |&it| row.cell(it));
                    self.tally.forms.note_vital(moment, cell);
                    return moment;
                }
                (Some(timing), None) => self.tally.timeless.note(table.name, row.line(), || {
                    let names = timing.columns.iter().map(|&it| &*table.header[it]);
                    match &*text::brief(&text::decode(&timing.text(row))) {
                        "" => format!("a value has no `{}`", text::list(names)),
                        time => format!("`{time}` is not a time such as 27:45 or 2024-04-13 13:05"),
                    }
                }),
                (None, _) => self.lacks_time = true,
            }
            self.said.retain(|it| it.0 != Kind::Vital);
        }
        moment.unwrap_or(Moment::ALWAYS)
    }

    fn trait_value(&mut self, table: &Table, number: usize, cell: &[u8]) -> Option<f64> {
        let known = &mut self.traits[number];
        known.get(cell).copied().unwrap_or_else(|| {
            if known.len() == MOST_NAMES {
                known.clear();
            }
            let (asked, spelled) = (&table.export.traits[number].values, text::decode(cell));
            let find = |spell: fn(&str) -> String| {
                asked.iter().position(|it| spell(it) == spell(&spelled))
            };
            let value = find(str::to_lowercase).or_else(|| find(loosely)).unwrap_or(asked.len());
            let value = (!cell.is_empty()).then(|| {
                Omissions::remember(&mut self.tally.traits[number], spelled.into_owned());
                value as f64
            });
            *known.entry(cell.into()).or_insert(value)
        })
    }
}

impl Table<'_, '_> {
    /// A table of many stays whose column has another name must not pass for one long stay.
    #[inline]
    fn check_is_one_stay(&self, row: &Rows) -> Result<()> {
        for (&column, first) in self.layout.suspects.iter().zip(&self.first) {
            ensure!(
                row.cell(column) == first || row.cell(column).is_empty(),
                "line {}: `{}` changes, {}",
                row.line(),
                self.header[column],
                self.export.ask_for_stay()
            );
        }
        Ok(())
    }
}

/// The hash of an id, whatever its case. None if the cell has none.
#[inline]
fn owner(cell: &[u8]) -> Option<u64> {
    let id = identifier(cell);
    if !id.is_empty() && id.iter().all(u8::is_ascii_digit) {
        return Some(hash(id));
    }
    let lower: Cow<[u8]> = match str::from_utf8(id) {
        Ok(id) if id.chars().any(char::is_uppercase) => id.to_lowercase().into_bytes().into(),
        Ok(_) => id.into(),
        Err(_) => id.to_ascii_lowercase().into(),
    };
    let is_none =
        matches!(&*lower, b"" | b"na" | b"n/a" | b"nan" | b"null" | b"none" | br"\n" | b"." | b"-");
    (!is_none).then(|| hash(&*lower))
}

/// A trait's value, but for the width of its letters, a full stop or padding, and a decimal zero.
fn loosely(value: &str) -> String {
    let value = value.nfkc().collect::<String>().to_lowercase();
    text::decode(identifier(value.trim_end_matches(['.', '\0']).as_bytes())).into_owned()
}

/// Spreadsheets and data frames may write 17 as 17.0, in one table and not in the next.
#[inline]
fn identifier(cell: &[u8]) -> &[u8] {
    match cell {
        [digits @ .., b'.' | b',', b'0'] if digits.iter().all(u8::is_ascii_digit) => digits,
        _ => cell,
    }
}
