//! From a sensor's value to its risk, 0 to 100.

use crate::spec::sa_bsn::{Label, Range, Ranges};

/// The real SA-BSN's risk function, to the bit.
#[derive(Clone, Debug)]
pub struct RealRisk {
    /// In the order in which the SA-BSN tries them: low, then mid and high, falling before rising.
    ranges: [Range; 5],
    /// For each range, the value of least risk and the distance from there to the greatest.
    origins: [f64; 5],
    spans: [f64; 5],
}

impl RealRisk {
    const LABELS: [Label; 5] = [Label::Low, Label::Medium, Label::Medium, Label::High, Label::High];

    pub fn new(ranges: &Ranges) -> Self {
        let slots = ranges.slots();
        let order = [2, 1, 3, 0, 4].map(|slot| slots[slot]);
        let placeholder = Range { min: -1.0, max: -1.0 };
        let ranges = order.map(|state| ranges.get(state).unwrap_or(placeholder));
        let [low, mid0, mid1, high0, high1] = ranges;
        let middle = (low.max + low.min) / 2.0;
        Self {
            ranges,
            origins: [middle, mid0.max, mid1.min, high0.max, high1.min],
            spans: [low.max - middle, mid0.width(), mid1.width(), high0.width(), high1.width()],
        }
    }

    /// The ranges under the names of the SA-BSN's parameters.
    pub fn parameters(&self) -> [(&'static str, Range); 5] {
        let names = ["LowRisk", "MidRisk0", "MidRisk1", "HighRisk0", "HighRisk1"];
        std::array::from_fn(|range| (names[range], self.ranges[range]))
    }

    /// The risk of a value, or -1 outside every range.
    #[inline(always)]
    pub fn of(&self, value: f64) -> f64 {
        const WIDTHS: [f64; 5] = [20.0, 44.0, 44.0, 34.0, 34.0];
        const FLOORS: [f64; 5] = [0.0, 21.0, 21.0, 66.0, 66.0];
        self.range_of(value).map_or(-1.0, |range| {
            (value - self.origins[range]).abs() / self.spans[range] * WIDTHS[range] + FLOORS[range]
        })
    }

    /// The label of the range that holds a value.
    pub fn label_of(&self, value: f64) -> Option<Label> {
        self.range_of(value).map(|range| Self::LABELS[range])
    }

    /// Tests every range, because a search would end at a place that no processor can predict.
    #[inline(always)]
    fn range_of(&self, value: f64) -> Option<usize> {
        let holders = self
            .ranges
            .iter()
            .zip(0..)
            .fold(0u32, |bits, (range, bit)| bits | u32::from(range.contains(value)) << bit);
        Some(holders.trailing_zeros() as usize).filter(|&first| first < self.ranges.len())
    }
}
