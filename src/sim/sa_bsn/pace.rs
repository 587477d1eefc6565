use crate::core::Time;

pub const MAX_RATE: f64 = 1000.0;

/// The rate of a component's loop.
#[derive(Clone, Copy, Debug)]
pub struct Pace {
    /// In Hz.
    pub rate: f64,
    pub period: Time,
    commanded: Option<f64>,
}

impl Pace {
    pub fn new(rate: f64) -> Self {
        Self { rate, period: Time::from_secs_f64(1.0 / rate.max(0.0)), commanded: None }
    }

    pub fn command(&mut self, rate: f64) {
        // Only a broken loop asks for more, and simulating that could take for ever.
        self.commanded = Some(rate.min(MAX_RATE));
    }

    /// Begins a cycle and returns its length. A component notes its rate before it reads its
    /// messages, so a command shortens or stretches only the cycle after this one.
    pub fn begin_cycle(&mut self) -> Time {
        let period = self.period;
        if let Some(rate) = self.commanded {
            *self = Self::new(rate);
        }
        period
    }
}
