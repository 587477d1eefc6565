//! The folder of a regression suite's run.

use std::time::Duration;

use anyhow::Result;
use serde_json::json;

use super::{
    Folder, Side, Summary, Verdict,
    junit::{self, Line},
    page,
    terminal::{Grid, print_tables},
};

/// Each replay comes with the name of its file. Returns the verdict of them all.
pub fn write_replays(
    folder: &Folder,
    replays: &[(String, Side)],
    wall: Duration,
) -> Result<Verdict> {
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
    let grids = [Grid::new("Replays", ["File", "Target", "Finding"], rows)];
    folder.write("report.html", &page::tables_page(&headline, &grids)?)?;
    let lines = replays.iter().map(|(file, it)| Line::of_verdict(file, it.verdict, &it.reason));
    folder.write("junit.xml", &junit::report("replay", wall.as_secs_f64(), lines)?)?;
    let listed: Vec<_> = replays
        .iter()
        .map(|(file, it)| json!({ "file": file, "verdict": it.verdict, "reason": it.reason }))
        .collect();
    folder.write_summary(&json!({ "format": Summary::FORMAT, "verdict": verdict, "reason": headline, "replays": listed }))?;
    print_tables(&headline, &grids, folder);
    Ok(verdict)
}
