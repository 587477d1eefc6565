//! What a BSN is given in one window, as the features of a regression.

use crate::{
    core::{Component, Observation, Profiles, Time},
    spec::sa_bsn::{Label, Range, Ranges, State, Vitals, correct_risk},
};

/// Features of the stimulus alone, by which a window is familiar or not: so many for each vital,
/// and so many more. They come first.
const STIMULUS: (usize, usize) = (3, 4);

pub fn stimulus_features(vitals: usize) -> usize {
    STIMULUS.0 * vitals + STIMULUS.1
}

/// Of a window's inputs: the seconds from the start of its session to its middle.
pub fn age(inputs: &[f64], vitals: usize) -> f64 {
    inputs[stimulus_features(vitals) - 1]
}

pub struct Inputs {
    signs: Vec<Sign>,
    weights: Vec<f64>,
    weight: f64,
    faults: f64,
    /// Without the patient's states, the readings have to stand in for them.
    knows_states: bool,
    changes: f64,
    onsets: f64,
    was_high: bool,
    sums: Vec<f64>,
    samples: f64,
}

struct Sign {
    ranges: Ranges,
    weighted: bool,
    noise: f64,
    on: bool,
    state: State,
    value: f64,
    /// For how many samples so far noise could have moved the value out of its range.
    exposure: f64,
}

impl Inputs {
    pub fn new(vitals: &Vitals, profiles: &Profiles) -> Self {
        let signs = vitals.values().map(|vital| Sign {
            ranges: vital.ranges,
            weighted: vital.weighted,
            noise: vital.noise.map_or(0.0, |it| it.amplitude),
            on: vital.enabled,
            state: State::Low,
            value: vital.ranges.healthy(),
            exposure: 0.0,
        });
        Self {
            signs: signs.collect(),
            weights: profiles.values().map(|profile| profile.weight).collect(),
            weight: 1.0,
            faults: 0.0,
            knows_states: false,
            changes: 0.0,
            onsets: 0.0,
            was_high: false,
            sums: Vec::new(),
            samples: 0.0,
        }
    }

    #[inline]
    pub fn observe(&mut self, observation: &Observation) {
        match *observation {
            Observation::State { sensor, state } => {
                self.knows_states = true;
                self.enter(sensor, state, self.signs[sensor].ranges.middle(state));
            }
            Observation::Truth { sensor, value } => self.signs[sensor].value = value,
            Observation::Reading { sensor, input }
                if !self.knows_states && input.value.is_finite() =>
            {
                self.enter(sensor, self.signs[sensor].ranges.state_of(input.value), input.value)
            }
            Observation::Switch { component: Component::Sensor(sensor), on, .. } => {
                self.signs[sensor].on = on
            }
            Observation::Profile(profile) => self.weight = self.weights[profile],
            Observation::Fault { active, .. } => self.faults += if active { 1.0 } else { -1.0 },
            _ => {}
        }
    }

    fn enter(&mut self, sensor: usize, state: State, value: f64) {
        let sign = &mut self.signs[sensor];
        self.changes += f64::from(sign.state != state);
        (sign.state, sign.value) = (state, value);
    }

    /// Whether a vital that is watched is at high risk.
    pub fn is_high(&self) -> bool {
        self.signs.iter().any(|sign| sign.on && sign.state.label() == Label::High)
    }

    pub fn sample(&mut self, now: Time) {
        let high = self.is_high();
        self.onsets += f64::from(high && !self.was_high);
        self.was_high = high;
        let (mut at, sums) = (0, &mut self.sums);
        let mut add = |feature: f64| {
            sums.resize(sums.len().max(at + 1), 0.0);
            (sums[at], at) = (sums[at] + feature, at + 1);
        };
        let [mut on, mut worst, mut sum, mut squares, mut medium, mut medium_risk] = [0.0_f64; 6];
        for sign in &self.signs {
            let (label, risk) = (sign.state.label(), correct_risk(&sign.ranges, sign.value));
            [f64::from(label == Label::Medium), f64::from(label == Label::High), risk]
                .into_iter()
                .for_each(&mut add);
            if sign.on {
                (on, worst, sum, squares) =
                    (on + 1.0, worst.max(risk), sum + risk, squares + risk * risk);
                let weight = f64::from(label == Label::Medium)
                    * if sign.weighted { self.weight } else { 1.0 };
                (medium, medium_risk) = (medium + weight, medium_risk + weight * risk);
            }
        }
        // The first of these is the number of changes, which is not a mean.
        [0.0, self.weight, self.faults, now.secs()].into_iter().for_each(&mut add);

        // How bad the patient is as a whole, apart for each label that the worst vital may have.
        let [low, between, high] =
            [!high && medium == 0.0, !high && medium > 0.0, high].map(f64::from);
        let (share, burden) = (medium / on.max(1.0), medium_risk / on.max(1.0));
        [
            between,
            high,
            low * worst,
            between * worst,
            high * worst,
            between * share,
            between * burden,
        ]
        .into_iter()
        .for_each(&mut add);
        [
            on,
            sum / on.max(1.0),
            squares / sum.max(1.0),
            high * f64::from(worst > 80.0),
            between * f64::from(share > 0.5),
        ]
        .into_iter()
        .for_each(&mut add);
        for sign in &mut self.signs {
            let edge = |range: Range| (sign.value - range.min).min(range.max - sign.value);
            let room = sign.ranges.get(sign.state).map_or(0.0, edge)
                / (1.5 * sign.noise * sign.value.abs());
            let exposed = if sign.on && room < 1.0 { 1.0 - room.max(0.0) } else { 0.0 };
            sign.exposure += exposed;
            [exposed, sign.exposure.sqrt()].into_iter().for_each(&mut add);
        }
        self.samples += 1.0;
    }

    /// Ends a window.
    pub fn take(&mut self) -> Vec<f64> {
        let samples = std::mem::take(&mut self.samples);
        let mut features: Vec<_> = self.sums.drain(..).map(|sum| sum / samples).collect();
        features[STIMULUS.0 * self.signs.len()] = std::mem::take(&mut self.changes);
        features.push(std::mem::take(&mut self.onsets));
        features
    }
}
