use crate::core::Time;

/// The periodic strategy: test for a window, pause, and so on.
///
/// As in the paper's hub, each phase begins with an outcome and ends with the first that finds
/// its time up, so a hub that was silent is still tested for a whole window.
pub struct Windows {
    window: Time,
    pause: Time,
    open: bool,
    ends: Option<Time>,
}

impl Windows {
    pub fn new(window: Time, pause: Time) -> Self {
        Self { window, pause, open: true, ends: None }
    }

    /// Whether an outcome at this time lies in a window.
    #[inline]
    pub fn admit(&mut self, now: Time) -> bool {
        if self.pause == Time::ZERO {
            return true;
        }
        let length = if self.open { self.window } else { self.pause };
        if now < *self.ends.get_or_insert(now + length) {
            return self.open;
        }
        (self.open, self.ends) = (!self.open, None);
        false
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_outcome_that_ends_a_phase_is_not_tested() {
        let mut windows = Windows::new(Time::from_secs(3), Time::from_secs(2));
        let tested: Vec<_> =
            (10..22).filter(|&second| windows.admit(Time::from_secs(second))).collect();
        assert_eq!(tested, [10, 11, 12, 17, 18, 19]);
    }
}
