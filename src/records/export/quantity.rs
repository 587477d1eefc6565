//! What tables may hold values of.

use anyhow::{Result, ensure};
use itertools::Itertools;

use super::{Source, entry::Kind};
use crate::{records::Rules, spec::sa_bsn::Range, text};

/// In a table that does not say its unit, weights that are mostly above this are pounds.
const HEAVY: f64 = 140.0;
pub const OLDEST: f64 = 130.0;

pub struct Quantity {
    pub name: String,
    pub kind: Kind,
    /// Which vital it is.
    pub number: u16,
    pub unit: String,
    pub plausible: Range,
    /// Where most values lie, if they are in the right unit.
    pub usual: Range,
    /// Which of the two numbers of a cell such as 120/80 it is.
    pub half: Option<usize>,
    pub sources: Vec<Source>,
}

impl Quantity {
    pub fn all(rules: Rules) -> Result<Vec<Self>> {
        let sources = |name: &str, column: Option<&str>| {
            let own = [name].into_iter().chain(column);
            let own = own.map(|it| Source { from: it.into(), ..Source::default() });
            text::find(&rules.export.sources, name).cloned().unwrap_or(own.collect())
        };
        let lower = rules.vitals.values().filter_map(|it| it.below.as_ref());
        let vitals = rules.vitals.iter().zip(0..).map(|((name, vital), number)| Self {
            name: name.clone(),
            kind: Kind::Vital,
            number,
            unit: vital.unit.clone(),
            plausible: vital.plausible(),
            usual: vital.usual(),
            half: vital.below.as_ref().map(|_| 1).or(lower.clone().contains(name).then_some(0)),
            sources: sources(name, vital.record.as_ref().map(|it| &*it.column)),
        });
        let (any, body) = (Range { min: f64::MIN, max: f64::MAX }, rules.body);
        let others = [
            ("age", Kind::Age, "", any, Range { min: 0.0, max: OLDEST }),
            ("icu-type", Kind::IcuType, "", any, any),
            ("height", Kind::Height, "cm", body.height_cm, body.height_cm),
            ("weight", Kind::Weight, "kg", body.weight_kg, Range { max: HEAVY, ..body.weight_kg }),
        ];
        let others = others.map(|(name, kind, unit, plausible, usual)| {
            let (sources, name, unit) = (sources(name, None), name.into(), unit.into());
            Self { name, kind, number: 0, unit, plausible, usual, half: None, sources }
        });
        let all = vitals.chain(others).collect_vec();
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
}

/// A column that profiles ask about.
pub struct Trait {
    pub name: String,
    /// The values that they ask for, in lower case.
    pub values: Vec<String>,
}

impl Trait {
    pub fn all(rules: Rules) -> Vec<Self> {
        let traits = rules.traits().unique_by(|name| text::key(name)).map(|name| {
            let asked = rules.profiles.values().filter_map(|it| text::find(&it.r#where, name));
            let values = asked.flatten().map(|it| it.to_lowercase()).unique().collect();
            Self { name: name.clone(), values }
        });
        traits.collect()
    }
}
