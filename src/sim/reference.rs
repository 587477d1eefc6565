//! A hub that does what a spec requires, for trying the spec and its suites with no ROS.

use std::sync::Arc;

use super::{Delayed, Distortion};
use crate::{
    core::{
        ActiveFaults, Answer, Change, Component, Fault, Observation, Observer, Profiles, Schedule,
        Seed, Time,
    },
    spec::{Demand, Expression, Recent, Sending, Spec},
};

pub struct ReferenceHub {
    spec: Arc<Spec>,
    inputs: Recent,
    outlets: Vec<Outlet>,
    /// For each profile, the spec's parameters.
    parameters: Vec<Vec<f64>>,
    /// What the tester is not told about.
    mutations: Schedule,
    distortions: Vec<Distortion>,
    faults: ActiveFaults,
    delayed: Delayed,
    /// Messages that have just come, and when.
    prompts: (Time, usize),
    due: Time,
}

struct Outlet {
    code: f64,
    answer: Answer,
    sent: Option<f64>,
    mode: Mode,
    /// It sends nothing while one of these holds.
    bans: Vec<Expression>,
}

enum Mode {
    OnChange,
    Every { period: Time, due: Time },
    Answering(Expression),
}

impl ReferenceHub {
    pub fn new(spec: &Arc<Spec>, profiles: &Profiles, mutations: Schedule, seed: Seed) -> Self {
        Self {
            spec: spec.clone(),
            inputs: Recent::new(spec, Time::ZERO),
            outlets: (0..spec.outputs.len()).map(|output| Outlet::new(spec, output)).collect(),
            parameters: profiles.values().map(|it| spec.parameters_for(it)).collect(),
            mutations,
            distortions: spec.vitals.keys().map(|name| Distortion::new(seed.named(name))).collect(),
            faults: ActiveFaults::default(),
            delayed: Delayed::default(),
            prompts: (Time::ZERO, 0),
            due: Time::ZERO,
        }
    }

    #[inline]
    pub fn due(&self) -> Time {
        self.due
    }

    #[inline]
    pub fn receive(&mut self, now: Time, observation: &Observation) {
        if self.inputs.due() < now || self.inputs.due() == now && self.prompts.0 < now {
            self.refresh(now);
        }
        match *observation {
            Observation::Reading { sensor, input } => {
                let every = self.spec.vitals[sensor].every;
                let value = self.distortions[sensor].pass(now, input.value, every);
                self.inputs.read(now, sensor, value.unwrap_or(f64::NAN));
                let answers = self.outlets.iter().any(|it| matches!(it.mode, Mode::Answering(_)));
                self.prompts =
                    (now, self.prompts.1 + usize::from(answers && self.spec.ends_message(sensor)));
            }
            Observation::Profile(profile) => {
                for (parameter, &value) in self.parameters[profile].iter().enumerate() {
                    self.inputs.adapt(now, Change::Parameter(parameter, value));
                }
            }
            // What a suite expects is a test of the spec, and what a program does is a part of it.
            Observation::Expected { output, ref answer }
                if self.spec.programmed().any(|it| it == output) =>
            {
                self.inputs.expect(now, output, answer.as_ref())
            }
            Observation::Fault { component: Component::Hub, fault, active } => {
                self.suffer(now, fault, active)
            }
            _ => {}
        }
        self.due = self.due.min(if self.prompts.1 > 0 { now } else { self.inputs.due() });
    }

    /// After a fault it says everything again.
    fn suffer(&mut self, now: Time, fault: Fault, active: bool) {
        self.faults.set(fault, active);
        self.due = now;
        for outlet in self.outlets.iter_mut().filter(|_| !active) {
            outlet.sent = None;
            if let Mode::Every { period, due } = &mut outlet.mode {
                *due = (now + *period).min(*due);
            }
        }
    }

    /// Does what is due.
    pub fn act(&mut self, now: Time, observer: &mut impl Observer) {
        while let Some(Observation::Fault { component, fault, active }) = self.mutations.pop(now) {
            match component {
                Component::Sensor(vital) => self.distortions[vital].faults.set(fault, active),
                Component::Hub => self.suffer(now, fault, active),
            }
        }
        if self.inputs.due() <= now {
            self.refresh(now);
        }
        while let Some(message) = self.delayed.pop(now) {
            observer.observe(now, &message);
        }
        let (prompts, delay) = (std::mem::take(&mut self.prompts.1), self.faults.delay());
        let is_down = self.faults.has(Fault::Dead) || self.faults.has(Fault::Drained);
        let mut due = self.inputs.due().min(self.mutations.due());
        for (output, outlet) in self.outlets.iter_mut().enumerate() {
            let messages = outlet.messages(now, prompts, &self.inputs.latest, &self.faults);
            for _ in 0..if is_down { 0 } else { messages } {
                outlet.sent = Some(outlet.code);
                let message = Observation::Output { output, answer: outlet.answer.clone() };
                if delay > Time::ZERO {
                    self.delayed.push(now + delay, message)
                } else {
                    observer.observe(now, &message)
                }
            }
            if let Mode::Every { due: next, .. } = outlet.mode {
                due = due.min(next);
            }
        }
        self.due = due.min(self.delayed.due());
    }

    /// Keeps each answer for as long as all requirements allow it.
    fn refresh(&mut self, now: Time) {
        if self.inputs.update(now) == 0 {
            return;
        }
        self.due = now;
        for requirement in self.spec.requirements.values().rev() {
            let Some([least, most]) = requirement.demands(&self.inputs.latest) else { continue };
            let (output, outlet) = (
                &self.spec.outputs[requirement.outputs[0]],
                &mut self.outlets[requirement.outputs[0]],
            );
            let code = outlet.code.max(least).min(most);
            if code != outlet.code {
                (outlet.code, outlet.answer) = (code, output.answer(code));
            }
        }
    }
}

impl Outlet {
    fn new(spec: &Spec, output: usize) -> Self {
        let own = || spec.requirements.values().filter(|it| it.outputs.contains(&output));
        let deadline = own().map(|it| it.within).min().unwrap_or(Time::NEVER);
        let (mut mode, mut bans) = (Mode::OnChange, Vec::new());
        for requirement in own() {
            match requirement.demand {
                Demand::Sent(Sending::AtLeastEvery(pace)) => {
                    let period = (pace.min(deadline) / 2).max(Time::from_millis(1));
                    mode = Mode::Every { period, due: Time::ZERO };
                }
                Demand::Sent(Sending::ForEachMessage) => {
                    mode = Mode::Answering(requirement.when.clone())
                }
                Demand::Sent(Sending::Never) => bans.push(requirement.when.clone()),
                _ => {}
            }
        }
        let code = spec.outputs[output].values.values().next().copied().unwrap_or(0.0);
        Self { code, answer: spec.outputs[output].answer(code), sent: None, mode, bans }
    }

    /// How many it sends now.
    #[inline]
    fn messages(
        &mut self,
        now: Time,
        prompts: usize,
        values: &[f64],
        faults: &ActiveFaults,
    ) -> usize {
        let messages = match &mut self.mode {
            Mode::OnChange => usize::from(self.sent != Some(self.code)),
            Mode::Every { due, .. } if *due > now => 0,
            Mode::Every { period, due } => {
                *due = now + faults.slowed(*period);
                1
            }
            Mode::Answering(when) => prompts * usize::from(prompts > 0 && when.holds(values)),
        };
        if messages > 0 && self.bans.iter().any(|it| it.holds(values)) { 0 } else { messages }
    }
}
