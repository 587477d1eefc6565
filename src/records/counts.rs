//! Adds stays up to a model.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::{Chain, Histogram, Matrix, Model, ProfileModel, Sample, Sink, Stay, VitalModel};
use crate::{
    core::Profiles,
    spec::sa_bsn::{Ranges, State, Vitals},
};

pub struct Counts<'a> {
    vitals: &'a Vitals,
    profiles: &'a Profiles,
    ranges: Vec<Ranges>,
    /// Each profile's, and last that of all patients.
    groups: Vec<Group>,
    /// The groups of the latest stay, and the states that its vitals are in.
    members: Vec<usize>,
    states: Vec<Option<State>>,
    /// By vital and state.
    values: Vec<[Histogram; State::COUNT]>,
    /// By the vital that moves, another vital, and that one's state.
    beside: Vec<Vec<[Matrix<u64>; State::COUNT]>>,
}

#[derive(Clone)]
struct Group {
    patients: u64,
    moves: Vec<Matrix<u64>>,
}

impl<'a> Counts<'a> {
    pub fn new(vitals: &'a Vitals, profiles: &'a Profiles) -> Self {
        let nobody = Group { patients: 0, moves: vec![Matrix::default(); vitals.len()] };
        Self {
            vitals,
            profiles,
            ranges: vitals.values().map(|it| it.ranges).collect(),
            groups: vec![nobody; profiles.len() + 1],
            members: Vec::new(),
            states: vec![None; vitals.len()],
            values: vec![Default::default(); vitals.len()],
            beside: vec![vec![Default::default(); vitals.len()]; vitals.len()],
        }
    }

    fn numbers(&mut self) -> impl Iterator<Item = &mut u64> {
        let groups = self.groups.iter_mut().flat_map(|Group { patients, moves }| {
            moves.iter_mut().flatten().flatten().chain([patients])
        });
        let values = self.values.iter_mut().flatten().flat_map(|it| &mut it.0);
        groups.chain(values).chain(self.beside.iter_mut().flatten().flatten().flatten().flatten())
    }

    pub fn model(&self) -> Model {
        let everyone = &self.groups[self.profiles.len()];
        let names = || self.vitals.keys().cloned().enumerate();
        let profiles = self.profiles.keys().zip(&self.groups).map(|(name, group)| {
            let chains = names()
                .map(|(vital, name)| (name, chain(group.moves[vital], &everyone.moves[vital])));
            (
                name.clone(),
                ProfileModel { patients: Some(group.patients), chains: chains.collect() },
            )
        });
        let vitals = names().map(|(vital, name)| {
            let ranges = self.vitals[vital].ranges;
            let values = ranges
                .iter()
                .map(|(state, _)| (state, self.values[vital][state as usize]))
                .collect();
            let others = names().filter(|&(other, _)| other != vital);
            let beside = others.map(|(other, name)| (name, self.beside[vital][other])).collect();
            (name, VitalModel { ranges, values, beside })
        });
        let (format, stays) = (Model::FORMAT, everyone.patients);
        Model {
            format,
            credit: None,
            stays,
            profiles: profiles.collect(),
            vitals: vitals.collect(),
        }
    }
}

impl Sink for Counts<'_> {
    fn add(&mut self, stay: &Stay) {
        let fitting = self.profiles.values().positions(|it| it.includes(&stay.admission));
        self.members.splice(.., fitting.chain([self.profiles.len()]));
        self.members.iter().for_each(|&group| self.groups[group].patients += 1);
        self.states.fill(None);
        self.extend(&stay.samples);
    }

    fn extend(&mut self, samples: &[Sample]) {
        for &Sample { vital, value, .. } in samples {
            let state = self.ranges[vital].state_of(value);
            let to = state as usize;
            if let Some(range) = self.ranges[vital].get(state) {
                self.values[vital][to].0[Histogram::bin(range, value)] += 1;
            }
            if let Some(from) = self.states[vital].map(|state| state as usize) {
                self.members.iter().for_each(|&it| self.groups[it].moves[vital][from][to] += 1);
                for (beside, state) in self.beside[vital].iter_mut().zip(&self.states) {
                    if let Some(state) = *state {
                        beside[state as usize][from][to] += 1;
                    }
                }
            }
            self.states[vital] = Some(state);
        }
    }

    fn merge(&mut self, mut other: Self) {
        self.numbers().zip(other.numbers()).for_each(|(own, other)| *own += *other);
    }
}

fn chain(counts: Matrix<u64>, everyone: &Matrix<u64>) -> Chain {
    let none = [0; State::COUNT];
    let rows = State::ALL.into_iter().zip(*everyone);
    let borrowed: BTreeMap<_, _> =
        rows.filter(|&(state, row)| counts[state as usize] == none && row != none).collect();
    Chain { counts, borrowed, ..Chain::default() }
}
