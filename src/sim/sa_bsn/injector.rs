use rand::RngExt;

use super::Blueprint;
use crate::{
    core::{Generator, Time},
    spec::sa_bsn::Noise,
};

const PERIOD: Time = Time::from_nanos(1_000_000_000 / 6);
const BURST_TICKS: u64 = 18;

/// Sends each sensor bursts of noise.
#[derive(Clone)]
pub struct Injector {
    ticks: u64,
    /// `first` moves on to the tick at which the sensor's current or next burst begins.
    bursts: Vec<(usize, Noise)>,
    random: Generator,
}

impl Injector {
    pub fn new(blueprint: Blueprint) -> Self {
        let vitals = blueprint.vitals.values().enumerate();
        Self {
            ticks: 0,
            bursts: vitals.filter_map(|(sensor, vital)| Some((sensor, vital.noise?))).collect(),
            random: blueprint.seed.named("injector").generator(),
        }
    }

    /// Returns the time until the next tick.
    pub fn tick(&mut self, mut disturb: impl FnMut(usize, f64)) -> Time {
        self.ticks += 1;
        for (sensor, burst) in &mut self.bursts {
            let Some(elapsed) = self.ticks.checked_sub(burst.first) else { continue };
            if elapsed <= BURST_TICKS {
                disturb(*sensor, burst.amplitude * self.random.random::<f64>());
            }
            if elapsed == BURST_TICKS {
                burst.first = burst.first.saturating_add(burst.every);
            }
        }
        PERIOD
    }
}
