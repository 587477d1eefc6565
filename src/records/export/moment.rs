//! Times and dates, as tables spell them.

use chrono::{DateTime, NaiveDate, NaiveTime};
use itertools::Itertools;

use crate::text;

/// In seconds, if a date's day comes first and if its month does. NaN where it cannot.
pub type Moment = [f64; 2];

const UNAMBIGUOUS: [&str; 8] = [
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%d %B %Y",
    "%d-%B-%y",
    "%d-%B-%Y",
    "%B %d, %Y",
    "%B %d %Y",
];
const CLOCKS: [&str; 4] = ["%H:%M:%S%.f", "%H:%M", "%I:%M:%S%.f %p", "%I:%M %p"];

/// A plain number counts `unit` seconds.
pub fn parse(cell: &str, unit: f64) -> Option<Moment> {
    let elapsed = || text::hours_and_minutes(cell.as_bytes()).map(|it| it as f64);
    let zoned = || {
        let time = DateTime::parse_from_rfc3339(cell)
            .or_else(|_| DateTime::parse_from_str(cell, "%Y-%m-%d %H:%M:%S%.f %#z"));
        time.ok().map(|it| it.timestamp_millis() as f64 / 1e3)
    };
    let both = |seconds: Option<f64>| Some([seconds?; 2]);
    both(elapsed())
        .or_else(|| local(cell))
        .or_else(|| both(text::number(cell).map(|it| it * unit).or_else(zoned)))
}

fn local(cell: &str) -> Option<Moment> {
    // The clock begins with the digits before the first colon.
    let start = cell.find(':').map_or(cell.len(), |colon| {
        cell[..colon].trim_end_matches(|it: char| it.is_ascii_digit()).len()
    });
    let (date, clock) = (
        cell[..start].trim_end_matches([' ', 'T', 't', ',']),
        cell[start..].trim_end_matches(" UTC"),
    );
    let clock = if clock.is_empty() {
        NaiveTime::MIN
    } else {
        CLOCKS.iter().find_map(|it| NaiveTime::parse_from_str(clock, it).ok())?
    };
    let seconds = |date: NaiveDate| date.and_time(clock).and_utc().timestamp_millis() as f64 / 1e3;
    if date.is_empty() {
        return Some([seconds(NaiveDate::default()); 2]);
    }
    let Some([first, second, year]) = day_month_year(date) else {
        return UNAMBIGUOUS
            .iter()
            .find_map(|it| NaiveDate::parse_from_str(date, it).ok())
            .map(|it| [seconds(it); 2]);
    };
    let year = if year < 100 { 1969 + (year + 31) % 100 } else { year };
    let both = [(first, second), (second, first)]
        .map(|(day, month)| NaiveDate::from_ymd_opt(year as i32, month, day));
    both.iter().any(Option::is_some).then(|| both.map(|it| it.map_or(f64::NAN, seconds)))
}

/// The numbers of a date that ends in its year.
fn day_month_year(date: &str) -> Option<[u32; 3]> {
    let parts: [&str; 3] = date
        .split(['/', '.', '-'])
        .collect_array()
        .filter(|[first, ..]: &[&str; 3]| first.len() <= 2)?;
    let [first, second, year] = parts.map(|it| it.trim().parse().ok());
    Some([first?, second?, year?])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_moment_is_the_same_one() {
        let expected = Some([1_711_976_700.0 + 12.0 * 86_400.0; 2]);
        for cell in [
            "2024-04-13 13:05:00",
            "2024-04-13T13:05",
            "2024-04-13T15:05:00+02:00",
            "2024-04-13T13:05:00.000Z",
            "2024/4/13 1:05 PM",
            "13 Apr 2024 13:05",
            "13-Apr-24 13:05",
            "April 13, 2024 1:05 pm",
        ] {
            assert_eq!(parse(cell, 1.0), expected, "{cell}");
        }
        let [day_first, month_first] = parse("13.04.24 13:05", 1.0).unwrap();
        assert!(Some([day_first; 2]) == expected && month_first.is_nan());
        assert_eq!([parse("27:45", 1.0), parse("27,75", 3600.0)], [Some([99_900.0; 2]); 2]);
        assert_eq!(["soon", "31/31/2024", "25:61"].map(|it| parse(it, 1.0)), [None; 3]);
    }
}
