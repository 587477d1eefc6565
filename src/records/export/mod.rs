//! Stays from CSV exports, whose rows may come in any order and from several tables.

mod feed;
mod layout;
mod mapping;
mod moment;
mod table;

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use foldhash::HashMap;
use itertools::Itertools;

pub use self::{
    mapping::{DateOrder, Mapping, Source},
    table::Table,
};
use super::{
    Rules, Stay,
    stay::{Chart, Parameter},
};
use crate::{core::Time, spec::sa_bsn::Range, text};

/// In a table that does not say its unit, weights that are mostly above this are pounds.
const HEAVY: f64 = 140.0;

/// Something that tables may hold values of.
pub struct Quantity {
    number: usize,
    name: String,
    parameter: Parameter,
    is_vital: bool,
    unit: String,
    plausible: Range,
    /// Where most values lie, if they are in the right unit.
    usual: Range,
    sources: Vec<Source>,
}

#[derive(Clone, Default)]
pub struct Facts<When = f64> {
    /// The time in seconds, the number of a quantity, and its value.
    values: Vec<(When, usize, f64)>,
    traits: BTreeMap<String, String>,
    patient: Option<String>,
}

/// What all tables together say.
#[derive(Default)]
pub struct Export {
    stays: HashMap<String, Facts>,
    patients: HashMap<String, Facts>,
}

pub fn quantities(rules: Rules) -> Result<Vec<Quantity>> {
    let (any, body) = (Range { min: f64::MIN, max: f64::MAX }, rules.body);
    let vitals = rules.vitals.iter().enumerate().map(|(at, (name, vital))| {
        let (plausible, column) =
            (vital.plausible(), vital.record.as_ref().map(|it| it.column.as_str()));
        (
            name.as_str(),
            column,
            Parameter::Vital(at, plausible),
            vital.unit.as_str(),
            plausible,
            vital.usual(),
        )
    });
    let others = [
        ("age", None, Parameter::Age, "", any, Range { min: 0.0, max: 130.0 }),
        ("icu-type", None, Parameter::IcuType, "", any, any),
        ("height", None, Parameter::Height, "cm", body.height_cm, body.height_cm),
        (
            "weight",
            None,
            Parameter::Weight,
            "kg",
            body.weight_kg,
            Range { max: HEAVY, ..body.weight_kg },
        ),
    ];
    let all = vitals.chain(others).enumerate().map(
        |(number, (name, column, parameter, unit, plausible, usual))| {
            let own = || {
                [name]
                    .into_iter()
                    .chain(column)
                    .map(|it| Source { from: it.into(), ..Source::default() })
                    .collect()
            };
            let (sources, is_vital) = (
                text::find(&rules.export.sources, name).cloned().unwrap_or_else(own),
                number < rules.vitals.len(),
            );
            Quantity {
                number,
                name: name.into(),
                parameter,
                is_vital,
                unit: unit.into(),
                plausible,
                usual,
                sources,
            }
        },
    );
    let all = all.collect_vec();
    for name in rules.export.sources.keys() {
        let known = || all.iter().map(|it| &it.name).chain(rules.other_vitals.keys()).unique();
        ensure!(
            known().any(|it| text::same(it, name)),
            "export.sources: `{name}` is not one of {}",
            text::list(known())
        );
    }
    Ok(all)
}

impl Facts {
    fn add(&mut self, other: Self) {
        self.values.extend(other.values);
        self.traits.extend(other.traits);
        self.patient = self.patient.take().or(other.patient);
    }
}

impl Export {
    pub fn add(&mut self, table: Table) {
        let all = if table.is_of_stays { &mut self.stays } else { &mut self.patients };
        table.facts.into_iter().for_each(|(owner, facts)| all.entry(owner).or_default().add(facts));
    }

    pub fn into_stays(self, quantities: &[Quantity], rules: Rules) -> impl Iterator<Item = Stay> {
        self.stays.into_values().map(move |mut facts| {
            let patient = facts.patient.as_ref().and_then(|it| self.patients.get(it));
            patient.into_iter().for_each(|it| facts.add(it.clone()));
            // By value too, so that the order of the rows decides nothing. A repeated row counts once.
            facts
                .values
                .sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)).then(a.2.total_cmp(&b.2)));
            facts.values.dedup();
            let start =
                facts.values.iter().find(|it| quantities[it.1].is_vital).map_or(0.0, |it| it.0);
            let mut chart = Chart::default();
            for (seconds, quantity, value) in facts.values {
                chart.add(
                    Time::from_secs_f64(seconds - start),
                    quantities[quantity].parameter,
                    value,
                );
            }
            chart.stay.admission.traits = facts.traits;
            chart.into_stay(rules.body)
        })
    }
}
