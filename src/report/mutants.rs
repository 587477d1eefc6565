//! The tables of a mutation score.

use indexmap::{IndexMap, IndexSet};
use serde_json::json;

use super::{Grid, Overview, junit::Line};
use crate::{
    campaign::{
        mutants::{Fate, Way},
        study::SCENARIOS,
    },
    core::{Seed, Time},
};

/// The first way is the one whose score the summary leads with.
pub fn mutants(seed: Seed, ways: &[Way], fates: &[Fate]) -> Overview {
    let (equivalent, scored): (Vec<_>, Vec<_>) = fates.iter().partition(|fate| fate.equivalent);
    // A column is one way, or several that are played one after another.
    let mut columns: Vec<(&str, Vec<&Way>)> =
        ways.iter().map(|way| (&*way.name, vec![way])).collect();
    let paper: Vec<_> = ways.iter().filter(|way| SCENARIOS.contains(&&*way.name)).collect();
    if paper.len() == SCENARIOS.len() {
        columns.insert(1, ("paper", paper));
    }
    let time_to_catch = |fate: &Fate, ways: &[&Way]| {
        let first = ways.iter().position(|way| fate.caught[&way.name].is_some())?;
        Some(
            ways[..first].iter().map(|way| way.seconds()).sum::<f64>()
                + fate.caught[&ways[first].name]?.seconds,
        )
    };
    let mut scores = IndexMap::new();
    let rows = columns.iter().map(|(name, ways)| {
        let mut times: Vec<_> =
            scored.iter().filter_map(|fate| time_to_catch(fate, ways)).collect();
        times.sort_by(f64::total_cmp);
        let median = times.get(times.len() / 2).copied();
        let seconds: f64 = ways.iter().map(|way| way.seconds()).sum();
        let score = json!({
            "caught": times.len(),
            "simulated_seconds": seconds,
            "median_seconds_to_catch": median,
        });
        scores.insert(*name, score);
        let clock = |seconds: f64| Time::from_secs(seconds as u64).to_string();
        let share = format!("{:.1} %", 100.0 * times.len() as f64 / scored.len() as f64);
        vec![
            name.to_string(),
            times.len().to_string(),
            share,
            clock(seconds),
            median.map_or("-".into(), clock),
        ]
    });
    let score = Grid::new(
        "Score",
        ["Way of testing", "Caught", "Share", "BSN time", "Median time to catch"],
        rows,
    );

    let operators: IndexSet<_> = scored.iter().map(|fate| fate.mutant.operator).collect();
    let rows = operators.into_iter().map(|operator| {
        let own = || scored.iter().filter(|fate| fate.mutant.operator == operator);
        let caught = columns
            .iter()
            .map(|(_, ways)| own().filter_map(|fate| time_to_catch(fate, ways)).count());
        [operator.to_owned()]
            .into_iter()
            .chain([own().count()].into_iter().chain(caught).map(|it| it.to_string()))
            .collect()
    });
    let by_operator = Grid::new(
        "Caught, by operator",
        ["Operator", "Mutants"].into_iter().chain(columns.iter().map(|it| it.0)),
        rows,
    );
    let first = &ways[0].name;
    let survivors: Vec<_> =
        scored.iter().copied().filter(|fate| fate.caught[first].is_none()).collect();
    let list = |title: &str, fates: &[&Fate]| {
        Grid::new(title, ["Mutant"], fates.iter().map(|it| vec![it.mutant.name.clone()]))
    };
    let grids = vec![
        score,
        by_operator,
        list(&format!("Not caught by {first}"), &survivors),
        list(
            "Left out: the same as the original on every combination of states, with edge values",
            &equivalent,
        ),
    ];

    let caught = scored.len() - survivors.len();
    let headline = format!("{first} catches {caught} of {} mutants", scored.len());
    let lines = scored
        .iter()
        .map(|it| Line::of_mutant(&it.mutant.name, it.caught[first].map(|it| it.check)));
    let summary = json!({
        "seed": seed, "mutants": scored.len(), "caught": caught, "equivalent": equivalent.len(),
        "ways": scores, "fates": fates,
    });
    Overview {
        command: "mutants",
        headline,
        grids,
        cases: lines.collect(),
        summary,
        ..Overview::default()
    }
}
