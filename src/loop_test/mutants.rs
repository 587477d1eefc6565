//! Mutants of the correct loop: each stage gets each field that it reads or writes wrong.

use anyhow::{Result, bail};
use serde::Serialize;
use serde_json::json;

use super::{
    in_the_loop::{self, Campaign},
    one_way,
};
use crate::{
    config::Layers,
    core::{Access, Edit, Fault, Field, Flaw, Insight, Step},
    judge::checks::Check,
    records::Model,
};

#[derive(Serialize)]
pub struct Fate {
    pub name: String,
    pub flaw: Flaw,
    /// The earliest finding in the grey box or, if it has none, in the one-way tests.
    pub caught_by: Option<Check>,
    pub stage_named: Option<String>,
    pub caught_from_outside: bool,
}

pub fn flaws() -> Vec<Flaw> {
    use {Access::*, Edit::*, Field::*, Step::*};
    let table: [(_, _, _, &[(Edit, f64)]); _] = [
        (
            Monitor,
            Writes,
            Reliability,
            &[(Times, 0.5), (Times, 0.98), (As, 1.0), (Missing, 0.0), (Shifted, 0.0)],
        ),
        (Monitor, Writes, HubReliability, &[(As, 1.0), (Missing, 0.0)]),
        (Monitor, Writes, On, &[(As, 1.0), (As, 0.0), (Shifted, 0.0)]),
        (Analyse, Reads, SetPoint, &[(Plus, -0.1), (Plus, -0.02), (Plus, 0.02), (Plus, 0.1)]),
        (Analyse, Reads, Band, &[(Times, 0.0), (Times, 2.0), (Times, 10.0)]),
        (Analyse, Reads, Period, &[(Times, 0.5), (Times, 2.0)]),
        (Analyse, Reads, HubReliability, &[(As, 1.0)]),
        (Analyse, Reads, On, &[(As, 1.0)]),
        (Analyse, Writes, SystemReliability, &[(Times, 0.9), (Plus, 0.02)]),
        (Analyse, Writes, Replan, &[(As, 0.0), (As, 1.0)]),
        (Analyse, Writes, Excluded, &[(As, 0.0), (Shifted, 0.0)]),
        (Plan, Reads, SetPoint, &[(Plus, -0.1), (Plus, -0.02), (Plus, 0.02)]),
        (Plan, Reads, Band, &[(Times, 0.0)]),
        (Plan, Reads, Replan, &[(As, 0.0), (As, 1.0)]),
        (Plan, Reads, Excluded, &[(As, 0.0)]),
        (Plan, Writes, Planned, &[(Times, 0.99), (Plus, 0.01), (As, 1.0), (Shifted, 0.0)]),
        (Execute, Reads, Gain, &[(Times, -1.0), (Times, 0.0), (Times, 0.5), (Times, 2.0)]),
        (Execute, Reads, Band, &[(Times, 0.0), (Times, 5.0)]),
        (Execute, Reads, Planned, &[(Missing, 0.0), (Shifted, 0.0)]),
        (Execute, Reads, MinRate, &[(As, 0.0)]),
        (Execute, Reads, MaxRate, &[(Times, 0.1), (Times, 10.0)]),
        (Execute, Writes, Command, &[(Missing, 0.0), (Times, 1.1), (Shifted, 0.0)]),
        (Execute, Writes, HubCommand, &[(Missing, 0.0)]),
    ];
    let flaws = table.into_iter().flat_map(|(stage, access, field, edits)| {
        edits.iter().map(move |&(change, by)| Flaw { stage, access, field, change, by })
    });
    flaws.collect()
}

/// Fails unless the loop passes with no mutation, since any mutant would then count as caught.
pub fn check_original(layers: &Layers, model: &Model, seeds: u64) -> Result<()> {
    let setups = in_the_loop::setups(layers)?;
    for insight in [Insight::Grey, Insight::Black] {
        let campaign = Campaign::of_drawn(&in_the_loop::seeded(&setups, seeds, insight), model)?;
        if let Some(check) = campaign.shown.keys().next() {
            bail!("nothing can be scored: the loop has the finding `{check}` with no mutation");
        }
    }
    Ok(())
}

pub fn hunt(flaw: Flaw, layers: &Layers, model: &Model, seeds: u64) -> Result<Fate> {
    let Flaw { stage, access, field, change, by } = flaw;
    let size = if matches!(change, Edit::Missing | Edit::Shifted) {
        String::new()
    } else {
        format!(" {by}")
    };
    let layers =
        layers.clone().set(json!({ "bsn": { "mutations": [{ "fault": Fault::Loop(flaw) }] } }))?;
    let (session, setups) = (layers.session(), in_the_loop::setups(&layers)?);
    let play = |insight| Campaign::of_drawn(&in_the_loop::seeded(&setups, seeds, insight), model);

    let grey = play(Insight::Grey)?;
    let findings = grey.shown.values().map(|it| &it.finding);
    // One that names a stage comes before one that is about the whole loop.
    let first = findings.min_by_key(|it| (it.responsibility.is_none(), it.first_seconds as u64));
    let mut caught = first.map(|it| (it.check, it.stage.to_string()));
    for test in one_way::built_in(session) {
        if caught.is_none() && !one_way::run(&test, session, model)?.is_empty() {
            caught = Some((Check::OneWay, test.stage.to_string()));
        }
    }
    let (caught_by, stage_named) = caught.unzip();
    let caught_from_outside = !play(Insight::Black)?.shown.is_empty();
    Ok(Fate {
        name: format!("{stage} {access} {field} {change}{size}"),
        flaw,
        caught_by,
        stage_named,
        caught_from_outside,
    })
}
