//! The result of `loop test`.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde_json::{Value, json};

use crate::{
    config::{OneWay, Session},
    judge::{checks::Check, corridor::Margin},
    loop_test::{in_the_loop::Campaign, one_way::Difference},
    report::{Grid, Overview, junit::Line},
    run::{Verdict, finding::Finding},
    text::count,
};

/// All that `loop test` ran.
pub struct Tested<'a> {
    pub session: &'a Session,
    pub one_way: &'a [(OneWay, Vec<Difference>)],
    pub campaigns: &'a [(&'static str, Campaign<'a>)],
    pub hazards: Overview,
    pub findings: Vec<Finding>,
}

pub fn test(tested: Tested) -> (Overview, Verdict) {
    let Tested { session, one_way, campaigns, hazards, findings } = tested;
    let passed = one_way.iter().filter(|(_, differences)| differences.is_empty()).count();
    let mut ways = vec![("one way", one_way.len() as u64, passed as u64, String::new())];
    ways.extend(
        campaigns.iter().map(|(way, it)| (*way, it.trials, it.passed, it.shown.keys().join(", "))),
    );
    let (cases, passed) = ways.iter().fold((0, 0), |sum, it| (sum.0 + it.1, sum.1 + it.2));
    let (verdict, headline) = decide(session, &findings, cases);

    let margins = campaigns.first().map_or(&[][..], |(_, it)| &it.margins);
    let ways = ways
        .into_iter()
        .map(|(way, run, passed, checks)| vec![way.into(), count(run), count(passed), checks]);
    let mut grids = vec![
        differences(one_way),
        Grid::new("Tests", ["Way", "Run", "Passed", "Findings"], ways),
        properties(margins),
    ];
    grids.extend(hazards.grids);

    let one_way = one_way.iter().map(|(test, it)| json!({ "name": test.name, "differences": it }));
    let sessions = campaigns.iter().map(|(way, it)| {
        let with: BTreeMap<_, _> = it.shown.iter().map(|(check, it)| (check, it.trials)).collect();
        (*way, json!({ "run": it.trials, "passed": it.passed, "with": with }))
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
    let mut cases = checks.map(|check| Line::of_check(check, &findings, None)).collect_vec();
    cases.push(Line::of_testing(verdict, &headline));
    let (command, trees) = ("loop test", hazards.trees);
    (Overview { command, headline, grids, cases, summary, findings, trees }, verdict)
}

fn decide(session: &Session, findings: &[Finding], tests: u64) -> (Verdict, String) {
    let subject = match session.mape.external {
        true => "the program".into(),
        false => format!("the loop of {}", session.target),
    };
    match findings.iter().filter(|it| it.fails).collect_vec()[..] {
        [] if tests == 0 => (Verdict::CouldNotTest, "Could not test: no test applies".into()),
        [] => (Verdict::Passed, format!("Passed: there is no new finding in {subject}")),
        [only] if only.check == Check::Tester => {
            (Verdict::CouldNotTest, format!("Could not test: {}", only.message))
        }
        [_] => (Verdict::Failed, format!("Failed: one thing is wrong with {subject}")),
        ref all => {
            (Verdict::Failed, format!("Failed: {} things are wrong with {subject}", all.len()))
        }
    }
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
    let rows = margins.iter().map(|Margin { property, kind, margin, unit }| {
        let margin = margin.map_or("-".into(), |it| format!("{it:+.3} {unit}").trim().into());
        vec![property.clone(), kind.to_string(), margin]
    });
    Grid::new("Properties", ["Property", "Of a", "Margin"], rows)
}
