use std::{
    collections::{BTreeMap, HashSet},
    hash::{DefaultHasher, Hash, Hasher},
    sync::Mutex,
};

use anyhow::{Result, bail, ensure};
use indicatif::ProgressBar;
use strum::VariantArray;

use super::{Body, Chain, LeftOut, Matrix, Model, ProfileModel, Records, Stay, stay::Parser};
use crate::domain::{Profiles, State, Vitals};

pub struct Learned {
    pub model: Model,
    pub left_out: BTreeMap<LeftOut, u64>,
    /// The files that are not records.
    pub skipped: Vec<String>,
}

/// Counts, for each profile, how often each vital went from one state to another.
pub fn learn(
    records: &Records,
    vitals: &Vitals,
    profiles: &Profiles,
    body: Body,
    progress: &ProgressBar,
) -> Result<Learned> {
    let tally = Mutex::new(Tally::new(vitals, profiles));
    let locked = || tally.lock().expect("no thread panics while counting");
    records.visit(progress, || {
        let mut parser = Parser::new(vitals, body);
        move |name: &str, bytes: &[u8]| {
            match parser.parse(bytes)? {
                Some(stay) => {
                    let (fingerprint, counts) = (fingerprint(&stay), Group::of(&stay, vitals));
                    locked().add(&stay, fingerprint, &counts);
                }
                None => locked().skipped.push(name.to_owned()),
            }
            Ok(())
        }
    })?;
    locked().finish()
}

/// Tells a stay that was given twice, as when a folder lies beside its archive.
fn fingerprint(stay: &Stay) -> Option<u64> {
    let mut hasher = DefaultHasher::new();
    let sum: f64 = stay.samples.iter().map(|sample| sample.value).sum();
    (stay.id?.to_bits(), stay.samples.len(), sum.to_bits()).hash(&mut hasher);
    Some(hasher.finish())
}

/// The counts of some stays.
#[derive(Clone)]
struct Group {
    patients: u64,
    transitions: Vec<Matrix<u64>>,
}

impl Group {
    fn new(vitals: &Vitals) -> Self {
        Self { patients: 0, transitions: vec![Matrix::default(); vitals.len()] }
    }

    fn of(stay: &Stay, vitals: &Vitals) -> Self {
        let mut group = Self { patients: 1, ..Self::new(vitals) };
        let mut states = vec![None; vitals.len()];
        for sample in &stay.samples {
            let to = vitals[sample.vital].ranges.state_of(sample.value);
            if let Some(from) = states[sample.vital].replace(to) {
                group.transitions[sample.vital][from as usize][to as usize] += 1;
            }
        }
        group
    }

    fn add(&mut self, other: &Self) {
        self.patients += other.patients;
        let cells = self.transitions.as_flattened_mut().as_flattened_mut();
        for (sum, count) in cells.iter_mut().zip(other.transitions.as_flattened().as_flattened()) {
            *sum += count;
        }
    }
}

struct Tally<'a> {
    vitals: &'a Vitals,
    profiles: &'a Profiles,
    everyone: Group,
    groups: Vec<Group>,
    seen: HashSet<u64>,
    values: Vec<u64>,
    left_out: BTreeMap<LeftOut, u64>,
    skipped: Vec<String>,
}

impl<'a> Tally<'a> {
    fn new(vitals: &'a Vitals, profiles: &'a Profiles) -> Self {
        Self {
            vitals,
            profiles,
            everyone: Group::new(vitals),
            groups: vec![Group::new(vitals); profiles.len()],
            seen: HashSet::new(),
            values: vec![0; vitals.len()],
            left_out: BTreeMap::new(),
            skipped: Vec::new(),
        }
    }

    fn leave_out(&mut self, why: LeftOut, count: u64) {
        if count > 0 {
            *self.left_out.entry(why).or_default() += count;
        }
    }

    fn add(&mut self, stay: &Stay, fingerprint: Option<u64>, counts: &Group) {
        if fingerprint.is_some_and(|fingerprint| !self.seen.insert(fingerprint)) {
            return self.leave_out(LeftOut::RepeatedStay, 1);
        }
        self.everyone.add(counts);
        let mut homeless = true;
        for (profile, group) in self.profiles.values().zip(&mut self.groups) {
            if profile.includes(&stay.admission) {
                group.add(counts);
                homeless = false;
            }
        }
        stay.samples.iter().for_each(|sample| self.values[sample.vital] += 1);
        stay.left_out.iter().for_each(|(&why, &count)| self.leave_out(why, count));
        self.leave_out(LeftOut::NoProfile, homeless.into());
        self.leave_out(LeftOut::NoBmi, stay.admission.bmi.is_none().into());
        self.leave_out(LeftOut::NoSeries, stay.samples.is_empty().into());
    }

    fn finish(&mut self) -> Result<Learned> {
        self.skipped.sort();
        self.leave_out(LeftOut::NotARecord, self.skipped.len() as u64);
        if let (0, Some(file)) = (self.everyone.patients, self.skipped.first()) {
            bail!("found no record: {file} lacks the header `Time,Parameter,Value`");
        }
        ensure!(self.everyone.patients > 0, "found no files to learn from");
        for (vital, name) in self.vitals.keys().enumerate() {
            let implausible =
                self.left_out.get(&LeftOut::Implausible { vital }).copied().unwrap_or(0);
            ensure!(
                implausible <= 10 + self.values[vital],
                "{implausible} of {} values of {name} are implausible: are they in {}?",
                implausible + self.values[vital],
                self.vitals[vital].unit,
            );
        }
        let profiles = self.profiles.keys().zip(&self.groups).map(|(name, group)| {
            let chains = self.vitals.keys().enumerate().map(|(vital, name)| {
                (name.clone(), chain(group.transitions[vital], &self.everyone.transitions[vital]))
            });
            (
                name.clone(),
                ProfileModel { patients: Some(group.patients), chains: chains.collect() },
            )
        });
        let model = Model {
            format: Model::FORMAT,
            credit: None,
            stays: self.everyone.patients,
            ranges: self.vitals.iter().map(|(name, vital)| (name.clone(), vital.ranges)).collect(),
            profiles: profiles.collect(),
        };
        Ok(Learned { model, left_out: self.left_out.clone(), skipped: self.skipped.clone() })
    }
}

fn chain(counts: Matrix<u64>, everyone: &Matrix<u64>) -> Chain {
    let none = [0; State::COUNT];
    let borrowed = State::VARIANTS.iter().map(|&state| (state, everyone[state as usize]));
    let borrowed = borrowed.filter(|&(state, row)| counts[state as usize] == none && row != none);
    Chain { counts, borrowed: borrowed.collect(), ..Chain::default() }
}
