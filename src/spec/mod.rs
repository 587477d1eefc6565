//! What a BSN has to do, as data: its vitals, its outputs, and what is required of those.

mod binding;
mod chart;
mod compile;
mod document;
mod expression;
mod functions;
mod recent;
mod requirement;
pub mod sa_bsn;
mod sensor;
mod source;
mod steady;
mod timers;

use anyhow::{Context, Result, ensure};
use indexmap::IndexMap;
use serde_json::Value;

pub use self::{
    binding::Binding,
    chart::Chart,
    compile::TIME,
    document::OnNan,
    expression::{Expression, Kind, Memory, Operator, Variables, positions},
    recent::{Reach, Recent},
    requirement::{Bounds, Demand, Output, Requirement, Sending},
    sensor::{Edge, Sensor, Zone, spell, tidy},
    source::Source,
};
use self::{compile::Compiler, document::Document, expression::Names};
use crate::{
    core::{Profile, Profiles, SensorSet, Time},
    text,
};

const DEFAULT_DEADLINE: Time = Time::from_secs(2);
const MAX_EDGES: usize = 100;
const MAX_ENTRIES: usize = 200;

/// A spec whose names and types have been checked.
#[derive(Debug, Default)]
pub struct Spec {
    pub name: String,
    /// As it was written, with what it extends.
    pub document: Value,
    pub vitals: IndexMap<String, Sensor>,
    pub outputs: IndexMap<String, Output>,
    /// With their values at the start.
    pub parameters: IndexMap<String, f64>,
    pub profiles: Profiles,
    /// Each depends only on the variables before it.
    pub memories: Vec<Memory>,
    pub requirements: IndexMap<String, Requirement>,
    /// Those of [`Additions::conditions`].
    pub conditions: Vec<Expression>,
    is_sa_bsn: bool,
}

/// What a session adds to its spec.
#[derive(Clone, Debug, Default)]
pub struct Additions {
    /// The triggers of its rules.
    pub conditions: Vec<String>,
    /// The outputs of which its suite or its oracle expects answers.
    pub expected: Vec<String>,
    /// Given only for the SA-BSN, whose vitals are settings.
    pub sa_bsn: Option<sa_bsn::Settings>,
}

impl Spec {
    pub const FORMAT: u32 = 1;

    fn new(name: &str, written: Value, additions: &Additions) -> Result<Self> {
        let document: Document = text::typed(written.clone())?;
        text::check_format(document.format.unwrap_or(Self::FORMAT), Self::FORMAT)
            .context("format")?;
        let sizes = [document.outputs.len(), document.define.len(), document.requirements.len()];
        ensure!(
            sizes.iter().all(|&it| it <= MAX_ENTRIES),
            "the limit is {MAX_ENTRIES} outputs, definitions and requirements, each"
        );
        ensure!(
            document.vitals.len() <= SensorSet::CAPACITY,
            "vitals: the limit is {}",
            SensorSet::CAPACITY
        );
        ensure!(
            document.parameters.len() <= SensorSet::CAPACITY,
            "parameters: the limit is {}",
            SensorSet::CAPACITY
        );

        let mut names = Names::default();
        let mut outputs =
            section("outputs", &document.outputs, |name, it| Output::new(name, it, &mut names))?;
        let vitals = match &additions.sa_bsn {
            Some(settings) => settings.sensors(&mut names),
            None => {
                section("vitals", &document.vitals, |name, it| Sensor::new(name, it, &mut names))?
            }
        };
        ensure!(!vitals.is_empty(), "vitals: a spec needs at least one");
        let mut taken: Vec<_> = vitals.keys().map(|it| text::key(it)).collect();
        for (key, name) in (document.parameters.keys().map(|it| ("parameters", it)))
            .chain(document.define.keys().map(|it| ("define", it)))
        {
            ensure!(!taken.contains(&text::key(name)), "{key}: {name}: this name is taken");
            taken.push(text::key(name));
        }
        section("profiles", &document.profiles, |_, profile| {
            profile
                .parameters
                .keys()
                .try_for_each(|name| parameter(&document.parameters, name).map(drop))
        })?;

        let (parameters, charts) = (&document.parameters, &document.charts);
        let (defined, memories) = Default::default();
        let mut compiler =
            Compiler { vitals: &vitals, parameters, charts, defined, names, memories };
        section("define", &document.define, |name, written| {
            let typed = compiler.value(written)?;
            Ok(compiler.defined.insert(name.into(), typed))
        })?;
        let within = document.within.unwrap_or(DEFAULT_DEADLINE);
        let mut requirements = section("requirements", &document.requirements, |_, written| {
            ensure!(
                written.checks.is_empty() || additions.sa_bsn.is_some(),
                "checks: they are the SA-BSN's"
            );
            Requirement::new(written, within, &mut outputs, &mut compiler)
        })?;
        for name in &additions.expected {
            let output = text::position(&outputs, name).with_context(|| {
                format!(
                    "an answer is expected of `{name}`; the outputs are {}",
                    text::list(outputs.keys())
                )
            })?;
            ensure!(
                !compiler.memories.contains(&Memory::Expected(output)),
                "the answers of `{name}` are a program's, so a suite cannot expect any"
            );
            let expected = expectation(output, within, &requirements, &mut compiler)?;
            requirements.insert(expectation_id(&outputs.keys()[output]), expected);
        }
        let conditions = additions.conditions.iter().map(|condition| {
            compiler
                .condition(&condition.as_str().into())
                .with_context(|| format!("the rule for `{condition}`"))
        });
        let conditions = conditions.collect::<Result<_>>()?;

        let mut spec = Self {
            name: document.name.unwrap_or(name.into()),
            document: written,
            memories: compiler.memories,
            vitals,
            outputs,
            parameters: document.parameters,
            profiles: document.profiles,
            requirements,
            conditions,
            is_sa_bsn: additions.sa_bsn.is_some(),
        };
        spec.find_edges();
        if let Some((name, _)) = spec.vitals.iter().find(|(_, it)| it.edges.len() > MAX_EDGES) {
            anyhow::bail!("vitals.{name}: the limit is {MAX_EDGES} edges");
        }
        match &additions.sa_bsn {
            Some(settings) => settings.fit(&mut spec),
            None => drop(section("requirements", &spec.requirements, |_, it| spec.can_fail(it))?),
        }
        Ok(spec)
    }

    /// Whether its BSN has sensors that rate their own risk, with the scales of [`sa_bsn`].
    pub fn is_sa_bsn(&self) -> bool {
        self.is_sa_bsn
    }

    /// Refuses a job that needs what only the SA-BSN has.
    pub fn ensure_sa_bsn(&self, job: &str) -> Result<()> {
        anyhow::ensure!(
            self.is_sa_bsn,
            "{job} is only for the spec sa-bsn and those that extend it"
        );
        Ok(())
    }

    pub fn parameter(&self, name: &str) -> Result<usize> {
        parameter(&self.parameters, name)
    }

    /// Each with its variable.
    pub fn remembered(&self) -> impl DoubleEndedIterator<Item = (usize, &Memory)> {
        let first = self.vitals.len() + self.parameters.len();
        self.memories.iter().enumerate().map(move |(at, it)| (first + at, it))
    }

    /// These, and all that they depend on.
    pub fn closure(&self, variables: Variables) -> Variables {
        let needed = |all: Variables, (variable, memory): (usize, &Memory)| {
            if all >> variable & 1 == 1 { all | memory.variables() } else { all }
        };
        self.remembered().rev().fold(variables, needed)
    }

    /// Those among some variables, and behind them.
    pub fn vitals_of(&self, variables: Variables) -> impl Iterator<Item = usize> + Clone + use<> {
        positions(self.closure(variables) & ((1 << self.vitals.len()) - 1))
    }

    /// Those that a requirement depends on. What is expected may depend on any.
    pub fn vitals_behind(&self, requirement: usize) -> impl Iterator<Item = usize> {
        let own = self.requirements[requirement].variables();
        let variables = if self.is_expectation(requirement) { Variables::MAX } else { own };
        self.vitals_of(variables).filter(|&vital| self.vitals[vital].enabled)
    }

    /// The longest that a requirement lets a hub take.
    pub fn deadline(&self) -> Time {
        let is_added =
            |id: &String| self.outputs.keys().any(|output| *id == expectation_id(output));
        let own = self.requirements.iter().filter(|(id, _)| !is_added(id));
        own.map(|(_, it)| it.within).max().unwrap_or(DEFAULT_DEADLINE)
    }

    /// The time in which every sensor sends.
    pub fn period(&self) -> Time {
        self.vitals.values().map(|it| it.every).max().unwrap_or_default()
    }

    /// The time in which a hub has answered any values that last, whatever it remembers.
    pub fn settling(&self) -> Time {
        let timers = if self.is_sa_bsn { Time::ZERO } else { longest_chain(self.remembered()) };
        timers + self.deadline() + self.period() * 2
    }

    pub fn share_message(&self, one: usize, other: usize) -> bool {
        let [one, other] = [one, other].map(|vital| &self.vitals[vital].binding);
        one.topic == other.topic && one.fill == other.fill
    }

    /// Whether a vital is the last in its message.
    pub fn ends_message(&self, vital: usize) -> bool {
        !(vital + 1..self.vitals.len()).any(|later| self.share_message(vital, later))
    }

    /// Whether a requirement is one that [`Additions::expected`] made.
    pub fn is_expectation(&self, requirement: usize) -> bool {
        let variables = self.requirements[requirement].variables();
        self.remembered().any(|(at, it)| matches!(it, Memory::Expected(_)) && variables == 1 << at)
    }

    /// The requirement that holds an output to what a suite expects of it.
    pub fn expectation(&self, output: usize) -> Option<&Requirement> {
        self.requirements.get(&expectation_id(&self.outputs.keys()[output]))
    }

    /// The outputs whose answers a user's program gives.
    pub fn programmed(&self) -> impl Iterator<Item = usize> {
        self.memories.iter().filter_map(|memory| match *memory {
            Memory::Expected(output) if self.expectation(output).is_none() => Some(output),
            _ => None,
        })
    }

    /// The values of the parameters for a patient of a profile.
    pub fn parameters_for(&self, profile: &Profile) -> Vec<f64> {
        let value = |(name, &at_start): (&String, &f64)| match text::find(&profile.parameters, name)
        {
            Some(&value) => value,
            None if name == "weight" => profile.weight,
            None => at_start,
        };
        self.parameters.iter().map(value).collect()
    }

    pub fn expressions(&self) -> impl Iterator<Item = &Expression> {
        let required = self.requirements.values().flat_map(Requirement::expressions);
        required.chain(self.memories.iter().flat_map(Memory::conditions)).chain(&self.conditions)
    }
}

/// Makes something of each entry, with errors that name its place.
fn section<T, U>(
    key: &str,
    entries: &IndexMap<String, T>,
    mut make: impl FnMut(&str, &T) -> Result<U>,
) -> Result<IndexMap<String, U>> {
    let made = entries.iter().map(|(name, entry)| {
        Ok((name.clone(), make(name, entry).with_context(|| format!("{key}.{name}"))?))
    });
    made.collect()
}

fn parameter(parameters: &IndexMap<String, f64>, name: &str) -> Result<usize> {
    text::position(parameters, name).with_context(|| format!("the spec has no parameter `{name}`"))
}

pub fn expectation_id(output: &str) -> String {
    format!("expected-{output}")
}

/// The longest that one timer can wait for others and then for itself.
fn longest_chain<'a>(memories: impl Iterator<Item = (usize, &'a Memory)>) -> Time {
    let mut chains = [Time::ZERO; Variables::BITS as usize];
    for (variable, memory) in memories {
        let before = positions(memory.variables()).map(|it| chains[it]).max();
        chains[variable] = before.unwrap_or_default() + memory.time();
    }
    chains.into_iter().max().unwrap_or_default()
}

/// That an output is what is expected of it, with the deadline and the tolerance that it has elsewhere.
fn expectation(
    output: usize,
    within: Time,
    others: &IndexMap<String, Requirement>,
    compiler: &mut Compiler,
) -> Result<Requirement> {
    let others = || others.values().filter(|it| it.outputs == [output] && it.bounds().is_some());
    let tolerance = others().filter_map(|it| Some(it.bounds()?.tolerance)).fold(0.0, f64::max);
    // An expectation is made before its values are sent, and is of the answer once that has settled.
    let period = compiler.vitals.values().map(|it| it.every).max().unwrap_or_default();
    let first = compiler.vitals.len() + compiler.parameters.len();
    let timers = longest_chain((first..).zip(&compiler.memories));
    let expected = Some(compiler.remember(Memory::Expected(output))?);
    Ok(Requirement {
        text: "The answer is the one that the suite expects".into(),
        outputs: vec![output],
        when: Expression::TRUE,
        within: others().map(|it| it.within).max().unwrap_or(within) + period + timers,
        demand: Demand::Value(Bounds {
            least: expected.clone(),
            most: expected,
            exact: true,
            tolerance,
        }),
    })
}
