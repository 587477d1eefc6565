//! The one rule of judging.
//!
//! An answer is right if some choice of inputs explains it, where each input is, independently, one
//! that its vital had within the deadline. This module knows those choices at every moment. A vital
//! near an edge, a lost message and a change of a parameter each add to the choices of one input,
//! for a bounded time, and that is all that they do.

mod choices;

use std::{collections::VecDeque, sync::Arc};

pub use self::choices::Reach;
use super::{Expression, Memory, OnNan, Spec, Variables, timers::Timer};
use crate::core::{Answer, Change, Time};

const UNKNOWN: [f64; 2] = [f64::NEG_INFINITY, f64::INFINITY];
const INSTANT: Time = Time::from_nanos(1);

/// What a spec's variables have been within a deadline.
#[derive(Clone)]
pub struct Recent {
    spec: Arc<Spec>,
    /// How long a value stays a choice after the next has come.
    lag: Time,
    start: Time,
    /// Each variable as a hub with no delay would have it.
    pub latest: Vec<f64>,
    slots: Vec<Slot>,
    vitals: Vec<Heard>,
    timers: Vec<Timer>,
    changed: Variables,
    /// Time alone changes nothing before this.
    due: Time,
}

#[derive(Clone, Default)]
struct Slot {
    /// Oldest first. The last is the present one.
    spans: VecDeque<Span>,
    choices: Vec<f64>,
    /// It may have been anything, and no few choices stand for that.
    is_open: bool,
    /// How often those two have changed.
    revision: u64,
    /// The choices before the latest change of the spans.
    former: Vec<f64>,
}

#[derive(Clone, Copy)]
struct Span {
    ends: [f64; 2],
    from: Time,
    forgotten: Time,
}

#[derive(Clone, Copy)]
struct Heard {
    /// Of the last reading that was a number.
    time: Option<Time>,
    value: f64,
    /// When it came to have that value.
    changed: Time,
    is_unseen: bool,
    is_excluded: bool,
}

impl Recent {
    /// Before the start every vital is absent.
    pub fn new(spec: &Arc<Spec>, within: Time) -> Self {
        let vitals = spec.vitals.len();
        let mut latest = spec.steady(&vec![f64::NAN; vitals]);
        let timed = spec.remembered().filter(|(_, it)| !it.conditions().is_empty());
        timed.for_each(|(variable, _)| latest[variable] = 0.0);
        let slots = latest.iter().map(|&value| {
            let span = Span { ends: [value; 2], from: Time::ZERO, forgotten: Time::NEVER };
            Slot { spans: [span].into(), choices: vec![value], ..Slot::default() }
        });
        Self {
            spec: spec.clone(),
            lag: if within > Time::ZERO { within + INSTANT } else { within },
            start: Time::ZERO,
            slots: slots.collect(),
            latest,
            vitals: vec![
                Heard {
                    time: None,
                    value: f64::NAN,
                    changed: Time::ZERO,
                    is_unseen: false,
                    is_excluded: false
                };
                vitals
            ],
            timers: spec.memories.iter().map(Timer::new).collect(),
            changed: Variables::MAX,
            due: Time::ZERO,
        }
    }

    pub fn begin_at(&mut self, start: Time) {
        (self.start, self.due) = (start, start);
    }

    #[inline]
    pub fn due(&self) -> Time {
        self.due
    }

    /// A vital's value as it was sent, or NaN while it is absent.
    pub fn value(&self, vital: usize) -> f64 {
        self.vitals[vital].value
    }

    #[inline]
    pub fn is_present(&self, vital: usize) -> bool {
        !self.vitals[vital].value.is_nan() && !self.vitals[vital].is_unseen
    }

    /// Since when a vital has had its very value.
    pub fn unchanged_since(&self, vital: usize) -> Time {
        self.vitals[vital].changed
    }

    /// Since when the spec has seen a variable as it is.
    pub fn since(&self, variable: usize) -> Time {
        self.slots[variable].spans.back().map_or(Time::ZERO, |it| it.from)
    }

    #[inline]
    pub fn read(&mut self, now: Time, vital: usize, value: f64) {
        let (sensor, heard) = (&self.spec.vitals[vital], &mut self.vitals[vital]);
        if !value.is_nan() {
            let is_news = heard.time.replace(now).is_none() || heard.value.is_nan();
            self.due = self.due.min(now + sensor.lasts);
            if is_news || heard.is_unseen || self.timers.iter().any(Timer::awaits_reading) {
                self.stir(now, vital);
            }
        } else if sensor.nan == OnNan::Ignored {
            return;
        }
        self.revise(now, vital, value);
    }

    /// Changes a vital with no reading, so that its last one expires as before.
    #[inline]
    pub fn revise(&mut self, now: Time, vital: usize, value: f64) {
        let heard = &mut self.vitals[vital];
        if std::mem::take(&mut heard.is_unseen) || heard.value.to_bits() != value.to_bits() {
            (heard.value, heard.changed) = (value, now);
            self.show(now, vital);
        }
    }

    /// Until its next reading, a vital may be anything. At the start, so may its whole past.
    pub fn lose_sight(&mut self, now: Time, vital: usize) {
        self.vitals[vital].is_unseen = true;
        self.put(now, vital, f64::NAN, UNKNOWN);
        for ((variable, _), timer) in self.spec.remembered().zip(&mut self.timers) {
            if self.spec.closure(1 << variable) >> vital & 1 == 1 {
                timer.lose_sight(now, vital, now == self.start);
                self.changed |= 1 << variable;
            }
        }
        self.stir(now, vital);
    }

    /// Follows an adaptation of the vitals in a case, or of a parameter.
    pub fn adapt(&mut self, now: Time, change: Change) {
        match change {
            Change::Parameter(parameter, value) => {
                self.set(now, self.vitals.len() + parameter, value)
            }
            Change::Exclude(vitals) => vitals.iter().for_each(|it| self.exclude(now, it, true)),
            Change::Include(vitals) => vitals.iter().for_each(|it| self.exclude(now, it, false)),
            _ => {}
        }
    }

    /// An excluded vital counts as absent.
    fn exclude(&mut self, now: Time, vital: usize, is_excluded: bool) {
        self.vitals[vital].is_excluded = is_excluded;
        if !self.vitals[vital].is_unseen {
            self.show(now, vital);
        }
    }

    /// Says what is expected of an output from now on.
    pub fn expect(&mut self, now: Time, output: usize, answer: Option<&Answer>) {
        let spec = self.spec.clone();
        let code = answer.map_or(f64::NAN, |it| spec.outputs[output].code(it));
        for (variable, _) in spec.remembered().filter(|(_, it)| **it == Memory::Expected(output)) {
            self.set(now, variable, code);
        }
    }

    fn set(&mut self, now: Time, variable: usize, value: f64) {
        self.put(now, variable, value, [value; 2]);
    }

    #[inline]
    fn show(&mut self, now: Time, vital: usize) {
        let Heard { value, is_excluded, .. } = self.vitals[vital];
        let value = if is_excluded { f64::NAN } else { value };
        let ends = self.spec.vitals[vital].widen(value);
        for timer in &mut self.timers {
            self.due = self.due.min(timer.follow(now, vital, ends));
        }
        self.put(now, vital, value, ends);
    }

    #[inline]
    fn put(&mut self, now: Time, variable: usize, value: f64, ends: [f64; 2]) {
        self.latest[variable] = value;
        let spans = &mut self.slots[variable].spans;
        let Some(present) = spans.back_mut() else { return };
        if present.ends.map(f64::to_bits) != ends.map(f64::to_bits) {
            present.forgotten = now + self.lag;
            spans.push_back(Span { ends, from: now, forgotten: Time::NEVER });
            self.stir(now, variable);
        }
    }

    fn stir(&mut self, now: Time, variable: usize) {
        (self.changed, self.due) = (self.changed | 1 << variable, self.due.min(now));
    }

    /// Goes on to a time no later than [`due`](Self::due). Returns the variables whose choices changed.
    pub fn update(&mut self, now: Time) -> Variables {
        let (spec, mut due) = (self.spec.clone(), Time::NEVER);
        for (vital, sensor) in spec.vitals.values().enumerate() {
            let heard = self.vitals[vital];
            let Some(time) = heard.time.filter(|_| !heard.is_unseen && !heard.value.is_nan())
            else {
                continue;
            };
            if time + sensor.lasts <= now {
                self.revise(now, vital, f64::NAN);
            } else {
                due = due.min(time + sensor.lasts);
            }
        }
        for variable in 0..self.slots.len() - self.timers.len() {
            due = due.min(self.forget(now, variable));
        }
        for (at, (variable, memory)) in spec.remembered().enumerate() {
            let is_stirred = self.changed & (memory.variables() | 1 << variable) != 0;
            let next = self.remember(now, at, variable, memory, is_stirred);
            due = due.min(next).min(self.forget(now, variable));
        }
        self.due = due;
        std::mem::take(&mut self.changed)
    }

    /// Returns when the memory changes next by itself.
    fn remember(
        &mut self,
        now: Time,
        at: usize,
        variable: usize,
        memory: &Memory,
        is_stirred: bool,
    ) -> Time {
        let mut timer = std::mem::take(&mut self.timers[at]);
        match (memory, &mut timer) {
            (Memory::Silent { vital, time }, Timer::Silent { is_silent }) => {
                let heard = self.vitals[*vital];
                let due = heard.time.map_or(Time::ZERO, |it| it + *time);
                *is_silent = due <= now;
                let value = f64::from(*is_silent);
                self.put(
                    now,
                    variable,
                    value,
                    if heard.is_unseen { [0.0, 1.0] } else { [value; 2] },
                );
                self.timers[at] = timer;
                return if due > now { due } else { Time::NEVER };
            }
            (_, Timer::Ago(delay)) => {
                while let Some(ends) = delay.pop(now) {
                    self.put(now, variable, ends[0].midpoint(ends[1]), ends);
                }
            }
            (Memory::Held { condition, time }, Timer::Held(held)) => {
                if is_stirred {
                    held.follow(now + *time, self.can_be(condition), condition.holds(&self.latest));
                }
                self.decide(now, variable, held.state(now));
            }
            (Memory::Latch { set, reset }, Timer::Latch(latch)) if is_stirred => {
                let states = |it: &Expression| (self.can_be(it), it.holds(&self.latest));
                let state = latch.follow(states(set), states(reset));
                self.decide(now, variable, state);
            }
            _ => {}
        }
        let due = timer.due(now);
        self.timers[at] = timer;
        due
    }

    /// A timer's choices come from those of its inputs, so it has no deadline of its own.
    fn decide(
        &mut self,
        now: Time,
        variable: usize,
        ([can_be_false, can_be_true], is_true): ([bool; 2], bool),
    ) {
        let (ends, value) =
            ([f64::from(!can_be_false), f64::from(can_be_true)], f64::from(is_true));
        let span = &mut self.slots[variable].spans[0];
        if span.ends != ends || self.latest[variable] != value {
            (span.ends, span.from, self.latest[variable]) = (ends, now, value);
            self.changed |= 1 << variable;
        }
    }

    /// Drops what is older than the deadline. Returns when it next has to.
    fn forget(&mut self, now: Time, variable: usize) -> Time {
        let slot = &mut self.slots[variable];
        while slot.spans.pop_front_if(|it| it.forgotten <= now).is_some() {
            self.changed |= 1 << variable;
        }
        if self.changed >> variable & 1 == 1 {
            let sensor = self.spec.vitals.get_index(variable).map(|(_, it)| it);
            std::mem::swap(&mut slot.choices, &mut slot.former);
            slot.choices.clear();
            let was_open = std::mem::take(&mut slot.is_open);
            for &Span { ends, .. } in &slot.spans {
                match sensor {
                    Some(sensor) if ends == UNKNOWN && sensor.stepwise => {
                        slot.choices.extend(sensor.between([f64::MIN, f64::MAX]).chain([f64::NAN]));
                    }
                    _ if ends == UNKNOWN => slot.is_open = true,
                    Some(sensor) => slot.choices.extend(sensor.between(ends)),
                    None => slot.choices.extend(ends),
                }
            }
            slot.choices.sort_unstable_by(f64::total_cmp);
            slot.choices.dedup_by_key(|it| it.to_bits());
            let [new, old] =
                [&slot.choices, &slot.former].map(|it| it.iter().map(|it| it.to_bits()));
            slot.revision += u64::from(slot.is_open != was_open || new.ne(old));
        }
        slot.spans[0].forgotten
    }
}
