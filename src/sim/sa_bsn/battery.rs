use crate::core::Fault;

/// A battery, and the switch that it works.
#[derive(Clone, Copy, Debug)]
pub struct Battery {
    /// In percent.
    pub level: f64,
    pub on: bool,
}

impl Battery {
    pub const FULL: Self = Self { level: 100.0, on: true };

    pub fn drain(&mut self, cost: f64) {
        self.level = if self.level > cost { self.level - cost } else { 0.0 };
    }

    pub fn charge(&mut self, gain: f64) {
        self.level = (self.level + gain).min(Self::FULL.level);
    }

    /// Takes the start or the end of a fault.
    pub fn follow(&mut self, fault: Fault, active: bool) {
        if fault == Fault::Drained {
            self.level = if active { 0.0 } else { Self::FULL.level };
        }
    }

    /// Switches off when nearly empty and on when nearly full. Returns whether it switched.
    pub fn switch(&mut self) -> bool {
        let due = if self.on { self.level < 2.0 } else { self.level > 90.0 };
        self.on ^= due;
        due
    }
}
