use std::collections::BTreeMap;

use serde::Deserialize;

use crate::domain::{Admission, Range, Seed, State, Time, Vitals};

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

/// Why something in the records is not in the model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum LeftOut {
    NotARecord,
    RepeatedStay,
    NoProfile,
    NoBmi,
    NoSeries,
    NoParameter,
    Unknown { vital: usize },
    Implausible { vital: usize },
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
