use rand::RngExt;

use super::{Blueprint, Condition, Defects, Status, battery::Battery, pace::Pace, risk::RealRisk};
use crate::{
    core::{ActiveFaults, Fault, Generator, Input, Time},
    spec::sa_bsn::{Label, Ranges, correct_risk, risk_in},
};

/// With instant recharge, a correct sensor takes a full battery at this level, or earlier if
/// one reading would leave it flat, and never stops.
const SWAPPED_AT: f64 = 5.0;

#[derive(Clone)]
pub struct Sensor {
    pub pace: Pace,
    pub battery: Battery,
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
    pub faults: ActiveFaults,
    /// The ranges without the faults that move them.
    configured: Ranges,
    last_value: Option<f64>,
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
            faults: ActiveFaults::default(),
            configured: vital.ranges,
            last_value: None,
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

    pub fn set_fault(&mut self, fault: Fault, active: bool) {
        self.faults.set(fault, active);
        self.battery.follow(fault, active);
        self.ranges = self.faults.iter().fold(self.configured, |ranges, fault| match fault {
            Fault::MoveEdge(state, by) => ranges.with_edge_moved(state, by),
            _ => ranges,
        });
        self.real_risk = RealRisk::new(&self.ranges);
    }

    #[inline(always)]
    pub fn cycle(
        &mut self,
        read: impl FnOnce() -> Option<f64>,
        mut probe: impl FnMut(Condition, bool) -> bool,
    ) -> Cycle {
        if !self.enabled {
            return Cycle { switched: Some(false), sleep: Time::NEVER, ..Cycle::default() };
        }
        let mut sleep = self.pace.begin_cycle();
        let (mut drained, mut announces, mut answered) = (false, self.announces, true);
        if self.faults.any() {
            sleep = self.faults.slowed(sleep);
            if self.faults.has(Fault::Dead) {
                return Cycle { sleep, ..Cycle::default() };
            }
            drained = self.faults.has(Fault::Drained);
            announces &= !self.faults.has(Fault::Unannounced);
            answered = !self.faults.has(Fault::CallFails);
        }
        let correct = !self.defects.silent_switching;
        if correct
            && self.instant_recharge
            && !drained
            && self.battery.level < SWAPPED_AT.max(4.0 * self.drain)
        {
            self.battery.level = Battery::FULL.level;
        }
        probe(Condition::Switches, self.battery.switch());
        let (reading, status) = if probe(Condition::On, self.battery.on) {
            let (reading, status) = self.measure(if answered { read() } else { None }, probe);
            (reading, Some(status))
        } else {
            self.battery.charge(if drained {
                0.0
            } else if self.instant_recharge {
                100.0
            } else {
                1.0
            });
            (None, (!correct).then_some(Status::Fail))
        };

        // A correct sensor says that it is on only once it has something fresh to fuse.
        let on = self.battery.on;
        let news = self.announced.is_none_or(|said| said != on && announces);
        let switched = (news && !(correct && on && reading.is_none())).then_some(on);
        self.announced = switched.or(self.announced);

        let delivered = self.subscribed;
        self.subscribed |= reading.is_some();
        Cycle { switched, reading: reading.filter(|_| delivered), status, sleep }
    }

    #[inline(always)]
    fn measure(
        &mut self,
        truth: Option<f64>,
        mut probe: impl FnMut(Condition, bool) -> bool,
    ) -> (Option<Input>, Status) {
        probe(Condition::Answered, truth.is_some());
        self.battery.drain(self.drain);
        let Some(mut truth) = truth.or(self.defects.failure_reads_zero.then_some(0.0)) else {
            return (None, Status::Fail);
        };
        if self.faults.any() {
            truth = self.distort(truth);
        }
        self.last_value = Some(truth);
        let noise = std::mem::take(&mut self.noise);
        let mut value = if probe(Condition::Noisy, noise != 0.0) {
            self.add_noise(truth, noise)
        } else {
            truth
        };
        for (state, range) in self.ranges.iter() {
            probe(Condition::IN_RANGE[state as usize], range.contains(value));
        }
        self.battery.drain(self.drain);

        let (mut risk, mut status) = (self.risk_of(value), Status::Success);
        // NaN passes, as it does in the real sensor.
        let off_scale = !risk.is_nan() && !(0.0..=100.0).contains(&risk);
        let other_band = || self.band_of(risk) != self.band_of(self.risk_of(truth));
        if probe(Condition::OffScale, off_scale)
            || value != truth && probe(Condition::OtherBand, other_band())
        {
            if self.defects.misread_accuracy {
                return (None, Status::Fail);
            }
            // A correct sensor reports the failure, and measures again.
            (value, risk, status) = (truth, self.risk_of(truth), Status::Fail);
        }
        let battery = self.battery.level;
        self.battery.drain(self.drain);
        let risk = if self.faults.any() { self.corrupt(value, risk) } else { Some(risk) };
        (risk.map(|risk| Input { value, risk, battery }), status)
    }

    /// What the faults make of the patient's value.
    #[cold]
    fn distort(&mut self, value: f64) -> f64 {
        self.faults.clone().iter().fold(value, |value, fault| match fault {
            Fault::Stuck => self.last_value.unwrap_or(value),
            Fault::Biased(share) => value * (1.0 + share),
            Fault::Noisy(noise) => self.add_noise(value, noise),
            _ => value,
        })
    }

    /// What they make of its risk, or none if the reading is lost.
    #[cold]
    fn corrupt(&mut self, value: f64, risk: f64) -> Option<f64> {
        self.faults.iter().try_fold(risk, |risk, fault| match fault {
            Fault::Drop(share) => (self.random.random::<f64>() >= share).then_some(risk),
            Fault::Garbled(risk) => Some(risk),
            Fault::Reverse(state) if state == self.ranges.state_of(value) => {
                Some(risk_in(state.label(), 1.0 - self.ranges.severity(state, value).0))
            }
            _ => Some(risk),
        })
    }

    fn add_noise(&mut self, value: f64, noise: f64) -> f64 {
        let error = (noise + self.random.random::<f64>() * noise) * value;
        value + if self.random.random() { error } else { -error }
    }

    #[inline(always)]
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
