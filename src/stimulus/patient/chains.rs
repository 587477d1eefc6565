//! A patient who follows a model.

use std::rc::Rc;

use anyhow::{Context, Result, ensure};
use rand::RngExt;

use super::{Kind, Sign, normalised, pick, values::Spread};
use crate::{
    core::{Generator, Seed, Time},
    records::{Matrix, Model, ProfileModel},
    spec::sa_bsn::{State, Vital, Vitals},
    text,
};

type Row = [f64; State::COUNT];

/// A row of counts beside another vital is trusted as much as the plain row when it has this many.
const TRUSTED_COUNT: f64 = 50.0;

/// The probabilities of one profile.
pub struct Chains {
    kind: Kind,
    vitals: Vec<Chain>,
}

struct Chain {
    rows: Matrix<f64>,
    spreads: [Option<Spread>; State::COUNT],
    /// For other vitals, in each of their states: how much more likely each move is than usual.
    lifts: Vec<(usize, [Matrix<f64>; State::COUNT])>,
    below: Option<usize>,
}

impl Chains {
    pub fn new(model: &Model, kind: Kind, vitals: &Vitals, profile: &str) -> Result<Self> {
        let learned = model.profile(profile)?;
        let chains = vitals.iter().map(|(name, vital)| {
            let name = vital.in_model(name).filter(|_| vital.enabled);
            let pooled = name.and_then(|name| text::find(&model.vitals, name));
            let measured = |state| pooled.filter(|_| kind != Kind::Paper)?.values.get(&state);
            let beside =
                pooled.filter(|_| kind == Kind::Joint).into_iter().flat_map(|it| &it.beside);
            let enabled = |other: &String| {
                vitals.iter().position(|(name, it)| {
                    it.enabled && it.in_model(name).is_some_and(|it| text::same(it, other))
                })
            };
            Ok(Chain {
                rows: rows(learned, name, vital).with_context(|| {
                    format!("profiles.{profile}.chains.{}", name.unwrap_or_default())
                })?,
                spreads: State::ALL
                    .map(|state| Some(Spread::new(vital.ranges.get(state)?, measured(state)))),
                lifts: beside
                    .filter_map(|(other, counts)| Some((enabled(other)?, lifts(counts))))
                    .collect(),
                below: vital.below.as_ref().filter(|_| kind == Kind::Joint).and_then(enabled),
            })
        });
        Ok(Self { kind, vitals: chains.collect::<Result<_>>()? })
    }

    /// The probabilities of a vital's next state, given the states of the others that have one.
    pub fn next(
        &self,
        vital: usize,
        from: State,
        state_of: impl Fn(usize) -> Option<State>,
    ) -> Row {
        let chain = &self.vitals[vital];
        let lifts = chain
            .lifts
            .iter()
            .filter_map(|(other, lifts)| Some(&lifts[state_of(*other)? as usize]));
        let lift = |row: Row, lifts: &Matrix<f64>| {
            std::array::from_fn(|to| row[to] * lifts[from as usize][to])
        };
        normalised(lifts.fold(chain.rows[from as usize], lift))
    }

    pub fn spread(&self, vital: usize, state: State) -> &Spread {
        self.vitals[vital].spreads[state as usize]
            .as_ref()
            .expect("a chain enters only states that have a range")
    }

    fn sign(&self, vital: usize, state: State, draw: f64) -> Sign {
        let spread = self.spread(vital, state);
        match self.kind {
            Kind::Paper => Sign { state, values: spread.range },
            _ => Sign::at(state, spread.quantile(draw)),
        }
    }

    /// A new value for a vital that has come to lie on or above the one that it must stay below.
    fn lowered(&self, vital: usize, signs: &[Sign], draw: impl FnOnce() -> f64) -> Option<Sign> {
        let chain = &self.vitals[vital];
        let limit =
            Some(signs[chain.below?].values.min).filter(|&it| signs[vital].values.min >= it)?;
        let mut states = State::ALL.into_iter().zip(&chain.spreads).rev();
        let (state, spread) = states.find_map(|(state, spread)| {
            Some((state, spread.as_ref().filter(|it| it.range.min < limit)?))
        })?;
        Some(Sign::at(state, spread.quantile_below(draw(), limit)))
    }
}

fn rows(profile: &ProfileModel, name: Option<&str>, vital: &Vital) -> Result<Matrix<f64>> {
    let unmoving = Default::default();
    let chain = if let Some(name) = name {
        text::find(&profile.chains, name).context("the model lacks it")?
    } else {
        &unmoving
    };
    let rows = State::ALL.map(|from| chain.row(from));
    for (from, _) in vital.ranges.iter() {
        for (&to, probability) in State::ALL.iter().zip(rows[from as usize]) {
            ensure!(
                probability == 0.0 || vital.ranges.get(to).is_some(),
                "it leads to `{to}`, which has no range"
            );
        }
    }
    Ok(rows)
}

fn lifts(counts: &[Matrix<u64>; State::COUNT]) -> [Matrix<f64>; State::COUNT] {
    let usual = |from: usize| -> Row {
        normalised(std::array::from_fn(|to| {
            0.5 + counts.iter().map(|it| it[from][to] as f64).sum::<f64>()
        }))
    };
    counts.map(|beside| {
        std::array::from_fn(|from| {
            let usual = usual(from);
            let row: Row = normalised(std::array::from_fn(|to| {
                beside[from][to] as f64 + TRUSTED_COUNT * usual[to]
            }));
            std::array::from_fn(|to| row[to] / usual[to])
        })
    })
}

/// One patient's way through the chains, which starts with every vital in `low`.
#[derive(Clone)]
pub struct Walk {
    chains: Rc<Chains>,
    start: Time,
    clocks: Vec<Clock>,
}

#[derive(Clone)]
struct Clock {
    due: Time,
    step: Time,
    random: Generator,
}

impl Walk {
    pub fn new(chains: Chains, vitals: &Vitals, start: Time, seed: Seed) -> Self {
        let clocks = vitals.iter().map(|(name, it)| Clock {
            due: start,
            step: it.step,
            random: seed.named(name).generator(),
        });
        Self { chains: Rc::new(chains), start, clocks: clocks.collect() }
    }

    pub fn due(&self) -> Time {
        self.clocks.iter().map(|clock| clock.due).min().unwrap_or(Time::NEVER)
    }

    /// Vitals that are due together move in their order, each seeing where the earlier ones went.
    pub fn step(&mut self, now: Time, signs: &mut [Sign]) {
        for (vital, clock) in self.clocks.iter_mut().enumerate().filter(|(_, it)| it.due == now) {
            let state = if now == self.start {
                State::Low
            } else {
                let next =
                    self.chains.next(vital, signs[vital].state, |other| Some(signs[other].state));
                State::ALL[pick(&next, clock.random.random()).0]
            };
            signs[vital] = self.chains.sign(vital, state, clock.random.random());
            clock.due = now + clock.step;
        }
        for (vital, clock) in self.clocks.iter_mut().enumerate() {
            signs[vital] =
                self.chains.lowered(vital, signs, || clock.random.random()).unwrap_or(signs[vital]);
        }
    }
}
