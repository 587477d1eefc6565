use super::{normalised, pick};
use crate::{
    records::{BINS, Histogram},
    spec::sa_bsn::Range,
};

/// How the values of one state are spread over its range.
#[derive(Clone)]
pub struct Spread {
    pub range: Range,
    shares: [f64; BINS],
}

impl Spread {
    /// Even where nothing was measured.
    pub fn new(range: Range, measured: Option<&Histogram>) -> Self {
        let measured = measured.filter(|histogram| histogram.0 != [0; BINS]);
        Self {
            range,
            shares: normalised(measured.map_or([1.0; BINS], |it| it.0.map(|count| count as f64))),
        }
    }

    /// The value below which this share of the values lies.
    pub fn quantile(&self, share: f64) -> f64 {
        let (bin, within) = pick(&self.shares, share);
        self.range.at((bin as f64 + within) / BINS as f64)
    }

    /// The same among the values below a limit, which must lie above the start of the range.
    pub fn quantile_below(&self, share: f64, limit: f64) -> f64 {
        let bins = (limit - self.range.min) / self.range.width() * BINS as f64;
        let below = self
            .shares
            .iter()
            .zip(0..)
            .map(|(it, bin)| it * (bins - f64::from(bin)).clamp(0.0, 1.0));
        let value = self.quantile(share * below.sum::<f64>());
        if value < limit { value } else { Range { max: limit, ..self.range }.at(share) }
    }

    /// The probability of the bin that holds a value.
    pub fn probability(&self, value: f64) -> f64 {
        self.shares[Histogram::bin(self.range, value)]
    }
}
