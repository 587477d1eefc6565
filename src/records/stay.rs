use std::collections::BTreeMap;

use serde::Deserialize;

use super::LeftOut;
use crate::{
    core::{Admission, Seed, Time},
    spec::sa_bsn::{Range, State, Vitals},
};

/// The heights and weights from which a BMI may come.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Body {
    pub height_cm: Range,
    pub weight_kg: Range,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Stay {
    pub id: Option<f64>,
    pub admission: Admission,
    /// The plausible values, by time, then by vital, then in the file's order.
    pub samples: Vec<Sample>,
    pub left_out: BTreeMap<LeftOut, u64>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sample {
    pub time: Time,
    pub vital: usize,
    pub value: f64,
}

impl Stay {
    /// Shows each sample with its state, and the states that all vitals were in before it.
    pub fn moves(&self, vitals: &Vitals, mut visit: impl FnMut(&Sample, State, &[Option<State>])) {
        let mut states = vec![None; vitals.len()];
        for sample in &self.samples {
            let state = vitals[sample.vital].ranges.state_of(sample.value);
            visit(sample, state, &states);
            states[sample.vital] = Some(state);
        }
    }

    /// Equal for two copies of one record.
    pub(super) fn fingerprint(&self) -> u64 {
        let numbers = self.id.into_iter().chain(self.samples.iter().map(|sample| sample.value));
        numbers.fold(Seed(0), |seed, number| seed.numbered(number.to_bits())).0
    }
}

/// How records mark a value as unknown.
pub(super) const UNKNOWN: f64 = -1.0;

pub(super) fn bmi(cm: f64, kg: f64) -> f64 {
    kg / (cm / 100.0).powi(2)
}

/// What a number in a record is.
#[derive(Clone, Copy)]
pub(super) enum Parameter {
    /// With its plausible values.
    Vital(usize, Range),
    Age,
    IcuType,
    Height,
    Weight,
}

/// A stay as its values come in.
#[derive(Default)]
pub(super) struct Chart {
    pub stay: Stay,
    heights: Vec<(Time, f64)>,
    weights: Vec<(Time, f64)>,
}

impl Chart {
    #[inline]
    pub fn add(&mut self, time: Time, parameter: Parameter, value: f64) {
        let (stay, given) = (&mut self.stay, (value != UNKNOWN).then_some(value));
        match parameter {
            Parameter::Vital(vital, plausible) if plausible.contains(value) => {
                stay.samples.push(Sample { time, vital, value })
            }
            Parameter::Vital(vital, _) => {
                *stay.left_out.entry(LeftOut::unusable(vital, value)).or_default() += 1;
            }
            Parameter::Age => stay.admission.age = stay.admission.age.or(given),
            Parameter::IcuType => stay.admission.icu_type = stay.admission.icu_type.or(given),
            Parameter::Height => self.heights.push((time, value)),
            Parameter::Weight => self.weights.push((time, value)),
        }
    }

    pub fn into_stay(mut self, body: Body) -> Stay {
        let first = |values: &[(Time, f64)], plausible: Range| {
            let values = values.iter().filter(|(_, value)| plausible.contains(*value));
            values.min_by_key(|(time, _)| time).map(|&(_, value)| value)
        };
        let measures =
            first(&self.heights, body.height_cm).zip(first(&self.weights, body.weight_kg));
        self.stay.admission.bmi = measures.map(|(cm, kg)| bmi(cm, kg));
        self.stay.samples.sort_by_key(|sample| (sample.time, sample.vital));
        self.stay
    }
}
