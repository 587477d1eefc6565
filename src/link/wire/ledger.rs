//! Numbers messages, so that a receiver can tell when one is missing.

use indexmap::IndexMap;

/// The latest number on each channel, which is a topic or one source on a shared topic.
#[derive(Debug, Default)]
pub struct Ledger {
    pub latest: IndexMap<String, u32>,
    pub lost: u64,
}

impl Ledger {
    /// The number for the next message to send.
    pub fn next(&mut self, channel: &str) -> u32 {
        let latest = self.entry(channel);
        *latest = latest.wrapping_add(1);
        *latest
    }

    /// Notes a received message. Zero is from a sender that does not count. What came before a
    /// channel's first message was sent before anyone listened, and is not lost.
    pub fn receive(&mut self, channel: &str, seq: u32) {
        let previous = std::mem::replace(self.entry(channel), seq);
        if previous > 0 {
            self.lost += u64::from(seq.saturating_sub(previous).saturating_sub(1));
        }
    }

    /// How many of the messages that were sent on a channel are still to come.
    pub fn missing(&self, channel: &str, sent: u32) -> u32 {
        self.latest.get(channel).map_or(0, |&latest| sent.saturating_sub(latest))
    }

    pub fn entry(&mut self, channel: &str) -> &mut u32 {
        let index = self.latest.get_index_of(channel);
        let index = index.unwrap_or_else(|| self.latest.insert_full(channel.to_owned(), 0).0);
        &mut self.latest[index]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lost(numbers: &[u32]) -> u64 {
        let mut ledger = Ledger::default();
        numbers.iter().for_each(|&seq| ledger.receive("/topic", seq));
        ledger.lost
    }

    #[test]
    fn only_a_gap_is_a_loss() {
        assert_eq!(lost(&[1, 2, 5, 7]), 3);
        assert_eq!(lost(&[40, 41]), 0);
        assert_eq!(lost(&[0, 0, 0]), 0);
    }
}
