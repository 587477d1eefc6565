//! The time of a row, from one column or several, and what a table's times show about each other.

use anyhow::{Result, bail};
use itertools::Itertools;
use strum::EnumCount;

use super::{
    DateOrder, Mapping,
    layout::{column, split_unit},
    moment::{Calendar, DAY, Form, Moment, plain_number},
};
use crate::{
    core::Time,
    text::{self, Rows},
};

/// Where a table keeps its times.
#[derive(Clone)]
pub struct Timing {
    pub columns: Vec<usize>,
    /// The seconds in a plain number.
    unit: f64,
    beside: Beside,
    pub calendar: Calendar,
    /// Rows of one instant tend to follow each other.
    latest: (Vec<u8>, Option<Moment>),
}

/// What the first rows show the second of two columns to be.
#[derive(Clone, Copy, PartialEq)]
enum Beside {
    /// The time of day, which a row must not lack.
    Clock,
    /// The same without its colon, such as 0830.
    Digits,
    /// Anything else, such as a whole date and time, for which the first column may stand in.
    Other,
}

impl Timing {
    /// The columns that the mapping names, and a date beside a single one. None if there are none.
    pub fn columns(header: &[String], mapping: &Mapping) -> Option<Vec<usize>> {
        let mut columns = mapping.time.iter().filter_map(|it| column(header, it)).collect_vec();
        if let [time] = &mapping.time[..] {
            let names = [&text::key(time).replace("time", "date"), "date", "day"];
            let date = names.into_iter().filter_map(|it| column(header, it));
            columns.splice(..0, date.filter(|it| !columns.contains(it)).take(1).collect_vec());
        }
        (!columns.is_empty() || mapping.time.is_empty()).then_some(columns)
    }

    pub fn new(header: &[String], mapping: &Mapping, mut preview: Rows) -> Option<Self> {
        let mut columns = Self::columns(header, mapping)?;
        let named = columns.last().map(|&it| split_unit(&header[it]).1).filter(|it| !it.is_empty());
        let named = named.and_then(|unit| format!("1{unit}").parse::<Time>().ok());
        let (unit, mut calendar) = (named.unwrap_or(mapping.time_unit).secs(), Calendar::default());
        let mut beside = Beside::Other;
        if let [date, time] = columns[..] {
            let (mut dates, mut times) = (0, Vec::new());
            while preview.advance().unwrap_or(false) {
                dates += usize::from(calendar.parse(preview.cell(date), DAY).is_some());
                times.extend(calendar.parse(preview.cell(time), 1.0));
            }
            let numbers = times.iter().filter(|it| it.form == Form::Number).map(|it| it.seconds);
            let numbers = numbers.collect_vec();
            let is_numeric = 2 * numbers.len() > times.len();
            let within_a_day = numbers.iter().all(|it| (0.0..=DAY).contains(&(it * unit)));
            if is_numeric && !within_a_day && numbers.iter().all(|&it| as_clock(it).is_some()) {
                beside = Beside::Digits;
            } else if 2 * times.iter().filter(|it| !it.is_dated()).count() > times.len() {
                beside = Beside::Clock;
            }
            // A column that nobody asked for must not spoil a time that needs no date.
            let is_elapsed = is_numeric && !within_a_day && beside != Beside::Digits;
            if mapping.time.len() == 1 && (dates == 0 || is_elapsed || mapping.elapsed) {
                columns.remove(0);
            }
        }
        Some(Self { columns, unit, beside, calendar, latest: Default::default() })
    }

    #[inline]
    pub fn read(&mut self, row: &Rows) -> Option<Moment> {
        match self.columns[..] {
            [] => Some(Moment { seconds: row.line() as f64 * self.unit, form: Form::Number }),
            [only] => {
                let cell = row.cell(only);
                if cell != self.latest.0 {
                    cell.clone_into(&mut self.latest.0);
                    self.latest.1 = self.calendar.parse(cell, self.unit);
                }
                self.latest.1
            }
            [date, time] => self.pair(row.cell(date), row.cell(time)).or_else(|| {
                (!row.cell(date).is_empty() && !row.cell(time).is_empty())
                    .then(|| self.joined(row))?
            }),
            _ => self.joined(row),
        }
    }

    /// The cells of a row's time as one text.
    pub fn text(&self, row: &Rows) -> Vec<u8> {
        self.columns.iter().map(|&it| row.cell(it)).collect_vec().join(&b' ').trim_ascii().into()
    }

    fn joined(&mut self, row: &Rows) -> Option<Moment> {
        let text = self.text(row);
        self.calendar.parse(&text, self.unit)
    }

    fn pair(&mut self, date: &[u8], time: &[u8]) -> Option<Moment> {
        let day = match *date {
            [y0 @ (b'1' | b'2'), y1, y2, y3, m0, m1, d0, d1] if plain_number(date).is_some() => {
                self.calendar.parse(&[y0, y1, y2, y3, b'-', m0, m1, b'-', d0, d1], DAY)
            }
            _ => self.calendar.parse(date, DAY),
        };
        if time.is_empty() {
            return day.filter(|_| self.beside == Beside::Other);
        }
        let time = self.calendar.parse(time, 1.0)?;
        match time.form {
            Form::Number if self.beside == Beside::Digits => {
                Some(day?.plus(as_clock(time.seconds)?))
            }
            Form::Number => Some(day?.plus(time.seconds * self.unit)),
            Form::Clock => Some(day?.plus(time.seconds)),
            // The mapping names the time of day before the date.
            _ if time.seconds % DAY == 0.0 && day.is_some_and(|it| it.form == Form::Clock) => {
                Some(time.plus(day?.seconds))
            }
            _ => Some(time),
        }
    }
}

/// The seconds of a time of day such as 830.
fn as_clock(digits: f64) -> Option<f64> {
    let valid = digits.fract() == 0.0 && (0.0..=2400.0).contains(&digits) && digits % 100.0 < 60.0;
    valid.then(|| (digits / 100.0).floor() * 3600.0 + digits % 100.0 * 60.0)
}

/// What the times of one table were like.
#[derive(Clone, Default)]
pub struct Forms {
    /// Of the times of vitals, by their form.
    counts: [u64; Form::COUNT],
    /// Whether any moment was of each form, be it a birth.
    seen: [bool; Form::COUNT],
    /// Whether a clock went past 24:00, which no time of day does.
    beyond_a_day: bool,
    /// Whether a number looked like a time of day, as 0030 does.
    padded: bool,
    /// Whether any time told more than its day.
    pub finer_than_days: bool,
}

impl Forms {
    #[inline]
    pub fn note(&mut self, moment: Moment) {
        self.seen[moment.form as usize] = true;
    }

    /// `cell` is the last of the time's.
    #[inline]
    pub fn note_vital(&mut self, moment: Moment, cell: &[u8]) {
        self.counts[moment.form as usize] += 1;
        self.beyond_a_day |= moment.form == Form::Clock && !(0.0..=DAY).contains(&moment.seconds);
        self.padded |= matches!(cell, [b'0', b'0'..=b'9', b'0'..=b'5', b'0'..=b'9']);
        self.finer_than_days = self.finer_than_days || moment.seconds % DAY != 0.0;
    }

    pub fn merge(&mut self, other: &Self) {
        self.counts.iter_mut().zip(other.counts).for_each(|(own, other)| *own += other);
        self.seen.iter_mut().zip(other.seen).for_each(|(own, other)| *own |= other);
        self.beyond_a_day |= other.beyond_a_day;
        self.padded |= other.padded;
        self.finer_than_days |= other.finer_than_days;
    }

    /// How many times of vitals had no date, and how many had one.
    pub fn undated_and_dated(&self) -> (u64, u64) {
        let (undated, dated) = self.counts.split_at(Form::Date as usize);
        (undated.iter().sum(), dated.iter().sum())
    }

    /// Whether they may be times of day, with nothing to tell the days apart.
    pub fn may_cross_midnight(&self) -> bool {
        let has_clocks = self.counts[Form::Clock as usize] > 0 || self.padded;
        has_clocks && !self.beyond_a_day && self.undated_and_dated().1 == 0
    }

    /// None if both fit every date.
    pub fn date_order(&self, given: Option<DateOrder>) -> Result<Option<DateOrder>> {
        let shown =
            [(Form::DayFirst, DateOrder::DayFirst), (Form::MonthFirst, DateOrder::MonthFirst)];
        let shown = shown.into_iter().filter(|it| self.seen[it.0 as usize]).map(|it| it.1);
        match shown.chain(given).all_equal_value() {
            Ok(order) => Ok(Some(order)),
            Err(itertools::AllEqualValueError(None)) => Ok(None),
            Err(_) => {
                bail!("its dates fit no one order of day and month, or not that of `export.dates`")
            }
        }
    }
}
