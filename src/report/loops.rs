//! The results of the tests of an adaptation loop.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde_json::{Value, json};

use super::{Overview, Verdict, fault_tree::FaultTree, junit::Line, terminal::Grid};
use crate::{
    finding::Finding,
    judge::checks::Check,
    mape::{
        boundary::{MOST_TESTS, Study},
        hazards::Rig,
        in_the_loop::Campaign,
        mutants::Fate,
        one_way::Difference,
        validation::{KINDS, Validity},
    },
    session::{OneWay, Session},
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

pub fn test(
    Tested { session, one_way, campaigns, hazards, findings }: Tested,
) -> (Overview, Verdict) {
    let failing = findings.iter().filter(|it| it.fails).collect_vec();
    let subject = if session.mape.external {
        "the program".into()
    } else {
        format!("the loop of {}", session.target)
    };
    let (verdict, headline) = match failing[..] {
        [] => (Verdict::Passed, format!("Passed: there is no new finding in {subject}")),
        [only] if only.check == Check::Tester => {
            (Verdict::CouldNotTest, format!("Could not test: {}", only.message))
        }
        _ => {
            (Verdict::Failed, format!("Failed: {} things are wrong with {subject}", failing.len()))
        }
    };
    let differences = one_way.iter().flat_map(|(test, differences)| {
        differences.iter().map(|it| {
            vec![
                test.name.clone(),
                test.stage.to_string(),
                it.field.clone(),
                it.expected.to_string(),
                it.actual.to_string(),
            ]
        })
    });
    let passed = one_way.iter().filter(|(_, differences)| differences.is_empty()).count();
    let ways = campaigns
        .iter()
        .map(|(name, it)| (*name, it.trials, it.passed, it.shown.keys().join(", ")));
    let ways = [("one way", one_way.len() as u64, passed as u64, String::new())]
        .into_iter()
        .chain(ways)
        .collect_vec();
    let margins = campaigns.first().map_or(&[][..], |(_, it)| &it.margins);
    let margin_rows = margins.iter().map(|it| {
        vec![
            it.property.clone(),
            it.kind.into(),
            it.margin
                .map_or("-".into(), |margin| format!("{margin:+.3} {}", it.unit).trim().into()),
        ]
    });
    let mut grids = vec![
        Grid::new(
            "One-way tests that fail",
            ["Test", "Stage", "Field", "Expected", "Actual"],
            differences,
        ),
        Grid::new(
            "Tests",
            ["Way", "Run", "Passed", "Findings"],
            ways.iter().map(|(name, run, passed, checks)| {
                vec![name.to_string(), count(*run), count(*passed), checks.clone()]
            }),
        ),
        Grid::new("Properties", ["Property", "Of a", "Margin"], margin_rows),
    ];
    grids.extend(hazards.grids);
    let lines = session
        .catalogue()
        .filter(|it| it.is_of_loop() || findings.iter().any(|found| found.check == *it));
    let (cases, passed) =
        ways.iter().fold((0, 0), |(cases, passed), it| (cases + it.1, passed + it.2));
    let summary = json!({
        "verdict": verdict, "reason": headline, "target": session.target, "seed": session.seed,
        "cases": cases, "passed": passed, "ptcr": 100.0 * passed as f64 / cases as f64,
        "simulated_seconds": campaigns.iter().map(|(_, it)| it.simulated.secs()).sum::<f64>(), "lost_messages": 0,
        "findings": findings, "margins": margins, "hazards": hazards.summary["hazards"],
        "one_way": one_way.iter().map(|(test, it)| json!({ "name": test.name, "differences": it })).collect_vec(),
        "sessions": Value::from_iter(campaigns.iter().map(|(name, it)| {
            (*name, json!({ "run": it.trials, "passed": it.passed, "with": it.shown.iter().map(|(check, it)| (check, it.trials)).collect::<BTreeMap<_, _>>() }))
        })),
    });
    let cases = lines.map(|check| Line::of_check(check, &findings, None)).collect();
    (
        Overview {
            command: "loop test",
            headline,
            grids,
            cases,
            summary,
            findings,
            trees: hazards.trees,
        },
        verdict,
    )
}

pub fn hazards(
    session: &Session,
    studies: &[Study],
    rig: &Rig,
    orders: &[(&str, BTreeMap<Check, usize>)],
) -> Overview {
    let trees = studies.iter().map(|study| FaultTree::new(study, rig)).collect_vec();
    let mut grids = trees.iter().map(FaultTree::grid).collect_vec();
    let rows = studies.iter().filter_map(|study| {
        let (it, word) =
            (study.others.as_ref()?, |agrees| if agrees { "yes" } else { "no" }.to_owned());
        let [heuristic, plain, masking] =
            [study.analysis.tried.len(), it.plain_simulations, it.masking_sets]
                .map(|it| count(it as u64));
        Some(vec![
            study.hazard.to_string(),
            heuristic,
            plain,
            word(it.plain_agrees),
            word(it.brute_force_agrees),
            masking,
        ])
    });
    let header = [
        "Hazard",
        "With heuristics",
        "Plain",
        "Same cut sets",
        "As brute force, on 12",
        "Masking sets, of 4,096",
    ];
    grids.push(Grid::new("Simulations", header, rows));
    let rows = orders.iter().flat_map(|(_, first)| first.keys()).sorted().dedup().map(|check| {
        let tests =
            orders.iter().map(|(_, first)| first.get(check).map_or("-".into(), usize::to_string));
        [check.to_string()].into_iter().chain(tests).collect()
    });
    let title = format!("Sets of faults tested until a finding shows, of at most {MOST_TESTS}");
    grids.push(Grid::new(
        &title,
        ["Finding"].into_iter().chain(orders.iter().map(|it| it.0)),
        rows,
    ));

    let hazards = studies.iter().map(|study| {
        let cut_sets = study.analysis.cut_sets.iter().map(|&set| rig.chosen(set).map(|it| json!({ "fault": it.fault, "sensor": it.sensor })).collect_vec());
        json!({ "hazard": study.hazard, "cut_sets": cut_sets.collect_vec(), "simulations": study.analysis.tried.len(), "compared": study.others })
    });
    Overview {
        command: "loop dcca",
        headline: format!(
            "The minimal sets of {} faults that are hazardous in {}",
            rig.faults.len(),
            session.target
        ),
        cases: studies
            .iter()
            .map(|it| {
                Line::passed(
                    &it.hazard.to_string(),
                    format!("{} cut sets", it.analysis.cut_sets.len()),
                )
            })
            .collect(),
        summary: json!({ "seed": session.seed, "faults": rig.faults.len(), "hazards": hazards.collect_vec(), "tests_until_shown": orders.iter().cloned().collect::<BTreeMap<_, _>>() }),
        grids,
        trees,
        ..Overview::default()
    }
}

pub fn mutants(session: &Session, fates: &[Fate]) -> Overview {
    let caught = fates.iter().filter(|it| it.caught_by.is_some()).count();
    let located =
        fates.iter().filter(|it| it.stage_named == Some(it.flaw.stage.to_string())).count();
    let outside = fates.iter().filter(|it| it.caught_from_outside).count();
    let rows = fates.iter().map(|it| {
        let outside = if it.caught_from_outside { "yes" } else { "no" };
        vec![
            it.name.clone(),
            it.caught_by.map_or("-".into(), |it| it.to_string()),
            it.stage_named.clone().unwrap_or("-".into()),
            outside.into(),
        ]
    });
    Overview {
        command: "loop mutants",
        headline: format!(
            "Of {} mutants of the loop, {caught} are caught, {located} in the right stage, and {outside} from outside alone",
            fates.len()
        ),
        grids: vec![Grid::new(
            "Mutants",
            ["Mutant", "Caught by", "Stage named", "Black box"],
            rows,
        )],
        cases: fates.iter().map(|it| Line::of_mutant(&it.name, it.caught_by)).collect(),
        summary: json!({ "seed": session.seed, "mutants": fates.len(), "caught": caught, "located": located, "caught_from_outside": outside, "fates": fates }),
        ..Overview::default()
    }
}

pub fn validation(session: &Session, traces: &[(String, Validity)]) -> Overview {
    let rows = traces.iter().map(|(name, it)| {
        let counts = it.counts.iter().map(|&(admitted, seen)| {
            if seen == 0 { "-".into() } else { format!("{} of {}", count(admitted), count(seen)) }
        });
        [name.clone()].into_iter().chain(counts).collect()
    });
    let departures = traces.iter().filter_map(|(name, it)| {
        it.first_departure
            .as_ref()
            .map(|it| vec![name.clone(), format!("{:.1}", it.seconds), it.what.clone()])
    });
    let departures = departures.collect_vec();
    let admitted = traces.len() - departures.len();
    Overview {
        command: "loop validate",
        headline: format!("{} admits {admitted} of {} traces", session.target, traces.len()),
        grids: vec![
            Grid::new("Admitted", ["Trace"].into_iter().chain(KINDS), rows),
            Grid::new(
                "Where it first does not",
                ["Trace", "Second", "In the trace"],
                departures.into_iter(),
            ),
        ],
        cases: traces
            .iter()
            .map(|(name, it)| match &it.first_departure {
                Some(departure) => Line::of_verdict(name, Verdict::Failed, &departure.what),
                None => Line::passed(name, "admitted"),
            })
            .collect(),
        summary: json!({ "target": session.target, "admitted": admitted, "kinds": KINDS, "traces": Value::from_iter(traces.iter().map(|(name, it)| (name.clone(), json!(it)))) }),
        ..Overview::default()
    }
}
