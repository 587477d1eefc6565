//! Two sessions side by side.

mod series;

use std::{cmp::Reverse, path::Path};

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::json;

use self::series::Series;
use super::{Grid, page, terminal::print_tables};
use crate::{
    config::Attach,
    core::Time,
    run::{Folder, Summary, Verdict, timeline::Timeline},
    text,
};

/// Answers are compared in windows this long, since no two hubs tick together.
const WINDOW_SECONDS: f64 = 10.0;
/// The share by which the rates of two equal hubs may differ.
const OTHER_RATE: f64 = 0.05;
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
}

/// `differences` are those that `--against` would find, or why it could not look for any.
pub fn write_comparison(
    folder: &Folder,
    sides: [&Side; 2],
    differences: Result<Vec<String>>,
) -> Result<()> {
    let seconds = sides[0].simulated_seconds.min(sides[1].simulated_seconds);
    let window = sides.iter().map(|side| side.timeline.width()).fold(WINDOW_SECONDS, f64::max);
    let span = |from: usize, to: usize| from as f64 * window..seconds.min(to as f64 * window);
    let windows = (0..(seconds / window).ceil() as usize).map(|at| span(at, at + 1)).collect_vec();
    let series = Series::all(sides.map(|side| &side.timeline), &windows);
    ensure!(!series.is_empty(), "the two sessions have no output in common");
    let stretches = series.iter().flat_map(|it| it.stretches().into_iter().map(move |at| (it, at)));
    let stretches = stretches.sorted_by_key(|(_, at)| Reverse(at.len())).collect_vec();

    let apart = stretches.iter().flat_map(|(_, at)| at.clone()).unique().collect_vec();
    let share = 100.0 * apart.len() as f64 / windows.len().max(1) as f64;
    let first = apart.iter().min().map(|&at| windows[at].start);
    let has_levels = sides[0].timeline.outputs.is_empty();
    let (what, rule) = match has_levels {
        true => ("levels", "their mean levels, from 0 to 4, differ by 1 or more"),
        false => ("answers", "every answer of one is above every answer of the other"),
    };
    let measures = measures(sides, seconds);
    let rates = sides.map(|side| side.timeline.rate(None, 0.0..seconds).unwrap_or(0.0));
    let headline = match (first, differences.as_deref()) {
        (Some(first), _) => format!(
            "The {what} part first at {}, and are apart {share:.1} % of the time",
            clock(first)
        ),
        (None, Ok([first, ..])) => format!("The hubs differ: {first}"),
        (None, Ok([])) => "No settled answer, delay or pace differs".into(),
        _ if (rates[0] - rates[1]).abs() > OTHER_RATE * rates[0] => {
            format!(
                "The hubs differ in rate: {:.2} and {:.2} outcomes a second",
                rates[0], rates[1]
            )
        }
        _ => format!("The hubs may differ: only their {what} over {window} s could be compared"),
    };
    let told = differences.as_deref().unwrap_or_default().iter().map(|it| vec![it.clone()]);
    let told = match &differences {
        Ok(_) => told.collect_vec(),
        Err(why) => vec![vec![format!("They could not be compared: {why:#}")]],
    };

    let names = [format!("A: {}", sides[0].target), format!("B: {}", sides[1].target)];
    let grid = |title, what: &str, rows: Vec<_>| {
        Grid::new(title, [what, &names[0], &names[1]], rows.into_iter())
    };
    let spell = |number: Option<f64>| {
        number.map_or("-".into(), |it| format!("{it:.*}", if it.fract() == 0.0 { 0 } else { 2 }))
    };
    let side_by_side = measures.iter().map(|(name, pair)| row(name.clone(), pair.map(spell)));
    let longest = stretches.iter().take(MOST_STRETCHES).map(|(series, at)| {
        let name = format!("{}, {}", series.lane.name, span_name(&span(at.start, at.end)));
        row(name, [0, 1].map(|side| series.describe(at, side)))
    });
    let grids = [
Grid::new("Answer by answer", ["B against the earlier A"], told.into_iter()),
        grid("Side by side", "Measure", side_by_side.collect()).note(
            "Pass rates, cases and time off are of each whole session, and the rest of the time \
             that both ran. An outcome is one message of the hub.",
        ),
        grid("The longest stretches apart", "Stretch", longest.collect()).note(format!(
            "Two hubs are apart in a window of {window} s if {rule}, or if only one of them answers."
        )),
    ];
    let plots = series.iter().map(Series::plot).collect_vec();
    let context = json!({
        "headline": headline, "names": names, "plots": plots, "end": clock(seconds), "grids": grids,
    });
    folder.write("report.html", &page::render("comparison.html", context)?)?;
    let measures: indexmap::IndexMap<_, _> = measures.into_iter().collect();
    let targets = sides.map(|side| &side.target);
    folder.write_summary(&json!({
        "format": Summary::FORMAT, "targets": targets, "simulated_seconds": seconds,
        "differences": differences.ok(), "first_apart_seconds": first, "apart_percent": share, "measures": measures,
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
    if sides[0].timeline.outputs.is_empty() {
        add("mean level, 0 to 4".into(), &|side| side.timeline.mean_level(0.0..seconds));
    }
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
