//! The triggers that depend on the values of the vitals.

use std::{collections::VecDeque, sync::Arc};

use super::{Rule, When};
use crate::{
    core::{Observation, Time, Trigger},
    spec::{Recent, Spec},
};

pub struct Conditions {
    spec: Arc<Spec>,
    inputs: Recent,
    /// For each of the spec's conditions, the position of its rule and whether it holds.
    holding: Vec<(usize, bool)>,
    /// None for the SA-BSN, whose hub says which risks are high.
    high_risk: Option<Option<usize>>,
    triggers: VecDeque<(Time, Trigger)>,
    /// Of the latest observation, so that all readings of one instant count together.
    now: Time,
}

impl Conditions {
    /// None if no rule needs them.
    pub fn new(rules: &[Rule], spec: &Arc<Spec>) -> Option<Self> {
        let holding: Vec<_> = rules
            .iter()
            .enumerate()
            .filter_map(|(at, rule)| rule.condition().map(|_| (at, false)))
            .collect();
        let counts =
            |rule: &Rule| matches!(rule.when, When::HighRiskAtLeast(_) | When::HighRiskBelow(_));
        let high_risk = (!spec.is_sa_bsn() && rules.iter().any(counts)).then_some(None);
        (!holding.is_empty() || high_risk.is_some()).then(|| Self {
            spec: spec.clone(),
            inputs: Recent::new(spec, Time::ZERO),
            holding,
            high_risk,
            triggers: VecDeque::new(),
            now: Time::ZERO,
        })
    }

    pub fn observe(&mut self, now: Time, observation: &Observation) {
        if let Observation::Reading { sensor, input } = *observation {
            self.inputs.read(now, sensor, input.value);
        }
    }

    /// The next trigger from before `now`.
    pub fn overdue(&mut self, now: Time) -> Option<(Time, Trigger)> {
        while self.inputs.due() < now {
            let time = self.inputs.due();
            self.inputs.update(time);
            self.look(time.max(self.now));
        }
        self.now = now;
        self.triggers.pop_front()
    }

    fn look(&mut self, now: Time) {
        let values = &self.inputs.latest;
        for ((rule, held), condition) in self.holding.iter_mut().zip(&self.spec.conditions) {
            let holds = condition.holds(values);
            self.triggers.extend(
                (!std::mem::replace(held, holds) && holds)
                    .then_some((now, Trigger::Condition(*rule))),
            );
        }
        if let Some(known) = &mut self.high_risk {
            let count = self
                .spec
                .vitals
                .values()
                .zip(values)
                .filter(|&(it, &value)| it.is_extreme(value))
                .count();
            let before = known.replace(count);
            self.triggers.extend(
                (before != Some(count)).then_some((now, Trigger::HighRisk { before, now: count })),
            );
        }
    }
}
