//! A model as the SA-BSN's `patient.launch`, and back.

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{Chain, Matrix, Model, ProfileModel};
use crate::{
    spec::sa_bsn::{Range, State, Vital, Vitals, enabled},
    text,
};

type Row = [f64; State::COUNT];

const RANGES: [&str; State::COUNT] = ["HighRisk0", "MidRisk0", "LowRisk", "MidRisk1", "HighRisk1"];
const NO_RANGE: Range = Range { min: -1.0, max: -1.0 };

/// How a version of the SA-BSN reads a row of weights.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Dialect {
    /// As shares of their sum, as the AdapTA authors' version does
    Paper,
    /// As the published version does: the first weight that reaches a draw from 1 to 100
    Upstream,
}

#[derive(Serialize, Deserialize)]
#[serde(rename = "launch")]
struct Launch {
    #[serde(default, skip_deserializing)]
    node: Vec<Node>,
    #[serde(default)]
    param: Vec<Param>,
}

#[derive(Serialize)]
struct Node {
    #[serde(rename = "@name")]
    name: &'static str,
    #[serde(rename = "@pkg")]
    package: &'static str,
    #[serde(rename = "@type")]
    executable: &'static str,
}

#[derive(Serialize, Deserialize)]
struct Param {
    #[serde(rename = "@name")]
    name: String,
    #[serde(rename = "@value", default)]
    value: String,
}

impl Launch {
    fn numbers<const N: usize>(&self, name: &str) -> Result<Option<[f64; N]>> {
        let parse = |Param { value, .. }: &Param| {
            let numbers: Option<Vec<_>> = value.split(',').map(text::number).collect();
            let numbers = numbers.and_then(|it| it.try_into().ok());
            numbers.with_context(|| format!("{name}: `{value}` is not {N} numbers"))
        };
        self.param.iter().rfind(|it| it.name == name).map(parse).transpose()
    }

    fn chain(&self, name: &str, vital: &Vital, dialect: Dialect) -> Result<Matrix<f64>> {
        let (key, slots) = (vital.wire.named_after(name).key, vital.ranges.slots());
        let mut rows = Matrix::<f64>::default();
        for (slot, &from) in slots.iter().enumerate() {
            let Some(Range { min, max }) = vital.ranges.get(from) else { continue };
            let (range, weights) =
                (format!("{key}_{}", RANGES[slot]), format!("{key}_State{slot}"));
            // A range may be absent: the AdapTA authors' file misspells two.
            ensure!(
                self.numbers(&range)?.is_none_or(|it| it == [min, max]),
                "{range} is not {min},{max}, as `{from}` of {name} is; give its ranges with --config"
            );
            let row: Row = self
                .numbers(&weights)?
                .with_context(|| format!("it has no parameter `{weights}`"))?;
            ensure!(row.iter().all(|&it| it >= 0.0), "{weights}: a weight is negative");
            for (&to, chance) in slots.iter().zip(dialect.read(&row, slot)) {
                let exists = vital.ranges.get(to).is_some();
                ensure!(chance == 0.0 || exists, "{weights} leads to a state with no range");
                rows[from as usize][to as usize] = chance;
            }
        }
        Ok(rows)
    }
}

/// The same chains for each of the profiles.
pub fn import(xml: &str, dialect: Dialect, vitals: &Vitals, profiles: &[String]) -> Result<Model> {
    let launch: Launch = quick_xml::de::from_str(xml).context("not a launch file")?;
    let chains = enabled(vitals).map(|(name, vital)| {
        let probabilities = Some(launch.chain(name, vital, dialect)?);
        anyhow::Ok((name.clone(), Chain { probabilities, ..Chain::default() }))
    });
    let profile = ProfileModel { patients: None, chains: chains.try_collect()? };
    let profiles = profiles.iter().map(|name| (name.clone(), profile.clone())).collect();
    Ok(Model {
        format: Model::FORMAT,
        credit: None,
        stays: 0,
        profiles,
        vitals: Default::default(),
    })
}

pub fn export(profile: &ProfileModel, dialect: Dialect, vitals: &Vitals) -> Result<String> {
    let keys = vitals.iter().map(|(name, vital)| vital.wire.named_after(name).key).collect_vec();
    let mut params =
        vec![("frequency".to_owned(), "10".to_owned()), ("vitalSigns".into(), keys.join(", "))];
    for ((name, vital), key) in vitals.iter().zip(keys) {
        let chain = text::find(&profile.chains, name)
            .with_context(|| format!("the model has no chain of {name}"))?;
        let slots = vital.ranges.slots();
        params.extend([
            (format!("{key}_Change"), (1.0 / vital.step.secs()).to_string()),
            (format!("{key}_Offset"), "0".into()),
        ]);
        for (slot, &from) in slots.iter().enumerate() {
            let (row, Range { min, max }) =
                (chain.row(from), vital.ranges.get(from).unwrap_or(NO_RANGE));
            let weights = dialect.write(slots.map(|to| row[to as usize]));
            params.extend([
                (format!("{key}_State{slot}"), weights.iter().join(",")),
                (format!("{key}_{}", RANGES[slot]), format!("{min},{max}")),
            ]);
        }
    }
    let node = vec![Node { name: "patient", package: "patient", executable: "patient" }];
    let mut xml = String::new();
    let mut serializer = quick_xml::se::Serializer::new(&mut xml);
    serializer.indent(' ', 2);
    Launch { node, param: params.into_iter().map(|(name, value)| Param { name, value }).collect() }
        .serialize(serializer)?;
    Ok(xml + "\n")
}

impl Dialect {
    /// The probabilities of a row. What it leaves over is the chance to stay.
    fn read(self, weights: &[f64], own: usize) -> Row {
        let sum: f64 = weights.iter().sum();
        let reached = |upto: usize| {
            weights[..upto].iter().fold(0.0_f64, |most, it| most.max(it.floor())).min(100.0)
        };
        let mut row: Row = std::array::from_fn(|to| match self {
            Self::Paper => weights[to] / sum.max(f64::MIN_POSITIVE),
            Self::Upstream => (reached(to + 1) - reached(to)) / 100.0,
        });
        row[own] += (1.0 - row.iter().sum::<f64>()).max(0.0);
        row
    }

    fn write(self, row: Row) -> Row {
        std::array::from_fn(|to| match self {
            Self::Paper => (row[to] * 1e6).round() / 1e4,
            Self::Upstream => (100.0 * row[..=to].iter().sum::<f64>()).round(),
        })
    }
}
