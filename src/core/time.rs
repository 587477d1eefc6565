use std::{fmt, ops, str::FromStr, time::Duration};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// A span of time, or an instant as the span since the start of the session.
///
/// Whole nanoseconds survive a ROS stamp unchanged, and compare in one instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Time(u64);

impl Time {
    pub const ZERO: Self = Self(0);
    pub const NEVER: Self = Self(u64::MAX);

    pub const fn from_nanos(nanos: u64) -> Self {
        Self(nanos)
    }

    pub const fn from_millis(millis: u64) -> Self {
        Self(millis * 1_000_000)
    }

    pub const fn from_secs(secs: u64) -> Self {
        Self::from_millis(secs * 1000)
    }

    pub fn from_secs_f64(secs: f64) -> Self {
        Self((secs * 1e9).round() as u64)
    }

    pub fn from_stamp(sec: u32, nanosec: u32) -> Self {
        Self::from_secs(sec.into()) + Self(nanosec.into())
    }

    /// Seconds and nanoseconds, as ROS has them.
    pub fn to_stamp(self) -> (u32, u32) {
        let duration = Duration::from(self);
        (duration.as_secs() as u32, duration.subsec_nanos())
    }

    pub const fn nanos(self) -> u64 {
        self.0
    }

    pub fn whole_seconds(self) -> Self {
        Self::from_secs(self.secs() as u64)
    }

    pub fn secs(self) -> f64 {
        self.0 as f64 / 1e9
    }
}

impl ops::Add for Time {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl ops::Sub for Time {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}

impl ops::Mul<u64> for Time {
    type Output = Self;
    fn mul(self, factor: u64) -> Self {
        Self(self.0.saturating_mul(factor))
    }
}

impl ops::Div<u64> for Time {
    type Output = Self;
    fn div(self, parts: u64) -> Self {
        Self(self.0 / parts)
    }
}

impl From<Duration> for Time {
    fn from(duration: Duration) -> Self {
        duration.as_nanos().try_into().map_or(Self::NEVER, Self)
    }
}

impl From<Time> for Duration {
    fn from(time: Time) -> Self {
        Self::from_nanos(time.0)
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Days and months would hide the hours that the user asked for.
        const HOUR: u64 = Time::from_secs(3600).0;
        let rest = humantime::format_duration(Self(self.0 % HOUR).into());
        match (self.0 / HOUR, self.0 % HOUR) {
            (0, _) => rest.fmt(f),
            (hours, 0) => write!(f, "{hours}h"),
            (hours, _) => write!(f, "{hours}h {rest}"),
        }
    }
}

impl FromStr for Time {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        // 1:30 could be minutes or hours, so a clock needs its seconds.
        let clock = crate::text::hours_and_minutes(text.trim().as_bytes())
            .filter(|_| text.matches(':').count() == 2);
        let time = match (clock, crate::text::number(text.trim())) {
            (Some(secs), _) => Some(Self::from_secs(secs)),
            (_, Some(secs)) => (secs >= 0.0).then(|| Self::from_secs_f64(secs)),
            _ => humantime::parse_duration(&text.to_lowercase().replace(',', "."))
                .ok()
                .map(Self::from),
        };
        time.ok_or_else(|| format!("`{text}` is not a time such as 90, 90s, 10m or 1h 30m"))
    }
}

impl Serialize for Time {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Time {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match serde_json::Value::deserialize(deserializer)? {
            serde_json::Value::String(text) => text.parse(),
            number => number.to_string().parse(),
        }
        .map_err(de::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bare_number_is_seconds() {
        assert_eq!("90".parse(), Ok(Time::from_secs(90)));
        assert_eq!("1m 30s".parse(), Ok(Time::from_secs(90)));
        for text in ["0:01:30", "1,5 MIN", "90,0"] {
            assert_eq!(text.parse(), Ok(Time::from_secs(90)), "{text}");
        }
        assert_eq!("0.25".parse(), Ok(Time::from_millis(250)));
    }

    #[test]
    fn negative_times_and_nonsense_are_refused() {
        for text in ["-1", "NaN", "soon", "", "1:30"] {
            assert!(text.parse::<Time>().is_err(), "{text}");
        }
    }
}
