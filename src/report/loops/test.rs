//! The result of `loop test`.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde_json::{Value, json};

use crate::{
    config::OneWay,
    judge::corridor::Margin,
    loop_test::{all_ways::Tested, one_way::Difference},
    report::{Grid, Overview, junit::Line},
    text::count,
};

const NOT_RUN: &str = "no test of this run could have shown it";

pub fn test(tested: &Tested) -> Overview {
    let Tested { prepared, studies, campaigns, findings } = tested;
    let (session, margins) = (prepared.session(), tested.margins());
    let hazards = super::hazards(session, studies, &prepared.simulator, &[]);
    let ((verdict, headline), (cases, passed)) = (tested.verdict(), tested.totals());
    let mut grids = vec![differences(&prepared.one_way), ways(tested), checks(tested)];
    grids.extend([properties(&margins)].into_iter().chain(hazards.grids));

    let one_way = prepared.one_way.iter();
    let one_way = one_way.map(|(test, it)| json!({ "name": test.name, "differences": it }));
    let sessions = campaigns.iter().map(|(way, it)| {
        let with: BTreeMap<_, _> = it.shown.iter().map(|(check, it)| (check, it.trials)).collect();
        (way.to_string(), json!({ "run": it.trials, "passed": it.passed, "with": with }))
    });
    let summary = json!({
        "verdict": verdict,
        "reason": headline,
        "target": session.target,
        "seed": session.seed,
        "cases": cases,
        "passed": passed,
        "ptcr": 100.0 * passed as f64 / cases as f64,
        "simulated_seconds": campaigns.iter().map(|(_, it)| it.simulated.secs()).sum::<f64>(),
        "lost_messages": 0,
        "findings": findings,
        "margins": margins,
        "hazards": hazards.summary["hazards"],
        "one_way": one_way.collect_vec(),
        "sessions": Value::from_iter(sessions),
    });
    let is_found = |check| findings.iter().any(|it| it.check == check);
    let checks = session.catalogue().filter(|&it| it.is_of_loop() || is_found(it));
    let line = |check| Line::of_check(check, findings, (!tested.ran(check)).then_some(NOT_RUN));
    let cases = checks.map(line).chain([Line::of_testing(verdict, &headline)]).collect();
    let (command, findings, trees) = ("loop test", findings.clone(), hazards.trees);
    Overview { command, headline, grids, cases, summary, findings, trees }
}

fn ways(Tested { prepared, campaigns, .. }: &Tested) -> Grid {
    let passed = prepared.one_way.iter().filter(|(_, it)| it.is_empty()).count() as u64;
    let one_way = ("one-way tests".to_owned(), prepared.one_way.len() as u64, passed);
    let sessions =
        campaigns.iter().map(|(way, it)| (format!("{way} sessions"), it.trials, it.passed));
    let rows = [one_way].into_iter().chain(sessions);
    Grid::new(
        "Tests",
        ["Way", "Run", "Passed"],
        rows.map(|(way, run, passed)| vec![way, count(run), count(passed)]),
    )
    .note(
        "A one-way test gives a stage of the loop a model, and compares what comes out. The two \
         boxes play the same sessions under seeded faults: the black box sees the loop's messages, \
         and the grey box also its model after each stage. A boundary session has a set of faults \
         that just causes a hazard, or one fault fewer.",
    )
}

fn checks(Tested { campaigns, .. }: &Tested) -> Grid {
    let found = campaigns.iter().flat_map(|(_, it)| it.shown.keys()).sorted().dedup();
    let rows = found.map(|check| {
        let counts = campaigns.iter().map(|(_, it)| match it.shown.get(check) {
            Some(shown) => format!("{} of {}", count(shown.trials), count(it.trials)),
            None if it.ran.contains(check) => format!("0 of {}", count(it.trials)),
            None => "-".into(),
        });
        [check.to_string()].into_iter().chain(counts).collect()
    });
    let ways = campaigns.iter().map(|(way, _)| way.to_string()).collect_vec();
    let header = ["Finding"].into_iter().chain(ways.iter().map(String::as_str));
    Grid::new("Sessions that show each finding", header, rows).note(
        "A dash is a check that cannot run in that way. From outside a fault can seem to be a later \
         stage's, so where the grey box fails, the black box adds no finding of its own.",
    )
}

fn differences(one_way: &[(OneWay, Vec<Difference>)]) -> Grid {
    let rows = one_way.iter().flat_map(|(test, differences)| {
        differences.iter().map(|Difference { field, expected, actual }| {
            let cells: [&dyn ToString; _] = [&test.name, &test.stage, field, expected, actual];
            cells.map(ToString::to_string).into()
        })
    });
    Grid::new("One-way tests that fail", ["Test", "Stage", "Field", "Expected", "Actual"], rows)
}

fn properties(margins: &[Margin]) -> Grid {
    let rows = margins.iter().map(|Margin { property, margin, unit, requires, .. }| {
        let margin = margin.map(|it| format!("{it:+.3} {unit}").trim().into());
        vec![property.clone(), requires.clone(), margin.unwrap_or("not exercised".into())]
    });
    Grid::new("Properties", ["Property", "Requires that", "Margin"], rows).note(
        "A margin is how far the worst session stayed inside the bounds, and is negative for a \
         broken property. For a property that holds on average it is the mean over the seeds.",
    )
}
