//! Puts the SA-BSN's messages into the terms of its spec, so that the one rule can judge them.

use std::{collections::VecDeque, rc::Rc};

use strum::VariantArray;

use super::EvidenceLog;
use crate::{
    core::{Answer, Channel, Component, Fault, Input, Observation, Outcome, Profiles, Time},
    judge::{
        Disturbance,
        requirements::{Bed, Outbox, Requirements},
    },
    spec::sa_bsn::{Label, Level, Ranges, Vitals},
};

// The positions in config/specs/sa-bsn.yaml.
const OUTPUTS: [usize; 3] = [0, 1, 2];
const WEIGHT: usize = 0;
const RECHARGING: usize = 1;

pub struct Translator {
    sensors: Vec<Source>,
    weights: Vec<f64>,
    levels: Vec<Answer>,
    /// A live hub may hear of a reading before the tester does, so its outcomes wait this long.
    settle: Time,
    waiting: VecDeque<(Time, Option<Rc<Outcome>>)>,
}

/// Says what one vital is. That is the patient's true value where the BSN's own sensor reads the
/// tester's patient, and else what the sensor sends.
struct Source {
    ranges: Ranges,
    enabled: bool,
    own_sensors: bool,
    is_off: bool,
    truth: Option<f64>,
    sent: f64,
    /// The tester's own faults, under which the hub can know only what it is sent.
    faults: Disturbance,
    /// Those of them that change what the hub makes of a reading.
    hidden_faults: Disturbance,
    is_rejected: bool,
}

impl Translator {
    pub fn new(vitals: &Vitals, profiles: &Profiles, own_sensors: bool, settle: Time) -> Self {
        let sensors = vitals.values().map(|vital| Source {
            ranges: vital.ranges,
            enabled: vital.enabled,
            own_sensors,
            is_off: false,
            truth: None,
            sent: f64::NAN,
            faults: Disturbance::default(),
            hidden_faults: Disturbance::default(),
            is_rejected: false,
        });
        Self {
            sensors: sensors.collect(),
            weights: profiles.values().map(|profile| profile.weight).collect(),
            levels: Level::VARIANTS
                .iter()
                .map(|&it| Answer::Name(Level::name(Some(it)).into()))
                .collect(),
            settle,
            waiting: VecDeque::new(),
        }
    }

    /// Until a session says who its patient is, that may be the heaviest.
    pub fn begin(&self, requirements: &mut Requirements, now: Time, log: &mut EvidenceLog) {
        let heaviest = self.weights.iter().copied().fold(1.0, f64::max);
        requirements.at(now, log, |bed, _| bed.set(now, WEIGHT, heaviest));
    }

    #[inline]
    pub fn observe(
        &mut self,
        now: Time,
        observation: &Observation,
        requirements: &mut Requirements,
        log: &mut EvidenceLog,
    ) {
        while let Some((time, outcome)) = self.waiting.pop_front_if(|(time, _)| *time <= now) {
            requirements
                .at(time, log, |bed, outbox| self.answer(time, outcome.as_deref(), bed, outbox));
        }
        requirements.at(now, log, |bed, outbox| match *observation {
            Observation::Outcome(ref outcome) if self.settle == Time::ZERO => {
                self.answer(now, Some(outcome), bed, outbox)
            }
            Observation::Outcome(ref outcome) => {
                self.waiting.push_back((now + self.settle, Some(outcome.clone())))
            }
            Observation::Unseen(Channel::Output(_)) => {
                self.waiting.push_back((now + self.settle, None))
            }
            Observation::Expected { output, ref answer } => {
                bed.expect(now, output, answer.as_ref())
            }
            Observation::Profile(profile) => bed.set(now, WEIGHT, self.weights[profile]),
            Observation::Switch { component: Component::Hub, on, .. } => {
                bed.set(now, RECHARGING, (!on).into())
            }
            Observation::Fault { component: Component::Hub, fault, active } => {
                bed.disturb(now, fault, active, outbox)
            }
            Observation::Truth { sensor, .. }
            | Observation::State { sensor, .. }
            | Observation::Reading { sensor, .. }
            | Observation::Unseen(Channel::Vital(sensor))
            | Observation::Switch { component: Component::Sensor(sensor), .. }
            | Observation::Fault { component: Component::Sensor(sensor), .. }
                if self.sensors[sensor].enabled =>
            {
                self.sensors[sensor].observe(now, sensor, observation, bed)
            }
            _ => {}
        });
    }

    #[inline]
    fn answer(&self, now: Time, outcome: Option<&Outcome>, bed: &mut Bed, outbox: &mut Outbox) {
        let Some(&Outcome { status, level, .. }) = outcome else {
            return OUTPUTS.into_iter().for_each(|output| bed.lose_output(now, output, outbox));
        };
        let [of_status, of_level, of_alarm] = OUTPUTS;
        let is_alarm = level
            .map_or(status > Level::TOPS[Level::Critical as usize], |it| it >= Level::Critical);
        bed.hear(now, of_status, &Answer::Number(status), outbox);
        bed.hear(
            now,
            of_level,
            level.map_or(&Answer::Number(f64::NAN), |it| &self.levels[it as usize]),
            outbox,
        );
        bed.hear(now, of_alarm, &Answer::Truth(is_alarm), outbox);
    }
}

impl Source {
    #[inline]
    fn observe(&mut self, now: Time, vital: usize, observation: &Observation, bed: &mut Bed) {
        let follows_truth = !self.own_sensors && now >= self.faults.until(Time::ZERO);
        match *observation {
            Observation::Truth { value, .. } => self.truth = follows_truth.then_some(value),
            Observation::State { state, .. }
                if self.truth.is_some_and(|it| self.ranges.state_of(it) != state) =>
            {
                self.truth = Some(self.ranges.middle(state));
                if bed.is_present(vital) {
                    bed.revise(now, vital, self.ranges.middle(state));
                }
            }
            Observation::Reading { .. } if now < self.hidden_faults.until(Time::ZERO) => {}
            Observation::Reading { input, .. } if !self.is_off && !self.is_rejected => {
                let Some(sent) = self.as_rated(input) else { return };
                self.sent = sent;
                bed.read(now, vital, self.truth.unwrap_or(sent));
            }
            Observation::Switch { on, .. } => {
                let was_off = std::mem::replace(&mut self.is_off, !on);
                if !on {
                    bed.revise(now, vital, f64::NAN);
                } else if was_off && now < self.faults.until(Time::ZERO) {
                    // While the tester holds its first reading back, a hub may use the last one or none.
                    bed.lose_vital(now, vital);
                }
            }
            Observation::Unseen(_) => bed.lose_vital(now, vital),
            // A correct BSN copes with a flat battery by itself.
            Observation::Fault { fault, active, .. } if fault != Fault::Drained => {
                self.disturb(now, vital, fault, active, bed)
            }
            _ => {}
        }
        if let (Observation::Truth { .. }, Some(truth), true) =
            (observation, self.truth, bed.is_present(vital))
        {
            bed.revise(now, vital, truth);
        }
    }

    #[cold]
    fn disturb(&mut self, now: Time, vital: usize, fault: Fault, active: bool, bed: &mut Bed) {
        self.faults.follow(now, fault, active);
        self.truth = None;
        if fault == Fault::Mistyped {
            self.is_rejected = active;
        }
        if fault.is_in_hub(Component::Sensor(vital)) {
            self.hidden_faults.follow(now, fault, active);
            bed.lose_vital(now, vital);
        } else if bed.is_present(vital) {
            bed.revise(now, vital, self.sent);
        }
    }

    /// A value with the risk that a reading says it has. None if a hub has to reject the reading.
    #[inline]
    fn as_rated(&self, Input { value, risk, .. }: Input) -> Option<f64> {
        let (label, own) = (Label::of_reading(risk)?, self.ranges.state_of(value));
        let state = Some(own)
            .filter(|it| it.label() == label)
            .or_else(|| self.ranges.states().find(|it| it.label() == label));
        Some(self.ranges.middle(state.unwrap_or(own)))
    }
}
