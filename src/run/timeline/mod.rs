//! A session in a bounded number of equal bins, for the report to draw and for comparisons.

mod bin;
mod builder;
mod close_ups;
mod strip;

use std::ops::Range;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use strum::VariantArray;

pub use self::{
    bin::{ADAPTED, FAILED, ON_DEMAND, PERIODIC},
    builder::TimelineBuilder,
    close_ups::Reach,
};
use self::{
    bin::{Bin, Extent},
    strip::{FINEST, Strip},
};
use crate::{spec::sa_bsn::Level, text};

/// With several beds, `vitals` and `outputs` list those of one bed after those of another.
#[derive(Default, Serialize, Deserialize)]
pub struct Timeline {
    format: u32,
    pub vitals: Vec<String>,
    /// None for the SA-BSN, whose answer is its level.
    #[serde(default)]
    pub outputs: Vec<OutputLane>,
    /// For each sensor, how long it was known to be off or silent.
    pub seconds_off: Vec<f64>,
    #[serde(flatten)]
    whole: Strip,
    #[serde(default)]
    close_ups: Vec<Strip>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct OutputLane {
    pub name: String,
    pub unit: String,
    /// Unless its answers are numbers, each with the number that stands for it in a bin.
    pub names: Vec<(f64, String)>,
}

/// A `sensor` of none means the hub, and spans are in seconds.
impl Timeline {
    pub const FILE: &str = "timeline.json";
    const FORMAT: u32 = 1;

    /// Fails unless a stored timeline can answer these questions.
    pub fn check(&self) -> Result<()> {
        text::check_format(self.format, Self::FORMAT)?;
        let lanes = (self.vitals.len(), self.outputs.len());
        let fit = self.whole.bins.iter().all(|it| (it.readings.len(), it.outputs.len()) == lanes);
        ensure!(
            self.width() >= FINEST.secs() && fit && self.seconds_off.len() == self.vitals.len(),
            "it is damaged"
        );
        Ok(())
    }

    /// Of a bin.
    pub fn width(&self) -> f64 {
        self.whole.width
    }

    /// Of the finest bins that it has for all of a span.
    pub fn width_in(&self, span: &Range<f64>) -> f64 {
        let holds = |it: &&Strip| it.start <= span.start && span.end <= it.end();
        self.close_ups.iter().find(holds).unwrap_or(&self.whole).width
    }

    pub fn mean_level(&self, span: Range<f64>) -> Option<f64> {
        let [outcomes, levels] = [0, 1].map(|part| {
            self.within(&span).iter().map(|bin| bin.outcomes[part] as f64).sum::<f64>()
        });
        (outcomes > 0.0).then(|| levels / outcomes)
    }

    /// Whether the SA-BSN ever gave a level as high as this.
    pub fn has_level(&self, level: u8) -> bool {
        self.whole.bins.iter().filter_map(|bin| bin.actual.ends()).any(|it| it[1] >= level.into())
    }

    /// The least and the greatest answer that stood.
    pub fn answers(&self, output: usize, span: Range<f64>) -> Option<[f64; 2]> {
        let all = self.within(&span).iter().map(|bin| bin.outputs[output].0);
        Some(all.fold(Extent::default(), Extent::joined).ends()?.map(f64::from))
    }

    /// Messages a second.
    pub fn rate(&self, sensor: Option<usize>, span: Range<f64>) -> Option<f64> {
        let bins = self.within(&span);
        let messages: f64 = bins.iter().map(|bin| bin.messages(sensor) as f64).sum();
        (!bins.is_empty()).then(|| messages / (bins.len() as f64 * self.width()))
    }

    /// To the width of a bin. None for one that never sent.
    pub fn longest_silence(&self, sensor: Option<usize>, until: f64) -> Option<f64> {
        let bins = self.within(&(0.0..until));
        let longest = bins.split(|bin| bin.messages(sensor) > 0).map(<[Bin]>::len).max()?;
        (longest < bins.len()).then_some(longest as f64 * self.width())
    }

    fn within(&self, span: &Range<f64>) -> &[Bin] {
        let bins = &self.whole.bins;
        let [first, end] = [span.start, span.end]
            .map(|time| ((time / self.width()).round() as usize).min(bins.len()));
        &bins[first..end]
    }
}

impl OutputLane {
    /// The SA-BSN's.
    pub fn of_levels() -> Self {
        let names = Level::VARIANTS.iter().map(|&it| (f64::from(it as u8), it.to_string()));
        Self { name: "level".into(), unit: String::new(), names: names.collect() }
    }
}
