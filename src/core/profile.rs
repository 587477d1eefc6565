use std::collections::BTreeMap;

use indexmap::IndexMap;
use serde::Deserialize;

use crate::text;

pub type Profiles = IndexMap<String, Profile>;

/// A group of patients: those who meet every condition that is given.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Profile {
    pub age: Option<Bounds>,
    pub bmi: Option<Bounds>,
    pub icu_type: Option<u8>,
    /// For other columns of the records, the values that will do.
    #[serde(default)]
    pub r#where: IndexMap<String, Vec<String>>,
    #[serde(default = "unweighted")]
    pub weight: f64,
    /// What a spec's parameters are for such a patient.
    #[serde(default)]
    pub parameters: IndexMap<String, f64>,
    /// Another profile, whose patients the model lends to this one.
    pub like: Option<String>,
}

fn unweighted() -> f64 {
    1.0
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Bounds {
    from: Option<f64>,
    under: Option<f64>,
}

/// What a record says about its patient.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Admission {
    pub age: Option<f64>,
    pub bmi: Option<f64>,
    pub icu_type: Option<f64>,
    /// By the [`text::key`] of a column's name, its value in lower case.
    pub traits: BTreeMap<String, String>,
}

impl Profile {
    pub fn includes(&self, patient: &Admission) -> bool {
        self.age.is_none_or(|bounds| bounds.hold(patient.age))
            && self.bmi.is_none_or(|bounds| bounds.hold(patient.bmi))
            && self.icu_type.is_none_or(|icu_type| patient.icu_type == Some(icu_type.into()))
            && self.r#where.iter().all(|(name, values)| {
                patient
                    .traits
                    .get(&text::key(name))
                    .is_some_and(|own| values.iter().any(|it| it.to_lowercase() == *own))
            })
    }
}

impl Bounds {
    fn hold(self, value: Option<f64>) -> bool {
        value.is_some_and(|value| {
            self.from.is_none_or(|from| value >= from) && self.under.is_none_or(|end| value < end)
        })
    }
}
