//! Adds stays up to a model.

use std::collections::BTreeMap;

use super::{Chain, Histogram, Matrix, Model, ProfileModel, Stay, VitalModel};
use crate::{
    core::Profiles,
    spec::sa_bsn::{State, Vitals},
};

pub struct Counts<'a> {
    vitals: &'a Vitals,
    profiles: &'a Profiles,
    everyone: Group,
    groups: Vec<Group>,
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
            groups: vec![nobody.clone(); profiles.len()],
            everyone: nobody,
            values: vec![Default::default(); vitals.len()],
            beside: vec![vec![Default::default(); vitals.len()]; vitals.len()],
        }
    }

    pub fn add(&mut self, stay: &Stay) {
        let groups = self.profiles.values().zip(&mut self.groups);
        let groups = groups
            .filter_map(|(profile, group)| profile.includes(&stay.admission).then_some(group));
        let mut groups: Vec<_> = groups.chain([&mut self.everyone]).collect();
        groups.iter_mut().for_each(|group| group.patients += 1);
        stay.moves(self.vitals, |sample, state, states| {
            let (vital, to) = (sample.vital, state as usize);
            if let Some(range) = self.vitals[vital].ranges.get(state) {
                self.values[vital][to].0[Histogram::bin(range, sample.value)] += 1;
            }
            let Some(from) = states[vital].map(|state| state as usize) else { return };
            groups.iter_mut().for_each(|group| group.moves[vital][from][to] += 1);
            for (beside, state) in self.beside[vital].iter_mut().zip(states) {
                if let Some(state) = *state {
                    beside[state as usize][from][to] += 1;
                }
            }
        });
    }

    pub fn model(&self) -> Model {
        let names = || self.vitals.keys().cloned().enumerate();
        let profiles = self.profiles.keys().zip(&self.groups).map(|(name, group)| {
            let chains = names().map(|(vital, name)| {
                (name, chain(group.moves[vital], &self.everyone.moves[vital]))
            });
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
        let (format, stays) = (Model::FORMAT, self.everyone.patients);
        Model {
            format,
            credit: None,
            stays,
            profiles: profiles.collect(),
            vitals: vitals.collect(),
        }
    }
}

fn chain(counts: Matrix<u64>, everyone: &Matrix<u64>) -> Chain {
    let none = [0; State::COUNT];
    let rows = State::ALL.into_iter().zip(*everyone);
    let borrowed: BTreeMap<_, _> =
        rows.filter(|&(state, row)| counts[state as usize] == none && row != none).collect();
    Chain { counts, borrowed, ..Chain::default() }
}
