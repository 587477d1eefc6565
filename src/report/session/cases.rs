//! The SA-BSN's cases, by their levels.

use std::cmp::Reverse;

use itertools::Itertools;
use serde_json::{Value, json};
use strum::VariantArray;

use crate::{
    config::Session,
    judge::Tally,
    report::Grid,
    spec::sa_bsn::{Label, Level},
    text,
};

const MOST_SITUATIONS: usize = 12;

/// The cases of each expected level and each actual one. None if there is no such case.
pub fn confusion(tally: &Tally) -> Option<Value> {
    let pairs = tally.by(|_, it| (it.expected, it.actual));
    let busiest = pairs.values().map(|count| count.cases).max()?;
    let off_scale = pairs.keys().any(|(_, actual)| actual.is_none()).then_some(None);
    let actual = Level::VARIANTS.iter().copied().map(Some).chain(off_scale).collect_vec();
    let rows = Level::VARIANTS.iter().map(|&expected| {
        let count = |&actual| pairs.get(&(expected, actual)).copied().unwrap_or_default();
        (expected, actual.iter().map(count).collect_vec())
    });
    let actual_names = actual.iter().map(|&level| Level::name(level)).collect_vec();
    Some(json!({ "actual": actual_names, "rows": rows.collect_vec(), "busiest": busiest }))
}

pub fn failing_situations(session: &Session, tally: &Tally) -> Grid {
    let groups = tally.by(|_, it| {
        let labels = (0..session.vitals.len()).map(|sensor| it.labels.get(sensor));
        (labels.collect_vec(), it.expected, it.actual)
    });
    let failing = groups.into_iter().filter(|(_, count)| count.failed() > 0);
    let failing = failing.sorted_by_key(|(_, count)| Reverse(count.failed()));
    let rows = failing.take(MOST_SITUATIONS).map(|((labels, expected, actual), count)| {
        let with = |label| {
            let vitals = session.vitals.iter().zip(&labels);
            text::list(
                vitals.filter(|((_, it), own)| it.enabled && **own == label).map(|it| it.0.0),
            )
        };
        let vitals = [Some(Label::High), Some(Label::Medium), None].map(with);
        let levels = [expected.to_string(), Level::name(actual).into()];
        [text::count(count.failed())].into_iter().chain(levels).chain(vitals).collect()
    });
    let header =
        ["Failed cases", "Expected", "Actual", "At high risk", "At medium risk", "Not in the case"];
    Grid::new("The most frequent failures", header, rows).note("The other vitals were at low risk.")
}
