//! Which traces a simulator admits.

use itertools::Itertools;
use serde_json::{Value, json};
use strum::VariantNames;

use crate::{
    config::Session,
    loop_test::validation::{Kind, Validity},
    report::{Grid, Overview, junit::Line},
    run::Verdict,
    text::count,
};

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
            Grid::new(
                "Admitted",
                ["Trace"].into_iter().chain(Kind::VARIANTS.iter().copied()),
                rows,
            )
            .note("Of what each trace shows, how much the simulator could have done too."),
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
        summary: json!({
            "target": session.target,
            "admitted": admitted,
            "kinds": Kind::VARIANTS,
            "traces": Value::from_iter(traces.iter().map(|(name, it)| (name.clone(), json!(it)))),
        }),
        ..Overview::default()
    }
}
