use rand::RngExt;

use super::{
    Blueprint, Defects, Status,
    battery::Battery,
    pace::Pace,
    risk::{RealRisk, correct_risk},
};
use crate::domain::{Generator, Input, Label, Ranges, Time};

#[derive(Clone)]
pub struct Sensor {
    pub pace: Pace,
    battery: Battery,
    ranges: Ranges,
    real_risk: RealRisk,
    defects: Defects,
    enabled: bool,
    drain: f64,
    instant_recharge: bool,
    announces: bool,
    /// What the sensor's latest event said.
    announced: Option<bool>,
    subscribed: bool,
    noise: f64,
    random: Generator,
}

/// What a sensor did in one cycle.
#[derive(Default)]
pub struct Cycle {
    pub switched: Option<bool>,
    pub reading: Option<Input>,
    pub status: Option<Status>,
    pub sleep: Time,
}

impl Sensor {
    pub fn new(index: usize, blueprint: Blueprint, defects: Defects) -> Self {
        let Blueprint { settings, vitals, seed, .. } = blueprint;
        let vital = &vitals[index];
        Self {
            pace: Pace::new(if defects.ignored_rates { 1.0 } else { settings.sensor_rate }),
            battery: Battery::FULL,
            ranges: vital.ranges,
            real_risk: RealRisk::new(&vital.ranges),
            defects,
            enabled: vital.enabled,
            drain: settings.drain,
            instant_recharge: settings.instant_recharge,
            announces: settings.events || !defects.silent_switching,
            announced: None,
            subscribed: !defects.first_reading_lost,
            noise: 0.0,
            random: seed.named("sensor").named(&vitals.keys()[index]).generator(),
        }
    }

    pub fn announced_rate(&self) -> f64 {
        if self.enabled { self.pace.rate } else { 0.0 }
    }

    /// Makes the next reading err by one to two times this share of its value.
    pub fn disturb(&mut self, noise: f64) {
        self.noise = noise;
    }

    #[inline]
    pub fn cycle(&mut self, read: impl FnOnce() -> Option<f64>) -> Cycle {
        if !self.enabled {
            return Cycle { switched: Some(false), sleep: Time::NEVER, ..Cycle::default() };
        }
        let sleep = self.pace.begin_cycle();
        let correct = !self.defects.silent_switching;
        if self.battery.switch() && correct && self.instant_recharge {
            self.battery = Battery::FULL;
        }
        let (reading, status) = if self.battery.on {
            let reading = self.measure(read());
            (reading, Some(if reading.is_some() { Status::Success } else { Status::Fail }))
        } else {
            self.battery.charge(if self.instant_recharge { 100.0 } else { 1.0 });
            (None, (!correct).then_some(Status::Fail))
        };

        // A correct sensor says that it is on only once it has something fresh to fuse.
        let on = self.battery.on;
        let news = self.announced.is_none_or(|said| said != on && self.announces);
        let switched = (news && !(correct && on && reading.is_none())).then_some(on);
        self.announced = switched.or(self.announced);

        let delivered = self.subscribed;
        self.subscribed |= reading.is_some();
        Cycle { switched, reading: reading.filter(|_| delivered), status, sleep }
    }

    #[inline]
    fn measure(&mut self, truth: Option<f64>) -> Option<Input> {
        self.battery.drain(self.drain);
        let truth = truth.or(self.defects.failure_reads_zero.then_some(0.0))?;
        let noise = std::mem::take(&mut self.noise);
        let value = if noise == 0.0 { truth } else { self.add_noise(truth, noise) };
        self.battery.drain(self.drain);

        let risk = self.risk_of(value);
        // NaN passes, as it does in the real sensor.
        let off_scale = !risk.is_nan() && !(0.0..=100.0).contains(&risk);
        if off_scale || value != truth && self.band_of(risk) != self.band_of(self.risk_of(truth)) {
            return None;
        }
        let battery = self.battery.level;
        self.battery.drain(self.drain);
        Some(Input { value, risk, battery })
    }

    fn add_noise(&mut self, value: f64, noise: f64) -> f64 {
        let error = (noise + self.random.random::<f64>() * noise) * value;
        value + if self.random.random() { error } else { -error }
    }

    fn risk_of(&self, value: f64) -> f64 {
        if self.defects.skewed_risk {
            self.real_risk.of(value)
        } else {
            correct_risk(&self.ranges, value)
        }
    }

    fn band_of(&self, risk: f64) -> Option<Label> {
        if self.defects.misread_accuracy { self.real_risk.label_of(risk) } else { Label::of(risk) }
    }
}
