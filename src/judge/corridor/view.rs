//! A BSN's runtime model as the tester rebuilds it from outside.

use std::collections::VecDeque;

use super::Corridor;
use crate::{
    core::{Component, LoopEvent, Observation, Time},
    spec::sa_bsn::Vitals,
};

/// The enactor reads events and plans after its next pass.
const UPTAKE: Time = Time::from_millis(1100);

pub struct ObservedModel {
    /// The sensors in their order, then the hub.
    pub parts: Vec<ObservedPart>,
    pub window: Time,
    /// By how much the loop may act on older news than the tester has.
    pub lag: Time,
    first_cycle: Option<Time>,
    pub planned: Option<Time>,
}

pub struct ObservedPart {
    pub component: Component,
    pub name: String,
    pub enabled: bool,
    pub on: Option<bool>,
    pub battery: Option<f64>,
    /// The rate and the target that the loop has for it, where they are known.
    pub rate: Option<f64>,
    pub target: Option<f64>,
    pub switched: Option<Time>,
    pub commanded: Option<Time>,
    /// The latest, each with the number of successes before it.
    cycles: VecDeque<(Time, u64)>,
    successes: u64,
}

impl ObservedModel {
    pub fn new(vitals: &Vitals, corridor: &Corridor) -> Self {
        let named = vitals.iter().map(|(name, vital)| (name.as_str(), vital.enabled));
        let parts = named.chain([("the hub", true)]).zip(Component::all(vitals.len()));
        let parts = parts.map(|((name, enabled), component)| ObservedPart {
            component,
            name: name.into(),
            enabled,
            on: (!enabled).then_some(false),
            battery: None,
            rate: None,
            target: None,
            switched: None,
            commanded: None,
            cycles: VecDeque::new(),
            successes: 0,
        });
        Self {
            parts: parts.collect(),
            window: corridor.window,
            lag: corridor.lag,
            first_cycle: None,
            planned: None,
        }
    }

    pub fn position(&self, component: Component) -> usize {
        component.position(self.parts.len() - 1)
    }

    pub fn part(&self, component: Component) -> &ObservedPart {
        &self.parts[self.position(component)]
    }

    /// Whether an event now would be that of a component which has just come up.
    pub fn is_starting(&self, component: Component, now: Time) -> bool {
        let part = self.part(component);
        let earlier = part.cycles.front().is_some_and(|&(time, _)| time + self.lag < now);
        part.switched.is_none() && !earlier && self.planned.is_none()
    }

    /// Whether the loop has certainly taken up something of that time.
    fn knows_of(&self, news: Option<Time>, now: Time) -> bool {
        news.is_none_or(|news| now > news + UPTAKE + self.lag)
    }

    /// The rate and the target that the loop has for a part, if there is no doubt about them.
    pub fn aim(&self, part: &ObservedPart, now: Time) -> Option<(f64, f64)> {
        part.rate.zip(part.target).filter(|_| self.knows_of(part.switched.max(self.planned), now))
    }

    pub fn observe(&mut self, now: Time, observation: &Observation) {
        match *observation {
            Observation::Switch { component, on, rate } => {
                let (starting, at) =
                    (on && self.is_starting(component, now), self.position(component));
                let part = &mut self.parts[at];
                (part.on, part.switched, part.rate) = (Some(on), Some(now), on.then_some(rate));
                // With no plan yet, nothing less than every cycle is due.
                part.target = part.target.or(starting.then_some(1.0));
            }
            Observation::Reading { sensor, input } => {
                self.parts[sensor].battery = Some(input.battery).filter(|it| it.is_finite());
            }
            Observation::Loop(ref event) => self.follow(now, event),
            _ => {}
        }
    }

    fn follow(&mut self, now: Time, event: &LoopEvent) {
        match *event {
            LoopEvent::Cycle { component, success } => {
                let (kept, at) =
                    (now - self.window - self.lag * 8 - UPTAKE, self.position(component));
                let part = &mut self.parts[at];
                part.cycles.push_back((now, part.successes));
                part.successes += u64::from(success);
                while part.cycles.pop_front_if(|(time, _)| *time < kept).is_some() {}
                self.first_cycle.get_or_insert(now);
            }
            LoopEvent::Command { component, rate } => {
                // The rate in an event may yet overwrite this one.
                let (certain, at) =
                    (self.knows_of(self.part(component).switched, now), self.position(component));
                (self.parts[at].rate, self.parts[at].commanded) =
                    (certain.then_some(rate), Some(now));
            }
            LoopEvent::Plan(ref targets) => {
                self.parts.iter_mut().zip(targets).for_each(|(part, &it)| part.target = Some(it));
                self.planned = Some(now);
            }
            LoopEvent::Model(..) => {}
        }
    }

    pub fn has_cycles(&self) -> bool {
        self.first_cycle.is_some()
    }

    /// Whether the tester has listened for a whole window, and the lag.
    pub fn is_complete(&self, now: Time, lag: Time) -> bool {
        self.first_cycle.is_some_and(|first| now > first + self.window + lag)
    }

    /// The least and the most that the loop can have found a part's reliability to be, if it
    /// looked within the lag and heard of one cycle that the tester has not.
    pub fn bounds(&self, part: &ObservedPart, now: Time, lag: Time) -> (f64, f64) {
        if !self.is_complete(now, lag) {
            return (0.0, 1.0);
        }
        let (good, bad) = part.count(now - self.window, now - lag);
        let (all_good, all_bad) = part.count(now - self.window - lag, now);
        (good / (good + all_bad + 1.0), (all_good + 1.0) / (all_good + 1.0 + bad))
    }

    /// The same for the whole system.
    pub fn system_bounds(&self, now: Time, lag: Time) -> (f64, f64) {
        self.parts.iter().fold((1.0, 1.0), |(least, most), part| {
            let (low, high) = match part.on {
                _ if part.switched.is_some_and(|it| now < it + UPTAKE + lag) => (0.0, 1.0),
                Some(false) => (part.while_off(), part.while_off()),
                _ => self.bounds(part, now, lag),
            };
            (least * low, most * high)
        })
    }

    /// The share of a part's recent cycles that succeeded, if it had any.
    pub fn reliability(&self, part: &ObservedPart, now: Time) -> Option<f64> {
        let (good, bad) = part.count(now - self.window, now);
        (good + bad > 0.0).then(|| good / (good + bad))
    }

    /// What a part contributes to the system's reliability now.
    pub fn factor(&self, part: &ObservedPart, now: Time) -> f64 {
        part.factor(part.on.or(Some(true)), self.reliability(part, now))
    }
}

impl ObservedPart {
    /// What it contributes to the system's reliability.
    pub fn factor(&self, on: Option<bool>, reliability: Option<f64>) -> f64 {
        on.map_or(0.0, |on| if on { reliability.unwrap_or(1.0) } else { self.while_off() })
    }

    fn while_off(&self) -> f64 {
        f64::from(self.component != Component::Hub)
    }

    /// The successes and the failures after one time and up to another.
    pub fn count(&self, after: Time, until: Time) -> (f64, f64) {
        let [from, to] =
            [after.min(until), until].map(|it| self.cycles.partition_point(|cycle| cycle.0 <= it));
        let before = |at: usize| self.cycles.get(at).map_or(self.successes, |cycle| cycle.1);
        let good = (before(to) - before(from)) as f64;
        (good, (to - from) as f64 - good)
    }
}
