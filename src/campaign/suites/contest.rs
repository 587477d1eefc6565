//! The comparison of the searches with each other and with two controls, at equal budgets.

use anyhow::Result;
use rayon::prelude::*;
use serde::Serialize;
use strum::VariantArray;

use crate::{
    campaign::suites::{
        black_hole::{Budget, Variant, search},
        coverage::Coverage,
    },
    config::Session,
    core::statistics::{self, Description, Test},
    records::Model,
    stimulus::suite::{Factors, rules},
};

#[derive(Serialize)]
pub struct Entry {
    pub strategy: String,
    /// The outcomes of conditions that each seed's suite covers.
    pub runs: Vec<f64>,
    #[serde(flatten)]
    pub covered: Option<Description>,
    pub mean_rows: f64,
    pub against_random: Option<Test>,
}

/// Each suite is scored on a BSN with another seed than the one that guided its search.
pub fn compare(
    session: &Session,
    model: &Model,
    factors: &Factors,
    budget: Budget,
    runs: u64,
) -> Result<Vec<Entry>> {
    let score = |strategy: Option<Option<Variant>>, run: u64| {
        let seed = session.seed.numbered(run);
        let seeded = |name| Session { seed: seed.named(name), ..session.clone() };
        let (guiding, scoring) = (seeded("guide"), seeded("score"));
        let guide = |rows| Coverage::of_rows(rows, &guiding, model);
        let suite = match strategy {
            Some(variant) => search(variant, factors, budget, seed, guide)?,
            None => rules::pairs(factors, seed)?,
        };
        let covered = Coverage::of(suite.itinerary(&session.terms()), &scoring, model)?;
        Ok((covered.count() as f64, suite.0.len() as f64))
    };
    let searches = Variant::VARIANTS.iter().map(|&it| (it.to_string(), Some(Some(it))));
    let mut entries = Vec::<Entry>::new();
    for (strategy, how) in
        [("random".into(), Some(None)), ("2-way".into(), None)].into_iter().chain(searches)
    {
        let scores = (0..runs).into_par_iter().map(|run| score(how, run));
        let (covered, rows): (Vec<_>, Vec<_>) = scores.collect::<Result<_>>()?;
        entries.push(Entry {
            strategy,
            covered: statistics::describe(&covered),
            mean_rows: rows.iter().sum::<f64>() / runs as f64,
            against_random: entries.first().and_then(|it| statistics::compare(&covered, &it.runs)),
            runs: covered,
        });
    }
    Ok(entries)
}
