//! The page of a model of patients.

use anyhow::Result;
use serde_json::{Value, json};

use super::{Grid, learning::score_grid, page};
use crate::{
    records::{Chain, Model},
    spec::sa_bsn::{Ranges, State, Vitals},
    stimulus::patient::Scores,
};

/// The `vitals` give the units and the steps, which a model does not hold.
pub fn model_page(model: &Model, vitals: &Vitals, scores: Option<&Scores>) -> Result<String> {
    let profiles = model.profiles.iter().map(|(name, profile)| {
        let chains = profile.chains.iter().map(|(vital, chain)| {
            json!({ "vital": vital, "rows": rows(chain, &model.vitals[vital].ranges) })
        });
        json!({ "name": name, "patients": profile.patients, "chains": chains.collect::<Vec<_>>() })
    });
    page::render(
        "model.html",
        json!({
            "stays": model.stays,
            "credit": model.credit,
            "states": states(model, vitals),
            "profiles": profiles.collect::<Vec<_>>(),
            "scores": scores.map(score_grid),
        }),
    )
}

fn rows(chain: &Chain, ranges: &Ranges) -> Vec<Value> {
    let row = |from: State| {
        let (chances, borrowed) = (chain.row(from), chain.borrowed.get(&from));
        let chances: Vec<_> = ranges.states().map(|to| chances[to as usize]).collect();
        let moves: u64 = borrowed.unwrap_or(&chain.counts[from as usize]).iter().sum();
        json!({ "from": from, "chances": chances, "moves": moves, "borrowed": borrowed.is_some() })
    };
    ranges.states().map(row).collect()
}

fn states(model: &Model, vitals: &Vitals) -> Grid {
    let rows = vitals.iter().filter_map(|(name, vital)| {
        let ranges = model.vitals.get(name)?.ranges;
        let cells = State::ALL.map(|state| {
            ranges.get(state).map_or("-".into(), |it| format!("{} to {}", it.min, it.max))
        });
        Some(
            [name.clone(), vital.unit.clone(), vital.step.to_string()]
                .into_iter()
                .chain(cells)
                .collect(),
        )
    });
    Grid::new(
        "The states of each vital",
        ["Vital", "Unit", "Step", "↓↓", "↓", "low", "↑", "↑↑"],
        rows,
    )
    .note(
        "Low is the range of low risk. ↓ and ↑ are medium risk below and above it, ↓↓ and ↑↑ \
             high risk. A value on an edge belongs to the state nearer low.",
    )
}
