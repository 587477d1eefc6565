//! Checks each stage of a BSN from observations alone, and groups what fails by its cause.

mod answers;
mod catalogue;
mod census;
mod hub;
mod log;
mod presence;
mod sensor;
mod translator;

use std::collections::BTreeMap;

use serde::Deserialize;

use self::{answers::AnswerWatch, hub::HubWatch, presence::Presence, sensor::RiskWatch};
pub use self::{
    catalogue::{Check, Concern, Need, Stage},
    census::{Census, Example, Extent, Occurrence, Place, Scene, Side, Sighting, Written},
    log::{Cause, Evidence, EvidenceLog, News, Witness},
    translator::Translator,
};
use super::Disturbance;
use crate::{
    core::{Channel, Component, Fault, Input, InputSource, Observation, Outcome, SensorSet, Time},
    spec::sa_bsn::{Labels, Vitals},
};

/// How often the checks look for what has not happened.
const ROUND: Time = Time::from_millis(500);

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    /// False leaves only the checks that the cases need.
    pub all: bool,
    /// Exceptions to `all`.
    pub enabled: BTreeMap<Check, bool>,
    pub tolerances: Tolerances,
}

impl Settings {
    pub fn is_on(&self, check: Check) -> bool {
        self.enabled.get(&check).copied().unwrap_or(
            self.all
                || check.explains_cases()
                || check.is_of_loop()
                || check.is_learned()
                || check.is_of_versions()
                || matches!(check, Check::Stall | Check::Level),
        )
    }

    pub fn any_of_stages(&self) -> bool {
        self.all || self.enabled.values().any(|&on| on)
    }
}

/// config/defaults.yaml explains each.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Tolerances {
    pub delay: Time,
    pub latency: Time,
    pub pace: Time,
    pub value: f64,
    pub noise: f64,
    pub bias: f64,
    pub risk: f64,
    pub status: f64,
    pub recharge: Time,
    pub flat_battery: f64,
}

struct Sensor {
    risk: RiskWatch,
    answers: AnswerWatch,
    presence: Presence,

    failed_calls: Disturbance,
    /// All other injected ones.
    faults: Disturbance,
    /// Those of them that make its readings unfit for a hub.
    malformed: Disturbance,
    excused_until: Time,
    last: Input,
}

pub struct StageJudge {
    tolerances: Tolerances,
    silence: Time,
    /// The tester's own sensors are not under test.
    own_sensors: bool,
    enabled: SensorSet,
    sensors: Vec<Sensor>,
    hub: HubWatch,
    /// Summed over the vitals.
    pub unwatched_seconds: f64,
    on: SensorSet,
    hub_faults: Disturbance,
    /// Until when the BSN may be changing which sensors it fuses, or how.
    unsettled_until: Time,

    /// Until when a reading that the tester has spoilt may or may not be among those.
    unfit_until: Time,
    next_round: Time,

    /// A bit for each [`Need`] that was met.
    met: u16,
}

impl StageJudge {
    pub fn new(tolerances: Tolerances, silence: Time, vitals: &Vitals, own_sensors: bool) -> Self {
        let sensors = vitals.iter().enumerate().map(|(index, (name, vital))| Sensor {
            risk: RiskWatch::new(index, name, vital.ranges),
            answers: AnswerWatch::new(index, name, vital.ranges),
            presence: Presence::new(index, name),

            failed_calls: Disturbance::default(),
            faults: Disturbance::default(),
            malformed: Disturbance::default(),
            excused_until: Time::ZERO,
            last: Input { value: f64::NAN, ..Input::default() },
        });
        Self {
            tolerances,
            silence,
            own_sensors,
            enabled: SensorSet::enabled(vitals),
            sensors: sensors.collect(),
            hub: HubWatch::new(
                vitals.iter().map(|(name, vital)| (name.clone(), vital.ranges)).collect(),
            ),
            unwatched_seconds: 0.0,
            on: SensorSet::EMPTY,
            hub_faults: Disturbance::default(),
            unsettled_until: Time::ZERO,

            unfit_until: Time::ZERO,
            next_round: Time::ZERO,
            met: 0,
        }
    }

    pub fn has(&self, need: Need) -> bool {
        match need {
            Need::Sensors => self.has(Need::Readings) && !self.own_sensors,
            Need::Answers => self.has(Need::Sensors) && self.has(Need::States),
            Need::ReadingsAndInputs => self.has(Need::Readings) && self.has(Need::Inputs),
            _ => self.met >> need as u16 & 1 == 1,
        }
    }

    fn meet(&mut self, need: Need, met: bool) {
        self.met |= u16::from(met) << need as u16;
    }

    /// The enabled sensors of which no reading has been seen, though one could have been.
    pub fn unheard(&self) -> SensorSet {
        let unheard = self.sensors.iter().map(|it| {
            it.presence.heard.is_none()
                && it.excused_until == Time::ZERO
                && !it.failed_calls.is_active()
                && !it.presence.off
        });
        unheard.collect::<SensorSet>() & self.enabled
    }

    #[inline]
    pub fn observe(&mut self, observation: &Observation, log: &mut EvidenceLog) {
        let now = log.now;
        if now >= self.next_round {
            self.round(log);
        }
        match *observation {
            Observation::Truth { sensor, value }
                if !self.own_sensors && self.enabled.contains(sensor) =>
            {
                let sensor = &mut self.sensors[sensor];
                if now >= sensor.excused_until {
                    sensor.answers.give(value, &self.tolerances, log);
                }
            }
            Observation::Reading { sensor, input } if self.enabled.contains(sensor) => {
                self.read(sensor, input, log)
            }
            Observation::Outcome(ref outcome) => self.conclude(outcome, log),
            Observation::State { .. } => self.meet(Need::States, true),
            Observation::Unseen(Channel::Vital(sensor)) => {
                self.sensors[sensor].presence.lose_sight()
            }
            Observation::Unseen(Channel::Output(_)) => self.hub.forget(),
            Observation::Switch { component: Component::Sensor(sensor), on, .. } => {
                self.sensors[sensor].presence.switch(now, on);
                self.unsettle(now);
            }

            Observation::Fault { component, fault, active } => {
                self.inject(now, component, fault, active)
            }
            Observation::Profile(_) => self.unsettle(now),
            _ => {}
        }
    }

    #[inline]
    fn read(&mut self, index: usize, input: Input, log: &mut EvidenceLog) {
        self.meet(Need::Readings, true);

        let answered = self.has(Need::Answers);
        let sensor = &mut self.sensors[index];
        let excused = log.now < sensor.excused_until;
        sensor.presence.hear(input, excused, &self.tolerances, log);
        if answered && !excused {
            sensor.answers.send(input.value, &self.tolerances, log);
        }
        let repeated = sensor.last.value == input.value && sensor.last.risk == input.risk;
        if !self.own_sensors && !excused && !repeated && !input.value.is_nan() {
            sensor.risk.check(input, &self.tolerances, log);
        }
        sensor.last = input;
        if !self.on.contains(index) && sensor.presence.is_on() {
            self.unsettle(log.now);
        }
    }

    #[inline]
    fn conclude(&mut self, outcome: &Outcome, log: &mut EvidenceLog) {
        let (now, shows_inputs) = (log.now, outcome.source != InputSource::LastReadings);
        self.meet(Need::Outcomes, !outcome.status.is_nan());
        self.meet(Need::Inputs, shows_inputs);
        self.meet(Need::InputValues, shows_inputs && !outcome.fused[0].value.is_nan());
        self.hub.check_alone(outcome, self.enabled, log);
        // Outcomes that the tester has held back are out of their order.
        let is_in_order = now >= self.hub_faults.until(Time::ZERO);
        if shows_inputs {
            let suspect = log.of(Check::Risk).map_or(SensorSet::EMPTY, |it| it.sensors);
            let misrated =
                self.sensors.iter().map(|it| now < it.malformed.until(self.tolerances.delay));
            let sound = self.enabled - misrated.collect();
            self.hub.check_pairs(outcome, sound - suspect, log);
            for at in sound.iter().filter(|_| is_in_order) {
                self.sensors[at].presence.see_fused(now, outcome.fused[at].risk, &self.tolerances);
            }
        }
        // A log has no readings, and only labels tell which sensors are there.
        let on =
            if self.has(Need::Readings) { self.on } else { Labels::of(&outcome.fused).known() };
        let is_sure = is_in_order
            && now >= self.unsettled_until.max(self.unfit_until)
            && !self.sensors.iter().any(|it| it.presence.is_vague);
        self.hub.check_among_others(outcome, is_sure.then_some(on), &self.tolerances, log);
    }

    fn round(&mut self, log: &mut EvidenceLog) {
        let (now, latency) = (log.now, self.tolerances.latency);
        let mut unsettled = false;
        for at in self.enabled.iter() {
            let sensor = &mut self.sensors[at];
            let excused = now < sensor.excused_until;
            if excused {
                sensor.answers.excuse();
            }
            sensor.answers.expire(&self.tolerances, log);
            sensor.presence.expire(
                self.silence,
                self.own_sensors
                    || excused
                    || now < sensor.failed_calls.until(self.tolerances.delay),
                &self.tolerances,
                log,
            );
            // About now the hub, too, gives up on the sensor.
            let age =
                sensor.presence.heard.filter(|_| !sensor.presence.off).map(|heard| now - heard);
            unsettled |=
                age.is_some_and(|age| age + latency > self.silence && age < self.silence + latency);
        }
        if unsettled {
            self.unsettle(now);
        }
        self.unwatched_seconds += (self.enabled - self.on).len() as f64
            * (now + ROUND - self.next_round.max(ROUND)).secs();
        self.next_round = now + ROUND;
    }

    #[cold]
    fn unsettle(&mut self, now: Time) {
        self.on = self.sensors.iter().map(|sensor| sensor.presence.is_on()).collect::<SensorSet>()
            & self.enabled;
        self.unsettled_until = now + self.tolerances.latency;
        self.hub.forget();
    }

    /// A fault that the tester caused is no finding. What the BSN makes of it may be.
    fn inject(&mut self, now: Time, component: Component, fault: Fault, active: bool) {
        self.meet(Need::MalformedInput, fault.is_malformed());
        // A correct BSN copes with a flat battery, and so every check stays on.
        if let (Fault::Drained, Component::Sensor(sensor)) = (fault, component) {
            return self.sensors[sensor].presence.drain(now, active);
        }
        self.hub.forget();
        match component {
            Component::Hub => self.hub_faults.follow(now, fault, active),
            // A sensor whose call fails is still to blame for what it sends.
            Component::Sensor(sensor) if fault == Fault::CallFails => {
                let sensor = &mut self.sensors[sensor];
                sensor.failed_calls.follow(now, fault, active);
                sensor.answers.unanswered = sensor.failed_calls.is_active();
            }
            Component::Sensor(sensor) => {
                let sensor = &mut self.sensors[sensor];
                sensor.faults.follow(now, fault, active);
                sensor.excused_until = sensor.faults.until(self.tolerances.delay);
                if fault.changes_risks() {
                    sensor.malformed.follow(now, fault, active);
                }
            }
        }
        if fault.changes_risks() {
            // The hub may or may not be fusing that sensor.
            let ends = self.sensors.iter().map(|it| it.malformed.until(self.tolerances.delay));
            self.unfit_until = ends.fold(Time::ZERO, Time::max);
        }
    }
}
