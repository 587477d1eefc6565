//! What a suite covers, and how the strategies compare.

use serde_json::json;

use super::{Grid, Overview, junit::Line};
use crate::{
    campaign::suites::{
        black_hole::Budget,
        contest::Entry,
        coverage::{Branch, Coverage},
    },
    config::Session,
};

pub fn coverage(session: &Session, covered: &Coverage, reachable: &Coverage) -> Overview {
    let reachable = Coverage::union([covered, reachable]);
    let uncovered = reachable.without(covered).list(&session.vitals);
    let unreachable = reachable.opposites().list(&session.vitals);
    let grid = |title, branches: &[Branch]| {
        let row =
            |it: &Branch| vec![it.component.clone(), it.condition.clone(), it.outcome.to_string()];
        Grid::new(title, ["Component", "Condition", "Outcome"], branches.iter().map(row))
    };
    let (covered, reachable) = (covered.count(), reachable.count());
    let headline = format!(
        "The suite covers {covered} of {reachable} reachable outcomes of conditions in {}, in {}",
        session.target, session.duration
    );
    Overview {
        command: "suite cover",
        grids: vec![grid("Not covered", &uncovered), grid("Reached by no suite", &unreachable)],
        cases: vec![Line::passed("coverage was measured", &headline)],
        headline,
        summary: json!({
            "seed": session.seed, "covered": covered, "reachable": reachable,
            "simulated_seconds": session.duration.secs(), "uncovered": uncovered, "unreachable": unreachable,
        }),
        ..Overview::default()
    }
}

pub fn contest(session: &Session, entries: &[Entry], budget: Budget, reachable: usize) -> Overview {
    let mean = |entry: &Entry| entry.covered.as_ref().map_or(0.0, |it| it.mean);
    // The interval of a few runs reaches past what can be.
    let percent =
        |outcomes: f64| format!("{:.1}", (100.0 * outcomes / reachable as f64).clamp(0.0, 100.0));
    let rows = entries.iter().map(|entry| {
        let interval =
            entry.covered.as_ref().and_then(|it| it.ci).map(|it| it.map(percent).join(" to "));
        let test = entry.against_random.as_ref();
        let figures = [
            interval,
            test.map(|it| format!("{:.1e}", it.p)),
            test.map(|it| format!("{:.2}", it.a12)),
        ];
        let row = [entry.strategy.clone(), format!("{:.1}", entry.mean_rows), percent(mean(entry))];
        row.into_iter().chain(figures.map(|it| it.unwrap_or("-".into()))).collect()
    });
    let played = u64::from(budget.population) * u64::from(budget.iterations);
    let title = format!("{} seeds; each search plays {played} rows", entries[0].runs.len());
    let header = ["Strategy", "Rows", "Covered, %", "95 % interval", "p against random", "A12"];
    let best = entries.iter().max_by(|a, b| mean(a).total_cmp(&mean(b))).unwrap_or(&entries[0]);
    Overview {
        command: "suite compare",
        headline: format!("{} covers most conditions of {}", best.strategy, session.target),
        grids: vec![Grid::new(&title, header, rows).note(
            "Rows and coverage are means over the seeds. A12 is the share of the pairs of runs in \
             which a strategy covers more than random rows do, and p the chance of so uneven a \
             share if it were no better or worse.",
        )],
        cases: entries
            .iter()
            .map(|it| Line::passed(&it.strategy, percent(mean(it)) + " %"))
            .collect(),
        summary: json!({
            "seed": session.seed,
            "reachable": reachable,
            "rows_played": played,
            "strategies": entries,
        }),
        ..Overview::default()
    }
}
