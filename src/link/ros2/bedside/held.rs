//! Keeps observations from the judge until it is known that nothing before them was lost.

use anyhow::Result;

use super::{Tester, player::Seen, wiring::Heard};
use crate::{core::Time, link::ros2::rcl::Endpoint};

/// How far the judge stays behind where an output is best effort. A loss shows only with the next
/// message.
const LOSSY_HOLD: Time = Time::from_secs(30);
/// How long a session goes on after its end, for such a message.
const OVERTIME: Time = Time::from_secs(10);

pub struct Held {
    pub seen: Seen,
    hold: Time,
    /// For each output.
    last_heard: Vec<Time>,
    lossy: Vec<usize>,
}

impl Held {
    /// `hold` is how far the judge stays behind in any case.
    pub fn new(tester: &Tester, seen: Seen, hold: Time) -> Self {
        let outputs = &tester.wiring.outputs;
        let is_lossy = |&at: &usize| {
            outputs[at].wanted.needed && outputs[at].ends.iter().any(Endpoint::is_best_effort)
        };
        let lossy: Vec<_> = (0..outputs.len()).filter(is_lossy).collect();
        let hold = if lossy.is_empty() { hold } else { LOSSY_HOLD };
        Self { seen, hold, last_heard: vec![Time::ZERO; outputs.len()], lossy }
    }

    /// Takes a message that was sent at `time`, unless something that follows it came later.
    pub fn hear(&mut self, tester: &mut Tester, time: Time, heard: &Heard) -> Result<()> {
        let (output, before) = (heard.output, self.last_heard[heard.output]);
        self.last_heard[output] = time.max(before);
        if heard.lost > 0 && before < tester.session.duration {
            let is_allowed_for =
                before >= tester.reached && tester.player.miss(before, output, &mut self.seen);
            *(if is_allowed_for { &mut tester.missed } else { &mut tester.lost }) += heard.lost;
        }
        tester.player.hear(time.max(before), output, &heard.message, &mut self.seen)
    }

    /// Whether the session goes on at a time: to its end, and then while its last messages may have
    /// been lost.
    pub fn goes_on(&self, now: Time, end: Time) -> bool {
        now < end || now < end + OVERTIME && self.lossy.iter().any(|&it| self.last_heard[it] < end)
    }

    /// Gives the witness what is old enough.
    pub fn follow(&mut self, tester: &mut Tester, now: Time) {
        self.release(tester, now - self.hold);
    }

    pub fn release(&mut self, tester: &mut Tester, until: Time) {
        let until = until.min(tester.session.duration);
        self.seen.sort_by_key(|(time, _)| *time);
        let due = self.seen.partition_point(|(time, _)| *time < until);
        tester.tell(self.seen.drain(..due));
        tester.reached = tester.reached.max(until);
    }
}
