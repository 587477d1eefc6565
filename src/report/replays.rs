//! The result of a regression suite's run.

use serde_json::json;

use super::{Grid, Overview, Side, junit::Line};
use crate::run::Verdict;

/// Each replay comes with the name of its file. Also returns the verdict of them all.
pub fn replays(replays: &[(String, Side)]) -> (Overview, Verdict) {
    let count = |verdict| replays.iter().filter(|(_, it)| it.verdict == verdict).count();
    let (there, untested) = (count(Verdict::Failed), count(Verdict::CouldNotTest));
    let verdict = match (there, untested) {
        (0, 0) => Verdict::Passed,
        (0, _) => Verdict::CouldNotTest,
        _ => Verdict::Failed,
    };
    let headline = format!(
        "Of {} findings, {there} are still there and {untested} could not be tested",
        replays.len()
    );
    let word = |verdict| ["gone", "still there", "could not test"][verdict as usize];
    let rows = replays
        .iter()
        .map(|(file, it)| vec![file.clone(), it.target.clone(), word(it.verdict).into()]);
    let grids = vec![Grid::new("Replays", ["File", "Target", "Finding"], rows)];
    let lines = replays.iter().map(|(file, it)| Line::of_verdict(file, it.verdict, &it.reason));
    let listed: Vec<_> = replays
        .iter()
        .map(|(file, it)| json!({ "file": file, "verdict": it.verdict, "reason": it.reason }))
        .collect();
    let summary = json!({ "verdict": verdict, "reason": headline, "replays": listed });
    (
        Overview {
            command: "replay",
            headline,
            grids,
            cases: lines.collect(),
            summary,
            ..Overview::default()
        },
        verdict,
    )
}
