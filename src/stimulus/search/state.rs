//! What a spec's variables are after some rows, with no hub.

use std::sync::Arc;

use crate::{
    core::Time,
    spec::{Memory, Recent, Spec},
};

/// What a sensor does.
#[derive(Clone, Copy, PartialEq)]
pub enum Signal {
    Value(f64),
    Nan,
    Silent,
}

/// How near a timer is to its time.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Phase {
    Off,
    Running,
    Almost,
    Due,
}

#[derive(Clone)]
pub struct State<'a> {
    spec: &'a Spec,
    pub signals: Vec<Signal>,
    inputs: Recent,
    now: Time,
    /// For each of the spec's memories, since when its condition has held.
    since: Vec<Option<Time>>,
    /// Readings that repeat a value are played this far apart, which the spec does not notice.
    stride: Time,
}

impl<'a> State<'a> {
    pub fn new(spec: &'a Arc<Spec>) -> Self {
        let silences = spec.memories.iter().filter(|it| matches!(it, Memory::Silent { .. }));
        let limits = spec.vitals.values().map(|it| it.lasts).chain(silences.map(Memory::time));
        Self {
            spec,
            signals: vec![Signal::Silent; spec.vitals.len()],
            inputs: Recent::new(spec, Time::ZERO),
            now: Time::ZERO,
            since: vec![None; spec.memories.len()],
            stride: limits.min().unwrap_or(Time::NEVER) / 2,
        }
    }

    pub fn variables(&self) -> &[f64] {
        &self.inputs.latest
    }

    /// As it is at the last reading of one more row.
    pub fn after(&self, signals: &[Signal], hold: Time) -> Self {
        let mut state = Self { signals: signals.to_vec(), ..self.clone() };
        let last = self.now + (hold - self.spec.period());
        state.read(self.now);
        while state.now < last {
            state.read(last.min(state.now + self.stride));
        }
        state.now = self.now + hold;
        state
    }

    fn read(&mut self, now: Time) {
        while self.inputs.due() < now {
            self.update(self.inputs.due());
        }
        for (vital, signal) in self.signals.iter().enumerate() {
            match *signal {
                Signal::Value(value) => self.inputs.read(now, vital, value),
                Signal::Nan => self.inputs.read(now, vital, f64::NAN),
                Signal::Silent => {}
            }
        }
        self.update(now);
    }

    fn update(&mut self, now: Time) {
        self.now = now;
        self.inputs.update(now);
        for (memory, since) in self.spec.memories.iter().zip(&mut self.since) {
            if let Memory::Held { condition, .. } = memory {
                *since = condition.holds(&self.inputs.latest).then(|| since.unwrap_or(now));
            }
        }
    }

    /// Which of the spec's memories are true.
    pub fn remembered(&self) -> Vec<bool> {
        self.spec.remembered().map(|(variable, _)| self.variables()[variable] == 1.0).collect()
    }

    /// A timer is almost due within `near` of its time.
    pub fn phases(&self, near: Time) -> Vec<Phase> {
        let timers = itertools::izip!(&self.spec.memories, self.remembered(), &self.since);
        let phases = timers.map(|(memory, is_due, since)| match *since {
            _ if is_due => Phase::Due,
            Some(since) if since + memory.time() <= self.now + near => Phase::Almost,
            Some(_) => Phase::Running,
            None => Phase::Off,
        });
        phases.collect()
    }
}
