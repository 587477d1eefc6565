use crate::core::{ActiveFaults, Channel, Component, Observation, Time};

/// A stretch in which the hub got readings and gave no outcome.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Silence {
    pub from: Time,
    pub length: Time,
}

/// Notices a hub that stays silent for so long, while its sensors send, that a live session may end.
pub struct Watchdog {
    patience: Time,

    /// The first reading that no outcome has followed.
    waiting_since: Option<Time>,
    /// Outcomes may be passing unseen.
    is_unseen: bool,
    recharging: bool,
    injected: ActiveFaults,
    overdue: bool,
    longest: Silence,
}

impl Watchdog {
    /// How many times longer a hub may be silent after saying that it is off.
    const RECHARGE_ALLOWANCE: u64 = 10;

    pub fn new(patience: Time) -> Self {
        let longest = Silence { from: Time::ZERO, length: Time::ZERO };
        Self {
            patience,

            waiting_since: None,
            is_unseen: false,
            recharging: false,
            injected: ActiveFaults::default(),
            overdue: false,
            longest,
        }
    }

    #[inline(always)]
    pub fn observe(&mut self, now: Time, observation: &Observation) {
        match *observation {
            Observation::Outcome(_) => {
                (self.waiting_since, self.overdue, self.is_unseen) = (None, false, false)
            }
            Observation::Unseen(Channel::Output(_)) => self.is_unseen = true,
            Observation::Switch { component: Component::Hub, on, .. } if self.recharging == on => {
                (self.recharging, self.waiting_since) = (!on, None);
            }
            // The tester itself has stopped or slowed the hub, or is done with that.
            Observation::Fault { component: Component::Hub, fault, active } => {
                self.injected.set(fault, active);
                self.waiting_since = None;
            }
            Observation::Reading { .. } if !self.injected.any() && !self.is_unseen => {
                let from = *self.waiting_since.get_or_insert(now);
                if now - from > self.patience {
                    self.note(Silence { from, length: now - from });
                }
            }
            _ => {}
        }
    }

    #[cold]
    fn note(&mut self, silence: Silence) {
        self.overdue =
            !self.recharging || silence.length > self.patience * Self::RECHARGE_ALLOWANCE;
        if self.overdue && silence.length > self.longest.length {
            self.longest = silence;
        }
    }

    pub(super) fn remember(&mut self, earlier: &Self) {
        self.longest = earlier.longest;
    }

    /// Whether there is a reading that no outcome has followed.
    pub fn waiting(&self) -> bool {
        self.waiting_since.is_some()
    }

    /// Whether the hub is silent now, and has been for too long.
    pub fn overdue(&self) -> bool {
        self.overdue
    }

    /// The longest silence beyond the tester's patience.
    pub fn stall(&self) -> Option<Silence> {
        (self.longest.length > Time::ZERO).then_some(self.longest)
    }
}
