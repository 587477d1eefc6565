//! Remembers what a requirement demands for each choice of inputs.

use foldhash::HashMap;

use crate::spec::{Requirement, Spec, Variables, positions};

/// It begins afresh at this many choices.
const MOST_CHOICES: usize = 4096;

/// Vitals that count only by their bands come back to the same few choices again and again, and
/// looking one up takes a fraction of the time of working it out.
pub struct Memo {
    /// None if a vital counts by its very value, which seldom comes twice.
    variables: Option<Vec<usize>>,
    choice: Vec<u64>,
    demands: HashMap<Box<[u64]>, Option<[f64; 2]>>,
}

impl Memo {
    pub fn new(spec: &Spec, variables: Variables) -> Self {
        let repeats = spec.vitals_of(variables).all(|vital| spec.vitals[vital].stepwise);
        let variables = repeats.then(|| positions(variables).collect());
        Self { variables, choice: Vec::new(), demands: HashMap::default() }
    }

    /// As [`Requirement::demands`], of the requirement whose variables it was made for.
    #[inline]
    pub fn demands(&mut self, requirement: &Requirement, values: &[f64]) -> Option<[f64; 2]> {
        let Some(variables) = &self.variables else { return requirement.demands(values) };
        self.choice.clear();
        self.choice.extend(variables.iter().map(|&it| values[it].to_bits()));
        self.demands.get(&self.choice[..]).copied().unwrap_or_else(|| {
            if self.demands.len() == MOST_CHOICES {
                self.demands.clear();
            }
            *self.demands.entry(self.choice[..].into()).or_insert(requirement.demands(values))
        })
    }
}
