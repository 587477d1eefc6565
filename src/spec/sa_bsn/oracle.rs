use serde::Deserialize;

use crate::{
    core::SensorSet,
    spec::sa_bsn::{Labels, Level},
};

/// The tables that say which level to expect. In each, the first row that fits decides.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Oracles {
    default: Vec<CountRow>,
    weighted: Weighted,
}

/// Fits when at least this many sensors are at each risk.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct CountRow {
    #[serde(default)]
    high: usize,
    #[serde(default)]
    medium: usize,
    level: Level,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Weighted {
    scores: Scores,
    min_divisor: usize,
    least_if_high: Option<Level>,
    levels: Vec<ScoreRow>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Scores {
    low: f64,
    medium: f64,
    high: f64,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct ScoreRow {
    above: Option<f64>,
    from: Option<f64>,
    level: Level,
}

impl Oracles {
    /// The default oracle.
    #[inline]
    pub fn by_counting(&self, labels: Labels) -> Level {
        let (high, medium) = (labels.high.len(), labels.medium.len());
        let row = self.default.iter().find(|row| high >= row.high && medium >= row.medium);
        row.map_or(Level::VeryLow, |row| row.level)
    }

    /// The weighted oracle, in which the `weighted` sensors count `weight` times.
    #[inline]
    pub fn by_score(&self, labels: Labels, weighted: SensorSet, weight: f64) -> Level {
        let Weighted { scores, min_divisor, least_if_high, levels } = &self.weighted;
        let sum = |sensors| {
            let Labels { low, medium, high } = labels.within(sensors);
            scores.low * low.len() as f64
                + scores.medium * medium.len() as f64
                + scores.high * high.len() as f64
        };
        let divisor = labels.known().len().max(*min_divisor).max(1);
        let score = (sum(labels.known() - weighted) + weight * sum(weighted)) / divisor as f64;
        let fits = |row: &&ScoreRow| {
            row.above.is_none_or(|edge| score > edge) && row.from.is_none_or(|edge| score >= edge)
        };
        let level = levels.iter().find(fits).map_or(Level::VeryLow, |row| row.level);
        least_if_high.filter(|_| !labels.high.is_empty()).map_or(level, |least| level.max(least))
    }
}
