use crate::core::Time;

const PART_BITS: u32 = 6;
/// Later times count as never.
const HORIZON: Time = Time::from_nanos(u64::MAX >> PART_BITS);

/// The parts of a BSN in the order in which they act next. Of two that are due at once, the one
/// with the lower number acts first.
#[derive(Clone, Default)]
pub struct Agenda {
    /// Sorted. Each is a time with the part's number in its lowest bits.
    entries: Vec<u64>,
}

impl Agenda {
    #[inline]
    pub fn next(&self) -> (usize, Time) {
        let entry = self.entries.first().copied().unwrap_or(u64::MAX);
        ((entry % (1 << PART_BITS)) as usize, Time::from_nanos(entry >> PART_BITS))
    }

    /// Moves the next part to a later time. With this few parts, one pass without branches is
    /// several times as fast as a heap.
    #[inline]
    pub fn postpone(&mut self, due: Time) {
        let mut moving = entry(self.next().0, due);
        for position in 1..self.entries.len() {
            let other = self.entries[position];
            (self.entries[position - 1], moving) = (moving.min(other), moving.max(other));
        }
        if let Some(last) = self.entries.last_mut() {
            *last = moving;
        }
    }

    /// Makes a part act no later than this.
    #[cold]
    pub fn hasten(&mut self, part: usize, due: Time) {
        let own = self.entries.iter_mut().filter(|it| **it % (1 << PART_BITS) == part as u64);
        own.for_each(|it| *it = entry(part, due).min(*it));
        self.entries.sort_unstable();
    }
}

impl From<Vec<Time>> for Agenda {
    fn from(times: Vec<Time>) -> Self {
        let mut entries: Vec<_> =
            times.into_iter().enumerate().map(|(part, due)| entry(part, due)).collect();
        entries.sort_unstable();
        Self { entries }
    }
}

fn entry(part: usize, due: Time) -> u64 {
    due.min(HORIZON).nanos() << PART_BITS | part as u64
}
