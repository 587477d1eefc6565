use std::{collections::BTreeMap, path::Path};

use anyhow::{Context, Result, bail, ensure};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::{
    core::Seed,
    spec::sa_bsn::{Range, Ranges, State},
    text,
};

/// Rows are "from" and columns "to", both in the order of [`State`].
pub type Matrix<T> = [[T; State::COUNT]; State::COUNT];

/// How far from 1 the sum of a row may be: enough for thirds written with three decimals.
const ROUNDING: f64 = 0.002;

/// Markov patients. It holds counts, and nothing about any one stay.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Model {
    pub format: u32,
    /// Whose data it came from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub credit: Option<String>,
    #[serde(default)]
    pub stays: u64,
    pub profiles: IndexMap<String, ProfileModel>,
    #[serde(default)]
    pub vitals: IndexMap<String, VitalModel>,
}

/// What all profiles share about a vital.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct VitalModel {
    /// The states that the counts refer to.
    pub ranges: Ranges,
    /// What was measured in each state.
    pub values: BTreeMap<State, Histogram>,
    /// The vital's moves, counted apart for each state that another vital was in.
    pub beside: IndexMap<String, [Matrix<u64>; State::COUNT]>,
}

impl VitalModel {
    pub fn has_values(&self) -> bool {
        self.values.values().any(|it| *it != Histogram::default())
    }
}

pub const BINS: usize = 32;

/// Counts of values in equal parts of a range.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Histogram(pub [u64; BINS]);

impl Histogram {
    /// A value outside the range counts in the nearest part.
    pub fn bin(range: Range, value: f64) -> usize {
        (((value - range.min) / range.width() * BINS as f64) as usize).min(BINS - 1)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ProfileModel {
    pub patients: Option<u64>,
    pub chains: IndexMap<String, Chain>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Chain {
    pub counts: Matrix<u64>,
    /// For each state that the profile never left, the row of all patients together.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub borrowed: BTreeMap<State, [u64; State::COUNT]>,
    /// Written by hand, in place of counts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub probabilities: Option<Matrix<f64>>,
}

impl ProfileModel {
    fn has_patients(&self) -> bool {
        self.patients != Some(0)
    }
}

impl Model {
    pub const FORMAT: u32 = 1;
    /// What every model's file has.
    pub const MARK: &str = "\"profiles\"";

    /// The model in a file or, with none, that of the 12,000 stays of the PhysioNet/Computing in
    /// Cardiology Challenge 2012 (Silva, Moody, Scott, Celi and Mark; ODC-By 1.0).
    pub fn load(path: Option<&Path>) -> Result<Self> {
        match path {
            Some(path) => {
                Self::parse(&text::read(path)?).with_context(|| path.display().to_string())
            }
            None => Self::parse(include_str!("../../config/model.json")),
        }
    }

    pub fn parse(json: &str) -> Result<Self> {
        let model: Self = text::stored(json, Self::FORMAT).context("not a model")?;
        for (name, profile) in &model.profiles {
            for (vital, chain) in &profile.chains {
                chain.check().with_context(|| format!("profiles.{name}.chains.{vital}"))?;
            }
        }
        Ok(model)
    }

    /// Fails unless the profile has patients.
    pub fn profile(&self, name: &str) -> Result<&ProfileModel> {
        text::find(&self.profiles, name).filter(|it| it.has_patients()).with_context(|| {
            match &*text::list(self.playable()) {
                "" => "the model has no patient of any profile".into(),
                known => {
                    format!("the model has no patient of the profile `{name}`, only of: {known}")
                }
            }
        })
    }

    /// The names of the profiles that have patients.
    pub fn playable(&self) -> impl Iterator<Item = &String> {
        self.profiles.iter().filter(|(_, it)| it.has_patients()).map(|(name, _)| name)
    }

    /// The model that the same records give when these vitals are not learned.
    pub fn without(&self, vitals: &[&String]) -> Self {
        let (mut model, kept) = (self.clone(), |name: &String| !vitals.contains(&name));
        model.profiles.values_mut().for_each(|it| it.chains.retain(|name, _| kept(name)));
        model.vitals.retain(|name, _| kept(name));
        model.vitals.values_mut().for_each(|it| it.beside.retain(|name, _| kept(name)));
        model
    }

    pub fn fingerprint(&self) -> Result<u64> {
        Ok(Seed(0).named(&self.to_json()?).0)
    }

    /// JSON with each row of numbers on one line.
    pub fn to_json(&self) -> Result<String> {
        let mut json = String::new();
        let mut in_row = false;
        for line in serde_json::to_string_pretty(self)?.lines() {
            let item = line.trim_start();
            let number = item.starts_with(|first: char| first.is_ascii_digit() || first == '-');
            if number || in_row {
                json += item;
            } else {
                json.extend((!json.is_empty()).then_some('\n'));
                json += line;
            }
            in_row = number;
        }
        Ok(json + "\n")
    }
}

impl Chain {
    /// The probabilities of the next state. A state with no known way out is never left.
    pub fn row(&self, from: State) -> [f64; State::COUNT] {
        let counts = self.borrowed.get(&from).unwrap_or(&self.counts[from as usize]);
        let weights =
            self.probabilities.map_or(counts.map(|n| n as f64), |rows| rows[from as usize]);
        let sum: f64 = weights.iter().sum();
        std::array::from_fn(|to| {
            if sum > 0.0 { weights[to] / sum } else { (to == from as usize).into() }
        })
    }

    fn check(&self) -> Result<()> {
        let Some(rows) = self.probabilities else { return Ok(()) };
        for (from, row) in State::ALL.iter().zip(rows) {
            let sum: f64 = row.iter().sum();
            let reached = *from == State::Low || rows.iter().any(|row| row[*from as usize] > 0.0);
            if let Some(negative) = row.iter().find(|&&probability| probability < 0.0) {
                bail!("the row of `{from}` has the negative probability {negative}");
            }
            let adds_up = (sum - 1.0).abs() <= ROUNDING || sum == 0.0 && !reached;
            ensure!(adds_up, "the probabilities in the row of `{from}` add up to {sum:.3}, not 1");
        }
        Ok(())
    }
}
