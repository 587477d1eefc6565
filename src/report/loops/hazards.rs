//! The minimal cut sets, and what it took to find them.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde_json::json;

use super::{FaultTree, yes_or_no};
use crate::{
    config::Session,
    core::Scheduled,
    judge::checks::Check,
    loop_test::{
        boundary::{HazardStudy, MOST_TESTS},
        hazards::HazardSimulator,
    },
    report::{Grid, Overview, junit::Line},
    text::count,
};

pub fn hazards(
    session: &Session,
    studies: &[HazardStudy],
    simulator: &HazardSimulator,
    orders: &[(&str, BTreeMap<Check, usize>)],
) -> Overview {
    let trees = studies.iter().map(|study| FaultTree::new(study, simulator)).collect_vec();
    let comparisons = [simulations(studies), tests_until_shown(orders)];
    let grids = trees.iter().map(FaultTree::grid).chain(comparisons).collect();
    let hazards = studies.iter().map(|HazardStudy { hazard, analysis, others }| {
        let name = |it: &Scheduled| json!({ "fault": it.fault, "sensor": it.sensor });
        let cut_sets =
            analysis.cut_sets.iter().map(|&set| simulator.chosen(set).map(name).collect_vec());
        json!({
            "hazard": hazard,
            "cut_sets": cut_sets.collect_vec(),
            "simulations": analysis.tried.len(),
            "compared": others,
        })
    });
    let cases = studies.iter().map(|it| {
        Line::passed(&it.hazard.to_string(), format!("{} cut sets", it.analysis.cut_sets.len()))
    });
    let (faults, target) = (simulator.faults.len(), session.target);
    Overview {
        command: "loop dcca",
        headline: format!("The minimal sets of {faults} faults that are hazardous in {target}"),
        cases: cases.collect(),
        summary: json!({
            "seed": session.seed,
            "faults": faults,
            "hazards": hazards.collect_vec(),
            "tests_until_shown": BTreeMap::from_iter(orders.iter().cloned()),
        }),
        grids,
        trees,
        ..Overview::default()
    }
}

fn simulations(studies: &[HazardStudy]) -> Grid {
    let rows = studies.iter().filter_map(|HazardStudy { hazard, analysis, others }| {
        let others = others.as_ref()?;
        Some(vec![
            hazard.to_string(),
            count(analysis.tried.len() as u64),
            count(others.plain_simulations as u64),
            yes_or_no(others.plain_agrees),
            yes_or_no(others.brute_force_agrees),
            count(others.masking_sets as u64),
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
    Grid::new("Simulations", header, rows)
}

fn tests_until_shown(orders: &[(&str, BTreeMap<Check, usize>)]) -> Grid {
    let rows = orders.iter().flat_map(|(_, first)| first.keys()).sorted().dedup().map(|check| {
        let tests =
            orders.iter().map(|(_, first)| first.get(check).map_or("-".into(), usize::to_string));
        [check.to_string()].into_iter().chain(tests).collect()
    });
    let title = format!("Sets of faults tested until a finding shows, of at most {MOST_TESTS}");
    Grid::new(&title, ["Finding"].into_iter().chain(orders.iter().map(|it| it.0)), rows)
}
