use crate::core::Time;

/// The slowest pace that a component has kept so far. An adaptation loop may speed it up at any
/// time, so this says more of its version than the pace of the moment does.
#[derive(Default)]
pub struct Rest {
    /// In Hz.
    pub rate: Option<f64>,
    /// The first message of the current block, and how many have followed.
    block: Option<(Time, f64)>,
}

impl Rest {
    /// A pace is taken over a block of at least this length.
    #[inline]
    pub fn hear(&mut self, now: Time, block: Time) {
        let (start, count) = self.block.map_or((now, 0.0), |(start, count)| (start, count + 1.0));
        self.block = Some((start, count));
        if now - start >= block {
            let rate = count / (now - start).secs();
            (self.rate, self.block) =
                (Some(self.rate.map_or(rate, |it| it.min(rate))), Some((now, 0.0)));
        }
    }

    /// A gap that was announced or injected is no pace.
    pub fn interrupt(&mut self) {
        self.block = None;
    }
}
