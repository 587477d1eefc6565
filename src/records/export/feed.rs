//! Takes the values of one source from a table, in the unit of their quantity.

use anyhow::Result;
use chrono::NaiveDate;
use itertools::Itertools;

use super::{
    Source,
    entry::Kind,
    moment::{Calendar, Moment, plain_number},
    quantity::Quantity,
};
use crate::{
    records::{
        stay::UNKNOWN,
        units::{Conversion, Doubt},
    },
    text,
};

/// As databases write that there is no value.
pub const NULL: &[u8] = br"\N";
/// An age among these is a year of birth. De-identified records move them by centuries.
const YEARS: std::ops::RangeInclusive<f64> = 1700.0..=2300.0;
const MOST_UNITS: usize = 64;

#[derive(Clone)]
pub struct Feed<'a> {
    pub quantity: &'a Quantity,
    pub source: &'a Source,
    /// Each unit that the table has given, as it spelled it.
    units: Vec<(Vec<u8>, Result<Unit, String>)>,
    pub doubt: Doubt,
}

#[derive(Clone, Copy)]
struct Unit {
    conversion: Conversion,
    is_stated: bool,
}

pub enum Cell {
    Empty,
    Value(f64),
    /// In place of an age, with the kind and the value of its entry.
    Birth(Moment, Kind, f64),
    /// With what is odd about it.
    Odd(String),
}

impl<'a> Feed<'a> {
    /// Those that a file of this name may have.
    pub fn all(quantities: &'a [Quantity], file: &str) -> Vec<Self> {
        let is_in = |part: &String| text::key(super::base_name(file)).contains(&text::key(part));
        let feeds = quantities.iter().flat_map(|quantity| {
            let sources = quantity.sources.iter().filter(|it| it.r#in.as_ref().is_none_or(is_in));
            sources.map(move |source| Self {
                quantity,
                source,
                units: Vec::new(),
                doubt: Doubt::default(),
            })
        });
        feeds.collect()
    }

    /// The first feed from such a source, and the one that takes the other half of its cells.
    pub fn sharing(feeds: &[Self], is_source: impl Fn(&str) -> bool) -> Vec<usize> {
        let mut alike = feeds.iter().positions(|it| is_source(&it.source.from));
        let Some(first) = alike.next() else { return Vec::new() };
        let other_half = feeds[first].quantity.half.map(|it| 1 - it);
        let second =
            alike.find(|&it| other_half.is_some() && feeds[it].quantity.half == other_half);
        [first].into_iter().chain(second).sorted_by_key(|&it| feeds[it].quantity.half).collect()
    }

    #[inline]
    pub fn take(&mut self, cell: &[u8], unit: &[u8], calendar: &mut Calendar) -> Cell {
        match plain_number(cell) {
            Some(number) => self.number(number, unit),
            None if cell.is_empty() || cell == b"NaN" => Cell::Empty,
            None => self.spelled(&text::decode(cell), unit, calendar),
        }
    }

    #[inline]
    fn number(&mut self, number: f64, unit: &[u8]) -> Cell {
        let Unit { conversion, is_stated } = match self.unit(unit) {
            Ok(unit) => *unit,
            Err(why) => return Cell::Odd(why.clone()),
        };
        let Quantity { kind, plausible, usual, .. } = *self.quantity;
        if number == UNKNOWN {
            return if kind == Kind::Vital { Cell::Value(UNKNOWN) } else { Cell::Empty };
        }
        let value = conversion.apply(number);
        if kind == Kind::Age
            && YEARS.contains(&value)
            && let Some(middle) = NaiveDate::from_ymd_opt(value as i32, 7, 1)
        {
            self.doubt.note(0.0, usual);
            return Cell::Birth(Moment::of(middle), Kind::BirthYear, 0.0);
        }
        self.doubt.note(value, if is_stated { plausible } else { usual });
        Cell::Value(value)
    }

    fn spelled(&mut self, cell: &str, unit: &[u8], calendar: &mut Calendar) -> Cell {
        if text::is_missing(cell) {
            return Cell::Empty;
        }
        if self.quantity.kind == Kind::Age {
            if let Some(birth) = calendar.parse(cell.as_bytes(), 1.0).filter(|it| it.is_dated()) {
                let has_century =
                    cell.split(|it: char| !it.is_ascii_digit()).any(|it| it.len() == 4);
                self.doubt.note(0.0, self.quantity.usual);
                return Cell::Birth(birth, Kind::Birth, f64::from(u8::from(!has_century)));
            }
            if let Some(age) = age(cell) {
                return self.number(age, unit);
            }
        }
        let (mut number, mut rest) = split_number(cell);
        if let (Some(half), Some(lower)) = (self.quantity.half, rest.strip_prefix('/')) {
            let (lower, after) = split_number(lower);
            // The mean pressure may follow, in brackets.
            rest = after.split('(').next().unwrap_or_default().trim();
            number = number.zip(lower).map(|both| <[_; 2]>::from(both)[half]);
        }
        let has_unit = |it: &str| {
            it.starts_with(|first: char| first.is_alphabetic() || "%°/[{".contains(first))
                && Conversion::between(it, &self.quantity.unit, &self.quantity.name).is_ok()
        };
        match text::number(cell).map_or((number, rest), |it| (Some(it), "")) {
            (Some(number), "") => self.number(number, unit),
            (Some(number), own) if has_unit(own) => self.number(number, own.as_bytes()),
            _ => Cell::Odd(format!("`{}` is not a number", text::brief(cell))),
        }
    }

    #[inline]
    fn unit(&mut self, given: &[u8]) -> &Result<Unit, String> {
        let known = self.units.iter().position(|it| it.0.iter().eq(given)).unwrap_or_else(|| {
            self.units.truncate(MOST_UNITS);
            self.units.push((given.into(), self.find_unit(given).map_err(|it| it.to_string())));
            self.units.len() - 1
        });
        &self.units[known].1
    }

    #[cold]
    fn find_unit(&self, given: &[u8]) -> Result<Unit> {
        let (Source { times, plus, .. }, Quantity { name, unit, .. }) =
            (self.source, self.quantity);
        let spelled = text::decode(given);
        let is_given = spelled == "%" || given != NULL && !text::is_missing(&spelled);
        let from = self.source.unit.as_deref().or(is_given.then_some(&spelled));
        let conversion = match (times.or(*plus), from) {
            (Some(_), _) => Conversion { times: times.unwrap_or(1.0), plus: plus.unwrap_or(0.0) },
            (_, Some(from)) if !unit.is_empty() => Conversion::between(from, unit, name)?,
            (_, Some(from)) => Conversion::between(from, "years", name).unwrap_or(Conversion::NONE),
            _ => Conversion::NONE,
        };
        Ok(Unit { conversion, is_stated: from.is_some() || times.is_some() })
    }

    pub fn merge(&mut self, other: Self) {
        self.doubt.merge(other.doubt);
        self.units
            .extend(other.units.into_iter().take(MOST_UNITS - self.units.len().min(MOST_UNITS)));
    }

    /// Fails if the values seem to be in another unit.
    pub fn check(&self) -> Result<()> {
        let given = self.units.iter().filter(|it| it.1.is_ok() && !it.0.is_empty());
        let given = given.map(|it| text::decode(&it.0).into_owned()).min();
        let unit = self.source.unit.clone().or(given).unwrap_or(self.quantity.unit.clone());
        let unit = if unit.is_empty() && self.quantity.kind == Kind::Age { "years" } else { &unit };
        self.doubt.check(&format!("`{}`", self.source.from), unit)
    }
}

/// The number at the start of a cell, and the rest.
fn split_number(cell: &str) -> (Option<f64>, &str) {
    let cell = cell.trim_start();
    let end = cell.find(|it| !matches!(it, '0'..='9' | '.' | ',')).unwrap_or(cell.len());
    (text::number(&cell[..end]), cell[end..].trim())
}

/// Records hide the highest ages behind `> 89` or `90+`, which count as the least that they allow.
fn age(cell: &str) -> Option<f64> {
    let at_least = ["≥", ">="].into_iter().find_map(|it| cell.strip_prefix(it));
    let above = cell.strip_prefix('>').filter(|_| at_least.is_none());
    let (number, rest) = split_number(at_least.or(above).unwrap_or(cell));
    let years = Conversion::between(rest, "years", "age").ok();
    let years = years.or(matches!(rest, "" | "+").then_some(Conversion::NONE))?;
    Some(years.apply(number? + f64::from(u8::from(above.is_some()))))
}
