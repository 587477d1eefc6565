//! Times and dates, as tables spell them.

use chrono::{Datelike, NaiveDate};
use foldhash::HashMap;
use itertools::Itertools;
use strum::{EnumCount, FromRepr};

use crate::{core::Time, text};

pub const DAY: f64 = 86_400.0;

/// A year of two digits comes first, since `%Y` would take it for one of the first century.
const UNAMBIGUOUS: [&str; 14] = [
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%d %B %y",
    "%d %B %Y",
    "%d-%B-%y",
    "%d-%B-%Y",
    "%d/%B/%y",
    "%d/%B/%Y",
    "%d. %B %Y",
    "%B %d, %Y",
    "%B %d %Y",
    "%A, %d %B %Y",
    "%A, %B %d, %Y",
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Moment {
    /// Since 1970, if it has a date.
    pub seconds: f64,
    pub form: Form,
}

#[derive(Clone, Copy, Debug, PartialEq, EnumCount, FromRepr)]
#[repr(u8)]
pub enum Form {
    Number,
    /// A time of day, or hours and minutes since some start.
    Clock,
    Date,
    /// A date such as 13/04/2024, which shows the order of all dates in its table.
    DayFirst,
    MonthFirst,
    /// One such as 01/02/2024, taken with its day first until the whole table is read.
    Either,
}

impl Moment {
    /// Of what has no time, such as an age.
    pub const ALWAYS: Self = Self { seconds: f64::MIN, form: Form::Number };

    pub fn is_dated(self) -> bool {
        !matches!(self.form, Form::Number | Form::Clock)
    }

    pub fn of(date: NaiveDate) -> Self {
        Self { seconds: f64::from(date.to_epoch_days()) * DAY, form: Form::Date }
    }

    pub fn date(self) -> Option<NaiveDate> {
        NaiveDate::from_epoch_days((self.seconds / DAY).floor() as i32)
    }

    pub fn plus(self, seconds: f64) -> Self {
        // A date whose order is still open has to stay that date.
        let seconds = if self.form == Form::Either { seconds.min(DAY - 1e-3) } else { seconds };
        Self { seconds: self.seconds + seconds, ..self }
    }

    /// What it is if the month comes first.
    pub fn month_first(self) -> Self {
        let date = (self.form == Form::Either).then(|| self.date()).flatten();
        let swapped = date.and_then(|it| NaiveDate::from_ymd_opt(it.year(), it.day(), it.month()));
        swapped.map_or(self, |it| Self::of(it).plus(self.seconds.rem_euclid(DAY)))
    }
}

/// Reads moments, and remembers the dates that are slow to read.
#[derive(Clone, Default)]
pub struct Calendar(HashMap<Box<[u8]>, Option<Moment>>);

impl Calendar {
    const MOST_DATES: usize = 1 << 16;

    /// A plain number counts `unit` seconds.
    #[inline]
    pub fn parse(&mut self, cell: &[u8], unit: f64) -> Option<Moment> {
        if let Some((date, rest)) = cell.split_first_chunk()
            && let Some(date) = iso_date(date)
            && let [b' ' | b'T', time @ ..] = rest
            && let Some(seconds) = clock(time)
        {
            return Some(date.plus(seconds));
        }
        let moment = match plain_number(cell) {
            Some(it) => Some(Moment { seconds: it * unit, form: Form::Number }),
            None => self.spelled(cell).or_else(|| {
                let cell = text::decode(cell);
                let span = || cell.parse().ok().map(|it: Time| it.secs());
                let seconds = text::number(&cell).map(|it| it * unit).or_else(span)?;
                Some(Moment { seconds, form: Form::Number })
            }),
        };
        moment.filter(|it| it.seconds.is_finite())
    }

    fn spelled(&mut self, cell: &[u8]) -> Option<Moment> {
        let Some(colon) = memchr::memchr(b':', cell) else { return self.date(cell) };
        let hour = cell[..colon].iter().rposition(|it| !it.is_ascii_digit()).map_or(0, |it| it + 1);
        let is_sas = hour >= 3 && cell[hour - 3..hour].iter().all(u8::is_ascii_alphabetic);
        let (date, time) = match &cell[..hour] {
            [] => return Some(Moment { seconds: clock(cell)?, form: Form::Clock }),
            b"-" => return Some(Moment { seconds: -clock(&cell[1..])?, form: Form::Clock }),
            // As in 13MAR2031:11:00:00.
            _ if is_sas || colon - hour == 4 => (&cell[..colon], &cell[colon + 1..]),
            [date @ .., b'T' | b't'] | date => (date.trim_ascii_end(), &cell[hour..]),
        };
        Some(self.date(date.strip_suffix(b",").unwrap_or(date))?.plus(clock(time)?))
    }

    fn date(&mut self, date: &[u8]) -> Option<Moment> {
        if let Some(known) = date.try_into().ok().and_then(iso_date) {
            return Some(known);
        }
        self.0.get(date).copied().unwrap_or_else(|| {
            if self.0.len() == Self::MOST_DATES {
                self.0.clear();
            }
            *self.0.entry(date.into()).or_insert(any_date(text::decode(date).trim()))
        })
    }
}

/// The usual spelling of a number, which is quick to read.
#[inline]
pub fn plain_number(cell: &[u8]) -> Option<f64> {
    fast_float2::parse(cell).ok().filter(|it: &f64| it.is_finite())
}

/// Nearly all large tables spell their dates so, and `chrono` takes ten times as long to read one.
#[inline]
fn iso_date(date: &[u8; 10]) -> Option<Moment> {
    let [year @ .., b'-', m0, m1, b'-', d0, d1] = date else { return None };
    let (year, month, day) = (whole(year)?, whole(&[*m0, *m1])?, whole(&[*d0, *d1])?);
    NaiveDate::from_ymd_opt(year as i32, month, day).map(Moment::of)
}

#[inline]
fn whole(digits: &[u8]) -> Option<u32> {
    let valid = (1..=6).contains(&digits.len()) && digits.iter().all(u8::is_ascii_digit);
    valid.then(|| digits.iter().fold(0, |sum, digit| 10 * sum + u32::from(digit - b'0')))
}

fn any_date(date: &str) -> Option<Moment> {
    let Some([first, second, year]) = day_month_year(date) else {
        let parse = |format| NaiveDate::parse_from_str(date, format).ok();
        return UNAMBIGUOUS.into_iter().find_map(parse).map(Moment::of);
    };
    let year = if year < 100 { 1969 + (year + 31) % 100 } else { year };
    let date = |month, day| NaiveDate::from_ymd_opt(year as i32, month, day);
    let (date, form) = match (date(second, first), date(first, second)) {
        (Some(date), Some(_)) => (date, Form::Either),
        (Some(date), None) => (date, Form::DayFirst),
        (None, date) => (date?, Form::MonthFirst),
    };
    Some(Moment { form, ..Moment::of(date) })
}

/// The numbers of a date that ends in its year.
fn day_month_year(date: &str) -> Option<[u32; 3]> {
    let parts: [&str; 3] = date
        .split(['/', '.', '-'])
        .collect_array()
        .filter(|[first, ..]: &[&str; 3]| first.len() <= 2)?;
    let [first, second, year] = parts.map(|it| whole(it.trim().as_bytes()));
    Some([first?, second?, year?])
}

/// Hours and minutes, perhaps with seconds, AM or PM, and a zone, in seconds of UTC.
#[inline]
fn clock(time: &[u8]) -> Option<f64> {
    let sixtieths = |digits: &[u8]| whole(digits).filter(|&it| it < 60).map(f64::from);
    if let [h0, h1, b':', m0, m1, b':', s0, s1] = *time {
        let minutes = f64::from(whole(&[h0, h1])?) * 60.0 + sixtieths(&[m0, m1])?;
        return Some(minutes * 60.0 + sixtieths(&[s0, s1])?);
    }
    let end = time.iter().position(|it| !matches!(it, b'0'..=b':' | b'.' | b','));
    let (digits, rest) = time.split_at(end.unwrap_or(time.len()));
    let (digits, fraction) = match digits.iter().position(|it| matches!(it, b'.' | b',')) {
        Some(point) => (&digits[..point], &digits[point + 1..]),
        None => (digits, &[][..]),
    };
    let fraction = fraction.iter().try_rfold(0.0, |sum, &digit| {
        Some((sum + f64::from(char::from(digit).to_digit(10)?)) / 10.0)
    })?;
    let (seconds, rest) = (text::hours_and_minutes(digits)?, rest.trim_ascii());
    let half = |name: &[u8; 2]| {
        let (word, zone) = rest.split_first_chunk::<2>()?;
        (word.eq_ignore_ascii_case(name) && seconds < 13 * 3600).then_some(zone)
    };
    let (seconds, zone) = match (half(b"am"), half(b"pm")) {
        (Some(zone), _) => (seconds % 43_200, zone),
        (_, Some(zone)) => (seconds % 43_200 + 43_200, zone),
        _ => (seconds, rest),
    };
    Some(seconds as f64 + fraction - offset(zone.trim_ascii())?)
}

/// How many seconds a zone is ahead of UTC.
fn offset(zone: &[u8]) -> Option<f64> {
    let (sign, hours, minutes) = match zone {
        b"" | b"Z" | b"z" | b"UTC" | b"GMT" => return Some(0.0),
        &[sign @ (b'+' | b'-'), h0, h1] => (sign, [h0, h1], *b"00"),
        &[sign @ (b'+' | b'-'), h0, h1, m0, m1] | &[sign @ (b'+' | b'-'), h0, h1, b':', m0, m1] => {
            (sign, [h0, h1], [m0, m1])
        }
        _ => return None,
    };
    let seconds = f64::from(whole(&hours)? * 3600 + whole(&minutes)? * 60);
    Some(if sign == b'-' { -seconds } else { seconds })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(cell: &str) -> Option<Moment> {
        Calendar::default().parse(cell.as_bytes(), 3600.0)
    }

    #[test]
    fn every_spelling_of_a_moment_is_the_same_one() {
        for cell in [
            "2024-04-13 13:05:00",
            "2024-04-13T13:05",
            "2024-04-13T15:05:00+02:00",
            "2024-04-13 08:05:00 -0500",
            "2024-04-13 14:05:00+01",
            "2024-04-13T13:05:00.000Z",
            "2024/4/13 1:05 PM",
            "13 Apr 2024 13:05",
            "13-Apr-24 13:05",
            "April 13, 2024 1:05 pm",
            "13.04.24 13:05",
            "4/13/2024, 13:05",
            "13APR2024:13:05:00",
            "13apr24:13:05",
            "13APR2024 13:05",
        ] {
            assert_eq!(parse(cell).map(|it| it.seconds), Some(1_713_013_500.0), "{cell}");
        }
        let seconds = ["27:45", "27,75", "27h 45m", "-0:30", "12:00:01.5 AM"]
            .map(|it| parse(it).unwrap().seconds);
        assert_eq!(seconds, [99_900.0, 99_900.0, 99_900.0, -1800.0, 1.5]);
        assert_eq!(["soon", "31/31/2024", "25:61", "2024-04-13T0"].map(parse), [None; 4]);
    }

    #[test]
    fn a_date_that_fits_both_orders_can_still_be_read_in_either() {
        let moment = parse("01/02/2024 08:00").unwrap();
        assert_eq!(moment.seconds, parse("2024-02-01 08:00").unwrap().seconds);
        assert_eq!(Some(moment.month_first()), parse("2024-01-02 08:00"));
    }
}
