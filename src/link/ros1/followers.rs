//! The processes that simulated time waits for.

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use rustix::process::Pid;

use crate::link::idle::{Doing, Processes};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Activity {
    Busy,
    /// Each was idle when it was looked at, but some have run meanwhile.
    Stirring,
    Idle,
}

pub struct Followers {
    known: HashMap<Pid, Follower>,
    /// The tester's other threads, if they carry calls to the patient.
    own: Processes,
    share: Duration,
    patience: Duration,
}

struct Follower {
    process: Processes,
    /// Its processor time when its share began.
    mark: Duration,
    stopped_since: Option<Instant>,
}

impl Followers {
    /// A process stops counting once it has had its `share` of processor time, so that an endless
    /// loop is a stall and holds nobody up. One that is stopped counts for the `patience`.
    pub fn new(share: Duration, patience: Duration, own: Processes) -> Self {
        Self { known: HashMap::new(), own, share, patience }
    }

    /// Gives each a new share.
    pub fn renew(&mut self) {
        self.known.values_mut().for_each(|it| it.mark = it.process.cpu_time());
    }

    pub fn look(&mut self, ids: &[Pid]) -> Activity {
        self.known.retain(|id, _| ids.contains(id));
        for &id in ids {
            self.known.entry(id).or_insert_with(|| Follower::new(id));
        }
        let timed = self.known.values_mut().map(|it| (it.process.cpu_time(), it));
        let mut counted: Vec<_> = timed.filter(|(time, it)| *time < it.mark + self.share).collect();
        if counted.iter_mut().any(|(_, it)| it.is_busy(self.patience))
            || self.own.look() == Doing::Work
        {
            Activity::Busy
        } else if counted.iter().any(|(time, it)| it.process.cpu_time() != *time) {
            Activity::Stirring
        } else {
            Activity::Idle
        }
    }
}

impl Follower {
    fn new(id: Pid) -> Self {
        let process = Processes::polling(id);
        Self { mark: process.cpu_time(), process, stopped_since: None }
    }

    fn is_busy(&mut self, patience: Duration) -> bool {
        let doing = self.process.look();
        if doing == Doing::Stopped {
            return self.stopped_since.get_or_insert_with(Instant::now).elapsed() < patience;
        }
        self.stopped_since = None;
        doing == Doing::Work
    }
}
