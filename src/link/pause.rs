//! Notices that the tester itself stood still, for which the BSN must not be blamed.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use crate::{config::Session, core::Time};

/// The longest that a loop may wait on purpose between two checks.
const LONGEST_WAIT: Duration = Duration::from_millis(500);

/// After a pause, what the BSN sent in time is heard late, and what it should have got was not
/// sent. So a session in wall time cannot go on.
pub struct Pulse {
    last: Instant,
    /// None in simulated time, which stands still with the tester.
    limit: Option<Duration>,
}

impl Pulse {
    /// Make it when the session begins.
    pub fn new(session: &Session) -> Self {
        let lag = Duration::from(session.link.settle.max(Time::from_secs(1)));
        let limit = (!session.link.use_sim_time).then(|| lag.saturating_add(LONGEST_WAIT));
        Self { last: Instant::now(), limit }
    }

    /// Call this after each wait, and before judging anything that was heard in it.
    pub fn check(&mut self) -> Result<()> {
        let gap = std::mem::replace(&mut self.last, Instant::now()).elapsed();
        ensure!(
            self.limit.is_none_or(|limit| gap <= limit),
            "the tester itself was paused for {:.1}s, so it cannot tell when the BSN answered; \
             on a busy machine, try --use-sim-time",
            gap.as_secs_f64()
        );
        Ok(())
    }
}
