//! The reports: single HTML files that load nothing.

use std::cmp::Reverse;

use anyhow::Result;
use minijinja::{Environment, UndefinedBehavior, Value, value::Serde};
use serde_json::json;
use strum::VariantArray;

use super::{Grid, Overview, learning::score_grid, terminal::describe_facts};
use crate::{
    campaign::study::Results,
    config::Session,
    core::Object,
    judge::{Count, Tally},
    records::Model,
    run,
    spec::sa_bsn::{Level, State},
    stimulus::patient::Scores,
    text,
};

/// How each page says that adapta wrote it.
pub const GENERATOR: &str = r#"<meta name="generator" content="adapta">"#;
const MOST_SITUATIONS: usize = 12;

pub fn session_page(results: &run::Results) -> Result<String> {
    let run::Results { summary, session, tally, timeline, notes, .. } = results;
    let vitals = session.vitals.iter().map(|(name, vital)| {
        let bands = vital.ranges.iter().map(|(state, range)| json!([range.min, range.max, state.label() as u8]));
        json!({ "name": name, "unit": vital.unit, "enabled": vital.enabled, "bands": bands.collect::<Vec<_>>() })
    });
    let levels: Vec<_> = Level::VARIANTS.iter().copied().map(Some).chain([None]).collect();
    let about = json!({
        "vitals": vitals.collect::<Vec<_>>(),
        "levels": levels.iter().map(|&level| Level::name(level)).collect::<Vec<_>>(),
        "objects": Object::VARIANTS,
        "profiles": notes.profiles.iter().map(|(time, name)| (time.secs(), name)).collect::<Vec<_>>(),
        "seconds": summary.simulated_seconds,
    });

    let pairs = tally.by(|_, it| (it.expected, it.actual));
    let shown =
        &levels[..levels.len() - usize::from(pairs.keys().all(|(_, actual)| actual.is_some()))];
    let confusion = Level::VARIANTS.iter().map(|&expected| {
        let cells =
            shown.iter().map(|&actual| pairs.get(&(expected, actual)).copied().unwrap_or_default());
        (expected, cells.collect::<Vec<Count>>())
    });
    let adaptations = notes.adaptations.iter().map(|it| it.to_vec());
    render(
        "session.html",
        json!({
            "summary": summary,
            "facts": describe_facts(summary),
            "about": about,
            "plots": super::learned::plots(&notes.windows, summary.learned.as_ref()),
            // Too large to pass through the template engine as values. In a script only `<` can harm.
        "timeline": timeline.replace('<', "\\u003c"),
            "actual_levels": shown.iter().map(|&level| Level::name(level)).collect::<Vec<_>>(),
            "confusion": confusion.collect::<Vec<_>>(),
            "busiest": pairs.values().map(|count| count.cases).max().unwrap_or(1),
            "situations": failing_situations(session, tally),
            "adaptations": Grid::new("", ["Second", "Trigger", "Object", "Change"], adaptations),
            "adaptation_count": tally.adaptations.iter().sum::<u64>(),
        }),
    )
}

fn failing_situations(session: &Session, tally: &Tally) -> Grid {
    let groups = tally.by(|_, it| {
        let labels: Vec<_> =
            (0..session.vitals.len()).map(|sensor| it.labels.get(sensor)).collect();
        (labels, it.expected, it.actual)
    });
    let mut failing: Vec<_> = groups.into_iter().filter(|(_, count)| count.failed() > 0).collect();
    failing.sort_by_key(|(_, count)| Reverse(count.failed()));
    let rows =
        failing.into_iter().take(MOST_SITUATIONS).map(|((labels, expected, actual), count)| {
            let labels =
                labels.into_iter().map(|label| label.map_or("-".into(), |label| label.to_string()));
            let levels = [expected.to_string(), Level::name(actual).into()];
            [text::count(count.failed())].into_iter().chain(labels).chain(levels).collect()
        });
    let vitals = session.vitals.keys().map(String::as_str);
    Grid::new(
        "The most frequent failures",
        ["Cases"].into_iter().chain(vitals).chain(["Expected", "Actual"]),
        rows,
    )
}

pub fn study_page(results: &Results, grids: &[Grid]) -> Result<String> {
    let rates =
        results.arms().flat_map(|(.., arm)| arm.ptcr.runs.iter().chain(&arm.published.runs));
    let floor = (rates.fold(90.0, |least: f64, &rate| least.min(rate)) / 10.0).floor() as u32 * 10;
    render(
        "study.html",
        json!({ "results": results, "arms": results.arms().collect::<Vec<_>>(), "floor": floor, "grids": grids }),
    )
}

pub fn comparison_page(
    headline: &str,
    names: &[String],
    levels: &[[Option<f64>; 2]],
    end: &str,
    grids: &[Grid],
) -> Result<String> {
    let level_names = Level::VARIANTS;
    render(
        "comparison.html",
        json!({
            "headline": headline, "names": names, "levels": levels, "level_names": level_names,
            "end": end, "grids": grids,
        }),
    )
}

pub fn overview_page(
    Overview { headline, findings, grids, trees, .. }: &Overview,
) -> Result<String> {
    render(
        "overview.html",
        json!({ "headline": headline, "findings": findings, "grids": grids, "trees": trees }),
    )
}

pub fn model_page(model: &Model, scores: Option<&Scores>) -> Result<String> {
    let profiles = model.profiles.iter().map(|(name, profile)| {
        let chains = profile.chains.iter().map(|(vital, chain)| {
            let states: Vec<_> =
                model.vitals[vital].ranges.iter().map(|(state, _)| state).collect();
            let rows = states.iter().map(|&from| {
                let (row, counts) = (chain.row(from), chain.counts[from as usize]);
                let cells: Vec<_> =
                    states.iter().map(|&to| (row[to as usize], counts[to as usize])).collect();
                let (borrowed, seen) =
                    (chain.borrowed.contains_key(&from), counts != [0; State::COUNT]);
                json!({ "from": from, "cells": cells, "borrowed": borrowed, "seen": seen })
            });
            json!({ "vital": vital, "rows": rows.collect::<Vec<_>>() })
        });
        json!({ "name": name, "patients": profile.patients, "chains": chains.collect::<Vec<_>>() })
    });
    let (profiles, scores) = (profiles.collect::<Vec<_>>(), scores.map(score_grid));
    let Model { stays, credit, .. } = model;
    render(
        "model.html",
        json!({ "stays": stays, "credit": credit, "profiles": profiles, "scores": scores }),
    )
}

/// Templates whose names end in `.html` escape every value.
fn render(template: &str, context: serde_json::Value) -> Result<String> {
    let mut templates = Environment::new();
    for (name, source) in [
        ("base.html", include_str!("base.html")),
        ("grid.html", include_str!("grid.html")),
        ("session.html", include_str!("session.html")),
        ("study.html", include_str!("study.html")),
        ("comparison.html", include_str!("comparison.html")),
        ("overview.html", include_str!("overview.html")),
        ("plots.html", include_str!("plots.html")),
        ("findings.html", include_str!("findings.html")),
        ("fault_tree.html", include_str!("fault_tree.html")),
        ("model.html", include_str!("model.html")),
    ] {
        templates.add_template(name, source)?;
    }
    templates.set_undefined_behavior(UndefinedBehavior::SemiStrict);
    templates.add_filter("thousands", text::count);
    templates.add_filter("fixed", |number: f64, decimals: usize| format!("{number:.decimals$}"));
    for (name, source) in [
        ("generator", GENERATOR),
        ("style", include_str!("style.css")),
        ("script", include_str!("timeline.js")),
    ] {
        templates.add_global(name, Value::from_safe_string(source.into()));
    }
    Ok(templates.get_template(template)?.render(Serde(&context))?)
}
