//! Checks each stage of a BSN from observations alone, and groups what fails by its cause.

mod alarms;
mod answers;
mod book;
mod catalogue;
mod hub;
mod presence;
mod sensor;

use std::collections::BTreeMap;

use serde::Deserialize;

use self::{
    alarms::AlarmWatch, answers::AnswerWatch, hub::HubWatch, presence::Presence, sensor::RiskWatch,
};
pub use self::{
    alarms::Alarms,
    book::{Book, Evidence, Witness},
    catalogue::{Check, Need, Stage},
};
use super::Disturbance;
use crate::{
    core::{Component, Fault, Input, InputSource, Object, Observation, Outcome, SensorSet, Time},
    spec::sa_bsn::{Label, Labels, Level, Ranges, Rubric, Vitals},
    text,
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
    pub value: f64,
    pub noise: f64,
    pub bias: f64,
    pub risk: f64,
    pub status: f64,
    pub flat_battery: f64,
}

struct Sensor {
    name: String,
    ranges: Ranges,
    risk: RiskWatch,
    answers: AnswerWatch,
    presence: Presence,
    /// What the patient really is.
    label: Option<Label>,
    failed_calls: Disturbance,
    /// All other injected ones.
    faults: Disturbance,
    excused_until: Time,
    last: Input,
}

pub struct Inspector {
    tolerances: Tolerances,
    silence: Time,
    /// The tester's own sensors are not under test.
    own_sensors: bool,
    enabled: SensorSet,
    sensors: Vec<Sensor>,
    hub: HubWatch,
    alarms: AlarmWatch,
    on: SensorSet,
    hub_faults: Disturbance,
    /// Until when the BSN may be changing which sensors it fuses, or how.
    unsettled_until: Time,
    /// Until when an injected fault may keep the hub from the truth.
    misled_until: Time,
    next_round: Time,
    /// A bit for each [`Need`] that was met.
    met: u16,
}

impl Inspector {
    pub fn new(tolerances: Tolerances, silence: Time, vitals: &Vitals, own_sensors: bool) -> Self {
        let sensors = vitals.iter().enumerate().map(|(index, (name, vital))| Sensor {
            name: name.clone(),
            ranges: vital.ranges,
            risk: RiskWatch::new(index, name, vital.ranges),
            answers: AnswerWatch::new(index, name, vital.ranges),
            presence: Presence::new(index, name),
            label: None,
            failed_calls: Disturbance::default(),
            faults: Disturbance::default(),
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
            alarms: AlarmWatch::default(),
            on: SensorSet::EMPTY,
            hub_faults: Disturbance::default(),
            unsettled_until: Time::ZERO,
            misled_until: Time::ZERO,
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

    pub fn alarms(&self) -> Option<Alarms> {
        self.has(Need::States).then_some(self.alarms.alarms)
    }

    #[inline]
    pub fn observe(&mut self, observation: &Observation, rubric: &Rubric, book: &mut Book) {
        let now = book.now;
        if now >= self.next_round {
            self.round(rubric, book);
        }
        match *observation {
            Observation::Truth { sensor, value }
                if !self.own_sensors && self.enabled.contains(sensor) =>
            {
                let sensor = &mut self.sensors[sensor];
                if now >= sensor.excused_until {
                    sensor.answers.give(value, &self.tolerances, book);
                }
            }
            Observation::Reading { sensor, input } if self.enabled.contains(sensor) => {
                self.read(sensor, input, rubric, book)
            }
            Observation::Outcome(ref outcome) => self.conclude(outcome, rubric, book),
            Observation::State { sensor, state } => {
                self.meet(Need::States, true);
                if self.sensors[sensor].label.replace(state.label()) != Some(state.label()) {
                    self.expect(now, rubric);
                }
            }
            Observation::Switch { component: Component::Sensor(sensor), on, .. } => {
                self.sensors[sensor].presence.switch(now, on);
                self.unsettle(now, rubric);
            }
            Observation::Switch { component: Component::Hub, .. } => self.hub.excuse(),
            Observation::Fault { component, fault, active } => {
                self.inject(now, component, fault, active)
            }
            Observation::Profile(_) => self.unsettle(now, rubric),
            Observation::Adaptation(ref adaptation)
                if adaptation.change.object() == Object::Oracle =>
            {
                self.expect(now, rubric)
            }
            _ => {}
        }
    }

    #[inline]
    fn read(&mut self, index: usize, input: Input, rubric: &Rubric, book: &mut Book) {
        self.meet(Need::Readings, true);
        self.hub.hear(book.now);
        let answered = self.has(Need::Answers);
        let sensor = &mut self.sensors[index];
        let excused = book.now < sensor.excused_until;
        sensor.presence.hear(input, excused, &self.tolerances, book);
        if answered && !excused {
            sensor.answers.send(input.value, &self.tolerances, book);
        }
        let repeated = sensor.last.value == input.value && sensor.last.risk == input.risk;
        if !self.own_sensors && !excused && !repeated && !input.value.is_nan() {
            sensor.risk.check(input, &self.tolerances, book);
        }
        sensor.last = input;
        if !self.on.contains(index) && sensor.presence.is_on() {
            self.unsettle(book.now, rubric);
        }
    }

    #[inline]
    fn conclude(&mut self, outcome: &Outcome, rubric: &Rubric, book: &mut Book) {
        let (now, shows_inputs) = (book.now, outcome.source != InputSource::LastReadings);
        self.meet(Need::Outcomes, !outcome.status.is_nan());
        self.meet(Need::Inputs, shows_inputs);
        self.meet(Need::InputValues, shows_inputs && !outcome.fused[0].value.is_nan());
        if now < self.hub_faults.until(Time::ZERO) {
            self.hub.excuse();
        }
        self.hub.check_pace(&self.tolerances, book);
        self.hub.check_alone(outcome, self.enabled, book);
        let misled = now < self.misled_until;
        if shows_inputs && !misled {
            let suspect = book.evidence.get(&Check::Risk).map_or(SensorSet::EMPTY, |it| it.sensors);
            self.hub.check_pairs(outcome, self.enabled - suspect, book);
            for (sensor, input) in self.sensors.iter_mut().zip(&outcome.fused) {
                sensor.presence.see_fused(now, input.risk, &self.tolerances);
            }
        }
        // A log has no readings, and only labels tell which sensors are there.
        let on =
            if self.has(Need::Readings) { self.on } else { Labels::of(&outcome.fused).known() };
        let settled = now >= self.unsettled_until && !misled;
        self.hub.check_among_others(outcome, settled.then_some(on), &self.tolerances, book);

        let Some(actual) = outcome.level else { return };
        let wrong = self.alarms.disagreement(now, actual, rubric.tolerance, self.tolerances.delay);
        if let Some(expected) = wrong.filter(|_| !misled && !self.is_borderline(book)) {
            let named = |at: usize| {
                self.sensors[at]
                    .label
                    .filter(|&it| it > Label::Low)
                    .map(|it| format!("{} {it}", self.sensors[at].name))
            };
            let patient = || {
                Some(text::list(on.iter().filter_map(named)))
                    .filter(|it| !it.is_empty())
                    .unwrap_or("every vital low".into())
            };
            self.alarms.flag(expected, actual, book, patient);
        }
    }

    /// Whether noise alone could put a vital in another band.
    fn is_borderline(&self, book: &Book) -> bool {
        self.on.iter().any(|at| {
            let [below, above] = [-1.0, 1.0].map(|side| {
                self.sensors[at]
                    .ranges
                    .state_of(book.value(at) * (1.0 + side * self.tolerances.noise))
            });
            below != above
        })
    }

    fn round(&mut self, rubric: &Rubric, book: &mut Book) {
        let (now, latency) = (book.now, self.tolerances.latency);
        let mut unsettled = false;
        for sensor in &mut self.sensors {
            let excused = now < sensor.excused_until;
            if excused {
                sensor.answers.excuse();
            }
            sensor.answers.expire(&self.tolerances, book);
            sensor.presence.expire(
                self.silence,
                excused || now < sensor.failed_calls.until(self.tolerances.delay),
                &self.tolerances,
                book,
            );
            // About now the hub, too, gives up on the sensor.
            let age =
                sensor.presence.heard.filter(|_| !sensor.presence.off).map(|heard| now - heard);
            unsettled |=
                age.is_some_and(|age| age + latency > self.silence && age < self.silence + latency);
        }
        if unsettled {
            self.unsettle(now, rubric);
        }
        self.alarms.alarms.unwatched_seconds += (self.enabled - self.on).len() as f64
            * (now + ROUND - self.next_round.max(ROUND)).secs();
        self.next_round = now + ROUND;
    }

    #[cold]
    fn unsettle(&mut self, now: Time, rubric: &Rubric) {
        self.on = self.sensors.iter().map(|sensor| sensor.presence.is_on()).collect::<SensorSet>()
            & self.enabled;
        self.unsettled_until = now + self.tolerances.latency;
        self.hub.forget();
        self.expect(now, rubric);
    }

    fn expect(&mut self, now: Time, rubric: &Rubric) {
        let at = |label| self.sensors.iter().map(|sensor| sensor.label == Some(label)).collect();
        let labels =
            Labels { low: at(Label::Low), medium: at(Label::Medium), high: at(Label::High) }
                .within(self.on);
        let level: Option<Level> =
            (!labels.known().is_empty()).then(|| rubric.expected(rubric.setup, labels));
        self.alarms.expect(now, level);
    }

    /// A fault that the tester caused is no finding. What the BSN makes of it may be.
    fn inject(&mut self, now: Time, component: Component, fault: Fault, active: bool) {
        self.meet(Need::MalformedInput, fault.is_malformed());
        // A correct BSN copes with a flat battery, and so every check stays on.
        if fault == Fault::Drained && component != Component::Hub {
            return;
        }
        self.hub.forget();
        match component {
            Component::Hub => {
                self.hub_faults.follow(now, fault, active);
                self.hub.excuse();
            }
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
            }
        }
        let all = self.sensors.iter().flat_map(|it| [&it.faults, &it.failed_calls]);
        let ends = all.chain([&self.hub_faults]).map(|it| it.until(self.tolerances.delay));
        self.misled_until = ends.fold(Time::ZERO, Time::max);
    }
}
