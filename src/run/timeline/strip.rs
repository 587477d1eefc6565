//! A stretch of a session in a bounded number of equal bins.

use serde::{Deserialize, Serialize};

use super::bin::{Bin, Latest, Mark};
use crate::core::Time;

pub const FINEST: Time = Time::from_millis(125);

#[derive(Default, Serialize, Deserialize)]
pub struct Strip {
    /// In seconds, as is the width of a bin.
    #[serde(default)]
    pub start: f64,
    pub width: f64,
    pub bins: Vec<Bin>,
}

impl Strip {
    pub fn end(&self) -> f64 {
        self.start + self.width * self.bins.len() as f64
    }
}

/// Sorts marks into bins, which it joins in pairs whenever there are too many.
pub struct Binner {
    pub latest: Latest,
    start: Time,
    width: Time,
    most_bins: usize,
    bins: Vec<Bin>,
    open: Bin,
    open_until: Time,
}

impl Binner {
    pub fn new(start: Time, most_bins: usize, latest: Latest) -> Self {
        let (bins, open) = (Vec::new(), Bin::after(&latest));
        Self { latest, start, width: FINEST, most_bins, bins, open, open_until: start + FINEST }
    }

    #[inline(always)]
    pub fn add(&mut self, now: Time, mark: Mark) {
        while now >= self.open_until && self.open_until < Time::NEVER {
            self.close_bin();
        }
        self.open.add(mark, &mut self.latest);
    }

    pub fn finish(mut self, end: Time) -> Strip {
        while self.open_until < end {
            self.close_bin();
        }
        self.close_bin();
        self.bins.iter_mut().for_each(Bin::trim);
        Strip { start: self.start.secs(), width: self.width.secs(), bins: self.bins }
    }

    #[cold]
    fn close_bin(&mut self) {
        self.open.hold(&self.latest);
        self.bins.push(std::mem::replace(&mut self.open, Bin::after(&self.latest)));
        if self.bins.len() >= self.most_bins && self.bins.len().is_multiple_of(2) {
            let pairs = self.bins.as_chunks().0.iter();
            self.bins = pairs.map(|[first, second]| first.joined(second)).collect();
            self.width = self.width * 2;
        }
        self.open_until = self.start + self.width * (self.bins.len() as u64 + 1);
    }
}
