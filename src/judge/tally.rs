use std::collections::BTreeMap;

use foldhash::fast::RandomState;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use strum::VariantArray;

use crate::{
    core::{InputSource, Object},
    spec::sa_bsn::Situation,
};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Count {
    pub cases: u64,
    pub passed: u64,
}

impl Count {
    pub fn add(&mut self, cases: u64, passed: bool) {
        self.cases += cases;
        self.passed += if passed { cases } else { 0 };
    }

    fn join(&mut self, other: Self) {
        (self.cases, self.passed) = (self.cases + other.cases, self.passed + other.passed);
    }

    pub fn failed(self) -> u64 {
        self.cases - self.passed
    }

    /// The Passing Test Case Rate in percent, if there was a case.
    pub fn ptcr(self) -> Option<f64> {
        (self.cases > 0).then(|| 100.0 * self.passed as f64 / self.cases as f64)
    }
}

/// A count with its pass rate, as summaries store it.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Rate {
    #[serde(flatten)]
    pub count: Count,
    pub ptcr: Option<f64>,
}

impl From<Count> for Rate {
    fn from(count: Count) -> Self {
        Self { count, ptcr: count.ptcr() }
    }
}

/// The cases of a session, counted. Its size does not depend on their number.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    pub outcomes: u64,
    /// For each of [`Object::VARIANTS`].
    pub adaptations: [u64; Object::VARIANTS.len()],
    /// The weakest source of inputs that any case relied on.
    pub source: Option<InputSource>,
    /// By profile and situation.
    #[serde(with = "indexmap::map::serde_seq")]
    cases: IndexMap<(Option<usize>, Situation), u64, RandomState>,
    /// By profile, where a spec's requirements make the cases.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    answers: Vec<(Option<usize>, Count)>,
}

impl Tally {
    #[inline]
    pub(super) fn add(
        &mut self,
        profile: Option<usize>,
        situation: Situation,
        source: InputSource,
    ) {
        *self.cases.entry((profile, situation)).or_default() += 1;
        self.source = self.source.max(Some(source));
    }

    #[inline]
    pub(super) fn add_answer(&mut self, profile: Option<usize>, passed: bool) {
        self.answers_of(profile).add(1, passed);
    }

    fn answers_of(&mut self, profile: Option<usize>) -> &mut Count {
        let position = self.answers.iter().position(|it| it.0 == profile).unwrap_or_else(|| {
            self.answers.push((profile, Count::default()));
            self.answers.len() - 1
        });
        &mut self.answers[position].1
    }

    pub fn merge(&mut self, other: &Self) {
        other.answers.iter().for_each(|&(profile, count)| self.answers_of(profile).join(count));
        self.outcomes += other.outcomes;
        self.source = self.source.max(other.source);
        for (sum, count) in self.adaptations.iter_mut().zip(other.adaptations) {
            *sum += count;
        }
        for (&key, count) in &other.cases {
            *self.cases.entry(key).or_default() += count;
        }
    }

    pub fn total(&self) -> Count {
        let mut total = Count::default();
        self.by_profile().into_values().for_each(|count| total.join(count));
        total
    }

    pub fn by_profile(&self) -> BTreeMap<Option<usize>, Count> {
        let mut groups = self.by(|profile, _| profile);
        self.answers
            .iter()
            .for_each(|&(profile, count)| groups.entry(profile).or_default().join(count));
        groups
    }

    /// The counts, grouped by something about profile and situation.
    pub fn by<K: Ord>(&self, key: impl Fn(Option<usize>, &Situation) -> K) -> BTreeMap<K, Count> {
        let mut groups = BTreeMap::<K, Count>::new();
        for ((profile, situation), &cases) in &self.cases {
            groups.entry(key(*profile, situation)).or_default().add(cases, situation.passed);
        }
        groups
    }

    /// Counts each situation once, however often it came up.
    pub fn distinct(&self) -> Count {
        let situations: foldhash::HashSet<_> = self.cases.keys().map(|(_, it)| it).collect();
        let mut count = Count::default();
        situations.into_iter().for_each(|situation| count.add(1, situation.passed));
        count
    }
}
