//! The tester's MAPE-K loop: it watches a session and changes the test while it runs.

mod monitor;
mod rule;

use std::rc::Rc;

use serde::{Deserialize, Serialize};

use self::monitor::Monitor;
pub use self::rule::{Action, Rule, When};
use crate::{
    core::{Adaptation, Change, Observation, Observer, Profiles, SensorSet, Setup, Time, Trigger},
    spec::sa_bsn::Vitals,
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
}

pub struct Adapter {
    monitor: Monitor,
    pub knowledge: Knowledge,
}

impl Adapter {
    pub fn new(
        rules: &[Rule],
        setup: Setup,
        silence: Time,
        vitals: &Vitals,
        profiles: &Profiles,
    ) -> Self {
        let enabled = SensorSet::enabled(vitals);
        let profiles = profiles.iter().map(|(name, it)| (name.clone(), it.weight)).collect();
        Self {
            monitor: Monitor::new(rules, enabled, silence),
            knowledge: Knowledge { rules: rules.to_vec(), profiles, enabled, profile: None, setup },
        }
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
            self.analyse(trigger).map(|action| self.plan(trigger, action)).collect();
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
    pub fn analyse(&self, trigger: Trigger) -> impl Iterator<Item = Action> {
        let applies = move |&(position, rule): &(usize, &Rule)| match (&rule.when, trigger) {
            (When::Start, Trigger::Start)
            | (When::SensorOn, Trigger::SensorOn(_))
            | (When::SensorOff, Trigger::SensorOff(_))
            | (When::SensorSilent, Trigger::SensorSilent(_))
            | (When::ProfileChanged, Trigger::Profile(_)) => true,
            (When::At(_), Trigger::Timer(due)) => due == position,
            (When::ProfileIs(name), Trigger::Profile(profile)) => {
                crate::text::same(&self.profiles[profile].0, name)
            }
            (&When::HighRiskAtLeast(limit), Trigger::HighRisk { before, now }) => {
                now >= limit && before.is_none_or(|before| before < limit)
            }
            (&When::HighRiskBelow(limit), Trigger::HighRisk { before, now }) => {
                now < limit && before.is_none_or(|before| before >= limit)
            }
            _ => false,
        };
        self.rules
            .iter()
            .enumerate()
            .filter(applies)
            .flat_map(|(_, rule)| rule.r#do.iter().copied())
    }

    /// Makes an action concrete.
    pub fn plan(&self, trigger: Trigger, action: Action) -> Change {
        let sensors = match trigger {
            Trigger::SensorOn(sensor)
            | Trigger::SensorOff(sensor)
            | Trigger::SensorSilent(sensor) => SensorSet::only(sensor),
            _ => self.enabled,
        };
        match action {
            Action::ExcludeSensor => Change::Exclude(sensors),
            Action::IncludeSensor => Change::Include(sensors),
            Action::OnUnknown(policy) => Change::Unknown(policy),
            Action::UseOracle(oracle) => Change::Oracle(oracle),
            Action::SetWeight(weight) => Change::Weight(weight),
            Action::WeighByProfile => {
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
        }
    }

    /// Returns whether the test is now different.
    pub fn execute(&mut self, change: Change) -> bool {
        let changed = self.setup.with(change);
        std::mem::replace(&mut self.setup, changed) != changed
    }
}
