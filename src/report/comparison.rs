//! Two sessions side by side.

use std::path::Path;

use anyhow::{Context, Result};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::json;

use super::{Grid, page, terminal::print_tables};
use crate::{
    config::Attach,
    core::Time,
    run::{Folder, Summary, Verdict, timeline::Timeline},
    spec::sa_bsn::Level,
    text,
};

/// Levels are compared as means over this long, since no two hubs tick together.
const WINDOW_SECONDS: f64 = 10.0;
/// Mean levels that differ by this much have parted.
const APART: f64 = 1.0;
const MOST_STRETCHES: usize = 10;
/// Rates are compared in this many equal parts of the shorter session.
const PARTS: usize = 6;

/// What a comparison reads of a results folder.
#[derive(Deserialize)]
pub struct Side {
    format: u32,
    pub target: String,
    pub attach: Attach,
    pub verdict: Verdict,
    findings: Vec<serde_json::Value>,
    pub reason: String,
    cases: u64,
    ptcr: Option<f64>,
    simulated_seconds: f64,
    #[serde(skip)]
    timeline: Timeline,
}

impl Side {
    pub fn read(folder: &Path) -> Result<Self> {
        fn read<T: DeserializeOwned>(path: &Path) -> Result<T> {
            serde_json::from_str(&text::read(path)?).with_context(|| path.display().to_string())
        }
        let side = Self {
            timeline: read(&folder.join(Timeline::FILE))?,
            ..read(&folder.join(Folder::SUMMARY))?
        };
        text::check_format(side.format, Summary::FORMAT)?;
        side.timeline.check().context(Timeline::FILE)?;
        Ok(side)
    }

    /// When the first of its findings first showed, in seconds.
    pub fn first_finding(&self) -> Option<f64> {
        self.findings.first()?["first_seconds"].as_f64()
    }
}

pub fn write_comparison(folder: &Folder, sides: [&Side; 2]) -> Result<()> {
    let seconds = sides[0].simulated_seconds.min(sides[1].simulated_seconds);
    let window = sides.iter().map(|side| side.timeline.width).fold(WINDOW_SECONDS, f64::max);
    let levels: Vec<_> = (0..(seconds / window).ceil() as usize)
        .map(|at| {
            sides.map(|side| side.timeline.mean_level(at as f64 * window..(at + 1) as f64 * window))
        })
        .collect();
    let apart: Vec<_> = levels
        .iter()
        .map(|pair| match pair {
            [Some(a), Some(b)] => (a - b).abs() >= APART,
            [a, b] => a.is_some() != b.is_some(),
        })
        .collect();
    let (mut stretches, mut start) = (Vec::new(), 0);
    for run in apart.chunk_by(|a, b| a == b) {
        stretches.extend(run[0].then_some(start..start + run.len()));
        start += run.len();
    }

    let share =
        100.0 * apart.iter().filter(|&&apart| apart).count() as f64 / apart.len().max(1) as f64;
    let first = stretches.first().map(|it| it.start as f64 * window);
    let headline = match first {
        Some(first) => format!(
            "The levels part first at {}, and are apart {share:.1} % of the time",
            clock(first)
        ),
        None => "The levels never part".into(),
    };
    stretches.sort_by_key(|stretch| std::cmp::Reverse(stretch.len()));
    let stretches = stretches
        .iter()
        .take(MOST_STRETCHES)
        .map(|it| it.start as f64 * window..seconds.min(it.end as f64 * window));
    let level = |mean: Option<f64>| {
        mean.map_or("silent", |mean| Level::name(Level::from_repr(mean.round() as usize)))
    };
    let rows = stretches.map(|span| {
        row(
            span_name(&span),
            sides.map(|side| level(side.timeline.mean_level(span.clone())).into()),
        )
    });

    let names = [format!("A: {}", sides[0].target), format!("B: {}", sides[1].target)];
    let grid = |title, rows: Vec<_>| Grid::new(title, ["", &names[0], &names[1]], rows.into_iter());
    let measures = measures(sides, seconds);
    let spell = |number: Option<f64>| {
        number.map_or("-".into(), |it| format!("{it:.*}", if it.fract() == 0.0 { 0 } else { 2 }))
    };
    let grids = [
        grid(
            "Side by side",
            measures.iter().map(|(name, pair)| row(name.clone(), pair.map(spell))).collect(),
        ),
        grid("The longest stretches apart, with the mean level", rows.collect()),
    ];
    folder.write(
        "report.html",
        &page::comparison_page(&headline, &names, &levels, &clock(seconds), &grids)?,
    )?;
    let measures: indexmap::IndexMap<_, _> = measures.into_iter().collect();
    let targets = sides.map(|side| &side.target);
    folder.write_summary(&json!({
        "format": Summary::FORMAT, "targets": targets, "simulated_seconds": seconds,
        "first_apart_seconds": first, "apart_percent": share, "measures": measures,
    }))?;
    print_tables(&headline, &[], &grids, folder);
    Ok(())
}

fn measures(sides: [&Side; 2], seconds: f64) -> Vec<(String, [Option<f64>; 2])> {
    let mut measures = Vec::new();
    let mut add = |name: String, measure: &dyn Fn(&Side) -> Option<f64>| {
        measures.push((name, sides.map(measure)))
    };
    add("pass rate, %".into(), &|side| side.ptcr);
    add("cases".into(), &|side| Some(side.cases as f64));
    add("mean level, 0 to 4".into(), &|side| side.timeline.mean_level(0.0..seconds));
    add("outcomes a second".into(), &|side| side.timeline.rate(None, 0.0..seconds));
    for part in 0..PARTS {
        let span = seconds * part as f64 / PARTS as f64..seconds * (part + 1) as f64 / PARTS as f64;
        add(format!("  {}", span_name(&span)), &|side| side.timeline.rate(None, span.clone()));
    }
    add("hub: longest silence, s".into(), &|side| side.timeline.longest_silence(None, seconds));
    let vitals: indexmap::IndexSet<_> =
        sides.iter().flat_map(|side| &side.timeline.vitals).collect();
    for vital in vitals {
        let sensor = |side: &Side| side.timeline.vitals.iter().position(|name| name == vital);
        add(format!("{vital}: readings a second"), &|side| {
            side.timeline.rate(Some(sensor(side)?), 0.0..seconds)
        });
        add(format!("{vital}: off, %"), &|side| {
            Some(100.0 * side.timeline.seconds_off[sensor(side)?] / side.simulated_seconds)
        });
        add(format!("{vital}: longest silence, s"), &|side| {
            side.timeline.longest_silence(Some(sensor(side)?), seconds)
        });
    }
    measures
}

fn row(name: String, cells: [String; 2]) -> Vec<String> {
    [name].into_iter().chain(cells).collect()
}

fn clock(seconds: f64) -> String {
    Time::from_secs(seconds as u64).to_string()
}

fn span_name(span: &std::ops::Range<f64>) -> String {
    format!("{} to {}", clock(span.start), clock(span.end))
}
