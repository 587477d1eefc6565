//! The tester's MAPE-K loop: it watches a session and changes the test while it runs.

mod conditions;
mod monitor;
mod rule;
mod wording;

use std::{rc::Rc, sync::Arc};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use self::monitor::Monitor;
pub use self::rule::{Action, Rule, When};
use crate::{
    core::{Adaptation, Change, Observation, Observer, Profiles, SensorSet, Setup, Time, Trigger},
    spec::Spec,
    text,
};

/// What analyse, plan and execute know.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Knowledge {
    pub rules: Vec<Rule>,
    /// The name and the weight of each profile.
    pub profiles: Vec<(String, f64)>,
    pub enabled: SensorSet,
    pub profile: Option<usize>,
    pub setup: Setup,
    #[serde(skip)]
    pub vitals: Vec<String>,
    /// Those of the spec that adaptations set.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub parameters: IndexMap<String, Parameter>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Parameter {
    pub value: f64,
    /// For each profile.
    pub by_profile: Vec<f64>,
}

pub struct Adapter {
    monitor: Monitor,
    pub knowledge: Knowledge,
}

impl Adapter {
    pub fn new(
        rules: &[Rule],
        setup: Setup,
        spec: &Arc<Spec>,
        silence: Time,
        enabled: SensorSet,
        profiles: &Profiles,
    ) -> Self {
        // Those of the SA-BSN are facts about it, which no adaptation changes.
        let parameters = spec.parameters.iter().enumerate().filter(|_| !spec.is_sa_bsn());
        let parameters = parameters.map(|(at, (name, &value))| {
            let by_profile = profiles.values().map(|it| spec.parameters_for(it)[at]).collect();
            (name.clone(), Parameter { value, by_profile })
        });
        let knowledge = Knowledge {
            rules: rules.to_vec(),
            parameters: parameters.collect(),
            profiles: profiles.iter().map(|(name, it)| (name.clone(), it.weight)).collect(),
            enabled,
            profile: None,
            setup,
            vitals: spec.vitals.keys().cloned().collect(),
        };
        Self { monitor: Monitor::new(rules, spec, enabled, silence), knowledge }
    }

    /// An observer that passes each observation on to `next`, after the adaptations that it or
    /// the passing of time calls for.
    pub fn before<'a>(&'a mut self, next: &'a mut impl Observer) -> impl Observer {
        Relay { adapter: self, next }
    }
}

struct Relay<'a, O> {
    adapter: &'a mut Adapter,
    next: &'a mut O,
}

impl<O: Observer> Observer for Relay<'_, O> {
    #[inline(always)]
    fn observe(&mut self, now: Time, observation: &Observation) {
        let Adapter { monitor, knowledge } = self.adapter;
        while let Some((time, trigger)) = monitor.overdue(now) {
            knowledge.react(time, trigger, self.next);
        }
        if let Some(trigger) = monitor.observe(now, observation) {
            knowledge.react(now, trigger, self.next);
        }
        self.next.observe(now, observation);
    }
}

impl Knowledge {
    fn react(&mut self, now: Time, trigger: Trigger, next: &mut impl Observer) {
        self.learn(trigger);
        let changes: Vec<_> =
            self.analyse(trigger).flat_map(|action| self.plan(trigger, action)).collect();
        for change in changes {
            if self.execute(change) {
                next.observe(
                    now,
                    &Observation::Adaptation(Rc::new(Adaptation { trigger, change })),
                );
            }
        }
    }

    pub fn learn(&mut self, trigger: Trigger) {
        if let Trigger::Profile(profile) = trigger {
            self.profile = Some(profile);
        }
    }

    /// The actions of the rules that a trigger sets off.
    pub fn analyse(&self, trigger: Trigger) -> impl Iterator<Item = &Action> {
        let applies = move |&(position, rule): &(usize, &Rule)| match (&rule.when, trigger) {
            (When::Start, Trigger::Start)
            | (When::SensorOn, Trigger::SensorOn(_))
            | (When::SensorOff, Trigger::SensorOff(_))
            | (When::SensorSilent, Trigger::SensorSilent(_))
            | (When::ProfileChanged, Trigger::Profile(_)) => true,
            (When::At(_), Trigger::Timer(due)) | (When::Holds(_), Trigger::Condition(due)) => {
                due == position
            }
            (When::ProfileIs(name), Trigger::Profile(profile)) => {
                text::same(&self.profiles[profile].0, name)
            }
            (&When::HighRiskAtLeast(limit), Trigger::HighRisk { before, now }) => {
                now >= limit && before.is_none_or(|before| before < limit)
            }
            (&When::HighRiskBelow(limit), Trigger::HighRisk { before, now }) => {
                now < limit && before.is_none_or(|before| before >= limit)
            }
            _ => false,
        };
        self.rules.iter().enumerate().filter(applies).flat_map(|(_, rule)| &rule.r#do)
    }

    /// Makes an action concrete.
    pub fn plan(&self, trigger: Trigger, action: &Action) -> Vec<Change> {
        let sensors = match trigger {
            Trigger::SensorOn(sensor)
            | Trigger::SensorOff(sensor)
            | Trigger::SensorSilent(sensor) => SensorSet::only(sensor),
            _ => self.enabled,
        };
        let named = |names: &[String]| {
            self.vitals.iter().map(|own| names.iter().any(|it| text::same(it, own))).collect()
        };
        let set = |(name, &value): (&str, &f64)| {
            Some(Change::Parameter(text::position(&self.parameters, name)?, value))
        };
        vec![match *action {
            Action::Set(ref values) => {
                return values.iter().filter_map(|(name, it)| set((name, it))).collect();
            }
            Action::SetWeight(ref weight) if let Some(change) = set(("weight", weight)) => change,
            Action::SetByProfile | Action::WeighByProfile if !self.parameters.is_empty() => {
                let values =
                    self.parameters.values().filter_map(|it| it.by_profile.get(self.profile?));
                return values
                    .enumerate()
                    .map(|(at, &value)| Change::Parameter(at, value))
                    .collect();
            }
            Action::Exclude(ref names) => Change::Exclude(named(names)),
            Action::Include(ref names) => Change::Include(named(names)),
            Action::ExcludeSensor => Change::Exclude(sensors),
            Action::IncludeSensor => Change::Include(sensors),
            Action::OnUnknown(policy) => Change::Unknown(policy),
            Action::UseOracle(oracle) => Change::Oracle(oracle),
            Action::SetWeight(weight) => Change::Weight(weight),
            Action::SetByProfile | Action::WeighByProfile => {
                Change::Weight(self.profile.map_or(1.0, |at| self.profiles[at].1))
            }
            Action::ResumePeriodic => Change::Periodic(true),
            Action::PausePeriodic => Change::Periodic(false),
            Action::StartTesting => Change::OnDemand(true),
            Action::TestAlways => Change::Always(true),
            Action::TestAsPlanned => Change::Always(false),
            Action::Steer => Change::Steered(true),
            Action::StopSteering => Change::Steered(false),
            Action::StopTesting => Change::OnDemand(false),
        }]
    }

    /// Returns whether the test is now different.
    pub fn execute(&mut self, change: Change) -> bool {
        if let Change::Parameter(at, value) = change {
            return std::mem::replace(&mut self.parameters[at].value, value) != value;
        }
        let changed = self.setup.with(change);
        std::mem::replace(&mut self.setup, changed) != changed
    }
}
