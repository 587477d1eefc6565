use std::collections::VecDeque;

use rand::RngExt;

use crate::core::{ActiveFaults, Fault, Generator, Seed, Time};

/// What faults make of one vital's readings.
#[derive(Clone)]
pub struct Distortion {
    pub faults: ActiveFaults,
    last: Option<(Time, f64)>,
    delayed: VecDeque<(Time, f64)>,
    random: Generator,
}

impl Distortion {
    pub fn new(seed: Seed) -> Self {
        Self {
            faults: ActiveFaults::default(),
            last: None,
            delayed: VecDeque::new(),
            random: seed.generator(),
        }
    }

    pub fn knows(fault: Fault) -> bool {
        use Fault::*;
        matches!(
            fault,
            Dead | Drained
                | CallFails
                | Stuck
                | Noisy(_)
                | Biased(_)
                | Drop(_)
                | Slow(_)
                | Delay(_)
        )
    }

    /// None if nothing is sent. `every` is the sensor's usual period.
    #[inline]
    pub fn pass(&mut self, now: Time, value: f64, every: Time) -> Option<f64> {
        let value = if self.faults.any() { self.distort(now, value, every)? } else { value };
        self.last = Some((now, value));
        Some(value)
    }

    #[cold]
    fn distort(&mut self, now: Time, value: f64, every: Time) -> Option<f64> {
        let value = self.faults.iter().try_fold(value, |value, fault| match fault {
            Fault::Stuck => Some(self.last.map_or(value, |(_, last)| last)),
            Fault::Biased(share) => Some(value * (1.0 + share)),
            Fault::Noisy(share) => {
                let error = value * share * self.random.random_range(1.0..2.0);
                Some(value + if self.random.random() { error } else { -error })
            }
            Fault::Drop(share) => (self.random.random::<f64>() >= share).then_some(value),
            Fault::Slow(_) | Fault::Delay(_) => Some(value),
            _ => None,
        })?;
        let delay = self.faults.delay();
        self.delayed.push_back((now, value));
        let arrived =
            std::iter::from_fn(|| self.delayed.pop_front_if(|(time, _)| *time + delay <= now));
        let is_due = self.last.is_none_or(|(last, _)| now - last >= self.faults.slowed(every));
        arrived.last().filter(|_| is_due).map(|(_, value)| value)
    }
}
