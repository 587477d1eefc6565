use super::{RuntimeModel, Status, as_sent};

/// The window spans this many notes, which are a second apart.
const NOTES: usize = 11;

/// The monitor stage: each part's share of successful cycles in a sliding window.
#[derive(Clone)]
pub struct Repository {
    parts: Vec<History>,
    oldest: usize,
}

/// Running totals of `[successes, fails]`, now and at each of the latest notes, and the latest event.
#[derive(Clone, Default)]
struct History {
    total: [u64; 2],
    notes: [[u64; 2]; NOTES],
    on: Option<bool>,
    announced_rate: Option<f64>,
}

impl Repository {
    pub fn new(parts: usize) -> Self {
        Self { parts: vec![History::default(); parts], oldest: 0 }
    }

    pub fn record(&mut self, part: usize, status: Status) {
        self.parts[part].total[status as usize] += 1;
    }

    pub fn hear(&mut self, part: usize, on: bool, rate: f64) {
        let part = &mut self.parts[part];
        (part.on, part.announced_rate) = (Some(on), Some(if on { rate } else { 0.0 }));
    }

    pub fn note(&mut self) {
        for history in &mut self.parts {
            history.notes[self.oldest] = history.total;
        }
        self.oldest = (self.oldest + 1) % NOTES;
    }

    pub fn monitor(&mut self, model: &mut RuntimeModel) {
        model.ticks += 1;
        model.since_planning =
            if std::mem::take(&mut model.replan) { 1 } else { model.since_planning + 1 };
        for (part, history) in model.parts_mut().zip(&mut self.parts) {
            (part.on, part.announced_rate, part.planned) =
                (history.on, history.announced_rate.take(), None);
            let [successes, fails] =
                [0, 1].map(|kind| (history.total[kind] - history.notes[self.oldest][kind]) as f64);
            let cycles = successes + fails;
            part.reliability = (cycles > 0.0).then(|| as_sent(successes / cycles));
        }
    }
}
