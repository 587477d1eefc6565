//! What a BSN is given in one window, as the features of a regression. All come from the spec.

use crate::{
    core::{Component, Observation, Profiles, Time},
    spec::{
        OnNan, Sensor, Spec,
        sa_bsn::{State, Vitals},
    },
};

/// Features of the stimulus alone, by which a window is familiar or not: so many for each vital,
/// and so many more. They come first.
const STIMULUS: (usize, usize) = (3, 4);
/// Within this share of its band from an end, a value is near an edge.
const NEAR_EDGE: f64 = 0.25;

pub fn stimulus_features(vitals: usize) -> usize {
    STIMULUS.0 * vitals + STIMULUS.1
}

/// Of a window's inputs: the seconds from the start of its session to its middle.
pub fn age(inputs: &[f64], vitals: usize) -> f64 {
    inputs[stimulus_features(vitals) - 1]
}

/// The patient and the tester's faults, as they are now.
pub struct Scene {
    pub signs: Vec<Sign>,
    pub weight: f64,
    pub faults: f64,
}

pub struct Sign {
    pub sensor: Sensor,
    pub weighted: bool,
    pub on: bool,
    pub zone: usize,
    pub value: f64,
    heard: Time,
    normal_zone: usize,
}

/// Makes the features of one moment. Their number never changes.
pub trait Features {
    fn sample(&mut self, now: Time, scene: &Scene, features: &mut Vec<f64>);
}

/// How far each vital is from its normal band, and how far the worst one is.
#[derive(Default)]
pub struct OfBands {
    /// For each vital, for how many samples it has been near an edge.
    exposures: Vec<f64>,
}

pub struct Inputs {
    scene: Scene,
    features: Box<dyn Features>,
    /// For each of the SA-BSN's vitals and states, the zone with its middle value.
    states: Vec<Vec<(usize, f64)>>,
    weights: Vec<f64>,
    /// Without the patient's states, the readings have to stand in for them.
    knows_states: bool,
    changes: f64,
    onsets: f64,
    was_high: bool,
    sample: Vec<f64>,
    sums: Vec<f64>,
    samples: f64,
}

impl Sign {
    /// 0 in the normal band, 1 in one beside it, and 2 further out.
    pub fn rank(&self) -> usize {
        self.zone.abs_diff(self.normal_zone).min(2)
    }

    /// Where the value lies in its band, from 0 to 1.
    fn place(&self) -> f64 {
        let [_, least, most] = self.sensor.zones[self.zone].values;
        if most > least { ((self.value - least) / (most - least)).clamp(0.0, 1.0) } else { 0.5 }
    }

    /// The same towards the end that is further from normal.
    fn depth(&self) -> f64 {
        let last = self.sensor.zones.len() - 1;
        match (self.zone, self.normal_zone) {
            (zone, normal) if zone > normal || zone == 0 && normal == 0 => self.place(),
            (zone, normal) if zone < normal || zone == last => 1.0 - self.place(),
            _ => (2.0 * self.place() - 1.0).abs(),
        }
    }
}

impl Scene {
    /// Whether a vital that is watched is far from normal.
    pub fn is_high(&self) -> bool {
        self.signs.iter().any(|sign| sign.on && sign.rank() == 2)
    }
}

impl Features for OfBands {
    fn sample(&mut self, now: Time, scene: &Scene, features: &mut Vec<f64>) {
        let severity = |sign: &Sign| sign.rank() as f64 + sign.depth();
        for sign in &scene.signs {
            features.extend([(sign.rank() == 1).into(), (sign.rank() == 2).into(), severity(sign)]);
        }
        // The first of these is the number of changes, which is not a mean.
        features.extend([0.0, scene.weight, scene.faults, now.secs()]);

        let watched = || scene.signs.iter().filter(|it| it.on);
        let count = watched().count() as f64;
        let mean = |of: &dyn Fn(&Sign) -> f64| watched().map(of).sum::<f64>() / count.max(1.0);
        let worst = watched().max_by(|a, b| severity(a).total_cmp(&severity(b)));
        let (rank, depth) = worst.map_or((0, 0.0), |it| (it.rank(), it.depth()));
        let [low, between, high] = [0, 1, 2].map(|it| f64::from(it == rank));
        let weight =
            |it: &Sign| f64::from(it.rank() == 1) * if it.weighted { scene.weight } else { 1.0 };
        let (share, burden) = (mean(&weight), mean(&|it| weight(it) * it.depth()));
        let (severity, square) = (mean(&severity), mean(&|it| severity(it).powi(2)));
        features.extend([between, high, low * depth, between * depth, high * depth]);
        features.extend([between * share, between * burden, count, severity]);
        let halves = [high * f64::from(depth > 0.5), between * f64::from(share > 0.5)];
        features.extend([square / severity.max(0.01)].into_iter().chain(halves));

        self.exposures.resize(scene.signs.len(), 0.0);
        for (sign, exposure) in scene.signs.iter().zip(&mut self.exposures) {
            let room = sign.place().min(1.0 - sign.place()) / NEAR_EDGE;
            let exposed = f64::from(sign.on) * (1.0 - room).max(0.0);
            *exposure += exposed;
            features.extend([exposed, exposure.sqrt()]);
        }
    }
}

/// The same, and the time in each band, for a spec in which every band may have its own answer.
#[derive(Default)]
pub struct OfEachBand(OfBands);

impl Features for OfEachBand {
    fn sample(&mut self, now: Time, scene: &Scene, features: &mut Vec<f64>) {
        self.0.sample(now, scene, features);
        for sign in &scene.signs {
            let (Sensor { range, zones, .. }, on) = (&sign.sensor, f64::from(sign.on));
            features.extend([on, on * (sign.value - range.min) / range.width()]);
            features.extend((0..zones.len()).map(|zone| on * f64::from(zone == sign.zone)));
        }
    }
}

impl Inputs {
    pub fn new(
        spec: &Spec,
        vitals: &Vitals,
        profiles: &Profiles,
        features: Box<dyn Features>,
    ) -> Self {
        let signs = spec.vitals.values().zip(vitals.values()).map(|(sensor, vital)| Sign {
            sensor: sensor.clone(),
            weighted: vital.weighted,
            on: sensor.enabled,
            zone: sensor.zone_of(sensor.normal),
            normal_zone: sensor.zone_of(sensor.normal),
            value: sensor.normal,
            heard: Time::ZERO,
        });
        let states = spec.vitals.values().zip(vitals.values()).filter(|_| spec.is_sa_bsn());
        let states = states.map(|(sensor, vital)| {
            let middles = State::ALL.map(|it| vital.ranges.middle(it));
            middles.map(|it| (sensor.zone_of(it), it)).into()
        });
        Self {
            scene: Scene { signs: signs.collect(), weight: 1.0, faults: 0.0 },
            features,
            states: states.collect(),
            weights: profiles.values().map(|profile| profile.weight).collect(),
            knows_states: false,
            changes: 0.0,
            onsets: 0.0,
            was_high: false,
            sample: Vec::new(),
            sums: Vec::new(),
            samples: 0.0,
        }
    }

    #[inline]
    pub fn observe(&mut self, now: Time, observation: &Observation) {
        let Scene { signs, weight, faults } = &mut self.scene;
        match *observation {
            Observation::State { sensor, state } if let Some(states) = self.states.get(sensor) => {
                self.knows_states = true;
                self.enter(sensor, states[state as usize]);
            }
            Observation::Truth { sensor, value } => signs[sensor].value = value,
            Observation::Reading { sensor, input } if !self.knows_states => {
                let sign = &mut signs[sensor];
                // The SA-BSN's sensors say when they are on.
                if self.states.is_empty() {
                    sign.on = !input.value.is_nan() || sign.on && sign.sensor.nan != OnNan::Absent;
                }
                if input.value.is_finite() {
                    sign.heard = now;
                    let zone = sign.sensor.zone_of(input.value);
                    self.enter(sensor, (zone, input.value));
                }
            }
            Observation::Switch { component: Component::Sensor(sensor), on, .. } => {
                signs[sensor].on = on
            }
            Observation::Profile(profile) => *weight = self.weights[profile],
            Observation::Fault { active, .. } => *faults += if active { 1.0 } else { -1.0 },
            _ => {}
        }
    }

    fn enter(&mut self, sensor: usize, (zone, value): (usize, f64)) {
        let sign = &mut self.scene.signs[sensor];
        self.changes += f64::from(sign.zone != zone);
        (sign.zone, sign.value) = (zone, value);
    }

    pub fn is_high(&self) -> bool {
        self.scene.is_high()
    }

    /// `age` is the time since the session began.
    pub fn sample(&mut self, now: Time, age: Time) {
        for sign in self.scene.signs.iter_mut().filter(|_| self.states.is_empty()) {
            sign.on &= now - sign.heard < sign.sensor.lasts;
        }
        let is_high = self.is_high();
        self.onsets += f64::from(is_high && !self.was_high);
        self.was_high = is_high;
        self.sample.clear();
        self.features.sample(age, &self.scene, &mut self.sample);
        self.sums.resize(self.sample.len(), 0.0);
        self.sums.iter_mut().zip(&self.sample).for_each(|(sum, it)| *sum += it);
        self.samples += 1.0;
    }

    /// Ends a window.
    pub fn take(&mut self) -> Vec<f64> {
        let samples = std::mem::take(&mut self.samples);
        let mut features: Vec<_> = self.sums.drain(..).map(|sum| sum / samples).collect();
        features[STIMULUS.0 * self.scene.signs.len()] = std::mem::take(&mut self.changes);
        features.push(std::mem::take(&mut self.onsets));
        features
    }
}
