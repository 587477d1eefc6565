use serde::{Deserialize, Serialize};

/// An interval with both ends.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "[f64; 2]", into = "[f64; 2]")]
pub struct Range {
    pub min: f64,
    pub max: f64,
}

impl Range {
    pub fn contains(self, value: f64) -> bool {
        (self.min <= value) & (value <= self.max)
    }

    pub fn width(self) -> f64 {
        self.max - self.min
    }

    /// The value that lies this share of the way up.
    pub fn at(self, share: f64) -> f64 {
        self.min + share * self.width()
    }
}

impl TryFrom<[f64; 2]> for Range {
    type Error = String;

    fn try_from([min, max]: [f64; 2]) -> Result<Self, String> {
        (min < max).then_some(Self { min, max }).ok_or(format!("{min} is not below {max}"))
    }
}

impl From<Range> for [f64; 2] {
    fn from(range: Range) -> Self {
        [range.min, range.max]
    }
}
