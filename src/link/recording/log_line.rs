//! What ROS and its launchers put around the lines that a node prints.

use chrono::NaiveDateTime;
use memchr::{memchr, memrchr};

use crate::core::Time;

const ESCAPE: u8 = 0x1b;
/// How a line begins in the log file of `mon launch`.
const ROSMON: &str = "%a %Y-%m-%d %H:%M:%S%.3f:";

/// What a logger put before a line, and the line as the hub printed it, with no colour codes.
#[inline]
pub fn undress(line: &[u8]) -> (&[u8], &[u8]) {
    let mut line = line.trim_ascii_end();
    while let Some(colour) = line.ends_with(b"m").then(|| memrchr(ESCAPE, line)).flatten()
        && skip_colours(&line[colour..]).is_empty()
    {
        line = line[..colour].trim_ascii_end();
    }
    line = skip_colours(line);
    // Every format of ROS ends in a bracket, and the hub prints none.
    let end = memrchr(b']', line).map(|at| at + 1).or_else(|| after_rosmon(line)).unwrap_or(0);
    let (prefix, text) = line.split_at(end);
    (prefix, skip_colours(text.strip_prefix(b":").unwrap_or(text)))
}

#[inline]
fn skip_colours(mut text: &[u8]) -> &[u8] {
    while let [ESCAPE, code @ ..] = text.trim_ascii_start() {
        text = memchr(b'm', code).map_or(&[], |end| &code[end + 1..]);
    }
    text.trim_ascii_start()
}

/// Where the node's name ends, in a line that did not go through ROS's logger.
#[inline]
fn after_rosmon(line: &[u8]) -> Option<usize> {
    const STAMP: usize = "Sun 2031-03-02 08:00:00.000:".len();
    let rest = line.get(STAMP..).filter(|_| line[STAMP - 1] == b':' && line[8] == b'-')?;
    Some(STAMP + memchr(b':', rest)?)
}

/// The time in what a logger put before a line.
pub fn time(prefix: &[u8]) -> Option<Time> {
    // Under a simulated clock a stamp is `wall, simulated`.
    let seconds = |text: &[u8]| {
        let (seconds, length) = fast_float2::parse_partial::<f64, _>(text).ok()?;
        let is_whole = matches!(text.get(length), Some(b']' | b',' | b' '));
        (is_whole && text[0].is_ascii_digit()).then(|| Time::from_secs_f64(seconds))
    };
    // The node's own stamp comes after that of a launcher.
    prefix.rsplit(|&byte| byte == b'[').find_map(seconds).or_else(|| {
        let start = prefix.utf8_chunks().next()?.valid();
        let (date, _) = NaiveDateTime::parse_and_remainder(start, ROSMON).ok()?;
        Some(Time::from_millis(date.and_utc().timestamp_millis().try_into().ok()?))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_logger_gives_up_its_time_and_the_hubs_text() {
        for (before, after) in [
            ("[ INFO] [90.5]: ", ""),
            ("\x1b[0m[ INFO] [90.5, 3.0]: ", "\x1b[0m\r"),
            ("[INFO] [90.5] [central_hub]: ", ""),
            ("[hub-1] [INFO] [90.5] [central_hub]: ", ""),
            ("91.25 [hub-1] \x1b[0m[INFO] [90.5] [central_hub]: ", "\x1b[0m\x1b[0m"),
            ("90.500000000 INFO /g4t1 [/ws/hub.cpp:10(process)] [topics: /rosout] ", ""),
            ("90.500000000 INFO [hub.cpp:10(process) [topics: /rosout, /status] ", ""),
            ("Thu 1970-01-01 00:01:30.500:       /g4t1: [G4T1::process]: ", ""),
            ("Thu 1970-01-01 00:01:30.500:       /g4t1: ", ""),
        ] {
            let line = format!("{before}| ECG_RISK: 5{after}");
            let (prefix, text) = undress(line.as_bytes());
            assert_eq!(text, b"| ECG_RISK: 5", "{line}");
            assert_eq!(time(prefix), Some(Time::from_millis(90_500)), "{line}");
        }
    }

    #[test]
    fn a_bare_line_has_no_time() {
        assert_eq!(undress(b" Trm: 36.5\r"), (&b""[..], &b"Trm: 36.5"[..]));
        assert_eq!(time(b""), None);
    }
}
