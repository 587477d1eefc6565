//! Bands as a clinical chart prints them.

use anyhow::{Context, Result, bail, ensure};

use super::{
    document::Bands,
    expression::{Kind, Names},
};
use crate::{core::Range, text};

#[derive(Clone, Debug, PartialEq)]
pub struct Chart {
    /// Where each band but the first begins.
    pub starts: Vec<f64>,
    /// The points of each band, or the code of its name.
    pub labels: Vec<f64>,
    pub kind: Kind,
}

impl Chart {
    /// A value is rounded to the step first, so a band begins half a step before its first value.
    pub fn new(bands: &Bands, step: f64, range: Range, names: &mut Names) -> Result<Self> {
        let mut rows = Vec::new();
        for (written, label) in bands {
            let ends = ends(written, step).with_context(|| written.clone())?;
            let label = match (text::typed::<f64>(label.clone()).ok(), label.as_str()) {
                (Some(points), _) => (points, Kind::Number),
                (_, Some(name)) => (names.code(name), Kind::Name),
                _ => bail!("{written}: a band has points or a name"),
            };
            rows.push((ends, written, label));
        }
        rows.sort_by(|a, b| a.0[0].total_cmp(&b.0[0]));
        let (Some(first), Some(last)) = (rows.first(), rows.last()) else { bail!("it is empty") };
        ensure!(
            first.0[0] <= range.min && last.0[1] >= range.max,
            "no band holds some values of the range, {} to {}; begin with `up to` and end with `from`",
            range.min,
            range.max
        );
        let (kind, mut starts) = (first.2.1, Vec::new());
        for (([_, end], lower, _), ([start, _], upper, label)) in rows.iter().zip(&rows[1..]) {
            let steps = (start - end) / step;
            ensure!(steps > 1e-6, "{upper}: it overlaps the band `{lower}`");
            ensure!(
                steps < 1.0 + 1e-6,
                "{upper}: the gap after the band `{lower}` is wider than the vital's step of {step}"
            );
            ensure!(label.1 == kind, "{upper}: some bands have points, and some have names");
            starts.push(start.midpoint(*end));
        }
        Ok(Self { starts, labels: rows.iter().map(|row| row.2.0).collect(), kind })
    }

    #[inline]
    pub fn label(&self, value: f64) -> f64 {
        if value.is_nan() { value } else { self.labels[zone(&self.starts, value)] }
    }
}

/// How many of some rising starts a value has reached.
#[inline]
pub fn zone(starts: &[f64], value: f64) -> usize {
    starts.iter().map(|&start| usize::from(value >= start)).sum()
}

/// The least and the greatest value of a band.
fn ends(written: &str, step: f64) -> Result<[f64; 2]> {
    let band = written.trim().to_lowercase().replace(['–', '—'], "-");
    let number = |forms: &[&str]| {
        forms.iter().find_map(|form| {
            let (before, after) = form.split_once('#')?;
            text::number(band.strip_prefix(before)?.strip_suffix(after)?)
        })
    };
    let between = || {
        let mut cuts = band.match_indices('-').chain(band.match_indices("to"));
        cuts.find_map(|(at, word)| {
            Some([text::number(&band[..at])?, text::number(&band[at + word.len()..])?])
        })
    };
    let (least, most) = (f64::NEG_INFINITY, f64::INFINITY);
    let ends = (number(&["up to#", "#or less", "<=#", "≤#"]).map(|it| [least, it]))
        .or_else(|| number(&["under#", "below#", "<#"]).map(|it| [least, it - step]))
        .or_else(|| number(&["from#", "#or more", ">=#", "≥#"]).map(|it| [it, most]))
        .or_else(|| number(&["over#", "above#", ">#"]).map(|it| [it + step, most]))
        .or_else(|| number(&["#"]).map(|it| [it, it]))
        .or_else(between)
        .context("a band is written as `up to 8`, `9-11` or `from 25`")?;
    ensure!(ends[0] <= ends[1], "it ends before it begins");
    Ok(ends)
}
