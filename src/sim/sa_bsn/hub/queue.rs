use crate::core::Input;

/// How many readings are kept. The real log's queue of values has no limit (D4); this one stops
/// falling further behind, so that memory stays flat.
const HISTORY: usize = 256;
const RISKS_KEPT: usize = 20;

/// The real hub's two queues for one sensor, as two positions in one history of readings.
/// Both start with a zero, and neither gives up its last item.
#[derive(Clone)]
pub struct Queue {
    /// `(risk, value)`, indexed by position modulo its length.
    history: Box<[(f64, f64); HISTORY]>,
    newest: usize,
    oldest_risk: usize,
    oldest_value: usize,
}

impl Default for Queue {
    fn default() -> Self {
        let history = Box::new([(0.0, 0.0); HISTORY]);
        Self { history, newest: 0, oldest_risk: 0, oldest_value: 0 }
    }
}

impl Queue {
    /// How many messages of a topic ROS keeps between two ticks of the hub.
    pub const INBOX: usize = 10;

    /// Adds a reading after the `unread` ones that came since the last tick.
    #[inline]
    pub fn push(&mut self, input: Input, unread: usize) {
        if unread < Self::INBOX {
            self.newest += 1;
        } else {
            for position in self.newest + 1 - unread..self.newest {
                self.history[position % HISTORY] = self.history[(position + 1) % HISTORY];
            }
        }
        self.history[self.newest % HISTORY] = (input.risk, input.value);
    }

    /// Drops the oldest risks that do not fit. Returns whether there were any.
    #[inline]
    pub fn trim(&mut self) -> bool {
        let first_kept = (self.newest + 1).saturating_sub(RISKS_KEPT);
        let overflowed = self.oldest_risk < first_kept;
        self.oldest_risk = self.oldest_risk.max(first_kept);
        overflowed
    }

    /// The oldest risk, and its value or the one that a lagging queue of values has reached.
    #[inline]
    pub fn pop(&mut self, lagging_values: bool) -> (f64, f64) {
        let lagging = self.oldest_value.max((self.newest + 1).saturating_sub(HISTORY));
        let (risk, value) =
            (self.oldest_risk, if lagging_values { lagging } else { self.oldest_risk });
        self.oldest_risk = self.newest.min(risk + 1);
        self.oldest_value = self.newest.min(value + 1);
        (self.history[risk % HISTORY].0, self.history[value % HISTORY].1)
    }
}
