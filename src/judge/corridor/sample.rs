//! What is known of a signal at one moment.

/// The least and the most that a number may be. They differ while an injected fault leaves the
/// part behind it in doubt.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Span {
    pub least: f64,
    pub most: f64,
}

/// A signal as the product of its factors: one for each part in the system's reliability, and else
/// a single one.
#[derive(Clone, Debug, PartialEq)]
pub struct Sample(pub Vec<Span>);

impl Span {
    pub const ANY: Self = Self { least: f64::NEG_INFINITY, most: f64::INFINITY };
    pub const ANY_SHARE: Self = Self { least: 0.0, most: 1.0 };
}

impl From<f64> for Span {
    fn from(value: f64) -> Self {
        Self { least: value, most: value }
    }
}

impl<T: Into<Span>> From<T> for Sample {
    fn from(value: T) -> Self {
        Self(vec![value.into()])
    }
}

impl Sample {
    pub fn span(&self) -> Span {
        let times = |a: Span, b: &Span| Span { least: a.least * b.least, most: a.most * b.most };
        self.0.iter().fold(1.0.into(), times)
    }

    /// Lets each factor also be what it was in another sample.
    pub fn allow(&mut self, other: &Self) {
        for (own, other) in self.0.iter_mut().zip(&other.0) {
            *own = Span { least: own.least.min(other.least), most: own.most.max(other.most) };
        }
    }
}
