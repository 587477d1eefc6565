use super::{Rule, When, conditions::Conditions};
use crate::{
    core::{Channel, Component, Observation, SensorSet, Time, Trigger},
    spec::{Spec, sa_bsn::Labels},
};
use std::sync::Arc;

/// The monitor stage: turns the stream of observations into the few triggers that matter.
pub struct Monitor {
    enabled: SensorSet,
    sensors: [Watch; SensorSet::CAPACITY],
    /// None unless a rule looks at the values.
    conditions: Option<Box<Conditions>>,
    high_risk: Option<usize>,
    /// Latest first.
    timers: Vec<(Time, Trigger)>,
    /// No timer rings and no sensor counts as silent before this.
    quiet_until: Time,
}

#[derive(Clone, Copy)]
struct Watch {
    presence: Presence,
    heard: Time,
    /// After which it counts as silent.
    silence: Time,
}

#[derive(Clone, Copy, PartialEq)]
enum Presence {
    Unheard,
    On,
    Off,
    Silent,
}

impl Monitor {
    pub fn new(rules: &[Rule], spec: &Arc<Spec>, enabled: SensorSet, silence: Time) -> Self {
        let timed = rules.iter().enumerate().filter_map(|(position, rule)| match rule.when {
            When::At(time) => Some((time, Trigger::Timer(position))),
            _ => None,
        });
        let mut timers: Vec<_> = [(Time::ZERO, Trigger::Start)].into_iter().chain(timed).collect();
        timers.sort_by_key(|&(time, _)| time);
        timers.reverse();
        let sensors = std::array::from_fn(|sensor| {
            let lasts =
                spec.vitals.get_index(sensor).filter(|_| !spec.is_sa_bsn()).map(|(_, it)| it.lasts);
            Watch {
                presence: Presence::Unheard,
                heard: Time::ZERO,
                silence: lasts.unwrap_or(silence),
            }
        });
        let conditions = Conditions::new(rules, spec).map(Box::new);
        Self { enabled, sensors, conditions, high_risk: None, timers, quiet_until: Time::ZERO }
    }

    /// The next trigger that the mere passing of time has set off, and when it did.
    #[inline]
    pub fn overdue(&mut self, now: Time) -> Option<(Time, Trigger)> {
        let timed = if now < self.quiet_until { None } else { self.check_deadlines(now) };
        timed.or_else(|| self.conditions.as_mut()?.overdue(now))
    }

    #[cold]
    fn check_deadlines(&mut self, now: Time) -> Option<(Time, Trigger)> {
        let expected = |&sensor: &usize| {
            matches!(self.sensors[sensor].presence, Presence::Unheard | Presence::On)
        };
        let deadline = |sensor: usize| {
            (
                self.sensors[sensor].heard + self.sensors[sensor].silence,
                Trigger::SensorSilent(sensor),
            )
        };
        let silences = self.enabled.iter().filter(expected).map(deadline);
        let next =
            self.timers.last().copied().into_iter().chain(silences).min_by_key(|&(time, _)| time);
        match next {
            Some((time, Trigger::SensorSilent(sensor))) if time <= now => {
                self.sensors[sensor].presence = Presence::Silent;
                next
            }
            Some((time, _)) if time <= now => self.timers.pop(),
            _ => {
                let soonest = self.enabled.iter().map(|sensor| now + self.sensors[sensor].silence);
                self.quiet_until =
                    soonest.fold(next.map_or(Time::NEVER, |(time, _)| time), Time::min);
                None
            }
        }
    }

    #[inline(always)]
    pub fn observe(&mut self, now: Time, observation: &Observation) -> Option<Trigger> {
        if let Some(conditions) = &mut self.conditions {
            conditions.observe(now, observation);
        }
        match *observation {
            // Where a sensor sends only its value, a NaN is no sign of life.
            Observation::Reading { input, .. } if input.value.is_nan() && input.risk.is_nan() => {
                None
            }
            // Nobody knows that it is silent.
            Observation::Unseen(Channel::Vital(sensor)) => {
                self.sensors[sensor].heard = Time::NEVER;
                None
            }
            Observation::Profile(profile) => Some(Trigger::Profile(profile)),
            Observation::Switch { component: Component::Sensor(sensor), on, .. } => {
                self.hear(now, sensor, on)
            }
            // A reading can overtake the event that follows it, so only an event ends `Off`.
            Observation::Reading { sensor, .. }
                if self.sensors[sensor].presence != Presence::Off =>
            {
                self.hear(now, sensor, true)
            }
            Observation::Outcome(ref outcome) => {
                let now = (Labels::of(&outcome.fused).high & self.enabled).len();
                let before = self.high_risk.replace(now);
                (before != Some(now)).then_some(Trigger::HighRisk { before, now })
            }
            _ => None,
        }
    }

    #[inline]
    fn hear(&mut self, now: Time, sensor: usize, on: bool) -> Option<Trigger> {
        let presence = if on { Presence::On } else { Presence::Off };
        let watch = &mut self.sensors[sensor];
        let changed = std::mem::replace(&mut watch.presence, presence) != presence;
        watch.heard = now;
        (changed && self.enabled.contains(sensor)).then_some(if on {
            Trigger::SensorOn(sensor)
        } else {
            Trigger::SensorOff(sensor)
        })
    }
}
