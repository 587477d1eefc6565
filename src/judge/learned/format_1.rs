//! The features that an oracle's file of format 1 holds, and so has to be asked in.

use super::inputs::{Features, Scene};
use crate::{
    core::{Range, Time},
    spec::sa_bsn::{Vitals, correct_risk},
};

pub struct OfRisks {
    vitals: Vitals,
    /// For each vital, for how many samples noise could have moved its value out of its range.
    exposures: Vec<f64>,
}

impl OfRisks {
    pub fn new(vitals: &Vitals) -> Self {
        Self { vitals: vitals.clone(), exposures: vec![0.0; vitals.len()] }
    }
}

impl Features for OfRisks {
    fn sample(&mut self, now: Time, scene: &Scene, features: &mut Vec<f64>) {
        let [mut on, mut worst, mut sum, mut squares, mut medium, mut medium_risk] = [0.0_f64; 6];
        for (sign, vital) in scene.signs.iter().zip(self.vitals.values()) {
            let risk = correct_risk(&vital.ranges, sign.value);
            features.extend([(sign.rank() == 1).into(), (sign.rank() == 2).into(), risk]);
            if sign.on {
                (on, worst) = (on + 1.0, worst.max(risk));
                (sum, squares) = (sum + risk, squares + risk * risk);
                let weight =
                    f64::from(sign.rank() == 1) * if sign.weighted { scene.weight } else { 1.0 };
                (medium, medium_risk) = (medium + weight, medium_risk + weight * risk);
            }
        }
        features.extend([0.0, scene.weight, scene.faults, now.secs()]);
        let high = scene.is_high();
        let [low, between, high] =
            [!high && medium == 0.0, !high && medium > 0.0, high].map(f64::from);
        let (share, burden) = (medium / on.max(1.0), medium_risk / on.max(1.0));
        features.extend([between, high, low * worst, between * worst, high * worst]);
        features.extend([between * share, between * burden, on, sum / on.max(1.0)]);
        let halves = [high * f64::from(worst > 80.0), between * f64::from(share > 0.5)];
        features.extend([squares / sum.max(1.0)].into_iter().chain(halves));
        let signs = scene.signs.iter().zip(self.vitals.values());
        for ((sign, vital), exposure) in signs.zip(&mut self.exposures) {
            let edge =
                |(_, range): (_, Range)| (sign.value - range.min).min(range.max - sign.value);
            let noise = 1.5 * vital.noise.map_or(0.0, |it| it.amplitude) * sign.value.abs();
            let room = vital.ranges.iter().nth(sign.zone).map_or(0.0, edge) / noise;
            let exposed = if sign.on && room < 1.0 { 1.0 - room.max(0.0) } else { 0.0 };
            *exposure += exposed;
            features.extend([exposed, exposure.sqrt()]);
        }
    }
}
