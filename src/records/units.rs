//! Converts values, and notices those that seem to be in another unit than they should.

use anyhow::{Context, Result, ensure};

use crate::{spec::sa_bsn::Range, text};

/// Spellings of one unit, and how to get from it to the first of its kind.
type Unit = (&'static [&'static str], f64, f64);

/// Brackets and case make no difference, so `degF` stands for UCUM's `[degF]` too.
const KINDS: [&[Unit]; 8] = [
    &[
        (
            &["°C", "Cel", "degC", "celsius", "degree celsius", "degrees celsius", "degrees C"],
            1.0,
            0.0,
        ),
        (
            &["°F", "degF", "fahrenheit", "degree fahrenheit", "degrees fahrenheit", "degrees F"],
            1.0 / 1.8,
            -32.0 / 1.8,
        ),
        (&["K", "kelvin"], 1.0, -273.15),
    ],
    &[(&["mmHg", "torr"], 1.0, 0.0), (&["kPa"], 7.50062, 0.0)],
    &[
        (
            &[
                "bpm",
                "/min",
                "1/min",
                "min-1",
                "per minute",
                "beats/min",
                "beats/minute",
                "beats per minute",
            ],
            1.0,
            0.0,
        ),
        (
            &["rpm", "brpm", "insp/min", "breaths/min", "breaths/minute", "breaths per minute"],
            1.0,
            0.0,
        ),
        (&["Hz"], 60.0, 0.0),
    ],
    &[(&["%", "percent"], 1.0, 0.0), (&["fraction", "1"], 100.0, 0.0)],
    &[
        (&["cm"], 1.0, 0.0),
        (&["mm"], 0.1, 0.0),
        (&["m"], 100.0, 0.0),
        (&["in", "inch", "inches", "in_i", "in_us"], 2.54, 0.0),
        (&["ft", "feet", "ft_i", "ft_us"], 30.48, 0.0),
    ],
    &[
        (&["kg"], 1.0, 0.0),
        (&["g"], 0.001, 0.0),
        (&["lb", "lbs", "pound", "pounds", "lb_av"], 0.453_592_37, 0.0),
        (&["oz", "oz_av"], 0.453_592_37 / 16.0, 0.0),
    ],
    &[
        (&["years", "year", "yrs", "yr", "y", "a"], 1.0, 0.0),
        (&["months", "month", "mo"], 1.0 / 12.0, 0.0),
        (&["days", "day", "d"], 1.0 / 365.25, 0.0),
    ],
    // The molar mass is that of glucose.
    &[(&["mg/dL"], 1.0, 0.0), (&["g/L"], 100.0, 0.0), (&["mmol/L"], 18.016, 0.0)],
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Conversion {
    pub times: f64,
    pub plus: f64,
}

impl Conversion {
    pub const NONE: Self = Self { times: 1.0, plus: 0.0 };

    /// `quantity` is the name of what is measured.
    pub fn between(from: &str, to: &str, quantity: &str) -> Result<Self> {
        // UCUM's notes in braces, as in `{beats}/min`, are no part of a unit.
        let bare = from.split(['{', '}']).step_by(2).collect::<String>();
        let in_kind = |kind: &[Unit]| {
            let find = |name| {
                kind.iter().find(|(spellings, ..)| spellings.iter().any(|it| text::same(it, name)))
            };
            let ((_, times, plus), (_, back, offset)) = (find(&*bare)?, find(to)?);
            Some(Self { times: times / back, plus: (plus - offset) / back })
        };
        let kinds = &KINDS[..KINDS.len() - usize::from(!text::key(quantity).contains("glucose"))];
        let known = text::same(&bare, to)
            .then_some(Self::NONE)
            .or_else(|| kinds.iter().find_map(|it| in_kind(it)));
        known.with_context(|| {
            format!(
                "cannot convert {quantity} from `{from}` to `{to}`; \
                 give its source `times` and `plus`"
            )
        })
    }

    /// Rounded, so that 100.4 °F is on the edge at 38 °C and not beside it.
    pub fn apply(self, value: f64) -> f64 {
        if self == Self::NONE {
            value
        } else {
            ((value * self.times + self.plus) * 1e6).round() / 1e6
        }
    }
}

/// How many values of one quantity were as most are, and how many not.
#[derive(Clone, Copy, Default)]
pub struct Doubt {
    usual: u64,
    unusual: u64,
}

impl Doubt {
    /// A few stray values are no wrong unit.
    pub const FEW: u64 = 10;

    pub fn note(&mut self, value: f64, usual: Range) {
        *if usual.contains(value) { &mut self.usual } else { &mut self.unusual } += 1;
    }

    pub fn count(self) -> u64 {
        self.usual + self.unusual
    }

    pub fn merge(&mut self, other: Self) {
        self.usual += other.usual;
        self.unusual += other.unusual;
    }

    pub fn note_implausible(&mut self, count: u64) {
        self.unusual += count;
    }

    pub fn check(self, what: &str, unit: &str) -> Result<()> {
        let Self { usual, unusual } = self;
        let fine = if usual == 0 { unusual == 0 } else { unusual <= usual + Self::FEW };
        ensure!(
            fine,
            "{unusual} of {} values of {what} are implausible: are they in {unit}?",
            usual + unusual
        );
        Ok(())
    }
}
