use crate::core::{ActiveFaults, Fault, Time};

/// Follows the faults that the tester injects into one component. They may overlap, and what a
/// delay has held back comes after its end.
#[derive(Default)]
pub struct Disturbance {
    active: ActiveFaults,
    /// By when all that was sent under a fault has arrived.
    arrived: Option<Time>,
}

impl Disturbance {
    pub fn follow(&mut self, now: Time, fault: Fault, active: bool) {
        self.arrived = self.arrived.max(Some(now + self.active.delay()));
        self.active.set(fault, active);
    }

    pub fn is_active(&self) -> bool {
        self.active.any()
    }

    /// Until when they may show, in something that takes `lag` to follow.
    pub fn until(&self, lag: Time) -> Time {
        if self.is_active() { Time::NEVER } else { self.arrived.map_or(Time::ZERO, |it| it + lag) }
    }
}
