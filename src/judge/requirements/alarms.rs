//! Counts what became of each alarm that was due.

use serde::Serialize;

use super::{bed::Standing, value::ValueWatch};
use crate::core::Time;

/// `raised`, `missed` and `ended_early` add up to `due`.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Alarms {
    pub due: u64,
    pub raised: u64,
    pub missed: u64,
    /// Its cause, or the session, ended before its deadline.
    pub ended_early: u64,
    pub false_alarms: u64,
    /// From when an alarm was due to when it was raised.
    pub mean_seconds: Option<f64>,
    pub longest_seconds: Option<f64>,
    /// Summed over the SA-BSN's vitals: the time with a sensor off or silent.
    pub unwatched_seconds: f64,
}

#[derive(Default)]
pub struct AlarmCount {
    closed: Alarms,
    open: Option<Stretch>,
    is_false: bool,
    was_due: bool,
}

#[derive(Clone, Copy)]
struct Stretch {
    since: Time,
    raised: Option<Time>,
    is_missed: bool,
}

impl AlarmCount {
    #[inline]
    pub fn follow<'a>(
        &mut self,
        now: Time,
        standing: &Standing,
        watches: impl Iterator<Item = &'a ValueWatch>,
    ) {
        let (mut is_due, mut can_be_due, mut is_missed, mut is_false) =
            (false, false, false, false);
        for watch in watches {
            let ([ideally, possibly], wrong) = (watch.demands_alarm(), watch.misses_alarm());
            (is_due, can_be_due) = (is_due | ideally, can_be_due | possibly);
            (is_missed, is_false) =
                (is_missed | (wrong == Some(true)), is_false | (wrong == Some(false)));
        }
        let is_on = matches!(standing, Standing::Given(_, 1.0));
        self.closed.false_alarms += u64::from(is_false && is_on && !self.is_false);
        self.is_false = is_false && is_on;
        let is_waiting = self.open.is_some_and(|it| it.raised.is_none() && !it.is_missed);
        if !std::mem::replace(&mut self.was_due, is_due) && is_due && is_waiting {
            (self.closed, self.open) = (self.total(), None);
        }
        if is_missed || is_due && !matches!(standing, Standing::Unseen) {
            self.open.get_or_insert(Stretch { since: now, raised: None, is_missed: false });
        }
        if let Some(stretch) = &mut self.open {
            stretch.is_missed |= is_missed;
            stretch.raised = stretch.raised.or(is_on.then_some(now));
            if !is_due && !can_be_due {
                (self.closed, self.open) = (self.total(), None);
            }
        }
    }

    pub fn total(&self) -> Alarms {
        let one = Alarms { due: 1, ..Alarms::default() };
        self.closed.joined(match self.open {
            None => Alarms::default(),
            Some(Stretch { is_missed: true, .. }) => Alarms { missed: 1, ..one },
            Some(Stretch { raised: None, .. }) => Alarms { ended_early: 1, ..one },
            Some(Stretch { raised: Some(raised), since, .. }) => {
                let seconds = Some((raised - since).secs());
                Alarms { raised: 1, mean_seconds: seconds, longest_seconds: seconds, ..one }
            }
        })
    }
}

impl Alarms {
    pub fn joined(self, other: Self) -> Self {
        let (raised, sum) = (self.raised + other.raised, |it: Self| {
            it.mean_seconds.unwrap_or(0.0) * it.raised as f64
        });
        Self {
            due: self.due + other.due,
            raised,
            missed: self.missed + other.missed,
            ended_early: self.ended_early + other.ended_early,
            false_alarms: self.false_alarms + other.false_alarms,
            mean_seconds: (raised > 0).then(|| (sum(self) + sum(other)) / raised as f64),
            longest_seconds: self
                .longest_seconds
                .into_iter()
                .chain(other.longest_seconds)
                .reduce(f64::max),
            unwatched_seconds: self.unwatched_seconds + other.unwatched_seconds,
        }
    }
}
